//! Copies a file, such as a skill's template, into `_bmad/custom/`.

use std::path::Path;

use super::DraftError;
use crate::{
    analysis::has_direct_reference,
    bmad::{OverrideId, OverrideLayer},
    document::FileContent,
    error::Result,
    project::{OperationResult, Project, add_attachment},
};

/// The fields of an [`Operation::CopyFile`](super::Operation::CopyFile).
#[derive(Clone, Copy)]
pub(super) struct FileCopy<'a> {
    pub source_path: &'a Path,
    /// The name of the copy in `_bmad/custom/`.
    pub name: &'a str,
    pub layer: OverrideLayer,
}

impl FileCopy<'_> {
    pub fn apply(self, project: &mut Project, result: &mut OperationResult) -> Result<()> {
        if project.get_file(self.name).exists() {
            return Err(DraftError::CopyDestinationExists { name: self.name.to_owned() }.into());
        }
        let path = self.source_path.to_owned();
        match project.fs().read(&path) {
            FileContent::Bytes(bytes) => {
                add_attachment(project, self.name, self.layer, bytes);
                result.limit_permissions(self.name, project.fs().stat(&path));
                Ok(())
            }
            FileContent::Missing => Err(DraftError::CopySourceNotFound { path }.into()),
            FileContent::Unreadable(load_error) => {
                Err(DraftError::CopySourceUnreadable { path, load_error }.into())
            }
        }
    }

    /// Removes the unsaved copy from `project` if no changed override refers to it.
    pub fn discard_if_unreferenced(self, project: &mut Project) {
        let is_referenced = project.list_changed_files().any(|(name, _)| {
            OverrideId::from_file_name(name)
                .is_some_and(|id| has_direct_reference(project, &id, self.name))
        });
        if !is_referenced {
            project.set_content(self.name, project.get_saved_file(self.name).content.clone());
        }
    }
}
