//! Edits arrays. BMad appends an override's entries to the inherited entries, and never removes an
//! entry.

use foldhash::{HashMap, HashSet};

use super::{Direction, EditError, editor::LayerEditor, items::add_items};
use crate::{
    bmad::NodeExt,
    document::{Document, KeyPath, Node, NodePath, PathSegment, ValueType},
    error::{Error, Result},
    text::{find_nearest_name, is_blank},
};

/// Appends `entries` to the array at `key`, except those that the layer contains or inherits.
pub(super) fn add_entries(
    editor: &LayerEditor,
    key: &KeyPath,
    entries: &[Node],
) -> Result<Document> {
    let field = editor.stack.schema.look_up(key).field();
    if let Some(field) = field
        && field.get_keyed_item_schema().is_some()
    {
        return add_items(editor, field, key, entries);
    }
    let current = editor.get_local_or_inherited(key);
    let accepts_string = field.is_some_and(|field| field.is_string_or_list);
    if let Some(actual) = field.map(|field| field.value_type).or(current.map(Node::value_type))
        && actual != ValueType::Array
        && !accepts_string
    {
        return Err(EditError::NotAnArray { key: key.clone(), actual }.into());
    }

    // An array replaces a string instead of extending it, so the string becomes the first entry.
    let is_string =
        accepts_string && current.is_some_and(|node| node.value_type() == ValueType::String);
    let first_entry = match current {
        Some(string) if is_string && !is_blank(&string.to_text()) => Some(string),
        _ => None,
    };
    let inherited_entries = editor.get_inherited_entries(key);
    let mut missing: HashSet<&Node> = entries.iter().collect();
    for entry in editor.get_local_entries(key).iter().chain(inherited_entries).chain(first_entry) {
        missing.remove(entry);
    }
    let new_entries: Vec<Node> =
        entries.iter().filter(|entry| missing.remove(entry)).cloned().collect();

    // A local string overrides the inherited array, whose entries load again once the local value is
    // an array.
    let adds_overridden_entry = editor.get_local(key).is_some()
        && entries.iter().any(|entry| inherited_entries.contains(entry));
    let path = editor.resolve_path(key);
    if is_string && (adds_overridden_entry || !new_entries.is_empty()) {
        let all_entries: Vec<Node> = first_entry.cloned().into_iter().chain(new_entries).collect();
        return editor.document.set_value(&path, &all_entries.into());
    }
    editor.document.append_elements(&path, &new_entries)
}

/// Removes `entries` from the local array at `key`. An item may be given by its code.
pub(super) fn remove_entries(
    editor: &LayerEditor,
    key: &KeyPath,
    entries: &[Node],
) -> Result<Document> {
    if entries.len() == 1 && editor.get_local(key) == entries.first() {
        return editor.unset_value(key);
    }
    let array_path = editor.resolve_path(key);
    let mut paths = Vec::new();
    let mut is_found: HashMap<&Node, bool> = entries.iter().map(|entry| (entry, false)).collect();
    for (index, entry) in editor.get_local_entries(key).iter().enumerate() {
        let code = entry.code().map(Node::from);
        for identifier in [entry].into_iter().chain(&code) {
            if let Some(is_found) = is_found.get_mut(identifier) {
                *is_found = true;
                paths.push(PathSegment::Index(index).appended_to(&array_path));
            }
        }
    }
    if let Some(missing) = entries.iter().find(|entry| !is_found[entry]) {
        return Err(build_missing_entry_error(editor, key, missing));
    }
    let edited = editor.document.remove_values(&paths)?;
    // `add_entries` copies an inherited string into the array. That copy is redundant if it is the
    // only entry.
    if let Some([only_entry]) = edited.root().get_by_key(key).map(Node::elements)
        && Some(only_entry) == editor.get_inherited_value(key)
    {
        return edited.remove_values(&[PathSegment::Index(0).appended_to(&array_path)]);
    }
    Ok(edited)
}

