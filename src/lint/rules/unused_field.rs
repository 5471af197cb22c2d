//! `unused-field`: an override sets a field that the skill declares but never uses.
//!
//! The value has no effect. A blank value and the default value are not reported.

use crate::{
    analysis::is_field_unused,
    bmad::NodeExt,
    document::ValueType,
    lint::{Checker, Diagnostic, LocatedValue, Rule},
    text::is_blank,
};

pub fn check_field_used(checker: &Checker, value: &LocatedValue) -> Option<Diagnostic> {
    let node = value.node;
    let is_empty = node.as_str().is_some_and(is_blank)
        || (node.value_type() == ValueType::Array && node.is_empty());
    if is_empty
        || checker.schema().defaults.get_by_key(&value.key) == Some(node)
        || !is_field_unused(checker.project, checker.stack, &value.key)
    {
        return None;
    }
    let message = format!(
        "{} declares `{}` but never uses it, so the value has no effect",
        checker.target(),
        value.key
    );
    let help = "Remove it, and add a fact or a step with the same instruction instead.";
    Some(checker.create_diagnostic(Rule::UnusedField, value, message, help))
}
