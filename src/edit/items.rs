//! Edits items: tables with a `code` or `id`. BMad replaces an inherited item as a whole.

use super::{EditError, FieldAction, FieldChange, editor::LayerEditor};
use crate::{
    bmad::{FieldSchema, ItemSchema, NodeExt, SchemaNode},
    document::{Document, KeyPath, Node, NodePath, Table, ValueType},
    error::Result,
};

/// Changes one field of an item of the array `list`. The first `depth` segments of `change.key`
/// identify the item. An inherited item is first copied into the layer.
pub(super) fn change_item_field(
    editor: &LayerEditor,
    list: &FieldSchema,
    depth: usize,
    change: &FieldChange,
) -> Result<Document> {
    let key = &change.key;
    let item_key = key.prefix(depth);
    let (item_schema, code_field) = require_item_schema(list, key)?;
    let document = if editor.get_local(&item_key).is_some() {
        editor.document.clone()
    } else if let Some(inherited) = editor.get_inherited_value(&item_key) {
        write_item(editor, &item_key, inherited)?
    } else if change.action.writes_value() {
        write_item(editor, &item_key, &Node::from_iter([(code_field, item_key.name())]))?
    } else {
        return Err(editor.stack.build_unknown_field_error(&item_key));
    };
    let item_editor = LayerEditor { document: &document, inherited: None, ..*editor };
    let mut edited = item_editor.apply_change(change)?;

    if let FieldAction::Set(value) | FieldAction::Pin(value) = &change.action {
        let text = value.to_text();
        let changes_code = key[depth..] == [code_field] && text != item_key.name();
        if changes_code && editor.get_local(&item_key.parent().join(&text)).is_some() {
            let code = text.into_owned();
            return Err(EditError::DuplicateItemCode { layer: editor.layer, code }.into());
        }
        // The fields in `one_of` are mutually exclusive, so setting one removes the others.
        if item_schema.one_of.contains(&key[depth]) {
            let other_fields = item_schema.one_of.iter().filter(|name| **name != key[depth]);
            let paths: Vec<NodePath> =
                other_fields.map(|name| item_editor.resolve_path(&item_key.join(name))).collect();
            edited = edited.remove_values(&paths)?;
        }
    }

    let is_pin = matches!(change.action, FieldAction::Pin(_));
    if !is_pin && is_redundant_item(editor, &edited, &item_key) {
        return remove_item_keeping_comments(editor, &item_key);
    }
    Ok(edited)
}

/// Returns whether the item at `item_key` in `edited` equals the inherited item, and does not
/// override an earlier local item with the same code.
fn is_redundant_item(editor: &LayerEditor, edited: &Document, item_key: &KeyPath) -> bool {
    let local_items = editor.get_local_entries(&item_key.parent());
    let same_code_count =
        local_items.iter().filter(|item| item.code() == Some(item_key.name())).count();
    let edited_item = edited.root().get_by_key(item_key);
    same_code_count < 2
        && edited_item.is_some()
        && edited_item == editor.get_inherited_value(item_key)
}

/// Removes the item at `item_key` field by field, which keeps the comment lines between its fields.
fn remove_item_keeping_comments(editor: &LayerEditor, item_key: &KeyPath) -> Result<Document> {
    let item_path = editor.resolve_path(item_key);
    let fields = editor.get_local(item_key).into_iter().flat_map(Node::children_with_segments);
    let field_paths: Vec<NodePath> =
        fields.map(|(segment, _)| segment.appended_to(&item_path)).collect();
    editor.document.remove_values(&field_paths)?.remove_values(&[item_path])
}

/// Sets the whole item at `key` to the table `value`, which may omit the item's code.
pub(super) fn set_item(
    editor: &LayerEditor,
    list: &FieldSchema,
    key: &KeyPath,
    value: &Node,
) -> Result<Document> {
    let (_, code_field) = require_item_schema(list, key)?;
    let has_other_code =
        value.get(code_field).is_some_and(|code| code.as_str() != Some(key.name()));
    if value.value_type() != ValueType::Table || has_other_code {
        let code_field = code_field.to_owned();
        return Err(EditError::InvalidItem { key: key.clone(), code_field }.into());
    }
    let mut table = Table::from([(code_field.to_owned(), key.name().into())]);
    table.extend(value.members().map(|(name, member)| (name.clone(), member.clone())));
    let item = Node::from(table);
    if editor.get_inherited_value(key) == Some(&item) {
        editor.unset_value(key)
    } else {
        write_item(editor, key, &item)
    }
}

