//! Backups: the last saved content of each file in `custom/`, which is kept after the record of
//! that save has expired. The manual describes the stored format.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    error::{StateError, StateFileKind},
    history::History,
    json_file::{
        compute_short_hash, get_modification_time, list_json_stems, quarantine_file, read_json,
        remove_file_if_present, write_json,
    },
    record::FileRecord,
    stored_bytes::StoredBytes,
};
use crate::{
    bmad::OverrideLayer,
    error::{Error, Result},
    fs::{GITIGNORE, compute_sha256_hex, is_outside_custom, is_safe_relative_path},
    git::CheckoutVersions,
    text::normalize_line_endings,
};

const FORMAT_VERSION: u64 = 2;
/// The directory contains the backups of both layers. Its name is part of the stored format.
const BACKUP_DIRECTORY: &str = "personal";
const MAX_REPLACED_HASHES: usize = 500;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Backup {
    version: u64,
    /// The file's path relative to `custom/`.
    pub name: String,
    /// Format version 1 omits this field, and backs up only user files.
    #[serde(default, rename = "personal")]
    pub is_user_file: bool,
    /// `None` if a save deleted the file.
    pub text: Option<StoredBytes>,
    /// The Unix permissions that a restored file must not exceed.
    pub mode: Option<u32>,
    /// When `text` was saved, in seconds since the Unix epoch.
    #[serde(default)]
    pub time: u64,
    /// For a team file, the SHA-256 of each version that a save replaced, oldest first. A version
    /// that git did not have is omitted, because no checkout can restore it.
    #[serde(default, rename = "earlier")]
    replaced_hashes: Vec<String>,
    /// For a team file, the content at `HEAD` when `text` was saved.
    #[serde(default, rename = "head", skip_serializing_if = "Option::is_none")]
    pub head_text: Option<StoredBytes>,
    /// For a team file, the hash of each of its [`CheckoutVersions`] when `text` was saved.
    #[serde(default, rename = "checkouts", skip_serializing_if = "Vec::is_empty")]
    checkout_hashes: Vec<String>,
    /// Earlier saved versions that were lost and have not been restored, newest first.
    #[serde(default, rename = "lost")]
    pub lost_generations: Vec<Generation>,
}

impl Backup {
    /// Returns whether `content` is a version of a team file that a save replaced.
    pub fn is_replaced_version(&self, content: &[u8]) -> bool {
        self.replaced_hashes.contains(&compute_sha256_hex(content))
    }

    /// Returns whether git had `content` in the index or on a branch at the time of the last save.
    pub fn is_checkout_version(&self, content: &[u8]) -> bool {
        self.checkout_hashes.contains(&hash_normalized_text(content))
    }

    /// Records the hashes of `versions`. Also records the hash of `replaced`, the content before
    /// the save, if it is one of `versions`.
    fn record_git_versions(&mut self, versions: &CheckoutVersions, replaced: Option<&StoredBytes>) {
        self.head_text = versions.head.as_deref().map(|bytes| StoredBytes(bytes.to_vec()));
        let contents = versions.head.iter().chain(&versions.others);
        self.checkout_hashes = contents.map(|bytes| hash_normalized_text(bytes)).collect();
        self.checkout_hashes.sort_unstable();
        self.checkout_hashes.dedup();
        if let Some(replaced) = replaced
            && self.is_checkout_version(replaced.as_slice())
        {
            let hash = compute_sha256_hex(replaced.as_slice());
            self.replaced_hashes.retain(|known_hash| *known_hash != hash);
            self.replaced_hashes.push(hash);
            let excess_count = self.replaced_hashes.len().saturating_sub(MAX_REPLACED_HASHES);
            self.replaced_hashes.drain(..excess_count);
        }
    }
}

/// Hashes `content` with LF line endings, because a checkout can convert them to CRLF.
fn hash_normalized_text(content: &[u8]) -> String {
    match str::from_utf8(content) {
        Ok(text) => compute_sha256_hex(normalize_line_endings(text).as_bytes()),
        Err(_) => compute_sha256_hex(content),
    }
}

/// A saved version of a file that was deleted or overwritten outside skilltailor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Generation {
    /// The base of the three-way merge that restores `text`. If it is `None`, every value of `text`
    /// counts as added.
    pub base: Option<StoredBytes>,
    pub text: StoredBytes,
    /// When `text` was saved, in seconds since the Unix epoch.
    pub time: u64,
    /// The Unix permissions that a restored file must not exceed.
    pub mode: Option<u32>,
    #[serde(rename = "personal")]
    pub is_user_file: bool,
}

