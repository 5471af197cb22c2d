//! The `move` command, which moves an override between the team and user layers.

use std::process::ExitCode;

use clap::{Args, ValueEnum};

use crate::{
    bmad::OverrideLayer,
    cli::{
        args::{KEY_HELP, SaveArgs, TARGETS_HELP},
        context::Context,
        save::save_operations,
    },
    draft::{Draft, MoveValue, Operation},
    edit::parse_list_entry,
    error::{ErrorKind, Result},
    project::SelectedTarget,
};

pub const ABOUT: &str = "Move an override to the other layer";
pub const EXAMPLES: &str = "Example:\n  skilltailor move build on_complete --to team";

#[derive(Debug, Args)]
pub struct MoveArgs {
    #[arg(help = TARGETS_HELP)]
    targets: String,
    #[arg(help = KEY_HELP)]
    key: String,
    /// Move only this entry of the array
    entry: Option<String>,
    /// The destination layer
    #[arg(long = "to", value_enum, value_name = "LAYER")]
    destination: DestinationLayer,
    #[command(flatten)]
    pub save: SaveArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum DestinationLayer {
    Team,
    User,
}

pub fn run(context: &mut Context, args: &MoveArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let layer = match args.destination {
        DestinationLayer::Team => OverrideLayer::Team,
        DestinationLayer::User => OverrideLayer::User,
    };
    let mut operations = Vec::new();
    let mut skipped_errors = Vec::new();
    for SelectedTarget { target, is_explicit } in project.install.select_targets(&args.targets)? {
        let stack = project.get_stack(&target);
        let key = stack.resolve_key(&args.key)?;
        let entry = args.entry.as_ref().map(|text| parse_list_entry(&stack, &key, text));
        let (entry, force) = (entry.transpose()?, args.save.force);
        let operation = Operation::Move(MoveValue { target, key, entry, to: layer, force });
        // A member of a group is skipped if its other layer does not have the value.
        if !is_explicit
            && let Err(error) = Draft::new(project.clone()).apply(vec![operation.clone()])
            && matches!(error.kind(), ErrorKind::NoSuchField | ErrorKind::ValueNotFound)
        {
            skipped_errors.push(error);
        } else {
            operations.push(operation);
        }
    }
    match skipped_errors.into_iter().next() {
        Some(error) if operations.is_empty() => Err(error),
        _ => save_operations(context, &project, &operations, args.save),
    }
}
