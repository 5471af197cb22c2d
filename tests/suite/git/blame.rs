//! The author and age of a customization on the home screen.

use crate::support::{Sandbox, driver::TuiDriver};

#[test]
fn home_shows_author_of_commit_that_added_customization() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    sandbox.run_ok("add planner --team persistent_facts Tides.");
    let render_home = || {
        let mut driver = TuiDriver::with_size(&sandbox, 120, 40);
        driver.assert_hides("First").trigger_idle_timeout();
        driver.format_screen_text()
    };
    insta::assert_snapshot!(render_home(), @"
    skilltailor · harbor · BMad 6.12.0 Team
    1 Customizations (1) tokens Tides.
    ▸ fact Tides. Noor Team 2 Team fact · 2 tokens · not committed
    ✓ Noor on activation, and in its workflows
    ✗ Noor its workflows, when started directly
    Persistent facts · Noor
    ▌ Tides.
    2 Skills (6) tokens
    🏗 Tomas bmad-agent-builder 66
    🧭 Noor bmad-agent-planner 1 change 83
    bmad-brief 18
    bmad-build 3
    bmad-party-mode 35
    bmad-roadmap 15
    config
    3 Problems (0) 4 History
    enter edit a add d remove / search x actions q quit ? help
    ");
    sandbox.run_git("add -A");
    sandbox.run_git("-c user.name=First -c user.email=first@example.com commit -m one --date=2020-01-01T00:00:00");
    sandbox.run_ok("add planner --team persistent_facts Fares.");
    sandbox.run_git("-c user.name=Second -c user.email=second@example.com commit -am two");
    let screen = render_home();
    assert!(screen.contains("First") && !screen.contains("Second"), "{screen}");
    assert!(screen.contains(" days"), "{screen}");
}
