//! Screens whose data is cached, read lazily, or loaded by the worker thread.

use crossterm::event::Event;
use serde_json::json;

use super::open_planner;
use crate::{
    PLANNER, TEAM,
    support::{
        Sandbox,
        driver::{TuiDriver, labels, parse_key},
    },
};

#[test]
fn search_index_is_rebuilt_after_edit_and_undo() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("enter <Zzyzx.> enter esc esc / <zzyzx>").assert_shows("Noor ›");
    driver.send_keys("esc u").assert_hides("Noor ›");
}

#[test]
fn history_reads_older_saves_when_scrolled_to_them() {
    let sandbox = Sandbox::with_overrides(&[]);
    for index in 0..14 {
        sandbox.run_ok(&format!("add planner --team persistent_facts Fact{index}."));
    }
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("h").assert_shows("“Fact13.”").assert_hides("“Fact0.”");
    driver.send_keys("end").assert_shows("“Fact0.”");
}

#[test]
fn review_lists_files_and_saves_before_jobs_complete() {
    let sandbox = Sandbox::with_overrides(&[]);
    let mut driver = open_planner(&sandbox);
    driver.send_keys("enter <Ours.> enter");
    // `handle_event` starts no job, unlike `send_keys`.
    driver.app.handle_event(Event::Key(parse_key("ctrl-s")));
    driver.assert_shows(labels::REVIEW).assert_shows(TEAM);
    driver.app.handle_event(Event::Key(parse_key("enter")));
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/persistent_facts"), json!(["Ours."]));
}
