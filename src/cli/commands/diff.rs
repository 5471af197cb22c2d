//! The `diff` command, which compares overrides with the defaults, a git revision or another BMad
//! install.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{Args, ValueEnum, ValueHint};
use serde::Serialize;
use serde_json::Value;

use crate::{
    analysis::{TargetDiff, diff_targets, list_or_infer_overridden_targets, select_targets},
    bmad::{KeyPathExt, OverrideLayer, Target, ValueDiff},
    cli::{
        context::Context,
        notes::{list_patches, print_error_notes, print_missing_skills_note},
        output::Output,
        save_report::PatchChangeJson,
    },
    compare::{
        BranchDiff, ChangedFile, Effect, EffectKind, PackChange, UpgradeDiff, compare_installs,
        compare_with_base,
    },
    document::Node,
    error::Result,
    patch::{ForkSummary, PatchListing},
    preview::GroupedChange,
    project::{Project, ProjectOptions},
    render::{self, ChangeKind, Frontend, Section, build_listing_sections},
};

pub const ABOUT: &str = "Show the effect of overrides, a branch or an upgrade";
pub const EXAMPLES: &str = "\
Examples:
  skilltailor diff build
  skilltailor diff --format markdown";

#[derive(Debug, Default, Args)]
pub struct DiffArgs {
    /// Comma-separated targets [default: all]
    targets: Option<String>,
    /// Exclude the user layer
    #[arg(long, conflicts_with = "with_user")]
    team: bool,
    /// Include the user layer in Markdown output, which excludes it by default
    #[arg(long)]
    with_user: bool,
    /// The output format
    #[arg(long, value_enum, default_value = "text")]
    format: DiffFormat,
    /// Show the effect of upgrading to the BMad install of the project in DIR
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    against: Option<PathBuf>,
    /// Show the changes to team customizations since the merge base with REV
    #[arg(long, value_name = "REV", conflicts_with_all = ["against", "with_user"])]
    base: Option<String>,
    /// With `--base`, exit with status 1 if there are changes
    #[arg(long, requires = "base")]
    exit_code: bool,
}

