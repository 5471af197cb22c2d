//! The virtual fields `rules` and `reviewers`, in each command that reads or writes them.

use serde_json::{Value, json};

use crate::{
    save::helpers::strip_add_suggestions,
    support::{Sandbox, write_file},
};

const BUILD: &str = "bmad-build.toml";
const USER_BUILD: &str = "bmad-build.user.toml";
const SECURITY: &str = "'{ name = \"Security\", focus = \"Look for injection.\" }'";

/// Returns the merged prompt for the coding subagent, without the default text that precedes the
/// rules.
fn get_prompt_rules(sandbox: &Sandbox) -> String {
    let prompt = sandbox.resolve_value("bmad-build", "/workflow/implementation_handoff");
    let (_, rules) = prompt.as_str().unwrap().split_once("how you tested it.\n").unwrap();
    rules.to_owned()
}

/// Returns the key, the layer and the value of each customization.
fn list_customizations(sandbox: &Sandbox) -> Value {
    let report = sandbox.run_ok("find --json").parse_json();
    let entries = report["customizations"].as_array().unwrap().iter();
    entries.map(|entry| json!([entry["key"], entry["layer"], entry["value"]])).collect()
}

#[test]
fn rule_is_one_customization_in_facts_and_prompt() {
    let sandbox = Sandbox::with_overrides(&[]);
    let output = sandbox.run_ok("add all-agents,build,brief --team rules 'Use cents.'");
    insta::assert_snapshot!(strip_add_suggestions(&output), @"
    rules · 4 skills · Team
    + Use cents.

    created 4 files in _bmad/custom/  [team, no git repository]
    Applies to 2 agents and the workflows that they start, on activation.
    Not applied to bmad-roadmap when started directly.
    Applies to bmad-brief and bmad-build.
    Cost: about +3 to +6 tokens per run of each of 4 skills.
    ");
    assert_eq!(get_prompt_rules(&sandbox), ">\n> Use cents.\n");
    assert_eq!(list_customizations(&sandbox), json!([["rules", "team", "Use cents."]]));
    sandbox
        .run_ok("show build rules")
        .assert_stdout_contains("workflow.persistent_facts")
        .assert_stdout_contains("workflow.implementation_handoff");
}

#[test]
fn add_splits_markdown_list_into_rules() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_file(&sandbox.root.join("AGENTS.md"), "# Rules\r\n\r\n- Use\r\n  pnpm.\r\n- Test.\r\n");
    sandbox.run_ok("add build --team rules --from-file AGENTS.md");
    assert_eq!(get_prompt_rules(&sandbox), ">\n> Use pnpm.\n>\n> Test.\n");
}

#[test]
fn replace_rewords_rule_in_every_field() {
    let [fares, stops] = ["fares", "stops"].map(|name| format!("file:{{project-root}}/{name}.md"));
    for (rule, old, new, expected) in [
        ("Use cents.", "cents", "euros", ">\n> Use euros.\n"),
        ("Use cents.", " cents.", ":\n\n- cents", ">\n> Use:\n>\n> - cents\n"),
        ("One.\nTwo.", "One.\nTwo.", "Three.", ">\n> Three.\n"),
        ("Say why.", "Say", "Tell", ">\n> Tell why.\n"),
        ("Use cents.", "Use cents.", "", ""),
        (
            &fares,
            &fares,
            &stops,
            ">\n> Before you start, read `{project-root}/stops.md` and follow it.\n",
        ),
    ] {
        let sandbox = Sandbox::with_overrides(&[]);
        sandbox.run_with_args(&["add", "build", "--team", "rules", rule]).assert_exit_code(0);
        sandbox.run_with_args(&["replace", "all", "--team", old, new]).assert_exit_code(0);
        assert_eq!(get_prompt_rules(&sandbox), expected, "{old:?}");
        let reworded = rule.replace(old, new);
        let expected =
            if new.is_empty() { json!([]) } else { json!([["rules", "team", reworded]]) };
        assert_eq!(list_customizations(&sandbox), expected, "{old:?}");
    }
}

#[test]
fn user_prompt_follows_team_rules_and_is_removed_with_last_user_rule() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("add build --team rules First. Second.");
    sandbox.run_ok("add build --user rules Mine.");
    let report = sandbox.run_ok("add build --team rules Third. --json").parse_json();
    assert!(report["changes"].as_array().unwrap().iter().all(|change| change["hidden"] == false));
    sandbox.run_ok("replace build --team First Initial");
    sandbox.run_ok("remove build --team rules Second.");
    assert_eq!(get_prompt_rules(&sandbox), ">\n> Mine.\n>\n> Third.\n>\n> Initial.\n");

    sandbox.run_ok("remove build --user rules Mine.");
    assert!(!sandbox.override_path(USER_BUILD).exists());
}

