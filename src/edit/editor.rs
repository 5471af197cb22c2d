//! Dispatches a [`FieldChange`] by action, and sets and unsets plain values.

use std::sync::Arc;

use super::{EditError, FieldAction, FieldChange, items, lists, paragraphs};
use crate::{
    bmad::{FieldSchema, LayerStack, NodeExt, OverrideLayer, SchemaNode, is_virtual_key},
    document::{Document, KeyPath, Node, NodePath, ValueType},
    edit::virtual_fields::expand_virtual_change,
    error::Result,
};

/// Returns the document of `layer` with `change` applied, or `None` if no value changes.
pub fn apply_change(
    stack: &LayerStack,
    layer: OverrideLayer,
    change: &FieldChange,
) -> Result<Option<Document>> {
    if is_virtual_key(&change.key) {
        return apply_virtual_change(stack, layer, change);
    }
    let document = stack.file(layer).document()?;
    let editor =
        LayerEditor { stack, layer, document, inherited: Some(stack.get_inherited_root(layer)) };
    let edited = editor.apply_field_change(change)?;
    Ok(if edited.root() == document.root() { None } else { Some(edited) })
}

/// Like [`apply_change`], for a change of a virtual field.
fn apply_virtual_change(
    stack: &LayerStack,
    layer: OverrideLayer,
    change: &FieldChange,
) -> Result<Option<Document>> {
    stack.file(layer).document()?;
    let mut stack = stack.clone();
    let mut edited = None;
    for real_change in expand_virtual_change(&stack, layer, change)? {
        if let Some(document) = apply_change(&stack, layer, &real_change)? {
            stack = stack.with_file(Arc::new(stack.file(layer).with_document(document.clone())));
            edited = Some(document);
        }
    }
    Ok(edited)
}

/// One layer's document and the values that it inherits. Each edit returns a new document.
#[derive(Clone, Copy)]
pub(super) struct LayerEditor<'a> {
    pub stack: &'a LayerStack,
    pub layer: OverrideLayer,
    pub document: &'a Document,
    /// The merge of the lower layers. `None` inside an item, whose fields are not inherited.
    pub inherited: Option<&'a Node>,
}

impl<'a> LayerEditor<'a> {
    pub fn get_local(&self, key: &[String]) -> Option<&'a Node> {
        self.document.root().get_by_key(key)
    }

    pub fn get_inherited_value(&self, key: &[String]) -> Option<&'a Node> {
        self.inherited?.get_by_key(key)
    }

    pub fn get_local_or_inherited(&self, key: &[String]) -> Option<&'a Node> {
        self.get_local(key).or_else(|| self.get_inherited_value(key))
    }

    pub fn get_local_entries(&self, key: &[String]) -> &'a [Node] {
        self.get_local(key).map_or(&[], Node::elements)
    }

    pub fn get_inherited_entries(&self, key: &[String]) -> &'a [Node] {
        self.get_inherited_value(key).map_or(&[], Node::elements)
    }

    /// Returns the path of `key` in the document, where an item's code becomes its index.
    pub fn resolve_path(&self, key: &[String]) -> NodePath {
        self.document.root().resolve_path(key)
    }

    /// Applies `change` to a field, an item or a field of an item.
    pub fn apply_field_change(&self, change: &FieldChange) -> Result<Document> {
        match self.stack.schema.look_up(&change.key) {
            SchemaNode::ItemField { list, depth, .. } if !list.is_roster() => {
                items::change_item_field(self, list, depth, change)
            }
            _ => self.apply_change(change),
        }
    }

    /// Applies `change` at its key, without first copying an inherited item into the layer.
    pub fn apply_change(&self, change: &FieldChange) -> Result<Document> {
        let key = &change.key;
        let field = self.stack.schema.look_up(key).field();
        let has_paragraphs = field.is_some_and(|field| field.is_handoff || field.is_text_hook);
        match &change.action {
            FieldAction::Add(values) if has_paragraphs => {
                paragraphs::add_paragraphs(self, key, values)
            }
            FieldAction::Remove(values) if has_paragraphs => {
                paragraphs::remove_paragraphs(self, key, values)
            }
            FieldAction::Set(value) => self.set_value(key, value),
            // Without inherited values, `set_value` never treats `value` as redundant.
            FieldAction::Pin(value) => Self { inherited: None, ..*self }.set_value(key, value),
            FieldAction::Unset => self.unset_value(key),
            FieldAction::Add(entries) => lists::add_entries(self, key, entries),
            FieldAction::Remove(entries) => lists::remove_entries(self, key, entries),
            FieldAction::Replace { old, new } => lists::replace_entry(self, key, old, new),
            FieldAction::Shift { entry, direction } => {
                lists::shift_entry(self, key, entry, *direction)
            }
            FieldAction::Disable => items::disable_item(self, key),
        }
    }

    /// Sets `key` to `value`, or unsets it if `value` equals the inherited value.
    pub fn set_value(&self, key: &KeyPath, value: &Node) -> Result<Document> {
        let schema = &self.stack.schema;
        match schema.look_up(key) {
            SchemaNode::Field(field) if field.is_read_only => {
                let alternative = schema.describe_read_only_alternative(field);
                Err(EditError::ReadOnlyField { key: key.clone(), alternative }.into())
            }
            SchemaNode::Field(field)
                if field.value_type == ValueType::Array && !field.is_string_or_list =>
            {
                Err(EditError::SetOnArray { key: key.clone() }.into())
            }
            SchemaNode::Table
            | SchemaNode::Field(&FieldSchema { value_type: ValueType::Table, .. }) => {
                Err(EditError::SetOnTable { key: key.clone() }.into())
            }
            SchemaNode::Item { list, .. } if !list.is_roster() => {
                items::set_item(self, list, key, value)
            }
            // Installer answers differ between users, so `config` keeps a value that equals the
            // inherited value.
            _ if !schema.is_config() && self.get_inherited_value(key) == Some(value) => {
                self.unset_value(key)
            }
            _ => self.document.set_value(&self.resolve_path(key), value),
        }
    }

    pub fn unset_value(&self, key: &KeyPath) -> Result<Document> {
        let is_item = matches!(self.stack.schema.look_up(key), SchemaNode::Item { .. });
        let exists = self.stack.merged().get_by_key(key).is_some() || self.get_local(key).is_some();
        if is_item && !exists {
            return Err(self.stack.build_unknown_field_error(key));
        }
        // A file may have several items with the same code. All are removed, because otherwise an
        // earlier item would take effect.
        let parent_key = key.parent();
        let mut paths = Vec::new();
        for (segment, item) in
            self.get_local(&parent_key).into_iter().flat_map(Node::children_with_segments)
        {
            if segment.name().is_none() && item.code() == Some(key.name()) {
                paths.push(segment.appended_to(&self.resolve_path(&parent_key)));
            }
        }
        paths.push(self.resolve_path(key));
        self.document.remove_values(&paths)
    }
}
