//! Distinguishes placeholders from braces in code, URLs and routes. Only lints need the
//! distinction.

use std::{cell::LazyCell, ops::Range};

use super::{BUILT_IN_PLACEHOLDERS, find_placeholders};
use crate::text::compute_edit_distance;

/// Returns the results of [`find_placeholders`] that the author probably intended as placeholders.
pub fn find_placeholders_in_prose(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let is_code = LazyCell::new(|| mark_code_bytes(text));
    find_placeholders(text)
        .filter(move |(span, name)| !is_padded_code(name) && !is_code[span.start])
}

/// Returns whether `name` has surrounding spaces, as in `import { name }`. A built-in name with
/// spaces is a mistyped placeholder, not code.
fn is_padded_code(name: &str) -> bool {
    let trimmed = name.trim();
    trimmed != name
        && BUILT_IN_PLACEHOLDERS.iter().all(|built_in| compute_edit_distance(trimmed, built_in) > 0)
}

/// Returns, for each byte of `text`, whether it is part of code, a URL or a route.
fn mark_code_bytes(text: &str) -> Vec<bool> {
    let mut is_code = Vec::with_capacity(text.len());
    let mut open_fence: Option<&str> = None;
    for line in text.split_inclusive('\n') {
        let line_start = is_code.len();
        is_code.resize(line_start + line.len(), open_fence.is_some());
        match (open_fence, parse_fence(line)) {
            (None, Some(fence)) => open_fence = Some(fence),
            (Some(open), Some(fence)) if fence.starts_with(open) => open_fence = None,
            (Some(_), _) => {}
            (None, None) => {
                let ranges = find_urls_and_routes(line).chain(find_code_spans(line));
                for range in ranges.chain(find_f_strings(line)) {
                    is_code[line_start..][range].fill(true);
                }
            }
        }
    }
    is_code
}

/// Returns the backticks or tildes of a Markdown fence, which may be indented or quoted.
fn parse_fence(line: &str) -> Option<&str> {
    let content = line.trim_start_matches([' ', '\t', '>']);
    let delimiter = content.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = content.trim_start_matches(delimiter);
    let fence = &content[..content.len() - info.len()];
    (fence.len() >= 3 && !info.contains('`')).then_some(fence)
}

/// Splits `line` after each `separator`, and returns each part with its byte range.
fn split_with_ranges(line: &str, separator: char) -> impl Iterator<Item = (Range<usize>, &str)> {
    line.split_inclusive(separator).scan(0, |offset, part| {
        let start = *offset;
        *offset += part.len();
        Some((start..*offset, part))
    })
}

fn find_urls_and_routes(line: &str) -> impl Iterator<Item = Range<usize>> {
    split_with_ranges(line, ' ').filter_map(|(range, word)| {
        let is_route = word.trim_start_matches(['\t', '`', '"', '\'', '(']).starts_with('/');
        let start = if is_route { 0 } else { word.find("://")? };
        Some(range.start + start..range.end)
    })
}

/// Returns the inline code spans that contain code, as opposed to a path or a bare placeholder.
fn find_code_spans(line: &str) -> impl Iterator<Item = Range<usize>> {
    // Empty parts are skipped, so that a run of backticks is one delimiter.
    let parts =
        split_with_ranges(line, '`').filter(|(range, part)| range.start == 0 || *part != "`");
    let spans = parts.skip(1).step_by(2);
    spans
        .filter(|(_, span)| span.ends_with('`') && span.contains(['(', '=', ';']))
        .map(|(range, _)| range)
}

/// Returns the ranges of the Python f-strings in `line`.
fn find_f_strings(line: &str) -> impl Iterator<Item = Range<usize>> {
    line.match_indices(['"', '\'']).filter_map(|(start, quote)| {
        let before = line[..start].strip_suffix('f')?;
        if before.ends_with(|c: char| c.is_alphanumeric() || "-_.".contains(c)) {
            return None;
        }
        let body = line[start..].trim_start_matches(quote);
        Some(start..line.len() - body.len() + body.find(quote)?)
    })
}
