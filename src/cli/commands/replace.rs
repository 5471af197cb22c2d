//! The `replace` command, which replaces text in the values of a layer.

use std::process::ExitCode;

use clap::{Args, builder::NonEmptyStringValueParser};

use crate::{
    cli::{
        args::{PatchableWriteArgs, TARGETS_HELP},
        context::Context,
        save::save_operations,
    },
    draft::Operation,
    error::Result,
    patch::PatchOperation,
};

pub const ABOUT: &str = "Replace text in a layer's values, or in a skill's own files";
pub const EXAMPLES: &str = "Example:\n  skilltailor replace all --team EU UK";

#[derive(Debug, Args)]
pub struct ReplaceArgs {
    #[arg(help = TARGETS_HELP)]
    targets: String,
    /// The literal text to replace (case-sensitive)
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    old: String,
    /// The replacement text
    new: String,
    #[command(flatten)]
    pub destination: PatchableWriteArgs,
}

pub fn run(context: &mut Context, args: &ReplaceArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let (old, new, write) = (args.old.clone(), args.new.clone(), &args.destination.write);
    let operation = if args.destination.patch {
        let skills = project.install.select_skills(&args.targets)?;
        Operation::Patch(PatchOperation::ReplaceText { skills, old, new })
    } else {
        let selection = project.install.select_targets(&args.targets)?;
        let targets = selection.into_iter().map(|selected| selected.target).collect();
        Operation::ReplaceText { targets, layer: write.layer(), old, new }
    };
    save_operations(context, &project, &[operation], write.save)
}
