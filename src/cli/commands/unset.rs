//! The `unset` command, which removes keys from a layer.

use std::process::ExitCode;

use clap::Args;

use crate::{
    cli::{
        args::{LayerWriteArgs, TARGETS_HELP},
        context::Context,
        save::save_field_changes,
    },
    edit::FieldAction,
    error::Result,
};

pub const ABOUT: &str = "Remove fields, arrays or items from a layer";
pub const EXAMPLES: &str = "Example:\n  skilltailor unset all-agents --team persistent_facts";

#[derive(Debug, Args)]
pub struct UnsetArgs {
    #[arg(help = TARGETS_HELP)]
    targets: String,
    /// Dotted keys; an item is selected by its code, as in `menu.RK`
    #[arg(value_name = "KEY", required = true)]
    keys: Vec<String>,
    #[command(flatten)]
    pub write: LayerWriteArgs,
}

pub fn run(context: &mut Context, args: &UnsetArgs) -> Result<ExitCode> {
    save_field_changes(context, &args.targets, &args.write, |stack| {
        let mut changes = Vec::new();
        for key_text in &args.keys {
            changes.push(FieldAction::Unset.for_key(&stack.resolve_key(key_text)?));
        }
        Ok(changes)
    })
}
