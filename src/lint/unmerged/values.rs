//! Merges the text of a value that both sides of an override changed.

use super::{Versions, text_merge::merge_text};
use crate::{
    bmad::NodeExt,
    document::{Document, KeyPath, Node, NodePath, PathSegment, ValueType},
    merge::match_entries,
};

/// Returns the path in `merged` of the string in which `ours` and `theirs` differ, and its
/// merged text.
///
/// `merged` contains our value for each conflict. `inherited` supplies the base of a value that
/// `documents.base` does not set.
pub(super) fn merge_conflicting_string(
    key: &KeyPath,
    ours: &Node,
    theirs: &Node,
    documents: &Versions<Document>,
    inherited: &Node,
    merged: &Document,
) -> Option<(NodePath, Node)> {
    let mut path = merged.root().resolve_path(key);
    let merged_value = merged.root().get_by_key(key)?;
    let base = if merged_value == ours {
        documents.base.root().get_by_key(key).or_else(|| inherited.get_by_key(key))?
    } else {
        // An entry without a code has the key of its array.
        let index = merged_value.elements().iter().position(|entry| entry == ours)?;
        path.push(PathSegment::Index(index));
        find_base_entry(
            documents.base.root().get_by_key(key)?,
            documents.ours.root().get_by_key(key)?,
            ours,
        )?
    };
    let mut values = Versions { base, ours, theirs };
    if ours.value_type() == ValueType::Table {
        let name = find_only_differing_member(ours, theirs)?;
        path.push(PathSegment::Name(name.to_owned()));
        values = values.try_map(|item| item.get(name))?;
    }
    let text = merge_text(&values.try_map(|value| value.as_str())?)?;
    Some((path, Node::from(&*text)))
}

/// Returns the entry of `base_array` from which `entry` of `our_array` was edited.
fn find_base_entry<'a>(base_array: &'a Node, our_array: &Node, entry: &Node) -> Option<&'a Node> {
    let (base_entries, our_entries) = (base_array.elements(), our_array.elements());
    let index = match_entries(base_entries, our_entries, |_| true)
        .into_iter()
        .position(|pair| pair.is_some_and(|pair| our_entries[pair.index()] == *entry))?;
    base_entries.get(index)
}

/// Returns the name of the member in which the tables `ours` and `theirs` differ, if there is
/// exactly one.
fn find_only_differing_member<'a>(ours: &'a Node, theirs: &'a Node) -> Option<&'a str> {
    let names = ours.members().chain(theirs.members()).map(|(name, _)| name.as_str());
    let mut differing = names.filter(|name| ours.get(name) != theirs.get(name));
    let first = differing.next()?;
    differing.all(|name| name == first).then_some(first)
}
