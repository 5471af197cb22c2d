//! The paths that a `CachedFs` has accessed, recorded in order to detect external changes.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    hash::{BuildHasher, Hash},
    io,
    path::{Path, PathBuf},
    sync::Mutex,
};

use foldhash::HashMap;

use super::{
    file_system::{FileKind, FileMetadata, FileSystem},
    once_map::lock_mutex,
};

/// The result of [`FileSystem::stat`], with the error as a message so that it can be cloned.
pub(super) type StatResult = Result<Option<FileMetadata>, String>;

#[derive(Debug, Default)]
pub(super) struct ReadSet {
    /// Keyed by real path. The mutex is never held during I/O.
    records: Mutex<HashMap<OsString, PathRecord>>,
}

#[derive(Clone, Debug)]
struct PathRecord {
    metadata: StatResult,
    /// The hash of the file's bytes or the directory's entries. `None` until they are read.
    content_hash: Option<u64>,
}

impl ReadSet {
    /// Returns the metadata that `real_path` had at its first access.
    pub fn get_metadata(&self, file_system: &dyn FileSystem, real_path: &Path) -> StatResult {
        if let Some(record) = lock_mutex(&self.records).get(real_path.as_os_str()) {
            return record.metadata.clone();
        }
        let metadata = file_system.stat(real_path).map_err(|error| error.to_string());
        let record = PathRecord { metadata, content_hash: None };
        lock_mutex(&self.records).entry(real_path.into()).or_insert(record).metadata.clone()
    }

    /// Records the hash of `content`, unless `real_path` has been read before.
    pub fn record_content(&self, real_path: &Path, content: &io::Result<impl Hash>) {
        let content_hash = hash_content(content);
        if let Some(record) = lock_mutex(&self.records).get_mut(real_path.as_os_str()) {
            record.content_hash.get_or_insert(content_hash);
        }
    }

    /// Compares each record with `file_system`. Returns `None` if nothing has changed, and
    /// otherwise the changed regular files whose content had been read.
    pub fn detect_changes(&self, file_system: &dyn FileSystem) -> Option<BTreeSet<PathBuf>> {
        let records = lock_mutex(&self.records).clone();
        let mut has_changed = false;
        let mut changed_files = BTreeSet::new();
        for (path, record) in records {
            let path = PathBuf::from(path);
            let metadata = file_system.stat(&path).map_err(|error| error.to_string());
            if !record.is_up_to_date(file_system, &path, &metadata) {
                log::debug!("{path:?} has changed since it was accessed");
                has_changed = true;
                if record.has_file_content() {
                    changed_files.insert(path);
                }
            } else if metadata != record.metadata {
                self.update_fingerprint(&path, PathRecord { metadata, ..record });
            }
        }
        if has_changed { Some(changed_files) } else { None }
    }

    /// Stores the record `verified`. Its new fingerprint lets the next comparison skip reading
    /// `path`.
    fn update_fingerprint(&self, path: &Path, verified: PathRecord) {
        // A different hash means that another thread has since read content that is unverified.
        if let Some(record) = lock_mutex(&self.records).get_mut(path.as_os_str())
            && record.content_hash == verified.content_hash
        {
            *record = verified;
        }
    }
}

impl PathRecord {
    fn has_file_content(&self) -> bool {
        self.content_hash.is_some()
            && matches!(&self.metadata, Ok(Some(metadata)) if metadata.kind == FileKind::File)
    }

    /// Returns whether this record still describes `path`, whose metadata is now `current`.
    fn is_up_to_date(
        &self,
        file_system: &dyn FileSystem,
        path: &Path,
        current: &StatResult,
    ) -> bool {
        let (Ok(Some(old)), Ok(Some(new))) = (&self.metadata, current) else {
            return self.metadata == *current;
        };
        if *old != (FileMetadata { fingerprint: old.fingerprint, ..new.clone() }) {
            return false;
        }
        let Some(content_hash) = self.content_hash else { return true };
        if new.fingerprint.is_some() && new.fingerprint == old.fingerprint {
            return true;
        }
        match new.kind {
            FileKind::Directory => content_hash == hash_content(&file_system.list_directory(path)),
            _ => content_hash == hash_content(&file_system.read(path)),
        }
    }
}

/// Hashes the result of a read. All errors have the same hash.
fn hash_content(content: &io::Result<impl Hash>) -> u64 {
    foldhash::quality::FixedState::default().hash_one(content.as_ref().ok())
}
