//! Undo and redo in the draft, and reverting saves.

use serde_json::json;

use super::{
    create_project_with_reviewer_lists, find_customizations, get_state_directory, open_planner,
};
use crate::{
    PLANNER, TEAM, USER,
    support::{
        Sandbox,
        driver::{TuiDriver, labels},
        write_file,
    },
};

#[test]
fn draft_supports_undo_and_redo() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("enter <Ours.> enter tab a <Mine.> enter u").assert_hides("Mine.");
    driver.send_keys("ctrl-r").assert_shows("Mine.").save();
    assert_eq!(
        sandbox.resolve_value(PLANNER, "/agent/persistent_facts"),
        json!(["Ours.", "Mine."])
    );
}

#[test]
fn revert_of_last_save_deletes_created_files() {
    let sandbox = Sandbox::with_overrides(&[]);
    let before = sandbox.read_override_files();
    let mut driver = open_planner(&sandbox);
    driver.send_keys("enter <Ours.> enter tab a <Mine.> enter").save();
    driver.send_keys("U").assert_shows(TEAM).assert_shows(USER).send_keys("enter q");
    assert!(driver.app.has_quit());
    assert_eq!(sandbox.read_override_files(), before);
}

#[test]
fn history_describes_appended_line_of_handoff_as_rule() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("add build --team implementation_handoff 'Never log names.'");
    sandbox
        .run_ok("history")
        .assert_stdout_contains("“Never log names.”")
        .assert_stdout_contains("rules");
}

#[test]
fn history_reverts_older_save() {
    let sandbox = Sandbox::with_overrides(&[]);
    for fact in ["First.", "Second.", "Third."] {
        sandbox.run_ok(&format!("add planner --team persistent_facts {fact}"));
    }
    TuiDriver::new(&sandbox)
        .send_keys("h down")
        .assert_shows("“Second.”")
        .assert_shows("just now")
        .send_keys("enter enter")
        .assert_shows(labels::SAVED);
    assert_eq!(
        sandbox.resolve_value(PLANNER, "/agent/persistent_facts"),
        json!(["First.", "Third."])
    );
}

