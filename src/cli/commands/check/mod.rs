//! The `check` command, which runs the lint rules on projects or files and applies their fixes.

mod report;
mod required_packs;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use clap::{Args, ValueHint};
use indexmap::IndexMap;
pub(super) use report::{CheckFormat, CheckResult, print_check_result};
use required_packs::RequiredPacks;

use crate::{
    bmad::{BMAD_DIRECTORY, DEFAULTS_FILE, Layer},
    cli::{
        args::{SaveArgs, WriteModeArgs},
        context::Context,
        error::CliError,
        output::Output,
        save::{print_operation_result, recover_save, render_draft, save_draft},
        save_report::SaveReport,
    },
    compare::{ensure_git_objects_present, open_staged_project},
    draft::{Draft, Operation},
    error::{Error, Result},
    fs::{CachedFs, display_path},
    legacy::is_agent_file,
    lint::{self, Diagnostic, DiagnosticId, Rule},
    privacy::find_git_error,
    project::{Project, ProjectOptions},
    text::format_short_list,
};

pub const ABOUT: &str = "Find overrides that break a skill or have no effect";
pub const EXAMPLES: &str = "\
Examples:
  skilltailor check
  skilltailor check --fix --dry-run";

#[derive(Debug, Args)]
pub struct CheckArgs {
    /// Override files or legacy *.agent.yaml files [default: the whole project]
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Fix the problems that have an unambiguous fix
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    mode: WriteModeArgs,
    /// Check the content that is staged for the next commit, without user files
    #[arg(long, conflicts_with = "fix")]
    staged: bool,
    /// Exclude user files
    #[arg(long)]
    team: bool,
    /// Ignore a rule (can be repeated)
    #[arg(long = "ignore", value_name = "RULE", value_delimiter = ',')]
    ignored_rules: Vec<Rule>,
    #[command(flatten)]
    required_packs: RequiredPacks,
    /// The output format
    #[arg(long, value_enum, default_value = "text")]
    format: CheckFormat,
}

