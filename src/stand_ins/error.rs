//! The errors of [`crate::stand_ins`].

use std::path::PathBuf;

use crate::error::{ErrorKind, TypedError};

#[derive(Debug, thiserror::Error)]
pub enum StandInError {
    #[error("the required file {} does not exist", path.display())]
    MissingRequiredFile { path: PathBuf },
    #[error("cannot merge {}: expected an item's key to be a non-empty string, found {value}", path.display())]
    InvalidItemKey { path: PathBuf, value: String },
    #[error("the project root {} is not a directory", path.display())]
    RootNotDirectory { path: PathBuf },
}

impl TypedError for StandInError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::RootNotDirectory { .. } => ErrorKind::Usage,
            Self::MissingRequiredFile { .. } | Self::InvalidItemKey { .. } => ErrorKind::Failed,
        }
    }
}
