//! Files that change on disk while the wizard is open.

use std::fs;

use crossterm::event::Event;
use serde_json::json;

use super::open_planner;
use crate::{
    PLANNER, TEAM,
    support::{
        Sandbox,
        driver::{TuiDriver, labels},
        write_file,
    },
};

fn replace_in_defaults(sandbox: &Sandbox, old: &str, new: &str) {
    let path = sandbox.skill_directory(PLANNER).join("customize.toml");
    write_file(&path, fs::read_to_string(&path).unwrap().replace(old, new));
}

#[test]
fn draft_is_replayed_on_concurrent_change() {
    let sandbox = Sandbox::demo();
    let mut driver = open_planner(&sandbox);
    driver.send_keys("/ <RK> enter <!>");
    sandbox.run_ok("set planner --team menu.RK.prompt Theirs.");
    driver.send_keys("<!> enter ctrl-s");
    sandbox.run_ok("add planner --team persistent_facts 'Theirs too.'");
    driver.send_keys("enter").assert_shows(labels::REVIEW);
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team 1 unsaved
    Review: Enter writes 1 file
    • Change “RK” in Menu, for Noor (Team)
    Applies to bmad-agent-planner, in the menu.
    Files
    change _bmad/custom/bmad-agent-planner.toml team, no git repository
    Merged diff
    bmad-agent-planner · Team
    menu.RK
    - description: List the risks Team
    + description: List the risks!! Team
    ! bmad-agent-planner.toml changed on disk. The draft was reapplied: review the
    diff again.
    enter save tab only for me u undo v show TOML esc back ? help
    ");

    let valid_text = sandbox.read_override(TEAM);
    sandbox.write_override(TEAM, "broken = ");
    driver.send_keys("enter");
    assert_eq!(sandbox.read_override(TEAM), "broken = ");
    sandbox.write_override(TEAM, valid_text);
    driver.send_keys("enter").assert_shows(labels::SAVED);
    let agent = sandbox.resolve_value(PLANNER, "/agent");
    assert_eq!(
        [
            &agent["menu"][2]["description"],
            &agent["menu"][2]["prompt"],
            &agent["persistent_facts"][0]
        ],
        ["List the risks!!", "Theirs.", "Theirs too."]
    );
}

#[test]
fn review_reports_conflicting_concurrent_change() {
    let sandbox = Sandbox::demo();
    let mut driver = open_planner(&sandbox);
    driver.send_keys("/ <role> enter ctrl-u <Mine> enter ctrl-s");
    sandbox.run_ok("set planner --team role Theirs");
    driver.send_keys("enter").assert_shows("- Theirs");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team 1 unsaved
    Review: Enter writes 1 file
    • Change “Theirs” to “Mine” in Role, for Noor (Team)
    Applies to bmad-agent-planner and the workflows that it starts, on
    activation.
    Cost: about -1 token per run of bmad-agent-planner.
    Files
    change _bmad/custom/bmad-agent-planner.toml team, no git repository
    Merged diff
    bmad-agent-planner · Team
    role
    - Theirs Team
    + Mine Team
    ! bmad-agent-planner.toml changed on disk. Conflict: the draft also changes
    role. The diff shows both values. Press u to undo your change.
    enter save tab only for me u undo v show TOML esc back ? help
    ");
}

#[test]
fn value_equal_to_old_default_is_written_after_default_changes() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, "agent.icon = '🦉'\n")]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("/ <icon> enter ctrl-u <🧭> enter ctrl-s");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team 1 unsaved
    Review: Enter deletes 1 file
    • Remove “🦉” from Icon, for Noor (Team)
    Files: your team gets the shared ones when you commit
    delete _bmad/custom/bmad-agent-planner.toml team
    Merged diff
    bmad-agent-planner · Team
    icon
    - 🦉 Team
    + 🧭 default
    enter save tab only for me u undo v show TOML esc back ? help
    ");

    replace_in_defaults(&sandbox, "🧭", "🌍");
    driver.send_keys("enter").assert_shows("customize.toml");
    assert_eq!(sandbox.read_override(TEAM), "agent.icon = '🦉'\n");
    driver.send_keys("enter").assert_shows(labels::SAVED);
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/icon"), "🧭");
}

