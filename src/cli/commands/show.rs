//! The `show` command, which prints the merged values of a target, each with its source file.

use std::process::ExitCode;

use clap::Args;
use serde::Serialize;

use crate::{
    analysis::{TracedField, compute_merged_setting_scope, trace_fields},
    bmad::{NodeExt, OverrideLayer, Target},
    cli::{
        args::{KEY_HELP, TARGET_HELP},
        context::Context,
        notes::{list_patches, print_error_notes, print_orphan_note},
    },
    document::KeyPath,
    edit::list_real_keys,
    error::Result,
    patch::PatchListing,
    project::{load_effective_stack, resolve_orphan},
    render,
    render::render_patch_section,
};

pub const ABOUT: &str = "Show merged values and the layer that defines each";
pub const EXAMPLES: &str = "Example:\n  skilltailor show build persistent_facts";

#[derive(Debug, Args)]
pub struct ShowArgs {
    #[arg(help = TARGET_HELP)]
    target: String,
    #[arg(help = KEY_HELP)]
    key: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct ShowReport<'a> {
    target: &'a Target,
    fields: &'a [TracedField<'a>],
    #[serde(flatten)]
    listing: &'a PatchListing,
}

pub fn run(context: &mut Context, args: &ShowArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let output = &mut context.output;
    let target = match resolve_orphan(&project, &args.target) {
        Some(orphan) => {
            print_orphan_note(output, &orphan);
            orphan
        }
        None => project.install.resolve_target(&args.target)?,
    };
    let (stack, load_errors) = load_effective_stack(&project, &target, OverrideLayer::User)?;
    print_error_notes(output, &load_errors);

    let key = match &args.key {
        Some(key) => stack.resolve_key(key)?,
        None => KeyPath::default(),
    };
    // A virtual field is shown as the real fields that store it.
    let mut real_keys = list_real_keys(&stack.schema, &key);
    real_keys.retain(|key| stack.merged().get_by_key(key).is_some());
    let Some(value) = real_keys.first().and_then(|key| stack.merged().get_by_key(key)) else {
        let key = list_real_keys(&stack.schema, &key).into_iter().next().unwrap_or(key);
        return Err(stack.build_unknown_field_error(&key));
    };
    let fields: Vec<TracedField> =
        real_keys.iter().flat_map(|key| trace_fields(&project, &stack, key)).collect();
    let listing = list_patches(output, &project, |skill| *skill == target);
    if args.json {
        output.print_json(&ShowReport { target: &target, fields: &fields, listing: &listing })?;
        return Ok(ExitCode::SUCCESS);
    }
    output.print_lines(&render::render_layers_with_sources(&fields));
    output.print_lines(&render_patch_section(&listing));
    if stack.schema.is_config() {
        let scope = compute_merged_setting_scope(&project, &stack, &key, value);
        output.print_lines(&render::render_scopes(scope.as_slice()));
    }
    Ok(ExitCode::SUCCESS)
}
