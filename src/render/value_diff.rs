//! Renders diffs of merged values, grouped by field.

use std::borrow::Cow;

use similar::{DiffTag, TextDiff};

use super::{
    file_diff::DIFF_TIMEOUT,
    styled_line::{StyledLine, TextStyle},
    word_diff::{Segment, diff_words},
};
use crate::{
    bmad::{KeyPathExt, NodeExt, ROSTER, ValueDiff},
    document::{KeyPath, Node},
};

/// Renders `diffs` under a heading for each field. The fields of an item share the item's heading.
pub fn render_value_diffs(diffs: &[ValueDiff]) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    let mut previous_heading = String::new();
    for diff in diffs {
        let (heading, label) = if is_item_field(&diff.key) {
            (diff.key.parent().to_short_string(), format!("{}: ", diff.key.name()))
        } else {
            (diff.key.to_short_string(), String::new())
        };
        if heading != previous_heading {
            lines.push(StyledLine::new(TextStyle::Bold, &heading));
            previous_heading = heading;
        }
        if diff.is_array() {
            lines.extend(render_list_hunks(&label, diff));
        } else {
            lines.extend(render_replacement(&label, &diff.removed, &diff.added));
        }
    }
    lines
}

/// Whether `key` is a field of an item, such as `agent.menu.GL.prompt`, or of a roster entry.
fn is_item_field(key: &KeyPath) -> bool {
    key.len() > 3 || (key.len() == 3 && key[0] == ROSTER)
}

/// Renders each hunk of `diff` as a count of unchanged entries, followed by the changed entries.
fn render_list_hunks(label: &str, diff: &ValueDiff) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    let (mut removed, mut added) = (&diff.removed[..], &diff.added[..]);
    for hunk in &diff.hunks {
        if hunk.kept_count > 0 {
            let text = format!("  {label}… {} unchanged", hunk.kept_count);
            lines.push(StyledLine::new(TextStyle::Dim, &text));
        }
        lines.extend(render_replacement(
            label,
            &removed[..hunk.removed_count],
            &added[..hunk.added_count],
        ));
        removed = &removed[hunk.removed_count..];
        added = &added[hunk.added_count..];
    }
    lines
}

/// Renders the `removed` values and then the `added` values, each after `label`. A value that is
/// replaced by one of the same type is rendered as a line diff.
pub(super) fn render_replacement(label: &str, removed: &[Node], added: &[Node]) -> Vec<StyledLine> {
    if let ([old], [new]) = (removed, added)
        && old.value_type() == new.value_type()
        && old != new
    {
        return render_line_diff(label, old, new);
    }
    let mut lines = Vec::new();
    for (side, values) in [(Side::Removed, removed), (Side::Added, added)] {
        for value in values {
            let mut renderer = SideRenderer::new(side, label, value);
            for text in format_value(value).split('\n') {
                lines.push(renderer.render_next_line(&[Segment::plain(text)]));
            }
        }
    }
    lines
}

/// Returns `value` as text. An empty string is displayed as `""`, so that it is visible.
pub(super) fn format_value(value: &Node) -> Cow<'_, str> {
    if value.as_str() == Some("") { "\"\"".into() } else { value.to_text() }
}

/// Renders the line diff from `old` to `new`. If one line replaces another, its changed words are
/// highlighted.
fn render_line_diff(label: &str, old: &Node, new: &Node) -> Vec<StyledLine> {
    let (old_text, new_text) = (format_value(old), format_value(new));
    let old_lines: Vec<&str> = old_text.split('\n').collect();
    let new_lines: Vec<&str> = new_text.split('\n').collect();
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_slices(&old_lines, &new_lines);

    let mut old_renderer = SideRenderer::new(Side::Removed, label, old);
    let mut new_renderer = SideRenderer::new(Side::Added, label, new);
    let mut lines = Vec::new();
    for operation in diff.ops() {
        let removed = &old_lines[operation.old_range()];
        let added = &new_lines[operation.new_range()];
        match (operation.tag(), removed, added) {
            (DiffTag::Equal, [text], _) => {
                lines
                    .push(StyledLine::with_prefix(TextStyle::Dim, "  ").push(TextStyle::Dim, text));
            }
            (DiffTag::Equal, ..) => {
                let text = format!("  … {} unchanged lines", removed.len());
                lines.push(StyledLine::new(TextStyle::Dim, &text));
            }
            (_, [old_line], [new_line]) => {
                let word_diff = diff_words(old_line, new_line);
                lines.push(old_renderer.render_next_line(&word_diff.old));
                lines.push(new_renderer.render_next_line(&word_diff.new));
            }
            _ => {
                for text in removed {
                    lines.push(old_renderer.render_next_line(&[Segment::plain(text)]));
                }
                for text in added {
                    lines.push(new_renderer.render_next_line(&[Segment::plain(text)]));
                }
            }
        }
    }
    lines
}

#[derive(Clone, Copy)]
enum Side {
    Removed,
    Added,
}

/// Renders the lines of one removed or added value. Only the first line has the label and the layer
/// tag.
struct SideRenderer<'a> {
    side: Side,
    label: &'a str,
    value: &'a Node,
    is_first_line: bool,
}

impl<'a> SideRenderer<'a> {
    fn new(side: Side, label: &'a str, value: &'a Node) -> Self {
        Self { side, label, value, is_first_line: true }
    }

    fn render_next_line(&mut self, segments: &[Segment]) -> StyledLine {
        let (prefix, style, highlight_style) = match self.side {
            Side::Removed => ("- ", TextStyle::Removed, TextStyle::RemovedWord),
            Side::Added => ("+ ", TextStyle::Added, TextStyle::AddedWord),
        };
        let mut line = StyledLine::with_prefix(style, prefix);
        if self.is_first_line {
            line = line.push(TextStyle::Dim, self.label).with_origin(self.value.layer());
            self.is_first_line = false;
        }
        for segment in segments {
            let segment_style = if segment.is_highlighted { highlight_style } else { style };
            line = line.push(segment_style, segment.text);
        }
        line
    }
}
