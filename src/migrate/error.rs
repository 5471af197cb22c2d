//! The errors that reject a whole migration.

use std::path::PathBuf;

use crate::error::TypedError;

#[derive(Debug, thiserror::Error)]
pub enum MigrateError {
    #[error("{} does not exist", .path.display())]
    FileNotFound { path: PathBuf },
    #[error("cannot migrate {}: it is neither an override in `_bmad/custom` nor legacy YAML", .path.display())]
    UnsupportedFile { path: PathBuf },
    #[error("cannot migrate legacy YAML to these targets: expected one agent")]
    DestinationForLegacyFile,
    #[error("cannot migrate to `config`: it contains settings, not a skill's fields")]
    DestinationIsConfig,
}

impl TypedError for MigrateError {}
