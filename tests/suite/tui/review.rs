//! The review screen that precedes a save.

use serde_json::json;

use super::{create_project_with_shared_fact, find_customizations, open_planner};
use crate::{
    TEAM, USER,
    support::{
        Sandbox,
        driver::{TuiDriver, labels},
        write_file,
    },
};

#[test]
fn reorder_diff_lists_entries_in_new_order() {
    let sandbox =
        Sandbox::with_overrides(&[(TEAM, "agent.persistent_facts = ['A', 'B', 'C', 'D']")]);
    let screen = open_planner(&sandbox).send_keys("down ] ctrl-s").draw_screen_text();
    assert!(screen.find("+ ").unwrap() < screen.find("… 2").unwrap(), "{screen}");
}

#[test]
fn review_groups_change_across_targets_and_toggles_file_diff() {
    let sandbox = create_project_with_shared_fact();
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("d ctrl-s");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 1 unsaved
    Review: Enter writes 3 files
    • Remove “Tickets live in Jira.” from Persistent facts, for 3 skills (Team)
    Cost: about -5 tokens per run of each of 3 skills.
    Files
    change _bmad/custom/bmad-agent-builder.toml team, no git repository
    change _bmad/custom/bmad-agent-planner.toml team, no git repository
    change _bmad/custom/bmad-brief.toml team, no git repository
    Merged diff
    bmad-agent-builder · Team
    persistent_facts
    - Tickets live in Jira. Team
    … 1 unchanged
    bmad-agent-planner · Team
    persistent_facts
    - Tickets live in Jira. Team
    … 1 unchanged
    ↓ for 4 more lines
    enter save u undo v show TOML esc back ? help
    ");

    driver.send_keys("v end").assert_shows("@@");
}

fn create_project_with_fact(file_name: &str) -> Sandbox {
    Sandbox::with_overrides(&[(file_name, "agent.persistent_facts = ['Tides.']")])
}

#[test]
fn review_reports_move_as_one_change() {
    let sandbox = create_project_with_fact(USER);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("m ctrl-s");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 1 unsaved
    Review: Enter writes 2 files
    • Move “Tides.” in Persistent facts to Team, for Noor
    Applies to bmad-agent-planner and the workflows that it starts, on
    activation.
    Not applied to bmad-brief and bmad-roadmap when started directly.
    Press r to apply it to those too.
    Files
    create _bmad/custom/bmad-agent-planner.toml team, no git repository
    delete _bmad/custom/bmad-agent-planner.user.toml user
    Merged diff
    bmad-agent-planner · Team
    persistent_facts
    + Tides. Team
    bmad-agent-planner · User
    the file changes, but the merged values do not
    enter save r apply to all u undo v show TOML esc back ? help
    ");
    driver.send_keys("enter");
    assert_eq!(find_customizations(&sandbox, "Tides"), json!([["Tides.", "team", 1]]));
}

#[test]
fn review_extends_change_to_uncovered_workflows() {
    let sandbox = create_project_with_fact(TEAM);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("m ctrl-s");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 1 unsaved
    Review: Enter writes 2 files
    • Move “Tides.” in Persistent facts to User, for Noor
    Applies to bmad-agent-planner and the workflows that it starts, on
    activation.
    Not applied to bmad-brief and bmad-roadmap when started directly.
    Press r to apply it to those too.
    Files: your team gets the shared ones when you commit
    delete _bmad/custom/bmad-agent-planner.toml team
    create _bmad/custom/bmad-agent-planner.user.toml not shared
    Merged diff
    bmad-agent-planner · Team
    persistent_facts
    - Tides. Team
    bmad-agent-planner · User
    the file changes, but the merged values do not
    enter save r apply to all u undo v show TOML esc back ? help
    ");
    driver.send_keys("r");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 2 unsaved
    Review: Enter writes 4 files
    • Remove “Tides.” from Persistent facts, for Noor (Team)
    • Add “Tides.” to Persistent facts, for 3 skills (User)
    Applies to bmad-agent-planner and the workflows that it starts, on
    activation.
    Applies to bmad-brief and bmad-roadmap, on activation.
    Cost: about +2 tokens per run of each of 2 skills.
    Files: your team gets the shared ones when you commit
    delete _bmad/custom/bmad-agent-planner.toml team
    create _bmad/custom/bmad-agent-planner.user.toml not shared
    create _bmad/custom/bmad-brief.user.toml not shared
    create _bmad/custom/bmad-roadmap.user.toml not shared
    Merged diff
    persistent_facts · bmad-agent-planner · Team
    - Tides.
    persistent_facts · 3 skills · User
    + Tides.
    enter save u undo v show TOML esc back ? help
    ");
    driver.send_keys("enter").assert_shows(labels::SAVED);
    assert_eq!(find_customizations(&sandbox, "Tides"), json!([["Tides.", "user", 3]]));
}

