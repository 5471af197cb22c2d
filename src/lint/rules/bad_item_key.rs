//! `bad-item-key`: the `code` or `id` of an item is missing, empty or not a string.
//!
//! BMad then fails, or appends every item of the array instead of merging by key. The fix quotes a
//! number, or renames a misspelled key.

use crate::{
    bmad::NodeExt,
    document::ValueType,
    lint::{
        Checker, Diagnostic, LocatedValue, Rule, relocation::create_typo_diagnostic,
        rules::unsupported_value::check_json_compatible,
    },
    text::find_typo_correction,
};

const INVALID_KEY_HELP: &str = "Use a quoted name.";

/// Reports an `item` whose `key_field` is known to be missing or invalid.
pub fn diagnose_item_key(
    checker: &Checker,
    item: &LocatedValue,
    key_field: &str,
) -> Vec<Diagnostic> {
    let Some(key_value) = item.get_member(key_field) else {
        return vec![diagnose_missing_key(checker, item, key_field)];
    };
    let unsupported = check_json_compatible(checker, &key_value);
    if !unsupported.is_empty() {
        return unsupported;
    }
    let consequence = if checker.project.install.release().has_lenient_resolver() {
        "BMad 6.11 and later reject it".to_owned()
    } else {
        checker.describe_resolver_failure()
    };
    let message = format!(
        "an item's `{key_field}` must be a non-empty string, but is {}; {consequence}",
        key_value.node
    );
    let mut diagnostic =
        checker.create_diagnostic(Rule::BadItemKey, &key_value, message, INVALID_KEY_HELP);
    if matches!(key_value.node.value_type(), ValueType::Integer | ValueType::Float) {
        diagnostic.fix = Some(checker.create_quoting_fix(key_value.node));
    }
    vec![diagnostic]
}

/// Checks an `array` of the defaults, which BMad merges by key only if every item has the same key
/// field.
pub fn check_consistent_keys(checker: &Checker, array: &LocatedValue) -> Vec<Diagnostic> {
    let is_used = |name: &&str| array.node.elements().iter().any(|item| item.get(name).is_some());
    let Some(key_field) = ["code", "id"].into_iter().find(is_used) else { return Vec::new() };
    array
        .entries()
        .filter(|item| item.node.get(key_field).is_none())
        .map(|item| diagnose_missing_key(checker, &item, key_field))
        .collect()
}

/// Reports a key that makes the merge of this layer fail, even in an array that the schema does not
/// declare as keyed. The key may be in a lower layer.
pub fn check_merge_succeeds(checker: &Checker) -> Option<Diagnostic> {
    let key_node = checker.stack.find_invalid_item_key(checker.layer)?;
    if checker.project.install.release().has_lenient_resolver() {
        return None;
    }
    let message = format!(
        "an item's key must be a non-empty string, but is {key_node}; {}",
        checker.describe_resolver_failure()
    );
    let file = checker.stack.file(key_node.layer());
    Some(
        Diagnostic::new(Rule::BadItemKey, file, message, INVALID_KEY_HELP)
            .with_span(key_node.span.clone()),
    )
}

fn diagnose_missing_key(checker: &Checker, item: &LocatedValue, key_field: &str) -> Diagnostic {
    let consequence = if checker.schema().is_rendered {
        checker.describe_resolver_failure()
    } else {
        "BMad stops merging this array by key, and appends every item".to_owned()
    };
    let array_key = &item.parent().unwrap_or(item).key;
    let message = format!("this item of `{array_key}` has no `{key_field}`; {consequence}");
    let misspelled = item
        .members()
        .find(|member| find_typo_correction(member.key.name(), [key_field]).is_some());
    if let Some(member) = misspelled {
        return create_typo_diagnostic(checker, Rule::BadItemKey, &member, message, key_field);
    }
    checker.create_diagnostic(Rule::BadItemKey, item, message, format!("Add {key_field} = \"…\"."))
}
