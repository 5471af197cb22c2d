//! The errors of [`crate::verify`].

use std::{io, path::PathBuf};

use crate::{bmad::SCRIPT_DIRECTORY, error::TypedError};

#[derive(Debug, thiserror::Error)]
pub enum VerifyError {
    /// `reinstall_hint` has the installer command for this project.
    #[error("cannot run BMad's scripts: {} is missing", SCRIPT_DIRECTORY)]
    MissingScripts { reinstall_hint: String },
    /// `packages` are the Python packages that the scripts import.
    #[error(
        "BMad's scripts need uv, or Python 3.11 or later{}, and neither was found",
        packages.iter().map(|package| format!(" with {package}")).collect::<String>()
    )]
    MissingInterpreter { packages: &'static [&'static str] },
    #[error("cannot create the temporary copy {}: {source}", path.display())]
    SandboxWrite { path: PathBuf, source: io::Error },
}

impl TypedError for VerifyError {}
