//! Compares a project with the records and the sources of its packs.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{
    Deviation, DeviationKind, PackContents, expand_pack, list_deviations,
    operation::build_updated_pack, stack::StackedPack,
};
use crate::{
    bmad::{KeyPathExt, OverrideLayer, Target},
    error::Result,
    project::{OperationResult, PackRecord, Project, load_pack_records},
    text::mask_secrets,
};

#[derive(Debug, Serialize)]
pub struct PackStatus {
    pub name: String,
    pub layer: OverrideLayer,
    /// Whether the source now differs from the record in its values or files for this project.
    #[serde(rename = "behind")]
    pub is_behind: bool,
    /// Whether `drifted_values` or `conflicts` has an element.
    #[serde(rename = "drifted")]
    pub has_drifted: bool,
    /// The pack's values and files that the project has changed or removed.
    pub drifted_values: Vec<DeviatingValue>,
    /// The project's values and files that an update reported and kept.
    pub conflicts: Vec<DeviatingValue>,
    /// The skills that the source has values for, and that cannot receive them.
    #[serde(rename = "skipped")]
    pub skipped_skills: BTreeSet<Target>,
    /// The error message, if the record or the source cannot be read.
    pub error: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct DeviatingValue {
    /// Relative to `_bmad/custom/`.
    pub file: String,
    /// `None` for an attachment.
    pub key: Option<String>,
    pub value: Option<String>,
}

impl From<&Deviation> for DeviatingValue {
    fn from(deviation: &Deviation) -> Self {
        let value = deviation.value.as_ref();
        Self {
            file: deviation.file_name.clone(),
            key: value.map(|(_, key, _)| key.to_short_string()),
            value: value.map(|(.., value)| mask_secrets(&value.to_text()).into_owned()),
        }
    }
}

/// Returns the status of each pack of `project`. `read_contents` reads a pack's current source.
pub fn compute_pack_statuses(
    project: &Project,
    mut read_contents: impl FnMut(&PackRecord) -> Result<PackContents>,
) -> Result<Vec<PackStatus>> {
    let deviations = list_deviations(project);
    let mut statuses = Vec::new();
    for (name, layer, record) in load_pack_records(project)? {
        let [drifted_values, conflicts] =
            [DeviationKind::Drift, DeviationKind::Conflict].map(|kind| {
                let own = deviations.iter().filter(|deviation| {
                    (&deviation.pack, deviation.layer, deviation.kind) == (&name, layer, kind)
                });
                own.map(DeviatingValue::from).collect::<Vec<_>>()
            });
        let mut skipped_skills = BTreeSet::new();
        let comparison = record.and_then(|record| {
            let contents = read_contents(&record)?;
            let expanded = expand_pack(project, &contents, layer)?;
            skipped_skills = &expanded.missing_skills | &expanded.invalid_targets;
            is_behind_source(project, record, &contents)
        });
        statuses.push(PackStatus {
            name,
            layer,
            is_behind: matches!(comparison, Ok(true)),
            has_drifted: !drifted_values.is_empty() || !conflicts.is_empty(),
            drifted_values,
            conflicts,
            skipped_skills,
            error: comparison.err().map(|error| error.to_string()),
        });
    }
    Ok(statuses)
}

/// Returns whether `contents` differs from `record` in its values or files for `project`.
fn is_behind_source(
    project: &Project,
    record: PackRecord,
    contents: &PackContents,
) -> Result<bool> {
    let old = StackedPack::load(project, record.clone())?;
    let new = build_updated_pack(project, record, contents, &mut OperationResult::default())?;
    let has_same_values = old.values.keys().eq(new.values.keys())
        && old.values.values().zip(new.values.values()).all(|(old, new)| {
            old.document.root() == new.document.root() && old.prompt_rules == new.prompt_rules
        });
    Ok(!has_same_values || old.record.files != new.record.files)
}
