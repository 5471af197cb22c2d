//! Pads, shortens and highlights text for list rows and panes.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use crate::{
    render::{StyledLine, TextStyle},
    text::truncate_text,
};

/// A row is truncated to the terminal's width, so longer text need not be laid out.
const MAX_ROW_BYTES: usize = 400;

/// Appends spaces to `text` until it is `width` columns wide.
pub fn pad_to_width(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Pads `text` to `width` columns, or truncates it to that width with an ellipsis.
pub fn fit_to_width(text: &str, width: usize) -> String {
    if text.width() <= width {
        return pad_to_width(text, width);
    }
    let ends = text.char_indices().map(|(offset, _)| offset);
    let end = ends.take_while(|&offset| text[..offset].width() < width).last().unwrap_or_default();
    pad_to_width(&format!("{}…", &text[..end]), width)
}

/// Returns the start of the first line of `text`, followed by a marker if there are more lines.
pub fn format_first_line(text: &str) -> String {
    let mut lines = text.trim().lines();
    let first_line = lines.next().unwrap_or_default();
    let end = (MAX_ROW_BYTES..first_line.len())
        .find(|&offset| first_line.is_char_boundary(offset))
        .unwrap_or(first_line.len());
    let marker = if lines.next().is_some() { " ⏎ …" } else { "" };
    format!("{}{marker}", &first_line[..end])
}

/// Renders the first line of `text` that contains `query`, ignoring case, and highlights the match.
/// If more than `max_prefix_length` bytes precede the match, keeps only the last two preceding
/// words.
pub fn render_match_excerpt(
    text: &str,
    query: &str,
    max_prefix_length: usize,
) -> Option<StyledLine> {
    let query = query.to_lowercase();
    let line = text.lines().find(|line| line.to_lowercase().contains(&query))?.trim();
    let Range { start, end } = find_case_insensitive_match(line, &query)?;
    let prefix = match line[..start].rmatch_indices(' ').nth(2) {
        Some((space_offset, _)) if start > max_prefix_length => {
            format!("…{}", &line[space_offset + 1..start])
        }
        _ => line[..start].to_owned(),
    };
    Some(
        StyledLine::new(TextStyle::Plain, &prefix)
            .push(TextStyle::Match, &line[start..end])
            .push(TextStyle::Plain, &truncate_text(&line[end..])),
    )
}

/// Returns the byte range of the first occurrence of `lowercase_query` in `text`, ignoring case.
pub fn find_case_insensitive_match(text: &str, lowercase_query: &str) -> Option<Range<usize>> {
    let start = text.to_lowercase().find(lowercase_query)?;
    Some(to_original_offset(text, start)..to_original_offset(text, start + lowercase_query.len()))
}

/// Converts an offset in `text.to_lowercase()` to an offset in `text`. Lowercasing can change the
/// length of a character.
fn to_original_offset(text: &str, lowercase_offset: usize) -> usize {
    let mut lowercase_length = 0;
    for (offset, character) in text.char_indices() {
        lowercase_length += character.to_lowercase().map(char::len_utf8).sum::<usize>();
        if lowercase_length > lowercase_offset {
            return offset;
        }
    }
    text.len()
}

/// Renders `label` in a fixed-width column, followed by `text`.
pub fn render_labeled_line(label: &str, text: &str) -> StyledLine {
    StyledLine::with_prefix(TextStyle::Dim, &format!("{label:11}")).push(TextStyle::Plain, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn excerpt_keeps_two_words_before_distant_match() {
        for (text, max_prefix_length, expected) in [
            ("Intro\nWe track work in Jira.", 40, Some("We track work in Jira.")),
            ("We track work in Jira.", 5, Some("…work in Jira.")),
            ("İİİ JIRA", 40, Some("İİİ JIRA")),
            ("We use Linear.", 40, None),
        ] {
            let line = render_match_excerpt(text, "jira", max_prefix_length);
            assert_eq!(line.as_ref().map(StyledLine::text), expected);
        }
    }
}
