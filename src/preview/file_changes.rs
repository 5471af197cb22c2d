//! The files that a draft creates, changes and deletes.

use std::sync::Arc;

use serde::Serialize;

use crate::{
    bmad::{ShippedFile, SourceFile},
    draft::Draft,
    fs::is_outside_custom,
    privacy::{GitVisibility, get_visibilities, is_outside_working_repository},
    project::Project,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileAction {
    Created,
    Changed,
    Deleted,
}

/// Identifies one coding tool's copy of a shipped file.
#[derive(Clone, Debug)]
pub struct ShippedCopy {
    pub file: ShippedFile,
    /// The coding tool's directory, such as `.claude`.
    pub tool_directory: String,
}

#[derive(Debug)]
pub struct FileChange {
    pub before: Arc<SourceFile>,
    pub after: Arc<SourceFile>,
    /// The path to display.
    pub path: String,
    /// The real path to display, if a symlink makes it differ from `path`.
    pub destination: Option<String>,
    pub action: FileAction,
    /// `None` unless the file is an installed copy of a shipped file.
    pub shipped_copy: Option<ShippedCopy>,
    /// Whether git shares the file. `None` for a deleted file, and for an installed copy.
    pub visibility: Option<GitVisibility>,
}

/// Returns each file that `draft` changes, with its git visibility.
pub fn list_file_changes(draft: &Draft) -> Vec<FileChange> {
    let project = draft.project();
    let mut changes: Vec<FileChange> = project
        .list_changed_files()
        .map(|(name, file)| build_file_change(project, name, file))
        .collect();
    let has_visibility =
        |change: &FileChange| change.after.exists() && change.shipped_copy.is_none();
    let written_files: Vec<&SourceFile> = changes
        .iter()
        .filter(|change| has_visibility(change))
        .map(|change| &*change.after)
        .collect();
    let visibilities = get_visibilities(project, &written_files);
    let written_changes = changes.iter_mut().filter(|change| has_visibility(change));
    for (change, visibility) in written_changes.zip(visibilities) {
        change.visibility = Some(visibility);
    }
    changes
}

/// Returns the change from the saved file `name` to `after`, without its visibility.
fn build_file_change(project: &Project, name: &str, after: &Arc<SourceFile>) -> FileChange {
    let before = project.get_saved_file(name);
    let action = match (before.exists(), after.exists()) {
        (false, _) => FileAction::Created,
        (true, true) => FileAction::Changed,
        (true, false) => FileAction::Deleted,
    };
    // Deleting a symlink does not affect its target.
    let real_path = if after.exists() {
        project.fs().resolve_symlinks(&after.path)
    } else {
        project.fs().resolve_parent_symlinks(&after.path)
    };
    let destination =
        if real_path == after.path { None } else { Some(project.display_path(&real_path)) };
    let path = if is_outside_working_repository(project) {
        after.path.display().to_string()
    } else {
        project.display_path(&after.path)
    };
    let tool_directory = name.split('/').nth(1).unwrap_or_default().to_owned();
    let shipped_file =
        if is_outside_custom(name) { ShippedFile::from_project_path(name) } else { None };
    let shipped_copy = shipped_file.map(|file| ShippedCopy { file, tool_directory });
    FileChange {
        before,
        after: after.clone(),
        path,
        destination,
        action,
        shipped_copy,
        visibility: None,
    }
}
