//! Prints the result of `check` in each output format.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::Serialize;

use crate::{
    cli::{
        context::Context,
        diagnostics::{
            DiagnosticJson, convert_diagnostics_to_json, format_github_annotation, format_snippet,
        },
        save_report::SaveReport,
    },
    error::Result,
    lint::{self, Diagnostic, Severity},
    render::{StyledLine, TextStyle},
    text::{format_count, format_list},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum CheckFormat {
    Text,
    Json,
    Github,
}

/// The combined result of checking one or more projects.
#[derive(Default)]
pub struct CheckResult {
    pub diagnostics: Vec<Diagnostic>,
    /// The file arguments to which no rule applies.
    pub unchecked_paths: Vec<PathBuf>,
    /// Whether a project has no installed skills, so that its fields could not be checked.
    pub is_missing_skills: bool,
    /// The changes that `--fix --json` saved.
    pub save_report: Option<SaveReport>,
}

/// The output of `check --format json`.
#[derive(Serialize)]
struct CheckReport {
    #[serde(rename = "findings")]
    diagnostics: Vec<DiagnosticJson>,
}

/// Prints `result` in `format`, with paths relative to `root`.
pub fn print_check_result(
    context: &mut Context,
    format: CheckFormat,
    root: &Path,
    result: CheckResult,
) -> Result<()> {
    let CheckResult { diagnostics, unchecked_paths, is_missing_skills, save_report } = result;
    let output = &mut context.output;
    if let Some(mut save_report) = save_report {
        save_report.diagnostics = convert_diagnostics_to_json(root, diagnostics);
        return output.print_json(&save_report);
    }

    match format {
        CheckFormat::Json => {
            let diagnostics = convert_diagnostics_to_json(root, diagnostics);
            output.print_json(&CheckReport { diagnostics })?;
        }
        _ if diagnostics.is_empty() => {
            let summary = if unchecked_paths.is_empty() && !is_missing_skills {
                StyledLine::new(TextStyle::Added, "No problems found.")
            } else {
                StyledLine::new(TextStyle::Plain, "The checks that could run found no problems.")
            };
            output.print_message(&summary);
        }
        CheckFormat::Github => {
            let repository_root = context.options.create_fs().find_repository(root);
            let repository_root = repository_root.as_deref().unwrap_or(root);
            // Diagnostics are not grouped, because each line needs its own annotation.
            for diagnostic in &diagnostics {
                output.print_sanitized_text(&format_github_annotation(repository_root, diagnostic));
            }
            // GitHub displays only ten annotations of each level, so a final notice reports the
            // total counts.
            let summary = format_diagnostic_counts(&diagnostics);
            output.print_sanitized_text(&format!("::notice title=skilltailor::{summary}"));
        }
        CheckFormat::Text => {
            let primary_diagnostics: Vec<Diagnostic> =
                lint::group_by_cause(diagnostics).into_iter().map(|group| group.primary).collect();
            for diagnostic in &primary_diagnostics {
                output.print_sanitized_text(&format_snippet(root, diagnostic));
            }
            let summary = format_diagnostic_counts(&primary_diagnostics);
            output.print_message(&StyledLine::new(TextStyle::Bold, &summary));
        }
    }
    if is_missing_skills {
        output.print_note(
            "no skills are installed, so only syntax, secrets and git visibility were checked, \
             not fields, types or paths",
        );
    }
    Ok(())
}

/// Returns the number of `diagnostics` of each severity, and the number that are fixable.
fn format_diagnostic_counts(diagnostics: &[Diagnostic]) -> String {
    let mut counts = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let count = diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count();
        if count > 0 {
            counts.push(format_count(count, &severity.to_string()));
        }
    }
    let summary = format!("Found {}.", format_list(counts, "and"));
    match diagnostics.iter().filter(|diagnostic| diagnostic.fix.is_some()).count() {
        0 => summary,
        1 => format!("{summary} 1 is fixable with `skilltailor check --fix`."),
        count => format!("{summary} {count} are fixable with `skilltailor check --fix`."),
    }
}
