//! The `verify` command, which compares the merged values with the output of BMad's scripts.

use std::process::ExitCode;

use crate::{
    cli::context::Context,
    error::Result,
    render::{StyledLine, TextStyle},
    text::format_count,
    verify::{TargetResult, VerificationOutcome, verify_project},
};

pub const ABOUT: &str = "Compare the merged values with the output of BMad's scripts";
pub const LONG_ABOUT: &str = "\
Compare the merged values with the output of BMad's scripts

This runs the project's code in a temporary copy, so use it only in a project that you trust. No \
other command runs the project's code. Requires Python 3.11 or later, or uv.";
pub const EXAMPLES: &str = "Example:\n  skilltailor verify";

/// Runs `verify`. The exit code is 1 if the verification of a target fails.
pub fn run(context: &mut Context) -> Result<ExitCode> {
    let report = verify_project(&context.open_project()?)?;
    let output = &mut context.output;
    output.print_lines(&report.results.iter().map(render_verdict).collect::<Vec<_>>());
    if report.is_uv_missing {
        output.print_note(
            "uv is not on the PATH, so the scripts were run with Python. Install uv: the skills \
             start the scripts with `uv run`, and bmad-build halts without it",
        );
    }

    let mut failure_count = 0;
    let mut warning_count = 0;
    for verdict in &report.results {
        match verdict.outcome {
            VerificationOutcome::Passed => {}
            VerificationOutcome::Warning(_) => warning_count += 1,
            VerificationOutcome::Failed(_) => failure_count += 1,
        }
    }
    let targets = format_count(report.results.len(), "target");
    let summary = if report.results.is_empty() {
        "No installed target has an override, so no scripts were run.".to_owned()
    } else if failure_count > 0 {
        format!(
            "{failure_count} of {targets} failed. Run `skilltailor check` to diagnose the failures."
        )
    } else if warning_count > 0 {
        let warnings = format_count(warning_count, "warning");
        format!("BMad's scripts succeeded for {targets}, with {warnings}.")
    } else {
        format!("BMad's scripts load the previewed values for {targets}.")
    };
    output.print_message(&StyledLine::new(TextStyle::Bold, &summary));
    Ok(if failure_count == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn render_verdict(TargetResult { target, outcome }: &TargetResult) -> StyledLine {
    let (style, label, text) = match outcome {
        VerificationOutcome::Passed => (TextStyle::Added, "ok   ", target.to_string()),
        VerificationOutcome::Warning(message) => {
            (TextStyle::Warning, "warn ", format!("{target}: {message}"))
        }
        VerificationOutcome::Failed(message) => {
            (TextStyle::Error, "FAIL ", format!("{target}: {message}"))
        }
    };
    StyledLine::with_prefix(style, label).push(TextStyle::Plain, &text)
}
