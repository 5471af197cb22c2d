//! Patches with git's history, symlinks, and Unix file names and modes.

use std::{fs, os::unix::fs::PermissionsExt};

use insta::assert_snapshot;

use super::commit_all;
use crate::{
    patch_helpers::{
        NO_PATCHES, SECOND_WORKFLOW, WORKFLOW, WORKFLOW_PATCH, assert_file_contains,
        create_patched_project, remove_second_tool,
    },
    support::{Sandbox, create_symlink, read_directory_files, write_file},
};

/// Returns a project with a committed patch, whose skills git ignores.
fn create_project_with_ignored_skills() -> Sandbox {
    let sandbox = create_patched_project().with_git();
    write_file(&sandbox.root.join(".gitignore"), ".claude\n.cline\n");
    commit_all(&sandbox);
    sandbox
}

/// Commits a second change to the patch without changing the copies, as a pull does.
fn pull_changed_patch(sandbox: &Sandbox) {
    sandbox.run_ok("replace build --patch 'Go on' 'Carry on'");
    commit_all(sandbox);
    for path in [WORKFLOW, SECOND_WORKFLOW] {
        sandbox.replace_in_file(path, "Carry on", "Go on");
    }
}

#[test]
fn base_is_found_in_history() {
    let sandbox = Sandbox::with_manifests(&[]).with_git();
    remove_second_tool(&sandbox);
    commit_all(&sandbox);
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    commit_all(&sandbox);
    sandbox.run_ok("patch save");
    assert_file_contains(&sandbox, WORKFLOW_PATCH, &["base: stored"]);
}

#[test]
fn pulled_patch_replaces_its_earlier_version() {
    let sandbox = create_project_with_ignored_skills();
    pull_changed_patch(&sandbox);
    assert_eq!(sandbox.list_problem_rules(), ["patch-not-applied"]);
    sandbox.run_ok("apply");
    assert_file_contains(&sandbox, WORKFLOW, &["in memory.", "Carry on"]);
}

#[test]
fn edit_of_earlier_version_keeps_pulled_change() {
    let sandbox = create_project_with_ignored_skills();
    pull_changed_patch(&sandbox);
    remove_second_tool(&sandbox);
    sandbox.replace_in_file(WORKFLOW, "Speak", "Say it in");
    sandbox.run_ok("patch save");
    assert_file_contains(&sandbox, WORKFLOW, &["in memory.", "Carry on", "Say it in"]);
}

#[test]
fn pulled_deletion_of_patch_restores_shipped_text() {
    let sandbox = create_project_with_ignored_skills();
    sandbox.run_git(&format!("rm -q {WORKFLOW_PATCH}"));
    commit_all(&sandbox);
    assert_eq!(sandbox.list_problem_rules(), ["patch-not-applied"]);
    sandbox.run_ok("apply");
    assert_file_contains(&sandbox, WORKFLOW, &["in mind."]);
}

#[test]
fn apply_follows_stash_and_branch_switch() {
    let sandbox = create_project_with_ignored_skills();
    sandbox.run_ok("replace build --patch 'Go on' 'Carry on'");
    sandbox.run_git("stash -q");
    sandbox.run_ok("apply");
    assert_file_contains(&sandbox, WORKFLOW, &["Go on"]);
    sandbox.run_git("stash branch experiment");
    sandbox.run_ok("apply");
    assert_file_contains(&sandbox, WORKFLOW, &["Carry on"]);
}

#[test]
fn restore_recovers_cleaned_patch() {
    let sandbox = Sandbox::with_manifests(&[]).with_git();
    commit_all(&sandbox);
    sandbox.run_ok("replace build --patch 'in mind.' 'in memory.'");
    sandbox.run_git("checkout -q .");
    sandbox.run_git("clean -fdq");
    sandbox.run_ok("restore --team");
    sandbox.run_ok("apply");
    assert_file_contains(&sandbox, WORKFLOW, &["in memory."]);
}

