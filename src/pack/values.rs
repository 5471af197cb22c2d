//! Merges a pack's values into the project's overrides.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    expand::is_updatable,
    forced_values::ForcedValues,
    operation::StackUpdate,
    prompt_rules::{find_preexisting_rules, update_prompt_rules},
    stack::{StackedPack, collect_value_ids, format_leaf_id},
};
use crate::{
    bmad::{NodeExt, OverrideId},
    document::{Document, KeyPath, Node, NodePath},
    error::Result,
    import::{MergeStrategy, merge_into_layer},
    merge::{
        Conflict, ConflictPolicy, MergeScope, Versions, collect_all_leaf_values, format_value_id,
        is_similar,
    },
    project::{IdsByFile, PackRecord, Project, TargetValues},
    text::{mask_secrets, truncate_text},
};

/// The maximum number of similarity comparisons in one file. Local entries are compared starting
/// from the last.
const MAX_COMPARISONS: usize = 5000;

/// Merges the values of every target that an updated or removed pack has, or had.
pub(super) fn merge_values(update: &mut StackUpdate, project: &mut Project) -> Result<()> {
    let mut targets = BTreeSet::new();
    for operation in update.operations {
        for pack in [&update.old_stack, &update.new_stack]
            .into_iter()
            .filter_map(|stack| stack.find_pack(&operation.name))
        {
            let conflicting_targets = pack
                .record
                .conflicts
                .keys()
                .filter_map(|name| Some(OverrideId::from_file_name(name)?.target));
            let pack_targets = pack.values.keys().cloned().chain(conflicting_targets);
            targets
                .extend(pack_targets.filter(|target| {
                    operation.contents.is_none() || is_updatable(project, target)
                }));
        }
    }
    for target in targets {
        merge_target(update, project, &OverrideId::new(&target, update.layer))?;
    }
    Ok(())
}

/// Merges the stack's values into the override `destination`, and updates the records.
fn merge_target(
    update: &mut StackUpdate,
    project: &mut Project,
    destination: &OverrideId,
) -> Result<()> {
    let (name, target) = (destination.file_name(), &destination.target);
    let file = project.get_file(&name);
    let [base, theirs] = [&update.old_stack, &update.new_stack].map(|stack| {
        stack
            .values
            .get(target)
            .cloned()
            .unwrap_or_else(|| TargetValues::empty(update.layer).into())
    });
    let documents =
        Versions { ours: file.document()?, base: &base.document, theirs: &theirs.document };
    let collect_ids = |get_ids: fn(&PackRecord) -> &IdsByFile| -> BTreeSet<String> {
        update
            .old_stack
            .packs
            .iter()
            .filter_map(|pack| get_ids(&pack.record).get(&name))
            .flatten()
            .cloned()
            .collect()
    };
    let known_preexisting = collect_ids(|record| &record.preexisting);
    let mut conflict_ids = collect_ids(|record| &record.conflicts);

    let forced = ForcedValues::select(update, target, documents);
    if !forced.conflicting_leaves.is_empty() {
        let paths: Vec<NodePath> =
            forced.conflicting_leaves.iter().map(|leaf| leaf.path.clone()).collect();
        project.set_document(target, update.layer, documents.ours.remove_values(&paths)?);
    }
    for policy in [ConflictPolicy::Keep, ConflictPolicy::Replace] {
        let prefers_theirs = policy == ConflictPolicy::Replace;
        let (base, theirs) = (
            &forced.extract_values(documents.base, policy)?,
            &forced.extract_values(documents.theirs, policy)?,
        );
        if base.root().is_empty() && theirs.root().is_empty() {
            continue;
        }
        let scope = MergeScope::Subset { preserved: &known_preexisting, prefers_theirs };
        for conflict in
            merge_into_layer(project, destination, theirs, MergeStrategy::ThreeWay { base, scope })?
                .conflicts
        {
            let pack_index = update.find_updated_pack(|pack| {
                pack.values.get(target).is_some_and(|values| {
                    values.document.root().get_by_key(&conflict.key).is_some()
                })
            });
            let pack_label = update.format_pack_label(pack_index);
            if prefers_theirs {
                update.add_note(describe_similar_entry(&name, &conflict, &pack_label));
                continue;
            }
            let offset = conflict.ours.as_ref().map_or(0, |value| value.span.start);
            update.report_conflict(
                pack_index,
                &file,
                offset,
                &conflict.format_description("this project", &pack_label),
            );
            let Some(id) = conflict.ours.map(|value| format_value_id(&conflict.key, &value)) else {
                continue;
            };
            if let Some(index) = pack_index {
                update.new_stack.packs[index]
                    .record
                    .conflicts
                    .entry(name.clone())
                    .or_default()
                    .insert(id.clone());
            }
            conflict_ids.insert(id);
        }
    }
    let preexisting_rules =
        find_preexisting_rules(project, destination, [&base, &theirs], &known_preexisting);
    update_prompt_rules(project, destination, [&base, &theirs], &forced, &known_preexisting)?;

    let remaining_ids = collect_value_ids(project.get_file(&name).document()?);
    let mut preexisting = find_preexisting_values(documents, &known_preexisting, &conflict_ids);
    preexisting.retain(|id, _| remaining_ids.contains(id));
    preexisting.extend(find_preexisting_empty_arrays(documents, &known_preexisting));
    preexisting.extend(preexisting_rules);
    let their_ids = collect_value_ids(documents.theirs);
    for StackedPack { record, values } in &mut update.new_stack.packs {
        let has_key = |key: &KeyPath| {
            values
                .get(target)
                .is_some_and(|values| values.document.root().get_by_key(key).is_some())
        };
        record.preexisting.insert(
            name.clone(),
            preexisting.iter().filter(|(_, key)| has_key(key)).map(|(id, _)| id.clone()).collect(),
        );
        retain_ids(&mut record.preexisting, &name, |_| true);
        retain_ids(&mut record.conflicts, &name, |id| {
            remaining_ids.contains(id) && !their_ids.contains(id)
        });
        retain_ids(&mut record.accepted, &name, |id| {
            their_ids.contains(id)
                && !forced.contains_entry(id)
                && (!remaining_ids.contains(id) || !theirs.prompt_rules.is_empty())
        });
    }
    Ok(())
}

