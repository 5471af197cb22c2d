//! `unknown-field`: the target does not declare a key, and no skill or value refers to the key.
//!
//! BMad merges the value without an error, but no skill reads it. The fix renames the key if it is
//! a typo of one field, or the old name of a field.

use crate::{
    error::{Hint, SuggestedAction},
    lint::{
        Checker, Diagnostic, LocatedValue, Rule,
        relocation::{Destination, add_move_fix},
    },
    text::{find_nearest_name, find_typo_correction},
};

/// The number of members of a table that are searched for a second typo of the same field. The
/// limit keeps the rule linear in the size of the table.
const MAX_COMPARED_MEMBERS: usize = 100;

/// Reports `value` if its field was renamed or removed in the installed release.
pub fn check_outdated_name(checker: &Checker, value: &LocatedValue) -> Option<Diagnostic> {
    let schema = checker.schema();
    if let Some(new_key) = schema.find_renamed_field(value.key.name()) {
        let help = Hint::from(format!("It was renamed to `{}`.", new_key.name()))
            .with_action(SuggestedAction::Migrate);
        let diagnostic = diagnose_unknown_field(checker, value, help);
        let destination = Destination::from_declared_key(checker, value, new_key);
        return Some(add_move_fix(checker, diagnostic, value, destination));
    }
    if !schema.is_obsolete(&value.key) {
        return None;
    }
    let message =
        format!("this release no longer reads `{}`, so the value has no effect", value.key);
    let help = "Remove it, and add a fact with the same content instead.";
    Some(checker.create_diagnostic(Rule::UnknownField, value, message, help))
}

/// Reports the undeclared `value`, unless it is an empty table. `sibling_names` are the names that
/// the schema declares in the same table.
pub fn check_unknown_name(
    checker: &Checker,
    value: &LocatedValue,
    sibling_names: &[&str],
) -> Option<Diagnostic> {
    if value.is_table() && value.node.is_empty() {
        return None;
    }
    let (schema, name) = (checker.schema(), value.key.name());
    let correction = find_typo_correction(name, sibling_names.iter().copied());
    let help = match correction.or_else(|| find_nearest_name(name, sibling_names.iter().copied())) {
        Some(suggestion) => format!("Did you mean `{suggestion}`?"),
        None if schema.is_rendered || schema.is_config() => "Remove it.".to_owned(),
        None => format!("Remove it, or refer to it as {{{}}} in a fact or a step.", value.key),
    };
    let diagnostic = diagnose_unknown_field(checker, value, help.into());
    if let Some(correct_name) = correction
        && !has_competing_typo(value, correct_name, sibling_names)
    {
        let destination = Destination::from_typo(value, correct_name);
        return Some(add_move_fix(checker, diagnostic, value, destination));
    }
    Some(diagnostic)
}

/// Returns whether another undeclared key in the table of `value` is also a typo of `correct_name`.
fn has_competing_typo(value: &LocatedValue, correct_name: &str, sibling_names: &[&str]) -> bool {
    let Some(table) = value.parent() else { return false };
    table.node.members().take(MAX_COMPARED_MEMBERS).any(|(name, _)| {
        name != value.key.name()
            && !sibling_names.contains(&name.as_str())
            && find_typo_correction(name, [correct_name]).is_some()
    })
}

fn diagnose_unknown_field(checker: &Checker, value: &LocatedValue, help: Hint) -> Diagnostic {
    let message =
        format!("{} has no field `{}`, so the value has no effect", checker.target(), value.key);
    checker.create_diagnostic(Rule::UnknownField, value, message, help)
}
