//! Extends TOML values with BMad's concepts: each value has a layer, and an item of an array is
//! addressed by its code, as in `agent.menu.CE.description`.

use crate::{
    bmad::{layer::Layer, virtual_fields::is_virtual_key},
    document::{KeyPath, Node, NodePath, PathSegment},
};

/// The top-level tables in which a skill declares its fields.
pub const SKILL_TABLES: [&str; 2] = ["agent", "workflow"];

pub trait NodeExt {
    /// Returns the layer whose file contains this value.
    fn layer(&self) -> Layer;

    /// Returns an item's `code`, or else its `id`.
    fn code(&self) -> Option<&str>;

    /// Returns the value at `key`, in which a segment is a member's name or an item's code.
    fn get_by_key(&self, key: &[String]) -> Option<&Node>;

    /// Returns the node path of the value at `key`, or its insertion path if the value is missing.
    fn resolve_path(&self, key: &[String]) -> NodePath;
}

impl NodeExt for Node {
    fn layer(&self) -> Layer {
        self.source.into()
    }

    fn code(&self) -> Option<&str> {
        self.get_str("code").or_else(|| self.get_str("id"))
    }

    fn get_by_key(&self, key: &[String]) -> Option<&Node> {
        key.iter().try_fold(self, |node, segment| match find_item_index(node, segment) {
            Some(index) => node.elements().get(index),
            None => node.get(segment),
        })
    }

    fn resolve_path(&self, key: &[String]) -> NodePath {
        let mut node = Some(self);
        let mut path = NodePath::new();
        for name in key {
            let segment = match node.and_then(|node| find_item_index(node, name)) {
                Some(index) => PathSegment::Index(index),
                None => PathSegment::Name(name.clone()),
            };
            node = node.and_then(|node| node.get_by_path(std::slice::from_ref(&segment)));
            path.push(segment);
        }
        path
    }
}

/// Returns the index of the last item of `array` with this `code`. BMad keeps only the last
/// duplicate.
fn find_item_index(array: &Node, code: &str) -> Option<usize> {
    array.elements().iter().rposition(|item| item.code() == Some(code))
}

pub trait KeyPathExt {
    /// Formats the key without a leading `agent.` or `workflow.`.
    fn to_short_string(&self) -> String;
}

impl KeyPathExt for KeyPath {
    fn to_short_string(&self) -> String {
        match self.split_first() {
            Some((table, rest))
                if !rest.is_empty()
                    && (SKILL_TABLES.contains(&table.as_str()) || is_virtual_key(self)) =>
            {
                Self::from_iter(rest).to_string()
            }
            _ => self.to_string(),
        }
    }
}
