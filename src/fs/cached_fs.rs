//! The entry point for reading a project's files.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use super::{
    file_system::{DirectoryEntries, FileKind, FileMetadata, FileSystem},
    git::{self, Authorship, GitCallCache, GitPathInfo},
    glob::{self, FileMatches, GlobCache},
    once_map::{OnceMap, lock_mutex},
    read_set::{ReadSet, StatResult},
    symlink_policy::{self, SymlinkPolicy, UntrackedLinkCache},
    symlinks::resolve_path,
    walk::{IGNORED_DIRECTORIES, MAX_WALK_ENTRIES, WalkAction, walk_directory},
};
use crate::{
    bmad::{Layer, SourceFile},
    document::{FileContent, LoadError, UnmergedStages},
};

/// Reads from a [`FileSystem`] under a symlink policy, and records each access so that
/// [`Self::detect_changes`] can repeat it.
///
/// Clones share one cache, and may be used from several threads. No mutex is held during I/O or a
/// git call, so a slow query on a worker thread does not block a different query on the UI thread.
#[derive(Clone, Debug)]
pub struct CachedFs {
    pub(crate) file_system: Arc<dyn FileSystem>,
    pub(super) cache: Arc<Cache>,
    pub(super) symlink_policy: SymlinkPolicy,
}

#[derive(Debug, Default)]
pub(super) struct Cache {
    read_set: ReadSet,
    read_failures: Mutex<BTreeMap<PathBuf, LoadError>>,
    /// Keyed by file path and search string. Authorship is only displayed, so `detect_changes` does
    /// not check it.
    authorship: OnceMap<(PathBuf, String), Authorship>,
    pub git_calls: GitCallCache,
    pub globs: GlobCache,
    pub untracked_links: UntrackedLinkCache,
}

impl CachedFs {
    pub fn new(file_system: Arc<dyn FileSystem>) -> Self {
        Self { file_system, cache: Arc::default(), symlink_policy: SymlinkPolicy::Unset }
    }

    // The symlink policy.

    /// Follows every symlink. A later [`Self::restricted_to`] has no effect.
    pub fn with_all_symlinks_allowed(self) -> Self {
        Self { symlink_policy: SymlinkPolicy::AllowAll, ..self }
    }

    /// Returns a clone that rejects untrusted symlinks out of the repository that contains
    /// `directory`, or out of `directory` itself if there is no repository.
    pub fn restricted_to(&self, directory: &Path) -> Self {
        if self.symlink_policy == SymlinkPolicy::AllowAll {
            return self.clone();
        }
        let repository = self.find_repository(directory);
        let boundary = repository.as_deref().unwrap_or(directory);
        Self { symlink_policy: SymlinkPolicy::RestrictedTo(boundary.into()), ..self.clone() }
    }

    /// Returns whether `real_path` is outside the boundary that [`Self::restricted_to`] set.
    pub fn is_outside(&self, real_path: &Path) -> bool {
        self.symlink_policy.is_outside_boundary(real_path)
    }

    // Paths and metadata.

    /// Returns the real path of `path`, or an error if the symlink policy forbids accessing it.
    pub fn resolve_allowed_path(&self, path: &Path) -> Result<PathBuf, LoadError> {
        Ok(symlink_policy::resolve_with_policy(self, path)?.real_path)
    }

    /// Returns the real path of `path`. If resolution fails, returns `path` unchanged, so that the
    /// error of a later read names `path`.
    pub fn resolve_symlinks(&self, path: &Path) -> PathBuf {
        resolve_path(self, path).map_or_else(|_| path.to_owned(), |resolved| resolved.real_path)
    }

    /// Resolves the symlinks in `path` except for its last component.
    pub fn resolve_parent_symlinks(&self, path: &Path) -> PathBuf {
        match (path.parent(), path.file_name()) {
            (Some(directory), Some(name)) => self.resolve_symlinks(directory).join(name),
            _ => self.resolve_symlinks(path),
        }
    }

    /// Returns the unresolved target of `path`, or `None` if it is not a symlink.
    pub fn read_link(&self, path: &Path) -> Option<PathBuf> {
        self.stat_real_path(&self.resolve_parent_symlinks(path)).ok()??.link_target
    }

    /// Returns the metadata of `path`, or `None` if it is missing or inaccessible. Follows all
    /// symlinks, regardless of the policy.
    pub fn stat(&self, path: &Path) -> Option<FileMetadata> {
        resolve_path(self, path).ok()?.metadata
    }

    /// Returns the cached metadata of `real_path`. Does not follow a symlink.
    pub(super) fn stat_real_path(&self, real_path: &Path) -> StatResult {
        self.cache.read_set.get_metadata(&*self.file_system, real_path)
    }

