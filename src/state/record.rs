//! The record of one save: each file's content before and after it. The manual describes the stored
//! format.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};

use super::{
    backups::Generation,
    error::{StateError, StateFileKind},
    json_file::{get_modification_time, read_json, to_unix_seconds},
    stored_bytes::StoredBytes,
};
use crate::{
    bmad::{BMAD_DIRECTORY, OVERRIDE_DIRECTORY, ShippedFile},
    document::FileContent,
    error::Result,
    fs::{FileWrite, compute_sha256_hex, is_outside_custom, is_safe_relative_path},
};

const FORMAT_VERSION: u64 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SaveRecord {
    version: u64,
    project: String,
    /// In seconds since the Unix epoch. If it is not stored, the record's modification time is
    /// used.
    #[serde(default)]
    pub time: u64,
    /// The changed files, in the order in which they were written.
    pub files: Vec<FileRecord>,
    /// In format 1, whether the save was a restore.
    #[serde(default, skip_serializing, rename = "restores")]
    is_restore: bool,
    /// The numbers of the saves that this save reverted.
    #[serde(default, rename = "takes_back")]
    pub reverted_saves: Vec<u64>,
    /// In the journal of an undo, the number of the record to delete.
    #[serde(default, skip_serializing_if = "Option::is_none", rename = "undoes")]
    pub undone_save_number: Option<u64>,
    /// The save's number in the history, or 0 if the record is not in the history yet.
    #[serde(skip)]
    pub number: u64,
    /// The file from which the record was read.
    #[serde(skip)]
    pub path: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileRecord {
    /// The same as [`FileWrite::name`]. Format 1 stores this instead of `path`.
    #[serde(default, skip_serializing)]
    pub name: String,
    /// Relative to the project root.
    #[serde(default)]
    path: String,
    pub(super) before: Option<StoredBytes>,
    pub(super) after: Option<StoredBytes>,
    after_sha256: Option<String>,
    pub mode: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode_limit: Option<u32>,
    pub link: Option<PathBuf>,
    #[serde(default, rename = "personal")]
    pub is_user_file: bool,
    /// The file's lost generations before the save, which an undo reinstates.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost_before: Vec<Generation>,
    /// The file's lost generations after the save.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost_after: Vec<Generation>,
}

fn to_content(bytes: Option<&StoredBytes>) -> FileContent {
    bytes.map_or(FileContent::Missing, |bytes| FileContent::Bytes(bytes.0.clone()))
}

impl From<&FileWrite> for FileRecord {
    fn from(write: &FileWrite) -> Self {
        Self {
            name: write.name.clone(),
            path: match write.name.strip_prefix('/') {
                Some(path) => path.to_owned(),
                None => format!("{OVERRIDE_DIRECTORY}/{}", write.name),
            },
            before: write.before.clone().map(StoredBytes),
            after: write.after.clone().map(StoredBytes),
            after_sha256: write.after.as_deref().map(compute_sha256_hex),
            mode: write.mode,
            mode_limit: write.mode_limit,
            link: write.link.clone(),
            is_user_file: write.is_user_file,
            lost_before: Vec::new(),
            lost_after: Vec::new(),
        }
    }
}

impl FileRecord {
    pub fn get_content_before(&self) -> FileContent {
        to_content(self.before.as_ref())
    }

    /// Returns the content that the save wrote. An old record stores only the content's hash. For
    /// such a record, returns the element of `candidates` with that hash, or `None`.
    pub fn find_content_after(&self, candidates: &[&FileContent]) -> Option<FileContent> {
        if self.after.is_some() || self.after_sha256.is_none() {
            return Some(to_content(self.after.as_ref()));
        }
        candidates.iter().copied().find(|content| self.matches_after(content)).cloned()
    }

    /// Returns whether `content` equals the file's content after the save.
    pub fn matches_after(&self, content: &FileContent) -> bool {
        !matches!(content, FileContent::Unreadable(_))
            && content.bytes().map(compute_sha256_hex) == self.after_sha256
    }

    /// Returns whether `content` equals the file's content before the save.
    pub fn matches_before(&self, content: &FileContent) -> bool {
        !matches!(content, FileContent::Unreadable(_))
            && content.bytes() == self.before.as_ref().map(StoredBytes::as_slice)
    }

    /// Sets `lost_before` for a restore at `time` in format 1, which did not store generations.
    fn reconstruct_lost_generation(&mut self, time: u64) {
        if let Some(text) = &self.after
            && self.is_user_file
        {
            let (base, text) = (self.before.clone(), text.clone());
            self.lost_before =
                vec![Generation { base, text, time, mode: None, is_user_file: true }];
        }
    }
}

impl SaveRecord {
    /// Returns the record of a new save of `files` in the project at `project_root`.
    pub fn new(project_root: &Path, files: Vec<FileRecord>) -> Self {
        Self {
            version: FORMAT_VERSION,
            project: project_root.display().to_string(),
            time: to_unix_seconds(SystemTime::now()),
            files,
            is_restore: false,
            reverted_saves: Vec::new(),
            undone_save_number: None,
            number: 0,
            path: PathBuf::new(),
        }
    }

    /// Reads the record at `path`, in any format version. `kind` names the file in an error.
    pub(super) fn read_file(path: PathBuf, kind: StateFileKind) -> Result<Self> {
        let mut record: Self = read_json(&path, FORMAT_VERSION, kind)?;
        if record.time == 0 {
            record.time = get_modification_time(&path);
        }
        for file in &mut record.files {
            if record.version == 1 {
                file.path = format!("{OVERRIDE_DIRECTORY}/{}", file.name);
                if record.is_restore {
                    file.reconstruct_lost_generation(record.time);
                }
            }
            let Some(name) = parse_file_name(&file.path) else {
                let reason = format!("it refers to a file outside {BMAD_DIRECTORY}");
                return Err(StateError::InvalidFile { kind, path, reason }.into());
            };
            file.name = name;
        }
        Ok(Self { path, ..record })
    }
}

/// Converts `path`, which is relative to the project root, to a [`FileRecord::name`]. Returns
/// `None` if `path` is outside `_bmad/` and the skills directories.
fn parse_file_name(path: &str) -> Option<String> {
    if !path.starts_with('/') && ShippedFile::from_project_path(path).is_some() {
        return Some(format!("/{path}"));
    }
    let strip_directory = |directory: &str| path.strip_prefix(directory)?.strip_prefix('/');
    if !strip_directory(BMAD_DIRECTORY).is_some_and(is_safe_relative_path) {
        return None;
    }
    match strip_directory(OVERRIDE_DIRECTORY) {
        Some(name) if is_outside_custom(name) => None,
        Some(name) => Some(name.to_owned()),
        None => Some(format!("/{path}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_name_must_be_inside_bmad_directory() {
        for (path, expected) in [
            ("_bmad/custom/a.toml", Some("a.toml")),
            ("_bmad/bmm/config.yaml", Some("/_bmad/bmm/config.yaml")),
            ("_bmad/custom/../../a", None),
            ("_bmad/custom//a", None),
            ("README.md", None),
        ] {
            assert_eq!(parse_file_name(path).as_deref(), expected, "{path}");
        }
    }
}
