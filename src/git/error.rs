//! The errors of [`crate::git`].

use std::{io, path::PathBuf};

use crate::error::TypedError;

/// A function that returns `io::Result` wraps these errors with `io::Error::other`, and its caller
/// adds the context.
#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot update {}: {source}", path.display())]
    UpdateExcludeFile { path: PathBuf, source: io::Error },
    #[error("cannot update {}: the path contains a symbolic link", path.display())]
    ExcludeFileSymlink { path: PathBuf },
    #[error("git object {object_name} is missing")]
    MissingObject { object_name: String },
    #[error("`{reference}` is not a valid branch, tag or commit")]
    InvalidReference { reference: String },
    #[error("{reason}")]
    FetchFailed { reason: String },
    #[error("{reason}; git can fetch a commit only by its full id")]
    AbbreviatedCommitId { reason: String },
    #[error("the repository has no branch, tag or commit `{revision}`")]
    UnknownRevision { revision: String },
    #[error(
        "cannot read commit {commit} of the submodule {path}; run `git submodule update --init`, and fetch the submodule's history"
    )]
    MissingSubmoduleCommit { path: String, commit: String },
    #[error("HEAD has no common ancestor with `{revision}`")]
    UnrelatedHistory { revision: String },
    #[error(
        "this shallow clone does not contain the merge base with `{revision}`; run `git fetch --unshallow`, or set `fetch-depth: 0` in GitHub's checkout action"
    )]
    ShallowClone { revision: String },
}

impl TypedError for GitError {}