/// Keeps the IDs of the file `name` that satisfy `predicate`, and removes an empty set.
pub(super) fn retain_ids(
    ids_by_file: &mut IdsByFile,
    name: &str,
    predicate: impl Fn(&String) -> bool,
) {
    if let Some(mut ids) = ids_by_file.remove(name) {
        ids.retain(predicate);
        if !ids.is_empty() {
            ids_by_file.insert(name.to_owned(), ids);
        }
    }
}

/// Describes the local entry of `conflict` in the override `file_name`, which a forced update kept.
fn describe_similar_entry(file_name: &str, conflict: &Conflict, pack_label: &str) -> String {
    let entry = conflict.ours.as_ref().map(Node::to_string).unwrap_or_default();
    format!(
        "kept {} in `{}` of {file_name}: it is a local entry, similar but not equal to an entry of {pack_label}. Remove it if it is obsolete",
        truncate_text(&mask_secrets(&entry)),
        conflict.key,
    )
}

/// Returns the ID and key of each value that the project had before a pack added it.
///
/// That includes an entry which is only similar to a new entry of the pack, because a later update
/// could mistake it for a reworded pack entry. `known_preexisting` are the IDs in the old records,
/// and `conflict_ids` are the project's edits of a pack's values.
fn find_preexisting_values(
    Versions { ours, base, theirs }: Versions<&Document>,
    known_preexisting: &BTreeSet<String>,
    conflict_ids: &BTreeSet<String>,
) -> BTreeMap<String, KeyPath> {
    let base_ids = collect_value_ids(base);
    let their_ids = collect_value_ids(theirs);
    let mut added_leaves = collect_all_leaf_values(theirs);
    added_leaves.retain(|leaf| !base_ids.contains(&format_leaf_id(leaf)));

    let mut preexisting = BTreeMap::new();
    for (index, leaf) in collect_all_leaf_values(ours).iter().rev().enumerate() {
        let value_id = format_leaf_id(leaf);
        let resembles_added_entry = || {
            leaf.is_entry
                && index * added_leaves.len() < MAX_COMPARISONS
                && added_leaves
                    .iter()
                    .any(|added| added.key == leaf.key && is_similar(&added.value, &leaf.value))
        };
        let is_still_preexisting =
            known_preexisting.contains(&value_id) && theirs.root().get_by_key(&leaf.key).is_some();
        let is_local = !base_ids.contains(&value_id) && !conflict_ids.contains(&value_id);
        if is_still_preexisting
            || (is_local && (their_ids.contains(&value_id) || resembles_added_entry()))
        {
            preexisting.insert(value_id, leaf.key.clone());
        }
    }
    preexisting
}

/// Returns the IDs of the arrays that the pack adds to and that the project had written as `[]`, so
/// that removing the pack restores them.
fn find_preexisting_empty_arrays(
    Versions { ours, theirs, .. }: Versions<&Document>,
    known_preexisting: &BTreeSet<String>,
) -> Vec<(String, KeyPath)> {
    let empty_array = Node::from(Vec::new());
    let mut value_ids = Vec::new();
    for (key, _) in theirs.root().list_leaves(&KeyPath::default()) {
        let value_id = format_value_id(&key, &empty_array);
        if known_preexisting.contains(&value_id)
            || ours.root().get_by_key(&key) == Some(&empty_array)
        {
            value_ids.push((value_id, key));
        }
    }
    value_ids
}
