//! `bad-item-key`: an item without a usable `code` or `id`.

use super::diagnose_override;
use crate::TEAM;

#[test]
fn boolean_code_is_reported() {
    let text = "agent.menu = [{ code = true, description = 'x', prompt = 'x' }]";
    insta::assert_snapshot!(diagnose_override(TEAM, text, "bad-item-key"), @"
    an item's `code` must be a non-empty string, but is true; BMad's resolver fails, and bmad-agent-planner may run without any of its overrides
    help: Use a quoted name.
    ");
}

#[test]
fn missing_code_is_reported() {
    let text = "[[agent.menu]]\ndescription = 'x'\nprompt = 'x'";
    insta::assert_snapshot!(diagnose_override(TEAM, text, "bad-item-key"), @r#"
    this item of `agent.menu` has no `code`; BMad stops merging this array by key, and appends every item
    help: Add code = "…".
    "#);
}
