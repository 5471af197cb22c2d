//! Maps a project to its key in the state directory.
//!
//! The key persists when the project is renamed, cloned again, or its repository is reinitialized.
//! An unrelated project in a new directory at the same path gets a different key.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    error::StateFileKind,
    json_file::{compute_short_hash, list_json_stems, read_json, write_json},
};
use crate::{fs::compute_sha256_hex, git::find_root_commit};

const FORMAT_VERSION: u64 = 1;

/// The content of `projects/<key>.json`.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Identity {
    version: u64,
    path: String,
    /// The file id of the project root.
    root_id: String,
    /// The file id of `.git`, or `None` outside a repository.
    git_id: Option<String>,
    root_commit: Option<String>,
}

impl Identity {
    /// Reads the identity of `project_root`, except for `root_commit`, which needs a git call.
    fn from_project_root(project_root: &Path) -> Self {
        let git_path =
            project_root.ancestors().map(|path| path.join(".git")).find(|path| path.exists());
        Self {
            version: FORMAT_VERSION,
            path: project_root.display().to_string(),
            root_id: get_file_id_or_path_hash(project_root),
            git_id: git_path.as_deref().map(get_file_id_or_path_hash),
            root_commit: None,
        }
    }

    /// Returns whether `current` has the same root directory, and the same `.git` if there was one.
    fn is_same_work_tree(&self, current: &Self) -> bool {
        self.root_id == current.root_id && (self.git_id.is_none() || self.git_id == current.git_id)
    }
}

/// The location of one project's files in the state directory.
#[derive(Debug)]
pub(super) struct ProjectState {
    /// The `skilltailor` directory in the user's state directory.
    base_directory: PathBuf,
    key: String,
    project_root: PathBuf,
}

impl ProjectState {
    /// Looks up the key of `project_root` in `state_directory`, and writes nothing. Fails if
    /// `state_directory` is `None`.
    pub fn find_by_root(state_directory: Option<&Path>, project_root: &Path) -> io::Result<Self> {
        let base_directory =
            state_directory.ok_or_else(Self::build_no_home_error)?.join("skilltailor");
        let key = find_key(&base_directory.join("projects"), project_root);
        log::debug!("the state of {project_root:?} has the key {key} in {base_directory:?}");
        Ok(Self { base_directory, key, project_root: project_root.to_owned() })
    }

    pub fn build_no_home_error() -> io::Error {
        io::Error::other("there is no home directory")
    }

    pub fn get_history_directory(&self) -> PathBuf {
        self.base_directory.join("history").join(&self.key)
    }

    pub fn get_upgrade_directory(&self) -> PathBuf {
        self.base_directory.join("upgrades").join(&self.key)
    }

    pub fn get_draft_directory(&self) -> PathBuf {
        self.base_directory.join("drafts").join(&self.key)
    }

    /// Writes the project's current identity under its key, unless an equal identity is already
    /// stored.
    pub fn store_identity(&self) -> io::Result<()> {
        let directory = self.base_directory.join("projects");
        let stored = read_identity(&directory, &self.key);
        let mut current = Identity::from_project_root(&self.project_root);
        if current.git_id.is_some() {
            current.root_commit = match &stored {
                Some(stored) if stored.git_id == current.git_id && stored.root_commit.is_some() => {
                    stored.root_commit.clone()
                }
                _ => find_root_commit(&self.project_root),
            };
        }
        if stored.as_ref() == Some(&current) {
            return Ok(());
        }
        write_json(&directory.join(format!("{}.json", self.key)), &current)
    }
}

fn read_identity(directory: &Path, key: &str) -> Option<Identity> {
    read_json(&directory.join(format!("{key}.json")), FORMAT_VERSION, StateFileKind::Identity).ok()
}

