//! The errors of opening an import source.

use std::path::PathBuf;

use crate::error::TypedError;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("{} is not a directory", .path.display())]
    NotADirectory { path: PathBuf },
}

impl TypedError for ImportError {}
