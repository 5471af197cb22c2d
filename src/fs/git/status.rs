//! Determines whether git tracks or ignores a file.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::call_cache::run_cached_git;
use crate::fs::{CachedFs, IgnoreRules, display_path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitStatus {
    Tracked,
    /// Neither tracked nor ignored, so `git add .` would stage the file.
    Untracked,
    Ignored,
}

#[derive(Clone, Debug)]
pub struct GitPathInfo {
    pub status: GitStatus,
    /// The root of the work tree that contains the path.
    pub repository: Option<PathBuf>,
    /// The message of a failed git call. If it is set, `status` is derived from the ignore files
    /// alone, and is never `Tracked`.
    pub git_error: Option<String>,
    /// The index contains conflict stages for the path.
    pub is_unmerged: bool,
}

/// A path's entry in the output of `git ls-files -t`.
struct ListedFile {
    status: GitStatus,
    is_unmerged: bool,
}

/// Implements [`CachedFs::query_git_status`].
pub fn query_status(
    fs: &CachedFs,
    real_paths: &[PathBuf],
    batch_directory: &Path,
    fallback_root: &Path,
) -> Vec<GitPathInfo> {
    let mut rules = IgnoreRules::new(fs);
    let mut infos: Vec<GitPathInfo> = real_paths
        .iter()
        .map(|path| GitPathInfo {
            status: GitStatus::Untracked,
            repository: path.parent().and_then(|directory| fs.find_repository(directory)),
            git_error: None,
            is_unmerged: false,
        })
        .collect();
    // `git ls-files` does not list a path that does not exist. Such paths are collected by
    // repository for `git check-ignore`.
    let mut missing_files: HashMap<PathBuf, Vec<(&Path, &mut GitPathInfo)>> = HashMap::default();
    for (path, info) in real_paths.iter().zip(&mut infos) {
        let Some(repository) = info.repository.clone() else {
            if rules.is_ignored(fallback_root, path) {
                info.status = GitStatus::Ignored;
            }
            continue;
        };
        let scope = if path.starts_with(batch_directory) { batch_directory } else { path };
        match find_listed_file(fs, &repository, scope, path) {
            Ok(Some(file)) => {
                info.status = file.status;
                info.is_unmerged = file.is_unmerged;
            }
            Ok(None) if fs.exists(path) => info.status = GitStatus::Ignored,
            Ok(None) => missing_files.entry(repository).or_default().push((path, info)),
            Err(message) => {
                if rules.is_ignored(&repository, path) {
                    info.status = GitStatus::Ignored;
                }
                info.git_error = Some(message);
            }
        }
    }
    for (repository, files) in missing_files {
        mark_ignored_files(fs, &repository, files);
    }
    infos
}

/// Updates the `GitPathInfo` of each of `files` from one call of `git check-ignore` in
/// `repository`.
fn mark_ignored_files(fs: &CachedFs, repository: &Path, files: Vec<(&Path, &mut GitPathInfo)>) {
    let input: String =
        files.iter().map(|(path, _)| format_pathspec(repository, path) + "\0").collect();
    let arguments = ["check-ignore", "--no-index", "-z", "--stdin"];
    let result = run_cached_git(fs, repository, &arguments, &input);
    for (path, info) in files {
        match &result {
            Ok(ignored_paths) if ignored_paths.contains(&format_pathspec(repository, path)) => {
                info.status = GitStatus::Ignored;
            }
            Ok(_) => {}
            Err(message) => info.git_error = Some(message.clone()),
        }
    }
}

/// Looks `path` up in the output of `git ls-files` for `scope`. Returns `None` if it is listed
/// neither as tracked nor as untracked, which means that it is ignored or does not exist.
fn find_listed_file(
    fs: &CachedFs,
    repository: &Path,
    scope: &Path,
    path: &Path,
) -> Result<Option<ListedFile>, String> {
    let scope = if scope.starts_with(repository) { scope } else { repository };
    // The index can spell a path with another case or Unicode normalization than the disk does.
    let pathspec = format!(":(literal,icase){}", format_pathspec(repository, scope));
    let composed_pathspec: String = pathspec.nfc().collect();
    let mut arguments = vec![
        // Overrides `GIT_LITERAL_PATHSPECS`, which disables the pathspec's magic.
        "--no-literal-pathspecs",
        "ls-files",
        "-z",
        "-t",
        "--cached",
        "--others",
        "--exclude-standard",
        "--",
        &pathspec,
    ];
    if composed_pathspec != pathspec {
        arguments.push(&composed_pathspec);
    }
    let records = run_cached_git(fs, repository, &arguments, "")?;
    let relative_path = display_path(repository, path);
    if let Some(file) = classify_tags(|tag| records.contains(&format!("{tag} {relative_path}"))) {
        return Ok(Some(file));
    }
    let composed_path: String = relative_path.nfc().collect();
    let is_enabled = |key: &str| {
        run_cached_git(fs, repository, &["config", "-z", "--type=bool", key], "")
            .is_ok_and(|values| values.contains("true"))
    };
    // The settings are read last, so that only a path with another spelling costs a git process.
    let is_same_path = |listed_path: &str| {
        if listed_path.eq_ignore_ascii_case(&relative_path) {
            return is_enabled("core.ignoreCase");
        }
        listed_path.eq_ignore_ascii_case(&composed_path)
            && is_enabled("core.precomposeUnicode")
            && (listed_path == composed_path || is_enabled("core.ignoreCase"))
    };
    let tags: String = records
        .iter()
        .filter_map(|record| record.split_once(' '))
        .filter(|(_, listed_path)| is_same_path(listed_path))
        .map(|(tag, _)| tag)
        .collect();
    Ok(classify_tags(|tag| tags.contains(tag)))
}

/// Interprets a path's tags in the output of `git ls-files -t`: `H` for cached, `S` for outside a
/// sparse checkout, `M` for unmerged and `?` for untracked.
fn classify_tags(has_tag: impl Fn(char) -> bool) -> Option<ListedFile> {
    if has_tag('H') || has_tag('S') {
        Some(ListedFile { status: GitStatus::Tracked, is_unmerged: false })
    } else if has_tag('M') {
        Some(ListedFile { status: GitStatus::Tracked, is_unmerged: true })
    } else if has_tag('?') {
        Some(ListedFile { status: GitStatus::Untracked, is_unmerged: false })
    } else {
        None
    }
}

/// Formats `path` relative to `repository`. The `./` prefix keeps git from parsing a leading colon
/// as pathspec magic.
fn format_pathspec(repository: &Path, path: &Path) -> String {
    format!("./{}", display_path(repository, path))
}
