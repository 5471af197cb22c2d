//! The operations on patches and forks. Stored drafts contain this type.

use serde::{Deserialize, Serialize};

use crate::{
    bmad::{ShippedFile, Target},
    edit::FieldChange,
    error::Result,
    fs::compute_sha256_hex,
    patch::{
        apply::apply_all,
        edit::{change_default, replace_shipped_text, write_edited_text},
        error::PatchError,
        fork::create_fork,
        inspector::Inspector,
        remove::remove_patches,
        save::save_edits,
        selection::PatchSelection,
        validation::find_halting_skills,
        writer::PatchWriter,
    },
    project::{OperationResult, Project},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PatchOperation {
    /// Makes the install match the stored patches, forks and settings.
    Apply,
    /// Records the unsaved edits of the selected files, or of all files if the list is empty.
    Save(Vec<PatchSelection>),
    /// Deletes the selected patches and forks, and restores the shipped files.
    Remove { selections: Vec<PatchSelection>, discards_edits: bool },
    /// Changes one field in the `customize.toml` of `skill`.
    ChangeDefault { skill: Target, change: FieldChange },
    /// Replaces the text `old` with `new` in the shipped files of `skills`.
    ReplaceText { skills: Vec<Target>, old: String, new: String },
    /// Sets `file` to `text`. `opened_hash` is the SHA-256 of the text that the user edited.
    WriteText { file: ShippedFile, opened_hash: String, text: String },
    /// Creates the skill `name` as a copy of `source`.
    Fork { source: Target, name: String, agent_name: Option<String> },
}

impl PatchOperation {
    /// Returns the operation that replaces `opened_text`, the result of `read_editable_text` for
    /// `file`, with `text`.
    pub fn from_edited_text(file: &ShippedFile, opened_text: &str, text: String) -> Self {
        let opened_hash = compute_sha256_hex(opened_text.as_bytes());
        Self::WriteText { file: file.clone(), opened_hash, text }
    }

    /// Applies the operation as unsaved changes to `project`.
    pub(crate) fn apply(&self, project: &mut Project, result: &mut OperationResult) -> Result<()> {
        let inspector = Inspector::try_new(project)?;
        let mut writer = PatchWriter::new(&inspector, result.clone());
        self.write_changes(&mut writer)?;

        let halting_skills = find_halting_skills(&writer.project, project);
        if let Some((skill, reason)) = halting_skills.first_key_value() {
            if !matches!(self, Self::Apply | Self::Save(_)) {
                return Err(PatchError::HaltsSkill {
                    skill: skill.clone(),
                    reason: reason.clone(),
                }
                .into());
            }
            // One patch that halts its skill must not block the patches of other skills.
            writer = PatchWriter::new(&inspector, result.clone());
            writer.exclude_halting_skills(halting_skills);
            self.write_changes(&mut writer)?;
        }
        (*project, *result) = (writer.project, writer.result);
        Ok(())
    }

    fn write_changes(&self, writer: &mut PatchWriter) -> Result<()> {
        match self {
            Self::Apply => apply_all(writer)?,
            Self::Save(selections) => save_edits(writer, selections)?,
            Self::Remove { selections, discards_edits } => {
                remove_patches(writer, selections, *discards_edits)?
            }
            Self::ChangeDefault { skill, change } => change_default(writer, skill, change)?,
            Self::ReplaceText { skills, old, new } => {
                replace_shipped_text(writer, skills, old, new)?
            }
            Self::WriteText { file, opened_hash, text } => {
                write_edited_text(writer, file, opened_hash, text)?
            }
            Self::Fork { source, name, agent_name } => {
                create_fork(writer, source, name, agent_name.as_deref())?
            }
        }
        writer.project.refresh_install(&writer.inspector.project);
        Ok(())
    }
}