    /// Returns whether `path` exists. A dangling symlink counts as existing.
    pub fn exists(&self, path: &Path) -> bool {
        self.stat(path).is_some() || self.read_link(path).is_some()
    }

    /// Returns whether an error, such as a denied permission, prevents checking whether `path`
    /// exists.
    pub fn is_inaccessible(&self, path: &Path) -> bool {
        resolve_path(self, path).is_err()
    }

    pub fn is_directory(&self, path: &Path) -> bool {
        self.stat(path).is_some_and(|metadata| metadata.kind == FileKind::Directory)
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.stat(path).is_some_and(|metadata| metadata.kind == FileKind::File)
    }

    // File contents.

    /// Reads the file at `path`. An error is also added to [`Self::read_failures`].
    pub fn read(&self, path: &Path) -> FileContent {
        match self.read_bytes(path) {
            Ok(Some(bytes)) => FileContent::Bytes(bytes),
            Ok(None) => FileContent::Missing,
            Err(error) => {
                self.record_failure(path, &error);
                FileContent::Unreadable(error)
            }
        }
    }

    /// Reads the file at `path`, and returns `None` if it is missing or unreadable. An error is not
    /// added to [`Self::read_failures`].
    pub fn read_optional(&self, path: &Path) -> Option<Vec<u8>> {
        self.read_bytes(path).unwrap_or_else(|error| {
            log::debug!("ignoring the unreadable file {path:?}: {}", error.message);
            None
        })
    }

    /// Like [`Self::read`], but also rejects a tracked symlink to a file that git ignores.
    pub fn read_override(&self, path: &Path) -> FileContent {
        match symlink_policy::reject_link_to_ignored_file(self, path) {
            Ok(()) => self.read(path),
            Err(error) => FileContent::Unreadable(error),
        }
    }

