//! Lays out and draws a page at any terminal size.

use ratatui::{
    Frame,
    buffer::Buffer,
    layout::{Constraint, Layout, Margin, Position, Rect},
    style::{Color, Modifier, Style},
    widgets::{Clear, Widget},
};
use unicode_width::UnicodeWidthStr;

use super::{
    column::{Column, MIN_FITTED_PANE_HEIGHT, PaneSize, Section},
    screen::{Page, Pane},
    session::Session,
    widgets::{
        paint,
        text_box::TextBox,
        wrap::{TextPosition, WrappedText},
    },
};
use crate::{
    render::{StyledLine, TextStyle, mask_lines},
    text::format_count,
    tui::views::get_layer_name,
};

const MIN_WIDTH_FOR_TWO_COLUMNS: u16 = 100;
const MIN_BODY_WIDTH: u16 = 8;
const MIN_BODY_HEIGHT: u16 = 3;
const MAX_DIALOG_WIDTH: u16 = 76;
const MIN_HEIGHT_FOR_BACKDROP: u16 = 12;

const MAX_STATUS_HEIGHT: usize = 5;
/// The combined width of a section's left and right border and padding.
const SECTION_MARGIN_WIDTH: u16 = 4;
const KEY_HINT_SEPARATOR: &str = "  ";
/// Variation selector 16, which requests the emoji form of the preceding character.
const EMOJI_SELECTOR: char = '\u{fe0f}';

/// The areas and scroll offsets of a drawn page, for handling the mouse and the scroll keys.
#[derive(Debug, Default)]
pub struct PageLayout {
    pub list_area: Rect,
    /// The index of the list's first visible row.
    pub list_offset: usize,
    pub pane_area: Rect,
    /// The index of the pane's first visible row.
    pub pane_offset: usize,
    pub max_pane_offset: usize,
    cursor_position: Option<Position>,
}

/// A key and its label in the footer.
pub struct KeyHint {
    pub key: &'static str,
    pub label: &'static str,
}

/// Draws the header, `page`, the status line and `key_hints`. If there is a `backdrop`, `page` is
/// a dialog over it. Without a `scroll_offset`, the pane scrolls to its focus.
pub fn draw_page(
    frame: &mut Frame,
    session: &Session,
    page: &Page,
    backdrop: Option<&Page>,
    key_hints: &[KeyHint],
    scroll_offset: Option<usize>,
) -> PageLayout {
    let frame_area = frame.area();
    let buffer = frame.buffer_mut();
    let add_padding = |area: Rect| area.inner(Margin::new(1, 0));
    let status = if session.status.is_some() { &session.status } else { &page.status };
    let status_lines = mask_lines(status.as_slice());
    let status_text = WrappedText::new(&status_lines, add_padding(frame_area).width);
    let [header_area, body_area, status_area, footer_area] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(status_text.row_count().min(MAX_STATUS_HEIGHT) as u16),
        Constraint::Length(1),
    ])
    .areas(frame_area);

    let header = render_header(session, backdrop.unwrap_or(page));
    paint::draw_line(buffer, add_padding(header_area), &header);
    status_text.draw(buffer, add_padding(status_area), 0);
    let footer_area = add_padding(footer_area);
    paint::draw_line(buffer, footer_area, &render_footer(key_hints, footer_area.width));
    if body_area.width < MIN_BODY_WIDTH || body_area.height < MIN_BODY_HEIGHT {
        return PageLayout::default();
    }

    let layout = match backdrop {
        Some(backdrop) => {
            let dialog_area = draw_backdrop(buffer, body_area, page, backdrop);
            let layout = draw_sections(buffer, dialog_area, page, PaneSize::Fitted, scroll_offset);
            paint::highlight_border(buffer, dialog_area);
            layout
        }
        None => draw_sections(buffer, body_area, page, PaneSize::Proportional, scroll_offset),
    };
    if let Some(position) = layout.cursor_position {
        frame.set_cursor_position(position);
    }
    layout
}

