//! Adding, rewording, importing and removing rules, with the number of keys that each takes.

use crossterm::event::Event;
use serde_json::json;

use super::find_customizations;
use crate::support::{
    Sandbox,
    driver::{TuiDriver, labels},
    write_file,
};

const RULE: &str = "Amounts are in cents.";

/// Returns the number of occurrences of `text` in the facts and in the coding prompt of
/// `bmad-build`.
fn count_in_facts_and_prompt(sandbox: &Sandbox, text: &str) -> [usize; 2] {
    ["persistent_facts", "implementation_handoff"].map(|field| {
        let value = sandbox.resolve_value("bmad-build", &format!("/workflow/{field}"));
        value.to_string().matches(text).count()
    })
}

fn create_project_with_rule() -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok(&format!("add build --team rules '{RULE}'"));
    sandbox
}

#[test]
fn rule_is_added_to_every_route_in_six_keys() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys(&format!("a enter enter <{RULE}> enter")).save();
    assert_eq!(driver.key_count, 6);
    assert_eq!(count_in_facts_and_prompt(&sandbox, RULE), [1, 1]);
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team
    1 Customizations (1) tokens
    ▸ rule Amounts are in cents. build Team 5
    2 Skills (6) tokens
    🏗 Tomas bmad-agent-builder 66
    🧭 Noor bmad-agent-planner 82
    bmad-brief 18
    bmad-build 1 change 7
    bmad-party-mode 35
    bmad-roadmap 15
    config
    3 Problems (0) 4 History
    Amounts are in cents.
    Team rule · 5 tokens
    ✓ build main agent, coding subagent
    Coding prompt · build
    > Say what you changed, and how you tested it.
    ▌ > Amounts are in cents.
    ✓ Saved 1 file. Press U to undo.
    enter edit a add d remove / search x actions q quit ? help
    ");
}

#[test]
fn rule_is_reworded_on_every_route_in_four_keys() {
    let sandbox = create_project_with_rule();
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("enter < Always.> enter").save();
    assert_eq!(driver.key_count, 4);
    assert_eq!(count_in_facts_and_prompt(&sandbox, "cents"), [1, 1]);
    assert_eq!(count_in_facts_and_prompt(&sandbox, "cents. Always."), [1, 1]);
}

#[test]
fn five_bullets_are_imported_in_twelve_keys() {
    let sandbox = Sandbox::with_overrides(&[]);
    let bullets: String = (1..=7).map(|number| format!("- Follow rule {number}.\n")).collect();
    write_file(&sandbox.root.join("AGENTS.md"), format!("# Conventions\n\n{bullets}"));
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("a down down enter space space space space space");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0
    Select the rules to import
    [ ] All 7 in AGENTS.md
    [x] Follow rule 1.
    [x] Follow rule 2.
    [x] Follow rule 3.
    [x] Follow rule 4.
    [x] Follow rule 5.
    ▸ [ ] Follow rule 6.
    [ ] Follow rule 7.
    Follow rule 6.
    AGENTS.md is already loaded by Codex, Cursor, Copilot and others. A rule
    also applies in other tools, and only in the skills that you choose.
    enter continue space select multiple / search esc back q quit ? help
    ");
    driver.send_keys("enter enter").assert_shows(labels::REVIEW);
    driver.send_keys("enter").assert_shows(labels::SAVED);
    assert_eq!(driver.key_count, 12);
    assert_eq!(count_in_facts_and_prompt(&sandbox, "Follow rule"), [5, 5]);
    assert_eq!(count_in_facts_and_prompt(&sandbox, "rule 6"), [0, 0]);
}

#[test]
fn pasted_markdown_list_is_split_into_rules() {
    let sandbox = Sandbox::with_overrides(&[]);
    TuiDriver::new(&sandbox)
        .send_keys("a enter enter")
        .send_event(Event::Paste("- Use pnpm.\r\n- Use UTC,\r\n  always.\r\n".to_owned()))
        .send_keys("enter")
        .save();
    assert_eq!(
        find_customizations(&sandbox, "Use "),
        json!([["Use pnpm.", "team", 1], ["Use UTC, always.", "team", 1]])
    );
}

#[test]
fn pasted_paragraph_stays_one_rule() {
    let sandbox = Sandbox::with_overrides(&[]);
    TuiDriver::new(&sandbox)
        .send_keys("a enter enter")
        .send_event(Event::Paste("Use these:\n- pnpm\n- UTC".to_owned()))
        .send_keys("enter")
        .save();
    assert_eq!(
        find_customizations(&sandbox, "pnpm"),
        json!([["Use these:\n- pnpm\n- UTC", "team", 1]])
    );
}

#[test]
fn editing_rule_in_facts_row_changes_prompt_too() {
    let sandbox = create_project_with_rule();
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <bmad-build> enter down").assert_selects(RULE);
    driver.send_keys("enter ctrl-u <Use euros.> enter").save();
    assert_eq!(count_in_facts_and_prompt(&sandbox, "Use euros."), [1, 1]);
    assert_eq!(count_in_facts_and_prompt(&sandbox, RULE), [0, 0]);
}

#[test]
fn removing_last_rule_in_facts_row_deletes_copy_of_prompt() {
    let sandbox = create_project_with_rule();
    TuiDriver::new(&sandbox).send_keys("/ <bmad-build> enter down d").save();
    assert!(!sandbox.override_path("bmad-build.toml").exists());
}

#[test]
fn user_layer_selected_on_home_or_in_form_overrides_recommendation() {
    for script in ["ctrl-t a enter enter <Mine.> enter", "a enter enter <Mine.> ctrl-t enter"] {
        let sandbox = Sandbox::with_overrides(&[]);
        TuiDriver::new(&sandbox).send_keys(script).save();
        assert_eq!(
            find_customizations(&sandbox, "Mine"),
            json!([["Mine.", "user", 1]]),
            "{script}"
        );
    }
}
