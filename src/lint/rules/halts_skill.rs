//! `halts-skill`: a value makes a skill stop before it does any work.
//!
//! The causes are a blank value in a rendered skill, an invalid setting, an array whose items are
//! all disabled, and on BMad 7 an undeclared key. `unknown_choice` also reports under this id.

use crate::{
    bmad::{ItemSchema, NodeExt, find_setting_problem, is_invalid_blank},
    document::Node,
    lint::{Checker, Diagnostic, LocatedValue, Rule, Severity},
    text::{format_short_list, is_blank},
};

const BLANK_VALUE_HELP: &str = "Set a non-blank value, or remove the field.";

/// Reports a blank `value` in a field for which the renderer requires text.
pub fn check_blank_field(checker: &Checker, value: &LocatedValue) -> Option<Diagnostic> {
    if !checker.schema().is_rendered {
        return None;
    }
    let default = checker.schema().defaults.get_by_key(&value.key)?;
    if !is_invalid_blank(&value.key, value.node, default) {
        return None;
    }
    Some(diagnose_blank_value(checker, value, BLANK_VALUE_HELP))
}

/// Reports a blank `entry` in an array of a rendered skill.
pub fn check_blank_entry(checker: &Checker, entry: &LocatedValue) -> Option<Diagnostic> {
    if !checker.schema().is_rendered || !entry.node.as_str().is_some_and(is_blank) {
        return None;
    }
    Some(diagnose_blank_value(checker, entry, "Remove the entry."))
}

/// Reports the blank `value` of an item's field if the renderer rejects it. Items with a `code` may
/// have blank fields, and a blank `disabled_marker` field is valid, because it disables the item.
pub fn check_blank_item_field(
    checker: &Checker,
    value: &LocatedValue,
    item_schema: &ItemSchema,
) -> Option<Diagnostic> {
    let disables_item =
        item_schema.disabled_marker.as_ref().is_some_and(|marker| marker.field == value.key.name());
    if !checker.schema().is_rendered
        || item_schema.key_field.as_deref() == Some("code")
        || disables_item
    {
        return None;
    }
    Some(diagnose_blank_value(checker, value, BLANK_VALUE_HELP))
}

/// Reports a `setting` that a rendered skill looks up, and whose value the renderer rejects.
pub fn check_setting_value(checker: &Checker, setting: &LocatedValue) -> Option<Diagnostic> {
    let (problem, help) = find_setting_problem(setting.node)?;
    let skills = checker.find_rendered_readers(&setting.key)?;
    let message =
        format!("`{}` {problem}, so BMad cannot run {}", setting.key, format_short_list(skills));
    Some(checker.create_diagnostic(Rule::HaltsSkill, setting, message, help))
}

/// Reports an `array` that needs an enabled item, if all `merged_items` are disabled.
pub fn check_enabled_item(
    checker: &Checker,
    array: &LocatedValue,
    item_schema: &ItemSchema,
    merged_items: &[Node],
) -> Option<Diagnostic> {
    if !item_schema.lacks_enabled_item(merged_items) {
        return None;
    }
    let message =
        format!("every item of `{}` is disabled, so {} halts", array.key, checker.target());
    let help = "Keep one item enabled, or add a new item first.";
    Some(checker.create_diagnostic(Rule::HaltsSkill, array, message, help))
}

/// Turns the `diagnostics` of an undeclared key into errors, if the skill halts on such keys. Each
/// diagnostic keeps its help and its fix.
pub fn escalate_undeclared_key_diagnostics(checker: &Checker, diagnostics: &mut [Diagnostic]) {
    if !checker.schema().halts_on_undeclared() {
        return;
    }
    for diagnostic in diagnostics.iter_mut().filter(|diagnostic| !diagnostic.is_error()) {
        diagnostic.rule = Rule::HaltsSkill;
        diagnostic.severity = Severity::Error;
        diagnostic.message =
            format!("{} halts on the undeclared key `{}`", checker.target(), diagnostic.key);
    }
}

fn diagnose_blank_value(checker: &Checker, value: &LocatedValue, help: &str) -> Diagnostic {
    let message = format!("{} halts on a blank value in `{}`", checker.target(), value.key);
    checker.create_diagnostic(Rule::HaltsSkill, value, message, help)
}
