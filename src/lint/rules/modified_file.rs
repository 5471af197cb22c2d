//! `modified-file`: installed files were edited, added or deleted, according to the installer's
//! manifest.
//!
//! The next run of the installer reverts these changes, except in a fork.
//! The severity is `Note` if most skills in one coding tool's directory differ, because a formatter
//! or another release is the likely cause.

use std::{collections::HashSet, path::PathBuf};

use crate::{
    analysis::{find_missing_files, find_non_loading_copies},
    bmad::DEFAULTS_FILE,
    error::SuggestedAction,
    lint::{
        Diagnostic, Rule, Severity, reinstall_hint::build_unsaved_edit_hint,
        unsaved_edits::UnsavedEdits,
    },
    project::{
        DivergentDirectory, ModificationKind, ModifiedFile, Project, list_overridden_targets,
        list_overriding_layers,
    },
    text::format_count,
};

pub(in crate::lint) fn check_modified_files(
    project: &Project,
    edits: &UnsavedEdits,
) -> Vec<Diagnostic> {
    let directories = &edits.inspector.modifications().divergent_directories;
    let notes =
        directories.iter().map(|directory| diagnose_divergent_directory(project, directory));
    notes.chain(check_individual_files(project, edits)).collect()
}

fn diagnose_divergent_directory(project: &Project, directory: &DivergentDirectory) -> Diagnostic {
    let message = format!(
        "{} in {} differ from the installed release; a formatter changed them, or they are from another release",
        format_count(directory.modified_count, "file"),
        project.display_path(&directory.path)
    );
    let help = "Exclude this directory from your formatter. If it is outdated, select its coding tool in BMad's installer, or delete its copies of BMad's skills.";
    Diagnostic::for_path(Rule::ModifiedFile, directory.path.clone(), message, help)
        .with_severity(Severity::Note)
}

/// Lists the modified files that no other rule reports, in one diagnostic for BMad's skills and one
/// for forks.
fn check_individual_files(project: &Project, edits: &UnsavedEdits) -> Vec<Diagnostic> {
    let mut files: Vec<&ModifiedFile> = edits.files.iter().collect();
    // `edited-defaults` reports an edited `customize.toml`.
    files.retain(|file| {
        file.kind != ModificationKind::Edited || !file.path.ends_with(DEFAULTS_FILE)
    });
    if files.iter().any(|file| file.kind == ModificationKind::Deleted) {
        let reported_paths = find_reported_deletions(project);
        files.retain(|file| !reported_paths.contains(&file.path));
    }
    let (fork_files, shipped_files): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| edits.is_in_fork(&file.path));

    let mut diagnostics = Vec::new();
    if let Some(first) = shipped_files.first() {
        let files = describe_files(project, &shipped_files);
        let message = format!("the next run of BMad's installer reverts {files}");
        let help = build_unsaved_edit_hint(project);
        diagnostics.push(Diagnostic::for_path(
            Rule::ModifiedFile,
            first.path.clone(),
            message,
            help,
        ));
    }
    if let Some(first) = fork_files.first() {
        let files = describe_files(project, &fork_files);
        let message = format!("a fork is rebuilt from its patches, which lack {files}");
        let help = SuggestedAction::SavePatch(None);
        diagnostics.push(Diagnostic::for_path(
            Rule::ModifiedFile,
            first.path.clone(),
            message,
            help,
        ));
    }
    diagnostics
}

/// Formats the number of `files`, and their paths grouped by the kind of modification.
fn describe_files(project: &Project, files: &[&ModifiedFile]) -> String {
    let mut groups = Vec::new();
    for (kind, label) in [
        (ModificationKind::Edited, "edited"),
        (ModificationKind::Added, "added"),
        (ModificationKind::Deleted, "deleted"),
    ] {
        let paths: Vec<_> =
            files.iter().filter(|file| file.kind == kind).map(|file| &file.path).collect();
        if !paths.is_empty() {
            groups.push(format!("{label} {}", project.install.format_paths(&paths)));
        }
    }
    format!("{}: {}", format_count(files.len(), "modified file"), groups.join("; "))
}

/// Returns the missing files that `broken-install` or `not-loaded` reports.
fn find_reported_deletions(project: &Project) -> HashSet<PathBuf> {
    let mut paths = HashSet::new();
    let targets = list_overridden_targets(project)
        .inspect_err(|error| log::debug!("cannot list the overridden targets: {error}"))
        .unwrap_or_default();
    for target in targets {
        let stack = project.get_stack(&target);
        if list_overriding_layers(project, &target).is_empty() || !stack.schema.is_installed() {
            continue;
        }
        paths.extend(find_missing_files(project, &stack));
        let copies = find_non_loading_copies(project, &target);
        paths.extend(copies.into_iter().map(|copy| copy.path.join(DEFAULTS_FILE)));
    }
    paths
}
