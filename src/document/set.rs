//! Sets any number of values in at most four passes over the document.

use std::borrow::Cow;

use super::{
    Document, Node, NodePath, PathSegment, Splice, ValueType,
    format::{QuoteStyle, format_element, format_multiline},
    insert_keys::insert_keys,
};
use crate::error::Result;

pub(super) fn set_values(document: &Document, values: &[(NodePath, &Node)]) -> Result<Document> {
    let mut passes = SetPasses::default();
    for (path, value) in values {
        passes.add_value(&document.root, path, value);
    }
    let mut document = Cow::Borrowed(document);
    if !passes.replacements.is_empty() {
        document = Cow::Owned(replace_inline_values(&document, &passes.replacements)?);
    }
    if !passes.replaced_sections.is_empty() {
        document = Cow::Owned(document.remove_values(&passes.replaced_sections)?);
    }
    if !passes.new_keys.is_empty() {
        document = Cow::Owned(insert_keys(&document, &passes.new_keys)?);
    }
    if !passes.obsolete_keys.is_empty() {
        document = Cow::Owned(document.remove_values(&passes.obsolete_keys)?);
    }
    Ok(document.into_owned())
}

/// The input of each pass, in the order of the passes.
#[derive(Default)]
struct SetPasses<'a> {
    /// The new values for existing inline values.
    replacements: Vec<(NodePath, &'a Node)>,
    /// The sections to remove, because their new value is inserted as a new key.
    replaced_sections: Vec<NodePath>,
    new_keys: Vec<(NodePath, &'a Node)>,
    /// The members of an existing table that its new value does not have.
    obsolete_keys: Vec<NodePath>,
}

impl<'a> SetPasses<'a> {
    /// Assigns `value` to a pass, depending on the current value at `path` in `root`.
    fn add_value(&mut self, root: &Node, path: &[PathSegment], value: &'a Node) {
        match root.get_by_path(path) {
            None => self.new_keys.push((path.to_vec(), value)),
            Some(old) if old == value => {}
            Some(old) if old.is_inline() => self.replacements.push((path.to_vec(), value)),
            Some(old)
                if old.value_type() == ValueType::Table
                    && value.value_type() == ValueType::Table =>
            {
                for (name, _) in old.members().filter(|(name, _)| value.get(name).is_none()) {
                    self.obsolete_keys.push(PathSegment::Name(name.clone()).appended_to(path));
                }
                for (segment, member) in value.children_with_segments() {
                    self.add_value(root, &segment.appended_to(path), member);
                }
            }
            Some(_) => {
                self.replaced_sections.push(path.to_vec());
                self.new_keys.push((path.to_vec(), value));
            }
        }
    }
}

/// Replaces the inline value at each path in `values`, and keeps its quote style.
fn replace_inline_values(document: &Document, values: &[(NodePath, &Node)]) -> Result<Document> {
    let mut expected = document.root.clone();
    let mut splices = Vec::new();
    for (path, value) in values {
        let old = document.require_node(path)?;
        let quote_style = QuoteStyle::from_source(&document.text[old.span.clone()]);
        let replacement = if has_inline_ancestor(&document.root, path) {
            format_element(value, quote_style)
        } else {
            format_multiline(value, quote_style, document.text.get_indent(old.key_span.start))
        };
        splices.push(Splice::replace(old.span.clone(), replacement));
        *expected.get_or_insert_mut(path)? = (*value).clone();
    }
    document.apply_splices(splices, &expected)
}

fn has_inline_ancestor(root: &Node, path: &[PathSegment]) -> bool {
    (1..path.len()).any(|depth| root.get_by_path(&path[..depth]).is_some_and(Node::is_inline))
}
