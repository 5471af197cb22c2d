//! The operations that a draft can contain.

use std::{collections::BTreeSet, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    DraftError, MoveValue, UnknownFieldPolicy,
    copy_file::FileCopy,
    field_change::FieldOperation,
    replace::replace_text,
    requirements::{Requirements, Validation},
};
use crate::{
    bmad::{ENTRY_POINT, OverrideLayer, ShippedFile, Target},
    document::FileContent,
    edit::{FieldAction, FieldChange},
    error::Result,
    fs::{compute_sha256_hex, display_path, is_safe_relative_path},
    history::{ensure_latest_save, restore_lost_files, revert_save, undo_last_save},
    import::import_overrides,
    lint::{self, DiagnosticId, Rule},
    merge::ConflictPolicy,
    migrate::{Migration, UnmigratedValue},
    pack::{AcceptDeviations, PackOperation, apply_pack_operations},
    patch::PatchOperation,
    project::{OperationResult, Project, add_attachment},
};

/// A change to a project. It is plain data, so it can be replayed on files that have changed. The
/// serialized names are the format of stored drafts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// Changes one field of one override.
    Change {
        target: Target,
        layer: OverrideLayer,
        change: FieldChange,
        #[serde(rename = "unknown")]
        unknown_field_policy: UnknownFieldPolicy,
    },
    Move(MoveValue),
    /// Replaces the text `old` with `new` in the local values of `layer`.
    #[serde(rename = "reword")]
    ReplaceText {
        targets: Vec<Target>,
        layer: OverrideLayer,
        old: String,
        new: String,
    },
    /// Deletes one override file.
    Reset {
        target: Target,
        layer: OverrideLayer,
    },
    /// Copies the file `from` to `name` in `_bmad/custom/`. It never overwrites a file.
    #[serde(rename = "copy")]
    CopyFile {
        from: PathBuf,
        name: String,
        layer: OverrideLayer,
    },
    /// Replaces the content of `name` in `_bmad/custom/` with `text`, if its SHA-256 is still `base`.
    #[serde(rename = "rewrite")]
    RewriteFile {
        name: String,
        layer: OverrideLayer,
        base: String,
        text: String,
    },
    /// Fixes `diagnostics`, and each new diagnostic that results from a fix unless its rule is in
    /// `ignored`.
    Fix {
        #[serde(rename = "findings")]
        diagnostics: Vec<DiagnosticId>,
        ignored: Vec<Rule>,
    },
    Migrate(Migration),
    /// Imports the overrides of `layer` from the project or directory `from`.
    Import {
        from: PathBuf,
        layer: OverrideLayer,
        #[serde(rename = "conflicts")]
        conflict_policy: ConflictPolicy,
    },
    Pack(PackOperation),
    /// Like several `Pack` operations, but with one merge.
    Packs(Vec<PackOperation>),
    AcceptDeviations(AcceptDeviations),
    Patch(PatchOperation),
    /// Writes `text` as the `SKILL.md` of the skill `name`, in each of the project's skills directories.
    InstallSkill {
        name: String,
        text: String,
    },
    /// Fails unless the latest save has this `number` and `time`. It precedes `UndoSave` and
    /// `RevertSave`, whose effect a later save would change.
    #[serde(rename = "latest-save")]
    ExpectLatestSave {
        number: u64,
        time: u64,
    },
    /// Restores the files of the latest save to their previous content.
    UndoSave,
    /// Reverts the save with this number, and keeps the changes of later saves.
    #[serde(rename = "take-back")]
    RevertSave(u64),
    /// Merges the backups of lost user files into the project.
    #[serde(rename = "restore")]
    RestoreUser,
    /// Merges the backups of lost, uncommitted team saves into the project.
    RestoreTeam,
}

impl Operation {
    /// Returns the operation that deletes `value` from its old override.
    pub fn discard_value(value: &UnmigratedValue) -> Self {
        let action = if value.is_entry {
            FieldAction::Remove(vec![value.value.clone()])
        } else {
            FieldAction::Unset
        };
        Self::change_field(&value.skill, value.layer, action.for_key(&value.key))
    }

    /// Returns the operation that applies `change` to `layer` of `target`, and rejects an unknown
    /// field.
    pub fn change_field(target: &Target, layer: OverrideLayer, change: FieldChange) -> Self {
        Self::Change {
            target: target.clone(),
            layer,
            change,
            unknown_field_policy: UnknownFieldPolicy::Reject,
        }
    }

    /// Returns this operation with its forceable checks disabled.
    pub fn into_forced(mut self) -> Self {
        match &mut self {
            Self::Change { unknown_field_policy: policy, .. } => {
                *policy = UnknownFieldPolicy::Allow
            }
            Self::Move(move_value) => move_value.force = true,
            Self::Import { conflict_policy: policy, .. } => *policy = ConflictPolicy::Replace,
            Self::Patch(PatchOperation::Remove { discards_edits, .. }) => *discards_edits = true,
            Self::Pack(operation) => operation.conflict_policy = ConflictPolicy::Replace,
            Self::Packs(operations) => operations
                .iter_mut()
                .for_each(|operation| operation.conflict_policy = ConflictPolicy::Replace),
            _ => {}
        }
        self
    }

