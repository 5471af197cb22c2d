//! The `disable` command, which writes the override that makes a skill skip an item.

use std::process::ExitCode;

use clap::Args;

use crate::{
    cli::{
        args::{KEY_HELP, LayerWriteArgs, TARGETS_HELP},
        context::Context,
        save::save_field_changes,
    },
    edit::FieldAction,
    error::Result,
};

pub const ABOUT: &str = "Disable an item, such as a reviewer or a menu item";
pub const EXAMPLES: &str = "\
Example:
  skilltailor disable build --team review_layers.blind-hunter";

#[derive(Debug, Args)]
pub struct DisableArgs {
    #[arg(help = TARGETS_HELP)]
    targets: String,
    #[arg(help = KEY_HELP)]
    key: String,
    #[command(flatten)]
    pub write: LayerWriteArgs,
}

pub fn run(context: &mut Context, args: &DisableArgs) -> Result<ExitCode> {
    save_field_changes(context, &args.targets, &args.write, |stack| {
        let key = stack.resolve_key(&args.key)?;
        Ok(vec![FieldAction::Disable.for_key(&key)])
    })
}
