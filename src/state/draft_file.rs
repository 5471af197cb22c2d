//! The file in which a wizard autosaves its draft.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    error::StateFileKind,
    identity::ProjectState,
    json_file::{create_private_directory, list_json_stems, read_json, write_json},
};
use crate::error::Result;

/// A numbered draft file. It is locked until it is dropped, so that no other wizard uses it.
pub struct DraftFile {
    path: PathBuf,
    _lock: fs::File,
}

impl DraftFile {
    /// Returns the drafts of `project_root` whose wizards have exited. Each is locked when the
    /// iterator reaches it.
    pub fn find_abandoned_drafts(
        state_directory: Option<&Path>,
        project_root: &Path,
    ) -> impl Iterator<Item = Self> + use<> {
        let state = ProjectState::find_by_root(state_directory, project_root);
        state.into_iter().flat_map(|state| {
            let directory = state.get_draft_directory();
            let stems = list_json_stems(&directory)
                .inspect_err(|error| {
                    log::debug!("cannot list the drafts in {directory:?}: {error}")
                })
                .unwrap_or_default();
            stems
                .into_iter()
                .filter_map(move |stem| Self::try_lock(&directory, stem.parse().ok()?).ok()?)
                .filter(|file| file.path.exists())
        })
    }

    /// Locks the lowest unused draft number of `project_root`. The file is not written yet.
    pub fn create(state_directory: Option<&Path>, project_root: &Path) -> io::Result<Self> {
        let state = ProjectState::find_by_root(state_directory, project_root)?;
        state.store_identity()?;
        let directory = state.get_draft_directory();
        create_private_directory(&directory)?;
        let mut number = 1;
        loop {
            if let Some(file) = Self::try_lock(&directory, number)?
                && !file.path.exists()
                && !file.get_quarantine_path().exists()
            {
                return Ok(file);
            }
            number += 1;
        }
    }

    /// Locks the draft `number` in `directory`. Returns `None` if another wizard has locked it.
    fn try_lock(directory: &Path, number: u32) -> io::Result<Option<Self>> {
        // The lock file is never deleted, because another process may have it open.
        let lock = fs::File::create(directory.join(format!("{number}.lock")))?;
        match lock.try_lock() {
            Ok(()) => {
                Ok(Some(Self { path: directory.join(format!("{number}.json")), _lock: lock }))
            }
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error),
        }
    }

    /// Reads the draft, whose format version must not exceed `max_version`.
    pub fn read_draft<T: DeserializeOwned>(&self, max_version: u32) -> Result<T> {
        read_json(&self.path, max_version.into(), StateFileKind::Draft)
    }

    pub fn write_draft(&self, draft: &impl Serialize) -> io::Result<()> {
        write_json(&self.path, draft)
    }

    pub fn delete_draft(self) {
        if let Err(error) = fs::remove_file(&self.path) {
            log::debug!("cannot delete the draft {:?}: {error}", self.path);
        }
    }

    fn get_quarantine_path(&self) -> PathBuf {
        self.path.with_extension("unused")
    }

    /// Renames a draft that could not be restored completely to `<number>.unused`. Returns the
    /// file's path, which is unchanged if the rename fails.
    pub fn quarantine_draft(self) -> PathBuf {
        let new_path = self.get_quarantine_path();
        match fs::rename(&self.path, &new_path) {
            Ok(()) => new_path,
            Err(error) => {
                log::debug!("cannot rename the draft {:?}: {error}", self.path);
                self.path
            }
        }
    }
}
