//! Converts between the virtual fields `rules` and `reviewers`, and the real fields of an override.

use std::sync::Arc;

use indexmap::IndexSet;

use crate::{
    bmad::{
        LayerStack, NodeExt, OverrideLayer, REVIEWERS_KEY, RULES_KEY, TargetSchema, VIRTUAL_TABLE,
    },
    document::{KeyPath, Node, Table, Value},
    edit::change::FieldChange,
    error::Result,
};

mod reviewers;
mod rules;

pub use reviewers::parse_reviewer;
pub(super) use rules::reword_prompt_rules;
pub use rules::{
    find_missing_team_rules, format_rule_paragraph, is_user_prompt_rebased, parse_rule_paragraph,
    rebase_user_prompt,
};

/// Returns the changes of real fields that make `change`, a change of a virtual field, in `layer`.
pub fn expand_virtual_change(
    stack: &LayerStack,
    layer: OverrideLayer,
    change: &FieldChange,
) -> Result<Vec<FieldChange>> {
    if !stack.schema.look_up(&change.key).is_known() {
        return Err(stack.build_unknown_field_error(&change.key));
    }
    if change.key == *RULES_KEY {
        rules::expand_rule_change(stack, layer, &change.action)
    } else {
        reviewers::expand_reviewer_change(stack, layer, change)
    }
}

/// Returns `root`, an override in `layer` of the target of `stack`, with its rules and reviewers
/// under their virtual keys. A prompt that consists of the inherited text and rules is omitted. The
/// facts stay, including those that are also rules.
pub fn extract_virtual_fields(stack: &LayerStack, layer: OverrideLayer, root: &Node) -> Node {
    let mut root = root.clone();
    let mut virtual_fields = Table::new();
    if let Some((key, prompt)) = rules::split_handoff(stack, layer, &root) {
        if prompt.has_only_rules {
            replace_field(&mut root, key, None);
        }
        if !prompt.rules.is_empty() {
            virtual_fields.insert(RULES_KEY.name().to_owned(), prompt.rules.into());
        }
    }

    let mut reviewers = IndexSet::new();
    for (key, _) in stack.schema.list_reviewer_arrays() {
        let Some(array) = root.get_by_key(key).filter(|array| !array.is_empty()) else { continue };
        let mut other_items = Vec::new();
        for item in array.elements() {
            match parse_reviewer(&stack.schema, key, item) {
                Some(reviewer) => _ = reviewers.insert(reviewer),
                None => other_items.push(item.clone()),
            }
        }
        replace_field(
            &mut root,
            key,
            if other_items.is_empty() { None } else { Some(other_items.into()) },
        );
    }
    if !reviewers.is_empty() {
        virtual_fields.insert(REVIEWERS_KEY.name().to_owned(), Vec::from_iter(reviewers).into());
    }
    if !virtual_fields.is_empty() {
        replace_field(&mut root, &[VIRTUAL_TABLE.to_owned()], Some(virtual_fields.into()));
    }
    root
}

/// Sets `key` under the table `node` to `value`, or removes it if `value` is `None`.
fn replace_field(node: &mut Node, key: &[String], value: Option<Node>) {
    let Value::Table(table) = &mut node.value else { return };
    let table = Arc::make_mut(table);
    match (key, value) {
        ([name], Some(value)) => _ = table.insert(name.clone(), value),
        ([name], None) => _ = table.shift_remove(name),
        ([name, rest @ ..], value) => {
            if let Some(member) = table.get_mut(name) {
                replace_field(member, rest, value);
                if member.is_empty() {
                    table.shift_remove(name);
                }
            }
        }
        ([], _) => {}
    }
}

/// Returns the value of `key` in `stack`, merged through `layer`. `key` may be a virtual reviewer.
pub fn get_merged_value(stack: &LayerStack, layer: OverrideLayer, key: &KeyPath) -> Option<Node> {
    let merged = stack.merged_through(layer);
    if key.parent() != *REVIEWERS_KEY {
        return merged.get_by_key(key).cloned();
    }
    let mut arrays = stack.schema.list_reviewer_arrays();
    arrays.find_map(|(array_key, _)| {
        parse_reviewer(&stack.schema, array_key, merged.get_by_key(&array_key.join(key.name()))?)
    })
}

/// Returns the real keys in which the target of `schema` stores `key`, which may be virtual.
pub fn list_real_keys(schema: &TargetSchema, key: &KeyPath) -> Vec<KeyPath> {
    if *key == *RULES_KEY {
        schema.find_facts_key().into_iter().chain(schema.find_handoff_key()).cloned().collect()
    } else if key.starts_with(&REVIEWERS_KEY) {
        let arrays = schema.list_reviewer_arrays();
        arrays
            .map(|(array_key, _)| array_key.iter().chain(&key[REVIEWERS_KEY.len()..]).collect())
            .collect()
    } else {
        vec![key.clone()]
    }
}
