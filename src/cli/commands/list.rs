//! The `list` command. With `--json`, it replaces BMad's `list_customizable_skills.py`.

use std::process::ExitCode;

use clap::Args;

use crate::{
    analysis::summarize_targets,
    cli::{context::Context, notes::print_missing_skills_note},
    error::Result,
    render,
    stand_ins::list_skills,
};

pub const ABOUT: &str = "List the targets and their override layers";
pub const EXAMPLES: &str = "Example:\n  skilltailor list --json";

#[derive(Debug, Args)]
pub struct ListArgs {
    /// Print the same JSON as BMad's list_customizable_skills.py
    #[arg(long)]
    json: bool,
}

pub fn run(context: &mut Context, args: &ListArgs) -> Result<ExitCode> {
    if args.json {
        context.output.print_ascii_json(&list_skills(&context.options)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let project = context.open_project()?;
    context.output.print_lines(&render::render_targets(&summarize_targets(&project)?));
    print_missing_skills_note(&mut context.output, &project);
    Ok(ExitCode::SUCCESS)
}
