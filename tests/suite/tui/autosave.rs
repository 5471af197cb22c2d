//! Restoring an unsaved draft in the next session.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crossterm::event::Event;
use serde_json::json;
use skilltailor::{bmad::Target, tui::App};

use super::{
    create_project_with_shared_fact, find_customizations, get_state_directory, resume_wizard,
};
use crate::{
    PLANNER, TEAM,
    support::{
        Sandbox, copy_tree,
        driver::{TuiDriver, labels},
        write_file,
    },
};

const BUILDER: &str = "bmad-agent-builder.toml";

#[test]
fn draft_persists_after_panic() {
    let sandbox = create_project_with_shared_fact();
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        let mut driver = TuiDriver::new(&sandbox);
        driver.send_keys("d enter <Half>").app.handle_idle_timeout();
        panic!("simulated panic");
    }));
    assert!(result.is_err());
    let mut driver = TuiDriver::new(&sandbox);
    driver.app.restore_previous_session();
    driver.assert_shows(labels::DRAFT_RESTORED).send_keys("enter").save();
    assert_eq!(find_customizations(&sandbox, "."), json!([["Be exact.Half", "team", 3]]));
}

#[test]
fn search_query_is_restored_until_cleared() {
    let sandbox = Sandbox::with_overrides(&[]);
    TuiDriver::new(&sandbox).send_keys("/ <Data stays on board>").app.handle_idle_timeout();
    let mut driver = TuiDriver::new(&sandbox);
    driver.app = App::new(sandbox.open_project(), Some(&Target::from_name(PLANNER)), None, true);
    driver.app.restore_previous_session();
    driver.send_keys("<.>").assert_shows("“Data stays on board.”").send_keys("esc");
    drop(driver);
    let mut driver = TuiDriver::new(&sandbox);
    driver.app.restore_previous_session();
    driver.assert_hides("Data stays");
}

/// Autosaves the draft that `script` creates, changes its value on disk, and restores the draft.
fn restore_draft_after_concurrent_save(sandbox: &Sandbox, script: &str) -> TuiDriver {
    sandbox.run_ok("add planner --team persistent_facts 'Use Jira.'");
    TuiDriver::new(sandbox).send_keys(script).app.handle_idle_timeout();
    sandbox.run_ok("replace all --team Jira Linear");
    let mut driver = TuiDriver::new(sandbox);
    driver.app.restore_previous_session();
    driver
}

#[test]
fn restored_draft_reports_conflict_with_concurrent_save() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = restore_draft_after_concurrent_save(&sandbox, "enter <!> enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team 1 unsaved
    1 Customizations (2) tokens
    fact Use Linear. Noor Team 3
    ▸ fact Use Jira.! Noor Team 3
    2 Skills (6) tokens
    🏗 Tomas bmad-agent-builder 66
    🧭 Noor bmad-agent-planner 2 changes 84
    bmad-brief 18
    bmad-build 3
    bmad-party-mode 35
    bmad-roadmap 15
    config
    3 Problems (…) 4 History
    Use Jira.!
    Team fact · 3 tokens
    ✓ Noor on activation, and in its workflows
    ✗ Noor its workflows, when started directly
    Persistent facts · Noor
    Use Linear.
    ▌ Use Jira.!
    ! Restored the unsaved draft. Conflict: persistent_facts also changed on disk.
    Press Ctrl-S to review the result.
    enter edit a add d remove ^S save u undo / search x actions ? help
    ");
}

#[test]
fn restored_revert_does_not_revert_later_save() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = restore_draft_after_concurrent_save(&sandbox, "U");
    // The error names the directory in which the rejected draft is preserved.
    driver.assert_shows("drafts").send_keys("ctrl-s").assert_shows(labels::NOTHING_TO_SAVE);
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/persistent_facts"), json!(["Use Linear."]));
}

