//! The directory locks that serialize saves across processes.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::{Path, PathBuf},
};

use super::{
    environment::canonicalize,
    write::{FileWrite, build_write_error},
};
use crate::{error::Result, fs::write::is_shipped_copy};

/// Exclusive locks on directories, held from the last read of a save to its last write. Other
/// processes that save wait for them.
#[derive(Debug)]
pub struct SaveLock {
    /// The canonical path of the directory that was locked first.
    base_directory: PathBuf,
    /// Keyed by canonical directory. Closing a handle releases its lock.
    handles: BTreeMap<PathBuf, fs::File>,
}

impl SaveLock {
    /// Locks `directory`, and creates it if it is missing. Its parents are not created, because the
    /// project may have been moved or deleted.
    pub fn lock_directory(directory: &Path) -> Result<Self> {
        match fs::create_dir(directory) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                Err(build_write_error(directory, error))
            }
            _ => Self::acquire_locks(canonicalize(directory), BTreeSet::new()),
        }
    }

    /// Locks `base_directory` and `directories` in sorted order, so that two processes cannot
    /// deadlock.
    fn acquire_locks(base_directory: PathBuf, mut directories: BTreeSet<PathBuf>) -> Result<Self> {
        directories.insert(base_directory.clone());
        let mut handles = BTreeMap::new();
        for directory in directories {
            match open_lock_file(&directory).and_then(|handle| handle.lock().map(|()| handle)) {
                Ok(handle) => _ = handles.insert(directory, handle),
                Err(error)
                    if error.kind() == io::ErrorKind::NotFound && directory != base_directory =>
                {
                    log::debug!("not locking {directory:?}: another save has removed it");
                }
                Err(error) => return Err(build_write_error(&directory, error)),
            }
        }
        Ok(Self { base_directory, handles })
    }

    /// Returns the canonical parent directories of `writes` that are not locked. The lock on
    /// `base_directory` covers a subdirectory that does not exist yet, and the project's skills.
    fn list_unlocked_directories(&self, writes: &[FileWrite]) -> Vec<PathBuf> {
        let writes = writes.iter().filter(|write| !is_shipped_copy(&write.name));
        let parents: BTreeSet<&Path> = writes.filter_map(|write| write.path.parent()).collect();
        let is_unlocked = |directory: &PathBuf| {
            !self.handles.contains_key(directory)
                && (directory.is_dir() || !directory.starts_with(&self.base_directory))
        };
        parents.into_iter().map(canonicalize).filter(is_unlocked).collect()
    }

    /// Returns whether the destination of each of `writes` is locked.
    pub fn covers_writes(&self, writes: &[FileWrite]) -> bool {
        self.list_unlocked_directories(writes).is_empty()
    }

    /// Also locks the destinations of `writes`. All locks are released and acquired again, so the
    /// caller must read the files again.
    pub fn extend_to_writes(self, writes: &[FileWrite]) -> Result<Self> {
        let mut directories = BTreeSet::new();
        for directory in self.list_unlocked_directories(writes) {
            fs::create_dir_all(&directory).map_err(|error| build_write_error(&directory, error))?;
            directories.insert(canonicalize(&directory));
        }
        directories.extend(self.handles.into_keys());
        Self::acquire_locks(self.base_directory, directories)
    }
}

/// Opens the handle to lock for `directory`, which on Unix is the directory itself.
#[cfg(unix)]
fn open_lock_file(directory: &Path) -> io::Result<fs::File> {
    fs::File::open(directory)
}

/// Opens the handle to lock for `directory`. Windows cannot lock a directory, so this opens a lock
/// file in the temporary directory, outside the project.
#[cfg(not(unix))]
fn open_lock_file(directory: &Path) -> io::Result<fs::File> {
    let path_hash = super::compute_sha256_hex(directory.as_os_str().as_encoded_bytes());
    let path = std::env::temp_dir().join(format!("skilltailor-{path_hash}.lock"));
    fs::File::options().create(true).truncate(false).write(true).open(path)
}