/// Draws `backdrop` dimmed, and then clears and returns the area for `dialog`. The top of that
/// area does not depend on the content. On a small terminal, the dialog takes all of `body_area`.
fn draw_backdrop(buffer: &mut Buffer, body_area: Rect, dialog: &Page, backdrop: &Page) -> Rect {
    if body_area.width < MAX_DIALOG_WIDTH / 2 || body_area.height < MIN_HEIGHT_FOR_BACKDROP {
        return body_area;
    }
    draw_sections(buffer, body_area, backdrop, PaneSize::Proportional, None);
    buffer.set_style(body_area, Style::reset().add_modifier(Modifier::DIM));
    let width = MAX_DIALOG_WIDTH.min(body_area.width - 4);
    let list_height = dialog.list.as_ref().map_or(0, |(_, list)| list.height());
    let pane_height =
        WrappedText::new(&dialog.pane.lines, width - SECTION_MARGIN_WIDTH).row_count();
    // The two titles and the bottom border take three rows.
    let preferred_height =
        list_height + pane_height.max(list_height.min(MIN_FITTED_PANE_HEIGHT)) + 3;
    let top_margin = body_area.height / 5;
    let height = preferred_height.min(usize::from(body_area.height - top_margin - 1)) as u16;
    let x = body_area.x + (body_area.width - width) / 2;
    let area = Rect::new(x, body_area.y + top_margin, width, height);
    // Clear one extra column on each side, so that no wide character overlaps the border.
    Clear.render(area.outer(Margin::new(1, 0)), buffer);
    area
}

/// The search box, rendered as the title of a list.
struct SearchTitle {
    line: StyledLine,
    cursor_column: u16,
}

/// Renders `search_box`, and drops characters from its start until the cursor is within `width`.
fn render_search_title(search_box: &TextBox, width: u16) -> SearchTitle {
    let (before_cursor, after_cursor) = search_box.text().split_at(search_box.cursor());
    let render_with_prompt =
        |text: &str| StyledLine::new(TextStyle::Accent, "/ ").push(TextStyle::Plain, text);
    let mut line = render_with_prompt("");
    for (offset, _) in before_cursor.char_indices().rev() {
        let longer_line = render_with_prompt(&before_cursor[offset..]);
        if longer_line.text().width() >= width.into() {
            break;
        }
        line = longer_line;
    }
    SearchTitle {
        cursor_column: line.text().width() as u16,
        line: line.push(TextStyle::Plain, after_cursor).push(TextStyle::Plain, " "),
    }
}

/// Renders the title and the layer of `page`, and the number of unsaved changes.
fn render_header(session: &Session, page: &Page) -> StyledLine {
    let mut line = page.header.clone().unwrap_or_else(|| render_project_title(session));
    if session.is_demo {
        line = line.push_tag(TextStyle::Warning, "demo ");
    }
    if let Some(layer) = page.layer {
        line = line.push_tag(layer.into(), get_layer_name(layer));
    }
    if !session.draft.is_empty() {
        line =
            line.push_tag(TextStyle::Warning, &format!(" {} unsaved", session.draft.step_count()));
    }
    line
}

fn render_project_title(session: &Session) -> StyledLine {
    let install = &session.project().install;
    let project_name = install.root.file_name().unwrap_or_default().to_string_lossy();
    let line = StyledLine::new(TextStyle::Accent, "skilltailor")
        .push(TextStyle::Plain, &format!(" · {project_name}"));
    match &install.release().version {
        Some(version) => line.push(TextStyle::Dim, &format!(" · BMad {version}")),
        None => line,
    }
}

