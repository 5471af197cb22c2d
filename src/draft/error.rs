//! The errors of applying, validating and saving a draft.

use std::path::PathBuf;

use crate::{
    bmad::{Layer, OverrideLayer, Target},
    document::{KeyPath, LoadError},
    error::{Error, ErrorKind, ForceableCheck, Hint, TypedError},
    text::{format_count, format_short_list},
};

#[derive(Debug, thiserror::Error)]
pub enum DraftError {
    #[error("{target} is not installed")]
    TargetNotInstalled { target: Target },
    /// `defining_layer` is the layer that already sets `key`, if one does.
    #[error("{cause}")]
    UnknownField { target: Target, key: KeyPath, defining_layer: Option<Layer>, cause: Error },
    /// Summarizes an [`Self::UnknownField`] for each of `targets`. `first_error` is the error for
    /// the first target.
    #[error("{} have no field `{field}`: {}", format_count(.targets.len(), "target"), format_short_list(.targets))]
    UnknownFieldInGroup { field: String, targets: Vec<Target>, first_error: Error },
    /// A value that BMad would ignore, inside a known field. `message` and `help` come from the
    /// diagnostic.
    #[error("{message}")]
    IgnoredValue { message: String, help: Hint },
    /// The operations would introduce an error diagnostic with this `message`.
    #[error("{message}")]
    IntroducesError { message: String, help: Hint },
    #[error("cannot apply the pack: it would cause an error in {file_name}: {message}")]
    PackIntroducesError { file_name: String, message: String, help: Hint },
    #[error("cannot write the team file {path}: line {line} contains {secret_kind}")]
    SecretInTeamFile { path: String, line: usize, secret_kind: &'static str },

    #[error("cannot patch `{key}`: it is computed from the overrides")]
    VirtualFieldInPatch { key: String },
    #[error("the project has no skills directory of its own")]
    NoSkillsDirectory,
    #[error("cannot create _bmad/custom/{name}: it already exists")]
    CopyDestinationExists { name: String },
    #[error("{} does not exist", .path.display())]
    CopySourceNotFound { path: PathBuf },
    #[error("cannot read {}: {}", .path.display(), .load_error.message)]
    CopySourceUnreadable { path: PathBuf, load_error: LoadError },
    #[error("_bmad/custom/{name} has changed since it was opened")]
    StaleRewrite { name: String },

    #[error("cannot move `{key}` on its own: BMad replaces an item as a whole")]
    MoveOfItemField { key: KeyPath, item_key: KeyPath },
    #[error("the {layer} layer of {target} does not set `{key}`")]
    ValueNotInLayer { target: Target, layer: OverrideLayer, key: KeyPath },
    /// The source layer of a move has two items with the same code.
    #[error("{description}")]
    DuplicateItem { description: String },
    /// The destination of a move, an import or a pack has a different value.
    #[error("{description}")]
    ConflictingValue { description: String },
    #[error("the move would change the merged value of `{key}` from {old} to {new}")]
    MoveChangesMergedValue { key: KeyPath, old: String, new: String },

    /// `suffix` names the files that were skipped, if any were.
    #[error("no value in the {layer} layer of the selected targets contains “{text}”{suffix}")]
    TextNotFound { text: String, layer: OverrideLayer, suffix: String },
    /// `suffix` names the files that were skipped, if any were.
    #[error("“{text}” occurs only as part of {}{suffix}", super::replace::PROTECTED_SPANS)]
    TextOnlyInProtectedSpans { text: String, suffix: String },

    /// Several forceable checks failed.
    #[error("{} failed: {}", format_count(.checks.len(), "check"), join_messages(.checks))]
    FailedChecks { checks: Vec<Error> },
    #[error("{changed} changed on disk, and the draft no longer applies: {cause}")]
    ReplayFailed { changed: String, cause: Error },
    /// An interrupted save was recovered, with the result that `message` describes.
    #[error("{message}")]
    RecoveryNeedsReview { message: String },
    /// The save would delete a file, and the history cannot store a copy for this `reason`.
    #[error("{reason}")]
    BackupUnavailable { reason: String },
    #[error("{name} was saved, but its content on disk differs from what was written")]
    SavedContentDiffers { name: String },
    #[error("the files were saved, but the merged values of {target} differ from the preview")]
    SavedValuesDiffer { target: Target },
}

impl TypedError for DraftError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::UnknownField { .. }
            | Self::UnknownFieldInGroup { .. }
            | Self::IgnoredValue { .. } => ErrorKind::NoSuchField,
            Self::ValueNotInLayer { .. }
            | Self::TextNotFound { .. }
            | Self::TextOnlyInProtectedSpans { .. } => ErrorKind::ValueNotFound,
            Self::ReplayFailed { cause, .. } => cause.kind(),
            _ => ErrorKind::Failed,
        }
    }

    fn forceable_check(&self) -> Option<ForceableCheck> {
        match self {
            Self::UnknownField { .. }
            | Self::UnknownFieldInGroup { .. }
            | Self::IgnoredValue { .. } => Some(ForceableCheck::UnknownField),
            Self::ConflictingValue { .. } => Some(ForceableCheck::ReplacesValue),
            Self::MoveChangesMergedValue { .. } => Some(ForceableCheck::ChangesMergedValue),
            Self::BackupUnavailable { .. } => Some(ForceableCheck::NoBackup),
            Self::ReplayFailed { cause, .. } => cause.forceable_check(),
            Self::FailedChecks { checks } => {
                let first = checks.first()?.forceable_check();
                if checks.iter().all(|check| check.forceable_check() == first) {
                    first
                } else {
                    None
                }
            }
            _ => None,
        }
    }
}

fn join_messages(errors: &[Error]) -> String {
    errors.iter().map(Error::to_string).collect::<Vec<_>>().join("; ")
}
