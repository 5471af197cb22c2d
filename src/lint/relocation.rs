//! Decides whether a fix may move a value to the key that was probably intended.

use super::{
    checker::Checker,
    diagnostic::{Diagnostic, Fix},
    located_value::LocatedValue,
    rule::Rule,
};
use crate::{
    bmad::{MODULES, NodeExt, SKILL_TABLES, SchemaNode, diff_values, merge_values},
    document::{KeyPath, Node, ValueType},
    text::{is_blank, is_certain_typo, truncate_pair, truncate_text},
};

/// The key to which a value probably belongs.
pub(super) struct Destination {
    pub key: KeyPath,
    /// Whether `key` is the only plausible destination of the value.
    is_certain: bool,
}

impl Destination {
    /// Returns the destination `correct_name` in the table of `value`, whose name is a typo.
    pub fn from_typo(value: &LocatedValue, correct_name: &str) -> Self {
        Self {
            key: value.key.parent().join(correct_name),
            is_certain: is_certain_typo(value.key.name(), correct_name),
        }
    }

    /// Like [`Self::from_typo`], for the header of `table`. The destination is also certain if it
    /// is a top-level table that declares every member of `table`.
    pub fn from_header_typo(checker: &Checker, table: &LocatedValue, correct_name: &str) -> Self {
        let mut destination = Self::from_typo(table, correct_name);
        let is_declared =
            |name: &str| checker.schema().look_up(&destination.key.join(name)).is_known();
        if table.key.len() == 1
            && SKILL_TABLES.contains(&correct_name)
            && table.node.members().all(|(name, _)| is_declared(name))
        {
            destination.is_certain = true;
        }
        destination
    }

    /// Returns the declared field `key` as the destination of `value`.
    pub fn from_declared_key(checker: &Checker, value: &LocatedValue, key: &KeyPath) -> Self {
        Self { key: key.clone(), is_certain: is_header_mistake(checker, value, key) }
    }
}

/// Offers to move `value` to `destination`, as the fix of `diagnostic`. If the move would lose a
/// value, this appends the reason to the help instead.
pub(super) fn add_move_fix(
    checker: &Checker,
    mut diagnostic: Diagnostic,
    value: &LocatedValue,
    destination: Destination,
) -> Diagnostic {
    match describe_move_conflict(checker, value, &destination) {
        Some(conflict) => diagnostic.help.text += &format!(" {conflict}"),
        None => diagnostic.fix = Some(Fix::MoveValue(destination.key)),
    }
    diagnostic
}

/// Creates a diagnostic of `rule` that offers to rename the key of `value` to `correct_name`.
pub(super) fn create_typo_diagnostic(
    checker: &Checker,
    rule: Rule,
    value: &LocatedValue,
    message: String,
    correct_name: &str,
) -> Diagnostic {
    let help = format!("Did you mean `{correct_name}`?");
    let diagnostic = checker.create_diagnostic(rule, value, message, help);
    add_move_fix(checker, diagnostic, value, Destination::from_typo(value, correct_name))
}

/// Returns whether only a missing or wrong header can explain why `value` is in its table, and not
/// at `declared_key`.
fn is_header_mistake(checker: &Checker, value: &LocatedValue, declared_key: &KeyPath) -> bool {
    let Some(table) = value.parent() else { return true };
    if table.is_array_entry() {
        return is_after_last_item(checker, table, value.key.name());
    }
    let schema = checker.schema();
    let is_declared_table = matches!(schema.look_up(&table.key), SchemaNode::Table);
    match &table.key[..] {
        [] => true,
        [name] if !schema.is_config() && SKILL_TABLES.contains(&name.as_str()) => true,
        // A module's setting may intentionally differ from that of another module or of the core.
        [modules, _] if schema.is_config() && modules == MODULES => {
            is_declared_table
                && declared_key[0] != MODULES
                && schema.list_member_names(&table.key[..1]).len() == 1
        }
        _ => is_declared_table,
    }
}

/// Returns whether the member `name` was appended below the last `[[header]]` of an array: `item`
/// is the last entry, and no declared field of an item follows `name`.
fn is_after_last_item(checker: &Checker, item: &LocatedValue, name: &str) -> bool {
    let last_entry = item.parent().and_then(|array| array.node.elements().last());
    if !last_entry.is_some_and(|last| std::ptr::eq(last, item.node)) || item.node.is_inline() {
        return false;
    }
    let item_fields = checker.schema().list_member_names(&item.key);
    let names = item.node.members().map(|(member_name, _)| member_name.as_str());
    names.skip_while(|other| *other != name).all(|later| !item_fields.contains(&later))
}

/// Explains why `value` must not be moved to `destination`: the move would overwrite a local value,
/// or `destination` is uncertain and the move would override a value that BMad loads. Returns `None`
/// if the move is safe.
fn describe_move_conflict(
    checker: &Checker,
    value: &LocatedValue,
    destination: &Destination,
) -> Option<String> {
    let common_table = value.parent().filter(|table| *table.key == destination.key.parent());
    let existing = match common_table {
        Some(table) => table.node.get(destination.key.name()),
        None => checker.stack.get_local(checker.layer, &destination.key),
    };
    if let Some(existing) = existing {
        let is_mergeable = existing.value_type() == value.node.value_type() && !existing.is_empty();
        if existing != value.node && !is_mergeable {
            let [existing_text, moved_text] = truncate_pair(existing, value.node);
            return Some(format!(
                "`{}` is already {existing_text}, and this value is {moved_text}. Keep only one.",
                destination.key
            ));
        }
    }
    // BMad replaces an item as a whole, so a field of an item never overrides an inherited value.
    if destination.is_certain || common_table.is_some_and(LocatedValue::is_array_entry) {
        return None;
    }
    let hidden = find_overridden_value(checker, value.node, &destination.key)?;
    Some(format!(
        "That would replace {}, so it is not fixed automatically.",
        truncate_text(&hidden.to_string())
    ))
}

/// Returns a non-empty value that BMad loads now, and would no longer load with `value` at `key`.
fn find_overridden_value(checker: &Checker, value: &Node, key: &KeyPath) -> Option<Node> {
    let loaded = checker.merged().get_by_key(key)?;
    let is_hook =
        checker.schema().look_up(key).field().is_some_and(|field| field.is_string_or_list);
    // Entries without a code are appended. The fix for `wrong-type` then wraps a string in an
    // array.
    if loaded.value_type() == ValueType::Array
        && !is_hook
        && value.elements().iter().all(|entry| entry.code().is_none())
    {
        return None;
    }
    let mut merged = loaded.clone();
    merge_values(&mut merged, value);
    let mut removed = diff_values(loaded, &merged).into_iter().flat_map(|diff| diff.removed);
    removed.find(|node| !node.as_str().is_some_and(is_blank) && *node != Vec::new().into())
}
