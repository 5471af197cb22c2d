//! `skilltailor patch save`.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    PLANNER, TEAM,
    patch_helpers::{
        NO_PATCHES, PLANNER_DEFAULTS, SECOND_WORKFLOW, WORKFLOW, WORKFLOW_PATCH,
        assert_file_contains, create_conflicting_project, create_patched_project,
        remove_second_tool,
    },
    support::{BINARY, CommandOutput, Sandbox, read_directory_files, write_file},
};

#[test]
fn edit_of_one_copy_is_stored_and_written_to_other_copy() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    assert_snapshot!(sandbox.run("patch save"), @"
    bmad-build/workflow.md · Patch
      … 5 unchanged lines
    + 6. Rest.

    created _bmad/custom/patches/bmad-build/workflow.md.patch  [team, no git repository]
    changed bmad-build/workflow.md in .cline
    ");
    assert_snapshot!(sandbox.read_file(WORKFLOW_PATCH), @"
    skilltailor-patch: 1
    base: stored 192b5c1103281f8b8cf6239b7ae499451479764f974bd50cdfeba61544f2aae1
    --- a/bmad-build/workflow.md
    +++ b/bmad-build/workflow.md
    @@ -3,3 +3,4 @@
     3. Do each of {workflow.activation_steps_append}.
     4. Speak {{.communication_language}}. Read the plans in {{.planning_artifacts}}, and write {spec_file} in {{.implementation_artifacts}}.
     5. Go on with [[bmad-snapshot:make.md]].
    +6. Rest.
    # The base of this patch follows. Do not edit it.
    # 1. Do each of {workflow.activation_steps_prepend}.
    # 2. Keep {workflow.persistent_facts} in mind.
    # 3. Do each of {workflow.activation_steps_append}.
    # 4. Speak {{.communication_language}}. Read the plans in {{.planning_artifacts}}, and write {spec_file} in {{.implementation_artifacts}}.
    # 5. Go on with [[bmad-snapshot:make.md]].
    ");
    assert_eq!(sandbox.read_file(SECOND_WORKFLOW), sandbox.read_file(WORKFLOW));
}

#[test]
fn added_deleted_and_binary_files_and_scripts_survive_reinstall() {
    let sandbox = Sandbox::with_manifests(&[]);
    write_file(&sandbox.skill_directory("bmad-brief/notes/new.md"), "No final newline");
    write_file(&sandbox.skill_directory("bmad-brief/logo.bin"), b"\0\r\n\xff");
    fs::remove_file(sandbox.skill_directory("bmad-roadmap/assets/roadmap-template.md")).unwrap();
    sandbox.append_to_file("_bmad/scripts/resolve_config.py", "# Local.\n");
    let expected = read_directory_files(&sandbox.skill_directory(""));
    sandbox.run_ok("patch save");
    sandbox.install_release(|_| {});
    sandbox.run_ok("apply");
    assert_eq!(read_directory_files(&sandbox.root.join(".cline/skills")), expected);
    assert_file_contains(&sandbox, "_bmad/scripts/resolve_config.py", &["# Local."]);
}

#[test]
fn each_copy_keeps_its_line_endings() {
    let sandbox = Sandbox::with_manifests(&[]);
    let expected = sandbox.read_file(WORKFLOW) + "6. Rest.\n";
    write_file(&sandbox.root.join(WORKFLOW), expected.replace('\n', "\r\n"));
    sandbox.run_ok("patch save");
    assert_eq!(sandbox.read_file(WORKFLOW), expected.replace('\n', "\r\n"));
    assert_eq!(sandbox.read_file(SECOND_WORKFLOW), expected);
}

#[test]
fn appended_default_entry_becomes_team_override() {
    let sandbox = Sandbox::with_manifests(&[]);
    let shipped = sandbox.read_file(PLANNER_DEFAULTS);
    sandbox.replace_in_file(PLANNER_DEFAULTS, "facts = []", "facts = ['We host in the EU.']");
    sandbox.run_ok("patch save");
    assert!(sandbox.read_override(TEAM).contains("We host in the EU."));
    assert_eq!(sandbox.read_file(PLANNER_DEFAULTS), shipped);
    assert_eq!(sandbox.list_patch_statuses(), NO_PATCHES);
}

#[test]
fn edit_of_defaults_is_split_into_override_and_patch() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.replace_in_file(PLANNER_DEFAULTS, "A date without a scope is a wish.", "Ship weekly.");
    sandbox.run_ok("patch save");
    let expected = json!(["Start from a problem that someone has.", "Ship weekly."]);
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/principles"), expected);
    assert!(sandbox.read_override(TEAM).contains("Ship weekly."));
    assert_eq!(sandbox.list_patch_statuses(), ["applied"]);
}

