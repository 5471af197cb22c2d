//! Central settings, and the `config.yaml` files that duplicate them.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    PLANNER,
    support::{Sandbox, write_file},
};

const CONFIG_YAML: &str = "../bmm/config.yaml";

fn create_committed_project() -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    sandbox.run_git("add -A");
    sandbox.run_git("commit -qm initial");
    sandbox
}

fn get_severity(sandbox: &Sandbox, flags: &str, rule: &str) -> Option<String> {
    let output = sandbox.run(&format!("check --format json {flags}")).parse_json();
    let diagnostic = output["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|diagnostic| diagnostic["rule"] == rule)?;
    Some(diagnostic["severity"].as_str().unwrap().to_owned())
}

/// Runs the command that is suggested at the end of the first problem's help text.
fn run_suggested_command(sandbox: &Sandbox) {
    let help = sandbox.list_problems()[0]["help"].as_str().unwrap().to_owned();
    sandbox.run_ok(help.rsplit_once("skilltailor ").expect(&help).1);
}

#[test]
fn team_setting_changes_one_line_of_config_yaml() {
    let sandbox = create_committed_project();
    let original = sandbox.read_override(CONFIG_YAML);
    sandbox.run_ok("set config --team core.document_output_language German");
    let expected = original.replace("output_language: English", "output_language: German");
    assert_eq!(sandbox.read_override(CONFIG_YAML), expected);
    assert_eq!(sandbox.list_problem_rules(), [""; 0]);
}

#[test]
fn unset_restores_installer_answer() {
    let sandbox = create_committed_project();
    let original = sandbox.read_override(CONFIG_YAML);
    sandbox.run_ok("set config --team planning_artifacts {project-root}/plans");
    sandbox.run_ok("unset config --team planning_artifacts");
    assert_eq!(sandbox.read_override(CONFIG_YAML), original);
}

#[test]
fn unset_restores_answer_that_only_config_yaml_had() {
    let sandbox = create_committed_project();
    let original = sandbox.read_override(CONFIG_YAML);
    sandbox.write_override("../config.user.toml", "");
    sandbox.run_ok("set config --team core.communication_language German --force");
    assert!(sandbox.read_override(CONFIG_YAML).contains("communication_language: German"));
    sandbox.run_ok("reset config --team");
    assert_eq!(sandbox.read_override(CONFIG_YAML), original);
}

#[test]
fn undo_restores_hand_edited_config_yaml() {
    let sandbox = create_committed_project();
    let edited = sandbox.read_override(CONFIG_YAML).replace("Captain", "Skipper");
    sandbox.write_override(CONFIG_YAML, &edited);
    sandbox.run_ok("set config --team user_name Crew");
    sandbox.run_ok("undo");
    assert_eq!(sandbox.read_override(CONFIG_YAML), edited);
}

#[test]
fn undo_succeeds_after_installer_regenerates_config_yaml() {
    let sandbox = create_committed_project();
    let regenerated = format!("# Date: today\n{}", sandbox.read_override(CONFIG_YAML));
    sandbox.run_ok("set config --team user_name Crew");
    sandbox.write_override(CONFIG_YAML, &regenerated);
    sandbox.run_ok("undo");
    assert_eq!(sandbox.read_override(CONFIG_YAML), regenerated);
    assert!(!sandbox.override_path("config.toml").exists());
}

#[test]
fn fix_rewrites_reverted_config_yaml() {
    let sandbox = create_committed_project();
    sandbox.write_override("config.toml", "core.user_name = 'Crew'");
    assert_eq!(sandbox.list_problem_rules(), ["config-not-read"]);
    sandbox.run_ok("check --fix");
    assert!(sandbox.read_override(CONFIG_YAML).contains("user_name: Crew"));
}

#[test]
fn outdated_untracked_config_yaml_is_note_in_team_check() {
    let sandbox = create_committed_project();
    sandbox.write_override("config.toml", "core.user_name = 'Crew'");
    assert_eq!(get_severity(&sandbox, "--team", "config-not-read").unwrap(), "warning");
    sandbox.run_git("rm -q --cached _bmad/bmm/config.yaml");
    assert_eq!(get_severity(&sandbox, "--team", "config-not-read").unwrap(), "note");
}

#[test]
fn user_setting_enters_ignored_config_yaml() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    write_file(&sandbox.root.join(".gitignore"), "config.yaml\n");
    sandbox.run_ok("set config --user communication_language Welsh");
    sandbox.run_ok("set config --team communication_language German");
    assert!(sandbox.read_override(CONFIG_YAML).contains("communication_language: Welsh"));
    assert_eq!(sandbox.list_problem_rules(), [""; 0]);
    sandbox.run_ok("check --team --format json").assert_no_leak("Welsh");
}

