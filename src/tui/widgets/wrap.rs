//! Wraps lines into terminal rows. Breaks are computed for all lines, but only the visible rows
//! are drawn.

use std::ops::Range;

use ratatui::{buffer::Buffer, layout::Rect};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::paint::{self, AnnotationWidths};
use crate::render::StyledLine;

/// Returns the byte offset at which `text` wraps to fit in `width` columns. Prefers to break after
/// a space, then after a slash, and never breaks inside a grapheme.
pub(super) fn find_line_break(text: &str, width: usize) -> usize {
    if text.len() <= width {
        return text.len();
    }
    let max_length = if text.as_bytes()[..=width].is_ascii() {
        width.max(1)
    } else {
        measure_fitting_prefix(text, width)
    };
    match text[max_length..].chars().next() {
        None => max_length,
        Some(' ') => max_length + 1,
        Some(_) => {
            // A break in the first third would leave most of the row empty.
            let find_last_separator = |separator: char| {
                text[..max_length].rfind(separator).filter(|&offset| offset > max_length / 3)
            };
            match find_last_separator(' ').or_else(|| find_last_separator('/')) {
                Some(offset) => offset + 1,
                None => max_length,
            }
        }
    }
}

/// Returns the length in bytes of the longest prefix of `text` that fits in `width` columns. The
/// prefix contains at least one grapheme.
fn measure_fitting_prefix(text: &str, width: usize) -> usize {
    let mut end = 0;
    let mut used_width = 0;
    while end < text.len() {
        // Grapheme segmentation is slow. In a run of ASCII, only the last character can be part of
        // a longer grapheme.
        let ascii_length = text.as_bytes()[end..]
            .iter()
            .take(width - used_width + 1)
            .take_while(|byte| byte.is_ascii())
            .count();
        let size = if ascii_length > 1 {
            TextSize { byte_length: ascii_length - 1, width: ascii_length - 1 }
        } else {
            measure_first_grapheme(&text[end..])
        };
        used_width += size.width;
        if used_width > width {
            return if end == 0 { size.byte_length } else { end };
        }
        end += size.byte_length;
    }
    end
}

struct TextSize {
    byte_length: usize,
    /// The number of terminal columns.
    width: usize,
}

fn measure_first_grapheme(text: &str) -> TextSize {
    let is_han_or_hangul =
        |character: char| matches!(character, '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}');
    let mut characters = text.chars();
    // Fast path: a Han or Hangul character is a whole grapheme unless a combining mark follows it.
    if let (Some(first), Some(second)) = (characters.next(), characters.next())
        && is_han_or_hangul(first)
        && (is_han_or_hangul(second) || second.is_ascii())
    {
        return TextSize { byte_length: first.len_utf8(), width: 2 };
    }
    match text.graphemes(true).next() {
        Some(grapheme) => TextSize { byte_length: grapheme.len(), width: grapheme.width() },
        None => TextSize { byte_length: 1, width: 1 },
    }
}

/// A position in unwrapped text. Positions are ordered by line, and then by offset.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TextPosition {
    pub line_index: usize,
    pub byte_offset: usize,
}

/// The part of one line that occupies one terminal row.
struct WrappedRow {
    line_index: usize,
    byte_range: Range<usize>,
}

pub struct WrappedText<'a> {
    lines: &'a [StyledLine],
    rows: Vec<WrappedRow>,
    width: u16,
}

impl<'a> WrappedText<'a> {
    /// Wraps `lines` at `width` columns. A line with `is_truncated` set takes exactly one row.
    pub fn new(lines: &'a [StyledLine], width: u16) -> Self {
        let mut rows = Vec::with_capacity(lines.len());
        for (line_index, line) in lines.iter().enumerate() {
            let first_row_width = width - AnnotationWidths::new(line, width).total_width();
            let mut end = find_line_break(line.text(), first_row_width.into());
            rows.push(WrappedRow { line_index, byte_range: 0..end });
            while end < line.text().len() && !line.is_truncated {
                let start = end;
                let row_width = width - compute_hanging_indent(line, width);
                end += find_line_break(&line.text()[start..], row_width.into());
                rows.push(WrappedRow { line_index, byte_range: start..end });
            }
        }
        Self { lines, rows, width }
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// Returns the index of the row that contains `position`, and the column in that row.
    pub fn find_row_and_column(&self, position: TextPosition) -> (usize, u16) {
        let starts_at_or_before = |row: &WrappedRow| {
            TextPosition { line_index: row.line_index, byte_offset: row.byte_range.start }
                <= position
        };
        let row_index = self.rows.partition_point(starts_at_or_before).saturating_sub(1);
        let preceding_text = self.rows.get(row_index).and_then(|row| {
            self.lines[row.line_index].text().get(row.byte_range.start..position.byte_offset)
        });
        (row_index, preceding_text.map_or(0, |text| text.width() as u16))
    }

    /// Draws the rows that fit in `area`, starting with the row at index `offset`.
    pub fn draw(&self, buffer: &mut Buffer, area: Rect, offset: usize) {
        for (row_area, row) in area.rows().zip(self.rows.iter().skip(offset)) {
            let line = &self.lines[row.line_index];
            if line.is_truncated {
                paint::draw_line(buffer, row_area, line);
            } else if row.byte_range.start == 0 {
                paint::draw_spans(buffer, row_area, line, row.byte_range.clone());
                paint::draw_annotations(buffer, row_area, line);
            } else {
                let indent = compute_hanging_indent(line, self.width);
                let width = row_area.width.saturating_sub(indent);
                let indented_area = Rect { x: row_area.x + indent, width, ..row_area };
                paint::draw_spans(buffer, indented_area, line, row.byte_range.clone());
            }
        }
    }
}

/// Returns the indent of the continuation rows of `line`: the width of its prefix, up to half
/// of `width`.
fn compute_hanging_indent(line: &StyledLine, width: u16) -> u16 {
    line.text()[..line.prefix_length()].width().min(usize::from(width / 2)) as u16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_breaks_after_space_or_slash_and_between_graphemes() {
        for (text, width, expected_row) in [
            ("short", 10, "short"),
            ("alpha beta gamma", 10, "alpha beta "),
            ("alpha beta gamma", 8, "alpha "),
            ("docs/decisions.md", 8, "docs/"),
            ("a verylongword", 8, "a verylo"),
            ("배편을확인", 5, "배편"),
            ("abe\u{301}cd", 3, "abe\u{301}"),
            ("🚢🚢", 1, "🚢"),
        ] {
            assert_eq!(&text[..find_line_break(text, width)], expected_row);
        }
    }
}
