//! Merges values from a source document into a layer, with their comments and without duplicates.
//!
//! Moves, imports, migrations and the fix for a misplaced field all use this algorithm.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{
    LeafValue,
    comments::collect_merged_comments,
    placement::{compute_append_indices, compute_ordered_insertion_indices},
};
use crate::{
    bmad::{LayerStack, NodeExt, OverrideLayer, index_items_by_code, is_ordered_step},
    document::{Document, Insertions, KeyPath, Node, NodePath, Patch, PathSegment, ValueType},
    error::Result,
    text::{truncate_pair, truncate_text},
};

/// The result of merging one value into a layer.
#[derive(Clone, Debug, PartialEq)]
pub enum MergeOutcome {
    Merged,
    /// The layer already contains or inherits the value.
    AlreadyPresent,
    /// The layer keeps this different value.
    Conflict(Node),
    /// The layer has some of the same steps in a different order.
    OutOfOrder,
    /// A later item in the source has the same code.
    Superseded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeMode {
    /// The source is the target's other layer. Every entry is merged, at whichever end of the array
    /// preserves the load order. Leading comments may be headings, so they stay in the source.
    Move,
    /// The source is another override. A value that equals the inherited value is still merged.
    Copy,
    /// The source may repeat the defaults, so only values that differ from the inherited values are
    /// merged.
    Differences,
}

/// The policy for a key whose value differs in the destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ConflictPolicy {
    Keep,
    Replace,
}

/// A merge of values from `source` into `layer` of `stack`.
#[derive(Clone, Copy, Debug)]
pub struct LayerMerge<'a> {
    pub source: &'a Document,
    pub stack: &'a LayerStack,
    pub layer: OverrideLayer,
    pub mode: MergeMode,
    pub conflict_policy: ConflictPolicy,
}

/// The edits that become the destination document's [`Patch`]. Unlike a patch, they can be looked
/// up by path.
#[derive(Default)]
struct PlannedEdits<'a> {
    /// The values to set, by their paths before any insertion.
    new_values: IndexMap<NodePath, Node>,
    /// The entries to insert into each existing array.
    insertions: Vec<(NodePath, Insertions)>,
    /// Each merged value with its path in the resulting document.
    destinations: Vec<(&'a LeafValue, NodePath)>,
}

impl PlannedEdits<'_> {
    /// Returns the value that is planned for `path`, or else the value in `root`.
    fn get_current<'b>(&'b self, root: &'b Node, path: &NodePath) -> Option<&'b Node> {
        self.new_values.get(path).or_else(|| root.get_by_path(path))
    }
}

/// The destination field of a group of values.
#[derive(PartialEq, Eq, Hash)]
enum Field {
    Scalar(KeyPath),
    Array(KeyPath),
}

/// The merge action for one entry or item of the source. Each index refers to the local array.
#[derive(Clone)]
enum EntryAction {
    Skip(MergeOutcome),
    InsertBefore(usize),
    Replace(usize),
}

const SKIP_AS_PRESENT: EntryAction = EntryAction::Skip(MergeOutcome::AlreadyPresent);

impl<'a> LayerMerge<'a> {
    /// Returns the layer's document with `leaves` merged into it, and the outcome for each leaf.
    pub fn run(&self, leaves: &'a [LeafValue]) -> Result<(Document, Vec<MergeOutcome>)> {
        let original = self.stack.file(self.layer).document()?;
        let mut edits = PlannedEdits::default();
        let outcomes = self.plan_edits(original.root(), leaves, &mut edits);

        let values = edits.new_values.into_iter().collect();
        let patch = Patch { values, insertions: edits.insertions, ..Patch::default() };
        let merged = original.apply_patch(&patch)?;
        // A replaced value may have contained comments.
        let merged = merged.append_lost_comments(&[original], &[])?;

        let mut removed_paths = Vec::new();
        for (leaf, outcome) in leaves.iter().zip(&outcomes) {
            if matches!(outcome, MergeOutcome::Merged | MergeOutcome::AlreadyPresent) {
                removed_paths.push(leaf.path.clone());
            }
        }
        let comments = collect_merged_comments(self, &removed_paths, &edits.destinations)?;
        Ok((merged.add_comments(&comments)?, outcomes))
    }

