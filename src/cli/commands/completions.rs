//! The `completions` command, which prints a shell completion script.

use std::process::ExitCode;

use clap::{Args, CommandFactory};

use crate::{
    cli::{Cli, context::Context},
    error::Result,
};

pub const ABOUT: &str = "Print a shell completion script";
pub const EXAMPLES: &str = "Example:\n  skilltailor completions zsh";

#[derive(Debug, Args)]
pub struct CompletionsArgs {
    /// The shell to generate the script for
    shell: clap_complete::Shell,
}

pub fn run(context: &mut Context, args: &CompletionsArgs) -> Result<ExitCode> {
    let buffer = context.output.stdout_buffer();
    clap_complete::generate(args.shell, &mut Cli::command(), "skilltailor", buffer);
    Ok(ExitCode::SUCCESS)
}
