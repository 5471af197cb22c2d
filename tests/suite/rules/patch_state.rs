//! `patch-not-applied` and `patch-conflict`, and invalid stored patches.

use std::fs;

use insta::assert_snapshot;

use super::{assert_no_problems, assert_unfixable, format_diagnostic, get_only_problem};
use crate::{
    patch_helpers::{WORKFLOW, WORKFLOW_PATCH, create_conflicting_project, create_patched_project},
    support::Sandbox,
};

#[test]
fn applied_patches_are_not_reported() {
    let sandbox = create_patched_project();
    sandbox.run_ok("remove planner --patch menu RM");
    assert_no_problems(&sandbox);
}

#[test]
fn unapplied_patch_is_reported_and_not_fixed() {
    let sandbox = create_patched_project();
    sandbox.install_release(|_| {});
    assert_snapshot!(format_diagnostic(&get_only_problem(&sandbox, "patch-not-applied")), @"
    the patch of bmad-build/workflow.md is not applied
    help: Run `skilltailor apply` to update the installed files.
    ");
    assert_unfixable(&sandbox, "patch-not-applied");
}

#[test]
fn conflict_is_reported() {
    let sandbox = create_conflicting_project();
    assert_snapshot!(format_diagnostic(&get_only_problem(&sandbox, "patch-conflict")), @"
    the patch of bmad-build/workflow.md conflicts with this release, so it is not applied
    help: Edit the conflicting lines, and run `skilltailor patch save .claude/skills/bmad-build/workflow.md`. Or resolve it in the wizard.
    ");
}

#[test]
fn patch_of_removed_file_is_orphaned() {
    let sandbox = Sandbox::with_manifests(&[]);
    let template = "bmad-roadmap/assets/roadmap-template.md";
    sandbox.run_ok("replace roadmap --patch '# ' '# Our '");
    sandbox.install_release(|release| fs::remove_file(release.skill_directory(template)).unwrap());
    assert_eq!(sandbox.list_patch_statuses(), ["orphaned"]);
    assert_snapshot!(format_diagnostic(&get_only_problem(&sandbox, "patch-conflict")), @"
    cannot apply the patch: BMad no longer ships bmad-roadmap/assets/roadmap-template.md
    help: Run `skilltailor patch remove bmad-roadmap/assets/roadmap-template.md` to delete it.
    ");
}

#[test]
fn unbuilt_fork_is_one_warning() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.run_ok("fork build bmad-hotfix");
    fs::remove_dir_all(sandbox.skill_directory("bmad-hotfix")).unwrap();
    assert_snapshot!(format_diagnostic(&get_only_problem(&sandbox, "patch-not-applied")), @"
    the fork bmad-hotfix is not built, or is older than its source
    help: Run `skilltailor apply` to update the installed files.
    ");
}

#[test]
fn hint_for_unsaved_edit_omits_patched_files() {
    let sandbox = create_patched_project();
    sandbox.run_ok("remove planner --patch menu RM");
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    assert_snapshot!(format_diagnostic(&get_only_problem(&sandbox, "modified-file")), @"
    the next run of BMad's installer reverts 1 modified file: edited .claude/skills/bmad-build/workflow.md
    help: To restore BMad's files, run `npx bmad-method@6.12.0 install --directory . --yes`. That erases the local changes in .claude/skills/bmad-build/workflow.md. The installer also reverts patches, and settings in `config.yaml`. Run `skilltailor patch save` to keep the edits.
    ");
}

#[test]
fn patch_of_newer_format_is_syntax_error() {
    let sandbox = create_patched_project();
    sandbox.install_release(|_| {});
    sandbox.replace_in_file(WORKFLOW_PATCH, "skilltailor-patch: 1", "skilltailor-patch: 2");
    assert_snapshot!(format_diagnostic(&get_only_problem(&sandbox, "syntax")), @"
    cannot load this file: format 2 needs a newer skilltailor
    help: Restore the file from git, or delete it.
    ");
}
