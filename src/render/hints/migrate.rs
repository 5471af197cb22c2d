//! Hints for the errors of [`crate::migrate`].

use crate::{
    error::{Error, Hint, SuggestedAction},
    migrate::MigrateError,
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    Some(match error.downcast_ref::<MigrateError>()? {
        MigrateError::UnsupportedFile { .. } => SuggestedAction::Import.into(),
        MigrateError::DestinationIsConfig => Hint::from("Choose a skill as the destination.")
            .with_action(SuggestedAction::ListTargets),
        MigrateError::DestinationForLegacyFile => {
            "Migrate the YAML file separately, to one agent or without a destination.".into()
        }
        MigrateError::FileNotFound { .. } => Hint::default(),
    })
}
