//! The reasons for which a fix is rejected.

use crate::error::TypedError;

#[derive(Debug, thiserror::Error)]
pub enum LintError {
    #[error("the fix does not change the file")]
    FixChangesNothing,
    /// `message` is the message of the new diagnostic.
    #[error("it would cause an error: {message}")]
    FixIntroducesError { message: String },
    #[error("the merged text is not valid TOML: {message}")]
    InvalidMergedText { message: String },
    /// `message` names the key, and the value at each location.
    #[error("{message}")]
    MoveConflict { message: String },
    #[error("the file has an unresolved merge conflict")]
    UnresolvedMergeConflict,
}

impl TypedError for LintError {}
