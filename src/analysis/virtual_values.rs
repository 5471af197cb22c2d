//! Shows the values of an override as users manage them.

use std::hash::Hash;

use indexmap::{IndexMap, map::Entry};

use crate::{
    bmad::{FACTS_FIELD, KeyPathExt, METADATA, OverrideLayer, RULES_KEY, Target},
    document::{KeyPath, Node},
    edit::extract_virtual_fields,
    project::Project,
};

/// Returns `root`, an override of `target` in `layer`, with its rules and reviewers under their
/// virtual keys.
pub fn convert_override(
    project: &Project,
    target: &Target,
    layer: OverrideLayer,
    root: &Node,
) -> Node {
    // Most overrides have neither, and loading the schema of every target would be slow.
    let is_candidate = |name: &String| {
        name.ends_with("handoff")
            || METADATA.get_item_schema(name).is_some_and(|item| item.is_reviewer)
    };
    if !root.children().flat_map(Node::members).any(|(name, _)| is_candidate(name)) {
        return root.clone();
    }
    extract_virtual_fields(&project.get_stack(target), layer, root)
}

/// Combines each fact in `items` with the rule that has the same `get_id`, in the position of the
/// earlier one. `merge` receives the rule and the fact.
pub fn merge_facts_into_rules<T, Id: Hash + Eq>(
    items: Vec<T>,
    get_key: impl Fn(&T) -> &KeyPath,
    get_id: impl Fn(&T) -> Id,
    merge: impl Fn(&mut T, T),
) -> Vec<T> {
    let is_rule = |item: &T| *get_key(item) == *RULES_KEY;
    if !items.iter().any(is_rule) {
        return items;
    }
    // Any other item is identified by its index, so that it is never combined.
    let mut merged: IndexMap<Result<Id, usize>, T> = IndexMap::new();
    for (index, mut item) in items.into_iter().enumerate() {
        let is_fact = get_key(&item).to_short_string() == FACTS_FIELD;
        let id = if is_fact || is_rule(&item) { Ok(get_id(&item)) } else { Err(index) };
        match merged.entry(id) {
            Entry::Vacant(entry) => _ = entry.insert(item),
            Entry::Occupied(mut entry) => {
                if !is_fact {
                    item = entry.insert(item);
                }
                merge(entry.get_mut(), item);
            }
        }
    }
    merged.into_values().collect()
}
