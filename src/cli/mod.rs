//! The command-line interface. Each command in `commands/` converts its arguments to operations or
//! queries of the core, and prints the result.

mod args;
mod command_line;
mod commands;
mod context;
mod diagnostics;
mod error;
mod help;
mod notes;
mod output;
mod save;
mod save_report;

use std::process::ExitCode;

pub use args::Cli;
use context::Context;

use crate::error::ErrorKind;

const USAGE_EXIT_CODE: u8 = 2;

/// Runs the command in the process's arguments, prints its output and returns its exit code.
pub fn main() -> ExitCode {
    env_logger::init_from_env(env_logger::Env::new().filter_or("SKILLTAILOR_LOG", "off"));
    let (cli, error_format) = command_line::parse_or_exit(std::env::args_os().collect());
    let mut context = Context::new(cli.global);
    let result = commands::run_command(&mut context, cli.command.unwrap_or_default());
    match context.output.flush().and(result) {
        Ok(exit_code) => exit_code,
        Err(error) => {
            context.output.report_error(&error, error_format);
            if error.kind() == ErrorKind::Usage {
                ExitCode::from(USAGE_EXIT_CODE)
            } else {
                ExitCode::FAILURE
            }
        }
    }
}
