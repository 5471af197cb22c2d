//! Migration of BMad 6 overrides to BMad 7, and its preview.

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    save::helpers::{BUILD, format_hook_override},
    support::{CommandOutput, Sandbox, copy_tree, write_file},
};

const V6_BUILD_OVERRIDE: &str = "[workflow]\nopen_spec = 'Open it.' # mine\nboard = 'A'\n\n[[workflow.review_layers]]\nid = 'security'\ninstruction = 'Look for injection.'\n";

/// Returns a BMad 7 project whose overrides were written for BMad 6.
fn create_v7_with_v6_overrides() -> Sandbox {
    Sandbox::v7_with_overrides(&[
        (BUILD, V6_BUILD_OVERRIDE),
        ("bmad-ticket.toml", "workflow.persistent_facts = ['One ticket.']"),
        ("bmad-create-prd.toml", "workflow.persistent_facts = ['Name the port.']"),
        ("config.toml", "core.user_name = 'Kit'"),
    ])
}

/// Returns the first `count` paragraphs of stdout. Later paragraphs list changes to BMad's
/// defaults.
fn format_leading_paragraphs(output: &CommandOutput, count: usize) -> String {
    output.stdout.split("\n\n").take(count).collect::<Vec<_>>().join("\n\n")
}

#[test]
fn migrate_transfers_or_reports_every_value() {
    let sandbox = create_v7_with_v6_overrides();
    assert_snapshot!(sandbox.run("migrate").assert_exit_code(1), @r#"
    bmad-agent-po · Team
    persistent_facts
    + One ticket.  [team]

    bmad-build · Team
    open_plan
    - ""  [default]
    + Open it.  [team]
    thorough_lenses.security
    + id: security  [team]
    + instruction: Look for injection.  [team]
    open_spec
    - Open it.  [team]
    review_layers.security
    - id: security  [team]
    - instruction: Look for injection.  [team]

    created _bmad/custom/bmad-agent-po.toml  [team, no git repository]
    changed _bmad/custom/bmad-build.toml  [team, no git repository]
    deleted _bmad/custom/bmad-ticket.toml  [team]
    Applies to bmad-agent-po and the workflows that it starts, on activation.
    Applies to bmad-build, during execution.
    Applies to nothing: `thorough_lenses` does not run while `review` is quick.
    Cost: about +3 tokens per run of bmad-agent-po.
    ------- stderr -------
    error: bmad-build halts on the undeclared key `workflow.board`. Remove it.
    skipped: _bmad/custom/bmad-create-prd.toml:1: workflow.persistent_facts = "Name the port.": no installed skill replaces bmad-create-prd
    hint: Run `skilltailor migrate _bmad/custom/bmad-create-prd.toml --to bmad-agent-pm` to migrate it (or choose bmad-facilitate). To delete it, use `unset` or `reset` with the old skill name.
    skipped: _bmad/custom/bmad-build.toml:3: bmad-build halts on the undeclared key `workflow.board`
    hint: Remove it.
    skipped: _bmad/custom/config.toml:1: this release no longer reads `core.user_name`, so the value has no effect
    hint: Remove it, and add a fact with the same content instead.
    skipped: _bmad/custom/bmad-create-prd.toml:1: BMad's cleanup command, migrate_v6.py --clean, would delete this file
    [exit code: 1]
    "#);
    let build = sandbox.resolve_value("bmad-build", "/workflow");
    assert_eq!([&build["open_plan"], &build["thorough_lenses"][2]["id"]], ["Open it.", "security"]);
    assert!(sandbox.read_override(BUILD).contains("# mine"));
    assert_eq!(
        sandbox.resolve_value("bmad-agent-po", "/agent/persistent_facts"),
        json!(["One ticket."])
    );
}

#[test]
fn upgrade_preview_lists_halting_override_first() {
    let v6 = Sandbox::with_overrides(&[
        (BUILD, "workflow.review_layers = [{ id = 'a', instruction = 'b' }]"),
        ("bmad-prd.toml", &format_hook_override("'File it.'")),
    ]);
    copy_tree(&v6.skill_directory("bmad-brief"), &v6.skill_directory("bmad-prd"));
    let v7 = Sandbox::v7_with_overrides(&[]);
    let run_diff = |format: &str| {
        v6.run_with_args(&["diff", "--format", format, "--against", v7.root.to_str().unwrap()])
            .assert_exit_code(0)
    };
    let effects = run_diff("json").parse_json()["effects"].clone();
    assert_eq!([&effects[0]["kind"], &effects[1]["kind"]], ["halts", "orphaned"]);
    assert_snapshot!(format_leading_paragraphs(&run_diff("text"), 4), @"
    An override halts bmad-build. BMad no longer reads the overrides of bmad-prd. The upgrade has 3 effects on the overrides of 2 targets, and 8 other changes.

    == Effects on overrides ==

    bmad-build
    ! In the team layer, bmad-build halts on the undeclared key `workflow.review_layers`. It was renamed to `thorough_lenses`.

    bmad-prd
    ! No skill reads bmad-prd.toml after the upgrade. It has no successor, but the closest replacement is bmad-agent-pm or bmad-facilitate.
    ");
}

#[test]
fn migrate_and_preview_report_effective_setting_in_dropped_layer() {
    let (v6, v7) = (Sandbox::with_overrides(&[]), Sandbox::v7_with_overrides(&[]));
    let user_config = "[core]\nuser_name = 'Kit'\noutput_folder = 'mine'\n";
    [&v6, &v7]
        .iter()
        .for_each(|sandbox| write_file(&sandbox.root.join("_bmad/config.user.toml"), user_config));
    assert_snapshot!(format_leading_paragraphs(&v6.run_with_args(&["diff", "--against", v7.root.to_str().unwrap()]).assert_no_leak("Kit"), 3), @r#"
    The upgrade has 1 effect on the overrides of 1 target, and 9 other changes.

    == Effects on overrides ==

    config
    ! `_bmad/config.user.toml` is no longer read, so `core.output_folder` is no longer "mine".
    "#);
    assert_snapshot!(v7.run_ok("migrate").assert_no_leak("Kit"), @r#"
    ------- stderr -------
    note: nothing to change; no files were written
    note: _bmad/config.user.toml is no longer read. To keep `core.output_folder` = "mine", set it in the user layer of `config`
    "#);
}
