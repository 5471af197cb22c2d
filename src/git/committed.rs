//! The versions of a file that git has in the index, in commits and in stashes.

use std::{collections::HashMap, io, path::Path, sync::Arc};

use indexmap::IndexSet;

use super::{blobs::BlobReader, run_git};
use crate::fs::run_git_process;

const MAX_VERSIONS: usize = 50;
const MAX_BRANCHES: usize = 20;

/// Selects the versions of one file in the stashes, in recent commits, and at the tips of the local
/// branches.
pub struct VersionQuery {
    /// The file's path relative to the repository.
    pub relative_path: String,
    /// The time of the oldest commit to include, in seconds since the Unix epoch.
    pub since: u64,
}

/// The results of [`VersionQuery`]s in one repository. The number of git processes does not depend
/// on the number of queries.
pub struct CommittedVersions {
    blobs: BlobReader,
    /// The blob ids for each query, in the order of the queries. Empty if git failed.
    blob_ids: Vec<IndexSet<String>>,
}

impl CommittedVersions {
    pub fn new(repository: &Path, queries: &[VersionQuery]) -> Self {
        let blob_ids = list_blob_ids(repository, queries)
            .inspect_err(|error| log::debug!("cannot list the versions in {repository:?}: {error}"))
            .unwrap_or_default();
        Self { blobs: BlobReader::new(repository), blob_ids }
    }

    /// Returns the contents that the query at `query_index` selects. Reads them lazily.
    pub fn read_versions(&self, query_index: usize) -> impl Iterator<Item = Arc<[u8]>> {
        let blob_ids = self.blob_ids.get(query_index).into_iter().flatten();
        blob_ids.take(MAX_VERSIONS).filter_map(|id| self.blobs.read_blob(id).ok()?.bytes)
    }
}

/// Returns the ids of the blobs that each of `queries` selects.
fn list_blob_ids(repository: &Path, queries: &[VersionQuery]) -> io::Result<Vec<IndexSet<String>>> {
    let mut blob_ids = vec![IndexSet::new(); queries.len()];
    let References { stashes, branch_tips } = list_references(repository)?;
    let commits_by_path = list_commits_by_path(repository, queries)?;
    let mut input = String::new();
    let mut query_indices = Vec::new();
    for (index, VersionQuery { relative_path, since }) in queries.iter().enumerate() {
        if !is_single_line(relative_path) {
            continue;
        }
        let commits = commits_by_path.get(relative_path).into_iter().flatten();
        let commit_ids = commits.filter(|commit| commit.time >= *since).map(|commit| &commit.id);
        for revision in stashes.iter().chain(commit_ids).chain(&branch_tips) {
            input += &format!("{revision}:{relative_path}\n");
            query_indices.push(index);
        }
    }
    if input.is_empty() {
        return Ok(blob_ids);
    }
    // Git prints one line for each line of `input`, also for a missing object.
    let arguments = ["cat-file", "--batch-check=%(objectname) %(objecttype)"];
    let objects = run_git_process(repository, &arguments, &input)?;
    for (index, line) in query_indices.into_iter().zip(objects.lines()) {
        blob_ids[index].extend(line.strip_suffix(" blob").map(str::to_owned));
    }
    Ok(blob_ids)
}

/// The revisions that a [`VersionQuery`] includes regardless of their time.
#[derive(Default)]
struct References {
    stashes: Vec<String>,
    branch_tips: IndexSet<String>,
}

fn list_references(repository: &Path) -> io::Result<References> {
    let arguments =
        ["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/stash"];
    let stdout = run_git(repository, &arguments)?;
    let mut references = References::default();
    for (commit_id, name) in stdout.lines().filter_map(|line| line.split_once(' ')) {
        if name == "refs/stash" {
            // The ref names only the newest stash. A stash's third parent has its untracked files.
            let stashes = run_git(repository, &["stash", "list", "--format=%H%n%H^3"])?;
            references.stashes = stashes.lines().map(str::to_owned).collect();
        } else {
            references.branch_tips.insert(commit_id.to_owned());
        }
    }
    Ok(references)
}