/// Appends `items` to the array at `key`, except those that the layer contains or inherits.
pub(super) fn add_items(
    editor: &LayerEditor,
    list: &FieldSchema,
    key: &KeyPath,
    items: &[Node],
) -> Result<Document> {
    let (_, code_field) = require_item_schema(list, key)?;
    let mut new_items: Vec<Node> = Vec::new();
    for item in items {
        let Some(code) = item.get_str(code_field) else {
            let code_field = code_field.to_owned();
            return Err(EditError::MissingItemCode { key: key.clone(), code_field }.into());
        };
        let item_key = key.join(code);
        let existing = editor
            .get_local(&item_key)
            .or_else(|| new_items.iter().find(|added| added.get_str(code_field) == Some(code)));
        match existing {
            Some(existing) if existing != item => {
                return Err(
                    EditError::ConflictingItem { layer: editor.layer, key: item_key }.into()
                );
            }
            None if editor.get_inherited_value(&item_key) != Some(item) => {
                new_items.push(item.clone())
            }
            _ => {}
        }
    }
    editor.document.append_elements(&editor.resolve_path(key), &new_items)
}

/// Sets the field that disables the item at `key`, as the item's schema defines it.
pub(super) fn disable_item(editor: &LayerEditor, key: &KeyPath) -> Result<Document> {
    let SchemaNode::Item { list, depth } = editor.stack.schema.look_up(key) else {
        return Err(EditError::NotAnItem { key: key.clone() }.into());
    };
    let marker = list.item_schema.as_ref().and_then(|schema| schema.disabled_marker.as_ref());
    let (Some((item_schema, code_field)), Some(marker)) = (list.get_keyed_item_schema(), marker)
    else {
        let target = editor.stack.target().clone();
        return Err(EditError::CannotDisable { target, field: list.name.to_string() }.into());
    };
    let Some(item) = editor.get_local_or_inherited(key) else {
        return Err(editor.stack.build_unknown_field_error(key));
    };
    if item_schema.is_disabled(item) {
        return Ok(editor.document.clone());
    }
    if marker.value.is_empty() && editor.get_local(key).is_none() {
        let stub = Node::from_iter([(code_field, key.name()), (&marker.field, "")]);
        return write_item(editor, key, &stub);
    }
    let set_field = |editor: &LayerEditor, name: &str, text: &str| {
        let change = FieldAction::Set(text.into()).for_key(&key.join(name));
        change_item_field(editor, list, depth, &change)
    };
    let disabled = set_field(editor, &marker.field, &marker.value)?;
    let Some(description) = item.get_str("description") else { return Ok(disabled) };
    // A menu still lists a disabled item, so its description must say that it is disabled.
    let editor = LayerEditor { document: &disabled, ..*editor };
    set_field(&editor, "description", &format!("(off) {description}"))
}

/// Replaces the local item at `key` with `item`, or appends `item` if there is none.
fn write_item(editor: &LayerEditor, key: &KeyPath, item: &Node) -> Result<Document> {
    if editor.get_local(key).is_some() {
        return editor.document.set_value(&editor.resolve_path(key), item);
    }
    editor.document.append_elements(&editor.resolve_path(&key.parent()), std::slice::from_ref(item))
}

/// Returns the schema of the items of `list` and the name of their code field. `key` is used in
/// the error.
fn require_item_schema<'a>(
    list: &'a FieldSchema,
    key: &KeyPath,
) -> Result<(&'a ItemSchema, &'a str)> {
    list.get_keyed_item_schema()
        .ok_or_else(|| EditError::NotInItemArray { key: key.clone() }.into())
}