impl DiffArgs {
    /// Whether the user layer is excluded. Markdown excludes it by default, because that output is
    /// usually published.
    fn is_team_only(&self) -> bool {
        self.team || self.base.is_some() || (self.format == DiffFormat::Markdown && !self.with_user)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum DiffFormat {
    #[default]
    Text,
    Markdown,
    Json,
}

pub fn run(context: &mut Context, args: &DiffArgs) -> Result<ExitCode> {
    context.options.is_team_only = args.is_team_only();
    let top_layer = if args.is_team_only() { OverrideLayer::Team } else { OverrideLayer::User };
    let project = context.open_project()?;
    let selected_targets = match &args.targets {
        Some(target_list) => Some(select_targets(&project, target_list)?),
        None => None,
    };

    if let Some(revision) = &args.base {
        let branch = compare_with_base(&project, revision, selected_targets.as_deref())?;
        print_branch_diff(&mut context.output, args.format, &project, &branch)?;
        let is_failure = args.exit_code && !branch.is_empty();
        return Ok(if is_failure { ExitCode::FAILURE } else { ExitCode::SUCCESS });
    }

    // Listed before the `--against` branch, so that an unreadable override directory also fails the
    // upgrade comparison.
    let overridden_targets = list_or_infer_overridden_targets(&project)?;
    if let Some(other_root) = &args.against {
        project.install.ensure_skills_installed()?;
        let other_project = open_other_project(&context.options, other_root)?;
        let upgrade =
            compare_installs(&project, &other_project, selected_targets.as_deref(), top_layer)?;
        print_upgrade_diff(&mut context.output, args.format, &upgrade)?;
        return Ok(ExitCode::SUCCESS);
    }

    print_missing_skills_note(&mut context.output, &project);
    let is_selected =
        |skill: &Target| selected_targets.as_ref().is_none_or(|targets| targets.contains(skill));
    let listing = list_patches(&mut context.output, &project, is_selected);
    let targets = selected_targets.unwrap_or(overridden_targets);
    let results = diff_targets(&project, &targets, top_layer);
    print_override_diffs(&mut context.output, args.format, results, &listing)
}

/// Opens the project at `root` with `options`, except for `--skills-root`.
fn open_other_project(options: &ProjectOptions, root: &Path) -> Result<Project> {
    let project_root = Some(root.to_owned());
    Project::open(&ProjectOptions { project_root, skills_root: None, ..options.clone() })
}

/// Prints the diff or the error of each of `results`, and the patches in `listing`. The exit code
/// is 1 if any result is an error.
fn print_override_diffs(
    output: &mut Output,
    format: DiffFormat,
    results: Vec<Result<TargetDiff>>,
    listing: &PatchListing,
) -> Result<ExitCode> {
    let mut has_errors = false;
    let mut diffs = Vec::new();
    for result in results {
        match result {
            Ok(diff) => {
                print_error_notes(output, &diff.skipped);
                diffs.push(diff);
            }
            Err(error) => {
                output.print_error(&error);
                has_errors = true;
            }
        }
    }
    diffs.retain(|diff| !diff.changes.is_empty());
    if format == DiffFormat::Json {
        let patches =
            listing.patches.iter().map(|patch| PatchChangeJson::new(&patch.change)).collect();
        output.print_json(&OverrideReport { targets: &diffs, patches, forks: &listing.forks })?;
    } else if !diffs.is_empty() || !listing.is_empty() {
        let build_section = |diff: &TargetDiff| Section::Diff {
            title: diff.target.to_string(),
            lines: render::render_value_diffs(&diff.changes),
        };
        let sections = diffs.iter().map(build_section).chain(build_listing_sections(listing));
        print_sections(output, format, sections.collect());
    } else if !has_errors {
        print_empty_report(output, format, "No override changes a value.");
    }
    Ok(if has_errors { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn print_branch_diff(
    output: &mut Output,
    format: DiffFormat,
    project: &Project,
    branch: &BranchDiff,
) -> Result<()> {
    for file_name in &branch.unparsed_at_base {
        output.print_note(&format!(
            "cannot parse {file_name} at the merge base, so all of its values are shown as added"
        ));
    }
    if format == DiffFormat::Json {
        return output.print_json(&BranchReport::new(project, branch));
    }
    print_sections(output, format, render::build_branch_sections(project, branch));
    Ok(())
}

fn print_upgrade_diff(
    output: &mut Output,
    format: DiffFormat,
    upgrade: &UpgradeDiff,
) -> Result<()> {
    if format == DiffFormat::Json {
        return output.print_json(&UpgradeReport::new(upgrade));
    }
    if upgrade.effects.is_empty() {
        print_empty_report(output, format, "The upgrade changes no customizable field.");
    } else {
        print_sections(output, format, render::build_upgrade_sections(&upgrade.effects));
    }
    Ok(())
}

fn print_sections(output: &mut Output, format: DiffFormat, sections: Vec<Section>) {
    if format == DiffFormat::Markdown {
        output.print_sanitized_text(&render::format_markdown(sections));
    } else {
        output.print_lines(&render::render_sections(sections));
    }
}

/// Prints `message` instead of a diff: as the whole Markdown document, or otherwise as a note.
fn print_empty_report(output: &mut Output, format: DiffFormat, message: &str) {
    if format == DiffFormat::Markdown {
        output.print_sanitized_text(message);
    } else {
        output.print_note(message);
    }
}

/// The output of `diff --format json`.
#[derive(Serialize)]
struct OverrideReport<'a> {
    targets: &'a [TargetDiff],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    patches: Vec<PatchChangeJson>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    forks: &'a [ForkSummary],
}

/// The output of `diff --base REV --format json`.
#[derive(Serialize)]
struct BranchReport<'a> {
    #[serde(rename = "base")]
    merge_base: &'a str,
    summary: String,
    #[serde(rename = "tokens")]
    token_changes: &'a BTreeMap<Target, i64>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    packs: &'a [PackChange],
    changes: Vec<BranchChangeJson<'a>>,
    files: Vec<BranchFileJson<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    patches: Vec<PatchChangeJson>,
}

impl<'a> BranchReport<'a> {
    fn new(project: &Project, branch: &'a BranchDiff) -> Self {
        Self {
            merge_base: &branch.commit,
            summary: render::format_branch_summary(branch),
            token_changes: &branch.token_deltas,
            packs: &branch.packs,
            changes: branch
                .changes
                .iter()
                .map(|change| BranchChangeJson::new(project, change))
                .collect(),
            files: branch.files.iter().map(BranchFileJson::new).collect(),
            patches: branch.patches.iter().map(PatchChangeJson::new).collect(),
        }
    }
}

#[derive(Serialize)]
struct BranchChangeJson<'a> {
    kind: ChangeKind,
    key: String,
    removed: Vec<Value>,
    added: Vec<Value>,
    targets: &'a [Target],
    sentence: String,
}

impl<'a> BranchChangeJson<'a> {
    fn new(project: &Project, change: &'a GroupedChange) -> Self {
        Self {
            kind: render::classify_change(change),
            key: change.key.to_short_string(),
            removed: change.removed.iter().map(Node::to_json).collect(),
            added: change.added.iter().map(Node::to_json).collect(),
            targets: &change.targets,
            sentence: render::describe_change_without_layer(project, change, Frontend::Cli),
        }
    }
}

#[derive(Serialize)]
struct BranchFileJson<'a> {
    path: &'a str,
    targets: &'a BTreeSet<Target>,
    #[serde(rename = "diff")]
    diff_lines: Vec<String>,
}

impl<'a> BranchFileJson<'a> {
    fn new(file: &'a ChangedFile) -> Self {
        let lines = render::render_file_diff(&file.before, &file.after);
        let diff_lines = lines.iter().map(|line| line.text().to_owned()).collect();
        Self { path: &file.path, targets: &file.targets, diff_lines }
    }
}

/// The output of `diff --against DIR --format json`.
#[derive(Serialize)]
struct UpgradeReport<'a> {
    #[serde(rename = "from")]
    old_version: Option<&'a str>,
    #[serde(rename = "to")]
    new_version: Option<&'a str>,
    effects: Vec<EffectJson<'a>>,
}

impl<'a> UpgradeReport<'a> {
    fn new(upgrade: &'a UpgradeDiff) -> Self {
        Self {
            old_version: upgrade.old_version.as_deref(),
            new_version: upgrade.new_version.as_deref(),
            effects: upgrade.effects.iter().map(EffectJson::new).collect(),
        }
    }
}

#[derive(Serialize)]
struct EffectJson<'a> {
    target: &'a Target,
    kind: EffectKind,
    #[serde(rename = "on_override")]
    is_on_override: bool,
    message: String,
    changes: &'a [ValueDiff],
}

impl<'a> EffectJson<'a> {
    fn new(effect: &'a Effect) -> Self {
        Self {
            target: &effect.target,
            kind: effect.kind,
            is_on_override: effect.affects_override(),
            message: Frontend::Cli.format_hint(&effect.message),
            changes: &effect.diffs,
        }
    }
}
