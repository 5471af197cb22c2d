//! Lists and reads the files in a skill's directory.

use std::path::{Path, PathBuf};

use crate::{
    bmad::{DEFAULTS_FILE, ENTRY_POINT, Layer, Layout, SkillText, SourceFile},
    fs::{CachedFs, FileKind, SIZE_LIMIT, WalkAction, walk_directory},
};

const MAX_DIRECTORY_DEPTH: usize = 8;

/// Returns the name of the coding tool's directory that contains the skill directory `copy`:
/// `.claude` for `.claude/skills/<name>`.
pub fn get_coding_tool_directory(copy: &Path) -> Option<&str> {
    copy.ancestors().nth(2)?.file_name()?.to_str()
}

/// Reads the `customize.toml` of the first of `copies` that has one.
pub(super) fn read_defaults(fs: &CachedFs, copies: &[PathBuf]) -> Option<SourceFile> {
    for copy in copies {
        let path = copy.join(DEFAULTS_FILE);
        // A symlink that leaves the repository may point to another tool's skill. Loading the
        // missing file would report that symlink as an error.
        if !fs.exists(&path) && fs.is_outside(&fs.resolve_symlinks(&path)) {
            log::debug!(
                "skipping {copy:?}: it is outside the repository and has no {DEFAULTS_FILE}"
            );
            continue;
        }
        let file = fs.load_file(path, Layer::Default);
        if file.exists() {
            log::debug!("using the skill copy {copy:?}, out of {copies:?}");
            return Some(file);
        }
        log::debug!("skipping {copy:?}: it has no {DEFAULTS_FILE}");
    }
    None
}

/// Lists the files below `directory` whose names end with `suffix`, as relative paths. Symlinks to
/// directories are not followed.
pub fn list_files_with_suffix(fs: &CachedFs, directory: &Path, suffix: &str) -> Vec<String> {
    let mut files = Vec::new();
    let list_entries = |path: &Path| fs.list_directory(path);
    walk_directory(directory, usize::MAX, list_entries, |entry| {
        if entry.kind != FileKind::Directory && entry.name.ends_with(suffix) {
            files.push(entry.relative_path());
        }
        if entry.depth <= MAX_DIRECTORY_DEPTH {
            entry.enter_if_directory()
        } else {
            WalkAction::Continue
        }
    });
    files
}

/// Reads `SKILL.md` and the other Markdown files of the skill in `directory`.
pub fn read_instructions(fs: &CachedFs, directory: &Path, layout: &Layout) -> SkillText {
    let read_other_file = |name: String| {
        if name == ENTRY_POINT {
            return None;
        }
        let path = directory.join(&name);
        // An oversized file is reference material without loading instructions, and not an error.
        if fs.stat(&path).is_some_and(|metadata| metadata.size > SIZE_LIMIT) {
            log::debug!("skipping {path:?}, which is larger than {SIZE_LIMIT} bytes");
            return None;
        }
        Some((name, fs.read_text(&path)))
    };
    let other_files =
        list_files_with_suffix(fs, directory, ".md").into_iter().filter_map(read_other_file);
    SkillText::new(&fs.read_text(&directory.join(ENTRY_POINT)), other_files, layout)
}
