//! Migration of orphaned overrides in the wizard.

use serde_json::json;

use crate::support::{
    Sandbox,
    driver::{TuiDriver, labels},
};

const BUILD: &str = "bmad-build.toml";
const V6_BUILD_OVERRIDE: &str = "[workflow]\nopen_spec = 'Open it.' # mine\nboard = 'A'\n\n[[workflow.review_layers]]\nid = 'security'\ninstruction = 'Look for injection.'\n";

#[test]
fn orphaned_override_migrates_to_successor() {
    let sandbox =
        Sandbox::with_overrides(&[("bmad-quick-dev.toml", "workflow.on_complete = 'Push.'\n")]);
    let mut driver = TuiDriver::new(&sandbox);
    driver
        .assert_shows("bmad-quick-dev")
        .send_keys("home enter")
        .assert_shows("_bmad/custom/bmad-build.toml");
    driver.send_keys("enter enter").assert_hides("⚠");
    assert_eq!(sandbox.resolve_value("bmad-build", "/workflow/on_complete"), "Push.");
}

#[test]
fn migration_resolves_hook_conflict_with_each_choice() {
    for (answer, expected) in [
        ("enter", "Open a ticket.\n\nRun the tests."),
        ("down enter", "Open a ticket."),
        ("down down enter", "Run the tests."),
    ] {
        let sandbox = create_conflicting_hooks();
        let mut driver = TuiDriver::new(&sandbox);
        driver
            .send_keys("home enter")
            .assert_shows("Open a ticket.")
            .assert_shows("Run the tests.");
        driver
            .send_keys(answer)
            .assert_shows(labels::REVIEW)
            .send_keys("enter")
            .assert_shows(labels::SAVED);
        assert_eq!(sandbox.resolve_value("bmad-build", "/workflow/on_complete"), expected);
        assert_eq!(sandbox.list_problem_rules(), [""; 0]);
    }
}

#[test]
fn migration_moves_drops_or_skips_each_value_and_esc_reverts_choice() {
    let sandbox = Sandbox::with_overrides(&[(
        "bmad-investigate.toml",
        "workflow.persistent_facts = ['Logs.', 'Stale.', 'Later.']",
    )]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("home enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0
    Migration: Persistent facts · 3 remaining
    ▸ Move the value to…
    Move all 3 values of this file to…
    Discard the value
    Skip: leave the value in its file
    Value in bmad-investigate.toml
    Logs.
    No installed skill replaces bmad-investigate.
    enter select esc back q quit ? help
    ");
    driver.send_keys("enter").assert_shows("▸ [ ] bmad-build");
    driver
        .send_keys("enter")
        .assert_shows("Stale.")
        .send_keys("end enter")
        .assert_shows("Later.")
        .send_keys("esc")
        .assert_shows("Stale.");
    driver.send_keys("up enter").assert_shows("Later.").send_keys("end enter");
    insta::assert_snapshot!(driver.format_screen_text(), @r#"
    skilltailor · harbor · BMad 6.12.0 1 unsaved
    Review: Enter writes 2 files
    • Add “Logs.” to Persistent facts, for bmad-build (Team)
    • Remove “Stale.” from Persistent facts, for bmad-investigate (Team)
    Applies to bmad-build, on activation.
    Not applied to the coding subagent, whose only prompt is
    `implementation_handoff`.
    Press r to apply it to those too.
    Cost: about +2 tokens per run of bmad-build.
    Warnings
    skipped: _bmad/custom/bmad-investigate.toml:1: workflow.persistent_facts =
    "Later.": no installed skill replaces bmad-investigate
    Files
    create _bmad/custom/bmad-build.toml team, no git repository
    change _bmad/custom/bmad-investigate.toml team, no git repository
    Merged diff
    bmad-build · Team
    persistent_facts
    ↓ for 1 more line
    enter save r apply to all u undo v show TOML esc back ? help
    "#);

    driver.send_keys("enter").assert_shows(labels::SAVED);
    assert_eq!(
        sandbox.read_override("bmad-investigate.toml"),
        "workflow.persistent_facts = ['Later.']"
    );
    assert_eq!(sandbox.resolve_value("bmad-build", "/workflow/persistent_facts"), json!(["Logs."]));
}

#[test]
fn migration_resolves_values_that_v7_migrate_skipped() {
    let sandbox = create_v7_with_v6_overrides();
    sandbox.run("migrate").assert_exit_code(1);
    let mut driver = TuiDriver::new(&sandbox);
    driver
        .send_keys("home enter enter enter")
        .assert_shows("board")
        .send_keys("down enter down enter enter")
        .assert_shows(labels::SAVED);
    assert_eq!(sandbox.list_problem_rules(), [""; 0]);
}

#[test]
fn migration_joins_list_hook_and_moved_hook() {
    let sandbox = Sandbox::with_overrides(&[
        ("bmad-create-story.toml", &format_hook_override("['A.', 'B.']")),
        ("bmad-investigate.toml", &format_hook_override("'C.' # why")),
    ]);
    TuiDriver::new(&sandbox)
        .send_keys("home enter")
        .send_keys("enter enter enter enter")
        .assert_shows(labels::SAVED);
    assert_eq!(sandbox.resolve_value("bmad-build", "/workflow/on_complete"), "A.\n\nB.\n\nC.");
    assert!(
        sandbox.read_override(BUILD).contains("# why\non_complete"),
        "{}",
        sandbox.read_override(BUILD)
    );
}

#[test]
fn migration_offers_choice_for_renamed_field_set_twice() {
    let sandbox = Sandbox::v7_with_overrides(&[(
        BUILD,
        "[workflow]\nopen_spec = 'code'\nopen_plan = 'vim'\n",
    )]);
    TuiDriver::new(&sandbox)
        .send_keys("home enter")
        .assert_shows("vim")
        .send_keys("enter enter")
        .assert_shows(labels::SAVED);
    assert_eq!(sandbox.read_override(BUILD), "[workflow]\nopen_plan = 'code'\n");
}

fn format_hook_override(text: &str) -> String {
    format!("[workflow]\non_complete = {text}\n")
}

fn create_conflicting_hooks() -> Sandbox {
    Sandbox::with_overrides(&[
        ("bmad-create-story.toml", &format_hook_override("'Open a ticket.' # audit")),
        ("bmad-dev-story.toml", &format_hook_override("'Run the tests.'")),
    ])
}

/// Returns a BMad 7 project whose overrides were written for BMad 6.
fn create_v7_with_v6_overrides() -> Sandbox {
    Sandbox::v7_with_overrides(&[
        (BUILD, V6_BUILD_OVERRIDE),
        ("bmad-ticket.toml", "workflow.persistent_facts = ['One ticket.']"),
        ("bmad-create-prd.toml", "workflow.persistent_facts = ['Name the port.']"),
        ("config.toml", "core.user_name = 'Kit'"),
    ])
}
