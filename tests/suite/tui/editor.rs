//! The editor screen of one target: its fields, entries and layers.

use std::fs;

use serde_json::json;

use super::{FACT, create_project_with_shared_fact, find_customizations, open_planner};
use crate::{
    PLANNER, TEAM, USER,
    support::{
        Sandbox,
        driver::{TuiDriver, labels},
        write_file,
    },
};

#[test]
fn local_entries_support_edit_reorder_move_copy_and_remove() {
    let sandbox = Sandbox::with_overrides(&[(
        TEAM,
        "[agent]\nprinciples = [\n  \"One.\", # first\n  \"Two.\",\n  \"Three.\",\n]\n",
    )]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("/ <a date> enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0
    Reword this default
    A date without a scope is a wish.
    Description
    An override cannot do this, so it is saved as a patch of BMad's own files,
    which is shared with your team and merged into each update.
    Diff
    The diff updates as you type.
    enter apply ^T layer ^J new line ^U clear ^X editor esc cancel
    ");

    driver.send_keys("esc");
    let (reorder_one, edit_one) = ("down ]", "enter <!> enter");
    let (move_two_to_user, remove_three, copy_one) = ("up m", "down d", "up c");
    for script in [reorder_one, edit_one, move_two_to_user, remove_three, copy_one] {
        driver.send_keys(script);
    }
    driver.assert_hides("bmad-brief").send_keys("enter").save();
    assert_eq!(sandbox.read_override(TEAM), "[agent]\nprinciples = [\n  \"One.!\", # first\n]\n");
    assert!(
        sandbox.read_override(USER).contains("Two.")
            && sandbox.read_override("bmad-agent-builder.toml").contains("One.!")
    );
}

#[test]
fn draft_spans_targets_and_layers() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("enter <Ours.> enter tab a <Mine.> enter");
    driver.send_keys("esc / <show_dates> enter enter").assert_shows("+ true").save();
    assert_eq!(
        sandbox.resolve_value(PLANNER, "/agent/persistent_facts"),
        json!(["Ours.", "Mine."])
    );
    assert_eq!(sandbox.resolve_value("bmad-roadmap", "/workflow/horizon/show_dates"), true);
}

#[test]
fn quit_asks_for_confirmation_with_unsaved_changes() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("enter <Ours.> enter q");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    🧭 Noor Team 1 unsaved
    Fields · bmad-agent-planner.toml · shared
    Name Noor
    Title Planner
    Icon 🧭
    You have unsaved changes. Quit?
    ▸ Keep editing
    Review and save
    Discard changes and quit
    create _bmad/custom/bmad-agent-planner.toml team, no git repository
    `file:` and a path or glob whose text is loaded.
    Not applied to bmad-brief and bmad-roadmap when started directly.
    [Merged diff] File diff Layers Activation
    persistent_facts
    + Ours. Team
    enter select esc cancel ? help
    ");
    driver.send_keys("q enter");
    assert!(!driver.app.has_quit());
    assert!(!sandbox.override_path(TEAM).exists());
    driver.save();
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/persistent_facts"), json!(["Ours."]));
}

fn create_project_with_role_in_both_layers() -> Sandbox {
    Sandbox::with_overrides(&[(TEAM, "agent.role = 'Ours'\n"), (USER, "agent.role = 'Mine'\n")])
}

