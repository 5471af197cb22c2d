//! Splits a document into the values that are merged independently.

use crate::{
    bmad::NodeExt,
    document::{Document, KeyPath, Node, NodePath, PathSegment, ValueType},
};

/// A value that is merged as a whole: a scalar, an array entry or an item.
#[derive(Clone, Debug)]
pub struct LeafValue {
    /// The path of the value in its source document.
    pub path: NodePath,
    /// The destination key. An entry has the key of its array, and an item's key ends in its code.
    pub key: KeyPath,
    pub value: Node,
    pub is_entry: bool,
    /// Whether a comment marks the entry as an intentional duplicate.
    pub is_allowed_duplicate: bool,
}

impl LeafValue {
    /// Returns the key of the array that contains this entry or item, or `None` for a scalar.
    pub(super) fn get_array_key(&self) -> Option<KeyPath> {
        match self.path.last() {
            Some(PathSegment::Index(_)) if self.is_entry => Some(self.key.clone()),
            Some(PathSegment::Index(_)) => Some(self.key.parent()),
            _ => None,
        }
    }
}

/// Returns the leaf values of the whole `document`.
pub fn collect_all_leaf_values(document: &Document) -> Vec<LeafValue> {
    collect_leaf_values(document, &[], &KeyPath::default())
}

/// Returns the leaf values under `path` in `document`, with destination keys under `key`.
pub fn collect_leaf_values(
    document: &Document,
    path: &[PathSegment],
    key: &KeyPath,
) -> Vec<LeafValue> {
    let Some(node) = document.root().get_by_path(path) else { return Vec::new() };
    let mut leaves = Vec::new();
    visit_leaf_values(node, path, key, &mut |path, key, value, is_entry| {
        leaves.push(LeafValue {
            path: path.to_vec(),
            key: key.clone(),
            value: value.clone(),
            is_entry,
            is_allowed_duplicate: false,
        });
    });
    leaves
}

/// Calls `visit(path, key, value, is_entry)` for each leaf value under `node`, without cloning the
/// values. `path` and `key` locate `node`.
pub fn visit_leaf_values(
    node: &Node,
    path: &[PathSegment],
    key: &KeyPath,
    visit: &mut impl FnMut(&[PathSegment], &KeyPath, &Node, bool),
) {
    match (node.value_type(), path.last()) {
        (ValueType::Array, _) => {
            let mut entry_path = path.to_vec();
            for (segment, entry) in node.children_with_segments() {
                entry_path.push(segment);
                match entry.code() {
                    Some(code) => visit(&entry_path, &key.join(code), entry, false),
                    None => visit(&entry_path, key, entry, true),
                }
                entry_path.pop();
            }
        }
        (ValueType::Table, None | Some(PathSegment::Name(_))) => {
            for (name, member) in node.members() {
                let member_path = PathSegment::Name(name.clone()).appended_to(path);
                visit_leaf_values(member, &member_path, &key.join(name), visit);
            }
        }
        _ => visit(path, key, node, false),
    }
}
