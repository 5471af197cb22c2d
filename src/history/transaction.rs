//! Commits a save so that it can be recovered after a crash at any point.

use std::{collections::HashMap, path::PathBuf};

use super::{
    lost_files::{contains_generation, list_lost_generations},
    saves::open_history,
};
use crate::{
    error::{Error, Result},
    fs::{FileWrite, SaveLock, defer_signals, display_path, write_files_atomically},
    git::{CheckoutReader, CheckoutVersions},
    privacy::{exclude_user_files, remove_stale_excludes},
    project::Project,
    state::{Backup, FileRecord, Generation, History, SaveRecord, format_error_with_hint},
};

/// Returns the record for `writes`. `undone_save` is the record of the save that `writes` undo, if
/// any.
pub fn build_record(
    project: &Project,
    writes: &[FileWrite],
    undone_save: Option<&SaveRecord>,
) -> SaveRecord {
    let history = open_history(project);
    // A missing backup is equivalent to an empty one, which has no lost generations.
    let read_backup = |write: &FileWrite| history.backups().read_backup(&write.name);
    let backups: Vec<Backup> =
        writes.iter().map(|write| read_backup(write).unwrap_or_default()).collect();
    let files = writes
        .iter()
        .zip(list_lost_generations(project, &backups))
        .map(|(write, lost_before)| build_file_record(project, write, lost_before, undone_save));
    SaveRecord::new(&project.install.root, files.collect())
}

/// Returns the record for `write`, with the generations that are lost before and after it.
fn build_file_record(
    project: &Project,
    write: &FileWrite,
    lost_before: Vec<Generation>,
    undone_save: Option<&SaveRecord>,
) -> FileRecord {
    let mut record = FileRecord::from(write);
    record.lost_before = lost_before;
    // Undoing a restore marks the restored generations as lost again.
    let reinstated_generations = undone_save
        .iter()
        .flat_map(|save| &save.files)
        .filter(|file| file.name == write.name)
        .flat_map(|file| &file.lost_before);
    for generation in record.lost_before.iter().chain(reinstated_generations) {
        let is_duplicate = record.lost_after.iter().any(|other| other.text == generation.text);
        if !is_duplicate && !contains_generation(project, &write.name, generation) {
            record.lost_after.push(generation.clone());
        }
    }
    record
}

/// Writes `record` as the journal, applies `writes`, and updates the history and the backups.
/// Returns a warning for each failure that did not stop the save.
///
/// If the journal cannot be written, `on_journal_failure` receives the reason, and can stop the
/// save by returning an error.
pub fn commit_save(
    project: &Project,
    record: &SaveRecord,
    writes: &[FileWrite],
    lock: &SaveLock,
    on_journal_failure: impl FnOnce(&str) -> Result<()>,
) -> Result<Vec<String>> {
    let history = open_history(project);
    let mut warnings = Vec::new();
    if let Err(error) = exclude_user_files(project, &history, &record.files) {
        log::debug!("cannot add the exclude rules: {error}");
        if record.files.iter().any(|file| file.is_user_file) {
            warnings.push(format!("{error}, so only .gitignore keeps user files out of git"));
        }
    }
    defer_signals(|| {
        let journal_result = history.journal().write_record(record);
        if let Err(error) = &journal_result {
            let reason = format!(
                "cannot record the save in the state directory, so it cannot be undone: {error}"
            );
            on_journal_failure(&reason)?;
            warnings.push(reason);
        }
        if let Err(error) = write_files_atomically(writes, lock) {
            delete_journal_if_rolled_back(project, &history, record)?;
            return Err(error);
        }
        let backup_result = update_backups(project, &history, &record.files, record.time);
        let history_result = history.journal().finish_save(record);
        // Without a journal, the warning above already covers these failures.
        if journal_result.is_ok() {
            for error in [backup_result, history_result].into_iter().filter_map(Result::err) {
                warnings
                    .push(format!("the files were saved, but {}", format_error_with_hint(&error)));
            }
        }
        Ok(warnings)
    })
}

/// Deletes the journal of a failed save, unless one of the files in `record` is still changed and
/// needs recovery.
fn delete_journal_if_rolled_back(
    project: &Project,
    history: &History,
    record: &SaveRecord,
) -> Result<()> {
    let reloaded = project.reload()?;
    let is_written = |file: &FileRecord| file.matches_after(&reloaded.get_file(&file.name).content);
    if !record.files.iter().any(is_written)
        && let Err(error) = history.journal().delete_file()
    {
        log::debug!("cannot delete the journal of a failed save: {error}");
    }
    Ok(())
}

/// Updates the backups and git's exclude rules for `files`, which a save at `time` has written.
/// Continues after a failed backup, and returns the first such error.
pub(super) fn update_backups(
    project: &Project,
    history: &History,
    files: &[FileRecord],
    time: u64,
) -> Result<()> {
    // This failure is not fatal: a stale exclude rule exposes no user file, and a lint reports any
    // team override that git ignores.
    if let Err(error) = remove_stale_excludes(project, files) {
        log::debug!("cannot remove stale exclude rules: {error}");
    }
    let mut readers = HashMap::new();
    let mut first_error: Option<Error> = None;
    for file in files {
        let read_git_versions = || read_checkout_versions(project, &file.name, &mut readers);
        if let Err(error) = history.backups().update_backup(file, time, read_git_versions) {
            first_error.get_or_insert(error);
        }
    }
    first_error.map_or(Ok(()), Err)
}

/// Returns git's versions of the file `name`. `readers` caches one reader for each repository.
fn read_checkout_versions(
    project: &Project,
    name: &str,
    readers: &mut HashMap<PathBuf, CheckoutReader>,
) -> CheckoutVersions {
    let path = project.fs().resolve_symlinks(&project.resolve_path(name));
    let Some(repository) = project.fs().find_repository(&path) else {
        return CheckoutVersions::default();
    };
    let relative_path = display_path(&repository, &path);
    let reader =
        readers.entry(repository).or_insert_with_key(|repository| CheckoutReader::new(repository));
    reader.read_versions(&relative_path)
}