    /// Reads `path` as lossy UTF-8. Returns an empty string if it is missing or unreadable.
    pub fn read_text(&self, path: &Path) -> String {
        let FileContent::Bytes(bytes) = self.read(path) else { return String::new() };
        String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    pub fn load_file(&self, path: PathBuf, layer: Layer) -> SourceFile {
        let content = self.read(&path);
        SourceFile::new(path, layer, content)
    }

    /// Reads a regular file that [`Self::list_files_unrecorded`] listed. [`Self::detect_changes`]
    /// does not cover the result.
    pub fn read_unrecorded(&self, real_path: &Path) -> Option<Vec<u8>> {
        let bytes = self.file_system.read(real_path);
        bytes.inspect_err(|error| log::debug!("cannot read {real_path:?}: {error}")).ok()
    }

    fn read_bytes(&self, path: &Path) -> Result<Option<Vec<u8>>, LoadError> {
        let resolved = symlink_policy::resolve_with_policy(self, path)?;
        match resolved.kind() {
            None => Ok(None),
            Some(FileKind::File) => {
                let bytes = self.file_system.read(&resolved.real_path);
                self.cache.read_set.record_content(&resolved.real_path, &bytes);
                bytes.map(Some).map_err(LoadError::unreadable)
            }
            Some(FileKind::Directory) => {
                Err(LoadError::unreadable("expected a regular file, found a directory"))
            }
            Some(_) => {
                Err(LoadError::unreadable("expected a regular file, found a pipe or device"))
            }
        }
    }

    // Directories and globs.

    /// Returns the entries of `directory`, or an empty list if it is missing. An error is also
    /// added to [`Self::read_failures`].
    pub fn list_directory(&self, directory: &Path) -> Result<DirectoryEntries, LoadError> {
        let resolved = symlink_policy::resolve_with_policy(self, directory);
        let entries = resolved.and_then(|resolved| match resolved.kind() {
            None => Ok(Vec::new()),
            Some(FileKind::Directory) => self.list_real_directory(&resolved.real_path),
            Some(_) => Err(LoadError::unreadable("expected a directory, found a file")),
        });
        entries.inspect_err(|error| self.record_failure(directory, error))
    }

    /// Lists `real_path` without applying the symlink policy, and records the result.
    pub(super) fn list_real_directory(
        &self,
        real_path: &Path,
    ) -> Result<DirectoryEntries, LoadError> {
        self.stat_real_path(real_path).map_err(LoadError::unreadable)?;
        let entries = self.file_system.list_directory(real_path);
        self.cache.read_set.record_content(real_path, &entries);
        entries.map_err(LoadError::unreadable)
    }

    /// Returns the relative paths of the regular files under `root`, shallowest first.
    ///
    /// Skips symlinks, `.git`, `node_modules` and each relative path for which `is_skipped` is
    /// true, and stops after 100,000 entries. [`Self::detect_changes`] does not cover the result.
    pub fn list_files_recursively(
        &self,
        root: &Path,
        is_skipped: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        let mut files = Vec::new();
        let list_entries = |directory: &Path| self.file_system.list_directory(directory);
        walk_directory(root, MAX_WALK_ENTRIES, list_entries, |entry| {
            let relative_path = entry.relative_path();
            if IGNORED_DIRECTORIES.contains(&entry.name) || is_skipped(&relative_path) {
                return WalkAction::Continue;
            }
            if entry.kind == FileKind::File {
                files.push(relative_path);
            }
            entry.enter_if_directory()
        });
        files
    }

    /// Returns the kind of each non-directory entry under `real_directory`, keyed by relative path.
    ///
    /// Does not follow symlinks, and skips each file name for which `is_excluded` is true.
    /// [`Self::detect_changes`] does not cover the result.
    pub fn list_files_unrecorded(
        &self,
        real_directory: &Path,
        is_excluded: impl Fn(&str) -> bool,
    ) -> BTreeMap<String, FileKind> {
        let mut files = BTreeMap::new();
        let list_entries = |directory: &Path| self.file_system.list_directory(directory);
        walk_directory(real_directory, usize::MAX, list_entries, |entry| {
            if is_excluded(entry.name) {
                return WalkAction::Continue;
            }
            if entry.kind != FileKind::Directory {
                files.insert(entry.relative_path(), entry.kind);
            }
            entry.enter_if_directory()
        });
        files
    }

    /// Returns the files that match `pattern`, which is relative to `base`. The first call for a
    /// pattern evaluates it completely, which is slow in a large project, and caches the result.
    pub fn expand_glob(&self, base: &Path, pattern: &str) -> FileMatches {
        glob::expand_glob(self, base, pattern)
    }

    // Git.

    /// Returns the root of the work tree that contains `real_path`.
    pub fn find_repository(&self, real_path: &Path) -> Option<PathBuf> {
        let has_git_entry =
            |directory: &&Path| matches!(self.stat_real_path(&directory.join(".git")), Ok(Some(_)));
        real_path.ancestors().find(has_git_entry).map(Path::to_owned)
    }

    /// Returns the git status of each of `real_paths`, in order. The paths need not exist.
    ///
    /// One git call covers all paths under `batch_directory`. For a path outside any repository,
    /// the ignore files in and under `fallback_root` apply.
    pub fn query_git_status(
        &self,
        real_paths: &[PathBuf],
        batch_directory: &Path,
        fallback_root: &Path,
    ) -> Vec<GitPathInfo> {
        git::query_status(self, real_paths, batch_directory, fallback_root)
    }

    /// Returns the conflict stages of `path` in git's index. Returns `None` if git fails, so that
    /// an unreadable stage is never mistaken for a deletion.
    pub fn read_unmerged_stages(&self, path: &Path) -> Option<UnmergedStages> {
        git::read_unmerged_stages(self, path)
    }

    /// Finds the commit that added `text` to `file`, and caches the result. This searches the
    /// file's history, which is slow in a large repository.
    pub fn load_authorship(&self, file: &Path, text: &str) {
        let key = (file.to_owned(), text.to_owned());
        self.cache.authorship.get_or_compute(key, || git::find_authorship(self, file, text));
    }

    /// Returns the result of [`Self::load_authorship`], or `None` if that call has not finished.
    pub fn get_cached_authorship(&self, file: &Path, text: &str) -> Option<Authorship> {
        self.cache.authorship.get(&(file.to_owned(), text.to_owned()))
    }

    /// Runs git in `repository` without caching the call, and returns its stdout.
    pub fn run_git(&self, repository: &Path, arguments: &[&str]) -> io::Result<String> {
        let arguments: Vec<String> = arguments.iter().map(ToString::to_string).collect();
        self.file_system.run_git(repository, &arguments, "")
    }

    // Failures and external changes.

    /// Returns the errors of all failed file reads and directory listings so far, keyed by path.
    pub fn read_failures(&self) -> BTreeMap<PathBuf, LoadError> {
        lock_mutex(&self.cache.read_failures).clone()
    }

    fn record_failure(&self, path: &Path, error: &LoadError) {
        log::debug!("cannot read {path:?}: {}", error.message);
        lock_mutex(&self.cache.read_failures).insert(path.to_owned(), error.clone());
    }

    /// Repeats every recorded file access and git call. Returns `None` if all results are the same,
    /// and otherwise the changed files whose content had been read. That set may be empty.
    pub fn detect_changes(&self) -> Option<BTreeSet<PathBuf>> {
        let changed_files = self.cache.read_set.detect_changes(&*self.file_system);
        if changed_files.is_none() && self.cache.git_calls.has_changed(&*self.file_system) {
            return Some(BTreeSet::new());
        }
        changed_files
    }
}
