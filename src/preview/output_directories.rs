//! Finds the files that remain in an old output directory when a setting changes its path.

use std::collections::BTreeSet;

use crate::{
    bmad::{NodeExt, OverrideId, PROJECT_ROOT, Target},
    document::KeyPath,
    draft::Draft,
    fs::is_safe_relative_path,
    project::{ConfigYaml, Project, list_settings},
};

/// A non-empty directory that the setting `key` no longer refers to.
pub struct PreviousDirectory {
    pub key: KeyPath,
    /// The path relative to the project root.
    pub path: String,
    pub file_count: usize,
}

/// Returns the non-empty directories that a setting refers to before `draft` but not after it,
/// either in `config` or in a `config.yaml`.
pub fn find_previous_directories(draft: &Draft) -> Vec<PreviousDirectory> {
    let (before, after) = (draft.saved_project(), draft.project());
    let changes_settings = after.list_changed_files().any(|(name, _)| {
        name.ends_with("/config.yaml")
            || OverrideId::from_file_name(name).is_some_and(|id| id.target.is_config())
    });
    if !changes_settings {
        return Vec::new();
    }
    let keys: BTreeSet<KeyPath> =
        list_settings(before).into_iter().chain(list_settings(after)).map(|(key, _)| key).collect();
    let mut directories = Vec::new();
    for key in keys {
        for path in list_replaced_paths(before, after, &key) {
            let Ok(directory) = before.fs().resolve_allowed_path(&before.install.root.join(&path))
            else {
                log::debug!("not counting the files in {path:?}: the symlink policy excludes it");
                continue;
            };
            let file_count = before.fs().list_files_recursively(&directory, |_| false).len();
            if file_count > 0 {
                directories.push(PreviousDirectory { key: key.clone(), path, file_count });
            }
        }
    }
    directories
}

/// Returns the paths that the setting `key` has in `before`, in `config` or in a `config.yaml`, and
/// that the same file no longer has in `after`.
fn list_replaced_paths(before: &Project, after: &Project, key: &KeyPath) -> BTreeSet<String> {
    let files = ConfigYaml::list_files_for_setting(before, key);
    let read_yaml_value =
        |project: &Project, file: &ConfigYaml| file.read_settings(project).get(key.name()).cloned();
    let read_config_value =
        |project: &Project| match project.get_stack(&Target::Config).merged().get_by_key(key) {
            Some(value) => value.as_str().map(str::to_owned),
            None => read_yaml_value(project, files.first()?),
        };
    let mut value_pairs = vec![(read_config_value(before), read_config_value(after))];
    for file in &files {
        value_pairs.push((read_yaml_value(before, file), read_yaml_value(after, file)));
    }
    let mut paths = BTreeSet::new();
    for (old_value, new_value) in &value_pairs {
        let old_path = old_value.as_deref().and_then(|value| parse_directory(key, value));
        let new_path = new_value.as_deref().and_then(|value| parse_directory(key, value));
        if old_path != new_path {
            paths.extend(old_path.map(str::to_owned));
        }
    }
    paths
}

/// Returns the project-relative directory in `value`, a value of the setting `key`, or `None` if
/// `value` is not such a directory.
fn parse_directory<'a>(key: &KeyPath, value: &'a str) -> Option<&'a str> {
    let path = match value.strip_prefix(PROJECT_ROOT) {
        Some(path) => path.trim_matches('/'),
        // The installer may write this setting without `{project-root}`.
        None if key.name() == "output_folder" => value.trim_end_matches('/'),
        None => return None,
    };
    if !path.is_empty() && is_safe_relative_path(path) { Some(path) } else { None }
}
