//! The form that edits one value: text input, validation and completion.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use serde_json::json;

use super::{create_project_with_shared_fact, find_customizations, open_planner};
use crate::{
    PLANNER,
    support::{
        Sandbox,
        driver::{TuiDriver, labels},
        write_file,
    },
};

#[test]
fn text_input_edits_by_grapheme_and_supports_undo() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("enter <한글 👩‍👩‍👧🏗️e\u{301}> backspace left backspace <!> ctrl-a delete ctrl-e alt-enter <two words> ctrl-w ctrl-w ctrl-z ctrl-u ctrl-z");

    let alt_gr = KeyEvent::new(KeyCode::Char('['), KeyModifiers::CONTROL | KeyModifiers::ALT);
    driver
        .send_event(Event::Key(alt_gr))
        .send_event(Event::Paste("a\rb\u{1b}\n".to_owned()))
        .send_keys("up up <^> enter")
        .save();
    assert_eq!(
        sandbox.resolve_value(PLANNER, "/agent/persistent_facts/0"),
        "글 !🏗️\n^two [a\nb\u{1b}\n"
    );
}

#[test]
fn long_text_keeps_cursor_and_diff_visible() {
    let sandbox = Sandbox::demo();
    let mut driver = open_planner(&sandbox);
    driver
        .send_keys("enter")
        .send_event(Event::Paste("A long line of words. ".repeat(500) + &"\nMore.".repeat(100)))
        .send_keys("<The end>");
    assert_eq!(driver.draw_screen_text().matches("More.The end").count(), 2);
}

#[test]
fn misspelled_placeholder_warns_in_form_editor_and_review() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("enter <file:{project_root}/x>").assert_shows("{project-root}");
    driver.send_keys("enter").assert_shows("⚠").send_keys("ctrl-s");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team 1 unsaved
    Review: Enter writes 1 file
    • Add “file:{project_root}/x” to Persistent facts, for Noor (Team)
    Applies to bmad-agent-planner and the workflows that it starts, on
    activation.
    Not applied to bmad-brief and bmad-roadmap when started directly.
    Press r to apply it to those too.
    Cost: about +5 tokens per run of bmad-agent-planner.
    Warnings
    warning: {project_root} is not a placeholder, so it is not expanded. Write
    {project-root}.
    Files
    create _bmad/custom/bmad-agent-planner.toml team, no git repository
    Merged diff
    bmad-agent-planner · Team
    persistent_facts
    + file:{project_root}/x Team
    enter save r apply to all tab only for me u undo v show TOML ? help
    ");
}

#[test]
fn form_rejects_menu_item_without_action() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("/ <menu> enter <X> enter <Half> enter enter enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    🧭 Noor Team
    Add to Menu
    code X
    description Half
    skill
    ▸ prompt
    prompt
    Description
    Instructions that the agent follows. Use either a prompt or a skill.
    [Merged diff] File diff Layers Activation
    menu.X
    + code: X Team
    + description: Half Team
    ! `agent.menu.X` is missing a `skill` or a `prompt`. Add the missing fields.
    enter apply ^S apply and review ^T layer ^J new line ^X editor esc cancel
    ");
}

#[test]
fn form_rejects_non_numeric_integer() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <weeks> enter enter <x>");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    bmad-roadmap Team
    horizon.weeks
    13x
    Description
    How far ahead to plan.
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    ! Invalid value “13x” for `workflow.horizon.weeks`: expected an integer.
    enter apply ^T layer ^U clear esc cancel
    ");
    driver.send_keys("enter").assert_shows("13x");
}

#[test]
fn form_shows_skills_that_read_setting() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <config planning> enter enter <x>");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    config Team
    Planning directory · modules.bmm.planning_artifacts
    {project-root}/out/plansx
    Description
    Applies to 5 skills: agent-builder, agent-planner, brief, build, roadmap
    The directory for new planning documents. Existing documents are not moved.
    [Merged diff] File diff Layers Activation
    modules.bmm.planning_artifacts
    - {project-root}/out/plans installer
    + {project-root}/out/plansx Team
    enter apply ^T layer ^J new line ^U clear ^X editor esc cancel
    ");
}

#[test]
fn form_rejects_empty_item_code() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <party members> enter enter enter").assert_shows("▸ code");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    bmad-party-mode Team
    Add to Party members · party_members
    ▸ code
    name
    icon
    title
    persona
    capabilities optional
    model optional
    code
    Description
    A short identifier, used to list the member in a group or to invite the
    member.
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    ! `code` is required; enter a short identifier.
    enter next field ^S apply and review ^T layer ^J new line esc cancel
    ");

    driver.send_keys("<gull> enter").assert_shows("▸ name");
}

#[test]
fn completion_offers_choices_skills_members_paths_and_placeholders() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver
        .send_keys("enter <file:do> tab tab <f> tab enter a <file:docs/decisions/offline.md> enter a <For {user> tab enter");
    driver
        .send_keys("/ <menu> enter <X> enter <Go> enter <road> enter esc / <party_mode> enter enter down down")
        .assert_shows("+ subagent")
        .send_keys("enter");
    driver
        .send_keys(
            "/ <party_groups> enter <g> enter enter enter <pip> enter down enter enter down enter",
        )
        .save();
    let facts = json!([
        "file:{project-root}/docs/decisions/fares.md",
        "file:{project-root}/docs/decisions/offline.md",
        "For {user_name}"
    ]);
    assert_eq!(
        [
            sandbox.resolve_value(PLANNER, "/agent/persistent_facts"),
            sandbox.resolve_value(PLANNER, "/agent/menu/2/skill")
        ],
        [facts, json!("bmad-roadmap")]
    );
    assert_eq!(
        sandbox.resolve_value("bmad-party-mode", "/workflow/party_groups/1"),
        json!({"id": "g", "members": ["deckhand", PLANNER], "memory": true})
    );
}

