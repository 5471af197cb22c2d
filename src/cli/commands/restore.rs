//! The `restore` command, which restores lost override files from their backups.

use std::process::ExitCode;

use clap::Args;

use crate::{
    bmad::OverrideLayer,
    cli::{
        args::SaveArgs,
        context::Context,
        output::Output,
        save::{print_operation_result, save_draft_and_report},
    },
    draft::{Draft, Operation},
    error::{Hint, Result, SuggestedAction},
    history::{discard_lost_files, find_lost_files},
    project::{OperationResult, Project},
    render::{self, Frontend},
    state::LostFile,
};

pub const ABOUT: &str = "Restore lost files from their backups";
pub const EXAMPLES: &str = "Example:\n  skilltailor restore --dry-run";

#[derive(Debug, Args)]
pub struct RestoreArgs {
    /// Restore lost team saves that were never committed, instead of user files
    #[arg(long)]
    team: bool,
    /// Delete the backups of lost user files, or of lost team files with `--team`
    #[arg(long)]
    discard: bool,
    #[command(flatten)]
    pub save: SaveArgs,
}

pub fn run(context: &mut Context, args: &RestoreArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    if args.discard {
        discard_backups(&mut context.output, project, args)
    } else {
        restore_backups(&mut context.output, &project, args)
    }
}

/// Restores the lost files of the selected layer, and prints a note for each lost file of the other
/// layer.
fn restore_backups(output: &mut Output, project: &Project, args: &RestoreArgs) -> Result<ExitCode> {
    let (layer, operation) = if args.team {
        (OverrideLayer::Team, Operation::RestoreTeam)
    } else {
        (OverrideLayer::User, Operation::RestoreUser)
    };
    let lost_files = find_lost_files(project)?;
    let mut draft = Draft::new(project.clone());
    let mut result = draft.apply(vec![operation])?.result;
    for file in &lost_files.files {
        let backup = describe_backup(project, file);
        if file.generation.layer() == layer {
            result.notes.push(format!("restoring from {backup}").into());
            continue;
        }
        let action = match file.generation.layer() {
            OverrideLayer::Team => SuggestedAction::RestoreTeamFiles,
            OverrideLayer::User => SuggestedAction::RestoreUserFiles,
        };
        let note = Hint::from(format!("not restored: {backup}.")).with_action(action);
        // Several generations of one file can have the same description.
        if result.notes.last() != Some(&note) {
            result.notes.push(note);
        }
    }
    save_draft_and_report(output, draft, &result, args.save)
}

/// Deletes the backups of lost files, except in a dry run, and prints a note for each.
fn discard_backups(output: &mut Output, project: Project, args: &RestoreArgs) -> Result<ExitCode> {
    let layers = &[if args.team { OverrideLayer::Team } else { OverrideLayer::User }];
    let mode = args.save.mode;
    let lost_files = find_lost_files(&project)?;
    if !mode.dry_run {
        discard_lost_files(&project, layers)?;
    }

    let verb = if mode.dry_run { "would discard" } else { "discarded" };
    let mut result = OperationResult::default();
    for file in &lost_files.files {
        if layers.contains(&file.generation.layer()) {
            result.notes.push(format!("{verb} {}", describe_backup(&project, file)).into());
        }
    }
    let has_discarded = !result.notes.is_empty();
    for error in &lost_files.errors {
        result.notes.push(Frontend::Cli.format_error(error).into());
    }
    if has_discarded && !mode.json {
        print_operation_result(output, &project.install.root, &result);
        return Ok(ExitCode::SUCCESS);
    }
    // Saving an empty draft prints the JSON report, or the note that there is nothing to change.
    save_draft_and_report(output, Draft::new(project), &result, args.save)
}

/// Returns a phrase with the path and the age of the backup of `file`.
fn describe_backup(project: &Project, file: &LostFile) -> String {
    let path = project.display_path(&project.resolve_path(&file.name));
    format!("the backup of {path}, saved {}", render::format_age(file.generation.time))
}
