//! Renders the unified diff of two versions of a file.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::styled_line::{StyledLine, TextStyle};
use crate::bmad::SourceFile;

/// The timeout after which `similar` returns an approximate line diff instead of a minimal diff.
pub(super) const DIFF_TIMEOUT: Duration = Duration::from_millis(200);

const CONTEXT_LINE_COUNT: usize = 2;

/// Renders the unified diff from `before` to `after`, including the removal of a byte order mark.
pub fn render_file_diff(before: &SourceFile, after: &SourceFile) -> Vec<StyledLine> {
    let (old_text, new_text) = (before.text(), after.text());
    // `similar` splits lines one character at a time, which is slower than the diff itself.
    let old_lines: Vec<&str> = old_text.split_inclusive('\n').collect();
    let new_lines: Vec<&str> = new_text.split_inclusive('\n').collect();
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_slices(&old_lines, &new_lines);

    let mut lines = Vec::new();
    if before.has_bom() && !after.has_bom() {
        lines.push(StyledLine::new(TextStyle::Removed, "- (byte order mark)"));
    }
    for hunk in diff.unified_diff().context_radius(CONTEXT_LINE_COUNT).iter_hunks() {
        lines.push(StyledLine::new(TextStyle::Dim, &hunk.header().to_string()));
        for change in hunk.iter_changes() {
            let (prefix, style) = match change.tag() {
                ChangeTag::Equal => ("  ", TextStyle::Plain),
                ChangeTag::Delete => ("- ", TextStyle::Removed),
                ChangeTag::Insert => ("+ ", TextStyle::Added),
            };
            let text = change.value().trim_end_matches(['\r', '\n']);
            lines.push(StyledLine::with_prefix(style, prefix).push(style, text));
        }
    }
    lines
}