/// Runs `check`. The exit code is 1 if an error or a warning remains.
pub fn run(context: &mut Context, args: &CheckArgs) -> Result<ExitCode> {
    let file_system = context.options.create_fs();
    let current_root = context
        .options
        .find_root(&file_system)
        .inspect_err(|error| log::debug!("cannot find the project root: {:?}", error.to_string()))
        .ok();
    let files_by_root = group_files_by_project(
        &context.options,
        &file_system,
        current_root.as_deref(),
        &args.files,
    );

    let mut result = CheckResult::default();
    for (root, files) in files_by_root {
        let options = ProjectOptions {
            project_root: root.or_else(|| context.options.project_root.clone()),
            // Annotations are published in a pull request, so they must not include user files.
            is_team_only: args.team || args.format == CheckFormat::Github,
            ..context.options.clone()
        };
        check_project_files(&mut context.output, args, &options, &files, &mut result)?;
    }
    result.diagnostics.retain(|diagnostic| !args.ignored_rules.contains(&diagnostic.rule));

    let root =
        current_root.unwrap_or_else(|| context.options.environment.working_directory.clone());
    let unchecked_count = result.unchecked_paths.len();
    let file_list =
        format_short_list(result.unchecked_paths.iter().map(|path| display_path(&root, path)));
    if unchecked_count > 0 && unchecked_count == args.files.len() {
        return Err(CliError::NoApplicableRule { file_list }.into());
    }
    let has_problems = result.diagnostics.iter().any(Diagnostic::is_problem);
    let format = if args.mode.json { CheckFormat::Json } else { args.format };
    print_check_result(context, format, &root, result)?;
    if unchecked_count > 0 {
        context.output.print_note(&format!("skipped {file_list}: no rule applies"));
    }
    Ok(if has_problems { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Groups the absolute paths of `files` by the root of the project that contains them. The root is
/// `current_root` for a file outside any project, and for every file if `--project-root` is given.
/// If `files` is empty, returns `current_root` with no files.
fn group_files_by_project(
    options: &ProjectOptions,
    file_system: &CachedFs,
    current_root: Option<&Path>,
    files: &[PathBuf],
) -> IndexMap<Option<PathBuf>, Vec<PathBuf>> {
    let is_project_root =
        |directory: &&Path| file_system.is_directory(&directory.join(BMAD_DIRECTORY));
    let mut files_by_root: IndexMap<Option<PathBuf>, Vec<PathBuf>> = IndexMap::new();
    for file in files {
        let path = options.environment.resolve_file_path(file);
        let root = if options.project_root.is_some() {
            current_root
        } else {
            path.ancestors().find(is_project_root).or(current_root)
        };
        log::debug!("checking {path:?} in project {root:?}");
        files_by_root.entry(root.map(Path::to_owned)).or_default().push(path);
    }
    if files.is_empty() {
        files_by_root.insert(current_root.map(Path::to_owned), Vec::new());
    }
    files_by_root
}

/// Checks `files` in the project of `options`, or the whole project if `files` is empty, and adds
/// the diagnostics to `result`.
fn check_project_files(
    output: &mut Output,
    args: &CheckArgs,
    options: &ProjectOptions,
    files: &[PathBuf],
    result: &mut CheckResult,
) -> Result<()> {
    if args.fix {
        recover_save(output, options, args.mode)?;
    }
    // Skill definitions can be checked outside a project, so a failure to open the project is
    // returned only if a file requires the project.
    let mut project = Project::open(options);
    if args.staged {
        project = Ok(open_staged_project(&project?)?);
    }
    let (options, root) = match &project {
        Ok(project) => (project.install.options.clone(), project.install.root.clone()),
        Err(_) => (options.clone(), options.environment.working_directory.clone()),
    };
    let file_system = options.create_fs().restricted_to(&root);
    let expanded_arguments: Vec<Vec<PathBuf>> =
        files.iter().map(|file| expand_directory(&file_system, file)).collect::<Result<_>>()?;
    for (file, paths) in files.iter().zip(&expanded_arguments) {
        if !lint::is_checkable(&project, paths)? {
            result.unchecked_paths.push(file.clone());
        }
    }

    let paths = expanded_arguments.concat();
    let should_check_project = lint::should_check_project(&project, &paths);
    let (agent_files, other_files): (Vec<PathBuf>, Vec<PathBuf>) =
        paths.into_iter().partition(|path| is_agent_file(path));
    let defaults_files: Vec<&PathBuf> =
        other_files.iter().filter(|path| path.ends_with(DEFAULTS_FILE)).collect();
    if !args.required_packs.is_empty() {
        result.diagnostics.extend(
            args.required_packs.check_project(output, project.as_ref().map_err(Error::clone)?)?,
        );
    }
    if should_check_project {
        let project = project?;
        result.is_missing_skills |= project.install.release().reads_overrides()
            && project.install.ensure_skills_installed().is_err();
        let diagnostics =
            check_and_fix_project(output, args, project, &other_files, &mut result.save_report);
        // The error for a missing git object takes precedence, because the missing object may have
        // caused the error in `diagnostics`.
        ensure_git_objects_present(&options, None)?;
        result.diagnostics.extend(diagnostics?);
    }
    for path in defaults_files {
        let mut diagnostics = lint::check_defaults(&options, &root, path)?;
        diagnostics.retain(|new| !result.diagnostics.iter().any(|old| is_duplicate(old, new)));
        result.diagnostics.extend(diagnostics);
    }
    for path in agent_files {
        let file = Arc::new(file_system.load_file(path, Layer::Default));
        result.diagnostics.extend(lint::check_legacy_agent(&file));
    }
    Ok(())
}

/// Returns `path`, followed by its direct children if it is a directory.
fn expand_directory(file_system: &CachedFs, path: &Path) -> Result<Vec<PathBuf>> {
    if !file_system.exists(path) {
        return Err(CliError::PathNotFound { path: path.to_owned() }.into());
    }
    let mut paths = vec![path.to_owned()];
    if file_system.is_directory(path) {
        let entries =
            file_system.list_directory(path).map_err(|error| error.to_directory_error(path))?;
        paths.extend(entries.into_iter().map(|(name, _)| path.join(name)));
    }
    Ok(paths)
}

/// Whether two diagnostics have the same rule and location.
fn is_duplicate(left: &Diagnostic, right: &Diagnostic) -> bool {
    left.rule == right.rule && left.file.path == right.file.path && left.span == right.span
}

/// Returns the diagnostics of `paths`, or of the whole `project` if `paths` is empty. With `--fix`,
/// saves the fixes first and returns the remaining diagnostics.
fn check_and_fix_project(
    output: &mut Output,
    args: &CheckArgs,
    project: Project,
    paths: &[PathBuf],
    save_report: &mut Option<SaveReport>,
) -> Result<Vec<Diagnostic>> {
    let diagnostics = collect_diagnostics(&project, paths, &args.ignored_rules);
    if let Some(git_error) = find_git_error(&project) {
        output.print_note(&git_error);
    }
    if !args.fix {
        return Ok(diagnostics);
    }
    let fixable_ids: Vec<DiagnosticId> = diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.fix.is_some())
        .map(Diagnostic::id)
        .collect();
    // `--fix --json` prints a save report even if there is nothing to fix.
    if fixable_ids.is_empty() && !args.mode.json {
        return Ok(diagnostics);
    }

    let options = project.install.options.clone();
    save_fixes(output, args, project, fixable_ids, save_report)?;
    if args.mode.dry_run {
        return Ok(diagnostics);
    }
    Ok(collect_diagnostics(&Project::open(&options)?, paths, &args.ignored_rules))
}

/// Runs all rules except `ignored_rules` on `paths`, or on the whole `project` if `paths` is empty.
fn collect_diagnostics(
    project: &Project,
    paths: &[PathBuf],
    ignored_rules: &[Rule],
) -> Vec<Diagnostic> {
    let mut diagnostics = if paths.is_empty() {
        lint::check_project_ignoring(project, ignored_rules)
    } else {
        lint::check_paths(project, paths, ignored_rules)
    };
    diagnostics.retain(|diagnostic| !ignored_rules.contains(&diagnostic.rule));
    diagnostics
}

/// Saves the fixes of the diagnostics `fixable_ids`. Prints the changes, or with `--json` appends
/// them to `save_report`.
fn save_fixes(
    output: &mut Output,
    args: &CheckArgs,
    mut project: Project,
    fixable_ids: Vec<DiagnosticId>,
    save_report: &mut Option<SaveReport>,
) -> Result<()> {
    // Saving requires the user files to be loaded, even if the check excludes them.
    if project.install.options.is_team_only {
        let options = ProjectOptions { is_team_only: false, ..project.install.options.clone() };
        project = Project::open(&options)?;
    }
    let mut draft = Draft::new(project);
    let operation =
        Operation::Fix { diagnostics: fixable_ids, ignored: args.ignored_rules.clone() };
    let step = draft.apply(vec![operation])?;
    print_operation_result(output, &draft.project().install.root, &step.result);
    let draft = save_draft(output, draft, SaveArgs::without_force(args.mode))?;

    if args.mode.json {
        let report = SaveReport::new(&draft, &step.result, output.take_printed_notes(), Vec::new());
        save_report.get_or_insert_default().append(report);
    } else if args.format == CheckFormat::Text {
        output.print_lines(&render_draft(&draft, args.mode));
    } else {
        // In the other formats, standard output is machine-readable.
        output.print_messages(&render_draft(&draft, args.mode));
    }
    Ok(())
}
