//! Draws styled lines, titles and scrollbars into a terminal buffer.

use std::ops::Range;

use anstyle::{AnsiColor, Effects};
use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    style::{Color, Modifier, Style},
};
use unicode_width::UnicodeWidthStr;

use crate::render::{Frontend, StyledLine, TextStyle, mask_lines};

/// The minimum width of a right-aligned layer name, so that the tags before the names line up.
const MIN_ORIGIN_WIDTH: usize = 4;
/// Text with more bytes than this for each available column is assumed not to fit, which avoids
/// measuring a long value.
const MAX_BYTES_PER_COLUMN: usize = 16;

pub const BORDER_STYLE: Style = Style::new().add_modifier(Modifier::DIM);

fn to_terminal_style(text_style: TextStyle) -> Style {
    let ansi_style = text_style.to_ansi_style();
    let color = match ansi_style.get_fg_color() {
        Some(anstyle::Color::Ansi(AnsiColor::Red)) => Color::Red,
        Some(anstyle::Color::Ansi(AnsiColor::Green)) => Color::Green,
        Some(anstyle::Color::Ansi(AnsiColor::Yellow)) => Color::Yellow,
        Some(anstyle::Color::Ansi(AnsiColor::Blue)) => Color::Blue,
        Some(anstyle::Color::Ansi(AnsiColor::Magenta)) => Color::Magenta,
        Some(anstyle::Color::Ansi(AnsiColor::Cyan)) => Color::Cyan,
        _ => Color::Reset,
    };
    let mut style = Style::reset().fg(color);
    for (effect, modifier) in [
        (Effects::BOLD, Modifier::BOLD),
        (Effects::DIMMED, Modifier::DIM),
        (Effects::UNDERLINE, Modifier::UNDERLINED),
    ] {
        if ansi_style.get_effects().contains(effect) {
            style = style.add_modifier(modifier);
        }
    }
    style
}

/// Draws `byte_range` of `line` in the first row of `area`. Returns whether the whole range fits.
pub(super) fn draw_spans(
    buffer: &mut Buffer,
    area: Rect,
    line: &StyledLine,
    byte_range: Range<usize>,
) -> bool {
    let mut x = area.x;
    for (text_style, text) in line.iter_styled_spans(byte_range) {
        let available_width = usize::from(area.right().saturating_sub(x));
        x = buffer.set_stringn(x, area.y, text, available_width, to_terminal_style(text_style)).0;
        // Text is never wider than its length in bytes, so short text needs no measuring.
        if text.len() > available_width
            && (text.len() > available_width * MAX_BYTES_PER_COLUMN
                || text.width() > available_width)
        {
            return false;
        }
    }
    true
}

/// The widths of the right-aligned parts of a line. Each includes one column of spacing, and is 0
/// if the part is hidden.
#[derive(Default)]
pub(super) struct AnnotationWidths {
    side_note: u16,
    tag: u16,
    origin: u16,
}

impl AnnotationWidths {
    /// Measures the annotations of `line`. If `width` is too small, the side note is hidden first,
    /// and then the tag and the origin.
    pub fn new(line: &StyledLine, width: u16) -> Self {
        let width = usize::from(width);
        let tag = line.tag().map_or(0, |tag| tag.text().width() + 1);
        let origin = line
            .origin
            .map_or(0, |layer| Frontend::Tui.get_layer_name(layer).len().max(MIN_ORIGIN_WIDTH) + 1);
        // The tag and the origin may take at most two thirds of the width.
        if (tag + origin) * 3 > width * 2 {
            return Self::default();
        }
        let side_note = line.side_note.width() + 1;
        let shows_side_note =
            side_note > 1 && line.text().width() + side_note + tag + origin < width;
        Self {
            side_note: if shows_side_note { side_note as u16 } else { 0 },
            tag: tag as u16,
            origin: origin as u16,
        }
    }

    pub fn total_width(&self) -> u16 {
        self.side_note + self.tag + self.origin
    }
}

