//! Groups identical changes to several overrides, so that each is described once.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use crate::{
    analysis::{convert_override, merge_facts_into_rules},
    bmad::{KeyPathExt, METADATA, NodeExt, OverrideId, OverrideLayer, SourceFile, Target},
    document::{KeyPath, Node, ValueType},
    draft::{Draft, MoveValue, Operation},
    edit::FieldAction,
    merge::match_entries,
    preview::scope::is_roster_change_of_patch,
    project::Project,
};

/// The maximum number of additions to, or removals from, one array that are listed separately.
const MAX_SEPARATE_CHANGES: usize = 3;

/// One change to one value, with every target that has it. If `removed` and `added` are both
/// empty, the change reorders an array.
pub struct GroupedChange {
    pub key: KeyPath,
    pub layer: OverrideLayer,
    /// Whether `removed` and `added` are entries of the array at `key`.
    pub is_list: bool,
    pub removed: Vec<Node>,
    pub added: Vec<Node>,
    pub targets: Vec<Target>,
    /// Whether `added` was removed from the other layer.
    pub is_move: bool,
}

/// Identifies a change regardless of its target.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ChangeId {
    layer: OverrideLayer,
    short_key: String,
    removed: String,
    added: String,
}

/// The old and the new version of one array entry. If both are `None`, the array was reordered.
#[derive(Debug, PartialEq)]
struct EntryChange<'a> {
    old: Option<&'a Node>,
    new: Option<&'a Node>,
}

impl GroupedChange {
    /// Returns whether the added value is a disabled item.
    pub fn disables_item(&self, project: &Project) -> bool {
        let schema = project.install.get_schema(&self.targets[0]);
        let array_key = self.key.parent();
        let item_schema = match schema.look_up(&array_key).field() {
            Some(field) => field.item_schema.as_ref(),
            // If the skill is not installed, the array may still be listed in `METADATA`.
            None => METADATA.get_item_schema(array_key.name()),
        };
        self.added.first().zip(item_schema).is_some_and(|(item, schema)| schema.is_disabled(item))
    }

    /// Returns the operations that revert this change in `project`.
    pub fn build_revert_operations(&self, project: &Project) -> Vec<Operation> {
        let mut operations = Vec::new();
        for target in &self.targets {
            let key = project
                .install
                .get_schema(target)
                .find_equivalent_key(&self.key)
                .unwrap_or_else(|| self.key.clone());
            let action = match (self.is_list, &self.removed[..], &self.added[..]) {
                _ if self.is_move => {
                    let entry = self.added.first().filter(|_| self.is_list).cloned();
                    operations.push(Operation::Move(MoveValue {
                        target: target.clone(),
                        key,
                        entry,
                        to: self.layer.other(),
                        force: false,
                    }));
                    continue;
                }
                (_, [], []) => continue,
                (true, [], added) => FieldAction::Remove(added.to_vec()),
                (true, [old], [new]) => FieldAction::Replace { old: new.clone(), new: old.clone() },
                (true, removed, _) => FieldAction::Add(removed.to_vec()),
                (false, [], _) => FieldAction::Unset,
                (false, [old, ..], _) => FieldAction::Pin(old.clone()),
            };
            operations.push(
                Operation::change_field(target, self.layer, action.for_key(&key)).into_forced(),
            );
        }
        operations
    }

    fn to_id(&self) -> ChangeId {
        ChangeId {
            layer: self.layer,
            short_key: self.key.to_short_string(),
            removed: Node::from(self.removed.clone()).to_string(),
            added: Node::from(self.added.clone()).to_string(),
        }
    }
}