#[test]
fn save_rejects_field_removed_from_defaults() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("/ <role> enter <!> enter ctrl-s");
    replace_in_defaults(&sandbox, "role =", "job =");
    write_file(
        &sandbox.skill_directory(PLANNER).join("SKILL.md"),
        "Run resolve_customization.py for {agent.job}.",
    );
    driver.send_keys("enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team 1 unsaved
    Review: Enter writes 1 file
    • Set Role to “Find the smallest plan that answers the customer's
    problem.!”, for Noor (Team)
    Applies to bmad-agent-planner and the workflows that it starts, on
    activation.
    Files
    create _bmad/custom/bmad-agent-planner.toml team, no git repository
    Merged diff
    bmad-agent-planner · Team
    role
    - Find the smallest plan that answers the customer's problem. default
    + Find the smallest plan that answers the customer's problem.! Team
    ! .claude/skills/bmad-agent-planner/SKILL.md and
    .claude/skills/bmad-agent-planner/customize.toml changed on disk, and the
    draft no longer applies: bmad-agent-planner has no field `agent.role`.
    Available names: name, title, icon, activation_steps_prepend,
    activation_steps_append, persistent_facts, job, identity,
    enter save tab only for me u undo v show TOML esc back ? help
    ");

    assert!(!sandbox.override_path(TEAM).exists());
}

#[test]
fn save_rejects_uninstalled_skill() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("enter <Kept.> enter ctrl-s");
    fs::remove_dir_all(sandbox.skill_directory(PLANNER)).unwrap();
    driver.send_keys("enter enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team 1 unsaved
    Review: Enter writes 1 file
    • Add “Kept.” to Persistent facts, for Noor (Team)
    Applies to bmad-agent-planner and the workflows that it starts, on
    activation.
    Not applied to bmad-brief and bmad-roadmap when started directly.
    Press r to apply it to those too.
    Cost: about +2 tokens per run of bmad-agent-planner.
    Files
    create _bmad/custom/bmad-agent-planner.toml team, no git repository
    Merged diff
    bmad-agent-planner · Team
    persistent_facts
    + Kept. Team
    ! .claude/skills/bmad-agent-planner/SKILL.md and
    .claude/skills/bmad-agent-planner/customize.toml changed on disk, and the
    draft no longer applies: bmad-agent-planner is not installed.
    enter save r apply to all tab only for me u undo v show TOML ? help
    ");

    assert!(!sandbox.override_path(TEAM).exists());
}

#[test]
fn save_does_not_recreate_renamed_project_directory() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("enter <Kept.> enter ctrl-s");
    let renamed = sandbox.root.with_file_name("renamed");
    fs::rename(&sandbox.root, &renamed).unwrap();
    driver.send_keys("enter").assert_shows(labels::REVIEW);
    assert!(!sandbox.root.exists());
    fs::rename(&renamed, &sandbox.root).unwrap();
    driver.send_keys("enter").assert_shows(labels::SAVED);
}

#[test]
fn missing_file_warning_clears_after_file_is_created() {
    let sandbox = Sandbox::with_overrides(&[(
        TEAM,
        "agent.persistent_facts = ['file:{project-root}/docs/terms.md']",
    )]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.assert_shows("⚠ 1");
    write_file(&sandbox.root.join("docs/terms.md"), "Terms");
    driver.send_event(Event::FocusGained).assert_hides("⚠");
}

#[test]
fn pending_removal_and_redo_persist_after_temporary_file_revert() {
    let (committed, edited) =
        ("agent.persistent_facts = ['Old.']\n", "agent.persistent_facts = ['Old.', 'New.']\n");
    let sandbox = Sandbox::with_overrides(&[(TEAM, edited)]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("down down d").assert_shows("- New.").send_keys("a <Third.> enter u");
    for text in [committed, edited] {
        sandbox.write_override(TEAM, text);
        driver.send_event(Event::FocusGained);
    }
    driver.send_keys("ctrl-r").save();
    assert_eq!(
        sandbox.resolve_value(PLANNER, "/agent/persistent_facts"),
        json!(["Old.", "Third."])
    );
}

#[test]
fn problem_count_refreshes_when_idle_during_search() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <planner>").assert_hides("⚠ 1");
    sandbox.write_override(TEAM, "agent.bogus = 1");
    driver.trigger_idle_timeout();
    driver.assert_shows("⚠ 1");
}

#[test]
fn cursor_keeps_selection_after_concurrent_insert() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, "agent.principles = ['A.', 'B.']")]);
    let mut driver = TuiDriver::new(&sandbox);
    sandbox.run_ok("add all-agents --team principles Theirs.");
    driver.send_keys("down").assert_shows("Theirs.").assert_selects("B.");
}
