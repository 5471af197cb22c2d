//! Hints for the errors of [`crate::document`].

use crate::{
    document::DocumentError,
    error::{Error, Hint, SuggestedAction},
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    Some(match error.downcast_ref::<DocumentError>()? {
        DocumentError::InvalidKey { .. } => {
            "Separate names with dots, and quote a name that contains spaces or non-ASCII \
             characters: `menu.\"My code\".prompt`."
                .into()
        }
        DocumentError::MissingValue { .. } => Hint::default(),
        DocumentError::TypeMismatch { .. } => SuggestedAction::ListProblems.into(),
        DocumentError::UnsafeEdit => "Edit the file manually.".into(),
        DocumentError::ListDirectory { cause, .. } => Hint::clone(&cause.hint),
    })
}