#[test]
fn diff_base_reports_only_change_of_patch() {
    let sandbox = create_project_with_ignored_skills();
    sandbox.run_ok("replace build --patch 'Go on' 'Carry on'");
    assert_snapshot!(sandbox.run("diff --base HEAD"), @"
    1 patch changed. Tokens on activation: no change.

    == Patches ==

    bmad-build/workflow.md (patch)
      … 4 unchanged lines
    - 5. Go on with [[bmad-snapshot:make.md]].
    + 5. Carry on with [[bmad-snapshot:make.md]].
    ");
}

#[test]
fn added_script_is_executable_in_every_copy() {
    let sandbox = Sandbox::with_manifests(&[]);
    let script = sandbox.skill_directory("bmad-build/run.sh");
    write_file(&script, "#!/bin/sh\n");
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.run_ok("patch save");
    sandbox.install_release(|_| {});
    sandbox.run_ok("apply");
    assert_ne!(fs::metadata(&script).unwrap().permissions().mode() & 0o100, 0);
}

#[test]
fn file_with_unportable_name_is_reported() {
    let sandbox = Sandbox::with_manifests(&[]);
    write_file(&sandbox.skill_directory("bmad-build/a:b.md"), "Local.");
    assert_snapshot!(sandbox.run_rejected("patch save"), @"
    ------- stderr -------
    note: nothing to change; no files were written
    skipped: .claude/skills/bmad-build/a:b.md:1: cannot save this file: its path is not valid on every platform, or leaves the skill
    hint: Rename the file, or move it out of the skill.
    [exit code: 1]
    ");
}

#[test]
fn symlink_to_other_copy_is_patched_once() {
    for (path, target) in [
        (".cline/skills", ".claude/skills"),
        (".cline/skills/bmad-build", ".claude/skills/bmad-build"),
        (SECOND_WORKFLOW, WORKFLOW),
    ] {
        let sandbox = Sandbox::with_manifests(&[]);
        let link = sandbox.root.join(path);
        fs::rename(&link, sandbox.home.join("moved")).unwrap();
        create_symlink(sandbox.root.join(target), &link);
        sandbox.run_ok("replace build --patch 'in mind.' 'in memory.'");
        assert!(link.is_symlink(), "{path}");
        assert_eq!(sandbox.list_problem_rules(), NO_PATCHES, "{path}");
    }
}

#[test]
fn symlink_out_of_project_is_not_written_through() {
    for path in [".cline/skills", ".cline/skills/bmad-build", SECOND_WORKFLOW] {
        let sandbox = create_patched_project().with_git();
        sandbox.install_release(|_| {});
        let (link, outside) = (sandbox.root.join(path), sandbox.home.join("outside"));
        fs::rename(&link, &outside).unwrap();
        create_symlink(&outside, &link);
        let before = read_directory_files(&outside);
        sandbox.run("apply --follow-links");
        assert_file_contains(&sandbox, WORKFLOW, &["in memory."]);
        assert_eq!(read_directory_files(&outside), before, "{path}");
    }
}

#[test]
fn check_names_symlink_that_prevents_patch() {
    let sandbox = create_patched_project().with_git();
    sandbox.install_release(|_| {});
    let (link, outside) = (sandbox.root.join(SECOND_WORKFLOW), sandbox.home.join("outside"));
    fs::rename(&link, &outside).unwrap();
    create_symlink(&outside, &link);
    sandbox.run("apply").assert_exit_code(1);
    assert_snapshot!(sandbox.run("check"), @"
    warning[patch-not-applied]: cannot apply the patch of bmad-build/workflow.md to this copy: its path contains a symlink
    --> .cline/skills/bmad-build/workflow.md
     = help: Replace it with a regular file, or delete it.

    ------- stderr -------
    Found 1 warning.
    [exit code: 1]
    ");
}
