//! The `reset` command, which deletes override files.

use std::process::ExitCode;

use clap::Args;

use crate::{
    cli::{
        args::{LayerWriteArgs, TARGETS_HELP},
        context::Context,
        save::save_operations,
    },
    draft::Operation,
    error::Result,
    project::select_targets_with_orphans,
};

pub const ABOUT: &str = "Delete a layer's override file";
pub const EXAMPLES: &str = "Example:\n  skilltailor reset build --user";

#[derive(Debug, Args)]
pub struct ResetArgs {
    #[arg(help = TARGETS_HELP)]
    targets: String,
    #[command(flatten)]
    pub write: LayerWriteArgs,
}

pub fn run(context: &mut Context, args: &ResetArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let operations: Vec<Operation> = select_targets_with_orphans(&project, &args.targets)?
        .into_iter()
        .map(|selected| Operation::Reset { target: selected.target, layer: args.write.layer() })
        .collect();
    save_operations(context, &project, &operations, args.write.save)
}
