//! The `remove` command, which removes the entries that a layer adds to an array.

use std::process::ExitCode;

use crate::{
    cli::{args::EntryArgs, context::Context, save::save_field_or_default_changes},
    edit::{FieldAction, parse_list_entry},
    error::Result,
};

pub const ABOUT: &str = "Remove a layer's entries from an array";
pub const EXAMPLES: &str = "\
Example:
  skilltailor remove all-agents --team persistent_facts \"We host in the EU.\"";

pub fn run(context: &mut Context, args: &EntryArgs) -> Result<ExitCode> {
    let values = args.read_values()?;
    save_field_or_default_changes(context, &args.targets, &args.destination, |stack| {
        let key = stack.resolve_key(&args.key)?;
        let parse_entry_or_code = |text: &String| {
            parse_list_entry(stack, &key, text).unwrap_or_else(|_| {
                log::debug!("a VALUE is not a valid entry of {key:?}; using it as an item code");
                text.as_str().into()
            })
        };
        let entries = values.iter().map(parse_entry_or_code).collect();
        Ok(vec![FieldAction::Remove(entries).for_key(&key)])
    })
}