#[test]
fn revert_keeps_referenced_template_and_restores_ignore_rule() {
    let (sandbox, name) = (Sandbox::with_overrides(&[]), "bmad-brief-brief-template.md");
    TuiDriver::new(&sandbox).send_keys("ctrl-t g / <template> enter enter enter").save();
    sandbox.run_ok(&format!(
        "add planner --user persistent_facts file:{{project-root}}/_bmad/custom/{name}"
    ));
    insta::assert_snapshot!(sandbox.run_ok("undo 1"), @"
    bmad-brief · User
    brief_template
    - {project-root}/_bmad/custom/bmad-brief-brief-template.md  [user]
    + assets/brief-template.md  [default]

    deleted _bmad/custom/bmad-brief.user.toml  [user]
    Applies to bmad-brief, during execution.
    Cost: about -7 tokens per run of bmad-brief.
    ------- stderr -------
    note: kept bmad-brief-brief-template.md, because bmad-agent-planner.user.toml refers to it
    ");
    assert!(sandbox.override_path(name).exists());
    for line in ["undo", "undo 2", "undo 1"] {
        sandbox.run_ok(line);
    }
    sandbox.write_override(".gitignore", "*.user.toml\n");
    sandbox.run_ok("undo 4");
    assert!(
        sandbox.override_path(name).exists() && sandbox.read_override(".gitignore").contains(name)
    );
}

#[test]
fn history_lists_readable_saves_beside_damaged_record() {
    let sandbox = Sandbox::with_overrides(&[]);
    for number in 1..=14 {
        sandbox.run_ok(&format!("add planner --team persistent_facts Fact{number}."));
    }
    let first = get_state_directory(&sandbox, "history").join("00000001.json");
    write_file(&first, "{");
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("h end").assert_shows("▸ ! ").send_keys("up").assert_shows("“Fact2.”");
    driver.send_keys("enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 1 unsaved
    Review: Enter writes 1 file
    These changes undo the save:
    • Remove “Fact2.” from Persistent facts, for Noor (Team)
    Cost: about -2 tokens per run of bmad-agent-planner.
    Files
    change _bmad/custom/bmad-agent-planner.toml team, no git repository
    Merged diff
    bmad-agent-planner · Team
    persistent_facts
    … 1 unchanged
    - Fact2. Team
    … 12 unchanged
    enter save u undo v show TOML esc back ? help
    ");
}

#[test]
fn revert_ignores_later_save_reverted_in_draft() {
    let sandbox = Sandbox::with_overrides(&[]);
    for icon in ["A", "B", "C"] {
        sandbox.run_ok(&format!("set planner --team icon {icon}"));
    }
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("h enter esc h down enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 2 unsaved
    Review: Enter writes 1 file
    • Change “C” to “A” in Icon, for Noor (Team)
    Applies to bmad-agent-planner and the workflows that it starts, on
    activation.
    Files
    change _bmad/custom/bmad-agent-planner.toml team, no git repository
    Merged diff
    bmad-agent-planner · Team
    icon
    - C Team
    + A Team
    enter save u undo v show TOML esc back ? help
    ");
    driver.send_keys("enter");
    sandbox.run_ok("undo 1");
    assert!(!sandbox.override_path(TEAM).exists());
}

#[test]
fn history_reloads_after_external_undo() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("set planner --team icon A");
    sandbox.run_ok("set planner --team icon B");
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("h").assert_shows("“B”");
    sandbox.run_ok("undo");
    driver.send_keys("enter").assert_hides(labels::REVIEW).assert_hides("“B”").assert_shows("“A”");
}

#[test]
fn revert_persists_after_further_draft_edits() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("set planner --team icon A");
    sandbox.run_ok("set planner --team icon B");
    TuiDriver::new(&sandbox)
        .send_keys("h enter esc g / <remember> enter enter <Cite.> enter")
        .save();
    sandbox.run_ok("undo 1");
    assert!(!sandbox.read_override(TEAM).contains("icon"));
}

#[test]
fn history_reverts_one_change_or_whole_save() {
    for (keys, expected) in [("down enter", json!([["Two.", "team", 2]])), ("enter", json!([]))] {
        let sandbox = Sandbox::with_overrides(&[]);
        sandbox.run_ok("add all-agents --team persistent_facts One. Two.");
        let mut driver = TuiDriver::new(&sandbox);
        driver.send_keys("h enter").send_keys(keys).assert_shows(labels::REVIEW).send_keys("enter");
        assert_eq!(find_customizations(&sandbox, "."), expected, "{keys}");
    }
}

#[test]
fn history_reverts_one_rule_and_keeps_later_rule() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("add build --team rules 'Rule one.' 'Rule two.'");
    sandbox.run_ok("add build --team rules 'Rule three.'");
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("h down enter");
    insta::assert_snapshot!(driver.format_screen_text(), @r#"
    skilltailor · harbor · BMad 6.12.0 Team
    1 Customizations (3) tokens
    rule Rule one. build Team 3
    rule Rule two. build Team 3
    rule Rule three. build Team 3
    Select what to revert
    ▸ The whole save: 2 changes
    Add “Rule one.” to Rules, for bmad-build (Team)
    Add “Rule two.” to Rules, for bmad-build (Team)
    Later changes are kept. You review the result before it is saved.
    Save 1
    2 changes: Add “Rule one.” to Rules, for bmad-build (Team), …
    bmad-build.toml
    @@ -0,0 +1,15 @@
    + [workflow]
    + persistent_facts = [
    + "Rule one.",
    + "Rule two.",
    J for 11 more lines
    enter select esc cancel ? help
    "#);
    driver.send_keys("down enter enter").assert_shows(labels::SAVED);
    let text = sandbox.read_override("bmad-build.toml");
    let counts = ["one.", "two.", "three."].map(|word| text.matches(word).count());
    assert_eq!(counts, [0, 2, 2], "{text}");
}

#[test]
fn history_reverts_one_reviewer_in_every_list() {
    let sandbox = create_project_with_reviewer_lists();
    let mut driver = TuiDriver::new(&sandbox);
    for name in ["Security", "Speed"] {
        driver.send_keys(&format!("a down enter enter <{name}> enter <Check it.> enter"));
    }
    driver.save().send_keys("h enter down").assert_selects("Security");
    driver.send_keys("enter enter").assert_shows(labels::SAVED);
    let text =
        sandbox.read_override("bmad-build.toml") + &sandbox.read_override("bmad-code-review.toml");
    assert_eq!(["Security", "Speed"].map(|name| text.matches(name).count()), [0, 3], "{text}");
}

#[test]
fn history_shows_identical_diffs_once() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("add all-workflows --team persistent_facts One.");
    insta::assert_snapshot!(TuiDriver::new(&sandbox).send_keys("h").format_screen_text(), @r#"
    skilltailor · harbor · BMad 6.12.0 Team
    1 Customizations (1) tokens
    fact One. workflows Team 1
    2 Skills (6) tokens
    🏗 Tomas bmad-agent-builder 66
    🧭 Noor bmad-agent-planner 82
    bmad-brief 1 change 18
    bmad-build 1 change 3
    bmad-party-mode 1 change 35
    bmad-roadmap 1 change 15
    config
    3 Problems (0) 4 History
    ▸ Add “One.” to Persistent facts, for 4 workflows (Team) just now
    Save 1
    Add “One.” to Persistent facts, for 4 workflows (Team)
    bmad-brief.toml, bmad-build.toml, bmad-party-mode.toml and bmad-roadmap.toml
    @@ -0,0 +1,4 @@
    + [workflow]
    + persistent_facts = [
    + "One.",
    + ]
    enter revert a add / search x actions q quit ? help
    "#);
}
