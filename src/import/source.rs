//! A directory of overrides outside this project, which an import or a pack reads.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::ImportError;
use crate::{
    bmad::{
        BMAD_DIRECTORY, OVERRIDE_DIRECTORY, OverrideId, OverrideLayer, SourceFile,
        join_relative_path,
    },
    error::Result,
    fs::CachedFs,
    privacy::filter_user_files,
};

#[derive(Clone)]
pub struct ImportSource {
    pub fs: CachedFs,
    /// The directory that contains the overrides.
    pub directory: PathBuf,
    /// The root of the source project, or `directory` if the source is not a project.
    root: PathBuf,
}

impl ImportSource {
    /// Opens `path`, which is a project, its `_bmad` directory, or a directory of overrides.
    pub fn open(fs: &CachedFs, path: &Path) -> Result<Self> {
        if !fs.is_directory(path) {
            return Err(ImportError::NotADirectory { path: path.to_owned() }.into());
        }
        let root = match path.parent() {
            Some(parent) if path.ends_with(BMAD_DIRECTORY) => parent,
            _ => path,
        };
        let is_project = fs.is_directory(&root.join(BMAD_DIRECTORY));
        let directory =
            if is_project { join_relative_path(root, OVERRIDE_DIRECTORY) } else { path.to_owned() };
        log::debug!("reading the source overrides from {directory:?}");
        Ok(Self { fs: fs.restricted_to(root), directory, root: root.to_owned() })
    }

    /// Lists the files that are named like an override of `layer`, without reading them.
    pub fn list_overrides(&self, layer: OverrideLayer) -> Result<Vec<PathBuf>> {
        let entries = self
            .fs
            .list_directory(&self.directory)
            .map_err(|load_error| load_error.to_directory_error(&self.directory))?;
        let names = entries.into_iter().map(|(name, _)| name);
        Ok(names
            .filter(|name| OverrideId::from_file_name(name).is_some_and(|id| id.layer == layer))
            .map(|name| self.directory.join(name))
            .collect())
    }

    pub fn load_overrides(&self, layer: OverrideLayer) -> Result<Vec<SourceFile>> {
        let paths = self.list_overrides(layer)?;
        Ok(paths.into_iter().map(|path| self.fs.load_file(path, layer.into())).collect())
    }

    /// Returns the `paths` that the source does not share through git.
    pub fn filter_user_files(&self, paths: &[PathBuf]) -> HashSet<PathBuf> {
        filter_user_files(&self.fs, &self.directory, &self.root, paths)
    }

    pub fn is_project(&self) -> bool {
        self.directory != self.root
    }

    /// Returns whether `path`, with symlinks resolved, is inside the override directory and outside
    /// `.git`.
    pub fn contains_file(&self, path: &Path) -> bool {
        let real_path = self.fs.resolve_symlinks(path);
        let Ok(relative_path) = real_path.strip_prefix(self.fs.resolve_symlinks(&self.root)) else {
            return false;
        };
        real_path.starts_with(self.fs.resolve_symlinks(&self.directory))
            && !relative_path.iter().any(|component| component.eq_ignore_ascii_case(".git"))
    }
}
