//! Parses the command line, and reports usage errors.

use std::{
    ffi::OsString,
    io::{self, Write},
};

use clap::{Args, ColorChoice, Command, CommandFactory, FromArgMatches};

use super::{
    args::{Cli, GlobalArgs},
    error::CliError,
    help::set_grouped_help_template,
    output::{ErrorFormat, Output},
};
use crate::render::sanitize_text;

/// Parses `arguments`, which start with the program name, and returns them with the format for
/// errors. Exits the process after a usage error, `--help` or `--version`.
pub fn parse_or_exit(mut arguments: Vec<OsString>) -> (Cli, ErrorFormat) {
    // clap lets a global option after the subcommand silently replace the same option before the
    // subcommand. Moving the subcommand to the front puts all options at one level, where clap
    // detects a repeated option.
    if let Some(index) = find_subcommand_index(&arguments) {
        arguments[1..=index].rotate_right(1);
    }
    let error_format = detect_error_format(&arguments);
    // BMad's scripts use the last value of a repeated option, so the commands that replace those
    // scripts do the same.
    let mut command = Cli::command().args_override_self(is_script_replacement(&arguments));
    if arguments.get(1).is_some_and(|first| first == "help" || is_option(first)) {
        command =
            set_grouped_help_template(command, arguments.iter().any(|argument| argument == "-h"));
    }
    let matches = command.try_get_matches_from(arguments);
    match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => (cli, error_format),
        Err(error) => exit_with_clap_error(&error, error_format),
    }
}

fn is_option(argument: &OsString) -> bool {
    argument.as_encoded_bytes().starts_with(b"-")
}

/// Returns the index of the subcommand's name in `arguments`, if global options precede it.
fn find_subcommand_index(arguments: &[OsString]) -> Option<usize> {
    if !is_option(arguments.get(1)?) {
        return None;
    }
    let parser = Command::new("skilltailor")
        .allow_external_subcommands(true)
        .args_override_self(true)
        .infer_long_args(true);
    // If this parser fails, the full parser reports the error.
    let matches = GlobalArgs::augment_args(parser).try_get_matches_from(arguments).ok()?;
    let (name, subcommand_matches) = matches.subcommand()?;
    if name == "help" {
        return None;
    }
    let trailing_count = subcommand_matches.get_raw("").map_or(0, Iterator::count);
    Some(arguments.len() - 1 - trailing_count)
}

/// Whether `arguments` run a command that replaces one of BMad's scripts.
fn is_script_replacement(arguments: &[OsString]) -> bool {
    match arguments.get(1).and_then(|name| name.to_str()) {
        Some("resolve" | "resolve-config") => true,
        Some("list") => arguments.iter().any(|argument| argument == "--json"),
        _ => false,
    }
}

/// Returns `ErrorFormat::Json` if `arguments` pass `--json` to a command that writes files.
/// Inspects the unparsed arguments, because the format also applies to usage errors.
fn detect_error_format(arguments: &[OsString]) -> ErrorFormat {
    let mut options = arguments.iter().take_while(|argument| *argument != "--");
    if options.any(|option| option == "--json")
        && !is_script_replacement(arguments)
        && arguments.get(1).and_then(|name| name.to_str()).is_some_and(is_write_command)
    {
        ErrorFormat::Json
    } else {
        ErrorFormat::Text
    }
}

/// Whether the command `name` writes files: it has `--dry-run`, or it has subcommands, like `pack`.
fn is_write_command(name: &str) -> bool {
    let Some(mut command) = Cli::command().find_subcommand(name).cloned() else { return false };
    command.build();
    command.has_subcommands()
        || command.get_arguments().any(|argument| argument.get_id() == "dry_run")
}

/// Prints `error`, which may also be the help or version text, and exits with its exit code.
fn exit_with_clap_error(error: &clap::Error, format: ErrorFormat) -> ! {
    if !error.use_stderr() {
        error.exit();
    }
    let text = error.render().to_string();
    if format == ErrorFormat::Json {
        let (message, usage) =
            text.trim_start_matches("error: ").split_once("\n\n").unwrap_or((&text, ""));
        let usage_error =
            CliError::InvalidArguments { message: message.into(), usage: usage.trim().into() };
        Output::new(ColorChoice::Never).report_error(&usage_error.into(), format);
    } else if std::env::args_os().all(|argument| is_safe_to_print(&argument)) {
        error.exit();
    } else {
        // clap quotes the invalid argument verbatim, including secrets and control characters.
        for line in text.lines() {
            writeln!(io::stderr(), "{}", sanitize_text(line)).ok();
        }
    }
    std::process::exit(error.exit_code())
}

/// Whether `argument` contains neither a secret nor a control character.
fn is_safe_to_print(argument: &OsString) -> bool {
    let text = argument.to_string_lossy();
    sanitize_text(&text) == text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split_arguments(line: &str) -> Vec<OsString> {
        format!("skilltailor {line}").split(' ').map(OsString::from).collect()
    }

    #[test]
    fn find_subcommand_index_skips_global_options() {
        for (line, expected) in [
            ("list --json", None),
            ("--no-mouse list --json", Some(2)),
            ("-p list show build", Some(3)),
            ("--color never help list", None),
            ("--help", None),
        ] {
            assert_eq!(find_subcommand_index(&split_arguments(line)), expected, "{line}");
        }
    }

    #[test]
    fn detect_error_format_selects_json_only_for_write_commands() {
        for (line, expected) in [
            ("set --json", ErrorFormat::Json),
            ("pack add --json", ErrorFormat::Json),
            ("set -- --json", ErrorFormat::Text),
            ("show --json", ErrorFormat::Text),
            ("list --json", ErrorFormat::Text),
        ] {
            assert_eq!(detect_error_format(&split_arguments(line)), expected, "{line}");
        }
    }
}
