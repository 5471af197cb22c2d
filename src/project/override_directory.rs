//! The listing of `_bmad/custom/` on disk, and the caches of its files and merged stacks.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
    sync::{Arc, Mutex},
};

use crate::{
    bmad::{LayerStack, SourceFile, Target},
    document::LoadError,
    fs::{CachedFs, FileKind, lock_mutex},
};

/// Shared by all clones of a project, which may be on different threads. No mutex is held during
/// I/O.
#[derive(Debug)]
pub(super) struct OverrideDirectory {
    pub fs: CachedFs,
    pub path: PathBuf,
    /// The names of the directory's entries. Empty if there is a `listing_error`.
    pub file_names: BTreeSet<String>,
    pub listing_error: Option<LoadError>,
    /// The subset of `file_names` that are symlinks.
    pub symlink_names: Vec<String>,
    files: Mutex<HashMap<String, Arc<SourceFile>>>,
    /// The latest stack of each target that has overrides. Each stack caches its merged values.
    stacks: Mutex<HashMap<Target, LayerStack>>,
}

impl OverrideDirectory {
    /// Lists the directory at `path`, without reading any file.
    pub fn open(fs: CachedFs, path: PathBuf) -> Self {
        let (entries, listing_error) = match fs.list_directory(&path) {
            Ok(entries) => (entries, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        let symlinks = entries.iter().filter(|(_, kind)| *kind == FileKind::Symlink);
        Self {
            fs,
            path,
            symlink_names: symlinks.map(|(name, _)| name.clone()).collect(),
            file_names: entries.into_iter().map(|(name, _)| name).collect(),
            listing_error,
            files: Mutex::default(),
            stacks: Mutex::default(),
        }
    }

    /// Returns the cached file `name`, and calls `load` on a cache miss. If two threads load the
    /// same file, both get the result that was inserted first.
    pub fn get_or_load_file(
        &self,
        name: &str,
        load: impl FnOnce() -> SourceFile,
    ) -> Arc<SourceFile> {
        if let Some(file) = lock_mutex(&self.files).get(name) {
            return file.clone();
        }
        let file = Arc::new(load());
        lock_mutex(&self.files).entry(name.to_owned()).or_insert(file).clone()
    }

    /// Returns the cached stack that has the same files as `stack`. On a cache miss, caches and
    /// returns `stack`.
    pub fn intern_stack(&self, target: &Target, stack: LayerStack) -> LayerStack {
        let mut stacks = lock_mutex(&self.stacks);
        if let Some(cached) = stacks.get(target)
            && cached.has_same_files(&stack)
        {
            return cached.clone();
        }
        stacks.insert(target.clone(), stack.clone());
        stack
    }
}
