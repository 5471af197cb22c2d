//! Git commands: reading other revisions, fetching a pack, and editing `info/exclude`.
//!
//! File status queries are in [`crate::fs`], whose symlink policy depends on them.
#![allow(clippy::disallowed_methods, reason = "this module performs I/O for the rest of the crate")]

mod blobs;
mod committed;
mod error;
mod exclude;
mod fetch;
mod file_history;
mod file_log;
mod overlay;
mod raw_diff;
mod remote;
mod revisions;
mod settings;
mod tags;

use std::{io, path::Path};

pub use committed::{CheckoutReader, CheckoutVersions, CommittedVersions, VersionQuery};
pub use error::GitError;
pub use exclude::update_exclude_file;
pub use fetch::{FetchedCommit, fetch_commit};
pub use file_history::FileHistory;
pub use file_log::{FileCommit, FileLogReader};
pub use overlay::GitOverlayFs;
pub use revisions::{Revision, find_merge_base, find_root_commit};
pub use settings::ConnectionSettings;
pub use tags::{VersionTag, list_remote_tags};

/// Returns the prefix of `commit_id` that is shown in text output.
pub fn abbreviate_commit_id(commit_id: &str) -> &str {
    commit_id.get(..7).unwrap_or(commit_id)
}

/// Runs git in `repository` with an empty stdin, and returns its stdout.
fn run_git(repository: &Path, arguments: &[&str]) -> io::Result<String> {
    crate::fs::run_git_process(repository, arguments, "")
}
