//! Replaces `resolve_customization.py` and `resolve_config.py`.

use std::path::{Path, PathBuf};

use super::{detect_layout, error::StandInError};
use crate::{
    bmad::{
        DEFAULTS_FILE, Layer, Layout, Target, find_project_root, list_installer_config_paths,
        list_override_paths, merge_values,
    },
    document::{Node, Table},
    error::Result,
    fs::{CachedFs, FileKind},
    project::{Project, ProjectOptions},
};

/// Merges the defaults in `skill_directory` with the skill's overrides. Also returns a note if the
/// detected project has no override for the skill, but the project that contains the skill does.
pub fn resolve_skill(
    options: &ProjectOptions,
    skill_directory: &Path,
) -> Result<(Node, Option<String>)> {
    let fs = options.create_fs();
    let skill_directory = options.environment.resolve_path(skill_directory);
    let skill_name = skill_directory.file_name().unwrap_or_default().to_string_lossy();
    let explicit_root = options.explicit_root();
    let root = explicit_root
        .clone()
        .or_else(|| find_enclosing_project(&fs, &options.environment.working_directory))
        .or_else(|| find_enclosing_project(&fs, &skill_directory));
    log::debug!("resolving {skill_directory:?} with the project root {root:?}");

    let layout = detect_layout(&fs, root.as_deref(), &skill_directory);
    let defaults = (skill_directory.join(DEFAULTS_FILE), Layer::Default);
    let overrides = root.iter().flat_map(|root| list_override_paths(root, &skill_name));
    let merged = merge_files(&fs, layout, [defaults].into_iter().chain(overrides))?;

    let has_override = |root: &Path| {
        list_override_paths(root, &skill_name).iter().any(|(path, _)| fs.is_file(path))
    };
    if explicit_root.is_none()
        && let Some(root) = &root
        && !has_override(root)
        && let Some(other_root) = find_enclosing_project(&fs, &skill_directory)
        && has_override(&other_root)
    {
        let (root, other_root) = (root.display(), other_root.display());
        let note = format!(
            "using the project {root}, which has no override for {skill_name}; to use the override in {other_root}, pass `--project-root`"
        );
        return Ok((merged, Some(note)));
    }
    Ok((merged, None))
}

/// Merges the installer's configuration in `project_root` with the overrides of `config`.
pub fn resolve_config(options: &ProjectOptions, project_root: &Path) -> Result<Node> {
    let layout = Project::open_at(options, project_root)?.install.layout;
    let files = list_installer_config_paths(project_root, layout)
        .into_iter()
        .chain(list_override_paths(project_root, &Target::Config));
    merge_files(&options.create_fs(), layout, files)
}

/// Returns the values of `merged` at the dotted `keys`, or all values if `keys` is empty. Like
/// BMad's scripts, splits a key at every dot, descends only into tables, and omits missing keys.
pub fn select_keys(merged: Node, keys: &[String]) -> Node {
    if keys.is_empty() {
        return merged;
    }
    let mut selected = Table::new();
    for key in keys {
        if let Some(value) = key.split('.').try_fold(&merged, Node::get) {
            selected.insert(key.clone(), value.clone());
        }
    }
    Node::from(selected)
}

/// Returns the project root at or above `directory`, as BMad's resolver finds it.
fn find_enclosing_project(fs: &CachedFs, directory: &Path) -> Option<PathBuf> {
    find_project_root(directory, |marker| {
        fs.stat(marker).map(|metadata| metadata.kind == FileKind::Directory)
    })
    .map(Path::to_owned)
}

/// Merges `files` in order. The first file must exist, and the others are optional.
fn merge_files(
    fs: &CachedFs,
    layout: &Layout,
    files: impl IntoIterator<Item = (PathBuf, Layer)>,
) -> Result<Node> {
    let mut merged = Node::from(Table::new());
    for (index, (path, layer)) in files.into_iter().enumerate() {
        let file = fs.load_file(path, layer);
        if index == 0 && !file.exists() {
            return Err(StandInError::MissingRequiredFile { path: file.path }.into());
        }
        if let Some(error) = layout.find_load_error(&file) {
            return Err(file.build_load_error(&error));
        }
        if let Some(invalid_key) = merge_values(&mut merged, file.document()?.root()) {
            let (path, value) = (file.path.clone(), invalid_key.to_string());
            return Err(StandInError::InvalidItemKey { path, value }.into());
        }
    }
    Ok(merged)
}
