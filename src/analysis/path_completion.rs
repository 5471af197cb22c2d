//! Completes and normalizes the project paths that a user types.

use std::path::Path;

use nucleo_matcher::{
    Config, Matcher,
    pattern::{AtomKind, CaseMatching, Normalization, Pattern},
};

use super::references::resolve_reference;
use crate::{
    bmad::{FieldSchema, LayerStack, NodeExt, PROJECT_ROOT, PathReference, parse_path_reference},
    document::Node,
    fs::{GlobMode, display_path},
    project::Project,
};

const MAX_SUGGESTIONS: usize = 200;

/// Completes the last component of the path `input`. It lists only one directory, so it is fast
/// enough to call on every keystroke.
pub fn complete_path(project: &Project, input: &str) -> Vec<String> {
    let fs = project.fs();
    let relative_path = strip_project_root(input);
    let name_offset = relative_path.rfind('/').map_or(0, |slash_offset| slash_offset + 1);
    let (parent, name_prefix) = relative_path.split_at(name_offset);
    let directory = project.install.root.join(parent);
    if !fs.is_directory(&directory) {
        return Vec::new();
    }
    let is_match = |name: &String| {
        name.to_lowercase().starts_with(&name_prefix.to_lowercase())
            && (!name.starts_with('.') || name_prefix.starts_with('.'))
    };
    let format_completion = |name: String| {
        let suffix = if fs.is_directory(&directory.join(&name)) { "/" } else { "" };
        format!("{PROJECT_ROOT}/{parent}{name}{suffix}")
    };
    let entries = fs.list_directory(&directory).unwrap_or_else(|error| {
        log::debug!("cannot complete paths in {directory:?}: {}", error.message);
        Vec::new()
    });
    entries
        .into_iter()
        .map(|(name, _)| name)
        .filter(is_match)
        .take(MAX_SUGGESTIONS)
        .map(format_completion)
        .filter(|completion| completion != input)
        .collect()
}

/// Lists the project's files, except those in skills directories. This walks the whole project.
pub fn list_project_files(project: &Project) -> Vec<String> {
    let is_skills_directory = |path: &str| path.starts_with('.') && path.ends_with("/skills");
    project.fs().list_files_recursively(&project.install.root, is_skills_directory)
}

/// Returns the `paths` that fuzzily match `input`, best match first, prefixed with
/// `{project-root}`.
pub fn find_fuzzy_matches(paths: &[String], input: &str) -> Vec<String> {
    let pattern = Pattern::new(
        strip_project_root(input),
        CaseMatching::Ignore,
        Normalization::Smart,
        AtomKind::Fuzzy,
    );
    let matches = pattern.match_list(paths, &mut Matcher::new(Config::DEFAULT.match_paths()));
    matches
        .into_iter()
        .take(MAX_SUGGESTIONS)
        .map(|(path, _)| format!("{PROJECT_ROOT}/{path}"))
        .collect()
}

/// Removes a leading `{project-root}`, `./` or `/` from `path`.
pub fn strip_project_root(path: &str) -> &str {
    path.trim_start_matches(PROJECT_ROOT).trim_start_matches("./").trim_start_matches('/')
}

/// Rewrites `text`, a value for `field`, so that its path starts with `{project-root}`. Returns
/// `None` if `text` is not a path in the project, or already starts with a placeholder.
pub fn anchor_to_project_root(
    project: &Project,
    stack: &LayerStack,
    text: &str,
    field: &FieldSchema,
) -> Option<String> {
    if is_directory_setting(stack, field) {
        return anchor_directory(text);
    }
    let reference = parse_path_reference(text, Some(field))?;
    if reference.text.starts_with(['{', '~']) {
        return None;
    }
    let (root, path) = (&project.install.root, Path::new(reference.text));
    let relative_path = display_path(root, path);
    let relative_path = relative_path.trim_start_matches("./");
    let first_component = relative_path.split('/').next()?;
    let is_in_project = !first_component.is_empty()
        && (first_component.contains('*') || project.fs().exists(&root.join(first_component)));
    if !is_in_project || (!path.is_absolute() && is_skill_file(project, stack, reference.text)) {
        return None;
    }
    let scheme = if reference.is_bare { "" } else { "file:" };
    Some(format!("{scheme}{PROJECT_ROOT}/{relative_path}"))
}

/// Whether `field` is a setting whose default value starts with `{project-root}`.
fn is_directory_setting(stack: &LayerStack, field: &FieldSchema) -> bool {
    let schema = &stack.schema;
    schema.is_config()
        && schema.find_keys_named(&field.name).any(|key| {
            let default = schema.defaults.get_by_key(key).and_then(Node::as_str);
            default.is_some_and(|default| default.starts_with(PROJECT_ROOT))
        })
}

/// Prefixes `path` with `{project-root}`, if it is relative and has no placeholder.
fn anchor_directory(path: &str) -> Option<String> {
    if path.trim().is_empty() || path.contains(['{', '~', ':']) || Path::new(path).has_root() {
        return None;
    }
    Some(format!("{PROJECT_ROOT}/{}", strip_project_root(path.trim())))
}

/// Whether `path` exists relative to the directory of the skill of `stack`.
fn is_skill_file(project: &Project, stack: &LayerStack, path: &str) -> bool {
    let reference = PathReference { text: path, is_bare: true };
    resolve_reference(project, stack, reference, GlobMode::Skip)
        .is_some_and(|matches| !matches.files.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anchor_directory_rewrites_only_relative_paths() {
        for (path, expected) in [
            ("docs/plans", Some("{project-root}/docs/plans")),
            (" ./docs ", Some("{project-root}/docs")),
            ("{output_folder}/plans", None),
            ("~/plans", None),
            ("/srv/plans", None),
            ("", None),
        ] {
            assert_eq!(anchor_directory(path).as_deref(), expected, "{path}");
        }
    }
}
