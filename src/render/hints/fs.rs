//! Hints for the errors of [`crate::fs`].

use crate::{
    error::{Error, Hint, SuggestedAction},
    fs::FsError,
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    Some(match error.downcast_ref::<FsError>()? {
        FsError::Write { .. } => {
            "Nothing was changed. Check the directory's permissions and the free disk space.".into()
        }
        FsError::IncompleteRollback { changed_names, .. } => Hint::from(format!(
            "The changes to {} could not be rolled back.",
            changed_names.join(", ")
        ))
        .with_action(SuggestedAction::CompleteSave),
        FsError::DemoDirectoryNotEmpty { .. } => {
            "Specify a new directory, or omit it to use a temporary one.".into()
        }
        FsError::EditorNotStarted { .. } => "Set VISUAL or EDITOR.".into(),
        FsError::UnreadableEditedText { path, .. } => {
            format!("The text is kept in {}.", path.display()).into()
        }
        FsError::TemporaryDirectory { .. }
        | FsError::DemoWrite { .. }
        | FsError::ProgramFailed { .. }
        | FsError::ProgramNotStarted { .. }
        | FsError::EditorFailed { .. } => {
            return None;
        }
    })
}
