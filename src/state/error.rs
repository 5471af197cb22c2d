//! The errors of [`crate::state`].

use std::{fmt, io, path::PathBuf};

use crate::error::{Error, TypedError};

#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error("cannot use the state directory: there is no home directory")]
    NoHomeDirectory,
    #[error("cannot use the state directory {}: {source}", path.display())]
    UnusableDirectory { path: PathBuf, source: io::Error },
    #[error("cannot read the {kind} {}: {reason}", path.display())]
    InvalidFile { kind: StateFileKind, path: PathBuf, reason: String },
    #[error("cannot read the {kind} {}: unsupported format version {version}", path.display())]
    UnsupportedVersion { kind: StateFileKind, path: PathBuf, version: serde_json::Value },
    #[error("there is no save to undo in this project")]
    EmptyHistory,
}

impl StateError {
    /// Returns the remediation hint for this error. It is defined here, and not in `render`,
    /// because the core also reports these errors as notes and diagnostics.
    pub fn get_hint_text(&self) -> Option<&'static str> {
        match self {
            Self::NoHomeDirectory | Self::UnusableDirectory { .. } => {
                Some("Check its permissions, or set XDG_STATE_HOME to another directory.")
            }
            Self::InvalidFile { .. } => Some("Delete the file to continue without it."),
            Self::UnsupportedVersion { .. } => Some("Upgrade skilltailor."),
            Self::EmptyHistory => None,
        }
    }
}

impl TypedError for StateError {}

/// Formats `error` for a note or a warning, which has no separate hint. Appends the remediation
/// hint if `error` is a [`StateError`].
pub fn format_error_with_hint(error: &Error) -> String {
    match error.downcast_ref().and_then(StateError::get_hint_text) {
        Some(hint_text) => format!("{error}. {hint_text}"),
        None => error.to_string(),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateFileKind {
    SaveRecord,
    Journal,
    Backup,
    Draft,
    Identity,
}

impl fmt::Display for StateFileKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SaveRecord => "save record",
            Self::Journal => "save journal",
            Self::Backup => "backup",
            Self::Draft => "draft",
            Self::Identity => "project identity",
        })
    }
}
