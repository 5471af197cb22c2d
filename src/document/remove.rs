//! Removes values. The comments inside a removed value and its trailing comment are deleted with
//! it, and all other comments are kept.

use std::{collections::HashSet, ops::Range, ptr};

use super::{Document, Node, NodePath, SourceText, Splice, Syntax, Table, Value, ValueType};
use crate::error::Result;

pub(super) fn remove_values(document: &Document, paths: &[NodePath]) -> Result<Document> {
    let nodes = paths.iter().filter_map(|path| document.root.get_by_path(path));
    let requested: NodeSet = nodes.map(ptr::from_ref).collect();
    if requested.is_empty() {
        return Ok(document.clone());
    }
    let mut remover = Remover {
        text: &document.text,
        requested,
        requested_subtrees: NodeSet::new(),
        emptied: NodeSet::new(),
        deletions: Vec::new(),
    };
    let expected = remover.prune_tree(&document.root);
    remover.delete_section_descendants(&document.root);
    document.apply_splices(remover.into_splices(), &expected)
}

/// A set of nodes by identity, because equal values may occur more than once.
type NodeSet = HashSet<*const Node>;

/// Collects the ranges to delete for all removed values, so that the document is spliced once.
struct Remover<'a> {
    text: &'a SourceText,
    /// The nodes at the caller's paths.
    requested: NodeSet,
    /// The `requested` nodes and their descendants.
    requested_subtrees: NodeSet,
    /// The arrays and tables that are removed because they become empty.
    emptied: NodeSet,
    deletions: Vec<Deletion>,
}

struct Deletion {
    range: Range<usize>,
    /// The comment lines that replace `range`.
    kept_comments: String,
    /// Whether `range` contains a table header.
    has_header: bool,
}

/// An element of a bracketed array, or a `key = value` pair of an inline table.
struct InlineElement {
    span: Range<usize>,
    /// The offset of the comma that follows the element.
    comma: Option<usize>,
    is_removed: bool,
}

/// Consecutive removed elements of one inline array or table.
struct RemovedRun<'a> {
    /// Never empty.
    elements: &'a [InlineElement],
    previous: Option<&'a InlineElement>,
    next: Option<&'a InlineElement>,
    /// The offset of the container's `]` or `}`.
    closing_bracket: usize,
}

