//! A filterable list with a cursor, and with headings that the cursor skips.

use std::cell::{Cell, LazyCell, OnceCell};

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Color, Modifier, Style},
};

use super::{
    paint,
    search::{Searchable, rank_candidates},
};
use crate::render::{StyledLine, TextStyle};

/// The columns before each selectable row, in which the cursor marker is drawn.
const CURSOR_MARKER_WIDTH: u16 = 2;
const SELECTED_ROW_STYLE: Style =
    Style::new().fg(Color::Reset).add_modifier(Modifier::REVERSED).remove_modifier(Modifier::DIM);

/// The operations of a [`List`] that do not depend on the type of its values.
pub trait ListWidget {
    /// Returns the number of unfiltered rows, so that a search does not change the layout.
    fn height(&self) -> usize;
    /// Moves the cursor by `distance` rows, or to the selectable row nearest to that destination.
    fn move_cursor(&mut self, distance: isize);
    /// Selects the row at `row_index` if it is selectable. Returns whether it was already selected.
    fn select_row(&mut self, row_index: usize) -> bool;
    /// Shows only the entries that match `query`, best first. `None` shows all entries.
    fn apply_filter(&mut self, query: Option<&str>);
    /// Draws the rows around the cursor in `area`, and returns the index of the first visible row.
    fn draw(&self, buffer: &mut Buffer, area: Rect) -> usize;
}

struct Entry<T> {
    line: LazyCell<Box<StyledLine>, Box<dyn FnOnce() -> Box<StyledLine>>>,
    /// The row's value, or `None` for a heading.
    value: Option<T>,
    search_names: Vec<String>,
    searchable: OnceCell<Box<Searchable>>,
}

impl<T> Entry<T> {
    fn new(
        render_line: impl FnOnce() -> StyledLine + 'static,
        value: Option<T>,
        search_names: Vec<String>,
    ) -> Self {
        Self {
            line: LazyCell::new(Box::new(|| render_line().into())),
            value,
            search_names,
            searchable: OnceCell::new(),
        }
    }

    fn searchable(&self) -> &Searchable {
        let names = self.search_names.iter().map(String::as_str);
        self.searchable.get_or_init(|| Searchable::new(names, self.line.text()).into())
    }
}

/// A row index counts the rows that pass the filter, and an entry index counts all entries.
pub struct List<T> {
    entries: Vec<Entry<T>>,
    /// The entry indices that match the filter, best first, or `None` if there is no filter.
    matches: Option<Vec<usize>>,
    /// The row index of the selection.
    cursor: usize,
    /// The row index of the first visible row. Drawing updates it.
    scroll_offset: Cell<usize>,
    min_height: usize,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            matches: None,
            cursor: 0,
            scroll_offset: Cell::new(0),
            min_height: 0,
        }
    }
}

impl<T: PartialEq> List<T> {
    /// Appends `line` as a row that cannot be selected.
    pub fn push_heading(&mut self, line: StyledLine) {
        self.entries.push(Entry::new(|| line, None, Vec::new()));
    }

    /// Appends a selectable row. A search matches `search_names` first, and then the text of `line`.
    pub fn push(&mut self, line: StyledLine, value: T, search_names: Vec<String>) {
        self.push_lazily(|| line, value, search_names);
    }

    /// Like `push`, but calls `render_line` only when the row is drawn or searched. Most rows of a
    /// long list are never rendered.
    pub fn push_lazily(
        &mut self,
        render_line: impl FnOnce() -> StyledLine + 'static,
        value: T,
        search_names: Vec<String>,
    ) {
        if self.selected().is_none() {
            self.cursor = self.entries.len();
        }
        self.entries.push(Entry::new(render_line, Some(value), search_names));
    }

    /// Reserves at least `min_height` rows for the list in the layout.
    pub fn with_min_height(self, min_height: usize) -> Self {
        Self { min_height, ..self }
    }

    pub fn selected(&self) -> Option<&T> {
        self.get_value(self.cursor)
    }

    /// Moves the cursor to the first value that satisfies `predicate`. Returns whether a value
    /// matched.
    pub fn select_first_match(&mut self, predicate: impl Fn(&T) -> bool) -> bool {
        let is_match = |&row_index: &usize| self.get_value(row_index).is_some_and(&predicate);
        let Some(row_index) = (0..self.row_count()).find(is_match) else { return false };
        self.cursor = row_index;
        true
    }

