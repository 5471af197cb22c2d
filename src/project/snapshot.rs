//! The [`Project`] type.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{install::Install, options::ProjectOptions, override_directory::OverrideDirectory};
use crate::{
    bmad::{
        Layer, LayerStack, OVERRIDE_DIRECTORY, OverrideId, OverrideLayer, SourceFile, Target,
        join_relative_path,
    },
    document::{Document, FileContent},
    error::Result,
    fs::{CachedFs, UnsavedOverlayFs, display_path, is_shipped_copy},
};

/// A snapshot of a project, with unsaved changes. Each file is read on first use, and then cached.
///
/// A clone shares the caches and is cheap, so previews, dry runs and worker threads use clones.
///
/// The `name` of a file is its path relative to `_bmad/custom/`, or relative to the project root
/// if it starts with `/`.
#[derive(Clone, Debug)]
pub struct Project {
    /// The install with any unsaved changes to shipped files. See [`Self::refresh_install`].
    pub install: Arc<Install>,
    /// The install as it is on disk.
    saved_install: Arc<Install>,
    pub(super) override_directory: Arc<OverrideDirectory>,
    /// The unsaved files, by name.
    pub(crate) pending: BTreeMap<String, Arc<SourceFile>>,
}

impl Project {
    /// Opens the project that `options` names, or the one that contains the working directory.
    pub fn open(options: &ProjectOptions) -> Result<Self> {
        let fs = options.create_fs();
        let root = options.find_root(&fs)?;
        Ok(Self::from_install(Install::open(options, fs, root, None)?))
    }

    /// Opens `root` as a project, even if BMad is not installed there.
    pub fn open_at(options: &ProjectOptions, root: &Path) -> Result<Self> {
        Ok(Self::from_install(Install::open(options, options.create_fs(), root.to_owned(), None)?))
    }

    /// Like [`Self::open_at`], but the skill in `skill_directory` takes precedence over its other
    /// copies. Also returns the name of that skill.
    pub fn open_with_skill(
        options: &ProjectOptions,
        root: &Path,
        skill_directory: &Path,
    ) -> Result<(Self, String)> {
        let install =
            Install::open(options, options.create_fs(), root.to_owned(), Some(skill_directory))?;
        let skill_name = skill_directory.file_name().unwrap_or_default().to_string_lossy();
        Ok((Self::from_install(install), skill_name.into_owned()))
    }

    fn from_install(install: Install) -> Self {
        let path = join_relative_path(&install.root, OVERRIDE_DIRECTORY);
        let install = Arc::new(install);
        Self {
            override_directory: Arc::new(OverrideDirectory::open(install.fs.clone(), path)),
            saved_install: install.clone(),
            install,
            pending: BTreeMap::new(),
        }
    }

    /// Opens the install again if a shipped file has changed since `earlier`, so that the skills
    /// and their defaults include the unsaved changes.
    pub fn refresh_install(&mut self, earlier: &Self) {
        let is_shipped = |name: &&String| is_shipped_copy(name);
        let mut names = self.pending.keys().chain(earlier.pending.keys()).filter(is_shipped);
        if names.all(|name| Arc::ptr_eq(&self.get_file(name), &earlier.get_file(name))) {
            return;
        }

        let mut files = BTreeMap::new();
        for (name, file) in self.list_changed_files().filter(|(name, _)| is_shipped_copy(name)) {
            let real_path = self.fs().resolve_symlinks(&self.resolve_path(name));
            files.insert(real_path, file.content.bytes().map(<[u8]>::to_vec));
        }
        self.install = self.saved_install.clone();
        if files.is_empty() {
            return;
        }
        let Install { options, root, .. } = &*self.saved_install;
        let file_system = Arc::new(UnsavedOverlayFs { base: options.file_system.clone(), files });
        let fs = ProjectOptions { file_system, ..options.clone() }.create_fs();
        self.install = Arc::new(Install::scan(options, fs, root.clone(), None));
    }

    /// Returns `None` if every read of this snapshot would still give the same result. Otherwise
    /// returns the possibly empty set of files whose content changed.
    pub fn detect_external_changes(&self) -> Option<BTreeSet<PathBuf>> {
        self.fs().detect_changes()
    }

    /// Opens a new snapshot of the same project, without the caches and the unsaved changes.
    pub fn reload(&self) -> Result<Self> {
        Self::open(&ProjectOptions {
            project_root: Some(self.install.root.clone()),
            ..self.install.options.clone()
        })
    }

    /// Combines this project's overrides with the install of `other`.
    pub fn with_install_of(&self, other: &Self) -> Self {
        Self { install: other.install.clone(), ..self.clone() }
    }

    pub fn fs(&self) -> &CachedFs {
        &self.override_directory.fs
    }

    /// The absolute path of `_bmad/custom/`.
    pub fn override_path(&self) -> &Path {
        &self.override_directory.path
    }

    /// Formats `path` for display, relative to the project root if it is inside the project.
    pub fn display_path(&self, path: &Path) -> String {
        display_path(&self.install.root, path)
    }

    /// Returns the absolute path of the file `name`.
    pub fn resolve_path(&self, name: &str) -> PathBuf {
        match name.strip_prefix('/') {
            Some(project_path) => join_relative_path(&self.install.root, project_path),
            None => self.override_path().join(name),
        }
    }

