//! End-to-end scenarios and random input, across all screens.

use crossterm::event::Event;
use skilltailor::tui::KEY_GROUPS;

use crate::{
    PLANNER,
    support::{
        Sandbox,
        driver::{TuiDriver, parse_key},
        journeys::{ScenarioTargets, run_scenarios},
    },
};

#[test]
fn common_scenarios_save_expected_values() {
    let targets = ScenarioTargets {
        agent_name: "noor",
        agent: PLANNER,
        other_agent: "bmad-agent-builder",
        document: ("bmad-roadmap", "roadmap_template"),
        brief: "bmad-brief",
        review_layer: "correctness",
        is_reviewer_shared: false,
    };
    run_scenarios(&Sandbox::with_overrides(&[]), &targets);
}

#[test]
fn random_keys_do_not_panic_at_any_terminal_size() {
    let keys: Vec<&str> = KEY_GROUPS
        .iter()
        .flat_map(|group| group.bindings)
        .flat_map(|binding| binding.keys)
        .copied()
        .chain(["enter", "down", "한", "🏗", "\u{fe0f}", "{", "left", "backspace"].repeat(4))
        .collect();
    for (seed, (width, height)) in [
        (1, 1),
        (2, 40),
        (9, 4),
        (10, 7),
        (13, 9),
        (30, 10),
        (80, 24),
        (100, 5),
        (101, 30),
        (250, 3),
    ]
    .into_iter()
    .enumerate()
    {
        let sandbox = Sandbox::demo();
        let mut driver = TuiDriver::with_size(&sandbox, width, height);
        let mut rng = fastrand::Rng::with_seed(seed as u64);
        for _ in 0..400 {
            driver.send_event(Event::Key(parse_key(rng.choice(&keys).unwrap())));
        }
        assert!(sandbox.list_problems().iter().all(|problem| problem["severity"] != "error"));
    }
}
