//! Merges the comments of a three-way merge. Comments that `theirs` added or removed are added or
//! removed, and comments that only `ours` has are kept.

use foldhash::{HashMap, HashSet};

use super::{MergeScope, ThreeWayMerge, format_value_id};
use crate::{
    document::{Comments, Document, NodePath},
    error::Result,
    merge::collect_all_leaf_values,
};

/// An array entry whose position changes.
pub(super) struct MovedEntry {
    pub old_path: NodePath,
    /// The value ID of the entry after the merge.
    pub value_id: String,
}

struct CommentedValue {
    path: NodePath,
    comments: Comments,
}

/// Returns the path and the comments of each leaf value of `document`, by value ID.
fn index_comments(document: &Document) -> HashMap<String, CommentedValue> {
    let mut index = HashMap::default();
    for leaf in collect_all_leaf_values(document) {
        let comments = document.get_comments(&leaf.value);
        let value_id = format_value_id(&leaf.key, &leaf.value);
        index.insert(value_id, CommentedValue { path: leaf.path, comments });
    }
    index
}

fn has_comments(document: &Document) -> bool {
    document.list_comments().next().is_some()
}

/// Applies `edit` to `document`, and moves the comments of `moved_entries` to their new positions.
pub(super) fn edit_and_move_comments(
    document: &Document,
    moved_entries: &[MovedEntry],
    edit: impl Fn(&Document) -> Result<Document>,
) -> Result<Document> {
    if moved_entries.is_empty() {
        return edit(document);
    }
    let mut detached = Vec::new();
    let mut value_ids = Vec::new();
    for entry in moved_entries {
        if let Some(value) = document.root().get_by_path(&entry.old_path) {
            detached.push((entry.old_path.clone(), document.get_comments(value)));
            value_ids.push(&entry.value_id);
        }
    }
    let edited = edit(&document.remove_comments(&detached)?)?;
    let edited_values = index_comments(&edited);
    let mut reattached = Vec::new();
    for (value_id, (_, comments)) in value_ids.into_iter().zip(detached) {
        if let Some(value) = edited_values.get(value_id) {
            reattached.push((value.path.clone(), comments));
        }
    }
    edited.add_comments(&reattached)
}

/// Returns `merge.ours` without the comments that `merge.base` has and `merge.theirs` removed.
pub(super) fn remove_deleted_comments(merge: ThreeWayMerge) -> Result<Document> {
    if !has_comments(merge.base) || !has_comments(merge.ours) {
        return Ok(merge.ours.clone());
    }
    let our_values = index_comments(merge.ours);
    let their_values = index_comments(merge.theirs);
    let mut deleted = Vec::new();
    for (value_id, base) in index_comments(merge.base) {
        let Some(ours) = our_values.get(&value_id) else { continue };
        if merge.scope.is_preserved_id(&value_id) {
            continue;
        }
        let comments = match their_values.get(&value_id) {
            Some(theirs) => base.comments.difference(&theirs.comments),
            None => base.comments,
        };
        deleted.push((ours.path.clone(), comments));
    }
    merge.ours.remove_comments(&deleted)
}

/// Returns `merged` with the comments that `merge.theirs` added.
pub(super) fn add_their_comments(merge: ThreeWayMerge, merged: Document) -> Result<Document> {
    if !has_comments(merge.theirs) {
        return Ok(merged);
    }
    let our_values = index_comments(merge.ours);
    let base_values = index_comments(merge.base);
    let merged_values = index_comments(&merged);
    let existing_comments: HashSet<&str> = merged.list_comments().collect();
    let is_subset = matches!(merge.scope, MergeScope::Subset { .. });

    let mut added = Vec::new();
    for (value_id, theirs) in index_comments(merge.theirs) {
        let Some(current) = merged_values.get(&value_id) else { continue };
        let is_in_ours = our_values.contains_key(&value_id);
        let base = if is_in_ours { base_values.get(&value_id) } else { None };
        // A subset's comments are removed with its values later, so they are added only to values
        // that the subset owns and that share no line with another value.
        let is_local = (is_in_ours && base.is_none()) || merge.scope.is_preserved_id(&value_id);
        if is_subset && (is_local || !merged.is_on_own_lines(&current.path)) {
            continue;
        }
        let new_comments = match base {
            Some(base) => theirs.comments.difference(&base.comments),
            None => theirs.comments,
        };
        let mut new_comments = new_comments.difference(&current.comments);
        if !is_subset {
            // Removing a value keeps its leading comment, so the file may still contain it.
            new_comments.leading.retain(|comment| !existing_comments.contains(&**comment));
        }
        if !new_comments.leading.is_empty() || new_comments.trailing.is_some() {
            added.push((current.path.clone(), new_comments));
        }
    }
    let commented = merged.add_comments(&added)?;
    if is_subset { Ok(commented) } else { commented.append_new_comments(merge.theirs, merge.base) }
}
