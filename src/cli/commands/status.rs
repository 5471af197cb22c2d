//! The `status` command, which prints the problem count and pack status of several projects.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{Args, ValueHint};
use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::pack::read_pack_contents;
use crate::{
    bmad::BMAD_DIRECTORY,
    cli::{context::Context, output::Output},
    error::Result,
    fs::{CachedFs, FileKind, WalkAction, WalkOutcome, walk_directory},
    git::abbreviate_commit_id,
    lint::{self, Diagnostic},
    pack::{DeviatingValue, PackSourceCache, PackStatus, compute_pack_statuses},
    project::{PackRecord, Project, ProjectOptions, list_valid_packs},
    render::{Frontend, StyledLine, TextStyle},
    text::{format_count, format_short_list, truncate_text},
};

pub const ABOUT: &str = "Show the problems and pack status of several projects";
pub const EXAMPLES: &str = "Example:\n  skilltailor status . ../other-project";

/// The maximum number of components in the relative path of a discovered project.
const MAX_PROJECT_DEPTH: usize = 4;
/// The number of directory entries after which the search for projects stops.
const MAX_SEARCH_ENTRIES: usize = 200_000;

const MAX_LISTED_DEVIATIONS: usize = 5;

#[derive(Debug, Args)]
pub struct StatusArgs {
    /// Project directories [default: the current project, or those below the working directory]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    directories: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct StatusReport<'a> {
    projects: &'a [ProjectStatus],
}

#[derive(Default, Serialize)]
struct ProjectStatus {
    path: String,
    #[serde(rename = "bmad")]
    bmad_version: Option<String>,
    /// The number of errors and warnings.
    #[serde(rename = "problems")]
    problem_count: usize,
    packs: Vec<PackReport>,
    /// The error message, if the project cannot be loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip)]
    has_skills: bool,
}

/// A pack's status, with the version that the project tracks.
#[derive(Serialize)]
struct PackReport {
    #[serde(flatten)]
    status: PackStatus,
    #[serde(rename = "ref")]
    reference: Option<String>,
    commit: Option<String>,
    /// The source's tags with a greater version than `reference`, in ascending order.
    newer_tags: Vec<String>,
}

impl ProjectStatus {
    /// Whether the project has no problems and all of its packs are up to date.
    fn is_clean(&self) -> bool {
        self.problem_count == 0
            && self.packs.iter().all(|pack| list_pack_warnings(&pack.status).is_empty())
    }
}