#[test]
fn review_previews_and_saves_config_yaml() {
    let sandbox = Sandbox::with_overrides(&[("config.toml", "core.user_name = 'Crew'")]);
    TuiDriver::with_size(&sandbox, 120, 40)
        .send_keys("! f ctrl-s")
        .assert_shows("+ user_name: Crew")
        .send_keys("enter");
    assert!(sandbox.read_override("../bmm/config.yaml").contains("user_name: Crew"));
}

#[test]
fn review_reports_drift_from_pack() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_file(&sandbox.root.join("../policy").join(TEAM), "agent.persistent_facts = ['One.']");
    sandbox.run_ok("pack add ../policy --team");
    let mut driver = TuiDriver::new(&sandbox);
    driver.assert_shows("policy").send_keys("d");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team 1 unsaved
    1 Customizations (1) tokens
    ▸ pack policy drifted 1 target Team
    2 Skills (6) tokens
    🏗 Tomas bmad-agent-builder 66
    🧭 Noor bmad-agent-planner 82
    bmad-brief 18
    bmad-build 3
    bmad-party-mode 35
    bmad-roadmap 15
    config
    3 Problems (0) 4 History
    policy
    Source ../policy
    Targets Noor
    Drift bmad-agent-planner.toml
    Removed from bmad-agent-planner. Press Ctrl-S to review, or u to undo.
    enter update a add ^S save u undo / search x actions q quit ? help
    ");
    driver.send_keys("ctrl-s");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 1 unsaved
    Review: Enter deletes 1 file
    • Remove “One.” from Persistent facts, for Noor (Team)
    Cost: about -1 token per run of bmad-agent-planner.
    Warnings
    ! This change differs from pack `policy`. Only a forced update overwrites
    it.
    Files: your team gets the shared ones when you commit
    delete _bmad/custom/bmad-agent-planner.toml team
    Merged diff
    bmad-agent-planner · Team
    persistent_facts
    - One. Team
    enter save u undo v show TOML esc back ? help
    ");
}

#[test]
fn tab_moves_draft_to_other_layer_and_back() {
    for (keys, layer) in [("tab", "user"), ("tab tab", "team")] {
        let sandbox = Sandbox::with_overrides(&[]);
        let mut driver = TuiDriver::new(&sandbox);
        driver.send_keys("a enter enter <Use UTC.> enter / <noor> enter enter <Use tides.> ctrl-s");
        driver.send_keys(keys).send_keys("enter").assert_shows(labels::SAVED);
        assert_eq!(
            find_customizations(&sandbox, "Use "),
            json!([["Use tides.", layer, 1], ["Use UTC.", layer, 1]])
        );
    }
}

#[test]
fn tab_moves_template_copy_to_user_layer() {
    let sandbox = Sandbox::with_overrides(&[]);
    TuiDriver::new(&sandbox).send_keys("g / <template> enter enter enter ctrl-s tab enter");
    assert!(sandbox.read_override(".gitignore").contains("bmad-brief-brief-template.md"));
    assert!(sandbox.override_path("bmad-brief.user.toml").exists());
    assert!(!sandbox.override_path("bmad-brief.toml").exists());
}

#[test]
fn tab_is_rejected_for_removal() {
    let sandbox = create_project_with_fact(TEAM);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("d ctrl-s tab");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 1 unsaved
    Review: Enter deletes 1 file
    • Remove “Tides.” from Persistent facts, for Noor (Team)
    Cost: about -2 tokens per run of bmad-agent-planner.
    Files: your team gets the shared ones when you commit
    delete _bmad/custom/bmad-agent-planner.toml team
    Merged diff
    bmad-agent-planner · Team
    persistent_facts
    - Tides. Team
    ! Cannot move a draft that changes both layers or existing entries; on Home, m
    moves one value.
    enter save u undo v show TOML esc back ? help
    ");
    driver.send_keys("enter");
    assert_eq!(find_customizations(&sandbox, "Tides"), json!([]));
}

#[test]
fn tab_is_rejected_for_mixed_layers() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("enter <Ours.> enter tab a <Mine.> ctrl-s tab").assert_shows("\n ! ");
    driver.send_keys("enter");
    assert_eq!(
        find_customizations(&sandbox, "."),
        json!([["Ours.", "team", 1], ["Mine.", "user", 1]])
    );
}

#[test]
fn files_heading_says_who_gets_the_files() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    let mut driver = open_planner(&sandbox);
    driver.send_keys("enter <Tides.> ctrl-s").assert_shows("your team gets");
    driver.send_keys("tab").assert_shows("only you");
}