/// Renders the `key_hints` that fit in `width`. The last hint, which is the help key in the modes
/// that have one, is always included.
fn render_footer(key_hints: &[KeyHint], width: u16) -> StyledLine {
    let Some((last_hint, other_hints)) = key_hints.split_last() else {
        return StyledLine::default();
    };
    let measure_hint = |hint: &KeyHint| abbreviate_key(hint.key).len() + 1 + hint.label.len();
    let append_hint = |line: StyledLine, hint: &KeyHint| {
        let separator = if line.text().is_empty() { "" } else { KEY_HINT_SEPARATOR };
        line.push(TextStyle::Accent, &format!("{separator}{}", abbreviate_key(hint.key)))
            .push(TextStyle::Plain, &format!(" {}", hint.label))
    };
    let mut remaining_width = usize::from(width).saturating_sub(measure_hint(last_hint));
    let mut line = StyledLine::default();
    for hint in other_hints {
        let hint_width = measure_hint(hint) + KEY_HINT_SEPARATOR.len();
        if hint_width <= remaining_width {
            remaining_width -= hint_width;
            line = append_hint(line, hint);
        }
    }
    append_hint(line, last_hint)
}

/// Formats a `key` such as `ctrl-s` as `^S`, and returns any other key unchanged.
fn abbreviate_key(key: &str) -> String {
    match key.strip_prefix("ctrl-") {
        Some(letter) => format!("^{}", letter.to_uppercase()),
        None => key.to_owned(),
    }
}

/// Draws the list, text box, note and pane of `page` in `area`.
fn draw_sections(
    buffer: &mut Buffer,
    area: Rect,
    page: &Page,
    pane_size: PaneSize,
    scroll_offset: Option<usize>,
) -> PageLayout {
    let has_two_columns =
        area.width >= MIN_WIDTH_FOR_TWO_COLUMNS && (page.list.is_some() || page.input.is_some());
    let [left_area, right_area] = if has_two_columns {
        Layout::horizontal([Constraint::Fill(6), Constraint::Fill(5)]).areas(area)
    } else {
        [area; 2]
    };
    let left_width = left_area.width - SECTION_MARGIN_WIDTH;
    // Editable text leaves one column for the cursor.
    let editable_width = left_width - 1;

    let search_title = page.search.map(|query| render_search_title(query, editable_width));
    // Secrets are masked everywhere except in the text that is being edited.
    let input_lines = match &page.input {
        Some((_, text_box)) => text_box.render_lines(editable_width),
        None => Vec::new(),
    };
    let note_lines = mask_lines(page.note.as_ref().map_or(&[], |note| &note.lines));
    let pane_lines = mask_lines(&page.pane.lines);
    let input_text = WrappedText::new(&input_lines, editable_width);
    let note_text = WrappedText::new(&note_lines, left_width);
    let pane_text = WrappedText::new(&pane_lines, right_area.width - SECTION_MARGIN_WIDTH);

    let create_section = |title, preferred_height| Section { title, preferred_height };
    let pane_section = Some(create_section(&page.pane.title, pane_text.row_count()));
    let left_column = Column {
        list: page.list.as_ref().map(|(title, list)| {
            let title = search_title.as_ref().map_or(title, |search_title| &search_title.line);
            create_section(title, list.height())
        }),
        input: page.input.as_ref().map(|(title, _)| create_section(title, input_text.row_count())),
        note: page.note.as_ref().map(|note| create_section(&note.title, note_text.row_count())),
        pane: if has_two_columns { None } else { pane_section },
    };
    let mut areas = left_column.draw_borders(buffer, left_area, pane_size);
    if has_two_columns {
        let right_column = Column { pane: pane_section, ..Column::default() };
        areas.pane = right_column.draw_borders(buffer, right_area, pane_size).pane;
    }

    let list_offset = page.list.as_ref().map_or(0, |(_, list)| list.draw(buffer, areas.list));
    if let Some(note) = &page.note {
        draw_pane(buffer, areas.note, &note_text, note, None);
    }
    let pane_offset = draw_pane(buffer, areas.pane, &pane_text, &page.pane, scroll_offset);
    let max_pane_offset = pane_text.row_count().saturating_sub(areas.pane.height.into());
    draw_scroll_hint(buffer, areas.pane, page, max_pane_offset - pane_offset);
    let mut cursor_position = search_title
        .as_ref()
        .map(|title| Position::new(left_area.x + 2 + title.cursor_column, left_area.y));
    if let Some((_, text_box)) = &page.input
        && !areas.input.is_empty()
    {
        cursor_position =
            Some(draw_input(buffer, areas.input, &input_text, text_box.locate_cursor()));
    }
    PageLayout {
        list_area: areas.list,
        list_offset,
        pane_area: areas.pane,
        pane_offset,
        max_pane_offset,
        cursor_position,
    }
}

