//! The `pack check` command.

use std::{path::PathBuf, process::ExitCode};

use clap::{Args, ValueHint};

use crate::{
    bmad::OverrideLayer,
    cli::{
        commands::check::{CheckFormat, CheckResult, print_check_result},
        context::Context,
    },
    error::Result,
    import::ImportSource,
    lint::Diagnostic,
    pack::{PackSourceCache, check_pack_contents},
    project::PackOrigin,
};

pub const ABOUT: &str = "Validate a pack against a project, without changing either";

#[derive(Debug, Args)]
pub struct PackCheckArgs {
    /// The directory of the pack
    #[arg(value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
    directory: PathBuf,
    /// The output format
    #[arg(long, value_enum, default_value = "text")]
    format: CheckFormat,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// Runs `pack check`. The exit code is 1 if the pack has an error or a warning.
pub fn run(context: &mut Context, args: &PackCheckArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let directory = context.options.environment.resolve_path(&args.directory);
    let origin = PackOrigin { source: directory.display().to_string(), reference: None };
    let contents =
        PackSourceCache::default().read_contents(&project, &origin, OverrideLayer::Team)?;
    let diagnostics = check_pack_contents(
        &project,
        &contents,
        &ImportSource::open(&project.install.options.create_fs(), &directory)?.directory,
    )?;
    let has_problems = diagnostics.iter().any(Diagnostic::is_problem);
    let format = if args.json { CheckFormat::Json } else { args.format };
    print_check_result(
        context,
        format,
        &directory,
        CheckResult { diagnostics, ..CheckResult::default() },
    )?;
    Ok(if has_problems { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