#[test]
fn team_value_is_marked_as_overridden_by_user_layer() {
    let sandbox = create_project_with_role_in_both_layers();
    let mut driver = open_planner(&sandbox);
    insta::assert_snapshot!(driver.format_screen_text(), @"
    🧭 Noor Team
    Fields · bmad-agent-planner.toml · shared
    Name Noor
    Title Planner
    Icon 🧭
    Steps before greeting + add activation_steps_prepend
    Steps after greeting + add activation_steps_append
    ▸ Persistent facts + add persistent_facts
    Role Ours overridden by User Team
    Identity Ran a ferry timetable for ten years, and trusts …
    Communication style Warm and curious. Asks one question at a time.
    Persistent facts · persistent_facts
    Statements or files that stay in the model's context for the whole run.
    What to keep in mind for the whole session. An entry is a sentence, or
    `file:` and a path or glob whose text is loaded.
    Not applied to bmad-brief and bmad-roadmap when started directly.
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    Team overrides
    role
    - Find the smallest plan that answers the customer's problem. default
    + Ours Team
    enter add tab layer / search v view x actions esc back ? help
    ");
    driver.send_keys("/ <role> enter <!>");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    🧭 Noor Team
    Role
    Ours!
    Description
    The agent's role, in addition to its built-in identity.
    [Merged diff] File diff Layers Activation
    ! The user layer overrides `role`, so this change does not apply to you.
    role
    - Ours Team
    + Ours! Team
    enter apply ^T layer ^J new line ^U clear ^X editor esc cancel
    ");
}

#[test]
fn move_asks_before_replacing_value_in_other_layer() {
    let sandbox = create_project_with_role_in_both_layers();
    let mut driver = open_planner(&sandbox);
    driver.send_keys("/ <role> enter esc tab m").assert_shows("\"Ours\"").assert_shows("\"Mine\"");
    driver.send_keys("down enter").save();
    assert_eq!(sandbox.read_override(TEAM), "agent.role = 'Mine'\n");
}

#[test]
fn pin_copies_default_into_layer() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, "agent.role = 'Mine'\n")]);
    open_planner(&sandbox).send_keys("home down down p").save().assert_shows(labels::HOME);
    assert_eq!(sandbox.read_override(TEAM), "agent.role = 'Mine'\nagent.icon = '🧭'\n");
}

#[test]
fn reset_deletes_override_file() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, "agent.role = 'Mine'\nagent.icon = '🧭'\n")]);
    open_planner(&sandbox).send_keys("X").save();
    assert_eq!(sandbox.read_override_files().len(), 1);
}

#[test]
fn read_only_field_rejects_edit() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("home enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0
    New name for Noor
    Description
    Replaces it in the agent's text and in the roster. An override cannot do
    this, so it is saved as a patch of BMad's own files, which is shared with
    your team and merged into each update.
    Diff
    The diff updates as you type.
    enter apply ^T layer ^J new line ^U clear ^X editor esc cancel
    ");
}

#[test]
fn item_with_only_key_field_rejects_edit() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_file(
        &sandbox.skill_directory("gates").join("customize.toml"),
        "[[workflow.stops]]\ncode = 'ONLY'\n",
    );
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <gates> enter down enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    gates Team
    Fields · gates.toml · shared
    stops
    ▸ ONLY
    + add
    Files change the skill's own steps and text
    Fork create a new skill from this one
    stops
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    ! `stops.ONLY` has no editable fields.
    enter edit a add d remove tab layer / search v view x actions ? help
    ");
}

#[test]
fn roster_accepts_new_agent() {
    let sandbox = Sandbox::with_overrides(&[]);
    TuiDriver::new(&sandbox)
        .send_keys("/ <config> enter end enter <gull> enter <Gull> ctrl-s enter")
        .assert_shows(labels::SAVED);
    assert_eq!(sandbox.read_override("config.toml"), "[agents.gull]\nname = \"Gull\"\n");
}

