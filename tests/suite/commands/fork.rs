//! `skilltailor fork`.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    TEAM,
    patch_helpers::{
        NO_PATCHES, WORKFLOW, assert_file_contains, create_patched_project, read_project_files,
        remove_second_tool,
    },
    support::{Sandbox, write_file},
};

const FORK_PLANNER: &str = "fork planner bmad-agent-scout --name Kit";
const FORK_WORKFLOW: &str = ".claude/skills/bmad-hotfix/workflow.md";

/// Returns a project with `bmad-hotfix`, an unpatched fork of `bmad-build`.
fn create_forked_project() -> Sandbox {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.run_ok("fork build bmad-hotfix");
    sandbox
}

fn install_changed_workflow(sandbox: &Sandbox) {
    sandbox.install_release(|release| release.replace_in_file(WORKFLOW, "1. Do", "1. Run"));
}

#[test]
fn fork_of_agent_has_new_name_overrides_and_roster_entry() {
    let sandbox = Sandbox::with_manifests(&[(TEAM, "agent.persistent_facts = ['Quote euros.']\n")]);
    sandbox.run_ok(FORK_PLANNER);
    let entry_point = ".cline/skills/bmad-agent-scout/SKILL.md";
    assert_file_contains(&sandbox, entry_point, &["name: bmad-agent-scout", "Ask for Kit."]);
    let facts = sandbox.resolve_value("bmad-agent-scout", "/agent/persistent_facts");
    assert_eq!(facts, json!(["Quote euros."]));
    assert_eq!(sandbox.resolve_value("config", "/agents/bmad-agent-scout/name"), "Kit");
    assert_eq!(sandbox.list_problem_rules(), NO_PATCHES);
}

