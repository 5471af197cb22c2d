//! Hints for the errors of [`crate::pack`].

use crate::{
    error::{Error, Hint},
    pack::PackError,
    text::format_list,
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    Some(match error.downcast_ref::<PackError>()? {
        PackError::UnreachableSource { cause, .. } | PackError::InvalidPack { cause, .. } => {
            super::get_hint(cause)
        }
        PackError::UnknownPack { available_names, .. } if !available_names.is_empty() => {
            format!("Available packs: {}.", format_list(available_names, "and")).into()
        }
        PackError::NoOverrides { .. } => {
            "To remove all of a pack's values, keep an empty `all.toml` in it.".into()
        }
        PackError::LfsPointer { .. } => "Store the file in git itself, or use a checkout of the pack in which `git lfs pull` has run.".into(),
PackError::NoDeviation { .. } => "Run `skilltailor status` to list the deviations.".into(),
PackError::TooLarge => {
            "The limit counts the overrides and the files that they refer to.".into()
        }
        _ => Hint::default(),
    })
}