/// Groups the changes in `files`, each of which is a file name with its old and new version. The
/// two `projects` provide the values that each version inherits. Files that are not overrides, or
/// that do not parse, are ignored.
pub fn group_changes<'a>(
    projects: [&Project; 2],
    files: impl IntoIterator<Item = (&'a str, [&'a SourceFile; 2])>,
) -> Vec<GroupedChange> {
    let mut changes: IndexMap<ChangeId, GroupedChange> = IndexMap::new();
    for (name, [before, after]) in files {
        let Some(OverrideId { target, layer }) = OverrideId::from_file_name(name) else { continue };
        let (Ok(before), Ok(after)) = (before.parsed(), after.parsed()) else { continue };
        let before = convert_override(projects[0], &target, layer, before.root());
        let after = convert_override(projects[1], &target, layer, after.root());
        for change in diff_roots(&before, &after, layer) {
            let targets = &mut changes.entry(change.to_id()).or_insert(change).targets;
            if targets.last() != Some(&target) {
                targets.push(target.clone());
            }
        }
    }
    let changes = merge_facts_into_rules(
        changes.into_values().collect(),
        |change| &change.key,
        |change| ChangeId { short_key: String::new(), ..change.to_id() },
        |rule, fact| {
            let targets =
                IndexSet::<Target>::from_iter([fact.targets, rule.targets.clone()].concat());
            rule.targets = Vec::from_iter(targets);
        },
    );
    combine_moves(changes.into_iter().map(|change| (change.to_id(), change)).collect())
}

/// Groups the changes in `draft`, except those that only repeat a migration, a fork or a patch.
pub fn group_draft_changes(draft: &Draft) -> Vec<GroupedChange> {
    let project = draft.project();
    let file_names = project.list_changed_files().map(|(name, _)| name);
    let mut changes = group_changes_between(draft.saved_project(), project, file_names);
    changes.retain(|change| !is_roster_change_of_patch(draft, &change.key));
    exclude_migrated_removals(project, changes)
}

/// Groups the changes between `before` and `after` in the files `names` of `_bmad/custom/`.
pub fn group_changes_between<'a>(
    before: &Project,
    after: &Project,
    names: impl Iterator<Item = &'a str>,
) -> Vec<GroupedChange> {
    let versions: Vec<_> =
        names.map(|name| (name, before.get_file(name), after.get_file(name))).collect();
    group_changes(
        [before, after],
        versions.iter().map(|(name, before, after)| (*name, [&**before, &**after])),
    )
}

/// Marks each addition in `changes` as a move if the same targets remove the value from the other
/// layer, and omits that removal.
fn combine_moves(mut changes: IndexMap<ChangeId, GroupedChange>) -> Vec<GroupedChange> {
    let mut removal_ids = HashSet::new();
    for index in 0..changes.len() {
        let change = &changes[index];
        if !change.removed.is_empty() || change.added.is_empty() {
            continue;
        }
        let ChangeId { layer, short_key, removed, added } = change.to_id();
        let removal_id =
            ChangeId { layer: layer.other(), short_key, removed: added, added: removed };
        if changes.get(&removal_id).is_some_and(|removal| removal.targets == change.targets) {
            changes[index].is_move = true;
            removal_ids.insert(removal_id);
        }
    }
    changes.retain(|id, _| !removal_ids.contains(id));
    changes.into_values().collect()
}

/// Returns a change, without targets, for each value, entry and item that differs between `before`
/// and `after`.
fn diff_roots(before: &Node, after: &Node, layer: OverrideLayer) -> Vec<GroupedChange> {
    let root_key = KeyPath::default();
    let old_values: IndexMap<KeyPath, &Node> = before.list_leaves(&root_key).into_iter().collect();
    let new_values: IndexMap<KeyPath, &Node> = after.list_leaves(&root_key).into_iter().collect();
    let removed_keys = old_values.keys().filter(|key| !new_values.contains_key(*key));
    let mut changes = Vec::new();
    for key in new_values.keys().chain(removed_keys) {
        let (old, new) = (old_values.get(key).copied(), new_values.get(key).copied());
        if old == new {
            continue;
        }
        let is_array =
            old.into_iter().chain(new).any(|value| value.value_type() == ValueType::Array);
        let entry_changes = if is_array {
            diff_entries(as_entries(old), as_entries(new))
        } else {
            vec![EntryChange { old, new }]
        };
        for EntryChange { old, new } in entry_changes {
            let item_code = if is_array { old.or(new).and_then(Node::code) } else { None };
            changes.push(GroupedChange {
                key: item_code.map_or_else(|| key.clone(), |code| key.join(code)),
                layer,
                is_list: is_array && item_code.is_none(),
                removed: Vec::from_iter(old.cloned()),
                added: Vec::from_iter(new.cloned()),
                targets: Vec::new(),
                is_move: false,
            });
        }
    }
    changes
}

