//! `unsupported-value`: a TOML value that has no JSON form.

use super::diagnose_override;
use crate::TEAM;

#[test]
fn date_suggests_quoting() {
    let text = "agent.principles = 2026-01-01";
    insta::assert_snapshot!(diagnose_override(TEAM, text, "unsupported-value"), @"
    JSON cannot represent 2026-01-01; BMad's resolver fails
    help: Quote the value.
    ");
}
