//! `replace` across several targets and fields.

use serde_json::json;

use crate::{PLANNER, TEAM, USER, support::Sandbox};

#[test]
fn replace_preserves_order_comments_codes_and_other_layer() {
    let text = "[agent]\nprinciples = [\n  \"Use Jira.\", # since May\n  \"Be exact.\",\n]\n\n[[agent.menu]]\ncode = \"Jira\"\ndescription = \"Jira\"\nprompt = \"Open Jira.\"\n";
    let sandbox = Sandbox::with_overrides(&[
        (TEAM, text),
        (USER, "agent.role = 'Jira'"),
        ("bmad-brief.toml", "broken = "),
    ]);
    sandbox.run_ok("replace all --team Jira Linear");
    assert_eq!(
        sandbox.read_override(TEAM),
        text.replace("Jira", "Linear").replace("code = \"Linear", "code = \"Jira")
    );
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/role"), "Jira");
    // Only the menu code still matches, and codes are not replaced.
    insta::assert_snapshot!(sandbox.run_rejected("replace all --team Jira Linear"), @"
    ------- stderr -------
    error: no value in the team layer of the selected targets contains “Jira”; skipped _bmad/custom/bmad-brief.toml: invalid TOML, with no literal “Jira”
    hint: The match is case-sensitive.
    [exit code: 1]
    ");
}

#[test]
fn replace_rejects_match_in_invalid_file() {
    let sandbox = Sandbox::with_overrides(&[("bmad-brief.toml", "broken = ")]);
    insta::assert_snapshot!(sandbox.run_rejected("replace all --team broken fixed"), @"
    ------- stderr -------
    error: cannot read $TMP/harbor/_bmad/custom/bmad-brief.toml:1: string values must be quoted, expected literal string
    hint: Fix the TOML syntax at this position.
    [exit code: 1]
    ");
}

#[test]
fn replace_rejects_empty_search_text() {
    Sandbox::demo().run("replace all --team '' x").assert_exit_code(2);
}

#[test]
fn replace_drops_duplicate_facts_and_empty_entries_but_keeps_repeated_steps() {
    let steps = "agent.activation_steps_append = ['Run a.', 'Run b.', 'Run a.']";
    let sandbox = Sandbox::with_overrides(&[(
        TEAM,
        &format!("agent.persistent_facts = ['Use a.', 'Use c.', 'gone']\n{steps}"),
    )]);
    sandbox.run_ok("replace planner --team ' a.' ' c.'");
    sandbox.run_ok("replace planner --team gone ''");
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/persistent_facts"), json!(["Use c."]));
    assert_eq!(
        sandbox.resolve_value(PLANNER, "/agent/activation_steps_append"),
        json!(["Run c.", "Run b.", "Run c."])
    );
}
