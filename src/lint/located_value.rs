//! A value of a document, with its key and its ancestors.

use std::sync::Arc;

use crate::{
    bmad::NodeExt,
    document::{KeyPath, Node, NodePath, PathSegment, ValueType},
};

#[derive(Clone)]
pub(super) struct LocatedValue<'a> {
    pub node: &'a Node,
    /// The key of `node`. For an item, the last segment is its code. Any other array entry has the
    /// key of its array.
    pub key: Arc<KeyPath>,
    /// The link to the parent value, or `None` for the root.
    parent_link: Option<ParentLink<'a>>,
}

#[derive(Clone)]
struct ParentLink<'a> {
    parent: &'a LocatedValue<'a>,
    /// The name or index of the child in `parent`.
    segment: PathSegment,
}

impl<'a> LocatedValue<'a> {
    pub fn from_root(node: &'a Node) -> Self {
        Self { node, key: Arc::default(), parent_link: None }
    }

    /// Returns the members of a table. The iterator is empty for any other type.
    pub fn members(&'a self) -> impl Iterator<Item = LocatedValue<'a>> {
        self.node.members().map(|(name, node)| {
            self.create_child(node, self.key.join(name).into(), PathSegment::Name(name.clone()))
        })
    }

    pub fn get_member(&'a self, name: &str) -> Option<LocatedValue<'a>> {
        self.members().find(|member| member.key.name() == name)
    }

    /// Returns the entries of an array. The iterator is empty for any other type.
    pub fn entries(&'a self) -> impl Iterator<Item = LocatedValue<'a>> {
        self.node.elements().iter().enumerate().map(|(index, node)| {
            let key = match node.code() {
                Some(code) => self.key.join(code).into(),
                None => self.key.clone(),
            };
            self.create_child(node, key, PathSegment::Index(index))
        })
    }

    pub fn children(&'a self) -> impl Iterator<Item = LocatedValue<'a>> {
        self.members().chain(self.entries())
    }

    pub fn parent(&self) -> Option<&'a LocatedValue<'a>> {
        self.parent_link.as_ref().map(|link| link.parent)
    }

    pub fn is_table(&self) -> bool {
        self.node.value_type() == ValueType::Table
    }

    pub fn is_array_entry(&self) -> bool {
        self.parent().is_some_and(|parent| parent.node.value_type() == ValueType::Array)
    }

    /// Returns the path from the root of the document to this value.
    pub fn build_path(&self) -> NodePath {
        match &self.parent_link {
            Some(link) => link.segment.clone().appended_to(&link.parent.build_path()),
            None => NodePath::new(),
        }
    }

    fn create_child(&'a self, node: &'a Node, key: Arc<KeyPath>, segment: PathSegment) -> Self {
        Self { node, key, parent_link: Some(ParentLink { parent: self, segment }) }
    }
}
