//! `halts-skill`: a value that BMad's renderer rejects.

use super::{BUILD, CONFIG, NO_RULES, diagnose_override};
use crate::support::Sandbox;

#[test]
fn control_character_handoff_is_blank() {
    let text = "workflow.implementation_handoff = \"\\u001F\"";
    insta::assert_snapshot!(diagnose_override(BUILD, text, "halts-skill"), @"
    bmad-build halts on a blank value in `workflow.implementation_handoff`
    help: Set a non-blank value, or remove the field.
    ");
}

#[test]
fn blank_reviewer_condition_is_reported() {
    let text = "workflow.review_layers = [{ id = 'x', instruction = 'x', when = '' }]";
    insta::assert_snapshot!(diagnose_override(BUILD, text, "halts-skill"), @"
    bmad-build halts on a blank value in `workflow.review_layers.x.when`
    help: Set a non-blank value, or remove the field.
    ");
}

#[test]
fn relative_artifacts_path_is_reported() {
    let text = "modules.bmm.implementation_artifacts = 'x/{project-root}'";
    insta::assert_snapshot!(diagnose_override(CONFIG, text, "halts-skill"), @"
    `modules.bmm.implementation_artifacts` contains {project-root} but is a relative path, so BMad cannot run bmad-build
    help: Start the path with {project-root}.
    ");
}

#[test]
fn v7_blank_setting_is_reported() {
    let list_rules = |text| Sandbox::v7_with_overrides(&[(CONFIG, text)]).list_problem_rules();
    assert_eq!(list_rules("core.active_initiative = 'piers'"), NO_RULES);
    assert_eq!(list_rules("core.active_initiative = ' '"), ["halts-skill"]);
}

#[test]
fn v7_undeclared_key_is_reported_in_either_layer() {
    let mut transcript = String::new();
    for (name, text) in [
        (BUILD, "workflow.board = 'A'"),
        ("bmad-build.user.toml", "[mine]\nboard = 'A'"),
        (BUILD, "on_complete = 'A'"),
    ] {
        let sandbox = Sandbox::v7_with_overrides(&[(name, text)]);
        assert_eq!(sandbox.list_problem_rules(), ["halts-skill"], "{text}");
        transcript += &sandbox.run_rejected("preview build").to_string();
    }
    insta::assert_snapshot!(transcript, @"
    ------- stderr -------
    error: bmad-build halts: the skill does not declare `workflow.board`
    hint: Run `skilltailor check` to list the problems.
    [exit code: 1]
    ------- stderr -------
    error: bmad-build halts: the skill does not declare `mine.board`
    hint: Run `skilltailor check` to list the problems.
    [exit code: 1]
    ------- stderr -------
    error: bmad-build halts: the skill does not declare `on_complete`
    hint: Run `skilltailor check` to list the problems.
    [exit code: 1]
    ");
}

#[test]
fn v7_undeclared_key_is_rejected_despite_force() {
    let sandbox = Sandbox::v7_with_overrides(&[]);
    insta::assert_snapshot!(sandbox.run_rejected("set build --team board A --force"), @"
    ------- stderr -------
    error: bmad-build has no field `workflow.board`
    hint: Available names: activation_steps_prepend, activation_steps_append, persistent_facts, route, on_complete, open_plan, implementation_handoff, review, quick_lenses and thorough_lenses.
    [exit code: 1]
    ");
}

#[test]
fn v7_group_edit_skips_skill_without_key() {
    let sandbox = Sandbox::v7_with_overrides(&[]);
    insta::assert_snapshot!(sandbox.run_ok("set all-workflows --team mode fast"), @r#"
    bmad-facilitate · Team
    mode
    - ""  [default]
    + fast  [team]

    created _bmad/custom/bmad-facilitate.toml  [team, no git repository]
    Applies to bmad-facilitate, during execution.
    Cost: about +1 token per run of bmad-facilitate.
    ------- stderr -------
    note: skipped bmad-build and bmad-party-mode: no such field, or the target cannot be loaded
    "#);
    assert!(!sandbox.override_path(BUILD).exists());
}

#[test]
fn v7_undeclared_item_key_does_not_halt() {
    let text = "workflow.quick_lenses = [{ id = 'a', instruction = 'b', by = 'c' }]";
    let sandbox = Sandbox::v7_with_overrides(&[(BUILD, text)]);
    assert_eq!(sandbox.list_problem_rules(), ["unknown-field"]);
}

#[test]
fn v7_edit_that_halts_review_is_rejected() {
    let sandbox = Sandbox::v7_with_overrides(&[]);
    let outputs = [
        "set build --team review deep",
        "set build --team thorough_lenses.extra.name Extra",
        "disable build --team quick_lenses.quick",
    ]
    .map(|line| format!("$ {line}\n{}", sandbox.run_rejected(line)));
    insta::assert_snapshot!(outputs.concat(), @r#"
    $ set build --team review deep
    ------- stderr -------
    error: bmad-build does not support the value "deep" for `review`, so it halts
    hint: Choose "none", "quick", "thorough" or "auto".
    [exit code: 1]
    $ set build --team thorough_lenses.extra.name Extra
    ------- stderr -------
    error: `workflow.thorough_lenses.extra` is missing `instruction`; bmad-build halts
    hint: Add the missing fields.
    [exit code: 1]
    $ disable build --team quick_lenses.quick
    ------- stderr -------
    error: every item of `workflow.quick_lenses` is disabled, so bmad-build halts
    hint: Keep one item enabled, or add a new item first.
    [exit code: 1]
    "#);
}
