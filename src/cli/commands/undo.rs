//! The `undo` command, which undoes the last save or reverts an earlier one.

use std::process::ExitCode;

use clap::Args;

use crate::{
    cli::{args::SaveArgs, context::Context, save::save_operations},
    draft::Operation,
    error::Result,
};

pub const ABOUT: &str = "Undo the last save, or revert an earlier one";
pub const EXAMPLES: &str = "Example:\n  skilltailor undo";

#[derive(Debug, Args)]
pub struct UndoArgs {
    /// The number of a save in `history`. A new save reverts it, and later saves are kept
    #[arg(value_name = "N")]
    save_number: Option<u64>,
    #[command(flatten)]
    pub save: SaveArgs,
}

pub fn run(context: &mut Context, args: &UndoArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let operation = match args.save_number {
        Some(number) => Operation::RevertSave(number),
        None => Operation::UndoSave,
    };
    save_operations(context, &project, &[operation], args.save)
}
