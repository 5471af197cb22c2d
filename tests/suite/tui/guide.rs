//! The goal guide, and the search queries that lead to it.

use std::fs;

use serde_json::json;

use super::find_customizations;
use crate::{
    PLANNER, USER,
    support::{
        Sandbox, copy_tree,
        driver::{TuiDriver, labels},
        write_file,
    },
};

#[test]
fn target_picker_shows_scope_and_accepts_multiple_targets() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("g / <remember> enter down down down space");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0
    Remember a fact or a rule: select a target
    [ ] Every agent Tomas, Noor
    [ ] Every workflow brief, build, party-mode, roadmap
    [ ] 🏗 Tomas bmad-agent-builder Builds what the roadmap asks for, …
    [x] 🧭 Noor bmad-agent-planner Turns a rough idea into a brief an…
    ▸ [ ] bmad-brief Writes a two-page brief for a prod…
    [ ] bmad-build Implements a change and has it rev…
    [ ] bmad-party-mode Puts several agents in one room to…
    [ ] bmad-roadmap Orders the work of the next quarte…
    Applies to bmad-brief, on activation.
    Listed in the menu of Noor.
    Recommended: a workflow if the fact is about one document, or an agent if it
    applies to all of that agent's work.
    Writes a two-page brief for a product idea.
    enter continue space select multiple / search esc back q quit ? help
    ");
    driver.send_keys("space enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    🧭 Noor and 1 more Team
    Add to Persistent facts · persistent_facts
    Description
    Example: We host only in the EU.
    Statements or files that stay in the model's context for the whole run.
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    Team layer, because a rule should apply to everyone.
    enter apply ^T layer ^J new line ^X editor esc cancel
    ");
    driver.send_keys("<Both.> enter").save();
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/persistent_facts/0"), "Both.");
    assert_eq!(sandbox.resolve_value("bmad-brief", "/workflow/persistent_facts/0"), "Both.");
}

#[test]
fn last_goal_explains_unsupported_customizations() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("g end");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team
    1 Customizations (0)
    ▸ + Add a coding rule
    + Add a reviewer
    + Start from another goal
    Select a goal
    Add a party member or a group
    Pin a team setting
    Load a document
    Change the language
    Run a step on activation
    Use fewer tokens
    Rename an agent
    Create a new agent or workflow
    Remove a principle or a menu item
    Change a step
    ▸ Something else
    Add a persistent fact, or a step before or after the skill.
    enter select / search esc cancel ? help
    ");
}

#[test]
fn target_picker_selects_document_workflows() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_file(
        &sandbox.skill_directory("bmad-roadmap").join("customize.toml"),
        "[workflow]\npersistent_facts = []\nplan_output_path = 'plans'",
    );
    TuiDriver::new(&sandbox)
        .send_keys("g / <remember> enter / <document> enter <Cite sources.> enter")
        .save();
    assert_eq!(
        sandbox.run_ok("find Cite --json").parse_json()["customizations"][0]["targets"],
        json!(["bmad-brief", "bmad-roadmap"])
    );
}

