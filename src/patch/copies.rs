//! The installed copies of a shipped file, which are the only files that a patch writes.

use std::path::Path;

use indexmap::IndexSet;

use crate::{
    bmad::{
        ENTRY_POINT, RECORD_FILE, SCRIPT_DIRECTORY, ShippedFile, Target, get_scripts_target,
        is_portable_file_name, join_relative_path,
    },
    document::FileContent,
    fs::{FileKind, display_path},
    patch::content::{Content, match_line_endings, normalize_content},
    project::{Project, is_ignored_name},
};

/// One coding tool's copy of a shipped file.
#[derive(Clone, Debug)]
pub struct InstalledCopy {
    /// The name for [`Project::get_file`], which is `/` and the path in the project.
    pub name: String,
    pub content: Content,
    pub state: CopyState,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CopyState {
    /// The copy has the expected content.
    Current,
    /// The copy has a shipped or stored version, so overwriting it loses nothing.
    Outdated,
    /// The copy has an unsaved edit.
    Edited,
    /// The copy is in a directory that was reformatted, or that is from another release.
    Divergent,
    /// The copy cannot be read or written, for this reason.
    Inaccessible(String),
}

impl InstalledCopy {
    /// The path in the project.
    pub fn path(&self) -> &str {
        &self.name[1..]
    }

    /// Returns why the copy cannot be read or written, if it cannot.
    pub fn get_access_error(&self) -> Option<&str> {
        if let CopyState::Inaccessible(reason) = &self.state { Some(reason) } else { None }
    }

    /// Returns whether the copy can be overwritten without losing an edit.
    pub fn is_replaceable(&self) -> bool {
        matches!(self.state, CopyState::Current | CopyState::Outdated)
    }
}

/// Returns the real directories of `skill` that a patch may write to, relative to the project root.
/// A copy in the home directory, in a plugin or behind a symlink to another directory is omitted.
pub fn list_copy_directories(project: &Project, skill: &Target) -> IndexSet<String> {
    let install = &project.install;
    let directories = if *skill == get_scripts_target() {
        vec![join_relative_path(&install.root, SCRIPT_DIRECTORY)]
    } else {
        install.get_skill(skill).map(|skill| skill.copies.clone()).unwrap_or_default()
    };

    let mut relative_paths = IndexSet::new();
    for directory in directories.iter().filter(|directory| install.fs.is_directory(directory)) {
        match find_project_path(project, &directory.join(ENTRY_POINT)) {
            Some((path, file)) if file == ShippedFile::new(skill, ENTRY_POINT) => {
                relative_paths.extend(path.rsplit_once('/').map(|(parent, _)| parent.to_owned()));
            }
            _ => log::debug!("not patching {directory:?}: it is outside the project's skills"),
        }
    }
    relative_paths
}

/// Returns the paths to display of the copies of `skill` that a patch must not write to.
pub(super) fn list_external_copies(project: &Project, skill: &Target) -> Vec<String> {
    let copies = project.install.get_skill(skill).into_iter().flat_map(|skill| &skill.copies);
    let external =
        copies.filter(|copy| find_project_path(project, &copy.join(ENTRY_POINT)).is_none());
    external.map(|copy| project.display_path(copy)).collect()
}

/// Returns the real location of `path` relative to the project root, and the shipped file of which
/// it is a copy. Returns `None` if it is not in the project's skills or scripts.
pub(super) fn find_project_path(project: &Project, path: &Path) -> Option<(String, ShippedFile)> {
    let fs = &project.install.fs;
    let root = fs.resolve_symlinks(&project.install.root);
    let real_path = fs.resolve_parent_symlinks(path);
    if !real_path.starts_with(&root) {
        return None;
    }
    let project_path = display_path(&root, &real_path);
    let file = ShippedFile::from_project_path(&project_path)?;
    Some((project_path, file))
}

/// Reads the file `path` in each of `directories`. A symlink to another of these copies is omitted.
/// A readable copy has the state `Edited` until the caller classifies it.
pub(super) fn read_copies(
    project: &Project,
    directories: &IndexSet<String>,
    path: &str,
) -> Vec<InstalledCopy> {
    let mut copies: Vec<InstalledCopy> =
        directories.iter().map(|directory| read_copy(project, directory, path)).collect();
    let is_link_to_copy = |copy: &InstalledCopy| {
        let real_path = project.fs().resolve_symlinks(&project.resolve_path(&copy.name));
        find_project_path(project, &real_path).is_some_and(|(target, _)| {
            target != copy.path()
                && directories.iter().any(|directory| target == format!("{directory}/{path}"))
        })
    };
    copies.retain(|copy| copy.get_access_error().is_none() || !is_link_to_copy(copy));
    copies
}

fn read_copy(project: &Project, directory: &str, path: &str) -> InstalledCopy {
    let name = format!("/{directory}/{path}");
    let fs = project.fs();
    let expected_path = join_relative_path(&fs.resolve_symlinks(&project.install.root), &name[1..]);
    if fs.resolve_symlinks(&expected_path) != expected_path {
        let state = CopyState::Inaccessible("its path contains a symlink".to_owned());
        return InstalledCopy { name, content: None, state };
    }

    let (content, state) = match &project.get_file(&name).content {
        FileContent::Missing => (None, CopyState::Edited),
        FileContent::Bytes(bytes) => (Some(normalize_content(bytes)), CopyState::Edited),
        FileContent::Unreadable(error) => {
            (None, CopyState::Inaccessible(error.message.to_string()))
        }
    };
    InstalledCopy { name, content, state }
}

/// Returns whether `copy`, a copy of `file`, is in a skill of BMad 7.
pub(super) fn is_v7_copy(project: &Project, file: &ShippedFile, copy: &InstalledCopy) -> bool {
    copy.name.strip_suffix(&file.path).is_some_and(|directory| {
        project.install.fs.exists(&project.resolve_path(&format!("{directory}{RECORD_FILE}")))
    })
}

/// Lists the files in `directory`, which is relative to the project root. Caches are omitted.
pub(super) fn list_copy_files(project: &Project, directory: &str) -> Vec<String> {
    let fs = &project.install.fs;
    let real_path = fs.resolve_symlinks(&join_relative_path(&project.install.root, directory));
    let mut files = fs.list_files_unrecorded(&real_path, is_ignored_name);
    files
        .retain(|path, kind| *kind == FileKind::File && path.split('/').all(is_portable_file_name));
    files.into_keys().collect()
}

/// Sets `copy` to `content`, as an unsaved change. The copy keeps its line endings.
pub(super) fn write_copy(project: &mut Project, copy: &InstalledCopy, content: Option<&[u8]>) {
    if copy.content.as_deref() == content {
        return;
    }
    let existing = project.get_saved_file(&copy.name);
    let existing_bytes = existing.content.bytes().unwrap_or_default();
    let content = content.map(|bytes| match_line_endings(bytes, existing_bytes));
    project.set_content(&copy.name, content.map_or(FileContent::Missing, FileContent::Bytes));
}
