//! `unreadable`: a file or directory has the wrong type, cannot be opened or exceeds a limit, or a
//! pack record is invalid.
//!
//! Without this rule, the other rules would pass only because their input is missing.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    bmad::{Layer, SourceFile},
    document::FileContent,
    error::Hint,
    lint::{Diagnostic, Rule, load_errors::diagnose_load_error, unmerged::add_pack_record_fix},
    project::{PACK_DIRECTORY, Project, load_pack_records},
};

/// Reports each pack record that cannot be loaded.
pub fn check_pack_records(project: &Project) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for (pack_name, layer, record) in load_pack_records(project).into_iter().flatten() {
        let Err(error) = record else { continue };
        let file =
            project.get_file(&format!("{PACK_DIRECTORY}/{}", layer.format_file_name(&pack_name)));
        let diagnostic =
            Diagnostic::new(Rule::Unreadable, &file, error.to_string(), Hint::default());
        // The key distinguishes the `DiagnosticId`s of two records.
        let diagnostic = Diagnostic {
            key: [layer.format_file_name(&pack_name).as_str()].into_iter().collect(),
            ..diagnostic.with_cause(error)
        };
        diagnostics.push(add_pack_record_fix(project, &pack_name, layer, diagnostic));
    }
    diagnostics
}

/// Reports each read that has failed so far, unless `reported` already has an error for that path.
pub fn check_read_failures(project: &Project, reported: &[Diagnostic]) -> Vec<Diagnostic> {
    let install = &project.install;
    // Failures in the skills of other tools, and in listing the home directory, do not affect BMad.
    let unrelated_skills = install.skills().filter(|skill| skill.defaults().is_none());
    let unrelated_directories: HashSet<&Path> =
        unrelated_skills.flat_map(|skill| &skill.copies).map(PathBuf::as_path).collect();
    let is_unrelated = |path: &Path| {
        Some(path) == install.options.environment.home_directory.as_deref()
            || path.ancestors().any(|directory| unrelated_directories.contains(directory))
    };
    let reported_paths: HashSet<&Path> = reported
        .iter()
        .filter(|diagnostic| diagnostic.is_error() || diagnostic.rule == Rule::LegacyFile)
        .map(|diagnostic| diagnostic.file.path.as_path())
        .collect();
    let mut failures = project.fs().read_failures();
    failures.retain(|path, _| !is_unrelated(path) && !reported_paths.contains(path.as_path()));

    let mut diagnostics = Vec::new();
    for (path, error) in &failures {
        // A file in an unreadable directory fails for the same cause as the directory.
        if path.ancestors().skip(1).any(|directory| failures.contains_key(directory)) {
            continue;
        }
        let file = Arc::new(SourceFile::new(path.clone(), Layer::Default, FileContent::Missing));
        diagnostics.push(diagnose_load_error(&file, error.clone(), "its content was not checked"));
    }
    diagnostics
}
