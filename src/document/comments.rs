//! Associates comments with values, and adds, removes and copies them.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::{Document, Node, NodePath, PathSegment, SourceText, Splice, Syntax};
use crate::error::Result;

/// The comments of one value, each with its `#`.
#[derive(Clone, Debug, Default)]
pub struct Comments {
    /// The comment lines above the value.
    pub leading: Vec<String>,
    /// The comment after the value, on its last line.
    pub trailing: Option<String>,
}

impl Comments {
    /// Returns the comments that `other` does not contain.
    pub fn difference(&self, other: &Self) -> Self {
        let is_kept = |comment: &&String| !other.contains(comment);
        Self {
            leading: self.leading.iter().filter(is_kept).cloned().collect(),
            trailing: self.trailing.as_ref().filter(is_kept).cloned(),
        }
    }

    fn contains(&self, text: &str) -> bool {
        self.leading.iter().chain(&self.trailing).any(|comment| comment == text)
    }
}

pub(super) fn get_adjacent_comments(text: &SourceText, node: &Node) -> Comments {
    if matches!(node.syntax, Syntax::Dotted | Syntax::Implicit) {
        return Comments::default();
    }
    let leading = text.list_comments_in(text.find_leading_comments(node));
    Comments {
        leading: leading.map(str::to_owned).collect(),
        trailing: text.find_trailing_comment(node.span.end).map(|range| text[range].to_owned()),
    }
}

pub(super) fn find_description(text: &SourceText, node: &Node) -> Comments {
    let mut line_start = text.find_line_start(node.span.start);
    while let Some(blank_line) = text.find_blank_line_before(line_start) {
        line_start = blank_line.start;
    }
    let leading = text.list_comments_in(text.find_comment_block_above(line_start));
    Comments { leading: leading.map(str::to_owned).collect(), ..get_adjacent_comments(text, node) }
}

pub(super) fn is_on_own_lines(document: &Document, path: &[PathSegment]) -> bool {
    let Some(node) = document.root.get_by_path(path) else { return false };
    let text = &document.text;
    let anchor = find_comment_anchor(document, path);
    let end = text.skip_closing_punctuation(node.span.end);
    let is_first_on_line = node.syntax == Syntax::Header || anchor == node.span.start;
    let is_last_on_line = text.is_at_line_end(end) || text.find_comment_at(end).is_some();
    is_first_on_line && is_last_on_line && text.find_line_start(anchor) > 0
}

/// Returns the anchor offset for a leading comment of the value at `path`. The comment is written
/// above the anchor's line. The anchor is the start of the value, or of its nearest ancestor, that
/// is first on its line.
fn find_comment_anchor(document: &Document, path: &[PathSegment]) -> usize {
    let nodes: Vec<&Node> =
        (1..=path.len()).filter_map(|depth| document.root.get_by_path(&path[..depth])).collect();
    let first_on_line = nodes
        .iter()
        .rfind(|node| node.is_inline() && document.text.is_at_line_start(node.key_span.start));
    let outermost_inline = nodes.iter().find(|node| node.is_inline());
    first_on_line.or(outermost_inline).or(nodes.last()).map_or(0, |node| node.span.start)
}

pub(super) fn add_comments(
    document: &Document,
    comments_by_path: &[(NodePath, Comments)],
) -> Result<Document> {
    let text = &document.text;
    let mut splices = Vec::new();
    let mut used_line_ends = HashSet::new();
    for (path, comments) in comments_by_path {
        let node = document.require_node(path)?;
        let mut leading: Vec<&String> = comments.leading.iter().collect();
        if let Some(comment) = &comments.trailing {
            let end = text.skip_spaces_backward(text.skip_closing_punctuation(node.span.end));
            if text.is_at_line_end(end) && used_line_ends.insert(end) {
                splices.push(Splice::insert(end, format!(" {comment}")));
            } else {
                leading.push(comment);
            }
        }
        if !leading.is_empty() {
            let line_start = text.find_line_start(find_comment_anchor(document, path));
            let indent = text.get_indent(line_start);
            let lines = leading.iter().map(|comment| format!("{indent}{comment}\n"));
            splices.push(Splice::insert(line_start, lines.collect()));
        }
    }
    document.apply_splices(splices, &document.root)
}

