//! The packs of one layer, in the order in which they were added, and their combined values.

use std::collections::{BTreeMap, HashSet};

use super::renames::follow_renames;
use crate::{
    bmad::Target,
    document::Document,
    error::Result,
    merge::{LeafValue, collect_all_leaf_values, format_value_id},
    project::{PackRecord, Project, ValuesByTarget, combine_values},
};

#[derive(Clone)]
pub struct StackedPack {
    pub record: PackRecord,
    pub values: ValuesByTarget,
}

impl StackedPack {
    /// Expands the values of `record`, at the locations that they have in `project`.
    pub fn load(project: &Project, mut record: PackRecord) -> Result<Self> {
        Ok(Self { values: follow_renames(project, &mut record)?, record })
    }

    /// Returns the leaf values that this pack has for `target`.
    pub(super) fn list_leaves(&self, target: &Target) -> Vec<LeafValue> {
        self.values
            .get(target)
            .map(|values| collect_all_leaf_values(&values.document))
            .unwrap_or_default()
    }
}

pub(super) struct PackStack {
    /// A later pack overrides an earlier one.
    pub packs: Vec<StackedPack>,
    pub values: ValuesByTarget,
    /// For each file name, the index in `packs` of the last pack that has the file.
    pub file_owners: BTreeMap<String, usize>,
}

impl PackStack {
    pub fn new(mut packs: Vec<StackedPack>) -> Result<Self> {
        // Two branches can each add a pack at the same position.
        packs.sort_by(|left, right| {
            (left.record.position, &left.record.name)
                .cmp(&(right.record.position, &right.record.name))
        });
        let values = combine_values(packs.iter().flat_map(|pack| pack.values.clone()))?;
        let mut file_owners = BTreeMap::new();
        for (index, pack) in packs.iter().enumerate() {
            file_owners.extend(pack.record.files.keys().map(|name| (name.clone(), index)));
        }
        Ok(Self { packs, values, file_owners })
    }

    pub fn find_pack(&self, name: &str) -> Option<&StackedPack> {
        self.packs.iter().find(|pack| pack.record.name == name)
    }

    /// Returns the hash of the file `name` in the last pack that has it.
    pub fn get_file_hash(&self, name: &str) -> Option<&String> {
        self.packs[*self.file_owners.get(name)?].record.files.get(name)
    }
}

/// Returns the value ID of each leaf value of `document`. See [`format_value_id`].
pub(super) fn collect_value_ids(document: &Document) -> HashSet<String> {
    collect_all_leaf_values(document).iter().map(format_leaf_id).collect()
}

pub(super) fn format_leaf_id(leaf: &LeafValue) -> String {
    format_value_id(&leaf.key, &leaf.value)
}
