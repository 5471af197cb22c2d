//! The panels of Home, stacked in one column. The focused panel gets the rows that it needs.

use std::{cell::RefCell, ops::Range};

use ratatui::{
    buffer::Buffer,
    layout::{Position, Rect},
};
use unicode_width::UnicodeWidthStr;

use super::HomeRow;
use crate::{
    render::{StyledLine, TextStyle},
    tui::{
        keymap::Action,
        widgets::{
            list::{List, ListWidget},
            paint,
        },
    },
};

/// Problems and History share the last slot.
const SLOT_COUNT: usize = 3;
/// A panel without the focus keeps one row in this many, if it needs them.
const UNFOCUSED_HEIGHT_DIVISOR: usize = 7;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PanelId {
    #[default]
    Customizations,
    Skills,
    Problems,
    History,
}

impl PanelId {
    const ALL: [Self; 4] = [Self::Customizations, Self::Skills, Self::Problems, Self::History];

    /// Returns the panel that is `distance` after this one, wrapping around.
    pub fn offset_by(self, distance: isize) -> Self {
        Self::ALL[(self as isize + distance).rem_euclid(Self::ALL.len() as isize) as usize]
    }

    pub fn get_focus_action(self) -> Action {
        match self {
            Self::Customizations => Action::Customizations,
            Self::Skills => Action::Skills,
            Self::Problems => Action::Problems,
            Self::History => Action::History,
        }
    }
}

#[derive(Default)]
pub struct Panel {
    /// The text after the panel's number in its title.
    pub title: String,
    pub has_token_column: bool,
    pub list: List<HomeRow>,
}

/// The position of a panel in the last frame, for the mouse.
struct DrawnPanel {
    id: PanelId,
    /// Relative to the first row of the first panel.
    rows: Range<usize>,
    title_area: Rect,
    scroll_offset: usize,
}

#[derive(Default)]
pub struct Panels {
    panels: [Panel; PanelId::ALL.len()],
    pub focus: PanelId,
    drawn_panels: RefCell<Vec<DrawnPanel>>,
}

impl Panels {
    pub fn get_list(&self, id: PanelId) -> &List<HomeRow> {
        &self.panels[id as usize].list
    }

    pub fn get_list_mut(&mut self, id: PanelId) -> &mut List<HomeRow> {
        &mut self.panels[id as usize].list
    }

    /// Replaces the title and the rows of the panel `id`. Its cursor stays on the same row.
    pub fn replace_panel(&mut self, id: PanelId, panel: Panel) {
        let Panel { title, has_token_column, list } = &mut self.panels[id as usize];
        (*title, *has_token_column) = (panel.title, panel.has_token_column);
        list.replace_entries(panel.list);
    }

    pub fn render_title(&self, id: PanelId) -> StyledLine {
        let style = if id == self.focus { TextStyle::Accent } else { TextStyle::Plain };
        let panel = &self.panels[id as usize];
        let title = StyledLine::new(TextStyle::Dim, &format!("{} ", id as usize + 1))
            .push(style, &panel.title);
        if panel.has_token_column { title.push_tag(TextStyle::Dim, "tokens") } else { title }
    }

    /// Returns the panel whose title was at `position` in the last frame.
    pub fn find_title_at(&self, position: Position) -> Option<PanelId> {
        let drawn_panels = self.drawn_panels.borrow();
        let panel = drawn_panels.iter().find(|panel| panel.title_area.contains(position))?;
        let is_over_problems = usize::from(position.x - panel.title_area.x)
            <= self.render_title(PanelId::Problems).text().width();
        Some(match panel.id {
            PanelId::Problems | PanelId::History if is_over_problems => PanelId::Problems,
            PanelId::Problems | PanelId::History => PanelId::History,
            id => id,
        })
    }

    fn list_visible_panels(&self) -> [PanelId; SLOT_COUNT] {
        let last =
            if self.focus == PanelId::History { PanelId::History } else { PanelId::Problems };
        [PanelId::Customizations, PanelId::Skills, last]
    }

    fn list_preferred_heights(&self) -> [usize; SLOT_COUNT] {
        self.list_visible_panels().map(|id| {
            let list = self.get_list(id);
            // A list without a selection has only a notice, which the title makes redundant.
            if id == self.focus || list.selected().is_some() { list.height() } else { 0 }
        })
    }
}

