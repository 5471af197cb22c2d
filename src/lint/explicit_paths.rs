//! Checks the files and directories that the user passes as arguments, which may be outside the
//! project.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    checker::check_layer,
    diagnostic::Diagnostic,
    rule::Rule,
    rules::{agent_schema, legacy_file, orphaned_file::find_orphaned_files},
    shared_files::load_shared_files,
    whole_project::check_project,
};
use crate::{
    bmad::{
        DEFAULTS_FILE, Layer, OverrideId, SourceFile, Target, is_installer_owned,
        list_installer_config_paths,
    },
    error::Result,
    fs::GlobMode,
    legacy::{is_agent_file, is_customization_file},
    lint::whole_project::check_project_ignoring,
    project::{Project, ProjectOptions, is_probable_override},
};

/// Returns the diagnostics in the files and directories at `paths`. An override outside the project
/// is checked as if it were in `_bmad/custom/`.
pub fn check_paths(
    project: &Project,
    paths: &[PathBuf],
    ignored_rules: &[Rule],
) -> Vec<Diagnostic> {
    let normalize_path = |path: &PathBuf| match project.find_file_name(path) {
        Some(name) => project.override_path().join(name),
        None => path.clone(),
    };
    let paths: Vec<PathBuf> = paths.iter().map(normalize_path).collect();
    let mut diagnostics = check_project_ignoring(project, ignored_rules);
    diagnostics
        .retain(|diagnostic| paths.iter().any(|path| diagnostic.file.path.starts_with(path)));
    for path in &paths {
        if path.parent() == Some(project.override_path())
            || is_installer_owned(&project.install.root, path)
        {
            continue;
        }
        let is_reported = diagnostics.iter().any(|diagnostic| diagnostic.file.path == *path);
        if is_customization_file(path) && !is_reported {
            let file = Arc::new(project.install.load_file(path.clone(), Layer::Default));
            diagnostics.extend(legacy_file::check_legacy_file(project, &file));
        }
        if let Some(id) = parse_override_path(path) {
            diagnostics.extend(check_external_override(project, path, &id));
        }
    }
    diagnostics
}

/// Checks the content of the file at `path` as if it were the project's override `id`.
fn check_external_override(project: &Project, path: &Path, id: &OverrideId) -> Vec<Diagnostic> {
    let mut project = project.clone();
    let file = project.install.load_file(path.to_owned(), id.layer.into());
    project.set_file(&id.file_name(), file);
    let mut diagnostics = check_project(&project);
    diagnostics.retain(|diagnostic| {
        diagnostic.file.path == path
            && !matches!(diagnostic.rule, Rule::PersonalFileShared | Rule::TeamFileIgnored)
    });
    // A fix never writes an override outside `_bmad/custom/`.
    diagnostics.into_iter().map(|diagnostic| diagnostic.with_fix(None)).collect()
}

/// Validates `file`, an `*.agent.yaml`, against the legacy schema.
pub fn check_legacy_agent(file: &Arc<SourceFile>) -> Vec<Diagnostic> {
    let mut diagnostics = agent_schema::check_agent_schema(file);
    diagnostics.retain(|diagnostic| !diagnostic.is_suppressed());
    diagnostics
}

/// Checks a skill's own `customize.toml` at `path`, for the skill's author. BMad does not need to
/// be installed in `root`.
pub fn check_defaults(
    options: &ProjectOptions,
    root: &Path,
    path: &Path,
) -> Result<Vec<Diagnostic>> {
    let skill_directory = path.parent().unwrap_or(path);
    let (project, skill_name) = Project::open_with_skill(options, root, skill_directory)?;
    let stack = project.get_stack(&Target::from_name(&skill_name));
    let diagnostics = check_layer(&project, &stack, Layer::Default, GlobMode::GlobsOnly);
    // A fix never writes a skill's files.
    Ok(diagnostics.into_iter().map(|diagnostic| diagnostic.with_fix(None)).collect())
}

/// Returns whether a rule applies to any of `paths`. Returns the error of `project`, unless one of
/// `paths` is a skill definition.
pub fn is_checkable(project: &Result<Project>, paths: &[PathBuf]) -> Result<bool> {
    if paths.iter().any(|path| is_skill_definition(path)) {
        return Ok(true);
    }
    let project = project.as_ref().map_err(Clone::clone)?;
    Ok(paths.iter().any(|path| has_applicable_rule(project, path)))
}

/// Returns whether a check of `paths` runs the project's rules. Empty `paths` select the whole
/// project. If `project` failed to open, `true` means that the check fails with its error.
pub fn should_check_project(project: &Result<Project>, paths: &[PathBuf]) -> bool {
    match project {
        Ok(_) => paths.is_empty() || !paths.iter().all(|path| is_agent_file(path)),
        Err(_) => !paths.iter().any(|path| is_skill_definition(path)),
    }
}

/// Returns whether `path` is a `customize.toml` or an `*.agent.yaml`, which can be checked without
/// a project.
fn is_skill_definition(path: &Path) -> bool {
    is_agent_file(path) || path.ends_with(DEFAULTS_FILE)
}

/// Returns whether any rule reads the file at `path`, or a file in the directory at `path`.
fn has_applicable_rule(project: &Project, path: &Path) -> bool {
    let install = &project.install;
    let installer_configs = list_installer_config_paths(&install.root, install.layout);
    let mut skill_copies = install.customizable_skills().flat_map(|skill| &skill.copies);
    is_override_file(project, path)
        || is_customization_file(path)
        || installer_configs.iter().any(|(config_path, _)| config_path == path)
        || is_orphaned_file(project, path)
        || contains_shared_file(project, path)
        || project.override_path().starts_with(path)
        || skill_copies.any(|copy| copy.starts_with(path))
}

fn is_override_file(project: &Project, path: &Path) -> bool {
    let Some(id) = parse_override_path(path) else { return false };
    if project.install.is_target(&id.target) {
        return true;
    }
    let mut project = project.clone();
    let file = project.install.load_file(path.to_owned(), Layer::Team);
    project.set_file(&id.file_name(), file);
    is_probable_override(&project, &id.target)
}

fn is_orphaned_file(project: &Project, path: &Path) -> bool {
    project.find_file_name(path).is_some_and(|name| find_orphaned_files(project).contains(&&*name))
}

/// Returns whether `path` is a shared file, or a directory that contains one.
fn contains_shared_file(project: &Project, path: &Path) -> bool {
    let real_path = project.fs().resolve_symlinks(path);
    load_shared_files(project)
        .iter()
        .any(|shared| project.fs().resolve_symlinks(&shared.file.path).starts_with(&real_path))
}

/// Returns the override that `path` is named after. Many tools have a `config.toml`, so that name
/// counts only in a directory named `custom`.
fn parse_override_path(path: &Path) -> Option<OverrideId> {
    let id = OverrideId::from_file_name(path.file_name()?.to_str()?)?;
    if id.target.is_config() && !path.parent()?.ends_with("custom") {
        return None;
    }
    Some(id)
}
