//! The `pack update` command.

use std::process::ExitCode;

use clap::Args;

use super::{FilterArgs, build_pack_operation, read_pack_contents};
use crate::{
    cli::{
        args::SaveArgs, context::Context, error::CliError, output::Output, save::save_operations,
    },
    draft::Operation,
    error::Result,
    pack::{
        Deviation, PackOperation, PackSourceCache, find_pack, list_deviating_files, list_deviations,
    },
    project::{PackRecord, Project, load_packs},
    text::format_short_list,
};

pub const ABOUT: &str = "Merge a pack's latest changes, and keep the project's local changes";

#[derive(Debug, Args)]
#[command(mut_arg("targets", |arg| arg.requires("force")), mut_arg("key", |arg| arg.requires("force")))]
pub struct PackUpdateArgs {
    /// The pack to update [default: all]
    name: Option<String>,
    /// Track this branch, tag or full commit ID from now on
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    pub save: SaveArgs,
}

/// Updates each pack whose source can be read. The exit code is 1 if any source cannot be read.
pub fn run(context: &mut Context, args: &PackUpdateArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let output = &mut context.output;
    let mut source_cache = PackSourceCache::default();
    let mut operations = Vec::new();
    let mut errors = Vec::new();
    let filter = args.filter.to_filter(&project)?;
    let deviations = if args.save.force { Vec::new() } else { list_deviations(&project) };
    for pack in select_packs(&project, args)? {
        match read_pack_contents(output, &mut source_cache, &project, &pack) {
            Ok(contents) => operations.push(PackOperation {
                filter: filter.clone(),
                ..build_pack_operation(&pack, Some(contents), args.save)
            }),
            Err(error) => errors.push(error),
        }
        print_drift_note(output, &deviations, &pack);
    }

    // If no source was read, the last error is returned, so that `--json` reports it.
    let fatal_error = if operations.is_empty() { errors.pop() } else { None };
    for error in &errors {
        output.print_error(error);
    }
    if let Some(error) = fatal_error {
        return Err(error);
    }
    let exit_code = save_operations(context, &project, &[Operation::Packs(operations)], args.save)?;
    Ok(if errors.is_empty() { exit_code } else { ExitCode::FAILURE })
}

/// Returns the pack that `args` names, or all packs. `--ref` replaces the pack's git reference.
fn select_packs(project: &Project, args: &PackUpdateArgs) -> Result<Vec<PackRecord>> {
    let mut packs = match &args.name {
        Some(name) => vec![find_pack(project, name)?],
        None => load_packs(project)?,
    };
    if packs.is_empty() {
        return Err(CliError::NoPacks.into());
    }
    if args.reference.is_some() {
        let [pack] = &mut packs[..] else { return Err(CliError::AmbiguousPackReference.into()) };
        pack.origin.reference.clone_from(&args.reference);
    }
    Ok(packs)
}

/// Prints a note that lists the files with `deviations` from `pack`, if there are any.
fn print_drift_note(output: &mut Output, deviations: &[Deviation], pack: &PackRecord) {
    let drifted_files = list_deviating_files(deviations, pack);
    if !drifted_files.is_empty() {
        output.print_note(&format!(
            "this project differs from pack `{}` in {}; use `--force` to restore the pack's values, or `pack accept` to keep the project's",
            pack.name,
            format_short_list(drifted_files)
        ));
    }
}
