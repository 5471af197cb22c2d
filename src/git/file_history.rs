//! Reads the committed versions of files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use indexmap::IndexSet;

use super::run_git;
use crate::{
    bmad::join_relative_path,
    fs::display_path,
    git::{blobs::BlobReader, raw_diff::parse_raw_diff},
};

/// The blobs that some files have had in any commit of one repository.
#[derive(Debug)]
pub struct FileHistory {
    blobs: BlobReader,
    /// The blob ids of each file, newest first, by real path.
    blob_ids: BTreeMap<PathBuf, IndexSet<String>>,
}

impl FileHistory {
    /// Lists the staged and committed versions of the files at or under `real_paths`. The history
    /// is empty if git fails.
    pub fn load(repository: &Path, real_paths: &[PathBuf]) -> Self {
        let pathspecs: Vec<String> =
            real_paths.iter().map(|path| display_path(repository, path)).collect();
        let mut blob_ids: BTreeMap<PathBuf, IndexSet<String>> = BTreeMap::new();
        // `-m` includes merge commits, which is how a stash stores the working tree. `--reflog`
        // includes older stashes, and commits that were amended or rebased.
        let log = [
            "log",
            "--all",
            "--reflog",
            "-m",
            "--full-history",
            "--no-show-signature",
            "--format=",
        ];
        for subcommand in [&["diff", "--cached"][..], &log] {
            let mut arguments = [&["--literal-pathspecs"], subcommand].concat();
            arguments.extend(["--raw", "-z", "--no-abbrev", "--no-renames", "--no-relative", "--"]);
            arguments.extend(pathspecs.iter().map(String::as_str));
            let stdout = run_git(repository, &arguments).unwrap_or_else(|error| {
                log::debug!("cannot list the versions of {pathspecs:?}: {error}");
                String::new()
            });
            for change in parse_raw_diff(&stdout) {
                let ids = [change.new_id, change.old_id];
                let existing_ids = ids.into_iter().filter(|id| id.contains(|digit| digit != '0'));
                let path = join_relative_path(repository, change.path);
                blob_ids.entry(path).or_default().extend(existing_ids.map(str::to_owned));
            }
        }
        Self { blobs: BlobReader::new(repository), blob_ids }
    }

    /// Returns the real path of each file that has a version.
    pub fn list_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.blob_ids.keys()
    }

    /// Reads the versions of the file at `real_path` lazily, newest first.
    pub fn read_versions(&self, real_path: &Path) -> impl Iterator<Item = Arc<[u8]>> + use<'_> {
        let ids = self.blob_ids.get(real_path).into_iter().flatten();
        ids.filter_map(|id| self.blobs.read_blob(id).ok()?.bytes)
    }
}
