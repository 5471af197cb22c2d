//! `patch-not-applied` and `patch-conflict`: the install does not match a stored patch or fork.
//!
//! Neither has a fix, because a patch may change a script and must be applied only on request.

use std::collections::BTreeSet;

use crate::{
    bmad::Target,
    error::SuggestedAction,
    lint::{diagnostic::Diagnostic, rule::Rule},
    patch::{
        CopyState, Expected, FileState, Inspector, InvalidFile, PatchStatus, format_fork_name,
        format_patch_name,
    },
    project::Project,
};

/// Reports the invalid stored files, and each patch and fork that the install does not match.
/// `states` is the result of [`Inspector::inspect_changed_files`].
pub fn check_patches(inspector: &Inspector, states: &[FileState]) -> Vec<Diagnostic> {
    let project = &inspector.project;
    let mut diagnostics: Vec<Diagnostic> =
        inspector.store.invalid_files.iter().map(diagnose_invalid_file).collect();
    // A clone without the skills has not run the installer yet.
    if !project.install.has_skills() {
        return diagnostics;
    }

    let is_orphaned_fork = |skill: &Target| {
        inspector.store.forks.contains_key(skill) && inspector.get_fork(skill).is_none()
    };
    let mut outdated_forks = BTreeSet::new();
    for state in states.iter().filter(|state| !is_orphaned_fork(&state.file.skill)) {
        let skill = &state.file.skill;
        if state.patch.is_none() && inspector.store.forks.contains_key(skill) {
            if state.has_copy(&CopyState::Outdated) {
                outdated_forks.insert(skill);
            }
        } else {
            diagnostics.extend(check_file(project, state));
        }
    }
    for skill in inspector.store.forks.keys() {
        let path = project.resolve_path(&format_fork_name(skill));
        if is_orphaned_fork(skill) {
            let action = SuggestedAction::RemovePatch(skill.to_string());
            diagnostics.push(Diagnostic::for_path(
                Rule::PatchConflict,
                path,
                inspector.describe_orphaned_fork(skill),
                action,
            ));
        } else if outdated_forks.contains(skill) {
            let message = format!("the fork {skill} is not built, or is older than its source");
            diagnostics.push(Diagnostic::for_path(
                Rule::PatchNotApplied,
                path,
                message,
                SuggestedAction::ApplyPatches,
            ));
        }
    }
    diagnostics
}

fn diagnose_invalid_file(invalid: &InvalidFile) -> Diagnostic {
    let text = invalid.file.text();
    let offset = text.split_inclusive('\n').take(invalid.line - 1).map(str::len).sum::<usize>();
    let offset = offset.min(invalid.file.content.bytes_without_bom().len());
    let message = format!("cannot load this file: {}", invalid.reason);
    Diagnostic::new(
        Rule::Syntax,
        &invalid.file,
        message,
        "Restore the file from git, or delete it.",
    )
    .with_span(offset..offset)
}

fn check_file(project: &Project, state: &FileState) -> Option<Diagnostic> {
    let file = &state.file;
    let outdated = state.find_copy(&CopyState::Outdated);
    let (rule, message, action) = match &state.expected {
        Expected::Conflict(conflict) => (
            Rule::PatchConflict,
            format!(
                "the patch of {file} conflicts with this release{}, so it is not applied",
                conflict.format_cause()
            ),
            SuggestedAction::ResolvePatch(state.format_copy_path()),
        ),
        Expected::Orphaned => (
            Rule::PatchConflict,
            state.describe_orphan(),
            SuggestedAction::RemovePatch(state.stored_as.to_string()),
        ),
        Expected::Shipped => {
            let message = format!("{} still has a patch that was removed", outdated?.path());
            let path = project.resolve_path(&outdated?.name);
            return Some(Diagnostic::for_path(
                Rule::PatchNotApplied,
                path,
                message,
                SuggestedAction::ApplyPatches,
            ));
        }
        Expected::Patched(_) if outdated.is_none() => {
            return check_unwritable_copies(project, state);
        }
        Expected::Patched(_) => (
            Rule::PatchNotApplied,
            format!("the patch of {file} is not applied"),
            SuggestedAction::ApplyPatches,
        ),
    };
    let path = project.resolve_path(&format_patch_name(&state.stored_as));
    Some(Diagnostic::for_path(rule, path, message, action))
}

/// Reports a patch that is missing from copies which `apply` does not write.
fn check_unwritable_copies(project: &Project, state: &FileState) -> Option<Diagnostic> {
    let inaccessible = state.copies.iter().find_map(|copy| Some((copy, copy.get_access_error()?)));
    let (copy, reason, help) = match inaccessible {
        Some((copy, reason)) => (copy, reason, "Replace it with a regular file, or delete it."),
        // `modified-file` reports an edited copy.
        None if state.status() == PatchStatus::Applied || state.has_copy(&CopyState::Edited) => {
            return None;
        }
        None => (
            state.copies.first()?,
            "it was reformatted, or is from another release",
            "Run BMad's installer to restore it, and apply the patch again.",
        ),
    };
    let message = format!("cannot apply the patch of {} to this copy: {reason}", state.file);
    Some(Diagnostic::for_path(
        Rule::PatchNotApplied,
        project.resolve_path(&copy.name),
        message,
        help,
    ))
}