    /// Adds the edits for `leaves` to `edits`, field by field, and returns each leaf's outcome.
    fn plan_edits(
        &self,
        root: &Node,
        leaves: &'a [LeafValue],
        edits: &mut PlannedEdits<'a>,
    ) -> Vec<MergeOutcome> {
        let mut indices_by_field: IndexMap<Field, Vec<usize>> = IndexMap::new();
        for (index, leaf) in leaves.iter().enumerate() {
            let field =
                leaf.get_array_key().map_or_else(|| Field::Scalar(leaf.key.clone()), Field::Array);
            indices_by_field.entry(field).or_default().push(index);
        }
        let mut outcomes = vec![MergeOutcome::AlreadyPresent; leaves.len()];
        for (field, indices) in indices_by_field {
            let group: Vec<&LeafValue> = indices.iter().map(|&index| &leaves[index]).collect();
            let group_outcomes = match field {
                Field::Array(key) => self.plan_array(root, &key, &group, edits),
                Field::Scalar(_) => {
                    group.iter().map(|leaf| self.plan_scalar(root, leaf, edits)).collect()
                }
            };
            for (index, outcome) in indices.into_iter().zip(group_outcomes) {
                outcomes[index] = outcome;
            }
        }
        outcomes
    }

    fn get_inherited_value(&self, key: &KeyPath) -> Option<&'a Node> {
        self.stack.get_inherited_root(self.layer).get_by_key(key)
    }

    fn plan_scalar(
        &self,
        root: &Node,
        leaf: &'a LeafValue,
        edits: &mut PlannedEdits<'a>,
    ) -> MergeOutcome {
        let path = root.resolve_path(&leaf.key);
        if let Some(local) = edits.get_current(root, &path) {
            // A user string overrides the whole team array, so an equal entry in that array is not
            // equivalent to it.
            let is_move_to_team = self.mode == MergeMode::Move && self.layer == OverrideLayer::Team;
            if *local == leaf.value || (!is_move_to_team && local.elements().contains(&leaf.value))
            {
                return MergeOutcome::AlreadyPresent;
            }
            if self.conflict_policy == ConflictPolicy::Keep {
                return MergeOutcome::Conflict(local.clone());
            }
        } else if self.mode == MergeMode::Differences
            && !self.stack.schema.is_config()
            && self.get_inherited_value(&leaf.key) == Some(&leaf.value)
        {
            return MergeOutcome::AlreadyPresent;
        }
        edits.new_values.insert(path.clone(), leaf.value.clone());
        edits.destinations.push((leaf, path));
        MergeOutcome::Merged
    }

    /// Plans the merge of `leaves`, which are entries and items of the array at `key`.
    fn plan_array(
        &self,
        root: &Node,
        key: &KeyPath,
        leaves: &[&'a LeafValue],
        edits: &mut PlannedEdits<'a>,
    ) -> Vec<MergeOutcome> {
        let path = root.resolve_path(key);
        // An array may replace a hook that is a single string only if it contains that string.
        if let Some(local) = edits.get_current(root, &path)
            && local.value_type() != ValueType::Array
            && self.conflict_policy == ConflictPolicy::Keep
            && leaves.iter().all(|leaf| leaf.value != *local)
        {
            return vec![MergeOutcome::Conflict(local.clone()); leaves.len()];
        }
        let local_array =
            root.get_by_path(&path).filter(|local| local.value_type() == ValueType::Array);
        let local_entries = local_array.map_or(&[][..], Node::elements);
        let (entries, items): (Vec<&LeafValue>, Vec<&LeafValue>) =
            leaves.iter().partition(|leaf| leaf.is_entry);
        let mut entry_actions = self.choose_entry_actions(key, local_entries, &entries).into_iter();
        let mut item_actions = self.choose_item_actions(key, local_entries, &items).into_iter();

        let mut outcomes = Vec::new();
        let mut inserted: Vec<(usize, &LeafValue)> = Vec::new();
        let mut replaced: Vec<(usize, &LeafValue)> = Vec::new();
        for &leaf in leaves {
            let action = if leaf.is_entry { entry_actions.next() } else { item_actions.next() };
            outcomes.push(match action.unwrap_or(SKIP_AS_PRESENT) {
                EntryAction::Skip(outcome) => outcome,
                EntryAction::InsertBefore(index) => {
                    inserted.push((index, leaf));
                    MergeOutcome::Merged
                }
                EntryAction::Replace(index) => {
                    replaced.push((index, leaf));
                    MergeOutcome::Merged
                }
            });
        }

        inserted.sort_by_key(|(index, _)| *index);
        let get_entry_path = |index: usize| PathSegment::Index(index).appended_to(&path);
        for (index, leaf) in replaced {
            let shift = inserted.partition_point(|(insertion_index, _)| *insertion_index <= index);
            edits.new_values.insert(get_entry_path(index), leaf.value.clone());
            edits.destinations.push((leaf, get_entry_path(index + shift)));
        }
        let mut insertions = Insertions::new();
        for (shift, (index, leaf)) in inserted.into_iter().enumerate() {
            insertions.entry(index).or_default().push(leaf.value.clone());
            edits.destinations.push((leaf, get_entry_path(index + shift)));
        }
        if local_array.is_some() {
            edits.insertions.push((path, insertions));
        } else if let Some(new_entries) = insertions.remove(&0) {
            edits.new_values.insert(path, new_entries.into());
        }
        outcomes
    }

    /// Returns the index in `local_entries` at which an unordered entry or an item is inserted.
    /// Team entries load before user entries, so a move to the user layer inserts at the start.
    fn get_insertion_index(&self, local_entries: &[Node]) -> usize {
        if self.mode == MergeMode::Move && self.layer == OverrideLayer::User {
            0
        } else {
            local_entries.len()
        }
    }

    /// Returns the action for each of `entries`, which are merged into the array at `key`.
    fn choose_entry_actions(
        &self,
        key: &KeyPath,
        local_entries: &[Node],
        entries: &[&LeafValue],
    ) -> Vec<EntryAction> {
        let inherited = self.get_inherited_value(key).map_or(&[][..], Node::elements);
        let defaults = self.stack.schema.defaults.get_by_key(key).map_or(&[][..], Node::elements);
        let are_steps = entries.iter().all(|entry| is_ordered_step(key, &entry.value));
        let indices = match self.mode {
            MergeMode::Move => vec![Some(self.get_insertion_index(local_entries)); entries.len()],
            MergeMode::Copy if are_steps => {
                match compute_ordered_insertion_indices(local_entries, defaults, entries) {
                    Some(indices) => indices,
                    None if self.conflict_policy == ConflictPolicy::Keep => {
                        return vec![EntryAction::Skip(MergeOutcome::OutOfOrder); entries.len()];
                    }
                    None => compute_append_indices(local_entries, inherited, entries),
                }
            }
            MergeMode::Copy | MergeMode::Differences => {
                compute_append_indices(local_entries, inherited, entries)
            }
        };
        indices
            .into_iter()
            .map(|index| index.map_or(SKIP_AS_PRESENT, EntryAction::InsertBefore))
            .collect()
    }

    /// Returns the action for each of `items`, which are merged into the array at `key`.
    fn choose_item_actions(
        &self,
        key: &KeyPath,
        local_items: &[Node],
        items: &[&LeafValue],
    ) -> Vec<EntryAction> {
        let inherited_items = match self.get_inherited_value(key) {
            Some(array) if self.mode == MergeMode::Differences => {
                index_items_by_code(array.elements()).unwrap_or_default()
            }
            _ => Default::default(),
        };
        let local_indices: HashMap<&str, usize> = local_items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| Some((item.code()?, index)))
            .collect();
        // BMad loads the last of several items with the same code, so only the last item is merged.
        let last_items: HashMap<&str, &Node> =
            items.iter().map(|item| (item.key.name(), &item.value)).collect();

        let mut seen_codes = HashSet::new();
        let mut actions = Vec::new();
        for item in items {
            let code = item.key.name();
            actions.push(match local_indices.get(code) {
                _ if *last_items[code] != item.value => EntryAction::Skip(MergeOutcome::Superseded),
                _ if !seen_codes.insert(code) => SKIP_AS_PRESENT,
                Some(&index) if local_items[index] == item.value => SKIP_AS_PRESENT,
                Some(&index) if self.conflict_policy == ConflictPolicy::Replace => {
                    EntryAction::Replace(index)
                }
                Some(&index) => {
                    EntryAction::Skip(MergeOutcome::Conflict(local_items[index].clone()))
                }
                None if inherited_items.get(code) == Some(&&item.value) => SKIP_AS_PRESENT,
                None => EntryAction::InsertBefore(self.get_insertion_index(local_items)),
            });
        }
        actions
    }
}

/// Returns why `leaf` was not merged, or `None` if `outcome` is a success.
///
/// `destination` is a noun phrase such as "the team layer". `source_location` is an adverbial
/// phrase such as "here" or "in the user layer".
pub fn describe_merge_failure(
    leaf: &LeafValue,
    outcome: &MergeOutcome,
    destination: &str,
    source_location: &str,
) -> Option<String> {
    let key = &leaf.key;
    match outcome {
        MergeOutcome::Merged | MergeOutcome::AlreadyPresent => None,
        MergeOutcome::Superseded => Some(format!(
            "`{key}` is defined twice {source_location}, and BMad loads only the last definition"
        )),
        MergeOutcome::OutOfOrder => Some(format!(
            "`{key}` has the step {} {source_location}, but {destination} has its steps in a different order",
            truncate_text(&leaf.value.to_string())
        )),
        MergeOutcome::Conflict(local) => {
            let [local, incoming] = truncate_pair(local, &leaf.value);
            Some(format!("`{key}` is {local} in {destination}, but {incoming} {source_location}"))
        }
    }
}