#[derive(Clone)]
struct Commit {
    id: String,
    /// The committer time in seconds since the Unix epoch.
    time: u64,
}

/// Returns the commits that change each path in `queries`, oldest first, starting at the earliest
/// `since` of all `queries`.
fn list_commits_by_path(
    repository: &Path,
    queries: &[VersionQuery],
) -> io::Result<HashMap<String, Vec<Commit>>> {
    let mut commits_by_path: HashMap<String, Vec<Commit>> = HashMap::new();
    let queries = queries.iter().filter(|query| is_single_line(&query.relative_path));
    let Some(since) = queries.clone().map(|query| query.since).min() else {
        return Ok(commits_by_path);
    };
    let since_option = format!("--since=@{since} +0000");
    let arguments = [
        "--literal-pathspecs",
        // With this setting, `-m` compares a merge with each of its parents.
        "-c",
        "log.diffMerges=separate",
        "log",
        "-m",
        "--all",
        "--full-history",
        "--root",
        "--no-follow",
        "--no-renames",
        "--no-show-signature",
        "--reverse",
        "--name-only",
        "-z",
        // The slash distinguishes a commit's record from a relative path.
        "--format=/%H %ct",
        &since_option,
        // The paths could exceed the maximum length of a command line.
        "--stdin",
    ];
    let paths: String = queries.map(|query| format!("{}\n", query.relative_path)).collect();
    let stdout = run_git_process(repository, &arguments, &format!("--\n{paths}"))?;
    let mut current_commit = None;
    for record in stdout.split_terminator('\0').map(|record| record.trim_start_matches('\n')) {
        if let Some(header) = record.strip_prefix('/') {
            current_commit = parse_commit(header);
        } else if let Some(commit) = &current_commit {
            commits_by_path.entry(record.to_owned()).or_default().push(commit.clone());
        }
    }
    Ok(commits_by_path)
}

/// Parses `header`, which has the format "ID TIME".
fn parse_commit(header: &str) -> Option<Commit> {
    let (id, time) = header.split_once(' ')?;
    Some(Commit { id: id.to_owned(), time: time.parse().ok()? })
}

/// Returns whether `relative_path` can be sent to git's stdin, which has one request per line.
fn is_single_line(relative_path: &str) -> bool {
    !relative_path.contains(['\n', '\r'])
}

/// The versions of a file that `git checkout` could currently write to the work tree.
#[derive(Debug, Default)]
pub struct CheckoutVersions {
    /// The content at `HEAD`, or `None` if the file is not committed.
    pub head: Option<Arc<[u8]>>,
    /// The contents in the index and at the tips of the 20 most recently updated branches.
    pub others: Vec<Arc<[u8]>>,
}

/// Reads the [`CheckoutVersions`] of any number of files in one repository, with two git processes.
pub struct CheckoutReader {
    blobs: BlobReader,
    branch_tips: IndexSet<String>,
}

impl CheckoutReader {
    pub fn new(repository: &Path) -> Self {
        let count_option = format!("--count={MAX_BRANCHES}");
        let arguments = [
            "for-each-ref",
            "--sort=-committerdate",
            &count_option,
            "--format=%(objectname)",
            "refs/heads",
            "refs/remotes",
        ];
        let stdout = run_git(repository, &arguments).unwrap_or_default();
        let branch_tips = stdout.lines().map(str::to_owned).collect();
        Self { blobs: BlobReader::new(repository), branch_tips }
    }

    /// Returns the versions of `relative_path`. A version that git cannot provide is omitted.
    pub fn read_versions(&self, relative_path: &str) -> CheckoutVersions {
        if !is_single_line(relative_path) {
            return CheckoutVersions::default();
        }
        let read_version = |revision: &str| {
            self.blobs.read_blob(&format!("{revision}:{relative_path}")).ok()?.bytes
        };
        // `:0:PATH` names the version in the index.
        let other_revisions = [":0"].into_iter().chain(self.branch_tips.iter().map(String::as_str));
        CheckoutVersions {
            head: read_version("HEAD"),
            others: other_revisions.filter_map(read_version).collect(),
        }
    }
}
