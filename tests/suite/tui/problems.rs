//! The problems screen, and the problem counts on other screens.

use std::fs;

use super::resume_wizard;
use crate::{
    PLANNER, USER,
    support::{Sandbox, driver::TuiDriver},
};

#[test]
fn problem_opens_its_field_and_fix_renames_key() {
    let sandbox = Sandbox::with_overrides(&[(USER, "[agent]\nRole = 'Mine'\n")]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.assert_shows("⚠ 1").send_keys("! enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    🧭 Noor User
    Fields · bmad-agent-planner.user.toml · not shared
    Start from a problem that someone has.
    A date without a scope is a wish.
    + add
    Menu
    BR Write a brief
    RM Plan the quarter
    + add
    ▸ Role Mine ⚠ User
    Files change the skill's own steps and text
    Role · unknown field
    warning: bmad-agent-planner has no field `agent.Role`, so the value has no
    effect. Did you mean `role`?
    [Merged diff] File diff Layers Activation
    No unsaved changes. The diff updates as you type.
    User overrides
    Role
    + Mine User
    enter edit d remove tab layer / search v view ! problems ? help
    ");
    driver.send_keys("! f").save().assert_hides("⚠");
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/role"), "Mine");
}

#[test]
fn problems_screen_restores_lost_file() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("set planner --user icon K");
    fs::remove_file(sandbox.override_path(USER)).unwrap();
    let mut driver = resume_wizard(&sandbox);
    driver.assert_shows(USER).send_keys("! enter").assert_shows("just now").send_keys("enter");
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/icon"), "K");
}
