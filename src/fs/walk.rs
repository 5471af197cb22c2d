//! The breadth-first directory walker used by globs and recursive listings.

use std::{
    collections::VecDeque,
    fmt,
    path::{Path, PathBuf},
};

use super::file_system::{DirectoryEntries, FileKind};

/// The directory names that globs and file suggestions skip.
pub(super) const IGNORED_DIRECTORIES: [&str; 2] = [".git", "node_modules"];
/// The number of entries after which a walk of a user's directory stops.
pub(super) const MAX_WALK_ENTRIES: usize = 100_000;

/// A directory entry that [`walk_directory`] passes to its visitor.
pub struct WalkEntry<'a> {
    pub name: &'a str,
    pub kind: FileKind,
    /// The number of components in the relative path, which is 1 for an entry of the root.
    pub depth: usize,
    parent: &'a QueuedDirectory,
}

impl WalkEntry<'_> {
    pub fn path(&self) -> PathBuf {
        self.parent.path.join(self.name)
    }

    /// The path from the root of the walk, with forward slashes.
    pub fn relative_path(&self) -> String {
        [&self.parent.relative_prefix, self.name].concat()
    }

    /// Returns the action that descends into this entry if it is a directory and not a symlink.
    pub fn enter_if_directory(&self) -> WalkAction {
        match self.kind {
            FileKind::Directory => WalkAction::Enter(self.path()),
            _ => WalkAction::Continue,
        }
    }
}

pub enum WalkAction {
    /// Continues with the next entry.
    Continue,
    /// Queues this directory to be listed as the entry's children. For a symlink entry, the path is
    /// the symlink's target.
    Enter(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WalkOutcome {
    Complete,
    /// The entry limit was exceeded, or a directory could not be listed.
    Incomplete,
}

struct QueuedDirectory {
    path: PathBuf,
    /// The path from the root of the walk with a final slash, or empty for the root.
    relative_prefix: String,
    depth: usize,
}

/// Calls `visit` for each entry under `root`, shallowest first. `list_entries` reads a directory.
/// No further directory is listed once more than `max_entries` entries have been visited.
pub fn walk_directory<E: fmt::Debug>(
    root: &Path,
    max_entries: usize,
    list_entries: impl Fn(&Path) -> Result<DirectoryEntries, E>,
    mut visit: impl FnMut(&WalkEntry) -> WalkAction,
) -> WalkOutcome {
    let mut queue = VecDeque::new();
    queue.push_back(QueuedDirectory {
        path: root.into(),
        relative_prefix: String::new(),
        depth: 0,
    });
    let mut outcome = WalkOutcome::Complete;
    let mut entry_count = 0;
    while let Some(parent) = queue.pop_front() {
        if entry_count > max_entries {
            log::debug!("stopped walking {root:?} after {entry_count} entries");
            return WalkOutcome::Incomplete;
        }
        let entries = list_entries(&parent.path).unwrap_or_else(|error| {
            log::debug!("skipping the unreadable directory {:?}: {error:?}", parent.path);
            outcome = WalkOutcome::Incomplete;
            Vec::new()
        });
        entry_count += entries.len();
        for (name, kind) in &entries {
            let entry = WalkEntry { name, kind: *kind, depth: parent.depth + 1, parent: &parent };
            if let WalkAction::Enter(path) = visit(&entry) {
                let relative_prefix = entry.relative_path() + "/";
                queue.push_back(QueuedDirectory { path, relative_prefix, depth: entry.depth });
            }
        }
    }
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lists a tree in which each directory contains the directory `d` and the file `f`, except
    /// that the directory at depth 3 is unreadable.
    fn list_test_directory(path: &Path) -> Result<DirectoryEntries, ()> {
        if path.ends_with("d/d/d") {
            return Err(());
        }
        Ok(vec![("d".into(), FileKind::Directory), ("f".into(), FileKind::File)])
    }

    #[test]
    fn walk_is_breadth_first_and_reports_skipped_directories() {
        for (max_entries, max_depth, expected_paths, expected_outcome) in [
            (100, 2, "d f d/d d/f", WalkOutcome::Complete),
            (1, 2, "d f", WalkOutcome::Incomplete),
            (100, 9, "d f d/d d/f d/d/d d/d/f", WalkOutcome::Incomplete),
        ] {
            let mut paths = Vec::new();
            let outcome =
                walk_directory(Path::new("/"), max_entries, list_test_directory, |entry| {
                    paths.push(entry.relative_path());
                    if entry.depth < max_depth {
                        entry.enter_if_directory()
                    } else {
                        WalkAction::Continue
                    }
                });
            assert_eq!((paths.join(" ").as_str(), outcome), (expected_paths, expected_outcome));
        }
    }
}
