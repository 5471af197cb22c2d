//! Regression tests for detecting lost files, and for protecting their backups and user values.

use std::fs;

use serde_json::json;

use crate::{
    PLANNER, TEAM, USER,
    save::helpers::{
        commit_all, count_saves, create_project_without_git_or_state, create_repository,
        format_facts_override, has_diagnostic_for_rule, resolve_planner_facts,
    },
    support::{Sandbox, write_file},
};

const CONFIG_YAML: &str = "../bmm/config.yaml";

fn has_lost_file(sandbox: &Sandbox) -> bool {
    has_diagnostic_for_rule(sandbox, "", "lost-file")
}

/// Returns a repository whose `config.yaml` has the user value `Private`, and is ignored only by an
/// uncommitted rule.
fn create_project_with_user_setting() -> Sandbox {
    let sandbox = create_repository();
    sandbox.run_git("rm -q --cached _bmad/bmm/config.yaml");
    sandbox.run_git("commit -qm untrack");
    write_file(&sandbox.root.join(".gitignore"), "_bmad/*/config.yaml\n");
    sandbox.run_ok("set config --user core.user_name Private");
    assert!(sandbox.read_override(CONFIG_YAML).contains("Private"));
    sandbox
}

#[test]
fn recreated_user_file_keeps_backup_after_next_save() {
    let sandbox = create_repository();
    sandbox.run_ok("add planner --user persistent_facts One Two");
    sandbox.run_git("clean -qfdx");
    sandbox.write_override(USER, "[agent]\nrole = \"Manual\"\n");
    assert!(has_lost_file(&sandbox));
    sandbox.run_ok("add planner --user persistent_facts Three");
    sandbox.run_ok("restore");
    for value in ["One", "Two", "Three", "Manual"] {
        assert!(sandbox.read_override(USER).contains(value), "{value}");
    }
    assert!(!has_lost_file(&sandbox));
}

#[test]
fn manual_edit_of_only_user_value_is_not_lost() {
    let sandbox = create_repository();
    sandbox.run_ok("add planner --user persistent_facts 'We deploy on Fridays.'");
    sandbox.write_override(USER, format_facts_override(&["We never deploy on Fridays."]));
    assert!(!has_lost_file(&sandbox));
}

#[test]
fn forced_branch_switch_offers_team_restore() {
    let sandbox = create_repository();
    sandbox.run_git("checkout -q -b other");
    sandbox.write_override(TEAM, "[agent]\nrole = \"Other\"\npersistent_facts = [\"A\"]\n");
    commit_all(&sandbox);
    sandbox.run_git("checkout -q -");
    sandbox.run_ok("add planner --team persistent_facts B");
    sandbox.run_git("checkout -q -f other");
    assert!(has_lost_file(&sandbox));
    sandbox.run_ok("restore --team");
    assert_eq!(resolve_planner_facts(&sandbox), json!(["A", "B"]));
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/role"), "Other");
}

#[test]
fn manual_removal_of_last_team_entry_is_not_lost() {
    let sandbox = create_repository();
    sandbox.run_ok("add planner --team persistent_facts One");
    let previous_text = sandbox.read_override(TEAM);
    sandbox.run_ok("add planner --team persistent_facts Typo");
    sandbox.write_override(TEAM, previous_text);
    assert!(!has_lost_file(&sandbox));
    commit_all(&sandbox);
    assert!(!has_lost_file(&sandbox));
}

#[test]
fn reinitialized_repository_keeps_history_and_backups() {
    let sandbox = create_repository();
    sandbox.run_ok("set planner --user icon K");
    fs::remove_dir_all(sandbox.root.join(".git")).unwrap();
    sandbox.run_git("init -q");
    assert_eq!(count_saves(&sandbox), 1);
    fs::remove_file(sandbox.override_path(USER)).unwrap();
    sandbox.run_ok("restore");
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/icon"), "K");
}

#[test]
fn undo_after_git_clean_suggests_restore() {
    let sandbox = create_repository();
    sandbox.run_ok("add planner --user persistent_facts One");
    sandbox.run_ok("add planner --user persistent_facts Two");
    sandbox.run_git("clean -qfdx");
    sandbox.run_rejected("undo").assert_stderr_contains("skilltailor restore");
}

#[test]
fn config_yaml_is_excluded_while_it_has_user_setting() {
    let sandbox = create_project_with_user_setting();
    sandbox.run_git("stash -q -u");
    assert_eq!(sandbox.run_git("status --porcelain").stdout, "");
    sandbox.run_ok("unset config --user core.user_name");
    assert!(!sandbox.read_override(CONFIG_YAML).contains("Private"));
    assert!(sandbox.run_git("status --porcelain -uall").stdout.contains("config.yaml"));
}

#[test]
fn unset_removes_user_setting_from_tracked_config_yaml() {
    let sandbox = create_project_with_user_setting();
    sandbox.run_git("add -f _bmad/bmm/config.yaml");
    sandbox.run_ok("unset config --user core.user_name");
    assert!(!sandbox.read_override(CONFIG_YAML).contains("Private"));
}

#[test]
fn check_fixes_user_setting_in_tracked_config_yaml() {
    let sandbox = create_project_with_user_setting();
    sandbox.run_git("add -f _bmad/bmm/config.yaml");
    assert!(has_diagnostic_for_rule(&sandbox, "", "personal-file-shared"));
    sandbox.run("check --fix");
    assert!(!sandbox.read_override(CONFIG_YAML).contains("Private"));
}

#[test]
fn discard_without_team_flag_keeps_team_backup() {
    let sandbox = create_repository();
    sandbox.run_ok("add planner --team persistent_facts B");
    sandbox.run_git("checkout -q .");
    sandbox.run_ok("restore --discard");
    sandbox.run_ok("restore --team");
    assert_eq!(resolve_planner_facts(&sandbox), json!(["A", "B"]));
}

#[test]
fn check_reports_unusable_state_directory() {
    let sandbox = create_project_without_git_or_state();
    assert!(has_lost_file(&sandbox));
    assert!(!has_diagnostic_for_rule(&sandbox, "--team", "lost-file"));
}
