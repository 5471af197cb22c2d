//! A text box that edits by grapheme. tui-textarea edits by `char`, which can split an emoji.

use std::{cell::Cell, ops::Range};

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::wrap::{TextPosition, find_line_break};
use crate::{
    render::{StyledLine, TextStyle, escape_controls},
    text::normalize_line_endings,
};

const MAX_UNDO_STEPS: usize = 100;
const MIN_WRAP_WIDTH: usize = 8;

#[derive(Clone, Debug)]
struct UndoState {
    text: String,
    cursor: usize,
}

#[derive(Clone, Debug, Default)]
pub struct TextBox {
    text: String,
    /// A byte offset in `text`.
    cursor: usize,
    undo_stack: Vec<UndoState>,
    /// Whether the last edit inserted a non-whitespace character. A typed word is one undo step.
    is_typing_word: bool,
    /// The text that Ctrl-Y inserts, as in readline.
    kill_buffer: String,
    /// The wrap width in the last frame, so that Up and Down move between the displayed rows.
    wrap_width: Cell<usize>,
}

impl TextBox {
    /// Creates a text box with the cursor at the end of `text`.
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), cursor: text.len(), ..Self::default() }
    }

    pub fn with_cursor(self, cursor: usize) -> Self {
        Self { cursor, ..self }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    /// Returns the byte range of the line that contains the cursor, without its line break.
    pub fn current_line_range(&self) -> Range<usize> {
        let (before_cursor, after_cursor) = self.text.split_at(self.cursor);
        let start = before_cursor.rfind('\n').map_or(0, |offset| offset + 1);
        start..self.cursor + after_cursor.find('\n').unwrap_or(after_cursor.len())
    }

    /// Replaces the bytes in `range` with `replacement`, and moves the cursor after it.
    pub fn replace_range(&mut self, range: Range<usize>, replacement: &str) {
        if self.text[range.clone()] != *replacement {
            if !self.is_typing_word {
                self.push_undo_state();
            }
            self.is_typing_word = false;
        }
        self.cursor = range.start + replacement.len();
        self.text.replace_range(range, replacement);
    }

    fn push_undo_state(&mut self) {
        if self.undo_stack.len() == MAX_UNDO_STEPS {
            self.undo_stack.remove(0);
        }
        self.undo_stack.push(UndoState { text: self.text.clone(), cursor: self.cursor });
    }

    fn undo_edit(&mut self) {
        if let Some(UndoState { text, cursor }) = self.undo_stack.pop() {
            self.text = text;
            self.cursor = cursor;
        }
    }

    /// Replaces the whole content with `text`, as one undo step.
    pub fn replace_text(&mut self, text: &str) {
        self.is_typing_word = false;
        self.replace_range(0..self.text.len(), text);
    }

    /// Inserts `character` at the cursor.
    pub fn insert_character(&mut self, character: char) {
        self.replace_range(self.cursor..self.cursor, character.encode_utf8(&mut [0; 4]));
        self.is_typing_word = !character.is_whitespace();
    }

    /// Inserts `text` at the cursor as one undo step, with its line endings converted to LF.
    pub fn paste_text(&mut self, text: &str) {
        self.is_typing_word = false;
        self.replace_range(self.cursor..self.cursor, &normalize_line_endings(text));
    }

    /// Handles the readline key `key_name`, such as `ctrl-w`. Ignores any other key.
    pub fn handle_key(&mut self, key_name: &str) {
        self.is_typing_word = false;
        let cursor = self.cursor;
        match key_name {
            "left" | "ctrl-b" => self.cursor = self.find_previous_grapheme(),
            "right" | "ctrl-f" => self.cursor = self.find_next_grapheme(),
            "ctrl-left" | "alt-left" | "alt-b" => self.cursor = self.find_word_start(),
            "ctrl-right" | "alt-right" | "alt-f" => self.cursor = self.find_word_end(),
            "home" | "ctrl-a" => self.cursor = self.current_line_range().start,
            "end" | "ctrl-e" => self.cursor = self.current_line_range().end,
            "ctrl-home" => self.cursor = 0,
            "ctrl-end" => self.cursor = self.text.len(),
            "backspace" | "ctrl-h" => self.replace_range(self.find_previous_grapheme()..cursor, ""),
            "delete" | "ctrl-d" => self.replace_range(cursor..self.find_next_grapheme(), ""),
            "ctrl-w" => self.cut_range(self.find_whitespace_delimited_word_start()..cursor),
            "alt-backspace" | "ctrl-backspace" => self.cut_range(self.find_word_start()..cursor),
            "alt-d" => self.cut_range(cursor..self.find_word_end()),
            "ctrl-u" => self.cut_range(0..cursor),
            // At the end of a line, this cuts the line break.
            "ctrl-k" => {
                self.cut_range(cursor..self.current_line_range().end.max(self.find_next_grapheme()))
            }
            "ctrl-y" => self.replace_range(cursor..cursor, &self.kill_buffer.clone()),
            "ctrl-z" => self.undo_edit(),
            _ => {}
        }
    }

    /// Returns the offset of the grapheme before the cursor.
    fn find_previous_grapheme(&self) -> usize {
        self.cursor - self.text[..self.cursor].graphemes(true).next_back().map_or(0, str::len)
    }

    /// Returns the offset after the grapheme at the cursor.
    fn find_next_grapheme(&self) -> usize {
        self.cursor + self.text[self.cursor..].graphemes(true).next().map_or(0, str::len)
    }

    /// Returns the offset of the last word that starts before the cursor.
    fn find_word_start(&self) -> usize {
        let mut segments = self.text[..self.cursor].split_word_bound_indices();
        segments.rfind(|(_, segment)| is_word(segment)).map_or(0, |(offset, _)| offset)
    }

    /// Returns the offset after the first word that ends after the cursor.
    fn find_word_end(&self) -> usize {
        let mut segments = self.text[self.cursor..].split_word_bound_indices();
        match segments.find(|(_, segment)| is_word(segment)) {
            Some((offset, word)) => self.cursor + offset + word.len(),
            None => self.text.len(),
        }
    }

    /// Returns the offset of the last run of non-whitespace characters before the cursor.
    fn find_whitespace_delimited_word_start(&self) -> usize {
        let before_cursor = self.text[..self.cursor].trim_end();
        before_cursor.trim_end_matches(|character: char| !character.is_whitespace()).len()
    }

    /// Moves the bytes in `range` to the kill buffer.
    fn cut_range(&mut self, range: Range<usize>) {
        self.kill_buffer = self.text[range.clone()].to_owned();
        self.replace_range(range, "");
    }

    /// Moves the cursor to the displayed row below if `is_down` is true, and otherwise to the row
    /// above. Returns whether that row exists.
    pub fn move_cursor_vertically(&mut self, is_down: bool) -> bool {
        let rows = self.compute_row_ranges();
        let current_index = rows.partition_point(|row| row.start <= self.cursor) - 1;
        let new_index = current_index.checked_add_signed(if is_down { 1 } else { -1 });
        let Some(new_row) = new_index.and_then(|index| rows.get(index)) else { return false };
        let column = self.text[rows[current_index].start..self.cursor].width();
        self.cursor = self.find_offset_at_column(new_row, column);
        true
    }

    /// Returns the byte range of each displayed row.
    fn compute_row_ranges(&self) -> Vec<Range<usize>> {
        let width = self.wrap_width.get().max(MIN_WRAP_WIDTH);
        let mut rows = Vec::new();
        let mut start = 0;
        for line in self.text.split('\n') {
            let line_end = start + line.len();
            loop {
                let length = find_line_break(&self.text[start..line_end], width);
                rows.push(start..start + length);
                start += length;
                if start == line_end {
                    break;
                }
            }
            start += '\n'.len_utf8();
        }
        rows
    }

    /// Returns the last cursor offset in `row` that is not to the right of `column`.
    fn find_offset_at_column(&self, row: &Range<usize>, column: usize) -> usize {
        let row_text = &self.text[row.clone()];
        let mut offsets: Vec<usize> =
            row_text.grapheme_indices(true).map(|(offset, _)| offset).collect();
        // The end of a wrapped row is displayed as the start of the next row.
        if row.end == self.text.len() || self.text[row.end..].starts_with('\n') {
            offsets.push(row_text.len());
        }
        let fitting_offsets =
            offsets.into_iter().take_while(|&offset| row_text[..offset].width() <= column);
        row.start + fitting_offsets.last().unwrap_or(0)
    }

    /// Returns the lines of the text, and records that they are wrapped at `wrap_width` columns.
    pub fn render_lines(&self, wrap_width: u16) -> Vec<StyledLine> {
        self.wrap_width.set(wrap_width.into());
        self.text.split('\n').map(|line| StyledLine::new(TextStyle::Plain, line)).collect()
    }

    /// Returns the position of the cursor in the output of `render_lines`, which escapes control
    /// characters.
    pub fn locate_cursor(&self) -> TextPosition {
        let line_start = self.current_line_range().start;
        TextPosition {
            line_index: self.text[..line_start].matches('\n').count(),
            byte_offset: escape_controls(&self.text[line_start..self.cursor]).len(),
        }
    }
}

fn is_word(segment: &str) -> bool {
    segment.contains(char::is_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readline_keys_edit_by_grapheme_and_word() {
        for (text, key_names, expected) in [
            ("a👩‍✈️", "backspace", "a"),
            ("docs/terms.md now ", "ctrl-w ctrl-w", ""),
            ("docs/terms", "alt-backspace", "docs/"),
            ("one two", "ctrl-w home ctrl-y", "twoone "),
            ("one\ntwo", "ctrl-home ctrl-k ctrl-k", "two"),
            ("one two", "ctrl-u ctrl-z", "one two"),
        ] {
            let mut text_box = TextBox::new(text);
            key_names.split(' ').for_each(|key_name| text_box.handle_key(key_name));
            assert_eq!(text_box.text(), expected, "{key_names}");
        }
    }
}
