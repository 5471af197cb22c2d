//! The `add` command, which appends entries to an array.

use std::process::ExitCode;

use crate::{
    cli::{args::EntryArgs, context::Context, save::save_field_or_default_changes},
    edit::{FieldAction, parse_list_entry},
    error::Result,
};

pub const ABOUT: &str = "Add rules, reviewers or entries of an array";
pub const EXAMPLES: &str = "\
Examples:
  skilltailor add all-code --team rules \"Amounts are in cents.\"
  skilltailor add all-reviews --team reviewers '{ name = \"Security\", focus = \"Look for injection.\" }'
  skilltailor add all-agents --team persistent_facts \"We host in the EU.\"";

pub fn run(context: &mut Context, args: &EntryArgs) -> Result<ExitCode> {
    let values = args.read_values()?;
    save_field_or_default_changes(context, &args.targets, &args.destination, |stack| {
        let key = stack.resolve_key(&args.key)?;
        let entries =
            values.iter().map(|text| parse_list_entry(stack, &key, text)).collect::<Result<_>>()?;
        Ok(vec![FieldAction::Add(entries).for_key(&key)])
    })
}
