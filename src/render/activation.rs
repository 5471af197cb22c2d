//! Renders the values that an agent or workflow loads, in activation order.

use super::{
    scope::render_scope_gaps,
    styled_line::{StyledLine, TextStyle, render_multiline},
};
use crate::{
    analysis::{Activation, ActivationField, ActivationValue, ReferencedFiles, TokenCounts},
    bmad::{KeyPathExt, Stage},
    text::{format_count, format_thousands},
};

/// The maximum number of glob matches that are listed. The remaining matches are only counted.
const MAX_LISTED_FILES: usize = 20;

/// The container of a field. Only the values of a section's fields are tagged with their origin.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FieldParent {
    Section,
    Item,
}

/// Renders the numbered sections of `activation`, its token counts and its scope warnings.
pub fn render_activation(activation: &Activation) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    for (index, section) in activation.sections.iter().enumerate() {
        let mut heading =
            StyledLine::new(TextStyle::Accent, &format!("{}. {}", index + 1, section.title));
        let is_empty = section.fields.iter().all(|field| field.values.is_empty());
        if is_empty && section.stage != Stage::Greeting {
            heading = heading.push(TextStyle::Dim, "  none");
        }
        lines.push(heading);

        let has_multiple_fields =
            matches!(section.stage, Stage::Persona | Stage::Settings | Stage::Work);
        for field in &section.fields {
            let label = if has_multiple_fields {
                format!("{}: ", field.key.to_short_string())
            } else {
                String::new()
            };
            lines.extend(render_field(field, &label, FieldParent::Section));
        }
    }
    lines.push(StyledLine::default());
    lines.push(render_token_counts(activation.tokens));
    lines.extend(render_scope_gaps(&activation.scopes));
    lines
}

fn render_token_counts(TokenCounts { default, team, user }: TokenCounts) -> StyledLine {
    let total = format!("About {} tokens on activation", format_thousands(default + team + user));
    let breakdown = format!(
        ": {} default, {} team, {} user",
        format_thousands(default),
        format_thousands(team),
        format_thousands(user)
    );
    StyledLine::new(TextStyle::Bold, &total).push(TextStyle::Dim, &breakdown)
}

/// Renders the values of `field`. `label` precedes a single value, or is the heading of an array.
fn render_field(field: &ActivationField, label: &str, parent: FieldParent) -> Vec<StyledLine> {
    let indent = match parent {
        FieldParent::Section => "  ",
        FieldParent::Item => "    ",
    };
    let mut lines = Vec::new();
    if field.is_list && !label.is_empty() && !field.values.is_empty() {
        lines.push(StyledLine::new(TextStyle::Dim, &format!("{indent}{label}")));
    }
    for value in &field.values {
        let mut first_line = if field.is_list {
            StyledLine::with_prefix(TextStyle::Plain, &format!("{indent}• "))
        } else {
            StyledLine::with_prefix(TextStyle::Plain, indent).push(TextStyle::Dim, label)
        };
        if parent == FieldParent::Section {
            first_line = match value.layer {
                Some(layer) => first_line.with_origin(layer),
                None => first_line.push_tag(TextStyle::Dim, "config.yaml"),
            };
        }
        lines.extend(render_value(first_line, value));
    }
    lines
}

/// Appends `value` to `first_line`. Then renders the fields of an item, or the remaining lines and
/// referenced files of any other value.
fn render_value(first_line: StyledLine, value: &ActivationValue) -> Vec<StyledLine> {
    if let Some(item) = &value.item {
        let status = if item.is_disabled { "  disabled" } else { "" };
        let mut lines =
            vec![first_line.push(TextStyle::Bold, &value.text).push(TextStyle::Dim, status)];
        for field in &item.fields {
            lines.extend(render_field(field, &format!("{}: ", field.key), FieldParent::Item));
        }
        return lines;
    }
    let text = value.text.trim_end();
    let (first_text, remaining_text) = text.split_once('\n').unwrap_or((text, ""));
    let mut lines = vec![first_line.push(TextStyle::Plain, first_text)];
    if !remaining_text.is_empty() {
        lines.extend(render_multiline("    ", TextStyle::Plain, remaining_text));
    }
    if let Some(files) = &value.files {
        lines.extend(render_referenced_files(files));
    }
    lines
}

/// Renders the path and size of each of `files`, after a total if they are the matches of a glob.
fn render_referenced_files(files: &ReferencedFiles) -> Vec<StyledLine> {
    let render_line = |style: TextStyle, text: &str| {
        StyledLine::with_prefix(TextStyle::Dim, "      → ").push(style, text)
    };
    let (matches, is_glob, is_partial) = match files {
        ReferencedFiles::NotLookedUp => {
            return vec![render_line(
                TextStyle::Dim,
                "files are listed after you accept the value",
            )];
        }
        ReferencedFiles::KnownAtRunTime => {
            return vec![render_line(TextStyle::Dim, "resolved when the skill runs")];
        }
        ReferencedFiles::Found { matches, is_glob, is_partial } => (matches, is_glob, is_partial),
    };
    let suffix = if *is_partial { " (search incomplete)" } else { "" };
    let mut lines = Vec::new();
    if matches.is_empty() {
        lines.push(render_line(TextStyle::Warning, &format!("no matching files{suffix}")));
    } else if *is_glob {
        let file_count = format_count(matches.len(), "file");
        let total_size = format_size(matches.iter().map(|file| file.bytes).sum());
        lines.push(render_line(TextStyle::Bold, &format!("{file_count}, {total_size}{suffix}")));
    }
    for file in matches.iter().take(MAX_LISTED_FILES) {
        let text = format!("{}  {}", file.path, format_size(file.bytes));
        lines.push(render_line(TextStyle::Dim, &text));
    }
    if matches.len() > MAX_LISTED_FILES {
        let text = format!("and {} more", matches.len() - MAX_LISTED_FILES);
        lines.push(render_line(TextStyle::Dim, &text));
    }
    lines
}

fn format_size(byte_count: u64) -> String {
    match byte_count {
        ..1000 => format!("{byte_count} B"),
        1000..1_000_000 => format!("{:.1} KB", byte_count as f64 / 1e3),
        _ => format!("{:.1} MB", byte_count as f64 / 1e6),
    }
}

/// Renders a table of the tokens of `activations` by layer, most expensive first.
pub fn render_token_table<'a>(
    activations: impl Iterator<Item = &'a Activation>,
) -> Vec<StyledLine> {
    let mut activations: Vec<&Activation> = activations.collect();
    activations.sort_by_key(|activation| std::cmp::Reverse(activation.tokens.total()));
    let width = activations.iter().map(|activation| activation.target.len()).max().unwrap_or(0);
    let format_row = |name: &str, cells: [String; 4]| {
        cells.iter().fold(format!("{name:width$}"), |row, cell| format!("{row}{cell:>9}"))
    };
    let mut lines = vec![StyledLine::new(
        TextStyle::Bold,
        &format_row("Tokens", ["default", "team", "user", "total"].map(str::to_owned)),
    )];
    for Activation { target, tokens, .. } in activations {
        let cells =
            [tokens.default, tokens.team, tokens.user, tokens.total()].map(format_thousands);
        lines.push(StyledLine::new(TextStyle::Plain, &format_row(target, cells)));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_size_uses_decimal_units() {
        for (byte_count, expected) in [(999, "999 B"), (1000, "1.0 KB"), (2_500_000, "2.5 MB")] {
            assert_eq!(format_size(byte_count), expected);
        }
    }
}