pub(super) fn remove_comments(
    document: &Document,
    comments_by_path: &[(NodePath, Comments)],
) -> Result<Document> {
    let text = &document.text;
    let mut ranges = Vec::new();
    for (path, comments) in comments_by_path {
        let node = document.require_node(path)?;
        for range in text.find_comments_in(&text.find_leading_comments(node)) {
            if comments.contains(&text[range.clone()]) {
                ranges.push(text.expand_to_lines(range));
            }
        }
        if let Some(range) = text.find_trailing_comment(node.span.end)
            && comments.contains(&text[range.clone()])
        {
            ranges.push(text.skip_spaces_backward(range.start)..range.end);
        }
    }
    delete_comment_ranges(document, ranges)
}

pub(super) fn remove_leading_comments(document: &Document, paths: &[NodePath]) -> Result<Document> {
    let nodes = paths.iter().filter_map(|path| document.root.get_by_path(path));
    let ranges = nodes.map(|node| document.text.find_leading_comments(node));
    delete_comment_ranges(document, ranges.collect())
}

/// Deletes `ranges`, which contain no data and may contain duplicates.
fn delete_comment_ranges(document: &Document, mut ranges: Vec<Range<usize>>) -> Result<Document> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup();
    document.apply_splices(ranges.into_iter().map(Splice::delete).collect(), &document.root)
}

pub(super) fn discard_remaining_comments<'a>(
    document: &Document,
    removed: &[NodePath],
    comments: impl Iterator<Item = &'a mut Comments>,
) -> Result<()> {
    let with_trailing: Vec<_> = comments.filter(|comments| comments.trailing.is_some()).collect();
    if with_trailing.is_empty() {
        return Ok(());
    }
    let lost = find_lost_comments(&[document], &[&document.remove_values(removed)?]);
    let mut lost_counts = CommentCounts::new(lost);
    for comments in with_trailing {
        comments.trailing.take_if(|comment| !lost_counts.remove_occurrence(comment));
    }
    Ok(())
}

pub(super) fn append_new_comments(
    document: &Document,
    new: &Document,
    old: &Document,
) -> Result<Document> {
    let existing: HashSet<&str> = document.list_comments().collect();
    let mut added = find_lost_comments(&[new], &[old]);
    added.retain(|comment| !existing.contains(comment));
    append_comments(document, &added)
}

/// Appends `comments` to the end of `document`, after a blank line.
pub(super) fn append_comments(document: &Document, comments: &[&str]) -> Result<Document> {
    if comments.is_empty() {
        return Ok(document.clone());
    }
    let separator = if document.text.is_empty() { "" } else { "\n" };
    let lines = format!("{separator}{}\n", comments.join("\n"));
    document.apply_splices(vec![Splice::insert(document.text.len(), lines)], &document.root)
}

/// Returns the comments of `before` that are missing from `after`. Each duplicate counts
/// separately.
pub(super) fn find_lost_comments<'a>(before: &[&'a Document], after: &[&Document]) -> Vec<&'a str> {
    let mut kept = CommentCounts::new(after.iter().flat_map(|document| document.list_comments()));
    let comments = before.iter().flat_map(|document| document.list_comments());
    comments.filter(|comment| !kept.remove_occurrence(comment)).collect()
}

/// A multiset of comment texts.
struct CommentCounts<'a>(HashMap<&'a str, usize>);

impl<'a> CommentCounts<'a> {
    fn new(comments: impl IntoIterator<Item = &'a str>) -> Self {
        let mut counts = HashMap::new();
        for comment in comments {
            *counts.entry(comment).or_default() += 1;
        }
        Self(counts)
    }

    /// Removes one occurrence of `comment`, and returns whether the multiset contained it.
    fn remove_occurrence(&mut self, comment: &str) -> bool {
        let Some(count @ 1..) = self.0.get_mut(comment) else { return false };
        *count -= 1;
        true
    }
}
