//! Fills the glob cache from another thread.

use crate::{
    bmad::{OverrideLayer, PROJECT_ROOT, parse_path_reference},
    document::Node,
    fs::{is_glob, is_safe_relative_path},
    project::{Project, list_overridden_targets},
};

/// Returns a closure that expands the globs in the overrides, so that a later `resolve_reference`
/// finds the results cached.
pub fn build_glob_prefetch(project: &Project) -> impl FnOnce() + Send + use<> {
    let mut patterns: Vec<String> = Vec::new();
    for target in list_overridden_targets(project).unwrap_or_default() {
        for layer in OverrideLayer::ALL {
            let file = project.get_file(&layer.format_file_name(&target));
            let Ok(document) = file.parsed() else { continue };
            let texts = document.root().descendants().filter_map(Node::as_str);
            patterns.extend(texts.filter_map(parse_project_glob).map(str::to_owned));
        }
    }
    let fs = project.fs().clone();
    let root = project.install.root.clone();
    move || {
        for pattern in &patterns {
            fs.expand_glob(&root, pattern);
        }
    }
}

/// Returns the glob in `file:{project-root}/<glob>`, unless it contains a placeholder.
fn parse_project_glob(text: &str) -> Option<&str> {
    let path = parse_path_reference(text, None)?.text.strip_prefix(PROJECT_ROOT)?;
    let pattern = path.trim_start_matches('/');
    let is_expandable =
        is_glob(pattern) && !pattern.contains('{') && is_safe_relative_path(pattern);
    is_expandable.then_some(pattern)
}
