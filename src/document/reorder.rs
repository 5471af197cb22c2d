//! Swaps two adjacent elements of an array.

use std::ops::Range;

use super::{Document, Node, PathSegment, SourceText, Splice, Syntax};
use crate::error::Result;

pub(super) fn swap_with_next(
    document: &Document,
    array_path: &[PathSegment],
    index: usize,
) -> Result<Document> {
    let text = &document.text;
    let first = document.require_node(&PathSegment::Index(index).appended_to(array_path))?;
    let second = document.require_node(&PathSegment::Index(index + 1).appended_to(array_path))?;
    let mut expected = document.root.clone();
    if let Some(elements) = expected.get_or_insert_mut(array_path)?.elements_mut() {
        elements.swap(index, index + 1);
    }
    if first.syntax == Syntax::Header {
        let (first, second) = (find_table_range(text, first), find_table_range(text, second));
        return document.apply_splices(build_swap_splices(text, first, second), &expected);
    }
    let mut splices = build_swap_splices(text, first.span.clone(), second.span.clone());
    if let Some(first_comment) = find_trailing_comment_range(text, first)
        && let Some(second_comment) = find_trailing_comment_range(text, second)
    {
        splices.extend(build_swap_splices(text, first_comment, second_comment));
    }
    document.apply_splices(splices, &expected)
}

fn build_swap_splices(text: &SourceText, first: Range<usize>, second: Range<usize>) -> Vec<Splice> {
    let first_text = text[first.clone()].replace("\r\n", "\n");
    let second_text = text[second.clone()].replace("\r\n", "\n");
    vec![Splice::replace(first, second_text), Splice::replace(second, first_text)]
}

/// Returns the lines of `table` and its subtables, without the last line ending.
fn find_table_range(text: &SourceText, table: &Node) -> Range<usize> {
    let lines = text.find_subtree_lines(table);
    lines.start..text[..lines.end].trim_end_matches(['\r', '\n']).len()
}

/// Returns the range of the trailing comment of `element`, with the spaces before it. The range is
/// empty if there is no comment. Returns `None` if `element` shares a line with other syntax.
fn find_trailing_comment_range(text: &SourceText, element: &Node) -> Option<Range<usize>> {
    if !text.is_at_line_start(element.span.start) {
        return None;
    }
    let start = match text.find_comma_after(element.span.end) {
        Some(comma) if text.is_same_line(element.span.end, comma) => comma + 1,
        _ => element.span.end,
    };
    match text.find_comment_at(text.skip_spaces(start)) {
        Some(comment) => Some(start..comment.end),
        None if text.is_at_line_end(start) => Some(start..start),
        None => None,
    }
}