/// Returns the entries of the array `value`. Any other value counts as one entry, because a hook
/// may change between a string and an array.
fn as_entries(value: Option<&Node>) -> &[Node] {
    match value {
        Some(array) if array.value_type() == ValueType::Array => array.elements(),
        Some(value) => std::slice::from_ref(value),
        None => &[],
    }
}

/// Returns the changed and removed entries of `old`, then the added entries of `new`, and then one
/// empty change if the remaining entries were reordered.
fn diff_entries<'a>(old: &'a [Node], new: &'a [Node]) -> Vec<EntryChange<'a>> {
    let prefix_length = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[prefix_length..], &new[prefix_length..]);
    let suffix_length =
        old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[..old.len() - suffix_length], &new[..new.len() - suffix_length]);

    let new_indices: Vec<Option<usize>> =
        match_entries(old, new, |_| true).into_iter().map(|found| Some(found?.index())).collect();
    let mut changes = Vec::new();
    for (old_entry, new_index) in old.iter().zip(&new_indices) {
        let new_entry = new_index.map(|index| &new[index]);
        if new_entry != Some(old_entry) {
            changes.push(EntryChange { old: Some(old_entry), new: new_entry });
        }
    }
    let matched_indices: HashSet<usize> = new_indices.iter().flatten().copied().collect();
    for (index, new_entry) in new.iter().enumerate() {
        if !matched_indices.contains(&index) {
            changes.push(EntryChange { old: None, new: Some(new_entry) });
        }
    }
    if !new_indices.iter().flatten().is_sorted() {
        changes.push(EntryChange { old: None, new: None });
    }
    changes
}

/// Returns `changes` without the removals from renamed skills whose value another change adds.
pub fn exclude_migrated_removals(
    project: &Project,
    mut changes: Vec<GroupedChange>,
) -> Vec<GroupedChange> {
    let added_texts: Vec<String> = changes
        .iter()
        .flat_map(|change| &change.added)
        .map(|value| value.to_text().into())
        .collect();
    let is_added_elsewhere =
        |value: &Node| added_texts.iter().any(|text| text.contains(&*value.to_text()));
    let is_migrated = |change: &GroupedChange| {
        change.added.is_empty()
            && change.targets.iter().all(|target| project.install.get_new_name(target).is_some())
            && change.removed.iter().any(is_added_elsewhere)
    };
    changes.retain(|change| !is_migrated(change));
    changes
}

/// Combines the `changes` of the same kind to the same array into a single change, if there are
/// more than `MAX_SEPARATE_CHANGES`.
pub fn collapse_list_changes(changes: Vec<GroupedChange>) -> Vec<GroupedChange> {
    let mut groups: IndexMap<_, Vec<GroupedChange>> = IndexMap::new();
    for change in changes {
        let location = (change.layer, change.key.clone(), change.targets.clone());
        let kind = (change.is_move, change.removed.len(), change.added.len());
        groups.entry((location, kind)).or_default().push(change);
    }
    let mut collapsed = Vec::new();
    for mut group in groups.into_values() {
        if group.len() > MAX_SEPARATE_CHANGES {
            for change in group.split_off(1) {
                group[0].removed.extend(change.removed);
                group[0].added.extend(change.added);
            }
        }
        collapsed.extend(group);
    }
    collapsed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn diff_entries_reports_replacement_addition_and_reorder() {
        let parse_entries = |text: &str| text.split(' ').map(Node::from).collect::<Vec<_>>();
        for (old, new, expected) in [
            ("a b", "a b c", vec![(None, Some("c"))]),
            ("a b c", "a c", vec![(Some("b"), None)]),
            ("a b c", "a x c", vec![(Some("b"), Some("x"))]),
            ("a b", "b a", vec![(None, None)]),
        ] {
            let (old, new) = (parse_entries(old), parse_entries(new));
            let actual: Vec<_> = diff_entries(&old, &new)
                .iter()
                .map(|change| {
                    (change.old.and_then(Node::as_str), change.new.and_then(Node::as_str))
                })
                .collect();
            assert_eq!(actual, expected);
        }
    }
}
