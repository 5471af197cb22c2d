//! Finds the files that an override refers to, and the override that refers to a file.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::{read_referenced_file, resolve_reference, resolver::ReferenceResolver};
use crate::{
    bmad::{Layer, LayerStack, OverrideId, Target, parse_path_reference},
    document::{KeyPath, Node},
    fs::{GlobMode, display_path},
    merge::visit_leaf_values,
    project::{PACK_DIRECTORY, Project},
};

/// Returns the real paths of the files that one layer of `target` refers to, directly or through
/// files in `_bmad/custom/`. Values for which `is_included` returns false are skipped.
pub fn find_referenced_files(
    project: &Project,
    target: &Target,
    layer: Layer,
    is_included: impl Fn(&KeyPath, &Node) -> bool,
) -> HashSet<PathBuf> {
    let fs = project.fs();
    let mut resolver = create_resolver(project);
    let stack = project.get_stack(target);
    let mut queue = list_direct_references(
        project,
        &stack,
        layer,
        is_included,
        GlobMode::AllMatches,
        &mut resolver,
    );
    let mut real_paths = HashSet::new();
    while let Some(path) = queue.pop() {
        if real_paths.insert(fs.resolve_symlinks(&path))
            && is_attachment_path(project, &path)
            && let Some(content) = read_referenced_file(project, target, &path)
        {
            queue.extend(resolver.resolve_file(&path, &content).paths);
        }
    }
    real_paths
}

/// Returns the name of an override that refers to the file `name` of `_bmad/custom/`.
pub fn find_referrer(project: &Project, name: &str) -> Option<String> {
    let path = project.fs().resolve_symlinks(&project.resolve_path(name));
    let refers_to_file = |override_name: &&str| {
        OverrideId::from_file_name(override_name).is_some_and(|OverrideId { target, layer }| {
            find_referenced_files(project, &target, layer.into(), |_, _| true).contains(&path)
        })
    };
    project.list_file_names().into_iter().find(refers_to_file).map(str::to_owned)
}

/// Returns whether a value of the override `id` refers to the file `name` of `_bmad/custom/`, which
/// may be unsaved. Does not expand globs outside `_bmad/custom/`, so it can run on each edit.
pub fn has_direct_reference(project: &Project, id: &OverrideId, name: &str) -> bool {
    let real_path = project.fs().resolve_symlinks(&project.resolve_path(name));
    let stack = project.get_stack(&id.target);
    let mut resolver = create_resolver(project);
    list_direct_references(
        project,
        &stack,
        id.layer.into(),
        |_, _| true,
        GlobMode::Skip,
        &mut resolver,
    )
    .iter()
    .any(|path| project.fs().resolve_symlinks(path) == real_path)
}

fn create_resolver(project: &Project) -> ReferenceResolver<'_> {
    ReferenceResolver::new(project.fs(), project.override_path(), Some(&project.install.root))
}

/// Returns the paths that the values in `layer` of `stack` refer to. Values for which `is_included`
/// returns false are skipped.
fn list_direct_references(
    project: &Project,
    stack: &LayerStack,
    layer: Layer,
    is_included: impl Fn(&KeyPath, &Node) -> bool,
    glob_mode: GlobMode,
    resolver: &mut ReferenceResolver,
) -> Vec<PathBuf> {
    let file = stack.file(layer);
    let Ok(document) = file.parsed() else {
        // The raw text of an invalid file may still contain paths.
        return resolver.resolve_value(&file.text()).paths;
    };
    let mut paths = Vec::new();
    visit_leaf_values(document.root(), &[], &KeyPath::default(), &mut |_, key, value, _| {
        if is_included(key, value) {
            paths.extend(list_referenced_paths(project, stack, key, value, glob_mode, resolver));
        }
    });
    paths
}

/// Returns the paths that the strings in `value` refer to. `key` is the key of `value` in `stack`.
fn list_referenced_paths(
    project: &Project,
    stack: &LayerStack,
    key: &KeyPath,
    value: &Node,
    glob_mode: GlobMode,
    resolver: &mut ReferenceResolver,
) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for (key, leaf) in value.list_leaves(key) {
        for text in leaf.descendants().filter_map(Node::as_str) {
            paths.extend(resolver.resolve_value(text).paths);
            let matches = parse_path_reference(text, stack.schema.look_up(&key).field())
                .and_then(|path| resolve_reference(project, stack, path, glob_mode));
            let files = matches.iter().flat_map(|matches| &matches.files);
            paths.extend(files.map(|(path, _)| path.clone()));
        }
    }
    paths
}

/// Returns whether `path` is in `_bmad/custom/`, and is neither an override nor a pack record.
fn is_attachment_path(project: &Project, path: &Path) -> bool {
    path.starts_with(project.override_path())
        && !path.starts_with(project.override_path().join(PACK_DIRECTORY))
        && OverrideId::from_file_name(&display_path(project.override_path(), path))
            .is_none_or(|OverrideId { target, .. }| !project.install.is_target(&target))
}
