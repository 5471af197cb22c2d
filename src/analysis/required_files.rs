//! Finds the missing scripts and files without which a target cannot run.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::{
    bmad::{
        CONFIG_RESOLVER, DEFAULTS_FILE, ENTRY_POINT, Layer, LayerStack, NodeExt, SCRIPT_DIRECTORY,
        SCRIPT_HELPERS, join_relative_path, list_installer_config_paths, parse_path_reference,
    },
    fs::{is_glob, is_safe_relative_path},
    project::{Project, Skill},
};

/// Returns the files that the target of `stack` requires, and that do not exist.
pub fn find_missing_files(project: &Project, stack: &LayerStack) -> Vec<PathBuf> {
    let install = &project.install;
    let mut required_paths = IndexSet::new();
    // A clone without `_bmad/scripts/` has not run the installer yet, which is not an error.
    if install.has_runtime() {
        required_paths.extend(list_required_scripts(project, stack));
        if stack.schema.is_rendered || stack.schema.is_config() {
            let config_paths = list_installer_config_paths(&install.root, install.layout);
            required_paths.extend(config_paths.first().map(|(path, _)| path.clone()));
        }
    }
    if let Some(skill) = install.get_skill(stack.target()) {
        let names = list_required_skill_files(project, skill, stack);
        // Each coding tool runs its own copy of the skill.
        for copy in skill.copies.iter().filter(|copy| is_equivalent_copy(project, skill, copy)) {
            required_paths.extend(names.iter().map(|name| join_relative_path(copy, name)));
        }
    }
    required_paths.into_iter().filter(|path| !install.fs.exists(path)).collect()
}

/// Whether `copy` should have the same files as the primary copy of `skill`.
fn is_equivalent_copy(project: &Project, skill: &Skill, copy: &Path) -> bool {
    if copy == skill.directory() {
        return true;
    }
    let is_installed_copy = copy.starts_with(&project.install.root)
        && project.install.get_shipped_hash(&skill.target).is_some()
        && project.fs().exists(&copy.join(DEFAULTS_FILE));
    if !is_installed_copy {
        return false;
    }
    // A copy with a different `SKILL.md` may be from a release that has different files.
    let read_entry_point = |directory: &Path| {
        project.fs().read_text(&directory.join(ENTRY_POINT)).replace("\r\n", "\n")
    };
    let text = read_entry_point(copy);
    text.is_empty() || text == read_entry_point(skill.directory())
}

/// Returns the scripts in `_bmad/scripts/` that the target of `stack` runs, and the missing helper
/// modules that the scripts import.
fn list_required_scripts(project: &Project, stack: &LayerStack) -> Vec<PathBuf> {
    let directory = join_relative_path(&project.install.root, SCRIPT_DIRECTORY);
    let names = match project.install.get_skill(stack.target()) {
        Some(skill) => skill.text().list_scripts_in("_bmad/scripts/"),
        None => IndexSet::from([CONFIG_RESOLVER]),
    };
    let mut scripts: Vec<PathBuf> = names.into_iter().map(|name| directory.join(name)).collect();
    for helper in SCRIPT_HELPERS {
        let helper_path = directory.join(format!("{helper}.py"));
        let imports_helper = |script: &PathBuf| {
            project.fs().read_text(script).contains(&format!("from {helper} import"))
        };
        if !project.fs().exists(&helper_path) && scripts.iter().any(imports_helper) {
            scripts.push(helper_path);
        }
    }
    scripts
}

/// Returns the files that `skill` requires, relative to its directory. For a skill that the
/// installer did not ship, only the files that the renderer reads are known to be required.
fn list_required_skill_files(project: &Project, skill: &Skill, stack: &LayerStack) -> Vec<String> {
    let instructions = skill.text();
    let mut names: Vec<String> =
        instructions.list_rendered_files().into_iter().map(str::to_owned).collect();
    if project.install.get_shipped_hash(&skill.target).is_some() {
        names.push(ENTRY_POINT.to_owned());
        let scripts = instructions.list_scripts_in("{skill-root}/scripts/");
        names.extend(scripts.iter().map(|name| format!("scripts/{name}")));
        names.extend(list_default_paths(stack));
    }
    names.retain(|name| is_safe_relative_path(name));
    names
}

/// Returns the default value of each path field in `stack` that is not overridden, without its
/// `{skill-root}/` prefix. Globs are omitted.
fn list_default_paths(stack: &LayerStack) -> Vec<String> {
    let mut paths = Vec::new();
    for (key, field) in stack.schema.fields.iter().filter(|(_, field)| field.is_path) {
        if let Some(value) = stack.merged().get_by_key(key)
            && value.layer() == Layer::Default
            && let Some(text) = value.as_str()
            && let Some(reference) = parse_path_reference(text, Some(field))
        {
            paths.push(reference.text.trim_start_matches("{skill-root}/").to_owned());
        }
    }
    paths.retain(|path| !is_glob(path));
    paths
}
