//! The home screen: search, and operations on a customization in all of its targets.

use serde_json::json;

use super::{FACT, create_project_with_shared_fact, find_customizations};
use crate::{
    PLANNER, TEAM,
    support::{
        Sandbox,
        driver::{TuiDriver, labels},
    },
};

#[test]
fn search_matches_names_fields_help_and_values() {
    let sandbox = Sandbox::demo();
    let read_selected_row = |query: &str| {
        TuiDriver::new(&sandbox)
            .send_keys(&format!("/ <{query}>"))
            .draw_screen_text()
            .lines()
            .find(|line| line.contains('▸'))
            .unwrap_or_default()
            .to_owned()
    };
    for (query, expected) in [
        ("confluence", "…such as Confluence"),
        ("island commuters", "tickets to island commuters"),
        ("build", "▸ bmad-build"),
        ("TOMAS", "bmad-agent-builder"),
        ("rdmp", "bmad-roadmap"),
        ("brief template", "brief_template"),
    ] {
        assert!(
            read_selected_row(query).contains(expected),
            "{query}: {}",
            read_selected_row(query)
        );
    }
}

#[test]
fn search_without_match_offers_query_as_fact() {
    let sandbox = Sandbox::demo();
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <zzzz>");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team
    / zzzz
    ▸ + Add as a fact: “zzzz”
    Remember a fact or a rule
    Add a sentence or a file that stays in context for the whole session, such
    as a company rule, a term or a constraint.
    enter start esc close search
    ");
    driver.send_keys("enter").assert_shows("bmad-roadmap");
}

#[test]
fn search_ranks_field_first_if_name_has_every_word() {
    let sandbox = Sandbox::with_overrides(&[]);
    TuiDriver::new(&sandbox)
        .send_keys("/ <party member>")
        .assert_shows("▸ party-mode › Party members");
}

#[test]
fn search_persists_until_escape_or_save() {
    let sandbox = create_project_with_shared_fact();
    let mut driver = TuiDriver::new(&sandbox);
    driver
        .send_keys("/ <roadmap weeks> enter esc")
        .assert_shows("/ roadmap weeks")
        .assert_hides("Tomas");
    driver.send_keys("esc").assert_selects("bmad-roadmap").assert_shows(labels::HOME);
    driver.send_keys("/ <jira> esc d").save().assert_hides("/ jira").assert_shows(labels::HOME);
    assert_eq!(find_customizations(&sandbox, "Jira"), json!([]));
}

#[test]
fn search_finds_customization_below_visible_rows() {
    let sandbox = Sandbox::with_overrides(&[]);
    let facts: Vec<String> = (0..20).map(|index| format!("a{index}")).collect();
    sandbox.run_ok(&format!("add planner --team persistent_facts {} tides", facts.join(" ")));
    let mut driver = TuiDriver::new(&sandbox);
    driver.assert_shows("bmad-agent-builder").assert_hides("tides");
    driver.send_keys("/ <TIDES> enter <!> enter").save();
    assert_eq!(find_customizations(&sandbox, "tides"), json!([["tides!", "team", 1]]));
}

#[test]
fn edit_changes_value_in_all_targets_and_keeps_order() {
    let sandbox = create_project_with_shared_fact();
    let mut driver = TuiDriver::new(&sandbox);

    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team
    1 Customizations (2) tokens
    ▸ fact Tickets live in Jira. 3 skills Team 5
    fact Be exact. 3 skills Team 3
    2 Skills (6) tokens
    🏗 Tomas bmad-agent-builder 2 changes 73
    🧭 Noor bmad-agent-planner 2 changes 89
    bmad-brief 2 changes 25
    bmad-build 3
    bmad-party-mode 35
    bmad-roadmap 15
    config
    3 Problems (0) 4 History
    Tickets live in Jira.
    Team fact · 5 tokens
    ✓ Tomas, Noor on activation, and in its workflows
    ✓ brief on activation
    ✗ Tomas, Noor its workflows, when started directly
    Persistent facts · Tomas
    ▌ Tickets live in Jira.
    Be exact.
    enter edit a add d remove / search x actions q quit ? help
    ");
    driver.send_keys("enter ctrl-u <Use Linear.> ctrl-s enter").assert_shows(labels::SAVED);
    assert_eq!(
        find_customizations(&sandbox, "."),
        json!([["Use Linear.", "team", 3], ["Be exact.", "team", 3]])
    );
}

