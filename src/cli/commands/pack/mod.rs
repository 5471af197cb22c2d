//! The `pack` command, and the functions that its subcommands share.

mod accept;
mod add;
mod check;
mod remove;
mod update;

use std::process::ExitCode;

use clap::{Args, Subcommand};

use crate::{
    cli::{
        args::{SaveArgs, WriteModeArgs},
        context::Context,
        output::Output,
    },
    error::Result,
    pack::{PackContents, PackOperation, PackSourceCache, ValueFilter},
    project::{PackRecord, Project, select_targets_with_orphans},
};

pub const ABOUT: &str = "Share overrides between projects, and keep them up to date";
pub const EXAMPLES: &str = "\
Example:
  skilltailor pack add ../other-project --team --name policy";

#[derive(Debug, Subcommand)]
pub enum PackCommand {
    #[command(about = add::ABOUT)]
    Add(add::PackAddArgs),
    #[command(about = update::ABOUT)]
    Update(update::PackUpdateArgs),
    #[command(about = remove::ABOUT)]
    Remove(remove::PackRemoveArgs),
    #[command(about = accept::ABOUT)]
    Accept(accept::PackAcceptArgs),
    #[command(about = check::ABOUT)]
    Check(check::PackCheckArgs),
}

/// The options that select some of a pack's values.
#[derive(Debug, Args)]
struct FilterArgs {
    /// Only the values of these comma-separated targets
    #[arg(long = "target", value_name = "TARGETS")]
    targets: Option<String>,
    /// Only this field, or this file of the pack
    #[arg(long)]
    key: Option<String>,
}

impl FilterArgs {
    fn to_filter(&self, project: &Project) -> Result<ValueFilter> {
        let selected = self
            .targets
            .as_deref()
            .map(|list| select_targets_with_orphans(project, list))
            .transpose()?;
        Ok(ValueFilter {
            targets: selected.into_iter().flatten().map(|selected| selected.target).collect(),
            key: self.key.clone(),
        })
    }
}

impl PackCommand {
    pub fn write_mode(&self) -> WriteModeArgs {
        match self {
            Self::Add(args) => args.write.save.mode,
            Self::Update(args) => args.save.mode,
            Self::Remove(args) => args.mode,
            Self::Accept(args) => args.mode,
            Self::Check(args) => WriteModeArgs { dry_run: true, json: args.json },
        }
    }
}

pub fn run(context: &mut Context, command: &PackCommand) -> Result<ExitCode> {
    match command {
        PackCommand::Add(args) => add::run(context, args),
        PackCommand::Update(args) => update::run(context, args),
        PackCommand::Remove(args) => remove::run(context, args),
        PackCommand::Accept(args) => accept::run(context, args),
        PackCommand::Check(args) => check::run(context, args),
    }
}

/// Reads the contents of `pack` from its source. Prints the source before accessing it, because a
/// committed pack record can name any path or URL.
pub fn read_pack_contents(
    output: &mut Output,
    source_cache: &mut PackSourceCache,
    project: &Project,
    pack: &PackRecord,
) -> Result<PackContents> {
    if !source_cache.is_cached(project, &pack.origin) {
        let source = pack.origin.without_credentials();
        output.print_note(&format!("reading pack `{}` from {source}", pack.name));
    }
    source_cache.read_contents(project, &pack.origin, pack.layer)
}

/// Returns the operation that updates `pack` to `contents`, or removes it if `contents` is `None`.
fn build_pack_operation(
    pack: &PackRecord,
    contents: Option<PackContents>,
    args: SaveArgs,
) -> PackOperation {
    PackOperation {
        name: pack.name.clone(),
        layer: pack.layer,
        contents,
        conflict_policy: args.conflict_policy(),
        filter: ValueFilter::default(),
    }
}