#[test]
fn edited_template_becomes_team_template() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.append_to_file(".claude/skills/bmad-brief/assets/brief-template.md", "## Risks\n");
    sandbox.run_ok("patch save");
    assert!(sandbox.read_override("bmad-brief-brief-template.md").ends_with("## Risks\n"));
    assert_eq!(sandbox.list_patch_statuses(), NO_PATCHES);
}

#[test]
fn independent_edits_of_two_copies_are_merged() {
    let sandbox = create_patched_project();
    sandbox.replace_in_file(WORKFLOW, "Speak", "Say it in");
    sandbox.replace_in_file(SECOND_WORKFLOW, "Read the plans", "Skim the plans");
    sandbox.run_ok("patch save");
    assert_file_contains(&sandbox, WORKFLOW, &["in memory.", "Say it in", "Skim the plans"]);
}

#[test]
fn conflicting_edits_of_two_copies_are_reported_and_kept() {
    let sandbox = create_patched_project();
    sandbox.replace_in_file(WORKFLOW, "Go on", "Continue on");
    sandbox.replace_in_file(SECOND_WORKFLOW, "Go on", "Carry on");
    assert_snapshot!(sandbox.run_rejected("patch save"), @"
    ------- stderr -------
    note: nothing to change; no files were written
    skipped: .cline/skills/bmad-build/workflow.md:5: this edit conflicts with the edit of .claude/skills/bmad-build/workflow.md
      base    5. Go on with [[bmad-snapshot:make.md]].
      yours   5. Carry on with [[bmad-snapshot:make.md]].
      theirs  5. Continue on with [[bmad-snapshot:make.md]].
    hint: Edit the conflicting lines in this file. Run `skilltailor patch save .cline/skills/bmad-build/workflow.md` to keep it.
    [exit code: 1]
    ");
    sandbox.run(&format!("patch save {SECOND_WORKFLOW}")).assert_exit_code(1);
    assert_file_contains(&sandbox, WORKFLOW_PATCH, &["Carry on"]);
    assert_file_contains(&sandbox, WORKFLOW, &["Continue on"]);
}

#[test]
fn second_edit_of_patched_word_replaces_patch() {
    let sandbox = create_patched_project();
    remove_second_tool(&sandbox);
    sandbox.replace_in_file(WORKFLOW, "in memory.", "in view.");
    sandbox.run_ok("patch save");
    assert_file_contains(&sandbox, WORKFLOW_PATCH, &["in view."]);
}

#[test]
fn edit_may_revert_one_change_of_patch() {
    let sandbox = create_patched_project();
    sandbox.run_ok("replace build --patch 'Go on' 'When all of that is done, continue'");
    sandbox.replace_in_file(WORKFLOW, "When all of that is done, continue", "Go on");
    sandbox.run_ok("patch save");
    assert_file_contains(&sandbox, SECOND_WORKFLOW, &["in memory.", "5. Go on"]);
}

#[test]
fn edit_next_to_unapplied_patch_keeps_patch() {
    let sandbox = create_patched_project();
    remove_second_tool(&sandbox);
    sandbox.install_release(|_| {});
    sandbox.replace_in_file(WORKFLOW, "3. Do each", "3. Perform each");
    sandbox.run_ok("patch save");
    assert_file_contains(&sandbox, WORKFLOW, &["in memory.", "3. Perform each"]);
}

#[test]
fn edit_that_apply_skipped_keeps_patch() {
    let sandbox = create_patched_project();
    sandbox.install_release(|_| {});
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    sandbox.run("apply").assert_exit_code(1);
    sandbox.run_ok(&format!("patch save {WORKFLOW}"));
    assert_file_contains(&sandbox, SECOND_WORKFLOW, &["in memory.", "6. Rest."]);
}

#[test]
fn edit_of_any_copy_resolves_conflict() {
    let sandbox = create_conflicting_project();
    sandbox.replace_in_file(SECOND_WORKFLOW, "in view.", "in view and in memory.");
    sandbox.run_ok(&format!("patch save {WORKFLOW}"));
    assert_file_contains(&sandbox, WORKFLOW, &["in view and in memory."]);
    assert_eq!(sandbox.list_patch_statuses(), ["applied"]);
}

#[test]
fn resolving_one_of_two_conflicts_quotes_dropped_change() {
    let sandbox = create_patched_project();
    sandbox.run_ok("replace build --patch 'Go on' 'Carry on'");
    sandbox.install_release(|release| {
        release.replace_in_file(WORKFLOW, "in mind.", "in view.");
        release.replace_in_file(WORKFLOW, "Go on", "Move on");
    });
    sandbox.replace_in_file(WORKFLOW, "in view.", "in view and in memory.");
    sandbox.run_rejected("patch save");
    assert_snapshot!(sandbox.run_ok(&format!("patch save {WORKFLOW}")).stderr, @"note: .claude/skills/bmad-build/workflow.md:5 still has BMad's text, so the patch no longer changes it to “5. Carry on with [[bmad-snapshot:make.md]].”");
}

/// Returns a project with one coding tool, and an applied patch of [`WORKFLOW`] that has no base.
fn create_patch_without_base() -> Sandbox {
    let sandbox = Sandbox::with_manifests(&[]);
    remove_second_tool(&sandbox);
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    sandbox.run_ok("patch save");
    sandbox
}

#[test]
fn edit_does_not_replace_unapplied_patch_without_base() {
    let sandbox = create_patch_without_base();
    sandbox.install_release(|_| {});
    sandbox.append_to_file(WORKFLOW, "7. Report.\n");
    sandbox.run_rejected("patch save");
    sandbox.run_rejected(&format!("patch save {WORKFLOW}")).assert_stderr_contains("6. Rest.");
    assert_file_contains(&sandbox, WORKFLOW_PATCH, &["6. Rest."]);

    sandbox.replace_in_file(WORKFLOW, "7. Report.", "6. Rest.\n7. Report.");
    sandbox.run_ok("patch save");
    assert_file_contains(&sandbox, WORKFLOW_PATCH, &["6. Rest.", "7. Report."]);
}

#[test]
fn unedited_copy_does_not_replace_whole_conflicting_patch() {
    let sandbox = create_patch_without_base();
    sandbox.install_release(|release| release.replace_in_file(WORKFLOW, "1. Do", "1. Run"));
    sandbox.run_rejected(&format!("patch save {WORKFLOW}")).assert_stderr_contains("has no edit");
    assert_file_contains(&sandbox, WORKFLOW_PATCH, &["6. Rest."]);
}

#[test]
fn conflict_marker_is_not_saved() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.append_to_file(WORKFLOW, "<<<<<<< ours\nA\n=======\nB\n>>>>>>> theirs\n");
    sandbox.run_rejected("patch save");
}

