//! The `migrate` command, which moves overrides that the installed BMad release no longer reads.

use std::{path::PathBuf, process::ExitCode};

use clap::{Args, ValueHint};

use crate::{
    cli::{
        args::{LayerArgs, SaveArgs},
        context::Context,
        save::save_operations,
    },
    draft::Operation,
    error::Result,
    migrate::Migration,
};

pub const ABOUT: &str = "Migrate overrides that BMad no longer reads";
pub const LONG_ABOUT: &str = "\
Migrate overrides that BMad no longer reads

An override stays in its layer. `--team` and `--user` select the layer for legacy YAML files, \
which have none.";
pub const EXAMPLES: &str = "Example:\n  skilltailor migrate --dry-run";

#[derive(Debug, Args)]
pub struct MigrateArgs {
    /// Override files, *.customize.yaml or *.agent.yaml [default: all that BMad does not read]
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Migrate the files to these targets instead of their skills' successors
    #[arg(long = "to", value_name = "TARGETS", requires = "files")]
    destinations: Option<String>,
    /// Concatenate hooks that conflict
    #[arg(long)]
    join: bool,
    #[command(flatten)]
    layer: LayerArgs,
    #[command(flatten)]
    pub save: SaveArgs,
}

pub fn run(context: &mut Context, args: &MigrateArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let destinations = match &args.destinations {
        Some(target_list) => project.install.select_targets(target_list)?,
        None => Vec::new(),
    };
    let environment = &context.options.environment;
    let migration = Migration {
        files: args.files.iter().map(|file| environment.resolve_file_path(file)).collect(),
        layer: args.layer.layer(),
        destinations: destinations.into_iter().map(|selected| selected.target).collect(),
        joins_hooks: args.join,
        ..Migration::default()
    };
    save_operations(context, &project, &[Operation::Migrate(migration)], args.save)
}
