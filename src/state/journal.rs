//! The journal: the record of a save that is being committed.

use std::{fs, io, path::PathBuf};

use super::{
    error::StateFileKind,
    history::History,
    json_file::{quarantine_file, remove_file_if_present, write_json},
    record::SaveRecord,
};
use crate::error::Result;

const MAX_RECORDS: usize = 50;

/// A project's journal file. It is written before the first rename of a save, and becomes a history
/// record after the last rename. The caller must hold the project's save lock to change it.
pub struct Journal<'a> {
    pub(super) history: &'a History,
}

impl Journal<'_> {
    fn get_path(&self) -> io::Result<PathBuf> {
        Ok(self.history.get_directory()?.join("journal.json"))
    }

    pub fn exists(&self) -> bool {
        self.get_path().is_ok_and(|path| path.symlink_metadata().is_ok())
    }

    /// Returns the journaled save, or `None` if there is no journal.
    pub fn read_record(&self) -> Result<Option<SaveRecord>> {
        match self.get_path() {
            Ok(path) if self.exists() => {
                SaveRecord::read_file(path, StateFileKind::Journal).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Writes `record` as the journal, and syncs it to disk.
    pub fn write_record(&self, record: &SaveRecord) -> io::Result<()> {
        self.history.get_state()?.store_identity()?;
        write_json(&self.get_path()?, record)?;
        // Some file systems cannot sync a directory, so an error is not fatal.
        #[cfg(unix)]
        if let Err(error) =
            fs::File::open(self.history.get_directory()?).and_then(|directory| directory.sync_all())
        {
            log::debug!("cannot sync the history directory: {error}");
        }
        Ok(())
    }

    pub fn delete_file(&self) -> Result<()> {
        let result = self.get_path().and_then(|path| remove_file_if_present(&path));
        result.map_err(|error| self.history.build_directory_error(error))
    }

    /// Renames a journal that cannot be read, and returns its new path.
    pub fn quarantine_file(&self) -> Result<PathBuf> {
        let result = self.get_path().and_then(|path| quarantine_file(&path));
        result.map_err(|error| self.history.build_directory_error(error))
    }

    /// Makes the journal the newest history record, and returns that record's path. Deletes all but
    /// the newest 50 records.
    pub fn move_to_history(&self) -> Result<PathBuf> {
        let numbers = self.history.list_save_numbers()?;
        let move_record = || {
            let next_number = numbers.first().map_or(1, |latest| latest + 1);
            let path = self.history.get_record_path(next_number)?;
            fs::rename(self.get_path()?, &path)?;
            for &number in numbers.iter().skip(MAX_RECORDS - 1) {
                if let Err(error) = fs::remove_file(self.history.get_record_path(number)?) {
                    log::debug!("cannot delete the record of save {number}: {error}");
                }
            }
            Ok(path)
        };
        move_record().map_err(|error| self.history.build_directory_error(error))
    }

    /// Updates the history for `record`, whose files are all written, and removes the journal. This
    /// is idempotent, so crash recovery can repeat it.
    pub fn finish_save(&self, record: &SaveRecord) -> Result<()> {
        if let Some(undone_number) = record.undone_save_number {
            let path = self.history.get_record_path(undone_number);
            let result = path.and_then(|path| remove_file_if_present(&path));
            result.map_err(|error| self.history.build_directory_error(error))?;
            return self.delete_file();
        }
        if self.exists() {
            self.move_to_history()?;
        }
        Ok(())
    }
}
