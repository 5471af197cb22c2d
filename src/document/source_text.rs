//! The source text of a document. Locates its lines, commas and comments, and applies splices.
//!
//! All offsets are in bytes. "Spaces" are space and tab characters.

use std::ops::{Deref, Range};

use super::node::{Node, Syntax};

const SPACES: [char; 2] = [' ', '\t'];

/// The replacement of one range of the text.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Splice {
    pub range: Range<usize>,
    /// The new text. Each `\n` in it is converted to the file's line ending when the splice is
    /// applied.
    pub replacement: String,
}

impl Splice {
    pub fn replace(range: Range<usize>, replacement: String) -> Self {
        Self { range, replacement }
    }

    pub fn insert(offset: usize, text: String) -> Self {
        Self::replace(offset..offset, text)
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self::replace(range, String::new())
    }
}

/// Valid TOML text. It dereferences to `str`.
#[derive(Clone, Debug, Default)]
pub(super) struct SourceText {
    text: String,
    /// The range of each comment, in ascending order.
    comments: Vec<Range<usize>>,
}

impl Deref for SourceText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl SourceText {
    pub fn new(text: String, comments: Vec<Range<usize>>) -> Self {
        Self { text, comments }
    }

    /// Returns the text with all `splices` applied in one pass, or `None` if two of them overlap.
    ///
    /// Insertions at the same offset keep their order. A missing final newline stays missing.
    pub fn apply_splices(&self, mut splices: Vec<Splice>) -> Option<String> {
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        let lacks_final_newline = !self.text.is_empty() && !self.text.ends_with('\n');
        let mut output = String::with_capacity(self.text.len() + 256);
        let mut copied_end = 0;
        for Splice { range, replacement } in splices {
            output.push_str(self.text.get(copied_end..range.start)?);
            copied_end = range.end;
            if !replacement.contains('\n') {
                output.push_str(&replacement);
                continue;
            }
            let line_ending = self.detect_line_ending(range.start);
            let appends_lines = range.start == self.text.len() && replacement.ends_with('\n');
            if lacks_final_newline && appends_lines && !output.ends_with('\n') {
                output.push_str(line_ending);
            }
            output.push_str(&replacement.replace('\n', line_ending));
        }
        output.push_str(&self.text[copied_end..]);
        if lacks_final_newline && let Some(stripped) = output.strip_suffix('\n') {
            output.truncate(stripped.strip_suffix('\r').unwrap_or(stripped).len());
        }
        Some(output)
    }

