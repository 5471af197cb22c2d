//! Finds the skills that are installed as Claude Code plugins.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::skill_roots::list_skill_directories;
use crate::{
    bmad::{CLAUDE_CODE, ENTRY_POINT},
    fs::CachedFs,
};

/// BMad's own plugin has its skills in `src/<group>/<phase>/`, two levels below `src`.
const MAX_NESTING_DEPTH: usize = 2;

/// Returns the skills directories of the plugins that are enabled for the project at `root`. Only
/// the versions in `installed_plugins.json` count, because the plugin cache also keeps older
/// versions.
pub(super) fn find_plugin_skill_roots(
    fs: &CachedFs,
    claude_directory: &Path,
    root: &Path,
) -> Vec<PathBuf> {
    let registry = read_json(fs, &claude_directory.join("plugins").join("installed_plugins.json"));
    let Some(plugins) = registry["plugins"].as_object() else { return Vec::new() };
    // Highest precedence first.
    let settings_files = [
        root.join(CLAUDE_CODE).join("settings.local.json"),
        root.join(CLAUDE_CODE).join("settings.json"),
        claude_directory.join("settings.json"),
    ]
    .map(|path| read_json(fs, &path));

    let mut roots = Vec::new();
    for (name, installs) in plugins {
        let is_enabled =
            settings_files.iter().find_map(|file| file["enabledPlugins"][name].as_bool());
        if is_enabled == Some(false) {
            log::debug!("skipping the disabled plugin {name:?}");
            continue;
        }
        for directory in list_install_paths(installs, root) {
            let skills_directory = directory.join("skills");
            if fs.is_directory(&skills_directory) {
                roots.push(skills_directory);
            }
            if name.contains("bmad") {
                collect_nested_roots(fs, directory.join("src"), MAX_NESTING_DEPTH, &mut roots);
            }
        }
    }
    roots
}

/// Returns `null` if the file at `path` is missing or invalid.
fn read_json(fs: &CachedFs, path: &Path) -> Value {
    serde_json::from_str(fs.read_text(path).trim_start_matches('\u{feff}')).unwrap_or_else(
        |error| {
            log::debug!("skipping {path:?}, which is missing or invalid: {error}");
            Value::Null
        },
    )
}

/// Returns the absolute paths of a plugin's `installs` that apply to the project at `root`.
fn list_install_paths<'a>(installs: &'a Value, root: &Path) -> Vec<&'a Path> {
    // Version 1 of the registry has one install for each plugin, and version 2 has an array.
    let installs = installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice);
    let applies_to_project = |install: &&Value| match install["projectPath"].as_str() {
        Some(project_path) => install["scope"] == "user" || root.starts_with(project_path),
        None => true,
    };
    installs
        .iter()
        .filter(applies_to_project)
        .filter_map(|install| install["installPath"].as_str())
        .map(Path::new)
        .filter(|path| path.is_absolute())
        .collect()
}

/// Appends to `roots` each directory that contains a skill, from `directory` down to `max_depth`
/// levels below it.
fn collect_nested_roots(
    fs: &CachedFs,
    directory: PathBuf,
    max_depth: usize,
    roots: &mut Vec<PathBuf>,
) {
    let children = list_skill_directories(fs, &directory).into_iter().map(|(path, _)| path);
    let (skills, groups): (Vec<_>, Vec<_>) =
        children.partition(|path| fs.is_file(&path.join(ENTRY_POINT)));
    if !skills.is_empty() {
        roots.push(directory);
    }
    if max_depth == 0 {
        return;
    }
    for group in groups {
        collect_nested_roots(fs, group, max_depth - 1, roots);
    }
}