#[test]
fn target_group_reports_skipped_target_at_each_step() {
    let sandbox = Sandbox::with_overrides(&[]);
    let path = sandbox.skill_directory("bmad-roadmap").join("SKILL.md");
    let without_hook =
        fs::read_to_string(&path).unwrap().replace("{workflow.on_complete}", "nothing");
    write_file(&path, without_hook);
    let mut driver = TuiDriver::new(&sandbox);

    driver.send_keys("g / <publish> enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0
    Run a step on completion, or publish the result: select a target
    ▸ [ ] Every workflow brief, build, party-mode, roadmap
    [ ] bmad-brief Writes a two-page brief for a prod…
    [ ] bmad-build Implements a change and has it rev…
    [ ] bmad-party-mode Puts several agents in one room to…
    [ ] bmad-roadmap Orders the work of the next quarte…
    ! Skipped bmad-roadmap: BMad ignores this field in each listed target.
    Applies to 3 targets: brief, build and party-mode.
    Recommended: the workflow, because only workflows have a completion step.
    enter select space select multiple / search esc back q quit ? help
    ");

    driver.send_keys("enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    bmad-brief and 2 more Team
    Add to On completion · on_complete
    Description
    Example: Post a summary to the team's channel.
    Instructions that run when the task is complete, such as posting a summary.
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    ! Skipped bmad-roadmap: BMad ignores this field in each listed target.
    enter apply ^T layer ^J new line ^X editor esc cancel
    ");

    driver.send_keys("<Say so.> enter");
    insta::assert_snapshot!(driver.format_screen_text(), @r#"
    bmad-brief and 2 more Team 1 unsaved
    Fields · bmad-brief.toml · adds to 3 targets
    Steps before greeting + add activation_steps_prepend
    Steps after greeting + add activation_steps_append
    Persistent facts + add persistent_facts
    ▸ * On completion on_complete
    * Say so. Team
    + add
    Template assets/brief-template.md brief_template
    Output directory {planning_artifacts}/briefs brief_output_path
    External handoffs + add external_handoffs
    On completion · on_complete
    Instructions that run when the task is complete, such as posting a summary.
    What to do once the work is finished. Empty for nothing.
    [Merged diff] File diff Layers Activation
    on_complete
    - "" default
    + Say so. Team
    Draft updated for 3 workflows. Press Ctrl-S to review and save.
    enter add d reset ^S save tab layer u undo / search v view ? help
    "#);

    driver.send_keys("ctrl-s").assert_shows("bmad-roadmap").send_keys("enter");
    assert!(!sandbox.override_path("bmad-roadmap.toml").exists());
    assert_eq!(find_customizations(&sandbox, "Say so")[0][2], 3);
}

#[test]
fn target_selection_persists_for_next_fact() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("g / <remember> enter enter <One.> enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    🏗 Tomas and 1 more Team 1 unsaved
    Fields · bmad-agent-builder.toml · adds to 2 targets
    Name Tomas
    Title Builder
    Icon 🏗
    Steps before greeting + add activation_steps_prepend
    Steps after greeting + add activation_steps_append
    ▸ * Persistent facts persistent_facts
    * One. Team
    + add
    Role Turn a planned change into working, tested code.
    Persistent facts · persistent_facts
    Statements or files that stay in the model's context for the whole run.
    What to keep in mind for the whole session. An entry is a sentence, or
    `file:` and a path or glob whose text is loaded.
    Not applied to bmad-build when started directly.
    [Merged diff] File diff Layers Activation
    persistent_facts
    + One. Team
    Draft updated for 2 agents. Press Ctrl-S to review and save.
    enter add d reset ^S save tab layer u undo / search v view ? help
    ");
    driver.send_keys("a <Two.> enter").save();
    assert_eq!(
        find_customizations(&sandbox, "."),
        json!([["One.", "team", 2], ["Two.", "team", 2]])
    );
}

#[test]
fn goal_skips_invalid_file_and_does_not_persist_layer() {
    let sandbox = Sandbox::with_overrides(&[(USER, "broken =")]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("g / <tone> enter enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    🏗 Tomas User
    Communication style · communication_style
    Plain and exact. Names the file and the line.
    Description
    The tone, length and style of the agent's messages.
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    ! Skipped bmad-agent-planner: cannot parse the override file.
    enter apply ^T layer ^J new line ^U clear ^X editor esc cancel
    ");
    driver
        .send_keys("ctrl-u <Terse.> enter esc / <tomas> enter")
        .assert_shows("bmad-agent-builder.toml");
}

#[test]
fn template_copy_avoids_existing_file_and_is_removed_by_undo() {
    let sandbox = Sandbox::with_overrides(&[("bmad-brief-brief-template.md", "Ours")]);
    let before = sandbox.read_override_files();
    TuiDriver::new(&sandbox).send_keys("ctrl-t g / <template> enter enter enter").save();
    assert_eq!(
        sandbox.read_override(".gitignore"),
        "*.user.toml\n/bmad-brief-brief-template-2.md\n"
    );
    sandbox.run_ok("check");
    sandbox.run_ok("undo");
    assert_eq!(sandbox.read_override_files(), before);
}

#[test]
fn template_goal_drops_unused_copy_and_accepts_existing_file() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("g / <template> enter enter enter").assert_shows(labels::UNSAVED);
    driver.send_keys("d ctrl-s").assert_shows(labels::NOTHING_TO_SAVE);
    driver
        .send_keys("g / <template> enter enter down enter <docs/decisions/fares.md> enter")
        .save();
    assert_eq!(
        sandbox.resolve_value("bmad-brief", "/workflow/brief_template"),
        "{project-root}/docs/decisions/fares.md"
    );
    assert_eq!(sandbox.read_override_files().len(), 2);
}

#[test]
fn query_preselects_named_agent() {
    let sandbox = Sandbox::with_overrides(&[]);
    TuiDriver::new(&sandbox)
        .send_keys("/ <have Noor always load a document> enter")
        .assert_shows("▸ [ ] 🧭 Noor");
}

#[test]
fn query_preselects_target_with_most_matching_words() {
    let sandbox = Sandbox::with_overrides(&[]);
    copy_tree(&sandbox.skill_directory("bmad-brief"), &sandbox.skill_directory("bmad-tide-brief"));
    TuiDriver::new(&sandbox)
        .send_keys("/ <use my own template for the tide brief> enter")
        .assert_shows("▸ bmad-tide-brief");
    TuiDriver::new(&sandbox)
        .send_keys("/ <move the planning folder> enter")
        .assert_shows("▸ config");
}

#[test]
fn query_preselects_named_group_and_prefills_form() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <always remember for every workflow that fares change> enter enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    bmad-brief and 3 more Team
    Add to Persistent facts · persistent_facts
    Always remember for every workflow that fares change.
    Description
    Statements or files that stay in the model's context for the whole run.
    [Merged diff] File diff Layers Activation
    persistent_facts
    + Always remember for every workflow that fares change. Team
    Team layer, because a rule should apply to everyone.
    enter apply ^T layer ^J new line ^U clear ^X editor esc cancel
    ");
    driver.send_keys("enter").save();
    assert_eq!(find_customizations(&sandbox, "fares change")[0][2], 4);
}

#[test]
fn query_ranks_goal_above_field_help() {
    let sandbox = Sandbox::with_overrides(&[]);
    let rows = ["add reviewer", "remember rule", "new fact"].map(|query| {
        let screen =
            TuiDriver::new(&sandbox).send_keys(&format!("/ <{query}>")).format_screen_text();
        format!("{query}: {}", screen.lines().find(|row| row.starts_with('▸')).unwrap())
    });
    insta::assert_snapshot!(rows.join("\n"), @"
    add reviewer: ▸ Add a reviewer goal
    remember rule: ▸ Remember a fact or a rule goal
    new fact: ▸ Remember a fact or a rule goal
    ");
}

#[test]
fn query_that_matches_goal_is_saved_in_its_field() {
    let sandbox = Sandbox::with_overrides(&[]);
    TuiDriver::new(&sandbox).send_keys("/ <always run the linter> enter enter enter").save();
    assert!(
        sandbox
            .resolve_value("bmad-build", "/workflow/implementation_handoff")
            .as_str()
            .unwrap()
            .contains("> Always run the linter.")
    );
}

#[test]
fn query_without_goal_is_saved_as_fact() {
    let sandbox = Sandbox::with_overrides(&[]);
    TuiDriver::new(&sandbox).send_keys("/ <Quay 9 floods.> enter enter enter").save();
    assert_eq!(find_customizations(&sandbox, "quay"), json!([["Quay 9 floods.", "team", 2]]));
}
