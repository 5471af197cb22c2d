//! A file system that overlays git objects on the disk, so that a revision can be read without a
//! checkout.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
    sync::Mutex,
};

use super::blobs::{Blob, BlobReader};
use crate::fs::{
    DirectoryEntries, DiskFs, FileKind, FileMetadata, FileSystem, build_size_limit_error,
    list_descendants, list_overlaid_directory, lock_mutex,
};

#[derive(Debug)]
pub struct GitOverlayFs {
    /// The paths that differ from the disk. `None` makes the file on disk appear to be missing.
    pub(super) objects: BTreeMap<PathBuf, Option<GitObject>>,
    blobs: BlobReader,
    /// The readers for the `objects` that belong to submodules, by the submodule's path.
    submodule_blobs: BTreeMap<PathBuf, BlobReader>,
    missing_blobs: Mutex<BTreeSet<PathBuf>>,
    /// The directory of a fetched repository. It is deleted when the overlay is dropped.
    pub(super) temporary_directory: Option<tempfile::TempDir>,
}

#[derive(Debug)]
pub(super) struct GitObject {
    id: String,
    kind: FileKind,
    /// The Unix permissions of a regular file before the umask is applied. Git stores only whether
    /// a file is executable.
    permissions: Option<u32>,
}

impl GitObject {
    /// Returns `None` if git's file `mode` is neither a regular file nor a symlink, as for a
    /// submodule.
    pub fn from_mode(mode: &str, id: &str) -> Option<Self> {
        let (kind, permissions) = match mode {
            "120000" => (FileKind::Symlink, None),
            "100644" => (FileKind::File, Some(0o666)),
            "100755" => (FileKind::File, Some(0o777)),
            _ => return None,
        };
        Some(Self { id: id.to_owned(), kind, permissions })
    }
}

impl GitOverlayFs {
    pub(super) fn new(repository: &Path) -> Self {
        Self {
            objects: BTreeMap::new(),
            blobs: BlobReader::new(repository),
            submodule_blobs: BTreeMap::new(),
            missing_blobs: Mutex::default(),
            temporary_directory: None,
        }
    }

    /// Adds the objects of `submodule`, which is the overlay of the submodule at `path`.
    pub(super) fn add_submodule(&mut self, path: &Path, submodule: Self) {
        self.objects.extend(submodule.objects);
        self.submodule_blobs.extend(submodule.submodule_blobs);
        self.submodule_blobs.insert(path.to_owned(), submodule.blobs);
    }

    /// Reads the blob of `object`. On failure, records `path` as missing.
    fn read_blob(&self, path: &Path, object: &GitObject) -> io::Result<Blob> {
        let submodule_blobs = path.ancestors().find_map(|path| self.submodule_blobs.get(path));
        let blob = submodule_blobs.unwrap_or(&self.blobs).read_blob(&object.id);
        if blob.is_err() {
            lock_mutex(&self.missing_blobs).insert(path.to_owned());
        }
        blob
    }
}

impl FileSystem for GitOverlayFs {
    fn stat(&self, path: &Path) -> io::Result<Option<FileMetadata>> {
        match self.objects.get(path) {
            Some(Some(object)) => {
                let Blob { size, bytes } = self.read_blob(path, object)?;
                let link_target = match (object.kind, bytes) {
                    (FileKind::Symlink, Some(bytes)) => {
                        Some(String::from_utf8_lossy(&bytes).into_owned().into())
                    }
                    _ => None,
                };
                let kind = object.kind;
                let mode = if cfg!(unix) { object.permissions } else { None };
                Ok(Some(FileMetadata { kind, size, mode, link_target, ..FileMetadata::default() }))
            }
            _ if list_descendants(&self.objects, path).any(|(_, object)| object.is_some()) => {
                Ok(Some(FileMetadata { kind: FileKind::Directory, ..FileMetadata::default() }))
            }
            Some(None) => Ok(None),
            None => DiskFs.stat(path),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.objects.get(path) {
            Some(Some(object)) => {
                Ok(self.read_blob(path, object)?.bytes.ok_or_else(build_size_limit_error)?.to_vec())
            }
            Some(None) => Err(io::ErrorKind::NotFound.into()),
            None => DiskFs.read(path),
        }
    }

    fn list_directory(&self, directory: &Path) -> io::Result<DirectoryEntries> {
        list_overlaid_directory(&DiskFs, &self.objects, directory, |object| object.kind)
    }

    fn run_git(&self, repository: &Path, arguments: &[String], input: &str) -> io::Result<String> {
        DiskFs.run_git(repository, arguments, input)
    }

    fn list_missing_blobs(&self) -> Vec<PathBuf> {
        lock_mutex(&self.missing_blobs).iter().cloned().collect()
    }
}
