//! `skilltailor patch list` and `patch remove`, and the other commands' view of patches.

mod layer;
mod save;

use std::{fs, path::Path};

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    patch_helpers::{
        NO_PATCHES, SECOND_WORKFLOW, WORKFLOW, WORKFLOW_PATCH, assert_file_contains,
        create_conflicting_project, create_patched_project, read_project_files, remove_second_tool,
    },
    save::helpers::get_history_path,
    support::{Sandbox, copy_tree},
};

#[test]
fn list_prints_skill_file_and_status() {
    let sandbox = create_patched_project();
    assert_snapshot!(sandbox.run("patch list"), @"applied      bmad-build/workflow.md  +1 -1");
    let expected = json!([{"skill": "bmad-build", "file": "workflow.md", "status": "applied"}]);
    assert_eq!(sandbox.run_ok("patch list --json").parse_json(), json!({"patches": expected}));
}

#[test]
fn remove_restores_shipped_bytes_and_prints_change() {
    let sandbox = create_patched_project();
    assert_snapshot!(sandbox.run("patch remove build"), @"
    bmad-build/workflow.md · Patch
      1. Do each of {workflow.activation_steps_prepend}.
    - 2. Keep {workflow.persistent_facts} in memory.
    + 2. Keep {workflow.persistent_facts} in mind.
      … 3 unchanged lines

    deleted _bmad/custom/patches/bmad-build/workflow.md.patch  [team]
    changed bmad-build/workflow.md in .claude and .cline
    ");
    assert_eq!(read_project_files(&sandbox), read_project_files(&Sandbox::with_manifests(&[])));
}

#[test]
fn remove_requires_force_to_discard_unsaved_edit() {
    let sandbox = create_patched_project();
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    sandbox.run_rejected("patch remove build").assert_stderr_contains("--force");
    sandbox.run_ok("patch remove build --force");
    assert_eq!(sandbox.list_problem_rules(), NO_PATCHES);
}

#[test]
fn remove_requires_force_without_shipped_text() {
    let sandbox = Sandbox::with_manifests(&[]);
    remove_second_tool(&sandbox);
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    sandbox.run_ok("patch save");
    sandbox.run_rejected("patch remove build");
    sandbox.run_ok("patch remove build --force");
    assert_eq!(sandbox.list_problem_rules(), ["modified-file"]);
}

#[test]
fn remove_of_conflicting_patch_keeps_new_release() {
    let sandbox = create_conflicting_project();
    sandbox.run_ok(&format!("patch remove {WORKFLOW_PATCH}"));
    assert_eq!(sandbox.list_patch_statuses(), NO_PATCHES);
    assert_file_contains(&sandbox, WORKFLOW, &["in view."]);
}

#[test]
fn undo_restores_patch_and_copies() {
    let sandbox = create_patched_project();
    let before = read_project_files(&sandbox);
    sandbox.run_ok("patch remove build");
    assert_snapshot!(sandbox.run("history"), @"
    2  just now       Remove the patch of bmad-build/workflow.md
    1  just now       Patch bmad-build/workflow.md
    ");
    sandbox.run_ok("undo");
    assert_eq!(read_project_files(&sandbox), before);
}

#[test]
fn undo_of_earlier_save_keeps_later_patch() {
    let sandbox = create_patched_project();
    sandbox.run_ok("remove planner --patch menu RM");
    sandbox.run_ok("undo 1");
    assert_eq!(sandbox.list_patch_statuses(), ["applied"]);
    assert_file_contains(&sandbox, SECOND_WORKFLOW, &["in mind."]);
}

#[test]
fn undo_keeps_later_edit_of_copy() {
    let sandbox = create_patched_project();
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    for command in ["undo", "undo 1"] {
        sandbox.run_rejected(command);
    }
    assert_file_contains(&sandbox, WORKFLOW, &["in memory.", "6. Rest."]);
}

#[test]
fn interrupted_save_is_completed_in_every_copy() {
    let sandbox = create_patched_project();
    let record = get_history_path(&sandbox, "00000001.json");
    fs::rename(&record, record.with_file_name("journal.json")).unwrap();
    sandbox.replace_in_file(SECOND_WORKFLOW, "in memory.", "in mind.");
    sandbox.run_ok("restore");
    assert_eq!(sandbox.list_patch_statuses(), ["applied"]);
}

#[test]
fn diff_and_find_include_patches() {
    let sandbox = create_patched_project();
    let patches = &sandbox.run_ok("diff --format json").parse_json()["patches"];
    assert_eq!(patches[0]["added"], json!(["2. Keep {workflow.persistent_facts} in memory."]));
    for command in ["find memory", "show build", "preview build"] {
        let report = sandbox.run_ok(&format!("{command} --json")).parse_json();
        assert_eq!(report["patches"][0]["file"], "workflow.md", "{command}");
    }
    assert_snapshot!(sandbox.run("find MEMORY --shipped"), @"
    bmad-build/workflow.md:2: 2. Keep {workflow.persistent_facts} in memory.
    bmad-party-mode/SKILL.md:13: …as {workflow.party_mode}, and take notes if {workflow.party_memory} is on.
    bmad-party-mode/customize.toml:20: party_memory = true
    bmad-party-mode/customize.toml:40: memory = false
    ");
}

#[test]
fn diff_against_predicts_conflict() {
    let (sandbox, other) = (create_patched_project(), Sandbox::with_manifests(&[]));
    other.install_release(|release| release.replace_in_file(WORKFLOW, "in mind.", "in view."));
    let other_root = other.root.to_str().unwrap();
    let output = sandbox.run_with_args(&["diff", "--against", other_root, "--format", "json"]);
    assert_eq!(output.parse_json()["effects"][0]["kind"], "patch-conflict");
}

#[test]
fn import_does_not_copy_patches() {
    let source = create_patched_project();
    source.run_ok(&format!(
        "add build --team persistent_facts file:{{project-root}}/{WORKFLOW_PATCH}"
    ));
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.run_with_args(&["import", source.root.to_str().unwrap(), "--team"]);
    assert!(sandbox.override_path("bmad-build.toml").exists());
    assert_eq!(sandbox.list_patch_statuses(), NO_PATCHES);
}

#[test]
fn patch_and_fork_of_format_1_are_applied() {
    let sandbox = Sandbox::with_manifests(&[]);
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/fixtures/patches-1");
    copy_tree(&fixture, &sandbox.override_path("patches"));
    sandbox.run_ok("apply");
    assert_file_contains(&sandbox, WORKFLOW, &["in memory."]);
    assert_file_contains(&sandbox, ".cline/skills/bmad-agent-scout/SKILL.md", &["Ask for Kit."]);
    assert_eq!(fs::read(sandbox.skill_directory("bmad-build/logo.bin")).unwrap(), b"\0\x01\xff");
}
