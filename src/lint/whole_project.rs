//! Runs every rule on a project.

use std::{collections::BTreeSet, sync::Arc};

use super::{
    checker::check_target,
    diagnostic::Diagnostic,
    fix::remove_failing_fixes,
    installed_files::check_installed_files,
    rule::Rule,
    rules::{
        broken_install, bypassed_override, config_mismatch, copies_differ, interrupted_save,
        large_context, legacy_file, lost_file, merge_conflict, not_loaded, orphaned_file,
        personal_file_shared, points_at_personal, runtime_missing, secret, team_file_ignored,
        unreadable,
    },
    shared_files::check_shared_files,
};
use crate::{
    analysis::build_glob_prefetch,
    bmad::{Layer, LayerStack, OverrideId, OverrideLayer, SourceFile, Target},
    document::FileContent,
    fs::{GlobMode, display_path, run_with_prefetch},
    legacy::load_legacy_files,
    privacy::get_visibilities,
    project::{
        Project, build_git_prefetch, is_probable_override, list_overriding_layers,
        list_user_pack_files,
    },
};

/// Returns the diagnostics of every rule, sorted by file and position. A diagnostic has a fix only
/// if that fix succeeds in a dry run.
pub fn check_project(project: &Project) -> Vec<Diagnostic> {
    check_project_ignoring(project, &[])
}

/// Like [`check_project`], without the diagnostics and fixes of `ignored_rules`.
pub fn check_project_ignoring(project: &Project, ignored_rules: &[Rule]) -> Vec<Diagnostic> {
    let mut diagnostics = run_with_prefetch(build_git_prefetch(project), || {
        run_with_prefetch(build_glob_prefetch(project), || run_all_rules(project))
    });
    diagnostics.retain(|diagnostic| {
        !ignored_rules.contains(&diagnostic.rule) && !diagnostic.is_suppressed()
    });
    diagnostics.sort_by(|a, b| (&a.file.path, a.span.start).cmp(&(&b.file.path, b.span.start)));
    diagnostics.dedup_by(|a, b| {
        (&a.file.path, &a.span, &a.message) == (&b.file.path, &b.span, &b.message)
    });
    remove_failing_fixes(project, &mut diagnostics, ignored_rules);
    diagnostics
}

/// Returns whether a skill that can read overrides is installed.
pub(super) fn has_customizable_skills(project: &Project) -> bool {
    let install = &project.install;
    install.customizable_skills().next().is_some() && install.release().reads_overrides()
}

fn run_all_rules(project: &Project) -> Vec<Diagnostic> {
    let targets = list_targets_to_check(project);
    // The rules that need neither git nor a glob run first, while those results are prefetched.
    let mut diagnostics = check_installed_files(project);
    for target in &targets {
        let stack = project.get_stack(target);
        diagnostics.extend(check_target(project, &stack, GlobMode::GlobsOnly));
        diagnostics.extend(check_target_loading(project, &stack));
    }
    diagnostics.extend(check_installer_settings(project));
    for target in &targets {
        let stack = project.get_stack(target);
        for layer in OverrideLayer::ALL {
            diagnostics.extend(merge_conflict::check_modify_delete(project, &stack, layer));
        }
    }
    diagnostics.extend(check_shared_files(project));
    diagnostics.extend(check_git_visibility(project));
    diagnostics.extend(unreadable::check_pack_records(project));
    match interrupted_save::check_save_completed(project) {
        Some(diagnostic) => diagnostics.push(diagnostic),
        None => diagnostics.extend(lost_file::check_lost_files(project)),
    }
    diagnostics.extend(points_at_personal::check_team_symlinks(project));
    if has_customizable_skills(project) {
        diagnostics.extend(check_unused_files(project));
    }
    diagnostics.extend(runtime_missing::check_runtime_installed(project));
    // This rule must run last, because it reports the failed reads of all other rules.
    diagnostics.extend(unreadable::check_read_failures(project, &diagnostics));
    diagnostics
}

