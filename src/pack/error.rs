//! The errors of reading and applying a pack.

use std::path::PathBuf;

use crate::{
    bmad::OverrideLayer,
    error::{Error, TypedError},
};

#[derive(Debug, thiserror::Error)]
pub enum PackError {
    #[error("this project has no pack named `{name}`")]
    UnknownPack { name: String, available_names: Vec<String> },
    /// `reason` is the message of `cause` without the credentials in the source URL.
    #[error("cannot read the pack source {origin}: {reason}")]
    UnreachableSource { origin: String, reason: String, cause: Error },
    /// `reason` is the message of `cause` with paths relative to the pack.
    #[error("cannot use the pack in {origin}: {reason}")]
    InvalidPack { origin: String, reason: String, cause: Error },
    /// `message` is the output of git.
    #[error("{message}")]
    FetchFailed { message: String },
    #[error("a project cannot be its own pack")]
    SourceIsProject,
    #[error("the directory does not exist in commit {commit}")]
    DirectoryNotInCommit { commit: String },
    #[error("it has no {layer} overrides")]
    NoOverrides { layer: OverrideLayer },
    #[error("it exceeds the limit of 1,000 files and 16 MiB")]
    TooLarge,
    #[error("{} is a link to a file outside the pack", .path.display())]
    LinkOutsidePack { path: PathBuf },
    #[error("cannot parse the pack's override for `{name}`: {message}")]
    InvalidOverride { name: String, message: String },
    #[error("{name} is a Git LFS pointer, and not the content of the file")]
    LfsPointer { name: String },
    #[error("this project has no such deviation from pack `{name}`")]
    NoDeviation { name: String },
    #[error("cannot write {path}: it resolves to a path outside `_bmad/custom`")]
    DestinationOutsideOverrideDirectory { path: String },
}

impl TypedError for PackError {}
