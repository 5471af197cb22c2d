//! The `pack remove` command.

use std::process::ExitCode;

use clap::Args;

use super::build_pack_operation;
use crate::{
    cli::{
        args::{SaveArgs, WriteModeArgs},
        context::Context,
        save::save_operations,
    },
    draft::Operation,
    error::Result,
    pack::find_pack,
};

pub const ABOUT: &str = "Remove a pack, and the values and files that only it provides";

#[derive(Debug, Args)]
pub struct PackRemoveArgs {
    /// The pack to remove
    name: String,
    #[command(flatten)]
    pub mode: WriteModeArgs,
}

pub fn run(context: &mut Context, args: &PackRemoveArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let pack = find_pack(&project, &args.name)?;
    let save_args = SaveArgs::without_force(args.mode);
    let operation = build_pack_operation(&pack, None, save_args);
    save_operations(context, &project, &[Operation::Pack(operation)], save_args)
}