    /// Returns the validation and save requirements of this operation.
    pub(super) fn requirements(&self) -> Requirements<'_> {
        let default = Requirements::default();
        match self {
            Self::Change { target, layer, change, unknown_field_policy: policy }
                if change.action.writes_value() =>
            {
                let field =
                    FieldOperation { target, layer: *layer, change, unknown_field_policy: *policy };
                Requirements { written_field: Some(field), ..default }
            }
            Self::CopyFile { from, name, layer } => {
                let copy = FileCopy { source_path: from, name, layer: *layer };
                Requirements { copied_file: Some(copy), ..default }
            }
            Self::Fix { .. } => Requirements {
                validation: Validation::AllowNewErrors,
                checks_user_file_sharing: false,
                ..default
            },
            Self::Pack(_) | Self::Packs(_) => {
                Requirements { validation: Validation::RejectPackErrors, ..default }
            }
            Self::RevertSave(_) => Requirements { restores_files: true, ..default },
            Self::UndoSave | Self::RestoreUser | Self::RestoreTeam => {
                Requirements { validation: Validation::Skip, restores_files: true, ..default }
            }
            Self::ExpectLatestSave { .. } => {
                Requirements { validation: Validation::Skip, ..default }
            }
            Self::Change { .. }
            | Self::Move(_)
            | Self::ReplaceText { .. }
            | Self::Reset { .. }
            | Self::RewriteFile { .. }
            | Self::InstallSkill { .. }
            | Self::Migrate(_)
            | Self::AcceptDeviations(_)
            | Self::Patch(_)
            | Self::Import { .. } => default,
        }
    }

    /// Applies the operation as unsaved changes to `project`, without validating the outcome.
    pub(super) fn apply(&self, project: &mut Project, result: &mut OperationResult) -> Result<()> {
        match self {
            Self::Change { target, layer, change, unknown_field_policy: policy } => {
                FieldOperation { target, layer: *layer, change, unknown_field_policy: *policy }
                    .apply(project)
            }
            Self::Move(move_value) => move_value.apply(project, result),
            Self::ReplaceText { targets, layer, old, new } => {
                replace_text(project, targets, *layer, old, new, result)
            }
            Self::Reset { target, layer } => {
                delete_file(project, &layer.format_file_name(target), result)
            }
            Self::CopyFile { from, name, layer } => {
                FileCopy { source_path: from, name, layer: *layer }.apply(project, result)
            }
            Self::RewriteFile { name, layer, base, text } => {
                rewrite_file(project, name, *layer, base, text)
            }
            Self::Fix { diagnostics: diagnostic_ids, ignored } => {
                lint::apply_fixes(project, diagnostic_ids, ignored, result);
                Ok(())
            }
            Self::Migrate(migration) => migration.apply(project, result),
            Self::Import { from, layer, conflict_policy: policy } => {
                import_overrides(project, from, *layer, *policy, result)
            }
            Self::Pack(operation) => {
                apply_pack_operations(project, std::slice::from_ref(operation), result)
            }
            Self::Packs(operations) => apply_pack_operations(project, operations, result),
            Self::AcceptDeviations(accept) => accept.apply(project),
            Self::Patch(operation) => operation.apply(project, result),
            Self::InstallSkill { name, text } => install_skill(project, name, text, result),
            Self::ExpectLatestSave { number, time } => ensure_latest_save(project, *number, *time),
            Self::UndoSave => {
                result.undone_save = Some(undo_last_save(project)?);
                Ok(())
            }
            Self::RevertSave(number) => revert_save(project, *number, result),
            Self::RestoreUser => restore_lost_files(project, OverrideLayer::User, result),
            Self::RestoreTeam => restore_lost_files(project, OverrideLayer::Team, result),
        }
    }
}

/// Deletes the file `name`. Fails if it cannot be read, because it could not be backed up.
fn delete_file(project: &mut Project, name: &str, result: &mut OperationResult) -> Result<()> {
    let file = project.get_file(name);
    if let FileContent::Unreadable(load_error) = &file.content {
        return Err(file.build_load_error(load_error));
    }
    result.needs_backup |= file.exists();
    project.set_content(name, FileContent::Missing);
    Ok(())
}

/// Replaces the content of the file `name` with `text`, if its SHA-256 is `expected_hash`.
fn rewrite_file(
    project: &mut Project,
    name: &str,
    layer: OverrideLayer,
    expected_hash: &str,
    text: &str,
) -> Result<()> {
    let is_unchanged = is_safe_relative_path(name)
        && project
            .get_file(name)
            .content
            .bytes()
            .is_some_and(|bytes| compute_sha256_hex(bytes) == expected_hash);
    if !is_unchanged {
        return Err(DraftError::StaleRewrite { name: name.to_owned() }.into());
    }
    add_attachment(project, name, layer, text.as_bytes().to_vec());
    Ok(())
}

/// Implements [`Operation::InstallSkill`].
fn install_skill(
    project: &mut Project,
    name: &str,
    text: &str,
    result: &mut OperationResult,
) -> Result<()> {
    project.install.ensure_skills_installed()?;
    let copies = project.install.skills().flat_map(|skill| &skill.copies);
    let paths: BTreeSet<PathBuf> =
        copies.map(|copy| copy.with_file_name(name).join(ENTRY_POINT)).collect();
    let root = project.fs().resolve_symlinks(&project.install.root);
    let mut names: Vec<String> = paths
        .iter()
        .map(|path| format!("/{}", display_path(&root, &project.fs().resolve_symlinks(path))))
        .collect();
    names.retain(|file_name| {
        ShippedFile::from_project_path(file_name)
            == Some(ShippedFile::new(&Target::from_name(name), ENTRY_POINT))
    });
    if names.is_empty() {
        return Err(DraftError::NoSkillsDirectory.into());
    }
    for file_name in names {
        result.needs_backup |= project.get_file(&file_name).exists();
        project.set_content(&file_name, FileContent::Bytes(text.into()));
    }
    Ok(())
}
