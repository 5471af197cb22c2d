//! Caches git calls, and repeats them to detect external changes.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::HashSet;

use crate::fs::{CachedFs, FileSystem, OnceMap};

/// The NUL-separated records that a git call printed.
pub type GitRecords = Arc<HashSet<String>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct GitCall {
    repository: PathBuf,
    arguments: Vec<String>,
    input: String,
}

#[derive(Debug, Default)]
pub struct GitCallCache {
    /// An `Err` contains the message of a failed call.
    results: OnceMap<GitCall, Result<GitRecords, String>>,
}

impl GitCallCache {
    /// Repeats the cached calls, and returns whether any result differs.
    pub fn has_changed(&self, file_system: &dyn FileSystem) -> bool {
        let entries = self.results.list_entries();
        entries.iter().any(|(call, result)| execute_call(file_system, call) != *result)
    }
}

/// Runs git in `repository` with `input` as its stdin, unless `fs` has cached the same call.
pub fn run_cached_git(
    fs: &CachedFs,
    repository: &Path,
    arguments: &[&str],
    input: &str,
) -> Result<GitRecords, String> {
    let call = GitCall {
        repository: repository.to_owned(),
        arguments: arguments.iter().map(ToString::to_string).collect(),
        input: input.to_owned(),
    };
    let results = &fs.cache.git_calls.results;
    results.get_or_compute(call.clone(), || execute_call(&*fs.file_system, &call))
}

fn execute_call(file_system: &dyn FileSystem, call: &GitCall) -> Result<GitRecords, String> {
    let stdout = file_system
        .run_git(&call.repository, &call.arguments, &call.input)
        .map_err(|error| error.to_string())?;
    Ok(Arc::new(stdout.split_terminator('\0').map(str::to_owned).collect()))
}
