//! The `fork` command, which creates a skill from an installed one.

use std::process::ExitCode;

use clap::Args;

use crate::{
    cli::{args::SaveArgs, context::Context, save::save_operations},
    draft::Operation,
    error::Result,
    patch::PatchOperation,
};

pub const ABOUT: &str = "Create a new agent or workflow from an existing one";
pub const EXAMPLES: &str = "Example:\n  skilltailor fork build bmad-hotfix";

#[derive(Debug, Args)]
pub struct ForkArgs {
    /// The skill to copy
    #[arg(value_name = "SKILL")]
    source: String,
    /// The name of the new skill, such as `bmad-agent-security`
    #[arg(value_name = "NEW")]
    new_skill: String,
    /// The name of the new agent's persona
    #[arg(long = "name", value_name = "NAME")]
    agent_name: Option<String>,
    #[command(flatten)]
    pub save: SaveArgs,
}

pub fn run(context: &mut Context, args: &ForkArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let operation = PatchOperation::Fork {
        source: project.install.resolve_skill(&args.source)?,
        name: args.new_skill.clone(),
        agent_name: args.agent_name.clone(),
    };
    save_operations(context, &project, &[Operation::Patch(operation)], args.save)
}
