//! `unknown-placeholder` and `unresolved-placeholder`.

use std::fs;

use super::{
    BUILD, NO_RULES, assert_fixable, assert_no_problems, assert_unfixable, create_hook_project,
    diagnose_override, format_diagnostic, format_facts_override, format_workflow_fact,
    get_only_problem, list_diagnostic_rules,
};
use crate::{
    TEAM,
    support::{Sandbox, write_file},
};

#[test]
fn misspelled_placeholder_suggests_built_in() {
    let text = "agent.persistent_facts = ['file:{project_root}/none.md']";
    insta::assert_snapshot!(diagnose_override(TEAM, text, "unknown-placeholder"), @"
    {project_root} is not a placeholder, so it is not expanded
    help: Write {project-root}.
    ");
}

#[test]
fn renamed_placeholder_with_different_meaning_has_no_fix() {
    let sandbox = create_hook_project("Summarize {diff_output}.");
    assert_unfixable(&sandbox, "unresolved-placeholder");
    insta::assert_snapshot!(format_diagnostic(&sandbox.list_problems()[0]), @"
    `workflow.on_complete` uses {diff_output}, but bmad-build has no such run-time placeholder
    help: Use {diff_file} in this release, and reword the text: {diff_output} is the text of the diff, and {diff_file} is the path of a file that contains it.
    ");
}

#[test]
fn renamed_placeholder_is_fixed_outside_code() {
    let sandbox = create_hook_project("Open {plan_file} with `open({plan_file})`.");
    assert_fixable(&sandbox, "unresolved-placeholder");
    assert_eq!(
        sandbox.resolve_value("bmad-build", "/workflow/on_complete"),
        "Open {spec_file} with `open({plan_file})`."
    );
}

#[test]
fn defined_and_universal_placeholders_are_accepted() {
    let sandbox = create_hook_project("On {date}, add {diff_file} to {spec_file} for {store_id}.");
    sandbox.write_override(TEAM, format_facts_override(&["Link to {spec_file}."]));
    assert_no_problems(&sandbox);
}

#[test]
fn diff_placeholder_is_unresolved_in_oneshot_reviewers() {
    let reviewer = "\n[[workflow.oneshot_review_layers]]\nid = 'x'\ninstruction = ";
    let sandbox = Sandbox::with_overrides(&[(BUILD, &format!("{reviewer}'Read {{diff_file}}.'"))]);
    let skill = sandbox.skill_directory("bmad-build");
    let defaults = fs::read_to_string(skill.join("customize.toml")).unwrap();
    write_file(&skill.join("customize.toml"), format!("{defaults}{reviewer}'Look.'"));
    write_file(&skill.join("step-oneshot.md"), "Run {workflow.oneshot_review_layers}.");
    assert_unfixable(&sandbox, "unresolved-placeholder");
}

#[test]
fn braces_in_code_are_not_placeholders() {
    let text = "See https://example.com/{user_name} and GET /users/{slug} or `/é/{user_name}`.\n\
        Write `greet({user_name})`, ``x = {project_root}``, f\"Hi {user_name}\" and import { user_name }.\n\
        > ```python\n> print('{project_root} {diff_output}')\n> ```";
    assert_no_problems(&create_hook_project(text));
}

#[test]
fn placeholders_beside_code_are_checked() {
    for text in [
        "```\nx\n```\n{user_name}",
        "`a = 1` (`{user_name}`)",
        "docs/{slug}.md",
        "The chef's {user_name} isn't set",
    ] {
        get_only_problem(&create_hook_project(text), "unresolved-placeholder");
    }
}

#[test]
fn padded_built_in_placeholder_is_fixed() {
    assert_fixable(&create_hook_project("Zip { project-root }."), "unknown-placeholder");
}

#[test]
fn setting_placeholder_is_accepted_if_step_loads_config() {
    let text = "workflow = { on_complete = 'Thank {user_name}.', activation_steps_prepend = ['Load _bmad/bmm/config.yaml.'] }";
    assert_eq!(list_diagnostic_rules(&Sandbox::with_overrides(&[(BUILD, text)])), NO_RULES);
}

#[test]
fn v7_obsolete_setting_placeholder_is_unresolved() {
    let sandbox = Sandbox::v7_with_overrides(&[(BUILD, &format_workflow_fact("Ask {user_name}."))]);
    assert_eq!(sandbox.list_problem_rules(), ["unresolved-placeholder"]);
}
