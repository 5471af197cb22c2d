//! The three-way merge of one array.

use foldhash::{HashMap, HashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{
    Conflict, MergePlan, MergeScope, Versions,
    comments::MovedEntry,
    format_value_id,
    matching::{EntryId, EntryMatch, list_entry_ids, match_entries},
    to_node_path,
};
use crate::{
    bmad::NodeExt,
    document::{Insertions, KeyPath, Node, PathSegment},
};

/// The placement of an entry of `theirs` in the merged array.
#[derive(Clone, Copy)]
enum Placement<'a> {
    /// The entry corresponds to the entry of `ours` at this index.
    Existing(usize),
    /// The entry is inserted with this value.
    Inserted(&'a Node),
    Omitted,
}

/// One logical entry, located in each version of the array that contains it.
struct AlignedEntry<'a> {
    our_index: Option<usize>,
    base: Option<&'a Node>,
    their_index: Option<usize>,
}

/// Adds the edits that merge the `arrays` at `key` to `plan`.
pub(super) fn plan_array(plan: &mut MergePlan, key: &KeyPath, arrays: Versions<Option<&Node>>) {
    let entries = arrays.map(|array| array.map_or(&[][..], Node::elements));
    let their_matches = match_entries(entries.base, entries.theirs, |_| true);
    let moved_indices = find_moved_indices(&their_matches);
    let get_entry_path = |index: usize| PathSegment::Index(index).appended_to(&to_node_path(key));

    let mut placements = vec![Placement::Omitted; entries.theirs.len()];
    let mut removed_indices = Vec::new();
    for AlignedEntry { our_index, base, their_index } in
        align_entries(plan, key, entries, &their_matches)
    {
        let ours = our_index.map(|index| &entries.ours[index]);
        let theirs = their_index.map(|index| &entries.theirs[index]);
        let Some(entry) = ours.or(theirs) else { continue };
        let uses_theirs = plan.resolve_or_record_conflict(
            &get_entry_key(key, entry),
            Versions { ours, base, theirs },
        );
        let merged = if uses_theirs { theirs } else { ours };
        match (our_index, their_index, merged) {
            (Some(our_index), Some(their_index), Some(value))
                if base.is_some() && moved_indices.contains(&their_index) =>
            {
                removed_indices.push(our_index);
                placements[their_index] = Placement::Inserted(value);
                plan.moved_entries.push(MovedEntry {
                    old_path: get_entry_path(our_index),
                    value_id: format_value_id(&get_entry_key(key, value), value),
                });
            }
            (Some(our_index), Some(their_index), Some(value)) => {
                placements[their_index] = Placement::Existing(our_index);
                if uses_theirs {
                    plan.patch.values.push((get_entry_path(our_index), value.clone()));
                }
            }
            (Some(our_index), _, None) => removed_indices.push(our_index),
            (None, Some(their_index), Some(value)) => {
                placements[their_index] = Placement::Inserted(value);
            }
            _ => {}
        }
    }
    plan_insertions_and_removals(plan, key, arrays.ours, &placements, &removed_indices);
}

/// Returns the key of `entry` in the array at `array_key`. An item's key ends in its code.
fn get_entry_key(array_key: &KeyPath, entry: &Node) -> KeyPath {
    entry.code().map_or_else(|| array_key.clone(), |code| array_key.join(code))
}

