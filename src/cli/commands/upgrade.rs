//! The `upgrade` command, which runs BMad's installer and keeps the project's customizations.

use std::{
    ffi::OsString,
    io,
    io::IsTerminal,
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::Args;

use crate::{
    cli::{
        args::{SaveArgs, WriteModeArgs},
        context::Context,
        output::Output,
        save::{print_operation_result, save_operations},
    },
    draft::Operation,
    error::Result,
    fs::{display_path, run_on_terminal},
    lint::Diagnostic,
    patch::{Inspector, PatchOperation, describe_undetected_edits},
    project::Project,
    render::{Frontend, render_upgrade_summary},
    upgrade::{
        Baseline, PreviousInstall, UpgradeError, UpgradeSummary, ensure_edits_saved, finish_upgrade,
    },
};

pub const ABOUT: &str = "Run BMad's installer, and carry every customization over";
pub const EXAMPLES: &str = "\
Examples:
  skilltailor upgrade
  skilltailor upgrade -- npx bmad-method@6.12.0 install --yes";

#[derive(Debug, Args)]
pub struct UpgradeArgs {
    /// Let the installer erase unsaved edits. The backup keeps a copy
    #[arg(long)]
    force: bool,
    /// Retry the incomplete upgrade that made this backup. Implies --force
    #[arg(long, value_name = "BACKUP")]
    resume: Option<PathBuf>,
    #[arg(
        help = "The installer to run in the project root [default: npx bmad-method@latest install]",
        last = true,
        value_name = "COMMAND"
    )]
    command: Vec<OsString>,
}

pub const SAVE_ARGS: SaveArgs =
    SaveArgs { mode: WriteModeArgs { dry_run: false, json: false }, force: false };

/// Runs `upgrade`. The exit code is 1 if the installer fails, or if anything is left to do.
pub fn run(context: &mut Context, args: &UpgradeArgs) -> Result<ExitCode> {
    // The files that an interrupted installer wrote or deleted look like unsaved edits.
    let project = if args.force || args.resume.is_some() {
        context.open_project()?
    } else {
        save_edits_on_request(context)?
    };
    let baseline = match &args.resume {
        Some(backup_directory) => Baseline::from_backup(backup_directory)?,
        None => Baseline::from_project(&project)?,
    };
    let previous = PreviousInstall::back_up(&project, baseline)?;
    let (output, root) = (&mut context.output, &project.install.root);
    for note in describe_undetected_edits(&Inspector::new(&project)) {
        output.print_note(&Frontend::Cli.format_hint(&note));
    }

    let default_command = project.install.layout.upgrade_command.iter().map(OsString::from);
    let command =
        if args.command.is_empty() { default_command.collect() } else { args.command.clone() };
    output.flush()?;
    let installer_error = run_on_terminal(&command, root).err();

    let summary = finish_upgrade(&project, previous, installer_error);
    print_details(output, root, &summary);
    output.print_lines(&render_upgrade_summary(&summary, &args.command));
    let is_complete = summary.is_installed && summary.count_remaining() == 0;
    Ok(if is_complete { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints the notes and everything that is left to do in `summary`, with paths relative to `root`.
fn print_details(output: &mut Output, root: &Path, summary: &UpgradeSummary) {
    print_operation_result(output, root, &summary.steps.result);
    summary.steps.errors.iter().for_each(|error| output.print_error(error));
    for diagnostic in &summary.problems {
        let Diagnostic { file, span, message, .. } = diagnostic;
        let (path, line) = (display_path(root, &file.path), file.line_number(span.start));
        let message = format!("{path}:{line}: {message}");
        let located = Diagnostic { message, ..diagnostic.clone() };
        output.print_message(&Frontend::Cli.render_diagnostic(&located));
    }
}

/// Opens the project. If it has unsaved edits, offers to save them on a terminal, and otherwise
/// fails.
fn save_edits_on_request(context: &mut Context) -> Result<Project> {
    let project = context.open_project()?;
    let Err(error) = ensure_edits_saved(&project) else { return Ok(project) };
    let is_interactive = io::stdin().is_terminal() && io::stderr().is_terminal();
    if !is_interactive || error.downcast_ref::<UpgradeError>().is_none() {
        return Err(error);
    }
    context.output.print_note(&error.to_string());
    if !context.output.ask_confirmation("Save the edits, and continue?") {
        return Err(error);
    }
    save_operations(
        context,
        &project,
        &[Operation::Patch(PatchOperation::Save(Vec::new()))],
        SAVE_ARGS,
    )?;
    let project = project.reload()?;
    ensure_edits_saved(&project)?;
    Ok(project)
}
