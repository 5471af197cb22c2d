//! Hints for the errors of [`crate::upgrade`].

use crate::{
    error::{Error, Hint},
    upgrade::UpgradeError,
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    let text = match error.downcast_ref()? {
        UpgradeError::UnsavedEdits { .. } => {
            "Run `skilltailor patch save` to keep the edits, or use `--force` to keep only a backup."
        }
        UpgradeError::NotABackup { .. } | UpgradeError::InvalidBaseline { .. } => {
            "Use the directory that the failed upgrade printed."
        }
        UpgradeError::CustomFilesDeleted { .. } => {
            "Copy the files that you need from the backup, and run `skilltailor apply`."
        }
    };
    Some(text.into())
}
