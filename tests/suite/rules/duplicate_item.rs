//! `duplicate-item`: two items with equivalent keys.

use super::diagnose_override;
use crate::TEAM;

#[test]
fn code_differing_only_by_case_is_reported() {
    let text = "agent.menu = [{ code = 'br', description = 'x', prompt = 'x' }]";
    insta::assert_snapshot!(diagnose_override(TEAM, text, "duplicate-item"), @"
    `br` differs from the inherited `BR` only by case, so BMad lists both
    help: Write `BR` to replace that item.
    ");
}
