//! Detects and completes a save that a crash interrupted.

use std::sync::Arc;

use super::{
    error::HistoryError,
    file_writes::{build_file_write, lock_for_save},
    saves::open_history,
    transaction::update_backups,
};
use crate::{
    error::{Error, Result},
    fs::{
        DiskFs, FileWrite, SaveLock, clean_directories, defer_signals, is_outside_custom,
        write_files_atomically,
    },
    project::{Project, ProjectOptions},
    state::{FileRecord, History, SaveRecord, format_error_with_hint},
    text::{format_count, format_list},
};

const ERROR_CONTEXT: &str = "cannot complete an interrupted save";

/// The result of recovering an interrupted save.
#[derive(Debug)]
pub struct Recovery {
    pub message: String,
    /// The save was neither completed nor discarded, so the user has to review the files.
    pub needs_review: bool,
}

/// The files of a journal, grouped by their current content.
#[derive(Default)]
struct SaveProgress {
    written: Vec<FileRecord>,
    unwritten: Vec<FileRecord>,
    /// The content matches neither the state before the save nor the state after it.
    modified: Vec<FileRecord>,
}

impl SaveProgress {
    fn from_record(project: &Project, record: &SaveRecord) -> Self {
        let mut progress = Self::default();
        for file in &record.files {
            let content = &project.get_saved_file(&file.name).content;
            if file.matches_after(content) {
                progress.written.push(file.clone());
            } else if file.matches_before(content) {
                progress.unwritten.push(file.clone());
            } else if !is_outside_custom(&file.name) {
                // The installer regenerates its own files, so changes to them never block a
                // recovery.
                progress.modified.push(file.clone());
            }
        }
        progress
    }

    fn can_complete(&self) -> bool {
        !self.written.is_empty() && self.modified.is_empty()
    }
}

/// Completes or discards an interrupted save in the project of `options`. Returns `None` if there
/// is no such save, or no project. A snapshot that was opened earlier is stale afterwards.
pub fn recover_interrupted_save(options: &ProjectOptions) -> Result<Option<Recovery>> {
    let root = options.explicit_root().or_else(|| options.find_root(&options.create_fs()).ok());
    let Some(root) = root else { return Ok(None) };
    let history = History::new(options.environment.state_directory.as_deref(), &root);
    if !history.has_journal() {
        return Ok(None);
    }
    let options = ProjectOptions { project_root: Some(root), ..options.clone() };
    let mut lock = lock_for_save(&open_work_tree(&options)?)?;
    // Extending the lock releases it temporarily, so the project and the journal are read again
    // afterwards.
    loop {
        let project = open_work_tree(&options)?;
        let record = match history.journal().read_record() {
            Ok(Some(record)) => record,
            Ok(None) => return Ok(None),
            Err(error) => return quarantine_journal(&history, &error).map(Some),
        };
        let progress = SaveProgress::from_record(&project, &record);
        let finished_writes = rebuild_writes(&project, &progress.written).unwrap_or_default();
        let remaining_writes = match rebuild_writes(&project, &progress.unwritten) {
            Err(error) if progress.can_complete() => return Err(error.with_context(ERROR_CONTEXT)),
            result => result.unwrap_or_default(),
        };
        let all_writes = [&finished_writes[..], &remaining_writes].concat();
        if !lock.covers_writes(&all_writes) {
            lock = lock.extend_to_writes(&all_writes)?;
            continue;
        }
        return defer_signals(|| {
            let recovery = if progress.written.is_empty() {
                discard_save(&history)
            } else if progress.can_complete() {
                complete_save(&project, &history, &record, progress, &remaining_writes, &lock)
            } else {
                record_partial_save(&project, &history, &record, &progress)
            };
            clean_directories(&all_writes);
            recovery.map(Some)
        });
    }
}

/// Returns options that open `project` regardless of the working directory.
pub fn get_options_with_root(project: &Project) -> ProjectOptions {
    ProjectOptions {
        project_root: Some(project.install.root.clone()),
        ..project.install.options.clone()
    }
}

