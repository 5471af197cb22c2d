//! `check --fix`.

use std::fs;

use serde_json::{Value, json};

use super::{BRIEF, BUILD};
use crate::{
    PLANNER, TEAM,
    support::{Sandbox, write_file},
};

fn read_planner_defaults(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.skill_directory(PLANNER).join("customize.toml")).unwrap()
}

/// Formats a menu item with `extra_fields` before its last two fields.
fn format_menu_item(extra_fields: &str) -> String {
    format!("[[agent.menu]]\ncode = 'QA'\n{extra_fields}description = 'd'\nprompt = 'p'\n")
}

#[test]
fn fix_converges_in_one_run_and_preserves_comments() {
    let text = "\u{feff}# Top.\n\n# On the icon.\nicon = \"🦉\" # side\n[agent]\npersistant_facts = \"file:{project_root}/docs\" # typo\n\n[[agent.menu]]\ncode = 7\ndescription = \"Seven\"\npromt = \"Count.\"\n\n[[agent.menu]]\ncode = \"BR\"\ndescription = \"Ours\"\n# Swallowed.\nprinciples = [\n  \"New.\",\n  \"A date without a scope is a wish.\", # copied\n]\n";
    let sandbox = Sandbox::with_overrides(&[(TEAM, text)]);
    sandbox
        .run("check --fix --dry-run")
        .assert_exit_code(1)
        .assert_stdout_contains("+ persistent_facts");
    assert_eq!(sandbox.read_override(TEAM), text);
    sandbox.run_ok("check --fix");
    let agent = sandbox.resolve_value(PLANNER, "/agent");
    assert_eq!(
        [
            &agent["icon"],
            &agent["persistent_facts"],
            &agent["principles"][2],
            &agent["principles"][3]
        ],
        [&json!("🦉"), &json!(["file:{project-root}/docs"]), &json!("New."), &json!(null)]
    );
    assert_eq!(
        [&agent["menu"][0]["skill"], &agent["menu"][2]],
        [&json!("bmad-brief"), &json!({"code": "7", "description": "Seven", "prompt": "Count."})]
    );
    for comment in
        ["# Top.", "# On the icon.\nicon = \"🦉\" # side", "# typo", "# Swallowed.", "# copied"]
    {
        assert!(
            sandbox.read_override(TEAM).contains(comment),
            "{comment} in\n{}",
            sandbox.read_override(TEAM)
        );
    }
    sandbox.run_ok("undo");
    assert_eq!(sandbox.read_override(TEAM), text);
}