#[test]
fn user_setting_reaches_shared_config_yaml_readers_as_fact() {
    let sandbox = create_committed_project();
    let original = sandbox.read_override(CONFIG_YAML);
    sandbox.run_ok("set config --user communication_language Welsh");
    run_suggested_command(&sandbox);
    assert_eq!(sandbox.list_problem_rules(), [""; 0]);
    sandbox.run_ok("set config --user communication_language Irish");
    assert_eq!(
        sandbox.resolve_value(PLANNER, "/agent/persistent_facts"),
        json!(["Use Irish as communication_language, not the value in config.yaml."])
    );
    sandbox.run_ok("unset config --user communication_language");
    assert_eq!(Vec::from_iter(sandbox.read_override_files().into_keys()), [".gitignore"]);
    assert_eq!(sandbox.read_override(CONFIG_YAML), original);
}

#[test]
fn changed_output_directory_reports_remaining_file_count() {
    let sandbox = create_committed_project();
    write_file(&sandbox.root.join("out/plans/brief.md"), "");
    write_file(&sandbox.root.join("out/plans/old/roadmap.md"), "");
    assert_snapshot!(sandbox.run_ok("set config --team planning_artifacts {project-root}/plans"), @"
    config · Team
    modules.bmm.planning_artifacts
    - {project-root}/out/plans  [installer]
    + {project-root}/plans  [team]

    changed _bmad/bmm/config.yaml  [shared]
    created _bmad/custom/config.toml  [shared]
    ! The previous directory of `modules.bmm.planning_artifacts`, out/plans, still contains 2 files. Existing files are not moved.
    Applies to 5 skills: agent-builder, agent-planner, brief, build, roadmap
    ");
}

#[test]
fn mismatch_is_reported_and_not_fixed() {
    let sandbox = create_committed_project();
    let edited = sandbox
        .read_override(CONFIG_YAML)
        .replace("output_language: English", "output_language: Welsh");
    sandbox.write_override(CONFIG_YAML, &edited);
    assert_snapshot!(sandbox.run("check --fix").assert_exit_code(1), @r#"
    warning[config-mismatch]: `core.document_output_language` is "Welsh" in _bmad/bmm/config.yaml (read by no skill), but "English" in _bmad/config.toml (read by no skill)
     --> _bmad/bmm/config.yaml:4:27
      |
    4 | document_output_language: Welsh
      |                           ^^^^^
      |
      = help: Put the intended value in an override, which the installer keeps. Run: skilltailor set config --team core.document_output_language Welsh

    ------- stderr -------
    Found 1 warning.
    [exit code: 1]
    "#);
    assert_eq!(sandbox.read_override(CONFIG_YAML), edited);
    run_suggested_command(&sandbox);
    assert_eq!(sandbox.list_problem_rules(), [""; 0]);
}

#[test]
fn mismatch_on_user_answer_suggests_user_setting() {
    let sandbox = create_committed_project();
    sandbox.write_override(
        "../config.user.toml",
        "core = { user_name = 'Mate', communication_language = 'English' }",
    );
    assert_eq!(sandbox.list_problem_rules(), ["config-mismatch"]);
    run_suggested_command(&sandbox);
    assert_eq!(sandbox.read_override("config.user.toml"), "[core]\nuser_name = \"Mate\"\n");
    run_suggested_command(&sandbox);
    assert!(sandbox.read_override(CONFIG_YAML).contains("user_name: Captain"));
    assert_eq!(sandbox.list_problem_rules(), [""; 0]);
}

#[test]
fn missing_config_yaml_is_broken_install_except_in_team_check() {
    let sandbox = create_committed_project();
    sandbox.write_override("../_config/manifest.yaml", "modules: [{ name: bmm }]");
    fs::remove_file(sandbox.override_path(CONFIG_YAML)).unwrap();
    assert_eq!(sandbox.list_problem_rules(), ["broken-install"]);
    sandbox.run_ok("check --team");
}