#[test]
fn edit_that_halts_skill_is_reported_and_other_edits_are_saved() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.replace_in_file(SECOND_WORKFLOW, "make.md", "gone.md");
    sandbox.append_to_file(".claude/skills/bmad-brief/SKILL.md", "Be brief.\n");
    let report = sandbox.run("patch save --json").assert_exit_code(1).parse_json();
    assert_eq!(report["left"][0]["file"], SECOND_WORKFLOW);
    assert_eq!(sandbox.list_patch_statuses(), ["applied"]);
}

#[test]
fn base_is_found_in_npx_cache() {
    let sandbox = Sandbox::with_manifests(&[]);
    remove_second_tool(&sandbox);
    let cache = sandbox.home.join("npm");
    let package = cache.join("_npx/0a1b/node_modules/bmad-method");
    write_file(&package.join("src/bmad-build/workflow.md"), sandbox.read_file(WORKFLOW));
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    let mut command = sandbox.create_command(BINARY);
    CommandOutput::capture(command.env("npm_config_cache", cache).args(["patch", "save"]))
        .assert_exit_code(0);
    assert_file_contains(&sandbox, WORKFLOW_PATCH, &["base: stored"]);
}

#[test]
fn reformatted_copy_is_saved_only_by_path_and_keeps_patch() {
    let sandbox = create_patched_project();
    sandbox.replace_in_file(SECOND_WORKFLOW, "in memory.", "in mind.");
    for path in read_directory_files(&sandbox.root.join(".cline/skills")).keys() {
        sandbox.append_to_file(&format!(".cline/skills/{path}"), "# Formatted.\n");
    }
    assert_eq!(sandbox.run_ok("patch save --json").parse_json()["files"], json!([]));
    sandbox.run_ok(&format!("patch save {SECOND_WORKFLOW}"));
    assert_file_contains(&sandbox, WORKFLOW, &["in memory.", "# Formatted."]);
}

#[test]
fn edit_without_manifest_is_rejected() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    assert_snapshot!(sandbox.run_rejected(&format!("patch save {WORKFLOW}")), @"
    ------- stderr -------
    error: edits of installed files cannot be detected, because no file manifest lists them
    hint: Revert the edit. Use `--patch` to change the shipped file instead.
    [exit code: 1]
    ");
}
