//! The `find` command, which lists and searches customizations.

use std::process::ExitCode;

use clap::Args;
use serde::Serialize;

use crate::{
    analysis::list_or_infer_overridden_targets,
    bmad::{OverrideLayer, Target},
    cli::{
        context::Context,
        notes::{list_patches, print_missing_skills_note, print_orphan_note},
        output::Output,
    },
    compare::TeamBlame,
    customization::{Customization, collect_customizations},
    error::Result,
    git::abbreviate_commit_id,
    lint,
    patch::{PatchListing, ShippedMatch, search_shipped_text},
    project::{Project, resolve_orphan},
    render::{self, Frontend, StyledLine, TextStyle, render_patch_section, render_shipped_match},
};

pub const ABOUT: &str = "List customizations and their targets";
pub const EXAMPLES: &str = "Example:\n  skilltailor find EU";

#[derive(Debug, Args)]
pub struct FindArgs {
    /// Filter by text (case-insensitive)
    text: Option<String>,
    /// List the customizations that use the most tokens first
    #[arg(long, conflicts_with = "shipped")]
    by_tokens: bool,
    /// Show the author and commit that added each team customization
    #[arg(long, conflicts_with = "shipped")]
    blame: bool,
    /// Search the text of the installed skills instead
    #[arg(long, requires = "text")]
    shipped: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct FindReport<'a> {
    customizations: &'a [CustomizationJson<'a>],
    #[serde(flatten)]
    listing: &'a PatchListing,
}

#[derive(Serialize)]
struct CustomizationJson<'a> {
    #[serde(flatten)]
    customization: &'a Customization,
    tokens: u64,
    /// Only for a team customization, with `--blame`.
    #[serde(flatten)]
    blame: Option<BlameJson<'a>>,
}

/// Both fields are `None` if no commit in the repository added the value.
#[derive(Serialize)]
struct BlameJson<'a> {
    author: Option<&'a str>,
    commit: Option<&'a str>,
}

impl<'a> BlameJson<'a> {
    /// Returns `None` if `customization` is in the user layer.
    fn new(blame: &'a TeamBlame, customization: &Customization) -> Option<Self> {
        if customization.layer != OverrideLayer::Team {
            return None;
        }
        let attribution = blame.find_attribution(customization);
        Some(Self {
            author: attribution.map(|attribution| attribution.author.as_str()),
            commit: attribution.map(|attribution| attribution.commit.as_str()),
        })
    }

    fn render_line(&self) -> StyledLine {
        let text = match self.author.zip(self.commit) {
            Some((author, commit)) => {
                format!("added by {author} in {}", abbreviate_commit_id(commit))
            }
            None => "not committed, or older than this clone's history".to_owned(),
        };
        StyledLine::with_prefix(TextStyle::Dim, "  ").push(TextStyle::Dim, &text)
    }
}

#[derive(Serialize)]
struct ShippedReport<'a> {
    matches: &'a [ShippedMatch],
}

/// Runs `find`. The exit code is 1 if `args.text` matches no customization.
pub fn run(context: &mut Context, args: &FindArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    let output = &mut context.output;
    if let (true, Some(text)) = (args.shipped, &args.text) {
        return print_shipped_matches(output, &project, text, args.json);
    }
    let overridden_targets = list_or_infer_overridden_targets(&project)?;
    print_missing_skills_note(output, &project);
    let orphans = lint::list_orphans(&project);

    let targets = overridden_targets.iter().chain(&orphans).cloned().collect();
    let mut customizations = collect_customizations(&project, targets);
    let mut listing = list_patches(output, &project, |_| true);
    if let Some(text) = &args.text {
        listing.retain_matching(text);
        let named_orphan = resolve_orphan(&project, text);
        customizations.retain(|customization| {
            customization.contains_text(text)
                || named_orphan
                    .as_ref()
                    .is_some_and(|orphan| customization.targets.contains(orphan))
        });
    }
    for orphan in &orphans {
        if customizations.iter().any(|customization| customization.targets.contains(orphan)) {
            print_orphan_note(output, orphan);
        }
    }
    print_load_errors(output, &project, &overridden_targets);

    let blame = if args.blame { Some(load_blame(&project, &customizations)?) } else { None };
    let build_entry = |customization| CustomizationJson {
        customization,
        tokens: customization.count_tokens(&project),
        blame: blame.as_ref().and_then(|blame| BlameJson::new(blame, customization)),
    };
    let mut customizations: Vec<CustomizationJson> =
        customizations.iter().map(build_entry).collect();
    if args.by_tokens {
        customizations.sort_by_key(|entry| std::cmp::Reverse(entry.tokens));
    }
    let is_empty = customizations.is_empty() && listing.is_empty();
    let has_no_match = args.text.is_some() && is_empty;
    if args.json {
        output.print_json(&FindReport { customizations: &customizations, listing: &listing })?;
    } else if has_no_match {
        output.print_note("no customization contains that text");
    } else if is_empty {
        output.print_note("this project has no customizations");
    } else {
        for CustomizationJson { customization, tokens, blame } in &customizations {
            let mut lines = render::render_customization(&project, customization, *tokens);
            lines.extend(blame.as_ref().map(BlameJson::render_line));
            output.print_lines(&lines);
        }
        output.print_lines(&render_patch_section(&listing));
    }
    Ok(if has_no_match { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Reads the history of each team override that has one of `customizations`.
fn load_blame(project: &Project, customizations: &[Customization]) -> Result<TeamBlame> {
    let targets = customizations
        .iter()
        .filter(|customization| customization.layer == OverrideLayer::Team)
        .flat_map(|customization| &customization.targets);
    TeamBlame::load(project, targets.collect())
}

/// Prints each line of a skill that contains `text`. The exit code is 1 if there is none.
fn print_shipped_matches(
    output: &mut Output,
    project: &Project,
    text: &str,
    is_json: bool,
) -> Result<ExitCode> {
    project.install.ensure_skills_installed()?;
    let matches = search_shipped_text(project, text);
    if is_json {
        output.print_json(&ShippedReport { matches: &matches })?;
    } else if matches.is_empty() {
        output.print_note("no installed skill contains that text");
    } else {
        let lines: Vec<_> = matches.iter().map(|found| render_shipped_match(found, text)).collect();
        output.print_lines(&lines);
    }
    Ok(if matches.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Prints a note for each override file of `targets` that cannot be parsed.
fn print_load_errors(output: &mut Output, project: &Project, targets: &[Target]) {
    for target in targets {
        let stack = project.get_stack(target);
        for layer in OverrideLayer::ALL {
            if let Err(error) = stack.file(layer).document() {
                output.print_note(&format!(
                    "skipped a file: {}",
                    Frontend::Cli.format_error_after_colon(&error)
                ));
            }
        }
    }
}
