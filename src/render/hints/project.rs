//! Hints for the errors of [`crate::project`].

use crate::{
    error::{Error, Hint, SuggestedAction},
    project::ProjectError,
};

pub fn get_hint(error: &Error) -> Option<Hint> {
    let hint = match error.downcast_ref::<ProjectError>()? {
        ProjectError::RootNotFound { installer_command }
        | ProjectError::InvalidRoot { installer_command, .. } => {
            Hint::from(format!("Install it with `{installer_command}`."))
                .with_action(SuggestedAction::TryDemo)
        }
        ProjectError::NoSkills { installer_command, .. } => {
            Hint::from(format!("Run `{installer_command}` and choose your coding tool."))
                .with_action(SuggestedAction::SetSkillsRoot)
        }
        ProjectError::AmbiguousTarget { .. } => "Use the full name.".into(),
        ProjectError::UnknownTarget { successor: Some(successor), .. } => {
            format!("It was replaced by {successor}.").into()
        }
        ProjectError::UnknownTarget { suggestion: Some(suggestion), .. } => {
            format!("Did you mean {suggestion}?").into()
        }
        ProjectError::UnknownTarget { .. } => SuggestedAction::ListTargets.into(),
        ProjectError::SkippedOverride { cause } => super::get_hint(cause),
        ProjectError::InvalidPackName { .. } => "Use letters, digits and hyphens.".into(),
        ProjectError::UnsupportedPackVersion { .. } => "Upgrade skilltailor.".into(),
        ProjectError::UnparsablePackRecord { .. }
        | ProjectError::InvalidPackRecord { .. }
        | ProjectError::ConflictInPackRecord { .. } => {
            "Check out the last valid version of the file, or one side of the conflict, and then update the pack.".into()
        }
        ProjectError::MissingSkillsDirectory { .. }
        | ProjectError::NotCustomizable { .. }
        | ProjectError::InvalidPackValues { .. }
        | ProjectError::SerializePackRecord { .. }
        | ProjectError::UnsafePathInPackRecord { .. } => Hint::default(),
    };
    Some(hint)
}
