//! The `history` command, which lists the project's saves.

use std::{
    process::ExitCode,
    time::{Duration, UNIX_EPOCH},
};

use clap::Args;
use serde::Serialize;

use crate::{
    cli::context::Context,
    error::Result,
    history::{Save, open_history, read_saves},
    project::Project,
    render::{self, Frontend, StyledLine, TextStyle},
};

pub const ABOUT: &str = "List the saves, newest first";
pub const EXAMPLES: &str = "Example:\n  skilltailor history";

/// The last second of the year 9999, in Unix seconds. RFC 3339 cannot represent a later time.
const MAX_TIMESTAMP: u64 = 253_402_300_799;

#[derive(Debug, Args)]
pub struct HistoryArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct HistoryReport {
    saves: Vec<SaveJson>,
    /// A message for each save record that cannot be read.
    errors: Vec<String>,
}

#[derive(Serialize)]
struct SaveJson {
    number: u64,
    time: String,
    summary: String,
    files: Vec<String>,
}

impl SaveJson {
    fn new(project: &Project, save: &Save) -> Self {
        let time = UNIX_EPOCH + Duration::from_secs(save.time.min(MAX_TIMESTAMP));
        Self {
            number: save.number,
            time: humantime::format_rfc3339_seconds(time).to_string(),
            summary: render::describe_save(project, save, Frontend::Cli),
            files: save.files.iter().map(|file| project.display_path(&file.before.path)).collect(),
        }
    }
}

pub fn run(context: &mut Context, args: &HistoryArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let output = &mut context.output;
    let save_numbers = open_history(&project).list_save_numbers()?;
    let mut errors = Vec::new();
    // The iterator is lazy, so that only one save's file contents are in memory at a time.
    let saves = read_saves(&project, &save_numbers).filter_map(|result| {
        result.inspect_err(|error| errors.push(Frontend::Cli.format_error(error))).ok()
    });
    if args.json {
        let saves = saves.map(|save| SaveJson::new(&project, &save)).collect();
        output.print_json(&HistoryReport { saves, errors })?;
        return Ok(ExitCode::SUCCESS);
    }

    let lines: Vec<StyledLine> = saves.map(|save| render_save(&project, &save)).collect();
    for error in &errors {
        output.print_note(error);
    }
    if save_numbers.is_empty() {
        output.print_note("this project has no saves");
    }
    output.print_lines(&lines);
    Ok(ExitCode::SUCCESS)
}

/// Renders the number, age and description of `save`.
fn render_save(project: &Project, save: &Save) -> StyledLine {
    let prefix = format!("{:>3}  {:15}", save.number, render::format_age(save.time));
    StyledLine::with_prefix(TextStyle::Dim, &prefix)
        .push(TextStyle::Plain, &render::describe_save(project, save, Frontend::Cli))
}