    /// Returns the name of the file at `path`, if its parent directory is `_bmad/custom/`.
    pub fn find_file_name(&self, path: &Path) -> Option<String> {
        let parent = self.fs().resolve_symlinks(path.parent()?);
        if parent != self.fs().resolve_symlinks(self.override_path()) {
            return None;
        }
        path.file_name()?.to_str().map(str::to_owned)
    }

    /// Lists the direct children of `_bmad/custom/`, as they will be after a save.
    pub fn list_file_names(&self) -> BTreeSet<&str> {
        let unsaved_names = self.pending.keys().filter(|name| !name.contains('/'));
        let names = self.override_directory.file_names.iter().chain(unsaved_names);
        names
            .filter(|name| self.pending.get(*name).is_none_or(|file| file.exists()))
            .map(String::as_str)
            .collect()
    }

    /// Returns the file `name`, with any unsaved change.
    pub fn get_file(&self, name: &str) -> Arc<SourceFile> {
        self.pending.get(name).cloned().unwrap_or_else(|| self.get_saved_file(name))
    }

    /// Returns the file `name` as it is on disk.
    pub fn get_saved_file(&self, name: &str) -> Arc<SourceFile> {
        self.override_directory.get_or_load_file(name, || {
            self.saved_install.load_file(self.resolve_path(name), infer_layer(name))
        })
    }

    /// Returns the defaults and the overrides of `target`, with any unsaved changes.
    pub fn get_stack(&self, target: &Target) -> LayerStack {
        let team_file = self.get_file(&OverrideLayer::Team.format_file_name(target));
        let user_file = self.get_file(&OverrideLayer::User.format_file_name(target));
        let has_overrides = team_file.exists() || user_file.exists();
        let stack = LayerStack::new(self.install.get_schema(target), team_file, user_file);
        if has_overrides { self.override_directory.intern_stack(target, stack) } else { stack }
    }

    /// Whether the override of `target` in `layer` has a key, or fails to parse. The files that the
    /// installer creates contain only comments, and do not count.
    pub fn has_override(&self, target: &Target, layer: OverrideLayer) -> bool {
        let file = self.get_file(&layer.format_file_name(target));
        !file.parsed().is_ok_and(|document| document.root().is_empty())
    }

    /// Replaces the file `name`, as an unsaved change.
    pub fn set_file(&mut self, name: &str, file: SourceFile) {
        self.pending.insert(name.to_owned(), Arc::new(file));
    }

    /// Replaces the content of the file `name`, as an unsaved change.
    pub fn set_content(&mut self, name: &str, content: FileContent) {
        let file = SourceFile::new(self.resolve_path(name), self.get_file(name).layer, content);
        self.set_file(name, file);
    }

    /// Replaces the override of `target` in `layer`, as an unsaved change. A blank `document`
    /// deletes the file.
    pub fn set_document(&mut self, target: &Target, layer: OverrideLayer, document: Document) {
        let name = layer.format_file_name(target);
        let file = self.get_file(&name).with_document(document);
        let deletes_symlink = !file.exists()
            && self.get_saved_file(&name).exists()
            && self.fs().read_link(&file.path).is_some();
        if deletes_symlink {
            // Keep the symlink, so that later values are written to the same file.
            self.set_content(&name, FileContent::Bytes(Vec::new()));
        } else {
            self.set_file(&name, file);
        }
    }

    /// Returns the name and the new version of each file that differs from its version on disk.
    pub fn list_changed_files(&self) -> impl Iterator<Item = (&str, &Arc<SourceFile>)> {
        self.pending
            .iter()
            .filter(|(name, file)| self.get_saved_file(name).content != file.content)
            .map(|(name, file)| (name.as_str(), file))
    }

    /// Returns the name and the new version of each unsaved file that differs from its version in
    /// `earlier`.
    pub fn list_files_changed_since<'a>(
        &'a self,
        earlier: &'a Self,
    ) -> impl Iterator<Item = (&'a str, &'a Arc<SourceFile>)> {
        self.pending
            .iter()
            .filter(|(name, file)| {
                let earlier_file = earlier.get_file(name);
                !Arc::ptr_eq(&earlier_file, file) && earlier_file.content != file.content
            })
            .map(|(name, file)| (name.as_str(), file))
    }
}

/// Returns the layer of the file `name`. A file outside `_bmad/custom/` is in the installer layer.
fn infer_layer(name: &str) -> Layer {
    if name.starts_with('/') {
        return Layer::Installer;
    }
    let base_name = name.rsplit('/').next().unwrap_or(name);
    OverrideId::from_file_name(base_name).map_or(Layer::Team, |id| id.layer.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn project_can_be_shared_with_worker_thread() {
        fn assert_thread_safe<T: Clone + Send + Sync + 'static>() {}
        assert_thread_safe::<Project>();
    }

    #[test]
    fn infer_layer_uses_file_name() {
        for (name, expected) in [
            ("bmad-prd.toml", Layer::Team),
            ("bmad-prd.user.toml", Layer::User),
            (".packs/policy.user.toml", Layer::User),
            ("notes.md", Layer::Team),
            ("/_bmad/bmm/config.yaml", Layer::Installer),
        ] {
            assert_eq!(infer_layer(name), expected, "{name}");
        }
    }
}
