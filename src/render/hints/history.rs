//! Hints for the errors of [`crate::history`].

use crate::{
    bmad::OverrideLayer,
    error::{Error, Hint, SuggestedAction},
    history::HistoryError,
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    Some(match error.downcast_ref::<HistoryError>()? {
        HistoryError::InaccessibleDestination { load_error, .. } => Hint::clone(&load_error.hint),
        HistoryError::ReadOnlyFile { .. } => {
            "Make the file writable first. Nothing was changed.".into()
        }
        HistoryError::AliasedFiles { .. } => {
            "Replace the symlink with a separate file. Nothing was changed.".into()
        }
        HistoryError::UndoDiscardedChange { record_path, .. }
        | HistoryError::UndoModifiedFile { record_path, .. } => {
            Hint::from(format!("The record is kept in {}.", record_path.display()))
                .with_action(SuggestedAction::PopStash)
        }
        HistoryError::UndoLostFile { layer, .. } => Hint::from("The file has a backup.")
            .with_action(match layer {
                OverrideLayer::Team => SuggestedAction::RestoreTeamFiles,
                OverrideLayer::User => SuggestedAction::RestoreUserFiles,
            }),
        HistoryError::UnknownSave { .. }
        | HistoryError::RevertModifiedFile { .. }
        | HistoryError::RevertModifiedValues { .. } => SuggestedAction::ListHistory.into(),
        HistoryError::LinkToInstallerFile { .. }
        | HistoryError::IncompleteJournal { .. }
        | HistoryError::HistoryChanged => {
            return None;
        }
    })
}