/// Draws the side note, the tag and the origin layer of `line` at the right edge of `area`.
pub(super) fn draw_annotations(buffer: &mut Buffer, area: Rect, line: &StyledLine) {
    let widths = AnnotationWidths::new(line, area.width);
    let mut right_edge = area.right();
    let mut draw_annotation = |annotation: &StyledLine, reserved_width: u16| {
        if reserved_width == 0 {
            return;
        }
        let width = annotation.text().width() as u16;
        let annotation_area = Rect { x: right_edge - width, width, ..area };
        draw_spans(buffer, annotation_area, annotation, 0..annotation.text().len());
        right_edge -= reserved_width;
    };
    if let Some(layer) = line.origin {
        let origin = StyledLine::new(layer.into(), Frontend::Tui.get_layer_name(layer));
        draw_annotation(&origin, widths.origin);
    }
    if let Some(tag) = line.tag() {
        draw_annotation(tag, widths.tag);
    }
    draw_annotation(&StyledLine::new(TextStyle::Dim, &line.side_note), widths.side_note);
}

/// Draws `line` in the first row of `area`, with secrets masked. Truncates it with an ellipsis if
/// it does not fit.
pub fn draw_line(buffer: &mut Buffer, area: Rect, line: &StyledLine) {
    if area.is_empty() {
        return;
    }
    let line = &mask_lines(std::slice::from_ref(line))[0];
    let text_width = area.width - AnnotationWidths::new(line, area.width).total_width();
    let text_area = Rect { width: text_width, ..area };
    let is_complete = draw_spans(buffer, text_area, line, 0..line.text().len());
    if !is_complete && text_width > 1 {
        let ellipsis_x = text_area.right() - 1;
        // A wide character in the previous cell would cover the ellipsis.
        let previous_cell = &mut buffer[(ellipsis_x - 1, area.y)];
        if previous_cell.symbol().width() > 1 {
            previous_cell.set_symbol(" ");
        }
        buffer[(ellipsis_x, area.y)].set_symbol("…");
    }
    draw_annotations(buffer, area, line);
}

/// Draws `title` over the border in `area`, with a space on each side. Its tag is drawn at the right
/// edge, as the heading of the last column.
pub fn draw_title(buffer: &mut Buffer, area: Rect, title: &StyledLine) {
    if title.text().is_empty() {
        return;
    }
    let width = (title.text().width() + 2).min(area.width.into());
    buffer.set_string(area.x, area.y, " ".repeat(width), Style::reset());
    let text = title.clone().without_tag();
    draw_line(buffer, Rect { x: area.x + 1, width: width as u16 - 2, ..area }, &text);
    if let Some(tag) = title.tag()
        && let tag_width = tag.text().width() + 2
        && width + tag_width < area.width.into()
    {
        draw_title(
            buffer,
            Rect { x: area.right() - tag_width as u16, width: tag_width as u16, ..area },
            tag,
        );
    }
}

/// Draws a rule with `title` across `row_area`, joined to the borders beside that area.
pub fn draw_separator(buffer: &mut Buffer, row_area: Rect, title: &StyledLine) {
    let rule = format!("├{}┤", "─".repeat(usize::from(row_area.width) + 2));
    buffer.set_string(row_area.x - 2, row_area.y, rule, BORDER_STYLE);
    draw_title(buffer, row_area.outer(Margin::new(1, 0)), title);
}

/// Draws a scrollbar on the border to the right of `content_area`, if `row_count` rows do not fit.
/// `offset` is the index of the first visible row.
pub fn draw_scrollbar(buffer: &mut Buffer, content_area: Rect, offset: usize, row_count: usize) {
    let height = usize::from(content_area.height);
    if row_count <= height || content_area.is_empty() {
        return;
    }
    let thumb_height = (height * height / row_count).max(1);
    let max_thumb_start = height - thumb_height;
    let thumb_start = (offset * max_thumb_start).div_ceil(row_count - height).min(max_thumb_start);
    for row_index in thumb_start..thumb_start + thumb_height {
        let y = content_area.y + row_index as u16;
        buffer.set_string(content_area.right() + 1, y, "┃", Style::reset());
    }
}

/// Applies the accent style to the border of `area`, but not to the titles in that border.
pub fn highlight_border(buffer: &mut Buffer, area: Rect) {
    let inner_area = area.inner(Margin::new(1, 1));
    let is_box_drawing = |character| ('─'..='╰').contains(&character);
    for position in area.positions().filter(|&position| !inner_area.contains(position)) {
        if buffer[position].symbol().starts_with(is_box_drawing) {
            buffer[position].set_style(to_terminal_style(TextStyle::Accent));
        }
    }
}