impl Remover<'_> {
    fn is_requested(&self, node: &Node) -> bool {
        self.requested.contains(&ptr::from_ref(node))
    }

    fn is_in_requested_subtree(&self, node: &Node) -> bool {
        self.requested_subtrees.contains(&ptr::from_ref(node))
    }

    fn is_removed(&self, node: &Node) -> bool {
        self.is_in_requested_subtree(node) || self.emptied.contains(&ptr::from_ref(node))
    }

    /// Returns the data of `node` after the removal, and records each node that is removed.
    fn prune_tree(&mut self, node: &Node) -> Node {
        match &node.value {
            Value::Array(elements) => {
                let kept = elements.iter().filter_map(|element| self.prune_child(node, element));
                kept.collect::<Vec<_>>().into()
            }
            Value::Table(table) => table
                .iter()
                .filter_map(|(name, member)| Some((name.clone(), self.prune_child(node, member)?)))
                .collect::<Table>()
                .into(),
            _ => node.clone(),
        }
    }

    /// Like `prune_tree`, but returns `None` if `child` itself is removed from `parent`.
    fn prune_child(&mut self, parent: &Node, child: &Node) -> Option<Node> {
        if self.is_requested(child) {
            self.requested_subtrees.extend(child.descendants().map(ptr::from_ref));
            return None;
        }
        let pruned = self.prune_tree(child);
        let is_emptied_member =
            parent.value_type() == ValueType::Table && pruned.is_empty() && !child.is_empty();
        if !is_emptied_member {
            return Some(pruned);
        }
        // An inline table allows comments only inside its arrays, so such an array is kept.
        if parent.is_inline() && !self.text.find_comments_in(&child.span).is_empty() {
            return Some(pruned);
        }
        self.emptied.insert(child);
        None
    }

    fn delete_range(&mut self, range: Range<usize>) {
        self.deletions.push(Deletion { range, kept_comments: String::new(), has_header: false });
    }

    /// Deletes the removed descendants of `parent`, a table or array that is not inline.
    fn delete_section_descendants(&mut self, parent: &Node) {
        for child in parent.children() {
            if !child.is_inline() {
                if child.syntax == Syntax::Header {
                    self.delete_unneeded_header(parent, child);
                }
                self.delete_section_descendants(child);
            } else if self.is_removed(child) {
                self.delete_key_lines(child);
            } else {
                self.delete_inline_descendants(child);
            }
        }
    }

    /// Deletes the header of `table` if the table is removed, or if it loses all its keys and has
    /// no trailing comment. The header of a requested table is deleted with its whole section.
    fn delete_unneeded_header(&mut self, parent: &Node, table: &Node) {
        let text = self.text;
        if self.is_in_requested_subtree(table) {
            let range = text.find_section_lines(table);
            self.deletions.push(Deletion { range, kept_comments: String::new(), has_header: true });
            return;
        }
        let values = table.list_inline_values();
        let loses_all_keys = parent.value_type() == ValueType::Table
            && !values.is_empty()
            && values.iter().all(|value| self.is_removed(value));
        let comment = text.find_trailing_comment(table.span.end);
        if self.is_removed(table) || (loses_all_keys && comment.is_none()) {
            self.deletions.push(Deletion {
                range: text.expand_to_lines(&table.span),
                kept_comments: format_comment_lines(text, comment.iter()),
                has_header: true,
            });
        }
    }

    /// Deletes the lines of `key = value`. If `value` is removed only because it became empty, the
    /// comments that belong to no requested descendant are kept.
    fn delete_key_lines(&mut self, value: &Node) {
        let text = self.text;
        let range = text.expand_to_lines(&value.span);
        if self.is_in_requested_subtree(value) {
            self.delete_range(range);
            return;
        }
        let mut deleted_comments = HashSet::new();
        for node in value.descendants().filter(|node| self.is_requested(node)) {
            deleted_comments.extend(text.find_comments_in(&node.span).iter().cloned());
            deleted_comments.extend(text.find_trailing_comment(node.span.end));
        }
        let comments = text.find_comments_in(&range).iter();
        let kept_comments =
            format_comment_lines(text, comments.filter(|range| !deleted_comments.contains(range)));
        self.deletions.push(Deletion { range, kept_comments, has_header: false });
    }

    /// Deletes the removed descendants of `container`, an inline array or table.
    fn delete_inline_descendants(&mut self, container: &Node) {
        let text = self.text;
        let mut previous_end = container.span.start + 1;
        let mut elements = Vec::new();
        for node in container.elements().iter().chain(container.list_inline_values()) {
            // In a table, the element starts at its key.
            let is_pair = container.value_type() == ValueType::Table;
            let start = if is_pair { text.skip_spaces(previous_end) } else { node.span.start };
            let comma = text.find_comma_after(node.span.end);
            previous_end = comma.map_or(node.span.end, |comma| comma + 1);
            let is_removed = self.is_removed(node);
            elements.push(InlineElement { span: start..node.span.end, comma, is_removed });
            if !is_removed {
                self.delete_inline_descendants(node);
            }
        }
        let mut index = 0;
        for chunk in elements.chunk_by(|left, right| left.is_removed == right.is_removed) {
            if chunk[0].is_removed {
                let run = RemovedRun {
                    elements: chunk,
                    previous: elements[..index].last(),
                    next: elements.get(index + chunk.len()),
                    closing_bracket: container.span.end - 1,
                };
                for range in run.find_ranges_to_delete(text) {
                    self.delete_range(range);
                }
            }
            index += chunk.len();
        }
    }

    /// Returns the deletions as splices. A deleted section includes its separating blank line.
    fn into_splices(self) -> Vec<Splice> {
        let text = self.text;
        let mut splices = Vec::new();
        let mut previous_end = 0;
        for deletion in merge_adjacent_deletions(text, self.deletions) {
            let mut range = deletion.range;
            if deletion.has_header && deletion.kept_comments.is_empty() {
                let blank_above = text.find_blank_line_before(range.start);
                let blank_below = text.find_blank_line_at(range.end);
                match (blank_above, blank_below) {
                    (Some(above), below) if below.is_some() || range.end == text.len() => {
                        range.start = above.start.max(previous_end);
                    }
                    (None, Some(below)) if range.start == 0 => range.end = below.end,
                    _ => {}
                }
            }
            previous_end = range.end;
            splices.push(Splice::replace(range, deletion.kept_comments));
        }
        splices
    }
}

