//! The `edit` command, which opens the wizard.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use clap::Args;

use crate::{
    cli::{
        args::{LayerArgs, TARGET_HELP},
        context::Context,
        error::CliError,
    },
    error::Result,
    tui::{self, App},
};

pub const ABOUT: &str = "Open the wizard, optionally at a target";
pub const EXAMPLES: &str = "Example:\n  skilltailor edit build --team";

#[derive(Debug, Default, Args)]
pub struct EditArgs {
    #[arg(help = TARGET_HELP)]
    target: Option<String>,
    #[command(flatten)]
    layer: LayerArgs,
}

pub fn run(context: &mut Context, args: &EditArgs) -> Result<ExitCode> {
    let app = create_app(context, args)?;
    run_wizard(context, app)
}

/// Whether standard input and output are a terminal that supports cursor movement.
pub fn has_interactive_terminal(context: &Context) -> bool {
    !context.options.environment.is_dumb_terminal
        && io::stdin().is_terminal()
        && io::stdout().is_terminal()
}

/// Opens the project, and creates the wizard at the target and layer of `args`.
pub fn create_app(context: &Context, args: &EditArgs) -> Result<App> {
    let project = context.open_project()?;
    if !has_interactive_terminal(context) {
        return Err(CliError::NoTerminal.into());
    }
    let target = match &args.target {
        Some(name) => Some(project.install.resolve_target(name)?),
        None => {
            project.install.ensure_skills_installed()?;
            None
        }
    };
    Ok(App::new(project, target.as_ref(), args.layer.layer(), context.output.has_color()))
}

/// Runs `app` until the user quits, and prints its exit summary.
pub fn run_wizard(context: &mut Context, app: App) -> Result<ExitCode> {
    let exit_summary = tui::run_wizard(app, context.is_mouse_enabled)?;
    context.output.print_lines(&exit_summary);
    Ok(ExitCode::SUCCESS)
}