/// Replaces every local occurrence of `old` in the array at `key` with `new`, or adds `new` if
/// there is none.
pub(super) fn replace_entry(
    editor: &LayerEditor,
    key: &KeyPath,
    old: &Node,
    new: &Node,
) -> Result<Document> {
    // A hook may be an array in one target and a single string in another.
    if editor.get_local(key) == Some(old) {
        return editor.set_value(key, new);
    }
    let array_path = editor.resolve_path(key);
    let children = editor.get_local(key).into_iter().flat_map(Node::children_with_segments);
    let paths: Vec<NodePath> = children
        .filter(|(_, entry)| *entry == old)
        .map(|(segment, _)| segment.appended_to(&array_path))
        .collect();
    if paths.is_empty() {
        return add_entries(editor, key, std::slice::from_ref(new));
    }
    let contains_new = editor.get_local_entries(key).contains(new)
        || editor.get_inherited_entries(key).contains(new);
    if contains_new && old != new {
        return editor.document.remove_values(&paths);
    }
    let replacements: Vec<(NodePath, &Node)> = paths.into_iter().map(|path| (path, new)).collect();
    editor.document.set_values(&replacements)
}

/// Moves the local `entry` past the next movable entry in `direction`.
pub(super) fn shift_entry(
    editor: &LayerEditor,
    key: &KeyPath,
    entry: &Node,
    direction: Direction,
) -> Result<Document> {
    let entries = editor.get_local_entries(key);
    let Some(index) = entries.iter().position(|local| local == entry) else {
        return Err(build_missing_entry_error(editor, key, entry));
    };
    // BMad loads an item that replaces an inherited item at the inherited item's position.
    let has_fixed_position = |item: &Node| {
        item.code().is_some_and(|code| editor.get_inherited_value(&key.join(code)).is_some())
    };
    if has_fixed_position(entry) {
        return Err(EditError::FixedItemPosition { key: key.clone() }.into());
    }
    let is_movable = |&other: &usize| !has_fixed_position(&entries[other]);
    let swap_indices: Vec<usize> = match direction {
        Direction::Down => {
            let destination = (index + 1..entries.len()).find(is_movable).unwrap_or(index);
            (index..destination).collect()
        }
        Direction::Up => {
            let destination = (0..index).rfind(is_movable).unwrap_or(index);
            (destination..index).rev().collect()
        }
    };
    let array_path = editor.resolve_path(key);
    let mut document = editor.document.clone();
    for swap_index in swap_indices {
        document = document.swap_with_next(&array_path, swap_index)?;
    }
    Ok(document)
}

/// Returns the error for an `entry` that is not in the local array at `key`. It names the layer
/// that contains the entry, if there is one.
fn build_missing_entry_error(editor: &LayerEditor, key: &KeyPath, entry: &Node) -> Error {
    let text = entry.to_text().into_owned();
    let merged_entries = editor.stack.merged().get_by_key(key).map_or(&[][..], Node::elements);
    let mut loaded_entries = editor.get_inherited_entries(key).iter().chain(merged_entries);
    match loaded_entries.find(|other| *other == entry || other.code() == Some(&text)) {
        Some(found) if found.layer() < editor.layer.into() => build_inherited_entry_error(found),
        Some(found) => EditError::EntryInOtherLayer {
            entry: text,
            actual: found.layer(),
            expected: editor.layer,
        }
        .into(),
        None => {
            let local_entries = editor.get_local_entries(key).iter();
            let candidates = local_entries.filter_map(|local| local.as_str().or(local.code()));
            let suggestion = find_nearest_name(&text, candidates).map(str::to_owned);
            let layer = editor.layer;
            EditError::EntryNotFound { key: key.clone(), entry: text, layer, suggestion }.into()
        }
    }
}

/// Returns the error for an attempt to change or remove `entry`, which a lower layer defines.
pub fn build_inherited_entry_error(entry: &Node) -> Error {
    let name = entry.code().map_or_else(|| entry.to_text().into_owned(), str::to_owned);
    let is_item = entry.code().is_some();
    EditError::InheritedEntry { entry: name, layer: entry.layer(), is_item }.into()
}
