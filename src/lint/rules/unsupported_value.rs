//! `unsupported-value`: a value is a date, a time, `inf` or `nan`.
//!
//! BMad's resolver prints JSON, which cannot represent these. The fix quotes the value.

use crate::{
    document::ValueType,
    lint::{Checker, Diagnostic, LocatedValue, Rule},
};

/// Reports `value`, or each of its descendants, that JSON cannot represent.
pub fn check_json_compatible(checker: &Checker, value: &LocatedValue) -> Vec<Diagnostic> {
    let node = value.node;
    if node.is_json_compatible() {
        return value.children().flat_map(|child| check_json_compatible(checker, &child)).collect();
    }
    let consequence =
        if node.value_type() == ValueType::Datetime { "fails" } else { "prints invalid JSON" };
    let message = format!("JSON cannot represent {node}; BMad's resolver {consequence}");
    let diagnostic =
        checker.create_diagnostic(Rule::UnsupportedValue, value, message, "Quote the value.");
    vec![diagnostic.with_fix(checker.create_quoting_fix(node))]
}
