//! Renders the parts of a form: its field list, its help, its suggestions and its error message.

use super::{
    field::FormField,
    model::{FormModel, FormPurpose},
    suggestions::{SuggestionKind, Suggestions},
};
use crate::{
    analysis::strip_project_root,
    bmad::{Choices, get_example},
    error::Error,
    lint::{Diagnostic, Rule},
    render::{Frontend, StyledLine, TextStyle, escape_controls},
    tui::{
        screen::Pane,
        views,
        widgets::{list::List, text_box::TextBox},
    },
};

/// The maximum width to which suggestion values are padded.
const MAX_VALUE_COLUMN_WIDTH: usize = 32;
const COLUMN_GAP: usize = 2;

/// Builds a list with the name and text of each of `fields`. Each value is the field's index.
pub fn build_field_summary_list(fields: &[FormField]) -> List<usize> {
    let name_width = fields.iter().map(|field| field.name().len()).max().unwrap_or_default();
    let mut list = List::default();
    for (index, field) in fields.iter().enumerate() {
        let name = views::pad_to_width(field.name(), name_width + COLUMN_GAP);
        let name = StyledLine::new(TextStyle::Bold, &name);
        let text = field.text().trim();
        let line = if text.is_empty() && field.is_optional() {
            name.push(TextStyle::Dim, "optional")
        } else if field.is_array() {
            name.push(TextStyle::Plain, &views::format_first_line(&text.replace('\n', ", ")))
        } else {
            name.push(TextStyle::Plain, &views::format_first_line(text))
        };
        list.push(line, index, Vec::new());
    }
    list
}

/// Renders the line above the help of `field`: an example if it is blank, or how to edit the file
/// if it contains an unchanged path.
pub fn render_input_tip(model: &FormModel, field: &FormField) -> Option<StyledLine> {
    if field.is_blank() {
        if model.is_table() {
            return None;
        }
        let example = get_example(&model.key)?;
        let label = StyledLine::with_prefix(TextStyle::Dim, "Example: ");
        return Some(label.push(TextStyle::Plain, example));
    }
    if matches!(model.purpose, FormPurpose::Set) && field.schema.is_path && !model.is_changed() {
        let text = "This form edits the path. To edit the file, press Esc and then e.";
        return Some(StyledLine::new(TextStyle::Accent, text));
    }
    None
}

/// Renders the first of `new_diagnostics` that the form reports, or else `error`.
pub fn render_validation_message(
    model: &FormModel,
    new_diagnostics: &[Diagnostic],
    error: Option<&Error>,
) -> Option<StyledLine> {
    let is_reported = |diagnostic: &&Diagnostic| match diagnostic.rule {
        // A new item is always incomplete while the user fills it in.
        Rule::IncompleteItem if model.is_addition() => false,
        // The field's help already shows which skills do not read the setting.
        Rule::ConfigNotRead => false,
        _ => diagnostic.is_problem(),
    };
    if let Some(diagnostic) = new_diagnostics.iter().find(is_reported) {
        return Some(Frontend::Tui.render_diagnostic(diagnostic));
    }
    Some(StyledLine::warning(&Frontend::Tui.format_error(error?)))
}

/// Renders the `suggestions` for `field`, followed by `help_lines`.
pub fn render_suggestions(
    suggestions: &Suggestions,
    field: &FormField,
    help_lines: &[StyledLine],
) -> Pane<'static> {
    let value_lengths = suggestions.options.iter().map(|option| option.value.len());
    let width = value_lengths.max().unwrap_or_default().min(MAX_VALUE_COLUMN_WIDTH) + COLUMN_GAP;
    let mut lines = Vec::new();
    for (index, option) in suggestions.options.iter().enumerate() {
        let value = if option.value.is_empty() {
            "(empty)"
        } else if suggestions.kind == SuggestionKind::Path {
            strip_project_root(&option.value)
        } else {
            &option.value
        };
        let is_highlighted = suggestions.highlighted_index == Some(index);
        let (marker, style) =
            if is_highlighted { ("▸ ", TextStyle::Accent) } else { ("  ", TextStyle::Plain) };
        let line = StyledLine::with_prefix(style, marker)
            .push(style, &views::pad_to_width(value, width))
            .push(TextStyle::Dim, &format!(" {}", option.description));
        lines.push(line.with_truncation());
    }
    lines.extend_from_slice(help_lines);
    let title = StyledLine::new(TextStyle::Dim, get_suggestions_title(suggestions, field));
    Pane { focus: suggestions.highlighted_index.map(|index| (index, 0)), ..Pane::new(title, lines) }
}

fn get_suggestions_title(suggestions: &Suggestions, field: &FormField) -> &'static str {
    match suggestions.kind {
        SuggestionKind::Completion => "Tab completes · ↑↓ selects",
        SuggestionKind::Path => "Type to find a file · Tab completes · ↑↓ selects",
        SuggestionKind::Choice if field.schema.choices == Some(Choices::Skill) => {
            "↓ or type to select a skill · leave empty to write a prompt"
        }
        SuggestionKind::Choice if !field.is_array() => "↑↓ or type to select",
        SuggestionKind::Choice if field.is_blank() || suggestions.highlighted_index.is_some() => {
            "↑↓ or type to select one or more"
        }
        SuggestionKind::Choice => "↓ or type to select another · Enter continues",
    }
}

/// Returns the line index and byte offset in `preview_lines` that correspond to the cursor of
/// `text_box`, so that the preview can scroll to it.
pub fn find_cursor_in_preview(
    preview_lines: &[StyledLine],
    text_box: &TextBox,
) -> Option<(usize, usize)> {
    let cursor_line = escape_controls(&text_box.text()[text_box.current_line_range()]);
    if cursor_line.is_empty() {
        return None;
    }
    let line_index = preview_lines.iter().rposition(|line| {
        let is_removal = line.text().starts_with('-');
        // The file diff displays the text as a TOML string, possibly in an array.
        !is_removal && line.text().trim_end_matches(['"', ',']).ends_with(&*cursor_line)
    })?;
    let before_cursor =
        escape_controls(&text_box.text()[text_box.current_line_range().start..text_box.cursor()]);
    let text_start = preview_lines[line_index].text().len().saturating_sub(cursor_line.len());
    Some((line_index, text_start + before_cursor.len()))
}
