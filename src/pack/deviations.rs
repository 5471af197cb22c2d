//! Finds where a project differs from its packs, and records the differences that it accepts.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::{
    PackError, ValueFilter,
    operation::write_record,
    prompt_rules::is_missing_from_prompt,
    stack::{PackStack, StackedPack, collect_value_ids, format_leaf_id},
    values::retain_ids,
};
use crate::{
    bmad::{OverrideId, OverrideLayer, RULES_KEY, Target},
    document::{KeyPath, Node},
    error::Result,
    merge::{collect_all_leaf_values, format_value_id},
    project::{PackRecord, Project, hash_file_content, list_valid_packs, load_packs},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviationKind {
    /// The project has changed or removed this value of the pack.
    Drift,
    /// An update kept this value of the project, although the pack changed or removed it.
    Conflict,
}

#[derive(Clone, Debug)]
pub struct Deviation {
    pub pack: String,
    pub layer: OverrideLayer,
    pub kind: DeviationKind,
    /// Relative to `_bmad/custom/`.
    pub file_name: String,
    /// The target, key and value, or `None` for an attachment.
    pub value: Option<(Target, KeyPath, Node)>,
    /// The ID of the value, or the hash of the attachment.
    id: String,
}

/// Lists the deviations that `project` has not accepted. A value that a later pack overrides is no
/// deviation.
pub fn list_deviations(project: &Project) -> Vec<Deviation> {
    let records = list_valid_packs(project);
    let mut deviations = Vec::new();
    for layer in OverrideLayer::ALL {
        let records = records.iter().filter(|record| record.layer == layer);
        // `check` and `status` report a record whose values are invalid.
        let packs = records.filter_map(|record| StackedPack::load(project, record.clone()).ok());
        match PackStack::new(packs.collect()) {
            Ok(stack) => deviations.extend(list_stack_deviations(project, &stack)),
            Err(error) => log::debug!("cannot combine the {layer} packs: {:?}", error.to_string()),
        }
    }
    deviations
}

fn list_stack_deviations(project: &Project, stack: &PackStack) -> Vec<Deviation> {
    let mut deviations = Vec::new();
    let mut add_deviation = |pack: &StackedPack, kind, file_name: &str, id: String, value| {
        let record = &pack.record;
        if !record.accepted.get(file_name).is_some_and(|ids| ids.contains(&id)) {
            deviations.push(Deviation {
                pack: record.name.clone(),
                layer: record.layer,
                kind,
                file_name: file_name.to_owned(),
                value,
                id,
            });
        }
    };
    let get_hash = |name: &str| project.get_file(name).content.bytes().map(hash_file_content);
    for (target, values) in &stack.values {
        let layer = stack.packs[0].record.layer;
        let file_name = layer.format_file_name(target);
        let current_ids =
            project.get_file(&file_name).parsed().map(collect_value_ids).unwrap_or_default();
        // The ID of each missing value, with the key under which it is reported.
        let mut missing = Vec::new();
        for leaf in collect_all_leaf_values(&values.document) {
            let id = format_leaf_id(&leaf);
            if !current_ids.contains(&id) {
                missing.push((id, leaf.key, leaf.value));
            } else if values.prompt_rules.contains(&leaf.value)
                && is_missing_from_prompt(&project.get_stack(target), layer, &leaf.value)
            {
                missing.push((id, RULES_KEY.clone(), leaf.value));
            }
        }
        for pack in stack.packs.iter().rev() {
            if missing.is_empty() {
                break;
            }
            let pack_ids: HashSet<String> =
                pack.list_leaves(target).iter().map(format_leaf_id).collect();
            for (id, key, value) in missing.extract_if(.., |(id, ..)| pack_ids.contains(id)) {
                add_deviation(
                    pack,
                    DeviationKind::Drift,
                    &file_name,
                    id,
                    Some((target.clone(), key, value)),
                );
            }
        }
    }
    for (name, &index) in &stack.file_owners {
        let (pack, hash) = (&stack.packs[index], &stack.packs[index].record.files[name]);
        if get_hash(name).as_ref() != Some(hash) {
            add_deviation(pack, DeviationKind::Drift, name, hash.clone(), None);
        }
    }
    for pack in &stack.packs {
        for (name, ids) in &pack.record.conflicts {
            if let Some(hash) = get_hash(name).filter(|hash| ids.contains(hash)) {
                add_deviation(pack, DeviationKind::Conflict, name, hash, None);
            } else if let (Some(OverrideId { target, .. }), Ok(document)) =
                (OverrideId::from_file_name(name), project.get_file(name).parsed())
            {
                for leaf in collect_all_leaf_values(document) {
                    let id = format_value_id(&leaf.key, &leaf.value);
                    if ids.contains(&id) {
                        add_deviation(
                            pack,
                            DeviationKind::Conflict,
                            name,
                            id,
                            Some((target.clone(), leaf.key, leaf.value)),
                        );
                    }
                }
            }
        }
    }
    deviations
}

/// Accepts the deviations from one pack that `filter` selects, until the pack changes those values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AcceptDeviations {
    pub name: String,
    pub layer: OverrideLayer,
    pub filter: ValueFilter,
}

impl AcceptDeviations {
    pub(crate) fn apply(&self, project: &mut Project) -> Result<()> {
        let record = load_packs(project)?
            .into_iter()
            .find(|record| (&record.name, record.layer) == (&self.name, self.layer))
            .ok_or_else(|| PackError::NoDeviation { name: self.name.clone() })?;
        let mut record = StackedPack::load(project, record)?.record;
        let mut deviations = list_deviations(project);
        deviations.retain(|deviation| {
            let is_selected = match &deviation.value {
                Some((target, key, _)) => self.filter.selects_value(target, key),
                None => self.filter.selects_file(&deviation.file_name),
            };
            (&deviation.pack, deviation.layer) == (&self.name, self.layer) && is_selected
        });
        if deviations.is_empty() {
            return Err(PackError::NoDeviation { name: self.name.clone() }.into());
        }
        for Deviation { kind, file_name, id, .. } in deviations {
            match kind {
                DeviationKind::Drift => {
                    _ = record.accepted.entry(file_name).or_default().insert(id)
                }
                // The value is the project's own from now on.
                DeviationKind::Conflict => {
                    retain_ids(&mut record.conflicts, &file_name, |other| *other != id)
                }
            }
        }
        write_record(project, &record)
    }
}

/// Lists the files that have one of `deviations` from `pack`.
pub fn list_deviating_files<'a>(
    deviations: &'a [Deviation],
    pack: &PackRecord,
) -> BTreeSet<&'a str> {
    let own = deviations
        .iter()
        .filter(|deviation| (&deviation.pack, deviation.layer) == (&pack.name, pack.layer));
    own.map(|deviation| deviation.file_name.as_str()).collect()
}