/// Runs `status`. The exit code is 1 if a project has a problem, or a pack that is not up to date.
pub fn run(context: &mut Context, args: &StatusArgs) -> Result<ExitCode> {
    let roots = if args.directories.is_empty() {
        find_default_roots(context)?
    } else {
        args.directories.clone()
    };
    let mut source_cache = PackSourceCache::default();
    let mut statuses = Vec::new();
    let progress = create_progress_bar(roots.len());
    for root in &roots {
        progress.set_message(
            StyledLine::new(TextStyle::Plain, &root.to_string_lossy()).to_plain_string(),
        );
        let result = compute_project_status(context, &mut source_cache, &progress, root);
        statuses.push(result.unwrap_or_else(|error| ProjectStatus {
            path: root.display().to_string(),
            problem_count: 1,
            error: Some(Frontend::Cli.format_error(&error)),
            ..ProjectStatus::default()
        }));
        progress.inc(1);
    }
    progress.finish_and_clear();

    if args.json {
        context.output.print_json(&StatusReport { projects: &statuses })?;
    } else {
        let path_width = statuses.iter().map(|status| status.path.width()).max().unwrap_or(0);
        let lines: Vec<StyledLine> = statuses
            .iter()
            .flat_map(|status| {
                let details =
                    status.packs.iter().flat_map(|pack| render_pack_details(&pack.status));
                [render_project_status(status, path_width)].into_iter().chain(details)
            })
            .collect();
        context.output.print_lines(&lines);
    }
    let is_clean = statuses.iter().all(ProjectStatus::is_clean);
    Ok(if is_clean { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns the root of the current project. If there is none, returns the projects below the
/// working directory.
fn find_default_roots(context: &mut Context) -> Result<Vec<PathBuf>> {
    let fs = context.options.create_fs();
    let error = match context.options.find_root(&fs) {
        Ok(root) => return Ok(vec![root]),
        Err(error) if context.options.project_root.is_some() => return Err(error),
        Err(error) => error,
    };
    let (roots, outcome) = find_projects(&fs, &context.options.environment.working_directory);
    if outcome == WalkOutcome::Incomplete {
        context.output.print_note("some directories were not searched, because they are unreadable or too many; pass their projects as arguments");
    }
    if roots.is_empty() { Err(error) } else { Ok(roots) }
}

/// Returns the sorted relative paths of the projects below `directory`. Skips hidden directories,
/// `node_modules` and symlinks.
fn find_projects(fs: &CachedFs, directory: &Path) -> (Vec<PathBuf>, WalkOutcome) {
    let mut roots = Vec::new();
    let list_entries = |path: &Path| fs.list_directory(path);
    let outcome = walk_directory(directory, MAX_SEARCH_ENTRIES, list_entries, |entry| {
        if entry.kind != FileKind::Directory
            || entry.name.starts_with('.')
            || ["node_modules", BMAD_DIRECTORY].contains(&entry.name)
        {
            return WalkAction::Continue;
        }
        if fs.is_directory(&entry.path().join(BMAD_DIRECTORY)) {
            roots.push(PathBuf::from(entry.relative_path()));
        }
        if entry.depth < MAX_PROJECT_DEPTH {
            entry.enter_if_directory()
        } else {
            WalkAction::Continue
        }
    });
    roots.sort();
    (roots, outcome)
}

/// Returns a progress bar on standard error. It is hidden for one project, and without a terminal.
fn create_progress_bar(project_count: usize) -> ProgressBar {
    if project_count < 2 {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("Checking projects {bar:20} {pos}/{len} {wide_msg}")
        .expect("the progress template is valid");
    ProgressBar::new(project_count as u64).with_style(style)
}

/// Checks the project at `root`, and compares its packs with their sources, which may be fetched.
fn compute_project_status(
    context: &mut Context,
    source_cache: &mut PackSourceCache,
    progress: &ProgressBar,
    root: &Path,
) -> Result<ProjectStatus> {
    let options = ProjectOptions { project_root: Some(root.to_owned()), ..context.options.clone() };
    let project = Project::open(&options)?;
    let problems =
        lint::check_project(&project).into_iter().filter(Diagnostic::is_problem).collect();
    Ok(ProjectStatus {
        path: root.display().to_string(),
        bmad_version: project.install.release().version.clone(),
        problem_count: lint::group_by_cause(problems).len(),
        // The progress bar would overwrite notes and git's password prompts.
        packs: progress
            .suspend(|| build_pack_reports(&mut context.output, source_cache, &project))?,
        error: None,
        has_skills: project.install.ensure_skills_installed().is_ok(),
    })
}

fn build_pack_reports(
    output: &mut Output,
    source_cache: &mut PackSourceCache,
    project: &Project,
) -> Result<Vec<PackReport>> {
    let statuses = compute_pack_statuses(project, |pack| {
        read_pack_contents(output, source_cache, project, pack)
    })?;
    let records = list_valid_packs(project);
    let mut reports = Vec::new();
    for status in statuses {
        let record = records
            .iter()
            .find(|record| record.name == status.name && record.layer == status.layer);
        let newer_tags = match record {
            // A source that has failed is not contacted again.
            Some(record) if status.error.is_none() => {
                list_newer_tags(output, source_cache, project, record)
            }
            _ => Vec::new(),
        };
        reports.push(PackReport {
            status,
            reference: record.and_then(|record| record.origin.reference.clone()),
            commit: record.and_then(|record| record.commit.clone()),
            newer_tags,
        });
    }
    Ok(reports)
}

/// Returns the newer tags of `pack`. Prints a note if git cannot list them.
fn list_newer_tags(
    output: &mut Output,
    source_cache: &mut PackSourceCache,
    project: &Project,
    pack: &PackRecord,
) -> Vec<String> {
    source_cache.list_newer_tags(project, &pack.origin).unwrap_or_else(|error| {
        output.print_note(&format!("cannot list the tags of pack `{}`: {error}", pack.name));
        Vec::new()
    })
}

/// Returns the reasons that `pack` is not up to date.
fn list_pack_warnings(pack: &PackStatus) -> Vec<&str> {
    let mut warnings = Vec::new();
    if pack.is_behind {
        warnings.push("behind");
    }
    if pack.has_drifted {
        warnings.push("drifted");
    }
    warnings.extend(pack.error.as_deref());
    warnings
}

/// Renders `status` as a table row whose first column is `path_width` wide.
fn render_project_status(status: &ProjectStatus, path_width: usize) -> StyledLine {
    let padding = " ".repeat(path_width - status.path.width());
    let mut line = StyledLine::new(TextStyle::Bold, &format!("{}{padding}  ", status.path));
    if let Some(error) = &status.error {
        return line.push(TextStyle::Error, error);
    }
    let version = status.bmad_version.as_deref().unwrap_or("?");
    line = line.push(TextStyle::Plain, &format!("BMad {version:7}  "));

    let (style, problem_summary) = match status.problem_count {
        0 if status.has_skills => (TextStyle::Added, "no problems".to_owned()),
        0 => (TextStyle::Dim, "no skills".to_owned()),
        count => (TextStyle::Warning, format_count(count, "problem")),
    };
    line = line.push(style, &format!("{problem_summary:11}"));

    for pack in &status.packs {
        line = line.push(TextStyle::Plain, &format!("  {}: ", pack.status.name));
        let warnings = list_pack_warnings(&pack.status);
        line = if warnings.is_empty() {
            line.push(TextStyle::Added, "up to date")
        } else {
            line.push(TextStyle::Warning, &warnings.join(", "))
        };
        if let Some(version) = format_pack_version(pack) {
            line = line.push(TextStyle::Dim, &format!(" ({version})"));
        }
    }
    line
}

/// Renders the conflicts, the drifted values and the skipped skills of `pack`. A value that has
/// drifted in several files has one line.
fn render_pack_details(pack: &PackStatus) -> Vec<StyledLine> {
    let mut files_by_text: IndexMap<String, Vec<&str>> = IndexMap::new();
    for (label, values) in [("conflict", &pack.conflicts), ("drifted", &pack.drifted_values)] {
        for DeviatingValue { file, key, value } in values {
            let subject = match key.as_ref().zip(value.as_ref()) {
                Some((key, value)) => format!("{key} “{}” in", truncate_text(value)),
                None => "the file".to_owned(),
            };
            files_by_text.entry(format!("{label}: {subject}")).or_default().push(file);
        }
    }
    let mut texts: Vec<String> = files_by_text
        .iter()
        .take(MAX_LISTED_DEVIATIONS)
        .map(|(text, files)| format!("{text} {}", format_short_list(files)))
        .collect();
    if files_by_text.len() > MAX_LISTED_DEVIATIONS {
        texts.push(format!(
            "and {} more, which `--json` lists",
            files_by_text.len() - MAX_LISTED_DEVIATIONS
        ));
    }
    if !pack.skipped_skills.is_empty() {
        texts.push(format!("skipped: {}", format_short_list(&pack.skipped_skills)));
    }
    texts
        .iter()
        .map(|text| {
            StyledLine::with_prefix(TextStyle::Dim, &format!("  {}: ", pack.name))
                .push(TextStyle::Plain, text)
        })
        .collect()
}

/// Formats the ref, the commit and the newer tags of `pack`, newest first. Returns `None` if the
/// pack is not fetched.
fn format_pack_version(pack: &PackReport) -> Option<String> {
    let mut parts: Vec<String> = pack.reference.iter().cloned().collect();
    parts.extend(
        pack.commit.iter().map(|commit| format!("commit {}", abbreviate_commit_id(commit))),
    );
    if !pack.newer_tags.is_empty() {
        let newest_first: Vec<String> = pack.newer_tags.iter().rev().cloned().collect();
        parts.push(format!("newer: {}", format_short_list(&newest_first)));
    }
    if parts.is_empty() { None } else { Some(parts.join(", ")) }
}