impl RemovedRun<'_> {
    fn last_element(&self) -> &InlineElement {
        &self.elements[self.elements.len() - 1]
    }

    /// Returns the ranges of the elements, their trailing comments, and the commas and whitespace
    /// that become redundant.
    fn find_ranges_to_delete(&self, text: &SourceText) -> Vec<Range<usize>> {
        // If the run directly precedes the closing bracket, one range covers the run and the comma
        // before it.
        if let (Some(previous), None) = (self.previous, self.next) {
            let range = previous.span.end..self.last_element().span.end;
            if text.is_same_line(range.end, self.closing_bracket)
                && text.find_comments_in(&range).is_empty()
            {
                return vec![range];
            }
        }
        let mut ranges: Vec<_> = self.elements.iter().map(|element| element.span.clone()).collect();
        ranges.extend(self.elements.iter().filter_map(|element| self.find_comment(text, element)));
        ranges.extend(self.find_redundant_commas(text).into_iter().map(|comma| comma..comma + 1));
        ranges.sort_by_key(|range| range.start);
        let mut merged: Vec<Range<usize>> = Vec::new();
        for range in ranges {
            match merged.last_mut() {
                Some(last) if range.start <= text.skip_spaces(last.end) => {
                    last.end = last.end.max(range.end);
                }
                _ => merged.push(range),
            }
        }
        merged.into_iter().map(|range| self.expand_over_whitespace(text, range)).collect()
    }

    /// Returns the trailing comment of `element`, unless it may describe a value that is kept.
    fn find_comment(&self, text: &SourceText, element: &InlineElement) -> Option<Range<usize>> {
        if let Some(previous) = self.previous
            && text.is_same_line(previous.span.end, element.span.start)
        {
            return None;
        }
        let limit = self.next.map_or(self.closing_bracket, |next| next.span.start);
        text.find_trailing_comment(element.span.end).filter(|comment| comment.start < limit)
    }

    /// Returns the offsets of the commas around the run, except the comma that must still follow
    /// `previous`.
    fn find_redundant_commas(&self, text: &SourceText) -> Vec<usize> {
        let elements = self.previous.into_iter().chain(self.elements);
        let mut commas: Vec<usize> = elements.filter_map(|element| element.comma).collect();
        if let Some(previous) = self.previous
            && self.last_element().comma.is_some()
        {
            let is_comma_first_style = !text.is_same_line(previous.span.end, commas[0]);
            let kept_index = if is_comma_first_style { commas.len() - 1 } else { 0 };
            commas.remove(kept_index);
        }
        commas
    }

    /// Extends `range` over its lines if they become blank, and otherwise over the spaces on the
    /// side where they become redundant.
    fn expand_over_whitespace(&self, text: &SourceText, range: Range<usize>) -> Range<usize> {
        let is_at_line_start = text.is_at_line_start(range.start);
        if is_at_line_start && text.is_at_line_end(range.end) {
            return text.expand_to_lines(&range);
        }
        let spaces_end = text.skip_spaces(range.end);
        if self.next.is_some_and(|next| next.span.start == spaces_end) {
            return range.start..spaces_end;
        }
        if is_at_line_start || &text[range.clone()] == "," {
            return range;
        }
        text.skip_spaces_backward(range.start)..range.end
    }
}

/// Sorts `deletions`, and merges the deletions that overlap or are adjacent. A deletion with a
/// header also merges with the next deletion if only whitespace separates them.
fn merge_adjacent_deletions(text: &SourceText, mut deletions: Vec<Deletion>) -> Vec<Deletion> {
    deletions.sort_by_key(|deletion| deletion.range.start);
    let is_adjacent = |first: &Deletion, second: &Deletion| {
        second.range.start <= first.range.end
            || (first.has_header && text[first.range.end..second.range.start].trim().is_empty())
    };
    let mut merged: Vec<Deletion> = Vec::new();
    for deletion in deletions {
        match merged.last_mut() {
            Some(last) if is_adjacent(last, &deletion) => {
                last.range.end = last.range.end.max(deletion.range.end);
                last.kept_comments += &deletion.kept_comments;
                last.has_header |= deletion.has_header;
            }
            _ => merged.push(deletion),
        }
    }
    merged
}

/// Formats each of `comments` on its own line, with the indentation of its original line.
fn format_comment_lines<'a>(
    text: &SourceText,
    comments: impl Iterator<Item = &'a Range<usize>>,
) -> String {
    comments
        .map(|comment| format!("{}{}\n", text.get_indent(comment.start), &text[comment.clone()]))
        .collect()
}
