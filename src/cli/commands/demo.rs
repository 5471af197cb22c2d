//! The `demo` command, which unpacks the bundled sample project and opens the wizard in it.

use std::{path::PathBuf, process::ExitCode};

use clap::{Args, ValueHint};

use super::{
    diff::{self, DiffArgs},
    edit::{EditArgs, create_app, has_interactive_terminal, run_wizard},
};
use crate::{cli::context::Context, error::Result, fs::unpack_demo};

pub const ABOUT: &str = "Open the wizard in a bundled sample project";
pub const EXAMPLES: &str = "Example:\n  skilltailor demo playground";

#[derive(Debug, Args)]
pub struct DemoArgs {
    /// An empty or new directory for the project [default: a temporary directory]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
}

/// Runs `demo`. Without a terminal, prints the sample project's diff instead of opening the wizard.
pub fn run(context: &mut Context, args: &DemoArgs) -> Result<ExitCode> {
    let environment = &context.options.environment;
    let root = unpack_demo(args.directory.as_deref().map(|path| environment.resolve_path(path)))?;
    let note = format!("the sample project is in {}", root.display());
    // Exclude the skills in the user's home directory from the sample project.
    context.options.environment.home_directory = None;
    context.options.project_root = Some(root);
    let result = if has_interactive_terminal(context) {
        create_app(context, &EditArgs::default())
            .and_then(|app| run_wizard(context, app.into_demo()))
    } else {
        diff::run(context, &DiffArgs::default())
    };
    context.output.print_note(&note);
    result
}