/// Aligns the three versions of the array at `key`: first each entry of the base, then each entry
/// that only `theirs` contains. `their_matches` locates the base entries in `theirs`.
///
/// If the scope prefers theirs, a conflict is added to `plan` for each entry of `ours` that is only
/// similar to a base entry.
fn align_entries<'a>(
    plan: &mut MergePlan,
    key: &KeyPath,
    entries: Versions<&'a [Node]>,
    their_matches: &[Option<EntryMatch>],
) -> Vec<AlignedEntry<'a>> {
    let Versions { ours, base, theirs } = entries;
    let scope = plan.scope;
    let is_preserved =
        |index: usize| scope.is_preserved(&get_entry_key(key, &ours[index]), &ours[index]);
    // A subset is mixed with local entries, so an equal position does not imply the same entry.
    let is_reliable = |entry_match: EntryMatch| {
        !matches!((entry_match, scope), (EntryMatch::Replaced(_), MergeScope::Subset { .. }))
    };
    let (our_ids, their_ids) = (list_entry_ids(ours), list_entry_ids(theirs));
    let our_indices: HashMap<&EntryId, usize> = our_ids.iter().zip(0..).collect();
    let their_id_set: HashSet<&EntryId> = their_ids.iter().collect();
    let our_matches = match_entries(base, ours, |index| {
        !is_preserved(index) && !their_id_set.contains(&our_ids[index])
    });

    let mut aligned = Vec::new();
    let mut is_aligned = vec![false; theirs.len()];
    for (base_index, base_entry) in base.iter().enumerate() {
        let (our_index, similar_entry) = match our_matches[base_index] {
            // Similarity alone does not justify deleting a local entry, so both entries are kept.
            Some(EntryMatch::Reworded(index)) if scope.prefers_theirs() => {
                (None, Some(&ours[index]))
            }
            Some(our_match) if is_reliable(our_match) => (Some(our_match.index()), None),
            _ => (None, None),
        };
        let is_unchanged_in_ours = our_index.is_some_and(|index| ours[index] == *base_entry);
        let their_index = match their_matches[base_index] {
            Some(EntryMatch::Same(index)) => Some(index),
            // `ours` already contains the new entry of `theirs`, so the next loop aligns the two.
            Some(their_match) if our_indices.contains_key(&their_ids[their_match.index()]) => None,
            Some(their_match) if is_unchanged_in_ours || is_reliable(their_match) => {
                Some(their_match.index())
            }
            _ => None,
        };
        if let Some(entry) = similar_entry {
            plan.conflicts.push(Conflict {
                key: key.clone(),
                ours: Some(entry.clone()),
                theirs: their_index.map(|index| theirs[index].clone()),
            });
        }
        if our_index.is_some_and(is_preserved) {
            continue;
        }
        if let Some(index) = their_index {
            is_aligned[index] = true;
        }
        aligned.push(AlignedEntry { our_index, base: Some(base_entry), their_index });
    }
    for (index, entry_id) in their_ids.iter().enumerate() {
        if !is_aligned[index] {
            let our_index = our_indices.get(entry_id).copied();
            aligned.push(AlignedEntry { our_index, base: None, their_index: Some(index) });
        }
    }
    aligned
}

/// Adds the insertions in `placements` and the removal of `removed_indices` from `our_array` to
/// `plan`. A new entry is inserted before the next entry of `theirs` that `ours` also contains, or
/// else at the end.
fn plan_insertions_and_removals(
    plan: &mut MergePlan,
    key: &KeyPath,
    our_array: Option<&Node>,
    placements: &[Placement],
    removed_indices: &[usize],
) {
    let path = to_node_path(key);
    let length = our_array.map_or(0, |array| array.elements().len());
    let mut insertions = Insertions::new();
    let mut pending = Vec::new();
    for placement in placements.iter().chain([&Placement::Existing(length)]) {
        match placement {
            Placement::Inserted(value) => pending.push((*value).clone()),
            Placement::Existing(index) if !pending.is_empty() => {
                insertions.entry(*index).or_default().append(&mut pending);
            }
            Placement::Existing(_) | Placement::Omitted => {}
        }
    }
    if our_array.is_none() {
        if let Some(new_entries) = insertions.remove(&0) {
            plan.patch.values.push((path, new_entries.into()));
        }
        return;
    }
    let empty_array = Node::from(Vec::new());
    let becomes_empty = insertions.is_empty() && removed_indices.len() == length;
    if becomes_empty && plan.scope.is_preserved(key, &empty_array) {
        plan.patch.values.push((path, empty_array));
        return;
    }
    let insertion_indices: Vec<usize> = insertions
        .iter()
        .flat_map(|(&index, entries)| std::iter::repeat_n(index, entries.len()))
        .collect();
    for &index in removed_indices {
        let shift = insertion_indices.partition_point(|&insertion_index| insertion_index <= index);
        plan.patch.removals.push(PathSegment::Index(index + shift).appended_to(&path));
    }
    plan.patch.insertions.push((path, insertions));
}

/// Returns a minimal set of new indices whose entries must move to produce the order of `matches`.
fn find_moved_indices(matches: &[Option<EntryMatch>]) -> HashSet<usize> {
    let old_order: Vec<usize> = matches.iter().flatten().map(|found| found.index()).collect();
    let mut new_order = old_order.clone();
    new_order.sort_unstable();
    capture_diff_slices(Algorithm::Myers, &old_order, &new_order)
        .into_iter()
        .filter(|hunk| hunk.tag() != DiffTag::Equal)
        .flat_map(|hunk| hunk.new_range())
        .map(|index| new_order[index])
        .collect()
}
