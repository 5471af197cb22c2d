//! Renders a field's title, help and scope, and the file that its value refers to.

use crate::{
    analysis::{FieldValues, compute_scope, read_referenced_file, resolve_single_file},
    bmad::{
        KeyPathExt, LayerStack, PathReference, estimate_tokens_from_text, get_description,
        get_label,
    },
    document::KeyPath,
    project::Project,
    render::{self, StyledLine, TextStyle},
    text::format_thousands,
};

/// The maximum number of targets for which a pane computes the scope.
pub const MAX_SCOPE_TARGETS: usize = 30;
const MAX_PREVIEW_LINES: usize = 200;
const MAX_PREVIEW_LINE_CHARACTERS: usize = 500;

/// Renders the label of the field at `key`, followed by the key if it differs from the label.
pub fn render_field_title(key: &KeyPath) -> StyledLine {
    let label = get_label(key);
    let short_key = key.to_short_string();
    let title = StyledLine::new(TextStyle::Bold, &label);
    if label.eq_ignore_ascii_case(&short_key) {
        title
    } else {
        title.push(TextStyle::Dim, &format!(" · {short_key}"))
    }
}

/// Renders the help and the scope of `field`. This reads the skill's instructions, so call it
/// only when `Job::Scope` is ready for the target.
pub fn render_help_with_scope(project: &Project, field: FieldValues) -> Vec<StyledLine> {
    let scope = compute_scope(project, field);
    let help_lines = render_field_help(field.stack, field.key);
    // The skills that read a config setting are not obvious, so its scope precedes the help. A
    // skill's field applies to that skill, so only the exceptions are listed.
    if field.stack.schema.is_config() {
        [render::render_scopes(scope.as_slice()), help_lines].concat()
    } else {
        [help_lines, render::render_scope_gaps(scope.as_slice())].concat()
    }
}

/// Renders the help of the field at `key`. If skilltailor has its own description of the field,
/// BMad's comment follows it dimmed, because that comment is written for people who edit TOML.
pub fn render_field_help(stack: &LayerStack, key: &KeyPath) -> Vec<StyledLine> {
    let help_text = stack.schema.get_help(key);
    if let Some(description) = get_description(key)
        && let Some(remainder) = help_text.strip_prefix(description)
        && let Some(comment) = remainder.strip_prefix('\n')
    {
        let mut lines = vec![StyledLine::new(TextStyle::Plain, description)];
        lines.extend(render::render_multiline("", TextStyle::Dim, comment));
        return lines;
    }
    render::render_multiline("", TextStyle::Plain, &help_text)
}

/// Renders the name, the token count and the first lines of the file that `reference` refers to.
/// Returns no lines for a glob, or for a file that cannot be read.
pub fn render_file_preview(
    project: &Project,
    stack: &LayerStack,
    reference: PathReference,
) -> Vec<StyledLine> {
    let Some(path) = resolve_single_file(project, stack, reference) else { return Vec::new() };
    let Some(bytes) = read_referenced_file(project, stack.target(), &path) else {
        return Vec::new();
    };
    let token_count = format_thousands(estimate_tokens_from_text(&bytes));
    let mut lines = vec![
        StyledLine::new(TextStyle::Bold, &project.display_path(&path))
            .push(TextStyle::Dim, &format!(" · about {token_count} tokens")),
    ];
    let text = str::from_utf8(&bytes).unwrap_or("Cannot display the file: it is not valid UTF-8.");
    for line in text.lines().take(MAX_PREVIEW_LINES) {
        let line: String = line.chars().take(MAX_PREVIEW_LINE_CHARACTERS).collect();
        lines.push(StyledLine::new(TextStyle::Plain, &line.replace('\t', "    ")));
    }
    lines
}
