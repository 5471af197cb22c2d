//! Functions that add unsaved files to a project.

use std::{path::Path, sync::Arc};

use super::Project;
use crate::{
    bmad::{OverrideId, OverrideLayer, SourceFile, Target},
    document::{FileContent, KeyPath},
};

/// Adds the file `name`, to which an override in `layer` refers.
pub fn add_attachment(project: &mut Project, name: &str, layer: OverrideLayer, bytes: Vec<u8>) {
    let path = project.override_path().join(name);
    project.set_file(name, SourceFile::new(path, layer, FileContent::Bytes(bytes)));
}

/// Copies into `project` the unsaved files of `later` whose content differs from that in `earlier`.
pub fn copy_changes_from(project: &mut Project, later: &Project, earlier: &Project) {
    for (name, file) in later.list_files_changed_since(earlier) {
        project.pending.insert(name.to_owned(), file.clone());
    }
}

/// Copies the content of each override that changed since `earlier` to its aliases, so that the
/// preview and the validation cover every skill that loads the file through a symlink.
pub fn update_linked_overrides(project: &mut Project, earlier: &Project) {
    if project.override_directory.symlink_names.is_empty() {
        return;
    }
    let changed_files: Vec<(String, Arc<SourceFile>)> = project
        .list_files_changed_since(earlier)
        .map(|(name, file)| (name.to_owned(), file.clone()))
        .collect();
    for (name, file) in &changed_files {
        // Deleting a symlink does not change the file that it points to.
        if !file.exists() && project.override_directory.symlink_names.contains(name) {
            continue;
        }
        let mut aliases = list_aliases(project, name);
        aliases.retain(|alias| changed_files.iter().all(|(changed_name, _)| changed_name != alias));
        if aliases.is_empty() {
            continue;
        }
        // A deleted file becomes an empty file, so that the symlinks do not dangle.
        let content = FileContent::Bytes(file.content.bytes().unwrap_or_default().to_vec());
        for alias in aliases.iter().chain([name]) {
            project.set_content(alias, content.clone());
        }
    }
}

/// Returns the other overrides of the same layer that resolve to the same file as `name`.
fn list_aliases(project: &Project, name: &str) -> Vec<String> {
    let Some(id) = OverrideId::from_file_name(name) else { return Vec::new() };
    let get_real_path =
        |name: &str| project.fs().resolve_symlinks(&project.override_path().join(name));
    let real_path = get_real_path(name);
    let mut aliases = project.override_directory.symlink_names.clone();
    aliases.extend(project.find_file_name(&real_path));
    aliases.retain(|alias| {
        alias != name
            && OverrideId::from_file_name(alias).is_some_and(|alias_id| alias_id.layer == id.layer)
            && get_real_path(alias) == real_path
    });
    aliases
}

/// Returns an unused file name in `_bmad/custom/`, such as `bmad-prd-prd-template-2.md`.
pub fn choose_template_name(
    project: &Project,
    target: &Target,
    key: &KeyPath,
    template_path: &Path,
) -> String {
    let purpose =
        key.name().trim_end_matches("_template").replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let stem = format!("{target}-{purpose}-template");
    let extension = match template_path.extension() {
        Some(extension) => format!(".{}", extension.to_string_lossy()),
        None => String::new(),
    };
    let mut name = format!("{stem}{extension}");
    let mut number = 1;
    while project.get_file(&name).exists() {
        number += 1;
        name = format!("{stem}-{number}{extension}");
    }
    name
}
