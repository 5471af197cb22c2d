//! `conditional-reviewers`: every reviewer that an override leaves enabled has a `when` condition.
//!
//! The skill halts in a run that meets none of the conditions.

use crate::{
    bmad::{ItemSchema, NodeExt},
    document::Node,
    lint::{Checker, Diagnostic, LocatedValue, Rule},
    text::format_short_list,
};

/// Reports `array` if it inherits an unconditional reviewer, and `merged_items` has no enabled
/// unconditional reviewer.
pub fn check_reviewer_conditions(
    checker: &Checker,
    array: &LocatedValue,
    item_schema: &ItemSchema,
    merged_items: &[Node],
) -> Option<Diagnostic> {
    if !item_schema.requires_enabled_item {
        return None;
    }
    let always_runs = |item: &Node| !item_schema.is_disabled(item) && !is_conditional(item);
    let inherited_items = checker.get_inherited_value(&array.key)?.elements();
    if !inherited_items.iter().any(always_runs) || merged_items.iter().any(always_runs) {
        return None;
    }
    let enabled_items = merged_items.iter().filter(|item| !item_schema.is_disabled(item));
    let enabled_ids: Vec<String> =
        enabled_items.filter_map(Node::code).map(|id| format!("`{id}`")).collect();
    if enabled_ids.is_empty() {
        return None;
    }
    let message = format!(
        "every enabled reviewer in `{}` has a `when` condition ({}), so {} halts when none is met",
        array.key,
        format_short_list(enabled_ids),
        checker.target()
    );
    let help = "Enable a reviewer that has no `when`, or remove `when` from one.";
    Some(checker.create_diagnostic(Rule::ConditionalReviewers, array, message, help))
}

fn is_conditional(reviewer: &Node) -> bool {
    let condition = reviewer.get_str("when").unwrap_or_default().trim().trim_end_matches('.');
    !condition.is_empty() && !condition.eq_ignore_ascii_case("always")
}
