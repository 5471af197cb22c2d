//! The errors of an upgrade.

use std::path::PathBuf;

use crate::{
    error::TypedError,
    text::{format_count, format_short_list},
    upgrade::baseline::BASELINE_FILE,
};

#[derive(Debug, thiserror::Error)]
pub enum UpgradeError {
    #[error("the installer would erase {}: {}", format_count(.paths.len(), "unsaved edit"), format_short_list(.paths))]
    UnsavedEdits { paths: Vec<String> },
    #[error("cannot resume the upgrade: {} is not a backup directory with a {BASELINE_FILE}", .path.display())]
    NotABackup { path: PathBuf },
    #[error("cannot resume the upgrade from {}: {reason}", .path.display())]
    InvalidBaseline { path: PathBuf, reason: String },
    #[error("the installer deleted {}", format_short_list(.paths))]
    CustomFilesDeleted { paths: Vec<String> },
}

impl TypedError for UpgradeError {}
