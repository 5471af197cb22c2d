//! Changes to shipped files: defaults, names, forks, steps and conflicts.

use std::fs;

use serde_json::json;

use super::open_planner;
use crate::{
    PLANNER,
    support::{Sandbox, driver::TuiDriver},
};

const STEPS: &str = ".claude/skills/bmad-build/make.md";

fn read_file(sandbox: &Sandbox, path: &str) -> String {
    fs::read_to_string(sandbox.root.join(path)).unwrap()
}

fn list_patch_statuses(sandbox: &Sandbox) -> Vec<String> {
    let listing = sandbox.run_ok("patch list --json").parse_json();
    let patches = listing["patches"].as_array().unwrap().iter();
    patches.map(|patch| patch["status"].as_str().unwrap().to_owned()).collect()
}

/// Returns a project with a patch of the last step, which an update has replaced with `new_step`.
fn create_updated_project(new_step: &str) -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]);
    let shipped = read_file(&sandbox, STEPS);
    sandbox.run_ok("replace build --patch 'End with' 'Close with'");
    fs::write(sandbox.root.join(STEPS), shipped.replace("End with", new_step)).unwrap();
    sandbox
}

#[test]
fn default_principle_is_removed_after_confirmation() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("/ <principles> esc down d").assert_shows("saved as a patch");
    driver.send_keys("enter").save();
    let principles = sandbox.resolve_value(PLANNER, "/agent/principles");
    assert_eq!(principles, json!(["A date without a scope is a wish."]));
    assert_eq!(list_patch_statuses(&sandbox), ["applied"]);
}

#[test]
fn rename_goal_replaces_name_in_text_and_defaults() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <rename noor to something> enter enter <Greta>").assert_shows("+ Greta");
    driver.send_keys("enter").save();
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/name"), json!("Greta"));
    assert!(!read_file(&sandbox, ".claude/skills/bmad-agent-planner/SKILL.md").contains("Noor"));
}

#[test]
fn fork_creates_agent_and_undo_removes_it_from_draft() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("F <Hal> enter esc esc").assert_shows("bmad-agent-hal");
    driver.send_keys("u").assert_hides("bmad-agent-hal");
    driver.send_keys("ctrl-r").save();
    assert_eq!(sandbox.resolve_value("bmad-agent-hal", "/agent/name"), json!("Hal"));
}

#[test]
fn line_found_by_search_is_edited_as_patch() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <bmad-build> enter f / <End with> enter < a summary and>");
    driver.assert_shows("+ 3. End with a summary and {workflow.on_complete}.");
    driver.send_keys("enter").save();
    assert!(read_file(&sandbox, STEPS).contains("3. End with a summary and {workflow"));
    assert_eq!(list_patch_statuses(&sandbox), ["applied"]);
}

#[test]
fn line_that_would_halt_skill_is_rejected_and_stays_in_text_box() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <bmad-build> enter f / <End with> enter < {workflow.missing}> enter");
    driver.assert_shows("would halt bmad-build").assert_shows("End with {workflow.missing}");
}

#[test]
fn unapplied_patch_is_offered_on_start() {
    let sandbox = create_updated_project("End with");
    let mut driver = TuiDriver::new(&sandbox);
    driver.assert_shows("Press ! to apply them.").send_keys("! enter enter");
    assert_eq!(list_patch_statuses(&sandbox), ["applied"]);
}

#[test]
fn conflict_is_resolved_with_either_side() {
    for (keys, expected) in [("down enter", "3. Close with"), ("down down enter", "3. Finish with")]
    {
        let sandbox = create_updated_project("Finish with");
        let mut driver = TuiDriver::new(&sandbox);
        driver.send_keys("! enter").assert_shows("Close with").assert_shows("Finish with");
        driver.send_keys(keys).save();
        assert!(read_file(&sandbox, STEPS).contains(expected));
        sandbox.run_ok("check");
    }
}
