//! Adds, updates or removes packs, and writes their records.

use serde::{Deserialize, Serialize};

use super::{
    PackContents, ValueFilter,
    expand::{expand_pack, has_invalid_defaults, is_updatable},
    files::{merge_files, resolve_destination},
    stack::{PackStack, StackedPack},
    values::merge_values,
};
use crate::{
    bmad::{OverrideLayer, SourceFile},
    document::FileContent,
    error::Result,
    import::format_excluded_files,
    merge::ConflictPolicy,
    patch::revert_outdated_patches,
    privacy::add_user_ignore_rules,
    project::{
        OperationResult, PackRecord, Project, RecordedOverride, SkippedValue, hash_file_content,
        load_packs,
    },
    text::{format_count, format_list, format_short_list},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackOperation {
    pub name: String,
    pub layer: OverrideLayer,
    /// The new contents of the pack, or `None` to remove it.
    #[serde(rename = "edition")]
    pub contents: Option<PackContents>,
    #[serde(rename = "conflicts")]
    pub conflict_policy: ConflictPolicy,
    /// Limits [`ConflictPolicy::Replace`] to some values.
    #[serde(default, skip_serializing_if = "ValueFilter::selects_all")]
    pub filter: ValueFilter,
}

/// The state of the operations on one layer's packs while they are applied.
pub(super) struct StackUpdate<'a> {
    pub layer: OverrideLayer,
    pub operations: &'a [&'a PackOperation],
    pub old_stack: PackStack,
    pub new_stack: PackStack,
    pub result: &'a mut OperationResult,
}

/// Applies `operations` with one merge for each layer: from the old stack's values to the new one's.
pub(crate) fn apply_pack_operations(
    project: &mut Project,
    operations: &[PackOperation],
    result: &mut OperationResult,
) -> Result<()> {
    for layer in OverrideLayer::ALL {
        let operations: Vec<&PackOperation> =
            operations.iter().filter(|operation| operation.layer == layer).collect();
        if !operations.is_empty() {
            update_stack(project, layer, &operations, result)?;
        }
    }
    Ok(())
}

fn update_stack(
    project: &mut Project,
    layer: OverrideLayer,
    operations: &[&PackOperation],
    result: &mut OperationResult,
) -> Result<()> {
    let before = project.clone();
    let records = load_packs(project)?.into_iter().filter(|record| record.layer == layer);
    let old_stack = PackStack::new(
        records.map(|record| StackedPack::load(project, record)).collect::<Result<_>>()?,
    )?;
    let mut new_packs = old_stack.packs.clone();
    new_packs.retain(|pack| operations.iter().all(|operation| operation.name != pack.record.name));
    let mut last_position = old_stack.packs.last().map_or(0, |pack| pack.record.position);
    for operation in operations {
        let record = match old_stack.find_pack(&operation.name) {
            Some(pack) => pack.record.clone(),
            None => {
                last_position = last_position.saturating_add(1);
                PackRecord { position: last_position, ..PackRecord::new(&operation.name, layer)? }
            }
        };
        match &operation.contents {
            Some(contents) => {
                new_packs.push(build_updated_pack(project, record, contents, result)?)
            }
            None => write_record_file(project, &record, FileContent::Missing)?,
        }
    }

    let mut update =
        StackUpdate { layer, operations, old_stack, new_stack: PackStack::new(new_packs)?, result };
    merge_values(&mut update, project)?;
    merge_files(&mut update, project)?;
    revert_outdated_patches(project, &before);
    for StackedPack { record, .. } in &update.new_stack.packs {
        // An equal record is kept, even if an earlier release wrote it in another format.
        if update.old_stack.find_pack(&record.name).is_none_or(|old| old.record != *record) {
            write_record(project, record)?;
        }
    }
    let contents: Vec<&PackContents> =
        operations.iter().flat_map(|operation| &operation.contents).collect();
    for (name, _) in project.list_files_changed_since(&before) {
        let limits = contents.iter().filter_map(|contents| contents.get_mode_limit(name, layer));
        result.permission_limits.extend(limits.map(|limit| (name.to_owned(), limit)));
    }
    if layer == OverrideLayer::User && !contents.is_empty() {
        add_user_ignore_rules(project)?;
    }
    Ok(())
}

