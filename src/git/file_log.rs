//! Lists the commits that changed a file, with its content before and after each.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{blobs::BlobReader, run_git};

/// A commit that changed a file.
pub struct FileCommit {
    pub id: String,
    pub author: String,
    /// The author date, in seconds since the Unix epoch.
    pub time: u64,
    /// The commit is at the boundary of a shallow clone, so it appears to add the whole file.
    pub is_shallow_boundary: bool,
    /// The file's blob in each parent that has the file.
    pub old_blob_ids: Vec<String>,
    pub new_blob_id: String,
}

/// Reads file logs in one repository, with one git process for each file and two in addition.
pub struct FileLogReader {
    repository: PathBuf,
    blobs: BlobReader,
    is_shallow: bool,
}

impl FileLogReader {
    pub fn new(repository: &Path) -> io::Result<Self> {
        let stdout = run_git(repository, &["rev-parse", "--is-shallow-repository"])?;
        Ok(Self {
            repository: repository.to_owned(),
            blobs: BlobReader::new(repository),
            is_shallow: stdout.trim() == "true",
        })
    }

    /// Returns the content of `object_name`, which is a blob id or `REVISION:PATH`, if git has it.
    pub fn read_content(&self, object_name: &str) -> Option<Arc<[u8]>> {
        self.blobs.read_blob(object_name).ok()?.bytes
    }

    /// Returns the ancestors of `HEAD` that changed `relative_path`, newest first. Follows renames.
    pub fn list_commits(&self, relative_path: &str) -> io::Result<Vec<FileCommit>> {
        let arguments = [
            "--literal-pathspecs",
            "-c",
            "log.follow=true",
            "log",
            "--root",
            // Includes a merge whose result differs from all of its parents.
            "-c",
            "--date-order",
            "--raw",
            "--no-abbrev",
            "--no-color",
            "--no-show-signature",
            "--encoding=UTF-8",
            "--format=%x00%H%n%at%n%P%n%aN",
            "HEAD",
            "--",
            relative_path,
        ];
        let stdout = run_git(&self.repository, &arguments)?;
        Ok(stdout.split('\0').filter_map(|record| self.parse_commit(record)).collect())
    }

    fn parse_commit(&self, record: &str) -> Option<FileCommit> {
        let mut lines = record.lines();
        let (id, time) = (lines.next()?, lines.next()?);
        let (parents, author) = (lines.next()?, lines.next()?);
        // The line has a colon for each parent, then the modes and the blob ids of the parents and
        // of the result.
        let change = lines.find(|line| line.starts_with(':'))?;
        let parent_count = change.len() - change.trim_start_matches(':').len();
        let mut blob_ids = change.split(' ').skip(parent_count + 1);
        let old_blob_ids = blob_ids
            .by_ref()
            .take(parent_count)
            .filter(|id| id.contains(|digit| digit != '0'))
            .map(str::to_owned)
            .collect();
        Some(FileCommit {
            id: id.to_owned(),
            author: author.to_owned(),
            time: time.parse().ok()?,
            is_shallow_boundary: self.is_shallow && parents.is_empty(),
            old_blob_ids,
            new_blob_id: blob_ids.next()?.to_owned(),
        })
    }
}
