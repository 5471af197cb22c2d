//! Selects and reads the files of a source that make up a pack.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{PackError, limits::SizeBudget};
use crate::{
    bmad::{OverrideId, OverrideLayer, REVIEWERS_KEY, RULES_KEY, SKILL_TABLES, SourceFile},
    document::FileContent,
    error::Result,
    fs::{FileKind, display_path},
    import::{ImportSource, ReferenceFinder, is_attachment},
    patch::{format_fork_name, is_in_patch_directory, parse_patch_name},
    project::{PackOrigin, Project, TargetGroup},
    text::normalize_line_endings,
};

/// BMad 7 loads the files in this directory without a reference.
const TEMPLATE_DIRECTORY: &str = "facilitate-templates";
/// The stems of the top-level files that document the pack itself.
const DOCUMENTATION_STEMS: [&str; 6] =
    ["readme", "license", "licence", "changelog", "contributing", "codeowners"];
const LFS_POINTER_PREFIX: &[u8] = b"version https://git-lfs.github.com/spec/";
/// The TOML files that tell `uv` which code to install and run.
const PYTHON_PROJECT_FILES: [&str; 3] = ["pyproject.toml", "uv.toml", "pylock.toml"];
const OWNER_EXECUTE_BIT: u32 = 0o100;

/// A snapshot of a pack's source. It is plain data, so replaying a draft fetches nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackContents {
    pub origin: PackOrigin,
    pub commit: Option<String>,
    /// The target or group name of each override, and its text.
    pub overrides: Vec<(String, String)>,
    /// The content of each attachment, by its name in `_bmad/custom/`.
    pub files: BTreeMap<String, Vec<u8>>,
    /// The names of the source's files that were skipped because no value refers to them.
    #[serde(default)]
    pub unreferenced_files: Vec<String>,
    /// The names of the hidden and `*.env` files that were skipped in a referenced directory.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excluded_files: Vec<String>,
    /// The names of the files in `patches/` that a pack may not have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rejected_patches: Vec<String>,
    /// The names of the attachments that are executable in the source.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub executable_files: BTreeSet<String>,
    /// The Unix permission bits that all of the pack's files have in common.
    pub mode: Option<u32>,
}

impl PackContents {
    /// Reads the overrides that `source` has for `layer`, and the files that they refer to.
    pub(super) fn read(
        project: &Project,
        source: &ImportSource,
        layer: OverrideLayer,
        origin: PackOrigin,
        commit: Option<String>,
    ) -> Result<Self> {
        let mut reader = PackReader {
            project,
            source,
            layer,
            finder: ReferenceFinder::new(source),
            budget: SizeBudget::default(),
            visited: HashSet::new(),
            contents: Self {
                origin,
                commit,
                overrides: Vec::new(),
                files: BTreeMap::new(),
                unreferenced_files: Vec::new(),
                excluded_files: Vec::new(),
                rejected_patches: Vec::new(),
                executable_files: BTreeSet::new(),
                mode: None,
            },
        };
        let referenced_paths = reader.read_overrides()?;
        reader.read_attachments(referenced_paths)?;
        Ok(reader.contents)
    }

    /// Returns the maximum Unix permissions of the file `name` that this pack writes to `layer`, or
    /// `None` if the defaults apply. A user file is no more readable than its source.
    pub(super) fn get_mode_limit(&self, name: &str, layer: OverrideLayer) -> Option<u32> {
        let limit = if layer == OverrideLayer::User { self.mode } else { None };
        if self.executable_files.contains(name) {
            return Some(limit.unwrap_or(0o777) | OWNER_EXECUTE_BIT);
        }
        limit
    }
}

/// Builds the [`PackContents`] of one source.
struct PackReader<'a> {
    project: &'a Project,
    source: &'a ImportSource,
    layer: OverrideLayer,
    finder: ReferenceFinder<'a>,
    budget: SizeBudget,
    visited: HashSet<PathBuf>,
    contents: PackContents,
}

