//! `incomplete-item`: an item is missing a required field, or has mutually exclusive fields.
//!
//! BMad replaces an inherited item as a whole, so an override must repeat every field. The fix
//! copies the missing fields from the replaced item, or renames a misspelled field.

use crate::{
    bmad::{ItemSchema, NodeExt},
    document::{Node, Table},
    lint::{Checker, Diagnostic, Fix, LocatedValue, Rule, relocation::create_typo_diagnostic},
    text::{find_typo_correction, format_list, is_blank},
};

pub struct IncompleteItem {
    pub diagnostic: Diagnostic,
    /// The member that is a typo of a missing field. It needs no second diagnostic.
    pub misspelled_name: Option<String>,
}

/// The fields that an item needs and does not have.
struct MissingFields<'a> {
    /// The missing fields that are each required.
    required: Vec<&'a String>,
    /// The fields of which exactly one is required. Empty if the item already has one of them.
    alternatives: &'a [String],
}

impl MissingFields<'_> {
    fn names(&self) -> impl Iterator<Item = &str> {
        self.required.iter().copied().chain(self.alternatives).map(String::as_str)
    }

    fn format_names(&self) -> String {
        let mut parts: Vec<String> = self.required.iter().map(|name| format!("`{name}`")).collect();
        if !self.alternatives.is_empty() {
            parts.push(format_list(
                self.alternatives.iter().map(|name| format!("a `{name}`")),
                "or",
            ));
        }
        format_list(parts, "and")
    }
}

/// Checks that `item` has the fields that `item_schema` requires. `replaced_item` is the inherited
/// item with the same key.
pub fn check_required_fields(
    checker: &Checker,
    item: &LocatedValue,
    item_schema: &ItemSchema,
    replaced_item: Option<&Node>,
) -> Option<IncompleteItem> {
    if item_schema.is_disabled(item.node) && item_schema.one_of.is_empty() {
        return None;
    }
    let present_alternatives: Vec<&String> =
        item_schema.one_of.iter().filter(|name| has_value(item.node, name)).collect();
    if present_alternatives.len() > 1 {
        let names = format_list(present_alternatives.iter().map(|name| format!("`{name}`")), "and");
        let message = format!("`{}` has both {names}, but BMad expects exactly one", item.key);
        let diagnostic =
            checker.create_diagnostic(Rule::IncompleteItem, item, message, "Remove one of them.");
        return Some(IncompleteItem { diagnostic, misspelled_name: None });
    }
    let mut required: Vec<&String> = item_schema.required_fields.iter().collect();
    if item.node.code().is_some() && checker.schema().defaults.get_by_key(&item.key).is_some() {
        required.extend(&item_schema.required_to_replace);
    }
    required.retain(|name| !has_value(item.node, name));
    let alternatives = if present_alternatives.is_empty() { &item_schema.one_of[..] } else { &[] };
    if required.is_empty() && alternatives.is_empty() {
        return None;
    }
    let missing = MissingFields { required, alternatives };
    Some(diagnose_missing_fields(checker, item, item_schema, replaced_item, &missing))
}

fn diagnose_missing_fields(
    checker: &Checker,
    item: &LocatedValue,
    item_schema: &ItemSchema,
    replaced_item: Option<&Node>,
    missing: &MissingFields,
) -> IncompleteItem {
    let mut message = format!("`{}` is missing {}", item.key, missing.format_names());
    if checker.schema().is_rendered {
        message += &format!("; {} halts", checker.target());
    } else if replaced_item.is_some() {
        message += "; BMad replaces the whole inherited item";
    }
    for member in item.members() {
        let name = member.key.name();
        if item_schema.get_field(name).is_none()
            && let Some(correct_name) = find_typo_correction(name, missing.names())
        {
            let diagnostic = create_typo_diagnostic(
                checker,
                Rule::IncompleteItem,
                &member,
                message,
                correct_name,
            );
            return IncompleteItem { diagnostic, misspelled_name: Some(name.to_owned()) };
        }
    }

    let mut copied_fields = Table::default();
    for (name, value) in replaced_item.into_iter().flat_map(Node::members) {
        let is_excluded_alternative =
            missing.alternatives.is_empty() && item_schema.one_of.contains(name);
        if item.node.get(name).is_none() && !is_excluded_alternative {
            copied_fields.insert(name.clone(), value.clone());
        }
    }
    let (help, fix) = if missing.names().any(|name| copied_fields.contains_key(name)) {
        (
            "Copy the missing fields from the inherited item.",
            Some(Fix::AddFields(copied_fields.into())),
        )
    } else {
        ("Add the missing fields.", None)
    };
    let diagnostic = checker.create_diagnostic(Rule::IncompleteItem, item, message, help);
    IncompleteItem { diagnostic: diagnostic.with_fix(fix), misspelled_name: None }
}

/// Returns whether `item` has the field `name`, with a value other than a blank string.
fn has_value(item: &Node, name: &str) -> bool {
    item.get(name).is_some_and(|value| !value.as_str().is_some_and(is_blank))
}
