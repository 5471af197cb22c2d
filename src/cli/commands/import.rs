//! The `import` command, which merges the overrides of another directory into a layer.

use std::{path::PathBuf, process::ExitCode};

use clap::{Args, ValueHint};

use crate::{
    cli::{args::LayerWriteArgs, context::Context, save::save_operations},
    draft::Operation,
    error::Result,
};

pub const ABOUT: &str = "Import one layer from another project or directory";
pub const EXAMPLES: &str = "Example:\n  skilltailor import ../other-project --team";

#[derive(Debug, Args)]
pub struct ImportArgs {
    /// A project, a worktree, or a directory of override files
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: PathBuf,
    #[command(flatten)]
    pub write: LayerWriteArgs,
}

pub fn run(context: &mut Context, args: &ImportArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let operation = Operation::Import {
        from: context.options.environment.resolve_path(&args.directory),
        layer: args.write.layer(),
        conflict_policy: args.write.save.conflict_policy(),
    };
    save_operations(context, &project, &[operation], args.write.save)
}
