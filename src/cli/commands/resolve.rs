//! The `resolve` command, which replaces BMad's `resolve_customization.py`.

use std::{path::PathBuf, process::ExitCode};

use clap::{Args, ValueHint};

use crate::{
    cli::context::Context,
    error::Result,
    stand_ins::{resolve_skill, select_keys},
};

pub const ABOUT: &str = "Print a skill's merged values, like resolve_customization.py";
pub const EXAMPLES: &str = "\
Example:
  skilltailor resolve --skill .claude/skills/bmad-build --key workflow.on_complete";

#[derive(Debug, Args)]
pub struct ResolveArgs {
    /// The skill's directory
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    skill: PathBuf,
    /// Accepted for compatibility with BMad 7; has no effect on the output
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    root: Vec<PathBuf>,
    #[command(flatten)]
    key_filter: KeyFilterArgs,
}

#[derive(Debug, Args)]
pub struct KeyFilterArgs {
    /// Print only this dotted key (can be repeated)
    #[arg(short = 'k', long = "key", value_name = "KEY")]
    pub keys: Vec<String>,
}

pub fn run(context: &mut Context, args: &ResolveArgs) -> Result<ExitCode> {
    let (merged, note) = resolve_skill(&context.options, &args.skill)?;
    if let Some(note) = note {
        context.output.print_note(&note);
    }
    context.output.print_unmasked_json(&select_keys(merged, &args.key_filter.keys))?;
    Ok(ExitCode::SUCCESS)
}
