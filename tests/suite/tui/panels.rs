//! The panels of Home: the first start, the focus, sorting, the action menu and the mouse.

use serde_json::json;

use super::{FACT, create_project_with_shared_fact, find_customizations};
use crate::{
    TEAM,
    support::{
        Sandbox,
        driver::{TuiDriver, labels},
        write_file,
    },
};

#[test]
fn first_start_offers_rule_files() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_file(&sandbox.root.join("AGENTS.md"), "- Use pnpm.\n- Use UTC.\n");
    write_file(&sandbox.root.join("CLAUDE.md"), "- Never log names.\n");
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("down down");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team
    1 Customizations (0)
    + Add a coding rule
    + Add a reviewer
    ▸ + Import rules from AGENTS.md and CLAUDE.md
    + Start from another goal
    2 Skills (6) tokens
    🏗 Tomas bmad-agent-builder 66
    🧭 Noor bmad-agent-planner 82
    bmad-brief 18
    bmad-build 3
    bmad-party-mode 35
    bmad-roadmap 15
    3 Problems (0) 4 History
    Welcome
    skilltailor changes what BMad's agents and workflows are told. It shows the
    result before you save, and keeps your changes through BMad's updates.
    Select from 3 bullets, and add each as a rule of the skills that you choose.
    enter start a add / search x actions q quit ? help
    ");
    driver.send_keys("enter home enter enter enter").assert_shows(labels::SAVED);
    assert_eq!(
        find_customizations(&sandbox, "Use "),
        json!([["Use pnpm.", "team", 1], ["Use UTC.", "team", 1]])
    );
}

#[test]
fn first_start_offers_to_keep_edited_skill_file() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.append_to_file(".claude/skills/bmad-build/make.md", "4. Celebrate.\n");
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("down down");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team
    1 Customizations (0)
    + Add a coding rule
    + Add a reviewer
    ▸ + Keep your edits of BMad's files through updates
    + Start from another goal
    2 Skills (6) tokens
    🏗 Tomas bmad-agent-builder 66
    🧭 Noor bmad-agent-planner 82
    bmad-brief 18
    bmad-build 3
    3 Problems (1) 4 History
    warning the next run of BMad's installer reverts 1 modified file: edited …
    Welcome
    skilltailor changes what BMad's agents and workflows are told. It shows the
    result before you save, and keeps your changes through BMad's updates.
    Save your edit of .claude/skills/bmad-build/make.md as a patch, which is
    merged into each update.
    ! Updating BMad would erase your edits of its files. Press ! to keep them.
    enter keep edits a add / search x actions q quit ? help
    ");
    driver.send_keys("enter").assert_shows("+ 4. Celebrate.");
    driver.send_keys("enter").assert_shows(labels::SAVED);
    assert_eq!(sandbox.list_patch_statuses(), ["applied"]);
}

#[test]
fn keys_move_focus_between_panels() {
    let sandbox = create_project_with_shared_fact();
    sandbox.write_override("bmad-roadmap.toml", "workflow.bogus = 1");
    let mut driver = TuiDriver::new(&sandbox);
    let (customization, skill, problem, save) = (FACT, "Tomas", "warning", "just now");
    for (key, expected_row) in [
        ("2", skill),
        ("3", problem),
        ("4", save),
        ("1", customization),
        ("tab", skill),
        ("tab", problem),
        ("tab", save),
        ("tab", customization),
        ("shift-tab", save),
        ("esc", customization),
        ("!", problem),
        ("h", save),
        ("1 end down", skill),
    ] {
        driver.send_keys(key).assert_selects(expected_row);
    }
}

#[test]
fn sort_by_tokens_keeps_cursor_and_finds_most_expensive_in_two_keys() {
    let sandbox = Sandbox::with_overrides(&[(
        TEAM,
        "agent.persistent_facts = ['Short.', 'Somewhat longer.', 'file:{project-root}/big.md']",
    )]);
    write_file(&sandbox.root.join("big.md"), "A long document. ".repeat(1000));
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("s").assert_selects("Short.");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team
    1 Customizations (3) by tokens tokens
    file big.md Noor Team 3.9k
    fact Somewhat longer. Noor Team 4
    ▸ fact Short. Noor Team 2
    2 Skills (6) by tokens tokens
    🧭 Noor bmad-agent-planner 3 changes 4.0k
    🏗 Tomas bmad-agent-builder 66
    bmad-party-mode 35
    bmad-brief 18
    bmad-roadmap 15
    bmad-build 3
    config
    3 Problems (0) 4 History
    Short.
    Team fact · 2 tokens
    ✓ Noor on activation, and in its workflows
    ✗ Noor its workflows, when started directly
    Persistent facts · Noor
    ▌ Short.
    Somewhat longer.
    enter edit a add d remove / search x actions q quit ? help
    ");
    driver.send_keys("home").assert_selects("big.md");
    assert_eq!(driver.key_count, 2);
    driver.send_keys("s").assert_selects("big.md").send_keys("home").assert_selects("Short.");
}

#[test]
fn action_menu_runs_action_by_enter_or_by_its_key() {
    for script in ["x down down enter", "x d", "x / <remove> enter"] {
        let sandbox = create_project_with_shared_fact();
        TuiDriver::new(&sandbox).send_keys(script).save();
        assert_eq!(find_customizations(&sandbox, "Jira"), json!([]), "{script}");
    }
}

#[test]
fn search_finds_and_runs_actions() {
    let sandbox = create_project_with_shared_fact();
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <token cost> enter").assert_shows("by tokens");
    driver.send_keys("/ <history> enter").assert_selects("just now");
    driver.send_keys("1 d").assert_hides(FACT).send_keys("/ <undo> enter").assert_shows(FACT);
}

#[test]
fn click_focuses_panel_and_second_click_opens_row() {
    let sandbox = create_project_with_shared_fact();
    let mut driver = TuiDriver::new(&sandbox);
    // This row is already selected in its panel, but that panel does not have the focus.
    driver.click_text("bmad-agent-builder").assert_selects("Tomas").assert_shows(labels::HOME);
    driver.click_text("Be exact.").assert_selects("Be exact.");
    driver.click_text("2 Skills").assert_selects("Tomas");
    driver.click_text("1 Customizations").assert_selects("Be exact.");
    driver.click_text("4 History").assert_selects("just now");
    driver.click_text("3 Problems").assert_hides("just now");
    driver.click_text("bmad-brief").click_text("bmad-brief").assert_shows("bmad-brief.toml");
}

#[test]
fn every_panel_and_dialog_is_drawn_at_tiny_sizes() {
    let sandbox = create_project_with_shared_fact();
    let mut driver = TuiDriver::new(&sandbox);
    for script in ["1", "2", "3", "4", "enter", "esc 1 x", "esc a", "enter enter <Rule>"] {
        driver.send_keys(script);
        for width in [1, 7, 8, 9, 12, 37, 38, 100] {
            for height in 1..=16 {
                driver.terminal.backend_mut().resize(width, height);
                driver.draw_buffer();
            }
        }
    }
    driver.assert_shows("Rule");
}
