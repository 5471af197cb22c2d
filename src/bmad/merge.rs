//! BMad's merge algorithm. Each merged value keeps its layer and its span in that layer's file.

use std::{collections::HashMap, sync::Arc};

use crate::document::{Node, Value};

/// Merges `overrides` into `base`. Tables merge recursively, arrays merge by item key or are
/// concatenated, and any other value is replaced.
///
/// Returns the first item key on which the resolver of BMad 6.11 and later fails. The merge still
/// completes in that case, as it does in earlier releases.
pub fn merge_values(base: &mut Node, overrides: &Node) -> Option<Node> {
    match (&mut base.value, &overrides.value) {
        (Value::Table(members), Value::Table(override_members)) => {
            let members = Arc::make_mut(members);
            let mut first_invalid_key = None;
            for (name, value) in override_members.iter() {
                if let Some(member) = members.get_mut(name) {
                    let invalid_key = merge_values(member, value);
                    first_invalid_key = first_invalid_key.or(invalid_key);
                } else {
                    members.insert(name.clone(), value.clone());
                }
            }
            first_invalid_key
        }
        (Value::Array(entries), Value::Array(override_entries)) => {
            merge_arrays(Arc::make_mut(entries), override_entries)
        }
        _ => {
            *base = overrides.clone();
            None
        }
    }
}

/// Merges by `code` or `id` if every entry of both arrays has that field, and otherwise appends
/// `overrides`. Returns the first `code` or `id` that is not a non-empty string.
fn merge_arrays(entries: &mut Vec<Node>, overrides: &[Node]) -> Option<Node> {
    let all_entries = || entries.iter().chain(overrides);
    let is_in_every_entry = |field: &&str| all_entries().all(|entry| entry.get(field).is_some());
    let Some(key_field) = ["code", "id"].into_iter().find(is_in_every_entry) else {
        entries.extend_from_slice(overrides);
        return None;
    };
    let invalid_key = all_entries()
        .filter_map(|item| item.get(key_field))
        .find(|key| key.as_str().is_none_or(str::is_empty))
        .cloned();
    let format_key = |item: &Node| item.get(key_field).map(Node::to_string);
    let mut index_by_key: HashMap<_, _> =
        entries.iter().enumerate().map(|(index, item)| (format_key(item), index)).collect();
    for item in overrides {
        let index = *index_by_key.entry(format_key(item)).or_insert(entries.len());
        match entries.get_mut(index) {
            Some(existing) => *existing = item.clone(),
            None => entries.push(item.clone()),
        }
    }
    invalid_key
}