impl PackReader<'_> {
    /// Adds the source's overrides to the contents, and returns the files that they refer to.
    fn read_overrides(&mut self) -> Result<Vec<PathBuf>> {
        // A user pack in a plain directory may name its files with or without `.user`.
        let layers: &[OverrideLayer] =
            if self.layer == OverrideLayer::User && !self.source.is_project() {
                &OverrideLayer::ALL
            } else {
                &[self.layer]
            };
        for &layer in layers {
            self.budget.reserve_files(&self.source.fs, &self.source.list_overrides(layer)?)?;
        }
        let mut overrides = Vec::new();
        for &layer in layers {
            overrides.extend(self.source.load_overrides(layer)?.into_iter().filter(is_override));
        }
        let paths: Vec<PathBuf> = overrides.iter().map(|file| file.path.clone()).collect();
        if self.layer == OverrideLayer::Team {
            let user_files = self.source.filter_user_files(&paths);
            overrides.retain(|file| !user_files.contains(&file.path));
        }
        self.visited.extend(paths);
        // An empty directory is more likely a missing mount or submodule than an empty pack.
        if overrides.is_empty() {
            return Err(PackError::NoOverrides { layer: self.layer }.into());
        }

        let mut referenced_paths = Vec::new();
        for file in &overrides {
            self.register_file(&file.path)?;
            if file.content.bytes().is_some_and(|bytes| bytes.starts_with(LFS_POINTER_PREFIX)) {
                return Err(PackError::LfsPointer {
                    name: display_path(&self.source.directory, &file.path),
                }
                .into());
            }
            let document = file.document()?;
            let name = parse_override_id(file).map(|id| id.target.into()).unwrap_or_default();
            self.contents.overrides.push((name, normalize_line_endings(document.text())));
            let references = self.finder.find_in_values(file, [document.root()], &mut Vec::new());
            referenced_paths.extend(references.into_iter().map(|reference| reference.path));
        }
        Ok(referenced_paths)
    }

    /// Adds the files in `queue`, BMad 7's templates, the patches, and every file that they refer to,
    /// transitively. Then records the names of the source's remaining files.
    fn read_attachments(&mut self, mut queue: Vec<PathBuf>) -> Result<()> {
        let directory = &self.source.directory;
        let source_files = if self.layer == OverrideLayer::Team || !self.source.is_project() {
            list_source_files(self.source, self.layer)?
        } else {
            Vec::new()
        };
        let template_directory = directory.join(TEMPLATE_DIRECTORY);
        queue.extend(
            source_files.iter().filter(|path| path.starts_with(&template_directory)).cloned(),
        );
        for path in &source_files {
            let name = display_path(directory, path);
            if is_in_patch_directory(&name) {
                let is_of_fork = parse_patch_name(&name).is_some_and(|file| {
                    self.source.fs.exists(&directory.join(format_fork_name(&file.skill)))
                });
                if is_pack_file(self.project, &name, self.layer) && !is_of_fork {
                    queue.push(path.clone());
                } else {
                    self.contents.rejected_patches.push(name);
                }
            }
        }
        self.contents.rejected_patches.sort();
        while !queue.is_empty() {
            let batch = self.take_unvisited_attachments(std::mem::take(&mut queue));
            self.budget.reserve_files(&self.source.fs, &batch)?;
            for path in batch {
                queue.extend(self.read_attachment(path)?);
            }
        }
        self.contents.excluded_files = self.finder.list_excluded_files();
        self.contents.excluded_files.retain(|name| !self.contents.files.contains_key(name));
        for path in self.take_unvisited_attachments(source_files) {
            let name = display_path(directory, &path);
            if !self.contents.excluded_files.contains(&name) {
                self.contents.unreferenced_files.push(name);
            }
        }
        Ok(())
    }

    /// Adds the file at `path` to the contents, and returns the files that it refers to.
    fn read_attachment(&mut self, path: PathBuf) -> Result<Vec<PathBuf>> {
        let mode = self.register_file(&path)?;
        let name = display_path(&self.source.directory, &path);
        let file = self.source.fs.load_file(path, self.layer.into());
        match &file.content {
            FileContent::Bytes(bytes) if bytes.starts_with(LFS_POINTER_PREFIX) => {
                Err(PackError::LfsPointer { name }.into())
            }
            FileContent::Bytes(bytes) if is_in_patch_directory(&name) => {
                self.contents.files.insert(name, bytes.clone());
                Ok(Vec::new())
            }
            FileContent::Bytes(bytes) => {
                if mode.is_some_and(|mode| mode & OWNER_EXECUTE_BIT != 0) {
                    self.contents.executable_files.insert(name.clone());
                }
                self.contents.files.insert(name, bytes.clone());
                Ok(self.finder.find_in_attachment(&file.path, bytes))
            }
            FileContent::Unreadable(load_error) => Err(file.build_load_error(load_error)),
            FileContent::Missing => Ok(Vec::new()),
        }
    }

    /// Marks `paths` as visited, and returns the newly visited paths that the pack may copy,
    /// sorted.
    fn take_unvisited_attachments(&mut self, mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
        let source = self.source;
        paths.retain(|path| {
            self.visited.insert(path.clone())
                && is_pack_file(self.project, &display_path(&source.directory, path), self.layer)
                && source.fs.stat(path).is_some_and(|metadata| metadata.kind != FileKind::Directory)
        });
        if self.layer == OverrideLayer::Team && !paths.is_empty() {
            let user_files = source.filter_user_files(&paths);
            paths.retain(|path| !user_files.contains(path));
        }
        paths.sort();
        paths
    }

    /// Intersects the pack's common permissions with the mode of `path`, and returns that mode.
    /// Fails if `path` is a link to a file outside the pack.
    fn register_file(&mut self, path: &Path) -> Result<Option<u32>> {
        if !self.source.contains_file(path) {
            return Err(PackError::LinkOutsidePack { path: path.to_owned() }.into());
        }
        let mode = self.source.fs.stat(path).and_then(|metadata| metadata.mode);
        if let Some(mode) = mode {
            self.contents.mode = Some(self.contents.mode.map_or(mode, |common| common & mode));
        }
        Ok(mode)
    }
}

