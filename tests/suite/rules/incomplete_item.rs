//! `incomplete-item`: an item with missing or conflicting fields.

use super::{PARTY, diagnose_override};
use crate::TEAM;

#[test]
fn menu_item_with_prompt_and_skill_is_reported() {
    let text =
        "agent.menu = [{ code = 'X', description = 'x', prompt = 'x', skill = 'bmad-build' }]";
    insta::assert_snapshot!(diagnose_override(TEAM, text, "incomplete-item"), @"
    `agent.menu.X` has both `skill` and `prompt`, but BMad expects exactly one
    help: Remove one of them.
    ");
}

#[test]
fn replaced_party_member_without_persona_is_reported() {
    let text = "workflow.party_members = [{ code = 'deckhand', name = 'Kit' }]";
    insta::assert_snapshot!(diagnose_override(PARTY, text, "incomplete-item"), @"
    `workflow.party_members.deckhand` is missing `icon`, `title` and `persona`; BMad replaces the whole inherited item
    help: Copy the missing fields from the inherited item.
    ");
}