#[test]
fn edit_changes_hook_stored_as_string_or_array() {
    let sandbox = Sandbox::with_overrides(&[
        ("bmad-brief.toml", "workflow.on_complete = 'Post it.'"),
        ("bmad-roadmap.toml", "workflow.on_complete = ['Post it.', 'Rest.']"),
    ]);
    TuiDriver::new(&sandbox).send_keys("enter <!> enter").save();
    assert_eq!(sandbox.resolve_value("bmad-brief", "/workflow/on_complete"), "Post it.!");
    assert_eq!(
        sandbox.resolve_value("bmad-roadmap", "/workflow/on_complete"),
        json!(["Post it.!", "Rest."])
    );
}

#[test]
fn edit_changes_each_occurrence_of_repeated_step() {
    let sandbox = Sandbox::with_overrides(&[(
        TEAM,
        "agent.activation_steps_prepend = ['Test', 'Lint', 'Test']",
    )]);
    TuiDriver::new(&sandbox).send_keys("enter <!> enter").save();
    assert_eq!(
        sandbox.resolve_value(PLANNER, "/agent/activation_steps_prepend"),
        json!(["Test!", "Lint", "Test!"])
    );
}

#[test]
fn remove_move_and_retarget_change_only_selected_customization() {
    for (keys, expected) in [
        ("d", json!([])),
        ("m", json!([[FACT, "user", 3]])),
        ("w space end space enter", json!([[FACT, "team", 2]])),
        ("w space / <brief> esc space enter", json!([])),
    ] {
        let sandbox = create_project_with_shared_fact();
        TuiDriver::new(&sandbox).send_keys(keys).save();
        assert_eq!(find_customizations(&sandbox, "Jira"), expected, "{keys}");
        assert_eq!(find_customizations(&sandbox, "exact"), json!([["Be exact.", "team", 3]]));
    }
}

#[test]
fn unify_replaces_similar_value() {
    let sandbox = create_project_with_shared_fact();
    sandbox.run_ok(
        "add roadmap --team persistent_facts 'Our tickets live in JIRA' 'Tickets cost money.'",
    );
    let mut driver = TuiDriver::new(&sandbox);
    driver.assert_shows("“Our").send_keys("=").assert_hides("Our").save();
    assert_eq!(
        find_customizations(&sandbox, "tickets"),
        json!([[FACT, "team", 4], ["Tickets cost money.", "team", 1]])
    );
}

#[test]
fn unify_replaces_one_similar_value_per_target() {
    let sandbox = create_project_with_shared_fact();
    sandbox.run_ok(
        "add roadmap --team persistent_facts 'Tickets live in JIRA' 'Tickets die in Jira.'",
    );
    TuiDriver::new(&sandbox).send_keys("=").save();
    assert_eq!(
        find_customizations(&sandbox, "tickets"),
        json!([[FACT, "team", 4], ["Tickets die in Jira.", "team", 1]])
    );
}

#[test]
fn cursor_selects_new_customization_and_follows_its_move() {
    let sandbox = Sandbox::with_overrides(&[(
        TEAM,
        "agent.principles = ['A.', 'B.', 'C.', 'D.', 'E.', 'F.', 'G.']",
    )]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <brief remember> enter enter <Cite sources.> enter").save();
    driver.assert_selects("Cite sources.");
    driver.send_keys("m").assert_selects("Cite sources.").send_keys("up").assert_selects("G.");
}

#[test]
fn long_path_wraps_at_slash() {
    let path = format!("docs/{}/the-name-of-the-file.md", "subdir".repeat(10));
    let sandbox = Sandbox::with_overrides(&[(TEAM, &format!("agent.role = '{path}'"))]);
    TuiDriver::new(&sandbox).assert_shows("  the-name-of-the-file.md");
}