#[test]
fn fork_includes_patches_of_source() {
    let sandbox = create_patched_project();
    sandbox.run_ok("fork build bmad-hotfix");
    sandbox.run_ok("patch remove build");
    assert_file_contains(&sandbox, FORK_WORKFLOW, &["in memory."]);
    assert_snapshot!(sandbox.run("patch list"), @"
    applied      bmad-hotfix  fork of bmad-build
    applied      bmad-hotfix/workflow.md  +1 -1
    ");
}

#[test]
fn apply_rebuilds_missing_fork() {
    let sandbox = create_forked_project();
    let expected = read_project_files(&sandbox);
    fs::remove_dir_all(sandbox.skill_directory("bmad-hotfix")).unwrap();
    sandbox.run_ok("apply");
    assert_eq!(read_project_files(&sandbox), expected);
}

#[test]
fn fork_follows_new_release() {
    let sandbox = create_forked_project();
    sandbox.run_ok("replace hotfix --patch 'in mind.' 'in memory.'");
    install_changed_workflow(&sandbox);
    sandbox.run_ok("apply");
    assert_file_contains(&sandbox, FORK_WORKFLOW, &["1. Run", "in memory."]);
}

#[test]
fn edit_from_before_upgrade_is_merged_with_new_release() {
    let sandbox = create_forked_project();
    sandbox.append_to_file(FORK_WORKFLOW, "6. Rest.\n");
    install_changed_workflow(&sandbox);
    sandbox.run("apply").assert_exit_code(1);
    sandbox.run_ok("patch save");
    sandbox.append_to_file(FORK_WORKFLOW, "7. Stop.\n");
    sandbox.run_ok("patch save");
    assert_file_contains(&sandbox, FORK_WORKFLOW, &["1. Run", "6. Rest.\n7. Stop."]);
}

#[test]
fn edit_from_before_upgrade_without_base_is_saved_only_by_path() {
    let sandbox = create_forked_project();
    remove_second_tool(&sandbox);
    sandbox.append_to_file(FORK_WORKFLOW, "6. Rest.\n");
    install_changed_workflow(&sandbox);
    assert_snapshot!(sandbox.run_rejected("patch save"), @"
    ------- stderr -------
    note: nothing to change; no files were written
    skipped: .claude/skills/bmad-hotfix/workflow.md:1: this edit conflicts with BMad's update (a shipped text to merge with is not available)
    hint: Edit the conflicting lines in this file. Run `skilltailor patch save .claude/skills/bmad-hotfix/workflow.md` to keep it.
    [exit code: 1]
    ");
    sandbox.run_ok(&format!("patch save {FORK_WORKFLOW}"));
    assert_file_contains(&sandbox, FORK_WORKFLOW, &["1. Do", "6. Rest."]);
}

#[test]
fn fork_without_shipped_text_is_not_partly_built() {
    let sandbox = create_forked_project();
    remove_second_tool(&sandbox);
    fs::remove_dir_all(sandbox.skill_directory("bmad-hotfix")).unwrap();
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    assert_snapshot!(sandbox.run_rejected("apply"), @"
    ------- stderr -------
    note: nothing to change; no files were written
    skipped: _bmad/custom/patches/bmad-hotfix.fork:1: cannot build the fork bmad-hotfix: cannot find the shipped text of bmad-build/workflow.md in another copy, in git or in npm's cache
    hint: Run BMad's installer to restore the shipped files, and try again.
    [exit code: 1]
    ");
    assert!(!sandbox.skill_directory("bmad-hotfix").exists());
}

#[test]
fn patch_remove_deletes_fork_and_roster_entry() {
    let sandbox = Sandbox::with_manifests(&[]);
    let expected = read_project_files(&sandbox);
    sandbox.run_ok(FORK_PLANNER);
    sandbox.run_ok("remove kit --patch menu RM");
    sandbox.run_ok("patch remove bmad-agent-scout");
    assert_eq!(read_project_files(&sandbox), expected);
}

#[test]
fn invalid_source_or_name_is_rejected() {
    let sandbox = create_forked_project();
    for arguments in [
        "build Hotfix",
        "build ../hotfix",
        "build bmad-brief",
        "build bmad-quick-dev",
        "build bmad-other --name Kit",
        "planner bmad-other --name Tomas",
        "hotfix bmad-other",
    ] {
        sandbox.run_rejected(&format!("fork {arguments}"));
    }
    assert_snapshot!(sandbox.run_rejected("fork config bmad-other"), @"
    ------- stderr -------
    error: cannot patch `config`: an override can change every setting
    hint: Use the team layer or the user layer.
    [exit code: 1]
    ");
}

#[test]
fn legacy_agent_migrates_to_fork() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.run_ok(FORK_PLANNER);
    write_file(&sandbox.root.join("scout.agent.yaml"), "agent:\n  persona:\n    role: Scout\n");
    sandbox.run_ok("migrate scout.agent.yaml --to bmad-agent-scout");
    assert_eq!(sandbox.resolve_value("bmad-agent-scout", "/agent/role"), "Scout");
}

#[test]
fn migration_gives_fork_name_and_title_of_legacy_agent() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.run_ok("fork planner bmad-agent-scout");
    let yaml = "agent:\n  metadata:\n    name: Ranger\n    title: Risk Scout\n";
    write_file(&sandbox.root.join("scout.agent.yaml"), yaml);
    sandbox.run_ok("migrate scout.agent.yaml --to bmad-agent-scout --team");
    for (field, expected) in [("name", "Ranger"), ("title", "Risk Scout")] {
        assert_eq!(sandbox.resolve_value("bmad-agent-scout", &format!("/agent/{field}")), expected);
        let pointer = format!("/agents/bmad-agent-scout/{field}");
        assert_eq!(sandbox.resolve_value("config", &pointer), expected);
    }
}

#[test]
fn fork_and_rename_print_no_roster_scope() {
    let sandbox = Sandbox::with_manifests(&[]);
    for command_line in [FORK_PLANNER, "set planner --patch name Greta"] {
        let stdout = sandbox.run_ok(command_line).stdout;
        assert!(!stdout.contains("not to the agent itself"), "{stdout}");
    }
    sandbox.run_ok("show planner name").assert_stdout_contains("saved as a patch");
}

#[test]
fn check_does_not_claim_that_installer_reverts_edit_of_fork() {
    let sandbox = create_forked_project();
    sandbox.append_to_file(FORK_WORKFLOW, "6. Rest.\n");
    sandbox.append_to_file(".claude/skills/bmad-hotfix/customize.toml", "# A comment.\n");
    let problems = sandbox.list_problems();
    assert_eq!(problems.len(), 2, "{problems:?}");
    for problem in problems {
        assert!(problem["message"].as_str().unwrap().starts_with("a fork is rebuilt"), "{problem}");
    }
}

#[test]
fn renaming_fork_updates_its_roster_entry_on_bmad_7() {
    let sandbox = Sandbox::v7_with_overrides(&[]);
    sandbox.run_ok("fork pm bmad-agent-scout --name Kit");
    sandbox.run_ok("set scout --patch name Greta");
    assert_eq!(sandbox.resolve_value("config", "/agents/bmad-agent-scout/name"), "Greta");
}
