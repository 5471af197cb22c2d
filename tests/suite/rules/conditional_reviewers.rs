//! `conditional-reviewers`: no reviewer runs unconditionally.

use super::{BUILD, assert_no_problems, assert_unfixable};
use crate::support::Sandbox;

#[test]
fn only_conditional_reviewers_are_reported() {
    let text = "workflow.review_layers = [\n{ id = 'correctness', instruction = '' },\n{ id = 'style', instruction = 'Look.', when = 'On Fridays.' },\n]";
    assert_unfixable(&Sandbox::with_overrides(&[(BUILD, text)]), "conditional-reviewers");
    assert_no_problems(&Sandbox::with_overrides(&[(BUILD, &text.replace("On Fridays", "Always"))]));
    assert_no_problems(&Sandbox::with_overrides(&[(BUILD, &text.replace("''", "'Look.'"))]));
}
