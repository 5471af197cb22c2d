//! The errors of reading a project from a git revision.

use std::{io, path::PathBuf};

use crate::{error::TypedError, text::format_short_list};

#[derive(Debug, thiserror::Error)]
pub enum CompareError {
    #[error("{} is not in a git repository", root.display())]
    NotInRepository { root: PathBuf },
    /// A git command failed. The message names the command or the revision.
    #[error(transparent)]
    Git(io::Error),
    /// `commit` is `None` for the index.
    #[error(
        "cannot read {} from {}: missing git object",
        format_short_list(paths),
        format_revision(commit.as_deref())
    )]
    MissingGitObjects { paths: Vec<String>, commit: Option<String> },
}

impl TypedError for CompareError {}

fn format_revision(commit: Option<&str>) -> String {
    match commit {
        Some(commit) => format!("commit {commit}"),
        None => "the index".to_owned(),
    }
}