    /// Replaces the entries with those of `new_list`. The cursor stays on the selected value if
    /// `new_list` contains it, and otherwise keeps its row index.
    pub fn replace_entries(&mut self, new_list: Self) {
        let old_list = std::mem::replace(self, new_list);
        self.scroll_offset = old_list.scroll_offset.clone();
        if !old_list.entries.is_empty()
            && !self.select_first_match(|value| Some(value) == old_list.selected())
        {
            self.cursor = old_list.cursor.min(self.row_count().saturating_sub(1));
            self.move_cursor(0);
        }
    }

    /// Returns the row index of the selection.
    pub fn cursor(&self) -> usize {
        self.cursor
    }

    /// Draws the rows around the cursor in `area`, and returns the index of the first visible row.
    pub fn draw_without_cursor(&self, buffer: &mut Buffer, area: Rect) -> usize {
        if area.is_empty() {
            return 0;
        }
        let offset = self.scroll_to_cursor(area.height.into());
        if self.row_count() == 0 {
            paint::draw_line(buffer, area, &StyledLine::new(TextStyle::Dim, "No matches."));
        }
        for (row_area, row_index) in area.rows().zip(offset..) {
            let Some(entry) = self.get_entry(row_index) else { break };
            let indent = if entry.value.is_some() { CURSOR_MARKER_WIDTH } else { 0 };
            let width = row_area.width.saturating_sub(indent);
            paint::draw_line(
                buffer,
                Rect { x: row_area.x + indent, width, ..row_area },
                &entry.line,
            );
        }
        paint::draw_scrollbar(buffer, area, offset, self.row_count());
        offset
    }

    fn row_count(&self) -> usize {
        self.matches.as_ref().map_or(self.entries.len(), Vec::len)
    }

    fn get_entry_index(&self, row_index: usize) -> Option<usize> {
        match &self.matches {
            Some(matches) => matches.get(row_index).copied(),
            None => Some(row_index),
        }
    }

    fn get_entry(&self, row_index: usize) -> Option<&Entry<T>> {
        self.entries.get(self.get_entry_index(row_index)?)
    }

    fn get_value(&self, row_index: usize) -> Option<&T> {
        self.get_entry(row_index)?.value.as_ref()
    }

    fn is_selectable(&self, row_index: usize) -> bool {
        self.get_value(row_index).is_some()
    }

    /// Scrolls as little as possible to make the cursor visible in `height` rows, and returns the
    /// new offset.
    fn scroll_to_cursor(&self, height: usize) -> usize {
        // One row of context on each side of the cursor also keeps its heading visible.
        let margin = usize::from(height > 3);
        let offset = self
            .scroll_offset
            .get()
            .min(self.cursor.saturating_sub(margin))
            .max((self.cursor + margin + 1).saturating_sub(height))
            .min(self.row_count().saturating_sub(height));
        self.scroll_offset.set(offset);
        offset
    }
}

impl<T: PartialEq> ListWidget for List<T> {
    fn height(&self) -> usize {
        self.entries.len().max(self.min_height)
    }

    fn move_cursor(&mut self, distance: isize) {
        let last_index = self.row_count().saturating_sub(1);
        let destination = self.cursor.saturating_add_signed(distance).min(last_index);
        let below = (destination..=last_index).find(|&index| self.is_selectable(index));
        let above = (0..=destination).rfind(|&index| self.is_selectable(index));
        let nearest = if distance < 0 { above.or(below) } else { below.or(above) };
        self.cursor = nearest.unwrap_or(0);
    }

    fn select_row(&mut self, row_index: usize) -> bool {
        if !self.is_selectable(row_index) {
            return false;
        }
        let was_selected = self.cursor == row_index;
        self.cursor = row_index;
        was_selected
    }

    fn apply_filter(&mut self, query: Option<&str>) {
        match query {
            Some(query) if !query.trim().is_empty() => {
                let candidates = self
                    .entries
                    .iter()
                    .enumerate()
                    .filter(|(_, entry)| entry.value.is_some())
                    .map(|(index, entry)| (index, entry.searchable()));
                let matches =
                    rank_candidates(query, candidates).into_iter().map(|(_, index)| index);
                self.matches = Some(matches.collect());
                self.cursor = 0;
            }
            _ => {
                self.cursor = self.get_entry_index(self.cursor).unwrap_or(0);
                self.matches = None;
                self.move_cursor(0);
            }
        }
    }

    fn draw(&self, buffer: &mut Buffer, area: Rect) -> usize {
        let offset = self.draw_without_cursor(buffer, area);
        if self.selected().is_some()
            && !area.is_empty()
            && let Some(row_area) = area.rows().nth(self.cursor - offset)
        {
            buffer.set_string(row_area.x, row_area.y, "▸", Style::new());
            buffer.set_style(row_area, SELECTED_ROW_STYLE);
        }
        offset
    }
}
