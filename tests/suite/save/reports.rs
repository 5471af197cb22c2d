//! The output of a writing command about values that it overwrites, skips or rejects.

use insta::assert_snapshot;
use serde_json::json;

use super::helpers::{
    BUILD, RENAMED_BUILD, commit_all, format_facts_override, resolve_planner_facts,
};
use crate::{
    TEAM,
    support::{Sandbox, write_file},
};

const CONFIG_YAML: &str = "../bmm/config.yaml";

fn replace_in_config_yaml(sandbox: &Sandbox, old: &str, new: &str) {
    sandbox.write_override(CONFIG_YAML, sandbox.read_override(CONFIG_YAML).replace(old, new));
}

#[test]
fn overwritten_config_yaml_value_is_shown() {
    let sandbox = Sandbox::with_overrides(&[]);
    replace_in_config_yaml(&sandbox, "output_language: English", "output_language: Italian");
    sandbox
        .run_ok("set config --team core.document_output_language English")
        .assert_stdout_contains("Italian")
        .assert_stderr_contains("`document_output_language: Italian` in _bmad/bmm/config.yaml");
}

#[test]
fn previous_directory_in_config_yaml_is_counted() {
    let sandbox = Sandbox::with_overrides(&[]);
    replace_in_config_yaml(&sandbox, "out/plans", "docs/plan");
    write_file(&sandbox.root.join("docs/plan/prd.md"), "# PRD");
    sandbox
        .run_ok("set config --team modules.bmm.planning_artifacts {project-root}/new")
        .assert_stdout_contains("docs/plan")
        .assert_stdout_contains("1 file");
}

#[test]
fn unset_removes_user_value_from_config_yaml_that_became_shared() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    write_file(&sandbox.root.join(".gitignore"), "config.yaml\n");
    commit_all(&sandbox);
    sandbox.run_ok("set config --user core.user_name Private");
    assert!(sandbox.read_override(CONFIG_YAML).contains("Private"));
    write_file(&sandbox.root.join(".gitignore"), "");
    sandbox.run_ok("unset config --user core.user_name");
    assert!(sandbox.read_override(CONFIG_YAML).contains("user_name: Captain"));
}

#[test]
fn one_fix_run_writes_moved_setting_to_config_yaml() {
    let text = "[core]\ndocument_output_language = 'French'\n[modules.bmm]\nproject_name = 'x'\n";
    let sandbox = Sandbox::with_overrides(&[("config.toml", text)]);
    sandbox.run_ok("check --fix");
    assert!(sandbox.read_override(CONFIG_YAML).contains("project_name: x"));
}

#[test]
fn existing_secrets_are_reported_once_with_their_file() {
    let facts =
        ["ghp_q7Rk2mZp9XvB4nLc8TdW1sHy6JfG3aEu5oKi", "ghp_Z3bN8cVx1MqL7wKe4RtY9uPa2SdF6gHj0iOl"];
    let sandbox = Sandbox::with_overrides(&[(TEAM, &format_facts_override(&facts))]);
    let output = sandbox.run_ok("set planner --user role Pilot");
    assert_eq!(output.stderr.matches("error:").count(), 1);
    output.assert_stderr_contains(TEAM).assert_stderr_contains("2 secrets");
}

#[test]
fn replace_keeps_paths_and_urls_inside_sentence() {
    let fact = "For the project, load file:docs/project.md and https://example.com/project/a";
    let sandbox = Sandbox::with_overrides(&[(TEAM, &format_facts_override(&[fact]))]);
    sandbox.run_ok("replace planner --team project product");
    assert_eq!(resolve_planner_facts(&sandbox), json!([fact.replacen("project", "product", 1)]));
}

#[test]
fn migrate_rejects_config_as_destination() {
    let sandbox = Sandbox::with_overrides(&[(RENAMED_BUILD, "workflow.on_complete = 'Push.'")]);
    let line = format!("migrate _bmad/custom/{RENAMED_BUILD} --to config");
    sandbox.run_rejected(&line).assert_stderr_contains("cannot migrate to `config`");
}

#[test]
fn migrate_suggests_reordering_for_step_order_conflict() {
    let sandbox = Sandbox::with_overrides(&[
        (BUILD, "workflow.activation_steps_prepend = ['a', 'b']"),
        (RENAMED_BUILD, "workflow.activation_steps_prepend = ['b', 'a']"),
    ]);
    sandbox.run("migrate").assert_exit_code(1).assert_stderr_contains("in the same order");
}

#[test]
fn unknown_field_in_every_target_is_one_error() {
    let output = Sandbox::with_overrides(&[]).run_rejected("add all --team nonsense x");
    assert_snapshot!(output.stderr.lines().next().unwrap().split(": ").nth(1).unwrap(), @"7 targets have no field `nonsense`");
}
