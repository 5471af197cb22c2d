//! A file system that overlays unsaved files on another one.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::fs::file_system::{DirectoryEntries, FileKind, FileMetadata, FileSystem};

/// Shows the `base` file system as it will be after a save.
#[derive(Debug)]
pub struct UnsavedOverlayFs {
    pub base: Arc<dyn FileSystem>,
    /// The content of each unsaved file, by real path. `None` means that the file is deleted.
    pub files: BTreeMap<PathBuf, Option<Vec<u8>>>,
}

impl FileSystem for UnsavedOverlayFs {
    fn stat(&self, path: &Path) -> io::Result<Option<FileMetadata>> {
        if let Some(content) = self.files.get(path) {
            let size = content.as_ref().map(|bytes| bytes.len() as u64);
            return Ok(size.map(|size| FileMetadata { size, ..FileMetadata::default() }));
        }
        if list_descendants(&self.files, path).any(|(_, content)| content.is_some()) {
            return Ok(Some(FileMetadata { kind: FileKind::Directory, ..FileMetadata::default() }));
        }
        self.base.stat(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.files.get(path) {
            Some(content) => content.clone().ok_or(io::ErrorKind::NotFound.into()),
            None => self.base.read(path),
        }
    }

    fn list_directory(&self, directory: &Path) -> io::Result<DirectoryEntries> {
        list_overlaid_directory(&*self.base, &self.files, directory, |_| FileKind::File)
    }

    fn run_git(&self, repository: &Path, arguments: &[String], input: &str) -> io::Result<String> {
        self.base.run_git(repository, arguments, input)
    }
}

/// Returns the entries of `overlay` under `directory`, each with its path relative to `directory`.
pub fn list_descendants<'a, T>(
    overlay: &'a BTreeMap<PathBuf, Option<T>>,
    directory: &'a Path,
) -> impl Iterator<Item = (&'a Path, Option<&'a T>)> {
    // Paths sort by component, so the descendants directly follow `directory`.
    let entries = overlay.range(directory.to_owned()..).filter(move |(path, _)| *path != directory);
    entries.map_while(move |(path, file)| Some((path.strip_prefix(directory).ok()?, file.as_ref())))
}

/// Lists `directory` in `base`, with the files that `overlay` adds and without those that it
/// deletes. `get_kind` returns the kind of an added file.
pub fn list_overlaid_directory<T>(
    base: &dyn FileSystem,
    overlay: &BTreeMap<PathBuf, Option<T>>,
    directory: &Path,
    get_kind: impl Fn(&T) -> FileKind,
) -> io::Result<DirectoryEntries> {
    let mut entries = BTreeMap::new();
    if base.stat(directory)?.is_some_and(|metadata| metadata.kind == FileKind::Directory) {
        entries.extend(base.list_directory(directory)?);
    }
    for (path, file) in list_descendants(overlay, directory) {
        let name = path.iter().next().unwrap_or_default().to_string_lossy().into_owned();
        let is_direct_child = path.iter().count() == 1;
        match file {
            Some(file) if is_direct_child => entries.insert(name, get_kind(file)),
            Some(_) => entries.insert(name, FileKind::Directory),
            None if is_direct_child => entries.remove(&name),
            None => None,
        };
    }
    Ok(entries.into_iter().collect())
}
