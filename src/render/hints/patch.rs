//! Hints for the errors of [`crate::patch`].

use crate::{
    error::{Error, ForceableCheck, Hint, SuggestedAction},
    patch::PatchError,
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    Some(match error.downcast_ref::<PatchError>()? {
        PatchError::InvalidFile { .. } => "Restore the file from git, or delete it.".into(),
        PatchError::NoProjectCopy { .. } => {
            "Other projects use a copy in the home directory or in a plugin, so it is never \
             patched. Install the skill in this project."
                .into()
        }
        PatchError::ConfigTarget => "Use the team layer or the user layer.".into(),
        PatchError::UnknownSelection { suggestion: Some(skill), .. } => {
            format!("Did you mean {skill}?").into()
        }
        PatchError::RemovalDiscardsEdit { .. } | PatchError::CannotRestore { .. } => {
            SuggestedAction::Force(ForceableCheck::RemovesPatch).into()
        }
        PatchError::NoManifest => {
            Hint::from("Revert the edit.").with_action(SuggestedAction::UsePatch)
        }
        PatchError::NoPatch { .. } => SuggestedAction::ListPatches.into(),
        PatchError::UnsavedEdit { path } | PatchError::OnlyDivergentCopies { path, .. } => {
            SuggestedAction::SavePatch(Some(path.clone())).into()
        }
        PatchError::UnresolvedConflict { path, .. } => {
            SuggestedAction::ResolvePatch(path.clone()).into()
        }
        PatchError::NoBase { .. } => "Run BMad's installer to restore it, and try again.".into(),
        PatchError::ConflictMarker { .. } => {
            "Keep one version of each conflict, and delete the marker lines.".into()
        }
        PatchError::TextNotFound { .. } => {
            "The text is case-sensitive, and includes Markdown such as `**`.".into()
        }
        PatchError::NameInUse { .. } => "Choose another name.".into(),
        PatchError::ForkOfFork { original, .. } => format!("Fork {original} instead.").into(),
        _ => Hint::default(),
    })
}