/// Returns the key of the identity in `directory` that matches `project_root`, or an unused key.
fn find_key(directory: &Path, project_root: &Path) -> String {
    let current = Identity::from_project_root(project_root);
    // Most projects have the hash of their path as their key, which needs no search.
    let path_key = compute_short_hash(project_root.as_os_str().as_encoded_bytes());
    let path_identity = read_identity(directory, &path_key);
    if path_identity.as_ref().is_some_and(|stored| stored.is_same_work_tree(&current)) {
        return path_key;
    }
    if let Some(key) = find_matching_key(directory, project_root, &current) {
        return key;
    }
    if path_identity.is_none() {
        // Format version 1 stores no identity, so its state belongs to the project with this path
        // hash.
        return path_key;
    }
    let git_id = current.git_id.unwrap_or_default();
    compute_short_hash(format!("{}\0{}\0{git_id}", current.path, current.root_id).as_bytes())
}

/// Returns the key (file stem) of the stored project identity in `directory` that best matches
/// `current`.
fn find_matching_key(directory: &Path, project_root: &Path, current: &Identity) -> Option<String> {
    let identities: Vec<(String, Identity)> = list_json_stems(directory)
        .inspect_err(|error| log::debug!("cannot list the identities in {directory:?}: {error}"))
        .ok()?
        .into_iter()
        .filter_map(|key| read_identity(directory, &key).map(|identity| (key, identity)))
        .collect();
    let find_key_where = |predicate: &dyn Fn(&Identity) -> bool| {
        identities.iter().find(|(_, stored)| predicate(stored)).map(|(key, _)| key.clone())
    };
    // The project was renamed.
    if let Some(key) = find_key_where(&|stored| stored.is_same_work_tree(current)) {
        return Some(key);
    }
    // The repository was cloned again at the same path.
    if identities
        .iter()
        .any(|(_, stored)| stored.path == current.path && stored.root_commit.is_some())
        && let root_commit @ Some(_) = find_root_commit(project_root)
        && let Some(key) = find_key_where(&|stored| {
            stored.path == current.path && stored.root_commit == root_commit
        })
    {
        return Some(key);
    }
    // `.git` was deleted or replaced in the same directory.
    find_key_where(&|stored| stored.root_id == current.root_id)
}

/// Returns the file id of `path`. On a file system without birth times, returns a hash of `path`
/// instead, because an inode number alone can be reused.
fn get_file_id_or_path_hash(path: &Path) -> String {
    get_file_id(path).unwrap_or_else(|| compute_sha256_hex(path.as_os_str().as_encoded_bytes()))
}

/// Returns the inode and the birth time of `path`. The device number is omitted, because it can
/// change at a reboot. This calls `statx`, because `Metadata::created` is not available on musl.
#[cfg(target_os = "linux")]
fn get_file_id(path: &Path) -> Option<String> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    let fields = StatxFlags::INO | StatxFlags::BTIME;
    let stat = statx(CWD, path, AtFlags::empty(), fields).ok()?;
    if !StatxFlags::from_bits_truncate(stat.stx_mask).contains(fields) {
        return None;
    }
    Some(format!("{}-{}.{:09}", stat.stx_ino, stat.stx_btime.tv_sec, stat.stx_btime.tv_nsec))
}

#[cfg(all(unix, not(target_os = "linux")))]
fn get_file_id(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    let birth_time = metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    Some(format!("{inode}-{}.{:09}", birth_time.as_secs(), birth_time.subsec_nanos()))
}

#[cfg(windows)]
fn get_file_id(path: &Path) -> Option<String> {
    use file_id::FileId;
    Some(match file_id::get_file_id(path).ok()? {
        FileId::Inode { device_id, inode_number } => format!("{device_id}-{inode_number}"),
        FileId::LowRes { volume_serial_number, file_index } => {
            format!("{volume_serial_number}-{file_index}")
        }
        FileId::HighRes { volume_serial_number, file_id } => {
            format!("{volume_serial_number}-{file_id}")
        }
    })
}