/// Returns a message about an interrupted save, if there is one. Waits for a save that is in
/// progress.
pub fn find_interrupted_save(project: &Project) -> Option<String> {
    let history = open_history(project);
    if !history.has_journal() {
        return None;
    }
    let options = get_options_with_root(project);
    let _lock = lock_for_save(&open_work_tree(&options).ok()?);
    let record = match history.journal().read_record() {
        Ok(record) => record?,
        Err(error) => return Some(format!("a save was interrupted; {error}")),
    };
    let written_count =
        SaveProgress::from_record(&open_work_tree(&options).ok()?, &record).written.len();
    if written_count == 0 {
        return None;
    }
    let file_count = format_count(record.files.len(), "file");
    Some(format!("a save was interrupted after it wrote {written_count} of {file_count}"))
}

/// Returns the writes that set each of `files` to its new content from the journal.
fn rebuild_writes(project: &Project, files: &[FileRecord]) -> Result<Vec<FileWrite>> {
    let mut writes = Vec::new();
    for file in files {
        let content = file
            .find_content_after(&[])
            .ok_or_else(|| HistoryError::IncompleteJournal { name: file.name.clone() })?;
        let mut project = project.clone();
        project.set_content(&file.name, content);
        let write =
            build_file_write(&project, &file.name, &project.get_file(&file.name), Some(file))?;
        writes.push(FileWrite { mode_limit: file.mode_limit, ..write });
    }
    Ok(writes)
}

/// Deletes the journal of a save that wrote no file.
fn discard_save(history: &History) -> Result<Recovery> {
    history.journal().delete_file()?;
    let message = "discarded an interrupted save, which had not changed any file".to_owned();
    Ok(Recovery { message, needs_review: false })
}

/// Applies the `remaining_writes` of the save in `record`, and adds the save to the history.
fn complete_save(
    project: &Project,
    history: &History,
    record: &SaveRecord,
    progress: SaveProgress,
    remaining_writes: &[FileWrite],
    lock: &SaveLock,
) -> Result<Recovery> {
    write_files_atomically(remaining_writes, lock)
        .map_err(|error| error.with_context(ERROR_CONTEXT))?;
    let paths = format_paths(project, &[progress.written, progress.unwritten].concat());
    let mut message = format!("completed an interrupted save of {paths}");
    if let Err(error) = update_backups(project, history, &record.files, record.time) {
        message += &format!(", but {}", format_error_with_hint(&error));
    }
    history.journal().finish_save(record)?;
    Ok(Recovery { message, needs_review: false })
}

/// Moves the journal of a save that cannot be completed to the history, and writes no project file.
fn record_partial_save(
    project: &Project,
    history: &History,
    record: &SaveRecord,
    progress: &SaveProgress,
) -> Result<Recovery> {
    if let Err(error) = update_backups(project, history, &progress.written, record.time) {
        log::debug!("cannot back up the files of a partial save: {error}");
    }
    let mut message = format!(
        "{ERROR_CONTEXT}, because {} changed afterwards. Written: {}.",
        format_paths(project, &progress.modified),
        format_paths(project, &progress.written),
    );
    if !progress.unwritten.is_empty() {
        message += &format!(" Not written: {}.", format_paths(project, &progress.unwritten));
    }
    let record_path = history.journal().move_to_history()?;
    message += &format!(" The old and new contents are in {}", record_path.display());
    Ok(Recovery { message, needs_review: true })
}

fn format_paths(project: &Project, files: &[FileRecord]) -> String {
    format_list(
        files.iter().map(|file| project.display_path(&project.resolve_path(&file.name))),
        "and",
    )
}

/// Opens the files on disk, including user files, even if `options` selects git's index or only the
/// team layer.
fn open_work_tree(options: &ProjectOptions) -> Result<Project> {
    Project::open(&ProjectOptions {
        file_system: Arc::new(DiskFs),
        is_team_only: false,
        ..options.clone()
    })
}

/// Renames a journal that failed to load with `error`, so that it blocks no further save.
fn quarantine_journal(history: &History, error: &Error) -> Result<Recovery> {
    let new_path = history.journal().quarantine_file()?;
    let message = format!(
        "{error}. Moved it to {}. The last save may be incomplete: review _bmad/custom/",
        new_path.display()
    );
    Ok(Recovery { message, needs_review: true })
}
