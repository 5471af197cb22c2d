//! Formats diagnostics as source snippets, as JSON, and as GitHub Actions annotations.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use serde::Serialize;

use crate::{
    fs::display_path,
    lint::{self, Diagnostic, DiagnosticGroup, Rule, Severity},
    render::{Frontend, escape_controls, get_diagnostic_hint, sanitize_text},
    text::mask_secrets,
};

/// A diagnostic in the public JSON, with the locations of other diagnostics with the same cause.
#[derive(Serialize)]
pub struct DiagnosticJson {
    rule: Rule,
    severity: Severity,
    file: String,
    line: usize,
    column: usize,
    message: String,
    help: String,
    #[serde(rename = "fixable")]
    is_fixable: bool,
    #[serde(rename = "also")]
    other_locations: Vec<LocationJson>,
}

#[derive(Serialize)]
struct LocationJson {
    file: String,
    line: usize,
}

/// Groups `diagnostics` by cause, and converts each group to JSON with paths relative to `root`.
pub fn convert_diagnostics_to_json(
    root: &Path,
    diagnostics: Vec<Diagnostic>,
) -> Vec<DiagnosticJson> {
    let convert_location = |diagnostic: &Diagnostic| LocationJson {
        file: display_path(root, &diagnostic.file.path),
        line: diagnostic.line_number(),
    };
    let convert_group = |DiagnosticGroup { primary, others }| DiagnosticJson {
        rule: primary.rule,
        severity: primary.severity,
        file: display_path(root, &primary.file.path),
        line: primary.line_number(),
        column: primary.file.column_number(primary.span.start),
        help: Frontend::Cli.format_hint(&get_diagnostic_hint(&primary)),
        is_fixable: primary.fix.is_some(),
        other_locations: others.iter().map(convert_location).collect(),
        message: primary.message,
    };
    lint::group_by_cause(diagnostics).into_iter().map(convert_group).collect()
}

/// Formats `diagnostic` as a GitHub Actions annotation, with a path relative to `repository_root`.
pub fn format_github_annotation(repository_root: &Path, diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let file = escape_github_property(&display_path(repository_root, &diagnostic.file.path));
    let line = diagnostic.line_number();
    let column = diagnostic.file.column_number(diagnostic.span.start);
    let rule = diagnostic.rule;
    let help = Frontend::Cli.format_hint(&get_diagnostic_hint(diagnostic));
    let message = escape_github_message(&format!("{}\n{help}", diagnostic.message));
    format!("::{level} file={file},line={line},col={column},title={rule}::{message}")
}

/// Masks the secrets in `text`, and escapes it for the message of a workflow command.
fn escape_github_message(text: &str) -> String {
    let encoded = mask_secrets(text).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    escape_controls(&encoded).into_owned()
}

/// Masks the secrets in `text`, and escapes it for a property value of a workflow command.
fn escape_github_property(text: &str) -> String {
    escape_github_message(text).replace(':', "%3A").replace(',', "%2C")
}

/// Formats `diagnostic` with ANSI styles and its source line, with a path relative to `root`.
pub fn format_snippet(root: &Path, diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title =
        level.primary_title(sanitize_text(&diagnostic.message)).id(diagnostic.rule.to_string());
    let path = escape_controls(&display_path(root, &diagnostic.file.path)).into_owned();

    let is_about_whole_file = diagnostic.span == (0..0);
    let group = if is_about_whole_file {
        title.element(Origin::path(path))
    } else {
        let [before_span, from_span] = diagnostic.file.get_excerpt(diagnostic.span.start);
        let span_text = from_span.get(..diagnostic.span.len()).unwrap_or(&from_span);
        let line_prefix = escape_source(&before_span);
        let span = line_prefix.len()..line_prefix.len() + escape_source(span_text).len();
        let snippet = Snippet::source(line_prefix + &escape_source(&from_span))
            .line_start(diagnostic.line_number())
            .path(path)
            .annotation(AnnotationKind::Primary.span(span));
        title.element(snippet)
    };

    let mut help = sanitize_text(&Frontend::Cli.format_hint(&get_diagnostic_hint(diagnostic)));
    if diagnostic.fix.is_some() {
        help += " (fixable with `--fix`)";
    }
    Renderer::styled().render(&[group.element(Level::HELP.message(help))]) + "\n"
}

/// Escapes the control characters in `text`, except tabs, which the snippet renderer expands.
fn escape_source(text: &str) -> String {
    text.split('\t').map(escape_controls).collect::<Vec<_>>().join("\t")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn github_escaping_encodes_separators_only_in_properties() {
        for (text, expected_message, expected_property) in
            [("a:b,c", "a:b,c", "a%3Ab%2Cc"), ("100%\r\n", "100%25%0D%0A", "100%25%0D%0A")]
        {
            assert_eq!(escape_github_message(text), expected_message);
            assert_eq!(escape_github_property(text), expected_property);
        }
    }
}
