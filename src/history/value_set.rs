//! Compares versions of an override by their values.

use foldhash::HashSet;

use crate::{
    document::{Document, KeyPath, Node},
    merge::{is_similar, visit_leaf_values},
};

/// A scalar, an item or an array entry of an override, without its position.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct KeyedValue {
    /// For an entry, the key of its array.
    pub key: KeyPath,
    pub value: Node,
    pub is_entry: bool,
}

fn list_values(document: &Document) -> Vec<KeyedValue> {
    let mut values = Vec::new();
    visit_leaf_values(document.root(), &[], &KeyPath::default(), &mut |_, key, value, is_entry| {
        values.push(KeyedValue { key: key.clone(), value: value.clone(), is_entry });
    });
    values
}

/// Returns the values of `document` that are in none of `others`.
pub fn list_unique_values(document: &Document, others: &[&Document]) -> Vec<KeyedValue> {
    let other_values: HashSet<KeyedValue> =
        others.iter().flat_map(|other| list_values(other)).collect();
    list_values(document).into_iter().filter(|value| !other_values.contains(value)).collect()
}

/// Returns whether `old` and `new` both have values, and no value of `new` can be an edit of a
/// value in `old`. A scalar or an item counts as an edit if it has the same key. An array entry
/// must also have similar text.
pub fn is_unrelated_document(old: &Document, new: &Document) -> bool {
    let (old_values, new_values) = (list_values(old), list_values(new));
    if old_values.is_empty() || new_values.is_empty() {
        return false;
    }
    // The hash lookup handles the common case without comparing each pair.
    let old_value_set: HashSet<&KeyedValue> = old_values.iter().collect();
    if new_values.iter().any(|value| old_value_set.contains(value)) {
        return false;
    }
    let is_edit = |old: &KeyedValue, new: &KeyedValue| {
        old.key == new.key && (!old.is_entry || is_similar(&old.value, &new.value))
    };
    !old_values.iter().any(|old| new_values.iter().any(|new| is_edit(old, new)))
}
