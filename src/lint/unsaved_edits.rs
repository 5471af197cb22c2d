//! Separates the modified files that a patch explains from the unsaved edits.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use crate::{
    patch::{CopyState, FileState, Inspector, PatchSelection},
    project::{ModificationKind, ModifiedFile, Project},
};

/// The installed files that differ from what the manifest, the patches and the forks prescribe.
pub(super) struct UnsavedEdits<'a> {
    pub inspector: &'a Inspector,
    /// Sorted by path.
    pub files: Vec<ModifiedFile>,
    /// The real paths of the copies whose content is stored in a patch, or derived from a fork.
    explained_paths: HashSet<PathBuf>,
}

impl<'a> UnsavedEdits<'a> {
    /// `states` is the result of [`Inspector::inspect_changed_files`] for `inspector`.
    pub fn new(inspector: &'a Inspector, states: &[FileState]) -> Self {
        let project = &inspector.project;
        let get_real_path = |path: &Path| project.fs().resolve_parent_symlinks(path);
        let mut explained_paths = HashSet::new();
        let mut files = Vec::new();
        let mut seen_paths = HashSet::new();
        for state in states {
            for copy in &state.copies {
                let path = project.resolve_path(&copy.name);
                if copy.is_replaceable() {
                    explained_paths.insert(get_real_path(&path));
                } else if copy.state == CopyState::Edited {
                    let kind = match (&copy.content, state.get_expected_content()) {
                        (None, _) => ModificationKind::Deleted,
                        (_, Some(None)) => ModificationKind::Added,
                        _ => ModificationKind::Edited,
                    };
                    seen_paths.insert(get_real_path(&path));
                    files.push(ModifiedFile { path, kind });
                }
            }
        }
        let mut edits = Self { inspector, files, explained_paths };
        // These remaining files cannot be patched, for example because they are behind a symlink.
        for modified in &inspector.modifications().files {
            let path = &modified.path;
            if !edits.is_explained(project, path) && !seen_paths.contains(&get_real_path(path)) {
                edits.files.push(modified.clone());
            }
        }
        edits.files.sort_by(|a, b| a.path.cmp(&b.path));
        edits
    }

    /// Returns whether the copy at `path` belongs to a fork, which BMad's installer does not change.
    pub fn is_in_fork(&self, path: &Path) -> bool {
        PatchSelection::from_path(&self.inspector.project, path)
            .is_some_and(|selection| self.inspector.store.forks.contains_key(&selection.skill))
    }

    /// Returns whether a patch or a fork accounts for the content of the copy at `path`.
    pub fn is_explained(&self, project: &Project, path: &Path) -> bool {
        !self.explained_paths.is_empty()
            && self.explained_paths.contains(&project.fs().resolve_symlinks(path))
    }
}