#[test]
fn member_completion_lists_custom_members_first() {
    let sandbox = Sandbox::with_overrides(&[(
        "bmad-party-mode.toml",
        "[[workflow.party_members]]\ncode = 'gull'",
    )]);
    let mut driver = TuiDriver::new(&sandbox);
    driver
        .send_keys("/ <party groups> enter enter <crew> enter enter enter down")
        .assert_shows("▸ gull")
        .send_keys("enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    bmad-party-mode Team
    Add to Party groups · party_groups
    id crew
    name optional
    scene optional
    ▸ members gull
    memory optional
    members
    gull
    ↓ or type to select another · Enter continues
    bmad-agent-planner Noor
    bmad-agent-builder Tomas
    deckhand Pip
    [Merged diff] File diff Layers Activation
    party_groups.crew
    + id: crew Team
    + members: gull Team
    enter next field ^S apply and review ^T layer ^U clear esc cancel
    ");
}

#[test]
fn file_completion_matches_fuzzily_and_previews_content() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_file(&sandbox.root.join("deep/down/tide tables.md"), "High water at six.");
    let mut driver = open_planner(&sandbox);
    driver
        .send_keys("enter <file:tidtab>")
        .assert_shows("▸ deep/down/tide tables.md")
        .assert_shows("High water at six.");
    driver.send_keys("enter enter down").assert_shows("High water at six.").save();
    assert_eq!(
        sandbox.resolve_value(PLANNER, "/agent/persistent_facts"),
        json!(["file:{project-root}/deep/down/tide tables.md"])
    );
}

#[test]
fn file_completion_is_offered_for_bare_path_but_not_for_sentence() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver
        .send_keys("enter <fares.md>")
        .assert_shows("docs/decisions/fares.md")
        .send_keys("enter enter");
    driver.send_keys("a <Read fares.md, or ask.> enter").save();
    assert_eq!(
        sandbox.resolve_value(PLANNER, "/agent/persistent_facts"),
        json!(["file:{project-root}/docs/decisions/fares.md", "Read fares.md, or ask."])
    );
}

#[test]
fn file_preview_omits_content_outside_project() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_file(&sandbox.home.join("diary.md"), "Dear diary");
    let mut driver = open_planner(&sandbox);
    driver
        .send_keys("enter <file:~/diary.md> enter down")
        .assert_shows("diary.md")
        .assert_hides("Dear diary");
}

#[test]
fn directory_setting_is_prefixed_with_project_root() {
    let sandbox = Sandbox::with_overrides(&[]);
    TuiDriver::new(&sandbox)
        .send_keys("/ <planning directory> enter enter ctrl-u <docs/plans>")
        .assert_shows("+ {project-root}/docs/plans")
        .send_keys("enter ctrl-s")
        .assert_shows("_bmad/bmm/config.yaml")
        .send_keys("enter");
    assert!(sandbox.read_override("config.toml").contains("{project-root}/docs/plans"));
}

#[test]
fn template_form_explains_how_to_edit_content() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <brief_template> enter enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    bmad-brief Team
    Template · brief_template
    assets/brief-template.md
    Description
    This form edits the path. To edit the file, press Esc and then e.
    The template file for the document.
    The outline that each brief starts from.
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    enter apply ^T layer ^J new line ^U clear ^X editor esc cancel
    ");
}

#[test]
fn cancelled_form_can_be_restored() {
    let sandbox = Sandbox::demo();
    open_planner(&sandbox)
        .send_keys("enter <Long thought.> esc")
        .assert_hides("Long thought")
        .assert_shows("Ctrl-Y")
        .send_keys("ctrl-y")
        .assert_shows("+ Long thought.");
}

#[test]
fn cancelled_form_is_restored_in_original_layer() {
    let sandbox = create_project_with_shared_fact();
    sandbox.run_ok("add planner --user persistent_facts Private");
    TuiDriver::new(&sandbox).send_keys("down down enter <!> esc up enter esc ctrl-y enter").save();
    assert_eq!(find_customizations(&sandbox, "Private"), json!([["Private!", "user", 1]]));
}

#[test]
fn paste_rejects_nul_bytes() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <noor> enter enter").send_event(Event::Paste("H\0i\0".to_owned()));
    driver.send_keys("enter");
    insta::assert_snapshot!(driver.format_screen_text(), @r"
    🧭 Noor Team
    Add to Persistent facts · persistent_facts
    H\u0000i\u0000
    Description
    Statements or files that stay in the model's context for the whole run.
    What to keep in mind for the whole session. An entry is a sentence, or
    `file:` and a path or glob whose text is loaded.
    Not applied to bmad-brief and bmad-roadmap when started directly.
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    ! The text for `agent.persistent_facts` contains NUL bytes, so it may be
    UTF-16. Convert it to UTF-8.
    enter apply ^T layer ^J new line ^U clear ^X editor esc cancel
    ");
    driver.send_keys("esc ctrl-s").assert_shows(labels::NOTHING_TO_SAVE);
}