/// Returns the targets that have an override file. If no skills are installed, the name and content
/// of a file decide whether it is an override.
fn list_targets_to_check(project: &Project) -> BTreeSet<Target> {
    let has_skills = has_customizable_skills(project);
    let overrides = project.list_file_names().into_iter().filter_map(OverrideId::from_file_name);
    let mut targets: BTreeSet<Target> = overrides.map(|id| id.target).collect();
    targets.retain(|target| {
        if has_skills {
            project.install.is_target(target)
        } else {
            is_probable_override(project, target)
        }
    });
    targets
}

/// Checks whether the installed skill loads the overrides of `stack`, and how many tokens they add.
fn check_target_loading(project: &Project, stack: &LayerStack) -> Vec<Diagnostic> {
    let layers = list_overriding_layers(project, stack.target());
    let Some(&first_layer) = layers.first() else { return Vec::new() };
    let mut diagnostics = broken_install::check_required_files(project, stack);
    let mut not_loaded_diagnostics = Vec::new();
    if diagnostics.is_empty() {
        not_loaded_diagnostics = not_loaded::check_overrides_loaded(project, stack, &layers);
    }
    if not_loaded_diagnostics.is_empty() {
        diagnostics.extend(large_context::check_token_count(project, stack));
    }
    diagnostics.extend(not_loaded_diagnostics);
    let file = stack.file(first_layer);
    diagnostics.extend(copies_differ::check_home_copies(project, stack.target(), file));
    diagnostics.extend(not_loaded::check_coding_tool_copies(project, stack.target(), file));
    diagnostics.into_iter().map(|diagnostic| diagnostic.with_target(stack.target())).collect()
}

fn check_installer_settings(project: &Project) -> Vec<Diagnostic> {
    let install = &project.install;
    let is_config_valid =
        project.get_stack(&Target::Config).files().all(|file| file.parsed().is_ok());
    if !is_config_valid || !install.release().reads_overrides() {
        return Vec::new();
    }
    let mut diagnostics = config_mismatch::check_settings_match(project);
    diagnostics.extend(personal_file_shared::check_exposed_settings(project));
    if !install.options.is_team_only && install.has_runtime() && install.layout.has_manifests {
        diagnostics.extend(broken_install::check_required_settings(project));
        diagnostics.extend(broken_install::check_config_yaml_files(project));
    }
    diagnostics
}

/// Checks that git shares the team files, and does not share the user files.
fn check_git_visibility(project: &Project) -> Vec<Diagnostic> {
    let mut files: Vec<Arc<SourceFile>> = Vec::new();
    for name in project.list_file_names() {
        if OverrideId::from_file_name(name).is_some() {
            files.push(project.get_file(name));
        }
    }
    for name in list_user_pack_files(project) {
        let path = project.override_path().join(name);
        files.push(Arc::new(SourceFile::new(path, Layer::User, FileContent::Missing)));
    }
    // A file that exists only in the draft has no git status, and saving it adds the ignore rule.
    files.retain(|file| project.fs().exists(&file.path));
    let file_refs: Vec<&SourceFile> = files.iter().map(Arc::as_ref).collect();
    let mut diagnostics = Vec::new();
    for (file, visibility) in files.iter().zip(get_visibilities(project, &file_refs)) {
        let diagnostic =
            personal_file_shared::check_user_file_not_shared(project, file, &visibility)
                .or_else(|| team_file_ignored::check_team_file_not_ignored(file, &visibility));
        if let Some(diagnostic) = diagnostic {
            let name = display_path(project.override_path(), &file.path);
            let target = OverrideId::from_file_name(&name).map(|id| id.target);
            diagnostics.push(Diagnostic { target, ..diagnostic });
        }
    }
    diagnostics
}

/// Checks for override files that the current skills bypass or no longer read.
fn check_unused_files(project: &Project) -> Vec<Diagnostic> {
    let mut diagnostics = bypassed_override::check_bypassed_overrides(project);
    for name in orphaned_file::find_orphaned_files(project) {
        diagnostics.push(orphaned_file::diagnose_orphaned_file(project, name));
        // Git shares a team file even if no skill reads it.
        if !name.contains(".user") {
            diagnostics.extend(secret::check_file_secrets(&project.get_file(name)));
        }
    }
    for file in load_legacy_files(project) {
        diagnostics.extend(legacy_file::check_legacy_file(project, &Arc::new(file)));
    }
    diagnostics
}
