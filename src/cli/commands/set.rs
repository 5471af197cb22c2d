//! The `set` command, which sets fields to values.

use std::process::ExitCode;

use clap::Args;

use crate::{
    cli::{
        args::{PatchableWriteArgs, TARGETS_HELP, ValueFileArgs},
        context::Context,
        error::CliError,
        save::save_field_or_default_changes,
    },
    edit::{FieldAction, parse_field_value},
    error::Result,
};

pub const ABOUT: &str = "Set values and item fields; a new code creates an item";
pub const EXAMPLES: &str = "\
Examples:
  skilltailor set build --user on_complete \"Open a pull request.\"
  skilltailor set all-agents --team menu.GL.description Glossary menu.GL.prompt \"Define our terms.\"";

#[derive(Debug, Args)]
pub struct SetArgs {
    #[arg(help = TARGETS_HELP)]
    targets: String,
    /// Keys and their values. Put `--` first if a value starts with `-`
    #[arg(value_name = "KEY VALUE", required = true, allow_negative_numbers = true)]
    keys_and_values: Vec<String>,
    #[command(flatten)]
    pub destination: PatchableWriteArgs,
    #[command(flatten)]
    value_file: ValueFileArgs,
    /// Write the value even if it equals the inherited value
    #[arg(long)]
    pin: bool,
}

pub fn run(context: &mut Context, args: &SetArgs) -> Result<ExitCode> {
    let mut keys_and_values = args.keys_and_values.clone();
    keys_and_values.extend(args.value_file.read_value()?);
    let (pairs, remainder) = keys_and_values.as_chunks::<2>();
    if !remainder.is_empty() {
        return Err(CliError::MissingValue.into());
    }
    save_field_or_default_changes(context, &args.targets, &args.destination, |stack| {
        let mut changes = Vec::new();
        for [key_text, value_text] in pairs {
            let key = stack.resolve_key(key_text)?;
            let value = parse_field_value(stack, &key, value_text)?;
            let action = if args.pin { FieldAction::Pin(value) } else { FieldAction::Set(value) };
            changes.push(action.for_key(&key));
        }
        Ok(changes)
    })
}