impl Generation {
    pub fn layer(&self) -> OverrideLayer {
        if self.is_user_file { OverrideLayer::User } else { OverrideLayer::Team }
    }
}

/// A generation whose values are missing from the file `name`.
#[derive(Debug)]
pub struct LostFile {
    pub name: String,
    pub generation: Generation,
}

/// The backups that can be read, sorted by name, and an error for each unreadable backup.
#[derive(Debug, Default)]
pub struct BackupListing {
    pub backups: Vec<Backup>,
    pub errors: Vec<Error>,
}

/// Returns whether a save backs up the file `name`. The ignore rules and the installer's files are
/// derived from other files, and need no backup.
pub fn is_backed_up(name: &str) -> bool {
    name != GITIGNORE && !is_outside_custom(name)
}

/// The backups of one project.
pub struct BackupStore<'a> {
    pub(super) history: &'a History,
}

impl BackupStore<'_> {
    fn get_directory(&self) -> io::Result<PathBuf> {
        Ok(self.history.get_directory()?.join(BACKUP_DIRECTORY))
    }

    fn get_backup_path(&self, name: &str) -> io::Result<PathBuf> {
        Ok(self.get_directory()?.join(format!("{}.json", compute_short_hash(name.as_bytes()))))
    }

    /// Returns the backup of the file `name`, or `None` if it is missing or unreadable.
    pub fn read_backup(&self, name: &str) -> Option<Backup> {
        read_backup_file(&self.get_backup_path(name).ok()?).ok()
    }

    pub fn list_backups(&self) -> Result<BackupListing> {
        let to_error = |error| self.history.build_directory_error(error);
        let directory = self.get_directory().map_err(to_error)?;
        let mut listing = BackupListing::default();
        for stem in list_json_stems(&directory).map_err(to_error)? {
            match read_backup_file(&directory.join(format!("{stem}.json"))) {
                Ok(backup) => listing.backups.push(backup),
                Err(error) => listing.errors.push(error),
            }
        }
        listing.backups.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(listing)
    }

    /// Stores `backup`, or deletes its file if it is empty.
    pub fn write_backup(&self, backup: &Backup) -> Result<()> {
        let is_empty = backup.text.is_none()
            && backup.lost_generations.is_empty()
            && backup.replaced_hashes.is_empty();
        let result = self.get_backup_path(&backup.name).and_then(|path| {
            if is_empty { remove_file_if_present(&path) } else { write_json(&path, backup) }
        });
        result.map_err(|error| self.history.build_directory_error(error))
    }

    /// Backs up the content that a save at `time` wrote to `file`. `read_git_versions` is called
    /// only for a team file. This is idempotent, so crash recovery can repeat it.
    pub fn update_backup(
        &self,
        file: &FileRecord,
        time: u64,
        read_git_versions: impl FnOnce() -> CheckoutVersions,
    ) -> Result<()> {
        if !is_backed_up(&file.name) {
            return Ok(());
        }
        let previous = self.read_backup(&file.name);
        if previous.is_none()
            && let Ok(path) = self.get_backup_path(&file.name)
            && path.exists()
        {
            log::debug!("quarantining the unreadable backup {path:?}");
            quarantine_file(&path).map_err(|error| self.history.build_directory_error(error))?;
        }
        let previous = previous.unwrap_or_default();
        let mut backup = Backup {
            version: FORMAT_VERSION,
            name: file.name.clone(),
            is_user_file: file.is_user_file || (previous.is_user_file && file.before.is_some()),
            text: file.after.clone(),
            mode: match (file.mode, file.mode_limit) {
                (Some(mode), Some(mode_limit)) => Some(mode & mode_limit),
                (mode, mode_limit) => mode.or(mode_limit),
            },
            time,
            replaced_hashes: previous.replaced_hashes,
            lost_generations: file.lost_after.clone(),
            ..Backup::default()
        };
        if !backup.is_user_file {
            backup.record_git_versions(&read_git_versions(), file.before.as_ref());
        }
        self.write_backup(&backup)
    }
}

/// Reads the backup at `path`, and converts it to the current format.
fn read_backup_file(path: &Path) -> Result<Backup> {
    let kind = StateFileKind::Backup;
    let mut backup: Backup = read_json(path, FORMAT_VERSION, kind)?;
    if !is_safe_relative_path(&backup.name) {
        let reason = "it refers to a file outside _bmad/custom".to_owned();
        return Err(StateError::InvalidFile { kind, path: path.to_owned(), reason }.into());
    }
    if backup.version == 1 {
        backup.is_user_file = true;
        backup.time = get_modification_time(path);
    }
    Ok(Backup { version: FORMAT_VERSION, ..backup })
}
