//! `hidden-rule`: the user's prompt for the coding subagent is missing a team rule.

use super::{BUILD, assert_fixable, assert_no_problems, format_diagnostic, get_only_problem};
use crate::support::Sandbox;

#[test]
fn team_rule_added_by_teammate_is_reported_and_fixed() {
    let teammate = Sandbox::with_overrides(&[]);
    teammate.run_ok("add build --team rules 'Use cents.'");
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("add build --user rules 'Be brief.'");
    assert_no_problems(&sandbox);

    sandbox.write_override(BUILD, teammate.read_override(BUILD));
    insta::assert_snapshot!(format_diagnostic(&get_only_problem(&sandbox, "hidden-rule")), @"
    this prompt replaces the team's, so the coding subagent does not get “Use cents.”
    help: Add the team's rules to it.
    ");
    assert_fixable(&sandbox, "hidden-rule");
    let prompt = sandbox.resolve_value("bmad-build", "/workflow/implementation_handoff");
    assert!(prompt.as_str().unwrap().ends_with("> Be brief.\n>\n> Use cents.\n"), "{prompt}");
}
