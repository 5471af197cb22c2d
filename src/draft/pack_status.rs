//! Finds the packs from which a draft makes the project deviate.

use std::collections::BTreeMap;

use super::Draft;
use crate::{
    pack::list_deviations,
    project::{PACK_DIRECTORY, Project},
};

/// Returns the names of the packs whose drift `draft` increases without updating a record.
pub fn find_newly_drifted_packs(draft: &Draft) -> Vec<String> {
    if draft.project().list_changed_files().any(|(name, _)| name.starts_with(PACK_DIRECTORY)) {
        return Vec::new();
    }
    let count_deviations = |project: &Project| {
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for deviation in list_deviations(project) {
            *counts.entry(deviation.pack).or_default() += 1;
        }
        counts
    };
    let mut counts = count_deviations(draft.project());
    if !counts.is_empty() {
        let old_counts = count_deviations(draft.saved_project());
        counts.retain(|name, count| old_counts.get(name).is_none_or(|old_count| old_count < count));
    }
    counts.into_keys().collect()
}
