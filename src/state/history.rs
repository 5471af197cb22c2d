//! The numbered records of a project's saves.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
};

use super::{
    backups::BackupStore,
    error::{StateError, StateFileKind},
    identity::ProjectState,
    journal::Journal,
    json_file::list_json_stems,
    record::SaveRecord,
};
use crate::{
    error::{Error, Result},
    state::install_backup::write_install_backup,
};

/// One project's save records, with access to its journal and its backups.
#[derive(Debug)]
pub struct History {
    /// `None` if the user has no home directory.
    state: Option<ProjectState>,
}

impl History {
    pub fn new(state_directory: Option<&Path>, project_root: &Path) -> Self {
        Self { state: ProjectState::find_by_root(state_directory, project_root).ok() }
    }

    pub fn journal(&self) -> Journal<'_> {
        Journal { history: self }
    }

    pub fn backups(&self) -> BackupStore<'_> {
        BackupStore { history: self }
    }

    /// Returns whether a save is in progress or was interrupted.
    pub fn has_journal(&self) -> bool {
        self.journal().exists()
    }

    /// Returns the numbers of the recorded saves, newest first.
    pub fn list_save_numbers(&self) -> Result<Vec<u64>> {
        let stems = self.get_directory().and_then(|directory| list_json_stems(&directory));
        let stems = stems.map_err(|error| self.build_directory_error(error))?;
        let mut numbers: Vec<u64> = stems.iter().filter_map(|stem| stem.parse().ok()).collect();
        numbers.sort_unstable_by(|left, right| right.cmp(left));
        Ok(numbers)
    }

    pub fn read_save(&self, number: u64) -> Result<SaveRecord> {
        let path =
            self.get_record_path(number).map_err(|error| self.build_directory_error(error))?;
        let mut record = SaveRecord::read_file(path, StateFileKind::SaveRecord)?;
        record.number = number;
        Ok(record)
    }

    pub fn read_last_save(&self) -> Result<SaveRecord> {
        let numbers = self.list_save_numbers()?;
        self.read_save(*numbers.first().ok_or(StateError::EmptyHistory)?)
    }

    /// Stores `files`, which are keyed by their path in the project, and returns their directory.
    pub fn back_up_install(&self, files: &BTreeMap<String, Vec<u8>>) -> Result<PathBuf> {
        let write_backup =
            |state: &ProjectState| write_install_backup(&state.get_upgrade_directory(), files);
        self.get_state().and_then(write_backup).map_err(|error| self.build_directory_error(error))
    }

    pub(super) fn get_state(&self) -> io::Result<&ProjectState> {
        self.state.as_ref().ok_or_else(ProjectState::build_no_home_error)
    }

    pub(super) fn get_directory(&self) -> io::Result<PathBuf> {
        Ok(self.get_state()?.get_history_directory())
    }

    pub(super) fn get_record_path(&self, number: u64) -> io::Result<PathBuf> {
        Ok(self.get_directory()?.join(format!("{number:08}.json")))
    }

    /// Wraps `source`, an I/O error from the project's history directory, in a `StateError`.
    pub(super) fn build_directory_error(&self, source: io::Error) -> Error {
        match self.get_directory() {
            Ok(path) => StateError::UnusableDirectory { path, source }.into(),
            Err(_) => StateError::NoHomeDirectory.into(),
        }
    }
}
