//! Finds the skills directories, such as `.claude/skills`, and the skills in them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use indexmap::IndexSet;

use super::plugins::find_plugin_skill_roots;
use crate::{
    bmad::{
        CLAUDE_CODE, MAIN_EDITOR_DIRECTORIES, NESTED_HOME_DIRECTORIES, Target, join_relative_path,
    },
    fs::{CachedFs, Environment, FileKind},
};

/// The directories of each skill by skill name, highest precedence first.
pub(super) type SkillCopies = BTreeMap<String, Vec<PathBuf>>;

/// Returns the skills directories in `root` and in its ancestors within the repository, then those
/// in the home directory, and then those of Claude Code's plugins.
pub(super) fn find_default_skill_roots(
    fs: &CachedFs,
    environment: &Environment,
    root: &Path,
) -> IndexSet<PathBuf> {
    let mut roots = IndexSet::new();
    let repository_root = fs.find_repository(root).unwrap_or_else(|| root.to_owned());
    for directory in root.ancestors().take_while(|path| path.starts_with(&repository_root)) {
        roots.extend(find_coding_tool_skill_roots(fs, directory, &[]));
    }
    if let Some(home) = &environment.home_directory
        && let Some(claude_directory) = environment.claude_directory()
    {
        roots.extend(find_home_skill_roots(fs, home, &claude_directory));
        roots.extend(find_plugin_skill_roots(fs, &claude_directory, root));
    }
    roots
}

/// Returns the skills directories in `home`. A `claude_directory` other than `~/.claude` replaces
/// that directory.
fn find_home_skill_roots(fs: &CachedFs, home: &Path, claude_directory: &Path) -> Vec<PathBuf> {
    let mut roots = find_coding_tool_skill_roots(fs, home, &NESTED_HOME_DIRECTORIES);
    let default_root = home.join(CLAUDE_CODE).join("skills");
    let claude_root = claude_directory.join("skills");
    if claude_root != default_root {
        roots.retain(|root| *root != default_root);
        if fs.is_directory(&claude_root) || fs.is_inaccessible(&claude_root) {
            roots.insert(0, claude_root);
        }
    }
    roots
}

/// Returns each existing `<parent>/<tool>/skills`, where `<tool>` is a hidden directory or one of
/// `nested_editors`. `fs` records a listing error, and a lint reports it.
fn find_coding_tool_skill_roots(
    fs: &CachedFs,
    parent: &Path,
    nested_editors: &[&str],
) -> Vec<PathBuf> {
    let entries = list_directory_or_log(fs, parent);
    let hidden_directories = entries
        .iter()
        .filter(|(name, kind)| name.starts_with('.') && *kind != FileKind::File)
        .map(|(name, _)| name.as_str());
    let mut roots = Vec::new();
    for editor in hidden_directories.chain(nested_editors.iter().copied()) {
        let root = join_relative_path(parent, editor).join("skills");
        // Any hidden directory may be inaccessible. An inaccessible directory is included only if
        // it belongs to a known coding tool.
        if fs.is_directory(&root)
            || (MAIN_EDITOR_DIRECTORIES.contains(&editor) && fs.is_inaccessible(&root))
        {
            roots.push(root);
        }
    }
    roots
}

/// Returns the subdirectories of `root`, each with its kind. Dangling and cyclic symlinks are
/// omitted.
pub fn list_skill_directories(fs: &CachedFs, root: &Path) -> Vec<(PathBuf, FileKind)> {
    let mut directories = Vec::new();
    for (name, kind) in list_directory_or_log(fs, root) {
        let path = root.join(name);
        if kind == FileKind::Directory || (kind == FileKind::Symlink && fs.is_directory(&path)) {
            directories.push((path, kind));
        } else {
            log::debug!("skipping {path:?}, which is not a directory");
        }
    }
    directories
}

/// Groups the skill directories in `roots` by skill name. `preferred_copy` takes precedence over
/// the other copies of its skill.
pub(super) fn collect_skill_copies(
    fs: &CachedFs,
    roots: &IndexSet<PathBuf>,
    preferred_copy: Option<&Path>,
) -> SkillCopies {
    let preferred = preferred_copy.map(|path| (path.to_owned(), FileKind::Directory));
    let others = roots.iter().flat_map(|root| list_skill_directories(fs, root));
    let mut copies = SkillCopies::new();
    for (path, kind) in preferred.into_iter().chain(others) {
        // BMad names the override after the directory that a symlink points to.
        let real_path = if kind == FileKind::Symlink { &fs.resolve_symlinks(&path) } else { &path };
        let name = real_path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if name == Target::Config.name() {
            log::debug!("skipping {path:?}, whose name is reserved for the central configuration");
            continue;
        }
        copies.entry(name).or_default().push(path);
    }
    copies
}

/// Lists the entries of `directory`. On failure, logs the error and returns an empty list.
pub(super) fn list_directory_or_log(fs: &CachedFs, directory: &Path) -> Vec<(String, FileKind)> {
    fs.list_directory(directory).unwrap_or_else(|error| {
        log::debug!("skipping {directory:?}, which cannot be listed: {}", error.message);
        Vec::new()
    })
}