#[test]
fn review_layers_toggle_and_new_layer_inherits_common_text() {
    let sandbox = Sandbox::with_overrides(&[]);
    let format_review_layer = |id: &str| {
        format!(
            "[[workflow.review_layers]]\nid = '{id}'\ninstruction = \"Start a helper.\\n\\nMind the {id}.\\n\\nRead the diff.\"\n"
        )
    };
    write_file(
        &sandbox.skill_directory("bmad-build").join("customize.toml"),
        format_review_layer("tests") + &format_review_layer("names"),
    );
    let mut driver = TuiDriver::new(&sandbox);
    driver
        .send_keys("/ <build reviewers> enter down space")
        .assert_shows("[ ] tests")
        .send_keys("space");
    driver
        .assert_shows("[x] tests")
        .send_keys("down space a <safety> enter enter <Mind the gap.> enter enter space");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    bmad-build Team 4 unsaved
    Fields · bmad-build.toml · shared
    * Reviewers review_layers
    [x] tests
    * [ ] names Team
    ▸ * [x] safety Team
    + add
    Files change the skill's own steps and text
    Fork create a new skill from this one
    Reviewers · review_layers
    instruction: Start a helper.
    Mind the gap.
    [Merged diff] File diff Layers Activation
    review_layers.safety
    + id: safety Team
    + instruction: Start a helper. Team
    +
    + Mind the gap.
    +
    J for 8 more lines
    ! Disabling `review_layers.safety` would erase your text; press d to remove
    your override.
    enter edit space toggle a add d remove ^S save tab layer u undo ? help
    ");
    driver.save();
    assert_eq!(
        sandbox.resolve_value("bmad-build", "/workflow/review_layers").as_array().unwrap()[1..],
        [
            json!({"id": "names", "instruction": ""}),
            json!({"id": "safety", "instruction": "Start a helper.\n\nMind the gap.\n\nRead the diff."})
        ]
    );
}

#[test]
fn shared_value_edit_applies_to_one_or_all_targets() {
    for (answer, expected) in [
        ("enter", json!([["Jira!", "team", 3]])),
        ("down enter", json!([[FACT, "team", 2], ["Jira!", "team", 1]])),
    ] {
        let sandbox = create_project_with_shared_fact();
        let mut driver = TuiDriver::new(&sandbox);
        driver.send_keys("/ <noor> enter down enter");
        driver.send_keys(&format!("{answer} ctrl-u <Jira!> enter")).save();
        assert_eq!(find_customizations(&sandbox, "Jira"), expected);
    }
}

#[test]
fn shared_value_removal_applies_to_one_or_all_targets() {
    for (answer, expected) in [("enter", json!([])), ("down enter", json!([[FACT, "team", 2]]))] {
        let sandbox = create_project_with_shared_fact();
        let mut driver = TuiDriver::new(&sandbox);
        driver.send_keys("/ <noor> enter down d").send_keys(answer).save();
        assert_eq!(find_customizations(&sandbox, "Jira"), expected);
    }
}

#[test]
fn shared_value_prompt_overlays_editor() {
    let sandbox = create_project_with_shared_fact();
    let mut driver = open_planner(&sandbox);
    driver.send_keys("down enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    🧭 Noor Team
    Fields · bmad-agent-planner.toml · shared
    Name Noor
    Title Planner
    Icon 🧭
    Edit this value: select the targets
    ▸ All 3 targets
    Only this target
    The same value is set in Tomas, Noor and brief.
    Tickets live in Jira.
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    Team overrides
    persistent_facts
    + Tickets live in Jira. Team
    + Be exact. Team
    enter select esc cancel ? help
    ");
    driver.send_keys("esc d");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    🧭 Noor Team
    Fields · bmad-agent-planner.toml · shared
    Name Noor
    Title Planner
    Icon 🧭
    Remove this value: select the targets
    ▸ All 3 targets
    Only this target
    The same value is set in Tomas, Noor and brief.
    Tickets live in Jira.
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    Team overrides
    persistent_facts
    + Tickets live in Jira. Team
    + Be exact. Team
    enter select esc cancel ? help
    ");
}

#[test]
fn config_editor_omits_obsolete_v7_settings() {
    let sandbox = Sandbox::v7_with_overrides(&[]);
    let installed = sandbox.root.join("_bmad/config.toml");
    let text = fs::read_to_string(&installed).unwrap() + "communication_language = 'Welsh'\n";
    write_file(&installed, text);
    write_file(&sandbox.root.join("_bmad/config.user.toml"), "core.project_name = 'left over'");
    TuiDriver::new(&sandbox).send_keys("2 end enter").assert_shows("ferry").assert_hides("Welsh");
}
