//! The `apply` command, which makes the install match `_bmad/custom/`.

use std::process::ExitCode;

use crate::{
    cli::{args::SaveArgs, context::Context, save::save_operations},
    draft::Operation,
    error::Result,
    patch::PatchOperation,
};

pub const ABOUT: &str = "Apply patches, forks and settings to the installed files";
pub const EXAMPLES: &str = "Example:\n  skilltailor apply --dry-run";

pub fn run(context: &mut Context, args: &SaveArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    save_operations(context, &project, &[Operation::Patch(PatchOperation::Apply)], *args)
}
