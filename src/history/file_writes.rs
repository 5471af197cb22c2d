//! Converts a project's unsaved files to the writes of a save.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use super::error::HistoryError;
use crate::{
    bmad::{OverrideId, SourceFile, is_installer_owned},
    error::Result,
    fs::{FileWrite, GITIGNORE, SaveLock, is_outside_custom, is_shipped_copy},
    privacy::is_user_file,
    project::{PACK_DIRECTORY, Project},
    state::{FileRecord, SaveRecord},
};

/// The order in which files are replaced. With this order, a crash between two phases cannot expose
/// a user file to git, lose a value that moves between files, or record a partly written pack as up
/// to date.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CommitPhase {
    IgnoreRules,
    GrowingFiles,
    ShrinkingFiles,
    ShippedFiles,
    PackRecords,
}

fn get_commit_phase(write: &FileWrite) -> CommitPhase {
    if write.name == GITIGNORE {
        CommitPhase::IgnoreRules
    } else if Path::new(&write.name).starts_with(PACK_DIRECTORY) {
        CommitPhase::PackRecords
    } else if is_shipped_copy(&write.name) {
        CommitPhase::ShippedFiles
    } else if write.after.as_ref().map(Vec::len) < write.before.as_ref().map(Vec::len) {
        CommitPhase::ShrinkingFiles
    } else {
        CommitPhase::GrowingFiles
    }
}

/// Locks the override directory. Hold the lock from the last read of a save to its last write.
pub fn lock_for_save(project: &Project) -> Result<SaveLock> {
    SaveLock::lock_directory(&resolve_destination(project, project.override_path())?)
}

/// Returns the real path of `path`, or an error if the symlink policy forbids writing to it.
pub fn resolve_destination(project: &Project, path: &Path) -> Result<PathBuf> {
    let to_error =
        |load_error| HistoryError::InaccessibleDestination { path: path.to_owned(), load_error };
    Ok(project.fs().resolve_allowed_path(path).map_err(to_error)?)
}

/// Returns the writes for the unsaved files of `project`, in commit order. `undone_save` is the
/// record of the save that the writes undo, if any.
pub fn build_file_writes(
    project: &Project,
    undone_save: Option<&SaveRecord>,
) -> Result<Vec<FileWrite>> {
    let records_by_name: HashMap<&str, &FileRecord> = undone_save
        .iter()
        .flat_map(|save| &save.files)
        .map(|file| (file.name.as_str(), file))
        .collect();
    let mut writes = Vec::new();
    for (name, file) in project.list_changed_files() {
        writes.push(build_file_write(project, name, file, records_by_name.get(name).copied())?);
    }
    reject_aliased_files(project, &writes)?;
    let mut seen_paths = BTreeSet::new();
    writes.retain(|write| seen_paths.insert(write.path.clone()));
    writes.sort_by_key(get_commit_phase);
    Ok(writes)
}

/// Returns the write that replaces the content of the file `name` with the content of `file`. For
/// an undo or a recovery, `record` supplies the symlink and the permissions to restore.
pub(super) fn build_file_write(
    project: &Project,
    name: &str,
    file: &SourceFile,
    record: Option<&FileRecord>,
) -> Result<FileWrite> {
    let fs = project.fs();
    let link = match record {
        Some(record) => record.link.clone(),
        None if file.exists() => None,
        // Deleting an override that is a symlink must not delete its target, which may be shared.
        None => fs.read_link(&file.path),
    };
    let path = match &link {
        Some(_) if is_outside_custom(name) => fs.resolve_parent_symlinks(&file.path),
        Some(_) => resolve_destination(project, project.override_path())?.join(name),
        None => resolve_destination(project, &file.path)?,
    };
    if !is_shipped_copy(name) && is_installer_owned(&project.install.root, &path) {
        return Err(
            HistoryError::LinkToInstallerFile { name: name.to_owned(), target: path }.into()
        );
    }
    let metadata = if link.is_none() { fs.stat(&path) } else { None };
    if metadata.as_ref().is_some_and(|metadata| metadata.is_read_only) {
        return Err(HistoryError::ReadOnlyFile { path: project.display_path(&path) }.into());
    }
    Ok(FileWrite {
        name: name.to_owned(),
        path,
        before: project.get_saved_file(name).content.bytes().map(<[u8]>::to_vec),
        after: file.content.bytes().map(<[u8]>::to_vec),
        mode: metadata.and_then(|metadata| metadata.mode).or(record.and_then(|record| record.mode)),
        mode_limit: None,
        link,
        is_user_file: is_user_file(project, name),
    })
}

/// Fails if the destination of one of `writes` is aliased, through a symlink, by a file that is in
/// the other layer or has different unsaved content.
fn reject_aliased_files(project: &Project, writes: &[FileWrite]) -> Result<()> {
    let writes_by_path: HashMap<&Path, &FileWrite> =
        writes.iter().map(|write| (write.path.as_path(), write)).collect();
    let override_names = project
        .list_file_names()
        .into_iter()
        .filter(|name| OverrideId::from_file_name(name).is_some());
    for name in override_names.chain(writes.iter().map(|write| write.name.as_str())) {
        let real_path = project.fs().resolve_symlinks(&project.resolve_path(name));
        let Some(write) = writes_by_path.get(real_path.as_path()) else { continue };
        let is_other_layer = project.get_file(name).layer != project.get_file(&write.name).layer;
        let has_other_content = project
            .pending
            .get(name)
            .is_some_and(|file| file.content.bytes() != write.after.as_deref());
        if is_other_layer || has_other_content {
            let (name, other_name) = (name.to_owned(), write.name.clone());
            return Err(HistoryError::AliasedFiles { name, other_name }.into());
        }
    }
    Ok(())
}
