//! Inserts elements into arrays, in the formatting style of the adjacent elements.

use super::{
    Document, DocumentError, Insertions, Node, NodePath, PathSegment, SourceText, Splice, Syntax,
    ValueType,
    format::{QuoteStyle, format_element, format_element_lines, format_multiline},
    insert_keys::{build_section_splice, format_array_of_tables},
};
use crate::error::Result;

pub(super) fn insert_elements(
    document: &Document,
    arrays: &[(NodePath, Insertions)],
) -> Result<Document> {
    let text = &document.text;
    let mut expected = document.root.clone();
    let mut splices = Vec::new();
    for (path, insertions) in arrays {
        let array = document.require_node(path)?;
        let Some(elements) = expected.get_or_insert_mut(path)?.elements_mut() else {
            let (expected, found) = (ValueType::Array, array.value_type());
            return Err(DocumentError::TypeMismatch { path: path.clone(), expected, found }.into());
        };
        apply_insertions(elements, insertions);
        for (&index, new_elements) in insertions {
            match array.elements().get(index) {
                Some(next) => splices.push(build_insertion_before(text, path, next, new_elements)),
                None => splices.extend(build_append_splices(text, path, array, new_elements)),
            }
        }
    }
    document.apply_splices(splices, &expected)
}

fn apply_insertions(elements: &mut Vec<Node>, insertions: &Insertions) {
    let mut old_elements = std::mem::take(elements).into_iter();
    let mut copied_count = 0;
    for (&index, new_elements) in insertions {
        elements.extend(old_elements.by_ref().take(index - copied_count));
        elements.extend_from_slice(new_elements);
        copied_count = index;
    }
    elements.extend(old_elements);
}

/// Returns the splice that inserts `new_elements` before the element `next` and its leading
/// comments.
fn build_insertion_before(
    text: &SourceText,
    array_path: &[PathSegment],
    next: &Node,
    new_elements: &[Node],
) -> Splice {
    let comments = text.find_leading_comments(next);
    let line_start =
        if comments.is_empty() { text.find_line_start(next.span.start) } else { comments.start };
    if next.syntax == Syntax::Header {
        let sections = format_array_of_tables(text, array_path, new_elements, Some(next));
        return Splice::insert(line_start, sections + "\n");
    }
    let quote_style = QuoteStyle::from_source(&text[next.span.clone()]);
    let formatted = new_elements.iter().map(|element| format_element(element, quote_style));
    if text.is_at_line_start(next.span.start) {
        let indent = text.get_indent(next.span.start);
        Splice::insert(line_start, formatted.map(|value| format!("{indent}{value},\n")).collect())
    } else {
        Splice::insert(next.span.start, formatted.map(|value| value + ", ").collect())
    }
}

/// Returns the splices that append `new_elements` to `array`.
fn build_append_splices(
    text: &SourceText,
    array_path: &[PathSegment],
    array: &Node,
    new_elements: &[Node],
) -> Vec<Splice> {
    match array.elements().last() {
        None => vec![build_empty_array_splice(text, array, new_elements)],
        Some(last) if array.syntax == Syntax::Implicit => {
            let offset = text.skip_section_end_comments(text.find_subtree_lines(last).end);
            let sections = format_array_of_tables(text, array_path, new_elements, Some(last));
            vec![build_section_splice(text, offset, sections)]
        }
        Some(last) => build_inline_append_splices(text, array, last, new_elements),
    }
}

/// Returns the splice that fills the empty `array` with `new_elements`.
fn build_empty_array_splice(text: &SourceText, array: &Node, new_elements: &[Node]) -> Splice {
    let closing_bracket = array.span.end - 1;
    let indent = text.get_indent(array.span.start);
    if text.is_at_line_start(closing_bracket) {
        let lines = format_element_lines(new_elements, indent);
        return Splice::insert(text.find_line_start(closing_bracket), lines);
    }
    let new_array = format_multiline(&new_elements.to_vec().into(), QuoteStyle::Basic, indent);
    Splice::replace(array.span.clone(), new_array)
}

/// Returns the splices that insert `new_elements` after `last`, the last element of a bracketed
/// `array`. The array ends with a trailing comma only if it had one before.
fn build_inline_append_splices(
    text: &SourceText,
    array: &Node,
    last: &Node,
    new_elements: &[Node],
) -> Vec<Splice> {
    let quote_style = QuoteStyle::from_source(&text[last.span.clone()]);
    let formatted = new_elements.iter().map(|element| format_element(element, quote_style));
    if !text.is_at_line_start(last.span.start) {
        let is_compact = matches!(array.elements(), [.., previous, _] if previous.span.end + 1 == last.span.start);
        let separator = if is_compact { "," } else { ", " };
        let suffix = formatted.map(|value| format!("{separator}{value}")).collect();
        return vec![Splice::insert(last.span.end, suffix)];
    }
    let indent = text.get_indent(last.span.start);
    let trailing_comma = text.find_comma_after(last.span.end);
    let content_end = trailing_comma.unwrap_or(last.span.end);
    if text.is_same_line(content_end, array.span.end) {
        let suffix = formatted.map(|value| format!(",\n{indent}{value}")).collect();
        return vec![Splice::insert(last.span.end, suffix)];
    }
    let lines = formatted.map(|value| format!("{indent}{value}")).collect::<Vec<_>>().join(",\n");
    let line_end = text.find_line_end(content_end);
    if trailing_comma.is_some() {
        return vec![Splice::insert(line_end, lines + ",\n")];
    }
    vec![Splice::insert(last.span.end, ",".to_owned()), Splice::insert(line_end, lines + "\n")]
}
