//! The `skill` command, which prints instructions for a coding agent.

use std::process::ExitCode;

use clap::Args;

use crate::{
    cli::{args::SaveArgs, context::Context, save::save_operations},
    draft::Operation,
    error::Result,
};

pub const ABOUT: &str = "Print or install a skill that teaches a coding agent to use this tool";
pub const EXAMPLES: &str = "Example:\n  skilltailor skill --install";

const SKILL_NAME: &str = "skilltailor";
const SKILL_MARKDOWN: &str = include_str!("../../../assets/skill.md");

#[derive(Debug, Args)]
pub struct SkillArgs {
    /// Write it to each coding tool's skills directory in the project, instead of printing it
    #[arg(long)]
    pub install: bool,
}

pub fn run(context: &mut Context, args: &SkillArgs) -> Result<ExitCode> {
    if !args.install {
        context.output.stdout_buffer().extend(SKILL_MARKDOWN.as_bytes());
        return Ok(ExitCode::SUCCESS);
    }
    let project = context.open_project()?;
    let operation =
        Operation::InstallSkill { name: SKILL_NAME.to_owned(), text: SKILL_MARKDOWN.to_owned() };
    save_operations(context, &project, &[operation], SaveArgs::default())
}
