//! Selects the comments that a [`LayerMerge`] copies together with the merged values.

use std::collections::HashSet;

use super::{LayerMerge, LeafValue, MergeMode, collect_all_leaf_values};
use crate::{
    document::{Comments, Document, Node, NodePath, PathSegment},
    error::Result,
};

/// Returns the comments of the `merged` values, each with its path in the destination.
///
/// `merged` pairs each value with its destination path. `removed_paths` are the source paths of
/// all values that the destination contains after the merge.
pub(super) fn collect_merged_comments(
    merge: &LayerMerge,
    removed_paths: &[NodePath],
    merged: &[(&LeafValue, NodePath)],
) -> Result<Vec<(NodePath, Comments)>> {
    let source = merge.source;
    let removed: HashSet<&NodePath> = removed_paths.iter().collect();
    let mut remaining_ends: Vec<usize> = collect_all_leaf_values(source)
        .iter()
        .filter(|leaf| !removed.contains(&leaf.path))
        .map(|leaf| leaf.value.span.end)
        .collect();
    remaining_ends.sort_unstable();

    let mut collected = Vec::new();
    for (leaf, destination) in merged {
        let mut comments = source.get_comments(&leaf.value);
        let inline_comment = if leaf.value.is_inline() { comments.trailing.clone() } else { None };
        if merge.mode == MergeMode::Move {
            comments.leading.clear();
        }
        // A trailing comment may describe any value on its line, so it stays in the source if any
        // value on that line stays.
        let preceding_count = remaining_ends.partition_point(|&end| end <= leaf.value.span.start);
        if let Some(&end) = remaining_ends[..preceding_count].last()
            && source.shares_last_line(end, &leaf.value)
        {
            comments.trailing = None;
        }
        collected.push((destination.clone(), comments));
        let inline_comment = inline_comment.as_deref();
        collect_child_comments(source, &leaf.value, destination, inline_comment, &mut collected);
    }
    let list_comments = collected.iter_mut().map(|(_, comments)| comments);
    source.discard_remaining_comments(removed_paths, list_comments)?;
    collected.retain(|(_, comments)| !comments.leading.is_empty() || comments.trailing.is_some());
    Ok(collected)
}

/// Appends the comments of the descendants of `node` to `collected`, with paths under
/// `destination`.
///
/// `parent_comment` is the trailing comment of `node` if it is inline. Its last child ends on the
/// same line, and must not get a second copy.
fn collect_child_comments(
    source: &Document,
    node: &Node,
    destination: &[PathSegment],
    parent_comment: Option<&str>,
    collected: &mut Vec<(NodePath, Comments)>,
) {
    for (segment, child) in node.children_with_segments() {
        let child_path = segment.appended_to(destination);
        let mut comments = source.get_comments(child);
        let inline_comment = if child.is_inline() { comments.trailing.clone() } else { None };
        if comments.trailing.as_deref() == parent_comment
            && source.shares_last_line(child.span.end, node)
        {
            comments.trailing = None;
        }
        collected.push((child_path.clone(), comments));
        collect_child_comments(source, child, &child_path, inline_comment.as_deref(), collected);
    }
}