/// Replaces the overrides and files of `record` with `contents`, and adds a note to `result` for
/// each part of `contents` that is skipped.
pub(super) fn build_updated_pack(
    project: &Project,
    mut record: PackRecord,
    contents: &PackContents,
    result: &mut OperationResult,
) -> Result<StackedPack> {
    let mut expanded = expand_pack(project, contents, record.layer)?;
    expanded.invalid_targets.extend(
        record
            .list_targets()
            .into_iter()
            .filter(|target| has_invalid_defaults(project, target))
            .cloned(),
    );
    let mut notes = Vec::new();
    for target in &expanded.invalid_targets {
        notes.push(format!(
            "skipped {target}: its defaults do not parse, so its override is unchanged"
        ));
    }
    if !expanded.missing_skills.is_empty() {
        notes.push(format!(
            "skipped {}: not installed in this project",
            format_list(&expanded.missing_skills, "and")
        ));
    }
    for (name, key) in expanded.unknown_keys {
        let stem = name.split('/').next().unwrap_or_default();
        notes.push(format!(
            "skipped `{key}` in {stem}.toml: no skill that the file applies to has it"
        ));
    }
    if !contents.unreferenced_files.is_empty() {
        notes.push(format!(
            "skipped {} that no value of pack `{}` refers to: {}",
            format_count(contents.unreferenced_files.len(), "file"),
            record.name,
            format_short_list(&contents.unreferenced_files)
        ));
    }
    if !contents.excluded_files.is_empty() {
        notes.push(format_excluded_files(&contents.excluded_files));
    }
    if !contents.rejected_patches.is_empty() {
        notes.push(format!(
            "skipped {}: a pack may patch only the Markdown and TOML of a skill, in the team layer",
            format_short_list(&contents.rejected_patches)
        ));
    }
    result.notes.extend(notes.into_iter().map(Into::into));

    let mut old_overrides = std::mem::replace(&mut record.overrides, expanded.overrides);
    old_overrides
        .retain_mut(|recorded| recorded.retain_targets(|target| !is_updatable(project, target)));
    for recorded in old_overrides {
        keep_override(&mut record.overrides, recorded);
    }
    record.files = contents
        .files
        .iter()
        .map(|(name, bytes)| (name.clone(), hash_file_content(bytes)))
        .collect();
    record.origin = contents.origin.clone();
    record.commit.clone_from(&contents.commit);
    Ok(StackedPack { values: record.expand_values()?, record })
}

/// Adds `kept`, an old override of targets that cannot be updated, to `overrides`.
fn keep_override(overrides: &mut Vec<RecordedOverride>, mut kept: RecordedOverride) {
    if let Some(same) =
        overrides.iter_mut().find(|other| (&other.name, &other.text) == (&kept.name, &kept.text))
    {
        return same.add_applications(kept.applications);
    }
    while overrides.iter().any(|other| other.name == kept.name) {
        kept.name += "/old";
    }
    overrides.push(kept);
}

/// Writes `record` as an unsaved change to `project`.
pub(super) fn write_record(project: &mut Project, record: &PackRecord) -> Result<()> {
    write_record_file(project, record, FileContent::Bytes(record.serialize()?.into_bytes()))
}

fn write_record_file(
    project: &mut Project,
    record: &PackRecord,
    content: FileContent,
) -> Result<()> {
    let name = record.file_name();
    let path = resolve_destination(project, &name)?;
    project.set_file(&name, SourceFile::new(path, record.layer, content));
    Ok(())
}

impl StackUpdate<'_> {
    pub fn add_note(&mut self, note: String) {
        self.result.notes.push(note.into());
    }

    /// Returns the index in the new stack of the pack that is responsible for a conflict: the last
    /// updated pack for which `is_involved` accepts the old or the new version.
    pub fn find_updated_pack(&self, is_involved: impl Fn(&StackedPack) -> bool) -> Option<usize> {
        self.new_stack.packs.iter().rposition(|pack| {
            let name = &pack.record.name;
            self.operations.iter().any(|operation| operation.name == *name)
                && (is_involved(pack) || self.old_stack.find_pack(name).is_some_and(&is_involved))
        })
    }

    /// Returns the label of the pack at `pack_index` in the new stack, or else of the removed pack.
    pub fn format_pack_label(&self, pack_index: Option<usize>) -> String {
        let name = pack_index
            .map_or(&self.operations[0].name, |index| &self.new_stack.packs[index].record.name);
        format!("pack `{name}`")
    }

    /// Reports a conflict at the byte `offset` of `file`. Without a `pack_index` the pack is being
    /// removed, which still succeeds, so the conflict is only a note.
    pub fn report_conflict(
        &mut self,
        pack_index: Option<usize>,
        file: &SourceFile,
        offset: usize,
        description: &str,
    ) {
        let message = format!("{description}; kept the project's version");
        if pack_index.is_some() {
            self.result.skipped.push(SkippedValue::new(file, offset, message));
        } else {
            let file_name = file.path.file_name().unwrap_or_default().display();
            self.add_note(format!("{file_name}: {message}"));
        }
    }
}
