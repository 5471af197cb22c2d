//! The `patch` command, which saves, lists and removes changes to shipped files.

use std::process::ExitCode;

use clap::Subcommand;

use crate::{
    cli::{
        args::{SaveArgs, WriteModeArgs},
        context::Context,
        output::Output,
        save::save_operations,
    },
    draft::Operation,
    error::Result,
    patch::{Inspector, PatchListing, PatchOperation, PatchSelection},
    project::Project,
    render::render_patch_listing,
};

pub const ABOUT: &str = "Keep edits of BMad's own files through its updates";
pub const EXAMPLES: &str = "\
Examples:
  skilltailor patch save
  skilltailor patch list";

const SELECTION_HELP: &str = "A skill, the path of an installed file, or SKILL/FILE";

#[derive(Debug, Subcommand)]
pub enum PatchCommand {
    /// Record the edits of installed files, as overrides where possible and otherwise as patches
    Save {
        #[arg(value_name = "SKILL|FILE", help = format!("{SELECTION_HELP} [default: all edited files]"))]
        names: Vec<String>,
        #[command(flatten)]
        save: SaveArgs,
    },
    /// List the patches and forks, with their status
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Delete patches or a fork, and restore the shipped files
    Remove {
        #[arg(value_name = "SKILL|FILE", required = true, help = SELECTION_HELP)]
        names: Vec<String>,
        #[command(flatten)]
        save: SaveArgs,
    },
}

impl PatchCommand {
    pub fn write_mode(&self) -> Option<WriteModeArgs> {
        match self {
            Self::Save { save, .. } | Self::Remove { save, .. } => Some(save.mode),
            Self::List { .. } => None,
        }
    }
}

pub fn run(context: &mut Context, command: &PatchCommand) -> Result<ExitCode> {
    let project = context.open_project()?;
    let resolve_names = |names: &[String]| -> Result<Vec<PatchSelection>> {
        names.iter().map(|name| PatchSelection::resolve(&project, name)).collect()
    };
    let (operation, save) = match command {
        PatchCommand::Save { names, save } => (PatchOperation::Save(resolve_names(names)?), save),
        PatchCommand::Remove { names, save } => (
            PatchOperation::Remove { selections: resolve_names(names)?, discards_edits: false },
            save,
        ),
        PatchCommand::List { json } => return print_listing(&mut context.output, &project, *json),
    };
    save_operations(context, &project, &[Operation::Patch(operation)], *save)
}

fn print_listing(output: &mut Output, project: &Project, is_json: bool) -> Result<ExitCode> {
    let listing = PatchListing::new(&Inspector::try_new(project)?, |_| true);
    if is_json {
        output.print_json(&listing)?;
    } else if listing.is_empty() {
        output.print_note("this project has no patches");
    } else {
        output.print_lines(&render_patch_listing(&listing));
    }
    Ok(ExitCode::SUCCESS)
}
