//! The backend of a `CachedFs`: the disk, an overlay of git objects or, in tests, memory.

use std::{
    fmt, io,
    path::{Path, PathBuf},
};

/// The name and kind of each entry of a directory, sorted by name.
pub type DirectoryEntries = Vec<(String, FileKind)>;

/// Read access to files. Each path is a *real path*: it is absolute, and the caller has already
/// resolved the symlinks in its parent directories.
pub trait FileSystem: fmt::Debug + Send + Sync {
    /// Returns the metadata of `path`, or `None` if it does not exist. Does not follow a symlink.
    fn stat(&self, path: &Path) -> io::Result<Option<FileMetadata>>;

    /// Returns the content of the regular file at `path`.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Returns the entries of `directory`.
    fn list_directory(&self, directory: &Path) -> io::Result<DirectoryEntries>;

    /// Runs git in `repository` with `input` as its stdin, and returns its stdout.
    fn run_git(&self, repository: &Path, arguments: &[String], input: &str) -> io::Result<String>;

    /// Returns the paths of the accessed files whose blobs git could not read.
    fn list_missing_blobs(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FileKind {
    #[default]
    File,
    Directory,
    Symlink,
    /// A pipe, a socket or a device.
    Other,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileMetadata {
    pub kind: FileKind,
    /// The size in bytes of a regular file, and 0 for any other kind.
    pub size: u64,
    /// The Unix permission bits. `None` on other platforms.
    pub mode: Option<u32>,
    pub is_read_only: bool,
    /// The unresolved target of a symlink.
    pub link_target: Option<PathBuf>,
    /// A hash of the timestamps that changes whenever the content does. If it is `None`, only
    /// reading the content can detect a change.
    pub fingerprint: Option<u64>,
}
