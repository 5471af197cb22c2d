//! Adding, disabling and removing a reviewer in several lists.

use super::create_project_with_reviewer_lists;
use crate::support::{Sandbox, driver::TuiDriver};

/// Returns whether the reviewer `id` is enabled in each list that
/// `create_project_with_reviewer_lists` creates.
fn list_reviewer_states(sandbox: &Sandbox, id: &str) -> [bool; 3] {
    [
        ("bmad-build", "review_layers"),
        ("bmad-build", "oneshot_review_layers"),
        ("bmad-code-review", "review_layers"),
    ]
    .map(|(skill, field)| {
        let list = sandbox.resolve_value(skill, &format!("/workflow/{field}"));
        list.as_array().unwrap().iter().any(|item| item["id"] == id && item["instruction"] != "")
    })
}

const OPEN_FIRST_REVIEWER: &str = "/ <turn off a reviewer> enter enter";
const ADD_SECURITY: &str = "a down enter enter <Security> enter <Look for injection.> enter";

#[test]
fn reviewer_is_added_to_every_list_in_eight_keys() {
    let sandbox = create_project_with_reviewer_lists();
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys(ADD_SECURITY).save();
    assert_eq!(driver.key_count, 8);
    assert_eq!(list_reviewer_states(&sandbox, "security"), [true; 3]);
    // The token count includes the instructions around the focus.
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team
    1 Customizations (1) tokens
    ▸ reviewer Security reviews Team 16
    2 Skills (7) tokens
    🏗 Tomas bmad-agent-builder 66
    🧭 Noor bmad-agent-planner 82
    bmad-brief 18
    bmad-build 1 change 0
    bmad-code-review 1 change 0
    bmad-party-mode 35
    bmad-roadmap 15
    config
    3 Problems (0) 4 History
    Security
    Team reviewer · 16 tokens
    ✓ build reviewers, one-shot reviewers
    ✓ code-review reviewers
    One-shot reviewers · build
    Start a helper.
    ▌ Look for injection.
    Read the diff.
    ✓ Saved 2 files. Press U to undo.
    enter edit a add d remove / search x actions q quit ? help
    ");
}

#[test]
fn disable_goal_opens_reviewer_named_in_query() {
    let sandbox = create_project_with_reviewer_lists();
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <disable the names reviewer in code-review>");
    driver.assert_selects("Disable a reviewer");
    driver.send_keys("enter enter").assert_shows("bmad-code-review.toml").assert_selects("names");
}

#[test]
fn goal_dialog_offers_to_disable_reviewer() {
    let sandbox = create_project_with_reviewer_lists();
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("a / <Disable a reviewer> enter enter").assert_selects("[x] tests");
    insta::assert_snapshot!(driver.send_keys("space").format_screen_text(), @"
    bmad-build Team
    Fields · bmad-build.toml · shared
    Reviewers review_layers
    ▸ [x] tests
    [x] names
    Disable tests: select the lists
    ▸ All 3 lists
    The 2 lists of build
    Only this list
    build: reviewers, one-shot reviewers
    code-review: reviewers
    Mind the tests.
    Read the diff.
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    enter select esc cancel ? help
    ");
}

#[test]
fn default_reviewer_is_disabled_in_selected_lists() {
    for (keys, expected) in [
        ("space enter", [false, false, false]),
        ("space down enter", [false, false, true]),
        ("space end enter", [false, true, true]),
        ("d enter", [false, false, false]),
        ("d end enter enter", [false, true, true]),
    ] {
        let sandbox = create_project_with_reviewer_lists();
        TuiDriver::new(&sandbox).send_keys(OPEN_FIRST_REVIEWER).send_keys(keys).save();
        assert_eq!(list_reviewer_states(&sandbox, "tests"), expected, "{keys}");
        assert_eq!(list_reviewer_states(&sandbox, "names"), [true; 3], "{keys}");
    }
}

#[test]
fn disabled_reviewer_is_enabled_in_every_list() {
    for key in ["space", "d"] {
        let sandbox = create_project_with_reviewer_lists();
        let original_files = sandbox.read_override_files();
        let mut driver = TuiDriver::new(&sandbox);
        driver.send_keys(OPEN_FIRST_REVIEWER).send_keys("space enter").save();
        driver.send_keys(OPEN_FIRST_REVIEWER).send_keys(&format!("{key} enter")).save();
        assert_eq!(sandbox.read_override_files(), original_files, "{key}");
    }
}

#[test]
fn added_reviewer_is_removed_from_selected_lists() {
    for (keys, expected) in [("d enter", [false; 3]), ("d end enter", [false, true, true])] {
        let sandbox = create_project_with_reviewer_lists();
        let mut driver = TuiDriver::new(&sandbox);
        driver.send_keys(ADD_SECURITY).save();
        driver.send_keys(OPEN_FIRST_REVIEWER).send_keys("down down").assert_selects("Security");
        driver.send_keys(keys).save();
        assert_eq!(list_reviewer_states(&sandbox, "security"), expected, "{keys}");
    }
}

#[test]
fn last_enabled_reviewer_of_list_is_kept() {
    let sandbox = create_project_with_reviewer_lists();
    sandbox.run_ok("disable build --team oneshot_review_layers.names");
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys(OPEN_FIRST_REVIEWER).send_keys("space").assert_shows("one-shot reviewers");
    driver.send_keys("enter").save();
    assert_eq!(list_reviewer_states(&sandbox, "tests"), [false, true, false]);
}
