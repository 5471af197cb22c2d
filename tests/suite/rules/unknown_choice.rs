//! `unknown-choice`: a value that names no existing group or member.

use super::{PARTY, assert_no_problems, diagnose_override};
use crate::support::Sandbox;

#[test]
fn misspelled_party_suggests_group() {
    let text = "workflow.default_party = 'quaysid'";
    insta::assert_snapshot!(diagnose_override(PARTY, text, "unknown-choice"), @r#"
    bmad-party-mode does not support the value "quaysid" for `default_party`
    help: Did you mean "quayside"?
    "#);
}

#[test]
fn unknown_party_member_lists_members() {
    let text = "workflow.party_groups = [{ id = 'x', members = ['nobody'] }]";
    insta::assert_snapshot!(diagnose_override(PARTY, text, "unknown-choice"), @r#"
    bmad-party-mode does not support the value "nobody" for `party_groups.x.members`
    help: Choose "bmad-agent-planner", "bmad-agent-builder" or "deckhand".
    "#);
}

#[test]
fn v7_roster_uses_skill_names_and_module_groups() {
    let sandbox = Sandbox::v7_with_overrides(&[]);
    insta::assert_snapshot!(sandbox.run_ok("set pm --team name Pilot"), @"
    bmad-agent-pm · Team
    name
    - Planner  [default]
    + Pilot  [team]

    created _bmad/custom/bmad-agent-pm.toml  [team, no git repository]
    Applies to party mode's roster, but not to the agent itself.
    ");
    sandbox.run_ok("set party-mode --team default_party bridge");
    sandbox.run_ok("add party-mode --team party_groups '{ id = \"deck\", members = [\"Pilot\"] }'");
    assert_no_problems(&sandbox);
}
