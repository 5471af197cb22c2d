//! `misplaced-field`: a known key in the wrong table.

use super::{CONFIG, assert_fixable, diagnose_override};
use crate::{TEAM, support::Sandbox};

#[test]
fn core_setting_in_module_table_is_reported() {
    let text = "modules.bmm.project_name = 'x'";
    insta::assert_snapshot!(diagnose_override(CONFIG, text, "misplaced-field"), @"
    `project_name` is under [modules.bmm], but BMad reads it only as `core.project_name`
    help: Move it under [core].
    ");
}

#[test]
fn misspelled_table_header_is_one_fixable_problem() {
    let text = "[Agent]\nicon = 'i'\nrole = 'r'\n\n[[Agent.menu]]\ncode = 'X'\ndescription = 'd'\nprompt = 'p'\n";
    let sandbox = Sandbox::with_overrides(&[(TEAM, text)]);
    assert_fixable(&sandbox, "misplaced-field");
    assert_eq!(sandbox.read_override(TEAM), text.replace("Agent", "agent"));
}
