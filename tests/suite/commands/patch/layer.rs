//! `--patch` as the layer of an edit.

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    PLANNER,
    patch_helpers::{
        NO_PATCHES, PLANNER_DEFAULTS, WORKFLOW, assert_file_contains, create_conflicting_project,
        read_project_files,
    },
    support::{Sandbox, examples::create_fake_token},
};

#[test]
fn removing_every_default_entry_keeps_empty_array() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.run_ok("remove planner --patch menu BR RM");
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/menu"), json!([]));
    assert_eq!(sandbox.list_problem_rules(), NO_PATCHES);
}

#[test]
fn rename_changes_text_defaults_and_roster_until_removed() {
    let sandbox = Sandbox::with_manifests(&[]);
    let roster_name = "/agents/bmad-agent-planner/name";
    sandbox.run_ok("set planner --patch name Greta");
    assert_file_contains(&sandbox, PLANNER_DEFAULTS, &["name = \"Greta\""]);
    assert_file_contains(&sandbox, ".cline/skills/bmad-agent-planner/SKILL.md", &["for Greta."]);
    assert_eq!(sandbox.resolve_value("config", roster_name), "Greta");
    sandbox.run_ok("patch remove greta");
    assert_eq!(sandbox.resolve_value("config", roster_name), "Noor");
}

#[test]
fn rename_rejects_name_of_other_agent_and_unquotable_name() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.run_rejected("set planner --patch name Tomas");
    sandbox.run_rejected("set planner --patch name 'A: B'");
}

#[test]
fn dry_run_prints_change_and_writes_nothing() {
    let sandbox = Sandbox::with_manifests(&[]);
    let before = read_project_files(&sandbox);
    assert_snapshot!(sandbox.run("replace build --patch 'in mind.' 'in memory.' --dry-run"), @"
    bmad-build/workflow.md · Patch
      1. Do each of {workflow.activation_steps_prepend}.
    - 2. Keep {workflow.persistent_facts} in mind.
    + 2. Keep {workflow.persistent_facts} in memory.
      … 3 unchanged lines

    .claude/skills/bmad-build/workflow.md
    @@ -1,4 +1,4 @@
      1. Do each of {workflow.activation_steps_prepend}.
    - 2. Keep {workflow.persistent_facts} in mind.
    + 2. Keep {workflow.persistent_facts} in memory.
      3. Do each of {workflow.activation_steps_append}.
      4. Speak {{.communication_language}}. Read the plans in {{.planning_artifacts}}, and write {spec_file} in {{.implementation_artifacts}}.

    Dry run: no files were written. Would:
    create _bmad/custom/patches/bmad-build/workflow.md.patch  [team, no git repository]
    change bmad-build/workflow.md in .claude and .cline
    ");
    assert_eq!(read_project_files(&sandbox), before);
}

#[test]
fn edit_of_file_with_unsaved_edit_is_rejected() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    assert_snapshot!(sandbox.run_rejected("replace build --patch 'in mind.' 'in memory.'"), @"
    ------- stderr -------
    error: .claude/skills/bmad-build/workflow.md has an unsaved edit
    hint: Run `skilltailor patch save .claude/skills/bmad-build/workflow.md` to keep it.
    [exit code: 1]
    ");
}

#[test]
fn edit_of_file_with_conflict_is_rejected() {
    create_conflicting_project().run_rejected("replace build --patch Speak Say");
}

#[test]
fn edit_that_halts_skill_is_rejected() {
    let sandbox = Sandbox::with_manifests(&[]);
    assert_snapshot!(sandbox.run_rejected("replace build --patch make.md gone.md"), @"
    ------- stderr -------
    error: the patch would halt bmad-build: .claude/skills/bmad-build/gone.md is missing
    [exit code: 1]
    ");
}

#[test]
fn secret_is_rejected() {
    let token = create_fake_token();
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.run_rejected(&format!("replace build --patch Speak {token}")).assert_no_leak(&token);
}

#[test]
fn project_without_manifest_can_be_patched_and_restored() {
    for (sandbox, agent) in
        [(Sandbox::with_overrides(&[]), "planner"), (Sandbox::v7_with_overrides(&[]), "pm")]
    {
        let before = read_project_files(&sandbox);
        sandbox.run_ok(&format!("set {agent} --patch icon X"));
        assert_eq!(sandbox.list_patch_statuses(), ["applied"]);
        sandbox.run_ok(&format!("patch remove {agent}"));
        assert_eq!(read_project_files(&sandbox), before);
    }
}