    /// Returns the line ending that precedes the line at `offset`. For the first line, returns that
    /// line's own ending.
    fn detect_line_ending(&self, offset: usize) -> &'static str {
        let line_start = self.find_line_start(offset);
        let boundary = if line_start > 0 { line_start } else { self.find_line_end(offset) };
        if self.text[..boundary].ends_with("\r\n") { "\r\n" } else { "\n" }
    }

    pub fn find_line_start(&self, offset: usize) -> usize {
        memchr::memrchr(b'\n', &self.text.as_bytes()[..offset]).map_or(0, |index| index + 1)
    }

    /// Returns the offset after the line ending of the line that contains `offset`.
    pub fn find_line_end(&self, offset: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[offset..])
            .map_or(self.text.len(), |index| offset + index + 1)
    }

    /// Returns the range of the complete lines that contain `span`.
    pub fn expand_to_lines(&self, span: &Range<usize>) -> Range<usize> {
        self.find_line_start(span.start)..self.find_line_end(span.end)
    }

    pub fn is_same_line(&self, start: usize, end: usize) -> bool {
        !self.text[start..end].contains('\n')
    }

    pub fn skip_spaces(&self, offset: usize) -> usize {
        self.text.len() - self.text[offset..].trim_start_matches(SPACES).len()
    }

    pub fn skip_spaces_backward(&self, offset: usize) -> usize {
        self.text[..offset].trim_end_matches(SPACES).len()
    }

    /// Returns the first offset from `offset` that is not a space, a comma or a closing bracket.
    pub fn skip_closing_punctuation(&self, offset: usize) -> usize {
        self.text.len() - self.text[offset..].trim_start_matches([' ', '\t', ',', ']', '}']).len()
    }

    /// Returns whether only spaces precede `offset` on its line.
    pub fn is_at_line_start(&self, offset: usize) -> bool {
        let before = &self.text[..self.skip_spaces_backward(offset)];
        before.is_empty() || before.ends_with('\n')
    }

    /// Returns whether only spaces follow `offset` on its line.
    pub fn is_at_line_end(&self, offset: usize) -> bool {
        let after = &self.text[self.skip_spaces(offset)..];
        after.is_empty() || after.starts_with(['\r', '\n'])
    }

    /// Returns the indentation of the line that contains `offset`.
    pub fn get_indent(&self, offset: usize) -> &str {
        let line_start = self.find_line_start(offset);
        &self.text[line_start..self.skip_spaces(line_start)]
    }

    /// Returns the range of the line that ends at `line_start`, if that line is blank.
    pub fn find_blank_line_before(&self, line_start: usize) -> Option<Range<usize>> {
        if !self.text[..line_start].ends_with('\n') {
            return None;
        }
        let previous_start = self.find_line_start(line_start - 1);
        self.is_at_line_end(previous_start).then_some(previous_start..line_start)
    }

    /// Returns the range of the line that starts at `line_start`, if that line is blank.
    pub fn find_blank_line_at(&self, line_start: usize) -> Option<Range<usize>> {
        if line_start >= self.text.len() || !self.is_at_line_end(line_start) {
            return None;
        }
        Some(line_start..self.find_line_end(line_start))
    }

    /// Returns the offset of the comma after the element that ends at `element_end`. Comments and
    /// line endings may precede the comma.
    pub fn find_comma_after(&self, element_end: usize) -> Option<usize> {
        let mut offset = element_end;
        loop {
            match self.text.as_bytes().get(offset)? {
                b',' => return Some(offset),
                b'#' => offset = self.find_line_end(offset),
                b' ' | b'\t' | b'\r' | b'\n' => offset += 1,
                _ => return None,
            }
        }
    }

    /// Returns the range of the lines from the header of `table` through its last key, without its
    /// subtables.
    pub fn find_section_lines(&self, table: &Node) -> Range<usize> {
        let end = table.list_inline_values().last().map_or(table.span.end, |last| last.span.end);
        self.expand_to_lines(&(table.span.start..end))
    }

    /// Returns the smallest range of complete lines that contains `node` and all its descendants.
    pub fn find_subtree_lines(&self, node: &Node) -> Range<usize> {
        let start = node.descendants().map(|inner| inner.key_span.start).min().unwrap_or_default();
        let end = node.descendants().map(|inner| inner.span.end).max().unwrap_or(start);
        self.expand_to_lines(&(start..end))
    }

    /// Returns the ranges of the comments that start within `range`.
    pub fn find_comments_in(&self, range: &Range<usize>) -> &[Range<usize>] {
        let count_before = |offset| self.comments.partition_point(|comment| comment.start < offset);
        &self.comments[count_before(range.start)..count_before(range.end)]
    }

    /// Returns the texts of the comments that start within `range`.
    pub fn list_comments_in(&self, range: Range<usize>) -> impl Iterator<Item = &str> {
        self.find_comments_in(&range).iter().map(|comment| &self.text[comment.clone()])
    }

    /// Returns the range of the comment that starts at `offset`.
    pub fn find_comment_at(&self, offset: usize) -> Option<Range<usize>> {
        self.find_comments_in(&(offset..offset + 1)).first().cloned()
    }

    /// Returns the comment that follows `value_end` on its line, with no other value between them.
    pub fn find_trailing_comment(&self, value_end: usize) -> Option<Range<usize>> {
        self.find_comment_at(self.skip_closing_punctuation(value_end))
    }

    fn is_comment_line(&self, line_start: usize) -> bool {
        self.find_comment_at(self.skip_spaces(line_start)).is_some()
    }

    /// Returns the range of the consecutive comment lines that end at `line_start`.
    pub fn find_comment_block_above(&self, line_start: usize) -> Range<usize> {
        let mut block_start = line_start;
        while block_start > 0 && self.is_comment_line(self.find_line_start(block_start - 1)) {
            block_start = self.find_line_start(block_start - 1);
        }
        block_start..line_start
    }

    /// Returns the range of the comment lines that belong to `node` and precede it.
    ///
    /// The range is `0..0` if `node` follows a bracket or comma on its line, or if the block is the
    /// file's header.
    pub fn find_leading_comments(&self, node: &Node) -> Range<usize> {
        let before = &self.text[..self.skip_spaces_backward(node.key_span.start)];
        if node.syntax == Syntax::Inline && before.ends_with([',', '[', '{']) {
            return 0..0;
        }
        let block = self.find_comment_block_above(self.find_line_start(node.span.start));
        if block.start == 0 { 0..0 } else { block }
    }

    /// Returns the offset after the comment lines at `line_start`, if a blank line or the end of
    /// the file follows them. Otherwise they belong to the next section, and `line_start` is
    /// returned.
    pub fn skip_section_end_comments(&self, line_start: usize) -> usize {
        let mut end = line_start;
        while end < self.text.len() && self.is_comment_line(end) {
            end = self.find_line_end(end);
        }
        if self.is_at_line_end(end) { end } else { line_start }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn apply_splices_preserves_line_endings_and_rejects_overlap() {
        let insert_line = |offset| Splice::insert(offset, "b\n".to_owned());
        for (text, splices, expected) in [
            ("a\n", vec![insert_line(2), insert_line(0)], Some("b\na\nb\n")),
            ("a\r\n", vec![insert_line(3)], Some("a\r\nb\r\n")),
            ("a", vec![insert_line(1)], Some("a\nb")),
            ("a\r\nb", vec![Splice::delete(3..4)], Some("a")),
            ("abc", vec![Splice::delete(0..2), Splice::delete(1..3)], None),
        ] {
            let actual = SourceText::new(text.to_owned(), Vec::new()).apply_splices(splices);
            assert_eq!(actual.as_deref(), expected, "{text:?}");
        }
    }
}