#[test]
fn move_takes_one_rule_in_every_target_that_has_it() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("add build,planner --team rules First. Second.");
    sandbox.run_ok("move all rules First. --to user");
    assert_eq!(
        list_customizations(&sandbox),
        json!([["rules", "team", "Second."], ["rules", "user", "First."]])
    );
    assert_eq!(get_prompt_rules(&sandbox), ">\n> Second.\n>\n> First.\n");

    sandbox.run_ok("move all rules --to team");
    assert!(!sandbox.override_path(USER_BUILD).exists());
    sandbox.run_rejected("move all rules --to team");
}

#[test]
fn reviewer_is_added_changed_disabled_and_removed() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok(&format!("add all-reviews --team reviewers {SECURITY}"));
    sandbox.run_ok("set all-reviews --team reviewers.security.focus 'Look for leaks.'");
    insta::assert_snapshot!(sandbox.read_override(BUILD), @r#"
    [[workflow.review_layers]]
    id = "security"
    name = "Security"
    instruction = """
    Look for leaks.

    The change to review: {diff_file}"""
    "#);
    let reviewer = json!({"id": "security", "name": "Security", "focus": "Look for leaks."});
    assert_eq!(list_customizations(&sandbox), json!([["reviewers.security", "team", reviewer]]));

    sandbox.run_ok("disable all-reviews --user reviewers.security");
    assert_eq!(sandbox.resolve_value("bmad-build", "/workflow/review_layers/2/instruction"), "");
    sandbox.run_ok("remove all --team reviewers security");
    assert!(!sandbox.override_path(BUILD).exists());
}

#[test]
fn invalid_changes_of_virtual_fields_are_rejected() {
    let sandbox = Sandbox::with_overrides(&[]);
    let lines = [
        "add planner --team rules ' '".to_owned(),
        "add build --patch rules Text.".to_owned(),
        "add build --team reviewers Security".to_owned(),
        "add build --team reviewers '{ name = \"Security\" }'".to_owned(),
        format!("add planner --team reviewers {SECURITY}"),
        "remove all --team reviewers security".to_owned(),
    ];
    let errors: String = lines.iter().map(|line| sandbox.run_rejected(line).stderr).collect();
    insta::assert_snapshot!(errors, @r#"
    error: cannot add a blank rule
    error: cannot patch `rules`: it is computed from the overrides
    hint: Use the team layer, or name the field that the skill's defaults have.
    error: invalid value “Security” for `reviewers`: expected a table
    hint: Write it as an inline table: `{ name = "value", other = "value" }`.
    error: the reviewer has no `focus`
    hint: A reviewer looks like `{ name = "Security", focus = "Look for injection." }`.
    error: bmad-agent-planner has no field `agent.reviewers`
    hint: This skill has no array of reviewers. Add what to look for to its `rules` instead. Use `--force` to write it anyway.
    error: the team layer of bmad-build has no reviewer `security`
    "#);
}

#[cfg(unix)]
#[test]
fn diff_base_reports_rule_and_reviewer_once() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    sandbox.run_git("add -A");
    sandbox.run_git("commit -qm initial");
    sandbox.run_ok("add build,builder --team rules 'Use cents.'");
    sandbox.run_ok(&format!("add build --team reviewers {SECURITY}"));
    insta::assert_snapshot!(sandbox.run_ok("diff --base HEAD"), @"
    2 customizations added. Tokens on activation: about +3, in 2 skills.

    == Added ==

    Add “Use cents.” to rules, for 2 skills
    + Use cents.
      in bmad-agent-builder and bmad-build

    Add “Security” (reviewers.security), for bmad-build
    + id: security
    + name: Security
    + focus: Look for injection.
      in bmad-build
    ");
}

#[test]
fn find_attributes_rule_and_reviewer_to_pack() {
    let source = Sandbox::with_overrides(&[]);
    source.run_ok("add build --team rules 'Use cents.'");
    source.run_ok(&format!("add build --team reviewers {SECURITY}"));
    let sandbox = Sandbox::with_overrides(&[]);
    write_file(&sandbox.root.join("../policy").join(BUILD), source.read_override(BUILD));
    sandbox.run_ok("pack add ../policy --team");
    let report = sandbox.run_ok("find --json").parse_json();
    let entries = report["customizations"].as_array().unwrap().iter();
    assert_eq!(entries.map(|entry| &entry["pack"]).collect::<Vec<_>>(), ["policy", "policy"]);
}