/// Draws the `text` of a text box, scrolled so that `cursor` is visible. Returns the terminal
/// position of the cursor.
fn draw_input(
    buffer: &mut Buffer,
    area: Rect,
    text: &WrappedText,
    cursor: TextPosition,
) -> Position {
    let (row_index, column) = text.find_row_and_column(cursor);
    let offset = (row_index + 1).saturating_sub(area.height.into());
    text.draw(buffer, area, offset);
    paint::draw_scrollbar(buffer, area, offset, text.row_count());
    Position::new(area.x + column.min(area.width - 1), area.y + (row_index - offset) as u16)
}

/// Draws the `text` of `pane` from `scroll_offset`, or else scrolled so that its focus is visible.
/// Returns the index of the first visible row.
fn draw_pane(
    buffer: &mut Buffer,
    area: Rect,
    text: &WrappedText,
    pane: &Pane,
    scroll_offset: Option<usize>,
) -> usize {
    let height = usize::from(area.height);
    let focus_row = pane.focus.map_or(0, |(line_index, byte_offset)| {
        text.find_row_and_column(TextPosition { line_index, byte_offset }).0
    });
    let focus_offset =
        if focus_row + 1 < height { 0 } else { focus_row.saturating_sub(height / 3) };
    let offset = scroll_offset.unwrap_or(focus_offset).min(text.row_count().saturating_sub(height));
    text.draw(buffer, area, offset);
    paint::draw_scrollbar(buffer, area, offset, text.row_count());
    offset
}

/// Draws `hidden_row_count`, and the key that scrolls down on `page`, below `pane_area`.
fn draw_scroll_hint(buffer: &mut Buffer, pane_area: Rect, page: &Page, hidden_row_count: usize) {
    if hidden_row_count == 0 || pane_area.is_empty() {
        return;
    }
    let key = if page.input.is_some() {
        "PgDn"
    } else if page.list.is_some() {
        "J"
    } else {
        "↓"
    };
    let text = format!(" {key} for {} ", format_count(hidden_row_count, "more line"));
    let border_area = Rect { y: pane_area.bottom(), height: 1, ..pane_area };
    paint::draw_line(buffer, border_area, &StyledLine::default().push_tag(TextStyle::Dim, &text));
}

/// Removes emoji variation selectors from `buffer`, and its colors unless `has_color` is true.
pub fn apply_terminal_workarounds(buffer: &mut Buffer, has_color: bool) {
    for cell in &mut buffer.content {
        // ratatui corrupts a redrawn row that contains U+FE0F, as the architect's icon does.
        let symbol = cell.symbol();
        if symbol.len() > EMOJI_SELECTOR.len_utf8() && symbol.contains(EMOJI_SELECTOR) {
            let plain_symbol = symbol.replace(EMOJI_SELECTOR, "");
            cell.set_symbol(&plain_symbol);
        }
        // Under NO_COLOR, crossterm emits each color as a reset, which also cancels bold and
        // reverse video.
        if !has_color {
            cell.fg = Color::Reset;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn footer_omits_hints_that_do_not_fit_but_keeps_last() {
        let key_hints = [("ctrl-s", "review"), ("u", "undo"), ("?", "help")]
            .map(|(key, label)| KeyHint { key, label });
        for (width, expected) in [
            (25, "^S review  u undo  ? help"),
            (24, "^S review  ? help"),
            (16, "u undo  ? help"),
            (1, "? help"),
        ] {
            assert_eq!(render_footer(&key_hints, width).text(), expected);
        }
    }
}
