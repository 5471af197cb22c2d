//! Hints for the errors of [`crate::privacy`].

use crate::{
    error::{Error, ForceableCheck, Hint, SuggestedAction},
    privacy::PrivacyError,
    text::quote_shell_argument,
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    let force_action = SuggestedAction::Force(ForceableCheck::SharesUserFile);
    Some(match error.downcast_ref::<PrivacyError>()? {
        PrivacyError::IgnoreFileIsSymlink { .. } => {
            "Replace the symlink with a regular file.".into()
        }
        PrivacyError::UserFileTracked { path } => {
            let path = quote_shell_argument(path);
            Hint::from(format!(
                "Untrack it with `git rm --cached {path}`, and add it to a .gitignore."
            ))
            .with_action(force_action)
        }
        PrivacyError::UserFileNotIgnored { .. } => {
            Hint::from("Add it to a .gitignore first.").with_action(force_action)
        }
    })
}
