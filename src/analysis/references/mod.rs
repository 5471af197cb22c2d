//! Resolves a `file:` entry or a template path to files.

pub(super) mod prefetch;
pub(super) mod referrers;
pub(super) mod resolver;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::placeholders::get_placeholders;
use crate::{
    bmad::{LayerStack, PROJECT_ROOT, PathReference, SourceFile, Target, find_placeholders},
    fs::{FileKind, FileMatches, GlobMode, display_path, is_glob},
    project::{Project, Skill},
};

/// Returns the files that `reference`, a value in `stack`, refers to. Returns `None` if they are
/// known only at run time, or if `reference` is a glob and `glob_mode` skips globs.
///
/// A bare path is relative to the skill's directory. Some skills resolve a relative `file:` path
/// against the project root and others against their own directory, so both are searched.
pub fn resolve_reference(
    project: &Project,
    stack: &LayerStack,
    reference: PathReference,
    glob_mode: GlobMode,
) -> Option<FileMatches> {
    let path = get_placeholders(project, stack).expand_text(reference.text);
    let root = project.install.root.as_path();
    let skill_directory = project.install.get_skill(stack.target()).map(Skill::directory);
    let (bases, pattern) = if let Some(rest) = path.strip_prefix(PROJECT_ROOT) {
        (vec![root], rest.trim_start_matches('/'))
    } else if let Some(rest) = path.strip_prefix("{skill-root}") {
        (vec![skill_directory?], rest.trim_start_matches('/'))
    } else if let Some(rest) = path.strip_prefix("~/") {
        let home = project.install.options.environment.home_directory.as_deref()?;
        (vec![home], rest.trim_start_matches('/'))
    } else if reference.is_bare {
        (vec![skill_directory?], &*path)
    } else {
        ([root].into_iter().chain(skill_directory).collect(), &*path)
    };
    if find_placeholders(pattern).next().is_some() || pattern.contains("://") {
        return None;
    }
    let mut matches = FileMatches::default();
    for base in bases {
        matches = search_files(project, base, pattern, glob_mode)?;
        if !matches.files.is_empty() {
            break;
        }
    }
    Some(matches)
}

/// Returns the existing file that `reference` refers to. Returns `None` for a glob.
pub fn resolve_single_file(
    project: &Project,
    stack: &LayerStack,
    reference: PathReference,
) -> Option<PathBuf> {
    let matches = resolve_reference(project, stack, reference, GlobMode::Skip)?;
    if matches.is_glob {
        return None;
    }
    matches.files.into_iter().next().map(|(path, _)| path)
}

/// Whether the real path of `path` is inside the directory of the skill `target`.
pub fn is_in_skill_directory(project: &Project, target: &Target, path: &Path) -> bool {
    let fs = project.fs();
    project.install.get_skill(target).is_some_and(|skill| {
        fs.resolve_symlinks(path).starts_with(fs.resolve_symlinks(skill.directory()))
    })
}

/// Whether `path` is outside both the repository and the skill `target`. The content of such a file
/// must not be displayed.
pub fn is_external_file(project: &Project, target: &Target, path: &Path) -> bool {
    project.fs().is_outside(&project.fs().resolve_symlinks(path))
        && !is_in_skill_directory(project, target, path)
}

/// Reads the file at `path`, to which `target` refers, with any unsaved change. Returns `None` if
/// the file is missing, unreadable or external.
pub fn read_referenced_file(project: &Project, target: &Target, path: &Path) -> Option<Vec<u8>> {
    if let Some(unsaved_file) = project.pending.get(&display_path(project.override_path(), path)) {
        return unsaved_file.content.bytes().map(<[u8]>::to_vec);
    }
    if is_external_file(project, target, path) {
        log::debug!("skipping a file that {target} refers to, which is outside the repository");
        return None;
    }
    project.fs().read_optional(path)
}

/// Returns the files that match `pattern`, which is a file, a directory or a glob relative to
/// `base`. Returns `None` for a glob if `glob_mode` skips globs.
fn search_files(
    project: &Project,
    base: &Path,
    pattern: &str,
    glob_mode: GlobMode,
) -> Option<FileMatches> {
    let path = base.join(pattern);
    let unsaved_file = project.pending.get(&display_path(project.override_path(), &path));
    if let Some(bytes) = unsaved_file.and_then(|file| file.content.bytes()) {
        return Some(build_single_match(path, bytes.len() as u64));
    }
    // A directory may exist only in the draft, as the parent of an unsaved file.
    let is_unsaved_child = |file: &Arc<SourceFile>| file.exists() && file.path.starts_with(&path);
    if project.fs().stat(&path).is_none() && project.pending.values().any(is_unsaved_child) {
        return Some(FileMatches { files: vec![(path, 0)], ..FileMatches::default() });
    }
    match project.fs().stat(&path) {
        Some(metadata)
            if metadata.kind == FileKind::Directory && glob_mode == GlobMode::AllMatches =>
        {
            Some(project.fs().expand_glob(&path, "**"))
        }
        Some(metadata) => Some(build_single_match(path, metadata.size)),
        None if !is_glob(pattern) => Some(FileMatches::default()),
        None if glob_mode == GlobMode::Skip => None,
        None => Some(project.fs().expand_glob(base, pattern)),
    }
}

fn build_single_match(path: PathBuf, size: u64) -> FileMatches {
    FileMatches { files: vec![(path, size)], ..FileMatches::default() }
}