#[test]
fn fix_does_not_overwrite_value_or_introduce_error() {
    let sandbox = Sandbox::with_overrides(&[
        (TEAM, "role = 'One'\n[agent]\nrole = 'Two'\n"),
        (BUILD, "workflow.on_complet = ['Push.']\n"),
    ]);
    insta::assert_snapshot!(sandbox.run_rejected("check --fix"), @r#"
    warning[misplaced-field]: `role` has no table header, but bmad-agent-planner reads it only as `agent.role`
     --> _bmad/custom/bmad-agent-planner.toml:1:1
      |
    1 | role = 'One'
      | ^^^^
      |
      = help: Move it under [agent]. `agent.role` is already "Two", and this value is "One". Keep only one.

    warning[unknown-field]: bmad-build has no field `workflow.on_complet`, so the value has no effect
     --> _bmad/custom/bmad-build.toml:1:10
      |
    1 | workflow.on_complet = ['Push.']
      |          ^^^^^^^^^^
      |
      = help: Did you mean `on_complete`? This is not fixable automatically, because it would cause an error: `workflow.on_complete` must be a string, but is an array; bmad-build halts.

    ------- stderr -------
    Found 2 warnings.
    [exit code: 1]
    "#);
}

#[test]
fn fix_reduces_copy_of_defaults_to_differences() {
    let sandbox = Sandbox::with_overrides(&[]);
    let defaults = read_planner_defaults(&sandbox);
    sandbox.write_override(
        TEAM,
        defaults.replace("🧭", "🦉").replace("is a wish.\",", "is a wish.\",\n  \"Ours.\","),
    );
    sandbox.run_ok("check --fix");
    let actual: Value = toml_edit::de::from_str(&sandbox.read_override(TEAM)).unwrap();
    assert_eq!(actual, json!({"agent": {"icon": "🦉", "principles": ["Ours."]}}));
}

#[test]
fn fix_skips_ignored_rules_and_ambiguous_keys() {
    let text = "[agent]\npersistent_fact = ['a', 'a']\nrol = 'A'\nroel = 'B'\nidentity = 'Use {projectName} in JSX'\n";
    let sandbox = Sandbox::with_overrides(&[(TEAM, text)]);
    sandbox.run("check --fix --ignore duplicate-entry").assert_exit_code(1);
    assert_eq!(sandbox.read_override(TEAM), text.replace("persistent_fact", "persistent_facts"));
}

#[test]
fn fix_skips_value_with_allow_comment() {
    let sandbox = Sandbox::with_overrides(&[]);
    let defaults = read_planner_defaults(&sandbox);
    sandbox.write_override(
        TEAM,
        defaults.replace("\"🧭\"", "\"🧭\" # skilltailor: allow(same-as-inherited)"),
    );
    sandbox.run_ok("check --fix");
    assert!(sandbox.read_override(TEAM).contains("icon = "));
    assert!(!sandbox.read_override(TEAM).contains("role = "));
}

#[test]
fn fix_applies_dependent_fixes_in_order() {
    let text = "[agent]\npersistent_fact = ['a']\npersistent_facts = 'b'\n";
    let sandbox = Sandbox::with_overrides(&[(TEAM, text)]);
    sandbox.run_ok("check --fix");
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/persistent_facts"), json!(["b", "a"]));
}

#[test]
fn fix_skips_uncertain_suggestion_that_overrides_loaded_value() {
    let mut help_lines = String::new();
    for (file, text) in [
        (TEAM, "agent.rule = 'Never sail on Friday.'"),
        (TEAM, "agent.identify = 'The caller.'"),
        (TEAM, "[notes]\nidentity = 'An idea for later.'"),
        (TEAM, &format_menu_item("role = 'Tester'\n")),
        (TEAM, "agent.menu = [{ code = 'QA', description = 'd', prompt = 'p', role = 'Tester' }]"),
        (TEAM, "agent.menus = [{ code = 'BR', description = 'd', prompt = 'p' }]"),
        (BRIEF, "workflow.brief_output_bath = 'x'"),
        ("config.toml", "code.project_name = 'tool'"),
        ("config.toml", "modules.games.planning_artifacts = 'games'"),
        ("config.toml", "modules.bmb.implementation_artifacts = 'builder'"),
        ("config.toml", "agents.gull.communication_language = 'Dutch'"),
    ] {
        let sandbox = Sandbox::with_overrides(&[(file, text)]);
        sandbox.run_rejected("check --fix");
        for problem in sandbox.list_problems() {
            assert_eq!(problem["fixable"], false, "{text}");
            help_lines += problem["help"].as_str().unwrap();
            help_lines.push('\n');
        }
    }
    insta::assert_snapshot!(help_lines, @r#"
    Did you mean `role`? That would replace "Find the smallest plan that answers the customer's problem.", so it is not fixed automatically.
    Did you mean `identity`? That would replace "Ran a ferry timetable for ten years, and trusts no plan without slack…", so it is not fixed automatically.
    Move it under [agent]. That would replace "Ran a ferry timetable for ten years, and trusts no plan without slack…", so it is not fixed automatically.
    Move it under [agent]. That would replace "Find the smallest plan that answers the customer's problem.", so it is not fixed automatically.
    Move it under [agent]. That would replace "Find the smallest plan that answers the customer's problem.", so it is not fixed automatically.
    Did you mean `menu`? That would replace "Write a brief", so it is not fixed automatically.
    Did you mean `brief_output_path`? That would replace "{planning_artifacts}/briefs", so it is not fixed automatically.
    Did you mean [core]? That would replace "harbor", so it is not fixed automatically.
    Move it under [modules.bmm]. That would replace "{project-root}/out/plans", so it is not fixed automatically.
    Did you mean [modules.bmm]? That would replace "{project-root}/out/work", so it is not fixed automatically.
    Move it under [core]. That would replace "English", so it is not fixed automatically.
    "#);
}

#[test]
fn fix_applies_unambiguous_suggestion() {
    for (text, pointer) in [
        ("agent.comunication_style = 'Expected.'", "/agent/communication_style"),
        ("agent.Role = 'Expected.'", "/agent/role"),
        ("[agnet]\nrole = 'Expected.'", "/agent/role"),
        ("[workflow]\nrole = 'Expected.'", "/agent/role"),
        (&(format_menu_item("") + "role = 'Expected.'\n"), "/agent/role"),
        ("agent.principals = ['Expected.']", "/agent/principles/2"),
    ] {
        let sandbox = Sandbox::with_overrides(&[(TEAM, text)]);
        sandbox.run_ok("check --fix");
        assert_eq!(sandbox.resolve_value(PLANNER, pointer), "Expected.");
    }
}

#[test]
fn fix_reports_files_of_every_project_as_json() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("demo ../other");
    let files = ["_bmad/custom/bmad-build.toml", "../other/_bmad/custom/bmad-build.toml"];
    for file in files {
        write_file(&sandbox.root.join(file), "workflow.on_complet = 'x'");
    }
    let report = sandbox.run_ok(&format!("check --fix --json {}", files.join(" "))).parse_json();
    assert_eq!(report["files"].as_array().unwrap().len(), 2);
}
