//! Edits a skill's own `customize.toml`, from which values can also be removed.

use crate::{
    bmad::{LayerStack, NodeExt, OverrideLayer},
    document::{Document, KeyPath, Node, ValueType},
    edit::{
        change::{FieldAction, FieldChange},
        editor::LayerEditor,
        error::EditError,
    },
    error::Result,
    text::find_nearest_name,
};

/// Returns `defaults`, the `customize.toml` of the target of `stack`, with `change` applied.
pub fn change_defaults(
    stack: &LayerStack,
    defaults: &Document,
    change: &FieldChange,
) -> Result<Document> {
    let editor =
        LayerEditor { stack, layer: OverrideLayer::Team, document: defaults, inherited: None };
    if let FieldAction::Remove(entries) = &change.action {
        ensure_entries_exist(&editor, &change.key, entries)?;
    }
    restore_empty_arrays(defaults, editor.apply_field_change(change)?)
}

/// Fails unless the default array at `key` has each of `entries`, which may be item codes.
fn ensure_entries_exist(editor: &LayerEditor, key: &KeyPath, entries: &[Node]) -> Result<()> {
    let Some(array) = editor.get_local(key) else { return Ok(()) };
    if array.value_type() != ValueType::Array {
        return Ok(());
    }
    for entry in entries {
        let text = entry.to_text();
        if array.elements().iter().any(|other| other == entry || other.code() == Some(&text)) {
            continue;
        }
        let names = array.elements().iter().filter_map(|other| other.as_str().or(other.code()));
        let suggestion = find_nearest_name(&text, names).map(str::to_owned);
        let (key, entry) = (key.clone(), text.into_owned());
        return Err(EditError::DefaultEntryNotFound { key, entry, suggestion }.into());
    }
    Ok(())
}

/// Adds an empty array to `edited` for each array of `original` that it is missing. An edit removes
/// an array with its last entry, but a skill must still declare the field.
pub fn restore_empty_arrays(original: &Document, edited: Document) -> Result<Document> {
    let empty_array = Node::from(Vec::new());
    let mut values = Vec::new();
    for (key, value) in original.root().list_leaves(&KeyPath::default()) {
        if value.value_type() == ValueType::Array && edited.root().get_by_key(&key).is_none() {
            values.push((edited.root().resolve_path(&key), &empty_array));
        }
    }
    edited.set_values(&values)
}
