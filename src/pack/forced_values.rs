//! Decides which values of one override a forced update replaces.

use std::collections::HashSet;

use super::{
    operation::StackUpdate,
    stack::{collect_value_ids, format_leaf_id},
};
use crate::{
    bmad::{NodeExt, Target},
    document::{Document, KeyPath, NodePath},
    error::Result,
    merge::{ConflictPolicy, LeafValue, Versions, collect_all_leaf_values},
};

#[derive(Default)]
pub(super) struct ForcedValues {
    entry_ids: HashSet<String>,
    /// The keys of scalars and items, whose old and new version are forced together.
    keys: HashSet<KeyPath>,
    /// The project's values that an earlier update reported as conflicts, and that the pack's new
    /// values would not replace.
    pub conflicting_leaves: Vec<LeafValue>,
}

impl ForcedValues {
    /// Selects the values in `documents`, the versions of `target`, that the forced operations of
    /// `update` cover. An accepted deviation is covered only if a filter names it.
    pub fn select(update: &StackUpdate, target: &Target, documents: Versions<&Document>) -> Self {
        let mut forced = Self::default();
        let operations: Vec<_> = update
            .operations
            .iter()
            .filter(|operation| operation.conflict_policy == ConflictPolicy::Replace)
            .collect();
        if operations.is_empty() {
            return forced;
        }
        let file_name = update.layer.format_file_name(target);
        let (base_ids, their_ids) =
            (collect_value_ids(documents.base), collect_value_ids(documents.theirs));
        let our_leaves = collect_all_leaf_values(documents.ours);
        for operation in operations {
            let old_pack = update.old_stack.find_pack(&operation.name);
            let accepted_ids = old_pack
                .and_then(|pack| pack.record.accepted.get(&file_name))
                .filter(|_| operation.filter.selects_all());
            let packs = old_pack.into_iter().chain(update.new_stack.find_pack(&operation.name));
            for leaf in packs.flat_map(|pack| pack.list_leaves(target)) {
                let id = format_leaf_id(&leaf);
                let is_accepted =
                    their_ids.contains(&id) && accepted_ids.is_some_and(|ids| ids.contains(&id));
                let is_overridden = !base_ids.contains(&id) && !their_ids.contains(&id);
                if is_accepted
                    || is_overridden
                    || !operation.filter.selects_value(target, &leaf.key)
                {
                    continue;
                }
                if leaf.is_entry {
                    forced.entry_ids.insert(id);
                } else {
                    forced.keys.insert(leaf.key);
                }
            }
            let Some(conflict_ids) =
                old_pack.and_then(|pack| pack.record.conflicts.get(&file_name))
            else {
                continue;
            };
            let is_conflicting = |leaf: &&LeafValue| {
                let id = format_leaf_id(leaf);
                conflict_ids.contains(&id)
                    && !their_ids.contains(&id)
                    && operation.filter.selects_value(target, &leaf.key)
                    && (leaf.is_entry || documents.theirs.root().get_by_key(&leaf.key).is_none())
            };
            forced.conflicting_leaves.extend(our_leaves.iter().filter(is_conflicting).cloned());
        }
        forced
    }

    pub fn contains_leaf(&self, leaf: &LeafValue) -> bool {
        if leaf.is_entry {
            self.contains_entry(&format_leaf_id(leaf))
        } else {
            self.keys.contains(&leaf.key)
        }
    }

    pub fn contains_entry(&self, id: &str) -> bool {
        self.entry_ids.contains(id)
    }

    /// Returns the part of `document` that is merged with `policy`.
    pub fn extract_values(&self, document: &Document, policy: ConflictPolicy) -> Result<Document> {
        let is_forced = policy == ConflictPolicy::Replace;
        let mut paths: Vec<NodePath> = Vec::new();
        let mut kept_count = 0;
        for leaf in collect_all_leaf_values(document) {
            if self.contains_leaf(&leaf) == is_forced {
                kept_count += 1;
            } else {
                paths.push(leaf.path);
            }
        }
        match kept_count {
            0 => Ok(Document::empty(document.root().layer())),
            _ if paths.is_empty() => Ok(document.clone()),
            _ => document.remove_values(&paths),
        }
    }
}
