//! Decides which files in `custom/` belong to the user layer.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    slice,
};

use crate::{
    bmad::{Layer, OverrideId, OverrideLayer, has_user_file_name},
    fs::{CachedFs, GITIGNORE, GitStatus, IgnoreRules, is_outside_custom},
    project::{Project, list_user_pack_files, query_git_status},
};

/// Returns whether the ignore rule for user overrides matches the file `name`.
pub(super) fn is_user_override_name(name: &str) -> bool {
    name.ends_with(".user.toml")
}

fn is_override_in_layer(name: &str, layer: OverrideLayer) -> bool {
    OverrideId::from_file_name(name).is_some_and(|id| id.layer == layer)
}

/// Returns whether the file `name` belongs to the user layer. An attachment is a user file if it
/// was added to that layer, or if git ignores it.
pub fn is_user_file(project: &Project, name: &str) -> bool {
    let file = project.get_file(name);
    if file.layer == Layer::User {
        return true;
    }
    let is_attachment =
        OverrideId::from_file_name(name).is_none() && name != GITIGNORE && !is_outside_custom(name);
    if !is_attachment || !project.get_saved_file(name).exists() {
        return false;
    }
    let paths = slice::from_ref(&file.path);
    let user_files =
        filter_user_files(project.fs(), project.override_path(), &project.install.root, paths);
    !user_files.is_empty() || list_user_pack_files(project).contains(name)
}

/// Returns a message if the project has a user override, and git fails to report its status.
pub fn find_git_error(project: &Project) -> Option<String> {
    let names = project.list_file_names();
    let name = names.into_iter().find(|name| is_override_in_layer(name, OverrideLayer::User))?;
    let path = project.fs().resolve_parent_symlinks(&project.override_path().join(name));
    let reason = query_git_status(project, &[path]).pop()?.git_error?;
    Some(format!("cannot check whether git tracks the user files: {reason}"))
}

/// Returns the user files among `files`, which are under `override_directory`. A user file is
/// ignored by git, or resolves to the name of a user override. Outside a repository, the ignore
/// files in and under `project_root` apply.
pub fn filter_user_files(
    fs: &CachedFs,
    override_directory: &Path,
    project_root: &Path,
    files: &[PathBuf],
) -> HashSet<PathBuf> {
    let real_directory = fs.resolve_symlinks(override_directory);
    let real_paths: Vec<PathBuf> = files.iter().map(|file| fs.resolve_symlinks(file)).collect();
    let ignored_paths =
        find_selectively_ignored_paths(fs, &real_directory, project_root, &real_paths);
    let mut user_files = HashSet::new();
    for (file, real_path) in files.iter().zip(&real_paths) {
        if ignored_paths.contains(real_path) || has_user_file_name(real_path) {
            user_files.insert(file.clone());
        }
    }
    user_files
}

/// Returns the paths in `real_paths` that git ignores, unless the rule also ignores every team
/// override in `directory`. Such a rule, like `_bmad/`, does not indicate the layer of a file.
fn find_selectively_ignored_paths<'a>(
    fs: &CachedFs,
    directory: &Path,
    project_root: &Path,
    real_paths: &'a [PathBuf],
) -> HashSet<&'a PathBuf> {
    let query_status = |paths: &[PathBuf]| {
        fs.query_git_status(paths, directory, project_root).into_iter().map(|info| info.status)
    };
    let ignored_paths: HashSet<&PathBuf> = real_paths
        .iter()
        .zip(query_status(real_paths))
        .filter(|(_, status)| *status == GitStatus::Ignored)
        .map(|(path, _)| path)
        .collect();
    let team_paths = list_team_override_paths(fs, directory);
    if ignored_paths.is_empty()
        || query_status(&team_paths).any(|status| status != GitStatus::Ignored)
    {
        return ignored_paths;
    }
    // Git ignores all team overrides, so only the ignore files within `directory` are considered.
    let mut local_rules = IgnoreRules::new(fs);
    if team_paths.iter().all(|path| local_rules.is_ignored(directory, path)) {
        return HashSet::new();
    }
    real_paths.iter().filter(|path| local_rules.is_ignored(directory, path)).collect()
}

/// Returns the paths of the team overrides in `directory`, plus the placeholder `any.toml`, which
/// represents any other team override.
fn list_team_override_paths(fs: &CachedFs, directory: &Path) -> Vec<PathBuf> {
    fs.list_directory(directory)
        .unwrap_or_default()
        .into_iter()
        .map(|(name, _)| name)
        .filter(|name| is_override_in_layer(name, OverrideLayer::Team))
        .chain(["any.toml".to_owned()])
        .map(|name| directory.join(name))
        .collect()
}
