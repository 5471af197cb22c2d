//! `unknown-field`: a key that the skill does not define.

use std::fs;

use super::{BRIEF, BUILD, CONFIG, NO_RULES, diagnose_override};
use crate::{TEAM, support::Sandbox};

#[test]
fn misspelled_table_suggests_known_table() {
    let text = "[agnet.extra]\nx = 1";
    insta::assert_snapshot!(diagnose_override(TEAM, text, "unknown-field"), @"
    bmad-agent-planner has no field `agnet`, so the value has no effect
    help: Did you mean `agent`?
    ");
}

#[test]
fn key_prefix_suggests_full_key() {
    let text = "workflow.brief = 'x'";
    insta::assert_snapshot!(diagnose_override(BRIEF, text, "unknown-field"), @"
    bmad-brief has no field `workflow.brief`, so the value has no effect
    help: Did you mean `brief_template`?
    ");
}

#[test]
fn custom_field_in_rendered_skill_is_reported() {
    let text = "workflow = { board = 'x', persistent_facts = ['Ask {workflow.board}.'] }";
    insta::assert_snapshot!(diagnose_override(BUILD, text, "unknown-field"), @"
    bmad-build has no field `workflow.board`, so the value has no effect
    help: Remove it.
    ");
}

#[test]
fn settings_are_not_unknown_without_skills() {
    let config = "core.review_board = 'A'\nmodules.tea.risk_threshold = 'p1'";
    let sandbox = Sandbox::with_overrides(&[("config.toml", config)]);
    assert_eq!(sandbox.list_problem_rules(), ["unknown-field"; 2]);
    fs::remove_dir_all(sandbox.root.join(".claude")).unwrap();
    assert_eq!(sandbox.list_problem_rules(), NO_RULES);
}

#[test]
fn v7_obsolete_setting_is_reported() {
    let text = "modules.bmm.planning_artifacts = 'plans'";
    let sandbox = Sandbox::v7_with_overrides(&[(CONFIG, text)]);
    insta::assert_snapshot!(sandbox.run_rejected("check"), @"
    warning[unknown-field]: this release no longer reads `modules.bmm.planning_artifacts`, so the value has no effect
     --> _bmad/custom/config.toml:1:13
      |
    1 | modules.bmm.planning_artifacts = 'plans'
      |             ^^^^^^^^^^^^^^^^^^
      |
      = help: Remove it, and add a fact with the same content instead.

    ------- stderr -------
    Found 1 warning.
    [exit code: 1]
    ");
}
