//! The `pack add` command.

use std::process::ExitCode;

use clap::{Args, ValueHint};

use super::{build_pack_operation, read_pack_contents};
use crate::{
    cli::{args::LayerWriteArgs, context::Context, error::CliError, save::save_operations},
    draft::Operation,
    error::Result,
    pack::{PackSourceCache, derive_pack_name, normalize_source},
    project::{PackOrigin, PackRecord, load_packs},
};

pub const ABOUT: &str =
    "Apply the overrides of a directory, project or git repository, and record them as a pack";

#[derive(Debug, Args)]
pub struct PackAddArgs {
    /// A path or a git URL
    #[arg(value_hint = ValueHint::DirPath)]
    source: String,
    #[command(flatten)]
    pub write: LayerWriteArgs,
    /// The name of the pack [default: the name of the directory or repository]
    #[arg(long)]
    name: Option<String>,
    /// The branch, tag or full commit ID to track
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
}

pub fn run(context: &mut Context, args: &PackAddArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    project.install.ensure_skills_installed()?;
    let source =
        normalize_source(&args.source, &context.options.environment, &project.install.root);
    let origin = PackOrigin { source, reference: args.reference.clone() };
    let name = args.name.clone().unwrap_or_else(|| derive_pack_name(&project, &origin));
    let mut pack = PackRecord::new(&name, args.write.layer())?;
    pack.origin = origin;
    if load_packs(&project)?.iter().any(|existing| existing.name == name) {
        return Err(CliError::DuplicatePack { name }.into());
    }

    let mut source_cache = PackSourceCache::default();
    let contents = read_pack_contents(&mut context.output, &mut source_cache, &project, &pack)?;
    let operation = build_pack_operation(&pack, Some(contents), args.write.save);
    save_operations(context, &project, &[Operation::Pack(operation)], args.write.save)
}
