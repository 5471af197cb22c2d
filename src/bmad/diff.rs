//! Computes the differences between two merged configurations, field by field.

use indexmap::IndexMap;
use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Layer, NodeExt};
use crate::document::{KeyPath, Node, ValueType};

/// A change to one value, or to the entries of one array. Each field of an item is a separate
/// value.
#[derive(Clone, Debug, Serialize)]
pub struct ValueDiff {
    pub key: KeyPath,
    #[serde(serialize_with = "serialize_with_layers")]
    pub removed: Vec<Node>,
    #[serde(serialize_with = "serialize_with_layers")]
    pub added: Vec<Node>,
    /// The positions of the `removed` and `added` entries. Empty unless the value is an array.
    #[serde(skip)]
    pub hunks: Vec<Hunk>,
}

impl ValueDiff {
    pub fn is_array(&self) -> bool {
        !self.hunks.is_empty()
    }
}

/// A count of unchanged entries, and the counts of the removed and added entries that follow them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hunk {
    pub kept_count: usize,
    pub removed_count: usize,
    pub added_count: usize,
}

fn serialize_with_layers<S: serde::Serializer>(
    nodes: &[Node],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct LayeredValue {
        value: serde_json::Value,
        layer: Layer,
    }
    let to_layered_value =
        |node: &Node| LayeredValue { value: node.to_json(), layer: node.layer() };
    serializer.collect_seq(nodes.iter().map(to_layered_value))
}

/// Returns the changes from the root table `before` to the root table `after`.
pub fn diff_values(before: &Node, after: &Node) -> Vec<ValueDiff> {
    let mut diffs = Vec::new();
    diff_nodes(&KeyPath::default(), Some(before), Some(after), &mut diffs);
    diffs
}

/// The members of a table by name, or the items of an array by code.
type NodesByName<'a> = IndexMap<&'a str, &'a Node>;

/// Returns `items` by their code, or `None` if a code is missing or duplicated.
pub fn index_items_by_code(items: &[Node]) -> Option<NodesByName<'_>> {
    let by_code: NodesByName =
        items.iter().map(|item| Some((item.code()?, item))).collect::<Option<_>>()?;
    (by_code.len() == items.len()).then_some(by_code)
}

fn index_members(table: Option<&Node>) -> NodesByName<'_> {
    table.into_iter().flat_map(Node::members).map(|(name, node)| (name.as_str(), node)).collect()
}

/// Appends the changes under `key` to `diffs`. `before` or `after` is `None` if the value is
/// missing.
fn diff_nodes(
    key: &KeyPath,
    before: Option<&Node>,
    after: Option<&Node>,
    diffs: &mut Vec<ValueDiff>,
) {
    if before == after {
        return;
    }
    let has_type =
        |ty: ValueType| before.into_iter().chain(after).all(|node| node.value_type() == ty);
    if has_type(ValueType::Table) {
        diff_children_by_name(key, &index_members(before), &index_members(after), diffs);
    } else if has_type(ValueType::Array) {
        let old = before.map_or(&[][..], Node::elements);
        let new = after.map_or(&[][..], Node::elements);
        if let Some((old, new)) = index_items_by_code(old).zip(index_items_by_code(new)) {
            diff_children_by_name(key, &old, &new, diffs);
            // A reordering of the items is reported as a change to the list of their codes.
            let (old_order, new_order) =
                (list_common_codes(&old, &new), list_common_codes(&new, &old));
            diffs.extend(diff_entries_by_position(key, &old_order, &new_order));
        } else {
            diffs.extend(diff_entries_by_position(key, old, new));
        }
    } else {
        let (removed, added) = (flatten_array(before), flatten_array(after));
        diffs.push(ValueDiff { key: key.clone(), removed, added, hunks: Vec::new() });
    }
}

/// Returns the entries of `value` if it is a non-empty array, and otherwise `value` itself. An
/// array that replaces a string is listed by entry, because its entries may come from different
/// layers.
fn flatten_array(value: Option<&Node>) -> Vec<Node> {
    match value {
        None => Vec::new(),
        Some(node) if node.elements().is_empty() => vec![node.clone()],
        Some(array) => array.elements().to_vec(),
    }
}

/// Returns the `code` or `id` of each of `items` that is also in `others`, in the order of `items`.
fn list_common_codes(items: &NodesByName, others: &NodesByName) -> Vec<Node> {
    let common = items.iter().filter(|(code, _)| others.contains_key(*code));
    common.filter_map(|(_, item)| item.get("code").or(item.get("id")).cloned()).collect()
}

fn diff_children_by_name(
    key: &KeyPath,
    old: &NodesByName,
    new: &NodesByName,
    diffs: &mut Vec<ValueDiff>,
) {
    for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
        let (before, after) = (old.get(name).copied(), new.get(name).copied());
        if before != after {
            diff_nodes(&key.join(name), before, after, diffs);
        }
    }
}

/// Returns the Myers diff of the entries `old` and `new`, or `None` if they are equal.
fn diff_entries_by_position(key: &KeyPath, old: &[Node], new: &[Node]) -> Option<ValueDiff> {
    let prefix_length = old.iter().zip(new).take_while(|(left, right)| left == right).count();
    let (old, new) = (&old[prefix_length..], &new[prefix_length..]);
    let (mut removed, mut added, mut hunks) = (Vec::new(), Vec::new(), Vec::new());
    let mut kept = prefix_length;
    for operation in capture_diff_slices(Algorithm::Myers, old, new) {
        let (tag, old_range, new_range) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            kept += old_range.len();
            continue;
        }
        hunks.push(Hunk {
            kept_count: kept,
            removed_count: old_range.len(),
            added_count: new_range.len(),
        });
        kept = 0;
        removed.extend_from_slice(&old[old_range]);
        added.extend_from_slice(&new[new_range]);
    }
    if hunks.is_empty() {
        return None;
    }
    hunks.push(Hunk { kept_count: kept, ..Hunk::default() });
    Some(ValueDiff { key: key.clone(), removed, added, hunks })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn diff_values_reports_smallest_changed_values() {
        for (before, after, expected) in [
            ("{ a = 1, b = 2 }", "{ a = 1, b = 3 }", "b -[2] +[3]"),
            ("{ a = [1, 2] }", "{ a = [1, 3, 2] }", "a -[] +[3]"),
            ("{ a = 1 }", "{ a = [2, 3] }", "a -[1] +[2, 3]"),
            ("{ a = [{ id = 'k', x = 1 }] }", "{ a = [{ id = 'k', x = 2 }] }", "a.k.x -[1] +[2]"),
        ] {
            let diffs = diff_values(&Node::parse(before).unwrap(), &Node::parse(after).unwrap());
            let format_diff = |diff: ValueDiff| {
                format!("{} -{} +{}", diff.key, Node::from(diff.removed), Node::from(diff.added))
            };
            assert_eq!(diffs.into_iter().map(format_diff).collect::<Vec<_>>(), [expected]);
        }
    }
}