#[test]
fn startup_recovers_interrupted_save() {
    let sandbox = create_interrupted_save();
    let mut driver = resume_wizard(&sandbox);
    driver.send_event(Event::FocusGained);
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 Team
    1 Customizations (1) tokens A
    ▸ fact A agents Team 1 Team fact · 1 token
    ✓ Tomas, Noor on activation, and in its workflows
    ✗ Tomas, Noor its workflows, when started directly
    Persistent facts · Tomas
    ▌ A
    2 Skills (6) tokens
    🏗 Tomas bmad-agent-builder 1 change 66
    🧭 Noor bmad-agent-planner 1 change 82
    bmad-brief 18
    bmad-build 3
    bmad-party-mode 35
    bmad-roadmap 15
    config
    3 Problems (0) 4 History
    ! Completed an interrupted save of _bmad/custom/bmad-agent-planner.toml and _bmad/custom/bmad-agent-builder.toml.
    enter edit a add d remove / search x actions q quit ? help
    ");

    assert!(sandbox.override_path(BUILDER).exists());
}

#[test]
fn draft_from_format_1_state_is_recovered() {
    resume_wizard(&create_format_1_state())
        .assert_shows(labels::DRAFT_RESTORED)
        .assert_shows("Drafted.");
}

#[test]
fn draft_follows_renamed_project() {
    let mut sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("add planner --user persistent_facts A");
    TuiDriver::new(&sandbox).send_keys("enter <!> enter").app.handle_idle_timeout();
    rename_project(&mut sandbox);
    assert_eq!(count_saves(&sandbox), 1);
    resume_wizard(&sandbox).assert_shows(labels::DRAFT_RESTORED);
}

#[test]
fn damaged_draft_hides_no_other_draft() {
    let sandbox = Sandbox::with_overrides(&[]);
    let drafts = get_state_directory(&sandbox, "drafts");
    write_file(&drafts.join("1.json"), "{");
    write_file(&drafts.join("2.json"), include_str!("../fixtures/draft-1.json"));
    resume_wizard(&sandbox).assert_shows(labels::DRAFT_RESTORED).assert_shows("1.unused");
}

#[test]
fn startup_reports_unusable_state_directory() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_file(&get_state_directory(&sandbox, "history"), "not a directory");
    resume_wizard(&sandbox).assert_shows("state directory");
}

fn count_saves(sandbox: &Sandbox) -> usize {
    sandbox.run_ok("history --json").parse_json()["saves"].as_array().unwrap().len()
}

/// Returns a project whose save was interrupted after writing `TEAM` and before writing `BUILDER`.
fn create_interrupted_save() -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("add all-agents --team persistent_facts A");
    let record = get_state_directory(&sandbox, "history").join("00000001.json");
    fs::rename(&record, record.with_file_name("journal.json")).unwrap();
    fs::remove_dir_all(record.with_file_name("personal")).unwrap();
    fs::remove_file(sandbox.override_path(BUILDER)).unwrap();
    sandbox
}

fn rename_project(sandbox: &mut Sandbox) -> PathBuf {
    let new_root = sandbox.root.with_file_name("renamed");
    fs::rename(&sandbox.root, &new_root).unwrap();
    std::mem::replace(&mut sandbox.root, new_root)
}

/// Returns a project with the state that release 0.2.0 wrote: an import with a binary attachment, a
/// team save and a draft.
fn create_format_1_state() -> Sandbox {
    let sandbox =
        Sandbox::with_overrides(&[(TEAM, "[agent]\npersistent_facts = [\n  \"First.\",\n]\n")]);
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/fixtures/state-1");
    for kind in ["history", "drafts"] {
        copy_tree(&fixture.join(kind), &get_state_directory(&sandbox, kind));
    }
    sandbox
}

#[cfg(unix)]
mod signals {
    use std::os::unix::fs::PermissionsExt;

    use nix::sys::signal::Signal;

    use super::{super::terminal::start_wizard, *};
    use crate::support::pty::Pty;

    const DRAFT_V1: &str = include_str!("../fixtures/draft-1.json");

