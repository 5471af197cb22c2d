//! Renders merged values, each with its layer and the lower layers' values that it overrides.

use super::{
    styled_line::{StyledLine, TextStyle, render_multiline},
    value_diff::format_value,
};
use crate::{
    analysis::{Origin, TracedField, TracedValue},
    bmad::{KeyPathExt, NodeExt},
    document::ValueType,
};

/// The level of detail of a value's origin tag.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OriginDetail {
    Layer,
    LayerAndLocation,
}

/// Renders each of `fields` under its short key, and tags each value with its layer.
pub fn render_layers(fields: &[TracedField]) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    for field in fields {
        lines.push(StyledLine::new(TextStyle::Bold, &field.key.to_short_string()));
        lines.extend(render_traced_value(&field.value, OriginDetail::Layer));
    }
    lines
}

/// Renders each of `fields` under its full key and help text, and tags each value with its layer,
/// file and line number.
pub fn render_layers_with_sources(fields: &[TracedField]) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    for field in fields {
        lines.push(StyledLine::new(TextStyle::Bold, &field.key.to_string()));
        for help in field.help.lines() {
            lines.push(StyledLine::with_prefix(TextStyle::Dim, "  # ").push(TextStyle::Dim, help));
        }
        lines.extend(render_traced_value(&field.value, OriginDetail::LayerAndLocation));
    }
    lines
}

/// Renders `traced` as a single value or as its entries, followed by the values that it overrides.
fn render_traced_value(traced: &TracedValue, detail: OriginDetail) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    // A node without children is a scalar or an empty array.
    if traced.origin.value.is_empty() {
        lines.extend(render_origin("  ", TextStyle::Plain, &traced.origin, detail));
    }
    for entry in traced.entries.iter().flatten() {
        lines.extend(render_origin("  • ", TextStyle::Plain, &entry.origin, detail));
        for overridden in &entry.overridden {
            lines.extend(render_origin("    overrides ", TextStyle::Dim, overridden, detail));
        }
    }
    for overridden in &traced.overridden {
        lines.extend(render_origin("  overrides ", TextStyle::Dim, overridden, detail));
    }
    lines
}

/// Renders the value of `origin` after `prefix`. A table is rendered as its code and its members.
fn render_origin(
    prefix: &str,
    style: TextStyle,
    origin: &Origin,
    detail: OriginDetail,
) -> Vec<StyledLine> {
    let value = origin.value;
    let title = if value.value_type() == ValueType::Table {
        value.code().unwrap_or("entry").into()
    } else {
        format_value(value)
    };
    let mut lines = render_multiline(prefix, style, &title);
    let mut first_line = std::mem::take(&mut lines[0]).with_origin(origin.layer);
    if detail == OriginDetail::LayerAndLocation {
        let location = format!("{}:{}", origin.file, origin.line);
        first_line = first_line.push_tag(TextStyle::Dim, &location);
    }
    lines[0] = first_line;

    let indent = " ".repeat(prefix.chars().count());
    for (name, member) in value.members() {
        lines.extend(render_multiline(&format!("{indent}{name}: "), style, &member.to_text()));
    }
    lines
}
