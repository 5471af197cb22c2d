//! The `resolve-config` command, which replaces BMad's `resolve_config.py`.

use std::process::ExitCode;

use super::resolve::KeyFilterArgs;
use crate::{
    cli::{context::Context, error::CliError},
    error::Result,
    stand_ins::{resolve_config, select_keys},
};

pub const ABOUT: &str = "Print the merged settings, like resolve_config.py";
pub const EXAMPLES: &str = "Example:\n  skilltailor resolve-config --project-root . --key core";

pub fn run(context: &mut Context, key_filter: &KeyFilterArgs) -> Result<ExitCode> {
    let root = context.options.explicit_root().ok_or(CliError::MissingProjectRoot)?;
    let merged = resolve_config(&context.options, &root)?;
    context.output.print_unmasked_json(&select_keys(merged, &key_filter.keys))?;
    Ok(ExitCode::SUCCESS)
}
