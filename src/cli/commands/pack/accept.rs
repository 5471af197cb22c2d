//! The `pack accept` command.

use std::process::ExitCode;

use clap::Args;

use super::FilterArgs;
use crate::{
    cli::{
        args::{SaveArgs, WriteModeArgs},
        context::Context,
        save::save_operations,
    },
    draft::Operation,
    error::Result,
    pack::{AcceptDeviations, find_pack},
};

pub const ABOUT: &str = "Keep the project's deviations from a pack, so that `status` passes";

#[derive(Debug, Args)]
pub struct PackAcceptArgs {
    /// The pack from which the project deviates
    name: String,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    pub mode: WriteModeArgs,
}

pub fn run(context: &mut Context, args: &PackAcceptArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let pack = find_pack(&project, &args.name)?;
    let accept = AcceptDeviations {
        name: pack.name,
        layer: pack.layer,
        filter: args.filter.to_filter(&project)?,
    };
    save_operations(
        context,
        &project,
        &[Operation::AcceptDeviations(accept)],
        SaveArgs::without_force(args.mode),
    )
}
