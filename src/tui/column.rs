//! Stacks sections vertically inside one border, and divides the height among them.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    widgets::{Block, BorderType, Widget},
};

use super::widgets::paint;
use crate::render::StyledLine;

const MIN_HEIGHT_FOR_NOTE: u16 = 12;
const MIN_HEIGHT_FOR_LIST_WITH_INPUT: u16 = 9;
const MIN_HEIGHT_FOR_SHARED_PANE: u16 = 5;
/// Keeps the height of a dialog stable while its cursor moves between options with short details.
pub const MIN_FITTED_PANE_HEIGHT: usize = 3;

/// The height that a column reserves for its pane.
#[derive(Clone, Copy)]
pub enum PaneSize {
    /// Two fifths of the column.
    Proportional,
    /// The height of the pane's content, up to the proportional size.
    Fitted,
}

/// One value for each section of a column, from top to bottom.
#[derive(Clone, Copy, Default)]
pub struct Column<T> {
    pub list: T,
    pub input: T,
    pub note: T,
    pub pane: T,
}

#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub title: &'a StyledLine,
    /// The height at which the content would not need to scroll.
    pub preferred_height: usize,
}

impl Column<Option<Section<'_>>> {
    /// Draws the border and the titles in `area`. Returns the content area of each section, which
    /// is empty if the section is absent or does not fit.
    pub fn draw_borders(
        mut self,
        buffer: &mut Buffer,
        area: Rect,
        pane_size: PaneSize,
    ) -> Column<Rect> {
        self.hide_optional_sections(area.height);
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(paint::BORDER_STYLE)
            .render(area, buffer);
        let section_count = [self.list, self.input, self.note, self.pane].iter().flatten().count();
        // Each section has a title row, and the bottom border takes one more row.
        let heights = self.allocate_heights(
            usize::from(area.height).saturating_sub(section_count + 1),
            pane_size,
        );
        let mut y = area.y;
        let mut draw_section_title = |section: Option<Section>, height: usize| {
            let Some(section) = section else { return Rect::default() };
            if y + 1 >= area.bottom() {
                return Rect::default();
            }
            let content_area = Rect::new(area.x + 2, y + 1, area.width - 4, height as u16);
            if y > area.y {
                paint::draw_separator(buffer, Rect { y, height: 1, ..content_area }, section.title);
            } else {
                paint::draw_title(
                    buffer,
                    Rect::new(area.x + 1, y, area.width - 2, 1),
                    section.title,
                );
            }
            y = content_area.bottom();
            content_area
        };
        Column {
            list: draw_section_title(self.list, heights.list),
            input: draw_section_title(self.input, heights.input),
            note: draw_section_title(self.note, heights.note),
            pane: draw_section_title(self.pane, heights.pane),
        }
    }

    /// Removes the less important sections if `height` is small, because each needs a title row.
    fn hide_optional_sections(&mut self, height: u16) {
        if height < MIN_HEIGHT_FOR_NOTE {
            self.note = None;
        }
        if height < MIN_HEIGHT_FOR_LIST_WITH_INPUT && self.input.is_some() {
            self.list = None;
        }
        if height < MIN_HEIGHT_FOR_SHARED_PANE && (self.list.is_some() || self.input.is_some()) {
            self.pane = None;
        }
    }

    /// Divides `total_height` among the sections. The height of the list does not depend on the
    /// content of the note or the pane, so that it is stable while the cursor moves.
    fn allocate_heights(&self, total_height: usize, pane_size: PaneSize) -> Column<usize> {
        let proportional_height = total_height * 2 / 5;
        let reserved_height = match (self.pane, pane_size) {
            (None, _) => 0,
            (Some(_), PaneSize::Proportional) => proportional_height,
            (Some(pane), PaneSize::Fitted) => {
                pane.preferred_height.max(MIN_FITTED_PANE_HEIGHT).min(proportional_height)
            }
        };
        let upper_height = total_height - reserved_height;
        let mut heights = Column::<usize>::default();
        if let Some(input) = self.input {
            let max_height = (upper_height / 2).max(1);
            heights.input = input.preferred_height.clamp(1, max_height).min(upper_height);
        }
        if let Some(list) = self.list {
            let min_note_height = if self.note.is_some() { (upper_height / 4).max(2) } else { 0 };
            let max_height = (upper_height - heights.input).saturating_sub(min_note_height);
            heights.list = list.preferred_height.max(1).min(max_height);
        }
        let remaining_height = total_height - heights.list - heights.input;
        match (self.note, self.pane) {
            (None, None) if heights.list == 0 => heights.input += remaining_height,
            (None, None) => heights.list += remaining_height,
            (Some(_), None) => heights.note = remaining_height,
            (None, Some(_)) => heights.pane = remaining_height,
            (Some(note), Some(pane)) => {
                // The note may also take the reserved rows that the pane does not need.
                let unreserved_height = remaining_height - reserved_height;
                let unused_height = remaining_height.saturating_sub(pane.preferred_height.max(1));
                heights.note = note.preferred_height.min(unreserved_height.max(unused_height));
                heights.pane = remaining_height - heights.note;
            }
        }
        heights
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn list_height_is_independent_of_note_and_pane() {
        let title = StyledLine::default();
        let create_section = |preferred_height| Some(Section { title: &title, preferred_height });
        for (note_height, pane_height, expected) in
            [(1, 1, (9, 1, 10)), (30, 1, (9, 10, 1)), (30, 30, (9, 3, 8))]
        {
            let column = Column {
                list: create_section(50),
                input: None,
                note: create_section(note_height),
                pane: create_section(pane_height),
            };
            let heights = column.allocate_heights(20, PaneSize::Proportional);
            assert_eq!((heights.list, heights.note, heights.pane), expected);
        }
    }
}
