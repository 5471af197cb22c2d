//! Renders the table that `list` prints.

use super::styled_line::{StyledLine, TextStyle};
use crate::{analysis::TargetSummary, bmad::OverrideLayer, text::truncate_text};

/// Renders a line for each of `targets`, with a heading wherever the kind of target changes.
pub fn render_targets(targets: &[TargetSummary]) -> Vec<StyledLine> {
    let name_width = targets.iter().map(|target| target.target.chars().count()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for group in targets.chunk_by(|left, right| left.kind == right.kind) {
        lines.push(StyledLine::new(TextStyle::Accent, group[0].kind.title()));
        lines.extend(group.iter().map(|target| render_target(target, name_width)));
    }
    lines
}

/// Renders the name of `target`, the layers that override it, and its description or load error.
fn render_target(target: &TargetSummary, name_width: usize) -> StyledLine {
    let mut line = StyledLine::new(TextStyle::Bold, &format!("  {:name_width$} ", target.target));
    for layer in OverrideLayer::ALL {
        let label = if target.layers.contains(&layer) { layer.to_string() } else { String::new() };
        line = line.push(layer.into(), &format!(" {label:4}"));
    }
    match &target.load_error {
        Some(error) => {
            line.push(TextStyle::Error, &format!("  cannot load customize.toml: {}", error.message))
        }
        None => line.push(TextStyle::Plain, &format!("  {}", truncate_text(&target.description))),
    }
}