/// Divides `total_height` among the slots. Each keeps a minimum. The rest goes to the slot at
/// `focus_index`, and then to the others in order, up to their `preferred_heights`.
fn allocate_heights(
    preferred_heights: [usize; SLOT_COUNT],
    focus_index: usize,
    total_height: usize,
) -> [usize; SLOT_COUNT] {
    let mut heights =
        preferred_heights.map(|height| height.min(total_height / UNFOCUSED_HEIGHT_DIVISOR));
    for index in [focus_index].into_iter().chain(0..SLOT_COUNT) {
        let free_height = total_height - heights.iter().sum::<usize>();
        heights[index] = preferred_heights[index].min(heights[index] + free_height);
    }
    heights[focus_index] += total_height - heights.iter().sum::<usize>();
    heights
}

impl ListWidget for Panels {
    fn height(&self) -> usize {
        self.list_preferred_heights().iter().sum::<usize>() + SLOT_COUNT - 1
    }

    /// A move by one row continues from the end of a panel into the next panel that has rows.
    fn move_cursor(&mut self, distance: isize) {
        let list = self.get_list_mut(self.focus);
        let old_cursor = list.cursor();
        list.move_cursor(distance);
        if list.cursor() != old_cursor
            || !matches!(distance, -1 | 1)
            || self.focus == PanelId::History
        {
            return;
        }
        let next = self.focus.offset_by(distance);
        if next != PanelId::History && self.get_list(next).selected().is_some() {
            self.focus = next;
            self.get_list_mut(next).move_cursor(if distance > 0 { isize::MIN } else { isize::MAX });
        }
    }

    fn select_row(&mut self, row_index: usize) -> bool {
        let drawn_panels = self.drawn_panels.take();
        let Some(panel) = drawn_panels.iter().find(|panel| panel.rows.contains(&row_index)) else {
            return false;
        };
        let had_focus = std::mem::replace(&mut self.focus, panel.id) == panel.id;
        let was_selected = self
            .get_list_mut(panel.id)
            .select_row(panel.scroll_offset + row_index - panel.rows.start);
        self.drawn_panels.replace(drawn_panels);
        was_selected && had_focus
    }

    fn apply_filter(&mut self, query: Option<&str>) {
        self.get_list_mut(self.focus).apply_filter(query);
    }

    /// Draws the panels and the titles between them. The page draws the first title.
    fn draw(&self, buffer: &mut Buffer, area: Rect) -> usize {
        let Some(total_height) =
            usize::from(area.height).checked_sub(SLOT_COUNT).map(|height| height + 1)
        else {
            self.drawn_panels.take();
            return self.get_list(self.focus).draw(buffer, area);
        };
        let focus_index = (self.focus as usize).min(SLOT_COUNT - 1);
        let heights = allocate_heights(self.list_preferred_heights(), focus_index, total_height);
        let mut drawn_panels = Vec::new();
        let mut y = area.y;
        for (id, height) in self.list_visible_panels().into_iter().zip(heights) {
            if id != PanelId::Customizations {
                let title = match id {
                    PanelId::Skills => self.render_title(id),
                    _ => self
                        .render_title(PanelId::Problems)
                        .push(TextStyle::Dim, " ─ ")
                        .append(self.render_title(PanelId::History)),
                };
                paint::draw_separator(buffer, Rect { y, height: 1, ..area }, &title);
                y += 1;
            }
            let panel_area = Rect { y, height: height as u16, ..area };
            let list = self.get_list(id);
            let scroll_offset = if id == self.focus {
                list.draw(buffer, panel_area)
            } else {
                list.draw_without_cursor(buffer, panel_area)
            };
            let start = usize::from(y - area.y);
            let title_area = Rect { y: y - 1, height: 1, ..area };
            drawn_panels.push(DrawnPanel {
                id,
                rows: start..start + height,
                title_area,
                scroll_offset,
            });
            y = panel_area.bottom();
        }
        self.drawn_panels.replace(drawn_panels);
        0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn focused_panel_gets_rows_first() {
        for (preferred_heights, focus_index, total_height, expected) in [
            ([14, 27, 0], 0, 9, [8, 1, 0]),
            ([14, 27, 2], 1, 9, [1, 7, 1]),
            ([14, 27, 2], 0, 35, [14, 19, 2]),
            ([14, 3, 0], 1, 35, [14, 21, 0]),
            ([14, 27, 2], 2, 1, [0, 0, 1]),
        ] {
            assert_eq!(allocate_heights(preferred_heights, focus_index, total_height), expected);
        }
    }
}