    /// Waits until an autosaved draft file contains `text`, and returns its path.
    fn wait_for_draft_file(sandbox: &Sandbox, text: &str) -> PathBuf {
        for _ in 0..500 {
            let drafts = fs::read_dir(sandbox.home.join(".local/state/skilltailor/drafts"))
                .into_iter()
                .flatten();
            let mut files = drafts
                .flat_map(|project| fs::read_dir(project.unwrap().path()).unwrap())
                .map(|file| file.unwrap().path());
            let contains_text = |file: &PathBuf| {
                file.extension().is_some_and(|extension| extension == "json")
                    && fs::read_to_string(file).is_ok_and(|content| content.contains(text))
            };
            if let Some(file) = files.find(contains_text) {
                return file;
            }
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        panic!("no draft file contains {text:?}");
    }

    /// Kills a wizard that has one accepted fact and an open form. Returns the path of its draft file.
    fn kill_wizard_with_open_form(sandbox: &Sandbox) -> PathBuf {
        let mut pty = start_wizard(sandbox, &["edit", "noor", "--team"], &[]);
        pty.send_keys("enter <Accepted.> enter a <Half typ>").assert_shows("Half typ");
        let file = wait_for_draft_file(sandbox, "Half typ");
        // The draft file is locked while its process runs, so a second wizard does not restore it.
        start_wizard(sandbox, &[], &[]).send_keys("ctrl-s").assert_shows(labels::NOTHING_TO_SAVE);
        assert!(!pty.send_signal(Signal::SIGKILL).wait_for_exit().success());
        file
    }

    #[test]
    fn draft_and_open_form_persist_after_sigkill_and_replay_on_current_files() {
        let sandbox = Sandbox::with_overrides(&[]);
        let file = kill_wizard_with_open_form(&sandbox);
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
        sandbox.run_ok("add planner --team persistent_facts Meanwhile.");
        let mut pty = Pty::spawn_wizard(&sandbox, &[], &[]);
        pty.assert_shows(labels::DRAFT_RESTORED)
            .send_keys("<ed.> ctrl-s enter")
            .assert_shows(labels::SAVED)
            .send_keys("q");
        assert!(pty.wait_for_exit().success() && !file.exists());
        assert_eq!(
            sandbox.resolve_value(PLANNER, "/agent/persistent_facts"),
            json!(["Meanwhile.", "Accepted.", "Half typed."])
        );
    }

    #[test]
    fn text_typed_without_pause_persists_after_sighup() {
        let sandbox = Sandbox::with_overrides(&[]);
        let mut pty = start_wizard(&sandbox, &["edit", "noor", "--team"], &[]);
        pty.send_keys("enter <Accepted.> enter a <No pause>").assert_shows("No pause");
        assert!(!pty.send_signal(Signal::SIGHUP).wait_for_exit().success());
        Pty::spawn_wizard(&sandbox, &[], &[])
            .assert_shows(labels::DRAFT_RESTORED)
            .send_keys("ctrl-s enter")
            .assert_shows(labels::SAVED);
        assert_eq!(
            sandbox.resolve_value(PLANNER, "/agent/persistent_facts"),
            json!(["Accepted.", "No pause"])
        );
    }

    #[test]
    fn draft_of_unknown_version_is_preserved() {
        let sandbox = Sandbox::with_overrides(&[]);
        let file = kill_wizard_with_open_form(&sandbox);
        write_file(&file, DRAFT_V1.replace("\"version\": 1", "\"version\": 2"));
        start_wizard(&sandbox, &[], &[]).assert_shows("version 2");
        assert!(file.with_extension("unused").exists());
    }

    #[test]
    fn draft_of_version_1_is_restored() {
        let sandbox = Sandbox::with_overrides(&[]);
        write_file(&kill_wizard_with_open_form(&sandbox), DRAFT_V1);
        Pty::spawn_wizard(&sandbox, &[], &[])
            .assert_shows(labels::DRAFT_RESTORED)
            .send_keys("ctrl-s enter")
            .assert_shows(labels::SAVED);
        assert_eq!(sandbox.resolve_value(PLANNER, "/agent/icon"), "K");
        assert_eq!(
            sandbox.resolve_value(PLANNER, "/agent/principles").as_array().unwrap()[2..],
            [json!("First."), json!("Two.")]
        );
    }
}
