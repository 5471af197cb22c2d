//! The `preview` command, which prints the values that agents and workflows load on activation.

use std::process::ExitCode;

use clap::Args;
use serde::Serialize;

use crate::{
    analysis::{Activation, build_activation, merge_scopes},
    bmad::{OverrideLayer, Target},
    cli::{args::TARGETS_HELP, context::Context, notes::print_error_notes},
    document::FileContent,
    error::Result,
    fs::GlobMode,
    patch::{Inspector, PatchListing},
    project::{SelectedTarget, load_effective_stack},
    render,
    render::{StyledLine, TextStyle, render_patch_section, render_token_table},
};

pub const ABOUT: &str = "Show what a skill loads, in order, and what that costs";
pub const EXAMPLES: &str =
    "Examples:\n  skilltailor preview build\n  skilltailor preview all-agents --team";

#[derive(Debug, Args)]
pub struct PreviewArgs {
    #[arg(help = TARGETS_HELP)]
    targets: String,
    /// Exclude the user layer, to show what a teammate gets
    #[arg(long)]
    team: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct TargetPreview {
    #[serde(flatten)]
    activation: Activation,
    #[serde(flatten)]
    listing: PatchListing,
}

#[derive(Serialize)]
struct GroupReport<'a> {
    targets: &'a [TargetPreview],
}

pub fn run(context: &mut Context, args: &PreviewArgs) -> Result<ExitCode> {
    let layer = if args.team { OverrideLayer::Team } else { OverrideLayer::User };
    let mut project = context.open_project()?;
    if args.team {
        // Every teammate has the installer's `config.user.toml`, without which a skill halts, so
        // only the override is omitted.
        let name = OverrideLayer::User.format_file_name(&Target::Config);
        project.set_content(&name, FileContent::Missing);
    }
    let output = &mut context.output;
    let mut targets = project.install.select_targets(&args.targets)?;
    targets.retain(|selected| selected.is_explicit || !selected.target.is_config());
    let is_single = matches!(&targets[..], [selected] if selected.is_explicit);

    let inspector = Inspector::new(&project);
    print_error_notes(output, inspector.store.ensure_valid(&project).err().as_slice());
    let mut previews = Vec::new();
    for SelectedTarget { target, .. } in &targets {
        let (stack, load_errors) = load_effective_stack(&project, target, layer)?;
        print_error_notes(output, &load_errors);
        let activation = build_activation(&project, &stack, layer, GlobMode::AllMatches)?;
        previews.push(TargetPreview {
            activation,
            listing: PatchListing::new(&inspector, |skill| skill == target),
        });
    }

    if args.json {
        // The JSON does not include scopes, so their warnings go to standard error.
        let scopes =
            merge_scopes(previews.iter().flat_map(|preview| preview.activation.scopes.clone()));
        output.print_messages(&render::render_scope_gaps(&scopes));
        match &previews[..] {
            [preview] if is_single => output.print_json(preview)?,
            _ => output.print_json(&GroupReport { targets: &previews })?,
        }
        return Ok(ExitCode::SUCCESS);
    }
    if !is_single {
        output.print_lines(&render_token_table(previews.iter().map(|preview| &preview.activation)));
    }
    for TargetPreview { activation, listing } in &previews {
        if !is_single {
            output.print_lines(&[
                StyledLine::default(),
                StyledLine::new(TextStyle::Bold, &format!("== {} ==", activation.target)),
            ]);
        }
        output.print_lines(&render::render_activation(activation));
        output.print_lines(&render_patch_section(listing));
    }
    Ok(ExitCode::SUCCESS)
}
