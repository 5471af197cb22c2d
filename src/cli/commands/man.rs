//! The `man` command, which prints the man page.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use crate::{
    cli::{Cli, context::Context, error::CliError},
    error::Result,
};

pub const ABOUT: &str = "Print the man page";
pub const EXAMPLES: &str = "Example:\n  skilltailor man";

pub fn run(context: &mut Context) -> Result<ExitCode> {
    write_man_page(context.output.stdout_buffer()).map_err(CliError::RenderManPage)?;
    Ok(ExitCode::SUCCESS)
}

/// Writes one page to `buffer`: the top-level help, followed by a section for each subcommand.
fn write_man_page(buffer: &mut Vec<u8>) -> io::Result<()> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    Man::new(command.clone()).render(buffer)?;
    for subcommand in command.get_subcommands() {
        write_command_section(buffer, subcommand)?;
        for nested_subcommand in subcommand.get_subcommands() {
            write_command_section(buffer, nested_subcommand)?;
        }
    }
    Ok(())
}

/// Writes the man page of `command` to `buffer` as one section, with its headings as subsections.
fn write_command_section(buffer: &mut Vec<u8>, command: &Command) -> io::Result<()> {
    let page = Man::new(command.clone());
    let mut roff = Vec::new();
    page.render_description_section(&mut roff)?;
    page.render_synopsis_section(&mut roff)?;
    page.render_options_section(&mut roff)?;
    page.render_extra_section(&mut roff)?;
    let body = String::from_utf8_lossy(&roff).replace(".SH EXTRA", ".PP").replace(".SH ", ".SS ");
    let heading = command.get_bin_name().unwrap_or_default().to_uppercase();
    write!(buffer, ".SH \"{heading}\"\n{body}")
}
