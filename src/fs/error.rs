//! The errors of [`crate::fs`].

use std::{io, path::PathBuf, process::ExitStatus};

use crate::error::TypedError;

#[derive(Debug, thiserror::Error)]
pub enum FsError {
    #[error("`{program}` failed ({status})")]
    ProgramFailed { program: String, status: ExitStatus },
    #[error("cannot run `{program}`: {source}")]
    ProgramNotStarted { program: String, source: io::Error },
    /// A save failed, and no file has changed.
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    /// A save failed at `path`, and the files in `changed_names` could not be rolled back.
    #[error("cannot write {}: {source}", path.display())]
    IncompleteRollback { path: PathBuf, source: io::Error, changed_names: Vec<String> },
    #[error("cannot write to the temporary directory {}: {source}", path.display())]
    TemporaryDirectory { path: PathBuf, source: io::Error },
    #[error("cannot create the demo project: {} is not empty", path.display())]
    DemoDirectoryNotEmpty { path: PathBuf },
    #[error("cannot write the demo project to {}: {source}", path.display())]
    DemoWrite { path: PathBuf, source: io::Error },
    #[error("cannot start the editor `{command}`: {source}")]
    EditorNotStarted { command: String, source: io::Error },
    #[error("the editor failed with {status}")]
    EditorFailed { status: ExitStatus },
    /// The temporary file at `path` is not deleted, so that the user's text is not lost.
    #[error("cannot read the edited text: {reason}")]
    UnreadableEditedText { path: PathBuf, reason: String },
}

impl FsError {
    /// Converts a failure to create an entry in the system's temporary directory.
    pub fn from_temporary_directory(source: io::Error) -> Self {
        Self::TemporaryDirectory { path: std::env::temp_dir(), source }
    }
}

impl TypedError for FsError {}
