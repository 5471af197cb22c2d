//! `wrong-type`: a value whose type differs from that of the default.

use super::{BRIEF, BUILD, diagnose_override};
use crate::TEAM;

#[test]
fn table_for_item_list_suggests_array_of_tables() {
    let text = "[agent.menu]\ncode = 'X'";
    insta::assert_snapshot!(diagnose_override(TEAM, text, "wrong-type"), @"
    `agent.menu` must be an array, but is a table; it replaces all inherited values
    help: Write [[agent.menu]], with double brackets.
    ");
}

#[test]
fn table_for_string_list_is_reported() {
    let text = "[workflow.persistent_facts]\na = 'x'";
    insta::assert_snapshot!(diagnose_override(BRIEF, text, "wrong-type"), @r#"
    `workflow.persistent_facts` must be an array, but is a table; it replaces all inherited values
    help: Under [workflow], write persistent_facts = ["…", "…"].
    "#);
}

#[test]
fn string_for_table_is_reported() {
    let text = "agent = 'x'";
    insta::assert_snapshot!(diagnose_override(TEAM, text, "wrong-type"), @"
    `agent` must be a table, but is a string; it replaces all inherited values
    help: Change the value to a table.
    ");
}

#[test]
fn integer_in_string_list_is_reported() {
    let text = "agent.persistent_facts = [1]";
    insta::assert_snapshot!(diagnose_override(TEAM, text, "wrong-type"), @"
    `agent.persistent_facts` must be a string, but is an integer; BMad loads it without conversion
    help: Quote the value.
    ");
}

#[test]
fn list_for_string_halts_rendered_skill() {
    let text = "workflow.on_complete = ['Push.']";
    insta::assert_snapshot!(diagnose_override(BUILD, text, "wrong-type"), @"
    `workflow.on_complete` must be a string, but is an array; bmad-build halts
    help: Change the value to a string.
    ");
}
