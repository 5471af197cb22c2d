//! Glob expansion. A glob is evaluated completely, and its result is cached.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use globset::{GlobBuilder, GlobSet};

use super::{
    cached_fs::CachedFs,
    file_system::FileKind,
    once_map::OnceMap,
    symlink_policy::SymlinkPolicy,
    symlinks::resolve_path,
    walk::{IGNORED_DIRECTORIES, MAX_WALK_ENTRIES, WalkAction, WalkOutcome, walk_directory},
};

const METACHARACTERS: [char; 4] = ['*', '?', '[', '{'];

/// Selects the file references that are expanded to their files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GlobMode {
    /// Leaves globs unexpanded, which avoids a walk of the project.
    Skip,
    /// Expands globs. A directory is one match, even if it is empty.
    GlobsOnly,
    /// Expands globs and directories.
    AllMatches,
}

#[derive(Clone, Debug, Default)]
pub struct FileMatches {
    /// The path and size in bytes of each file, sorted by path.
    pub files: Vec<(PathBuf, u64)>,
    pub is_glob: bool,
    /// Matches may be missing: the walk exceeded its entry limit, or could not enter a directory.
    pub is_incomplete: bool,
}

#[derive(Debug, Default)]
pub(super) struct GlobCache {
    /// Keyed by the `WalkKey` and the pattern relative to the walk's root.
    matches: OnceMap<(WalkKey, String), Arc<FileMatches>>,
    /// Lets patterns with the same root and depth share one walk.
    listings: OnceMap<WalkKey, Arc<FileListing>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct WalkKey {
    root: PathBuf,
    max_depth: usize,
    symlink_policy: SymlinkPolicy,
}

/// The regular files that a walk found.
#[derive(Debug, Default)]
struct FileListing {
    relative_paths: Vec<String>,
    is_incomplete: bool,
}

pub fn is_glob(pattern: &str) -> bool {
    pattern.contains(METACHARACTERS)
}

/// Implements [`CachedFs::expand_glob`].
pub(super) fn expand_glob(fs: &CachedFs, base: &Path, pattern: &str) -> FileMatches {
    let (literal_prefix, pattern) = split_literal_prefix(pattern);
    let walk = WalkKey {
        root: base.join(literal_prefix),
        max_depth: if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() },
        symlink_policy: fs.symlink_policy.clone(),
    };
    let key = (walk.clone(), pattern.to_owned());
    let matches =
        fs.cache.globs.matches.get_or_compute(key, || Arc::new(find_matches(fs, &walk, pattern)));
    FileMatches::clone(&matches)
}

/// Splits `pattern` after its leading directories that contain no metacharacter.
fn split_literal_prefix(pattern: &str) -> (&str, &str) {
    let literal_length = pattern.find(METACHARACTERS).unwrap_or(pattern.len());
    pattern.split_at(pattern[..literal_length].rfind('/').map_or(0, |slash_index| slash_index + 1))
}

/// Returns the files of `walk` whose relative path matches `pattern`.
fn find_matches(fs: &CachedFs, walk: &WalkKey, pattern: &str) -> FileMatches {
    let mut matches = FileMatches { is_glob: true, ..FileMatches::default() };
    let Some(glob) = compile_glob(pattern) else {
        log::debug!("a glob under {:?} is invalid, so it matches no file", walk.root);
        return matches;
    };
    if !fs.is_directory(&walk.root) {
        return matches;
    }
    let listing =
        fs.cache.globs.listings.get_or_compute(walk.clone(), || Arc::new(list_files(fs, walk)));
    // Comparing the literal suffix rejects most files, and is much faster than matching the glob.
    let literal_suffix = pattern.rsplit(['*', '?', ']', '}', '\\', '/']).next().unwrap_or_default();
    for relative_path in &listing.relative_paths {
        if relative_path.ends_with(literal_suffix) && glob.is_match(relative_path) {
            let path = walk.root.join(relative_path);
            let size = fs.stat(&path).map_or(0, |metadata| metadata.size);
            matches.files.push((path, size));
        }
    }
    matches.files.sort();
    matches.is_incomplete = listing.is_incomplete;
    matches
}

/// Compiles `pattern`, or returns `None` if it is invalid. Unlike a `GlobMatcher`, a `GlobSet`
/// needs no regular expression for the common forms `**/name` and `*.ext`.
fn compile_glob(pattern: &str) -> Option<GlobSet> {
    GlobSet::new([GlobBuilder::new(pattern).literal_separator(true).build().ok()?]).ok()
}

/// Lists the regular files under `walk.root`. Follows the symlinks that the policy allows.
fn list_files(fs: &CachedFs, walk: &WalkKey) -> FileListing {
    let real_root = fs.resolve_symlinks(&walk.root);
    let mut listing = FileListing::default();
    let mut visited_targets = HashSet::from([real_root.clone()]);
    let list_entries = |directory: &Path| fs.list_real_directory(directory);
    let outcome = walk_directory(&real_root, MAX_WALK_ENTRIES, list_entries, |entry| {
        if IGNORED_DIRECTORIES.contains(&entry.name) {
            return WalkAction::Continue;
        }
        let entry_type = match entry.kind {
            FileKind::File => EntryType::File,
            FileKind::Directory => EntryType::Directory(entry.path()),
            FileKind::Symlink => classify_symlink(fs, &entry.path(), &mut visited_targets),
            FileKind::Other => EntryType::Skipped,
        };
        match entry_type {
            EntryType::File => listing.relative_paths.push(entry.relative_path()),
            EntryType::Directory(real_path) if entry.depth < walk.max_depth => {
                return WalkAction::Enter(real_path);
            }
            EntryType::ForbiddenDirectory => listing.is_incomplete = true,
            EntryType::Directory(_) | EntryType::Skipped => {}
        }
        WalkAction::Continue
    });
    listing.is_incomplete |= outcome == WalkOutcome::Incomplete;
    listing
}

/// The type of a directory entry for glob expansion, after symlink resolution.
enum EntryType {
    /// A regular file. The symlink policy does not apply, because only its size is read.
    File,
    /// A directory, with its real path.
    Directory(PathBuf),
    /// A directory that the symlink policy forbids listing.
    ForbiddenDirectory,
    /// A special file, a broken symlink, or a symlink to a directory that is already visited.
    Skipped,
}

/// Classifies the target of `link`. A directory is added to `visited_targets`, which stops cycles.
fn classify_symlink(
    fs: &CachedFs,
    link: &Path,
    visited_targets: &mut HashSet<PathBuf>,
) -> EntryType {
    let Ok(target) = resolve_path(fs, link) else { return EntryType::Skipped };
    match target.kind() {
        Some(FileKind::File) => return EntryType::File,
        Some(FileKind::Directory) => {}
        _ => return EntryType::Skipped,
    }
    if fs.resolve_allowed_path(link).is_err() {
        return EntryType::ForbiddenDirectory;
    }
    if link.starts_with(&target.real_path) || !visited_targets.insert(target.real_path.clone()) {
        return EntryType::Skipped;
    }
    EntryType::Directory(target.real_path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literal_prefix_ends_before_first_component_with_metacharacter() {
        for (pattern, expected) in [
            ("**/a.md", ("", "**/a.md")),
            ("docs/adr/*.md", ("docs/adr/", "*.md")),
            ("docs/v[12]/a.md", ("docs/", "v[12]/a.md")),
            ("docs/a.md", ("docs/", "a.md")),
        ] {
            assert_eq!(split_literal_prefix(pattern), expected);
        }
    }
}
