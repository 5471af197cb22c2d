//! The description of a batch of changes to one document.

use std::collections::BTreeMap;

use super::{Node, NodePath};

/// New array elements, by the index of the existing element that they precede. An index equal to
/// the array's length appends them.
pub type Insertions = BTreeMap<usize, Vec<Node>>;

/// The changes that [`super::Document::apply_patch`] makes.
///
/// The fields are applied in order, and the paths in each field refer to the document after the
/// previous fields are applied.
#[derive(Clone, Debug, Default)]
pub struct Patch {
    /// The values to set. Missing parent tables are created.
    pub values: Vec<(NodePath, Node)>,
    /// The elements to insert into existing arrays.
    pub insertions: Vec<(NodePath, Insertions)>,
    /// The keys to rename, each with its new name.
    pub renames: Vec<(NodePath, String)>,
    /// The values to remove.
    pub removals: Vec<NodePath>,
}