/// Lists the files of `source`, except hidden files and the pack's own documentation. For the team
/// `layer`, it also omits the files that a user override refers to, even if git tracks them.
fn list_source_files(source: &ImportSource, layer: OverrideLayer) -> Result<Vec<PathBuf>> {
    let is_skipped = |name: &str| {
        name.split('/').any(|component| component.starts_with('.'))
            || DOCUMENTATION_STEMS
                .contains(&name.to_lowercase().split('.').next().unwrap_or_default())
    };
    let names = source.fs.list_files_recursively(&source.directory, is_skipped);
    let mut paths: HashSet<PathBuf> =
        names.iter().map(|name| source.directory.join(name)).collect();
    if layer == OverrideLayer::Team {
        let user_overrides = source.list_overrides(OverrideLayer::User)?;
        SizeBudget::default().reserve_files(&source.fs, &user_overrides)?;
        let mut finder = ReferenceFinder::new(source);
        for file in source.load_overrides(OverrideLayer::User)? {
            let Ok(document) = file.parsed() else {
                log::debug!("ignoring the references in {:?}: it does not parse", file.path);
                continue;
            };
            for reference in finder.find_in_values(&file, [document.root()], &mut Vec::new()) {
                paths.remove(&reference.path);
            }
        }
    }
    Ok(paths.into_iter().collect())
}

/// Returns whether a pack in `layer` may write the file `name` in `_bmad/custom/`: an attachment, or
/// a team patch that cannot change what a script runs.
pub(super) fn is_pack_file(project: &Project, name: &str, layer: OverrideLayer) -> bool {
    let Some(file) = parse_patch_name(name) else { return is_attachment(project, name) };
    let path = file.path.to_lowercase();
    let is_script = file.is_script()
        || path.split('/').any(|component| {
            component == "scripts"
                || component.starts_with('.')
                || PYTHON_PROJECT_FILES.contains(&component)
        });
    layer == OverrideLayer::Team && !is_script && (path.ends_with(".md") || path.ends_with(".toml"))
}

fn parse_override_id(file: &SourceFile) -> Option<OverrideId> {
    OverrideId::from_file_name(file.path.file_name()?.to_str()?)
}

/// Returns whether the TOML `file` is an override rather than data, judging by its name and its
/// tables. A file that does not parse counts as an override, so that its error is reported.
fn is_override(file: &SourceFile) -> bool {
    let has_override_name = parse_override_id(file).is_some_and(|OverrideId { target, .. }| {
        target.is_config()
            || target.starts_with("bmad-")
            || TargetGroup::from_name(target.name()).is_some()
    });
    let Ok(document) = file.parsed() else { return true };
    let virtual_fields = [RULES_KEY.name(), REVIEWERS_KEY.name()];
    let is_misspelled_group =
        file.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("all-"))
            && virtual_fields.iter().any(|name| document.root().get(name).is_some());
    has_override_name
        || is_misspelled_group
        || SKILL_TABLES.iter().any(|table| document.root().get(table).is_some())
}
