//! Parses the triggers and shortcuts of legacy menu items.

use crate::document::{Yaml, YamlValue};

/// A trigger, which is written as `<name>` or as `<shortcut> or fuzzy match on <name>`.
pub(super) struct Trigger<'a> {
    pub shortcut: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> Trigger<'a> {
    pub fn parse(text: &'a str) -> Self {
        match text.split_once(" or fuzzy match on ") {
            Some((shortcut, name)) if is_shortcut(shortcut) => {
                Self { shortcut: Some(shortcut), name }
            }
            _ => Self { shortcut: None, name: text },
        }
    }

    /// Returns the upper-case initials of the first two words in `name`.
    pub fn compute_initials(&self) -> String {
        let words = self.name.split(|c: char| !c.is_alphanumeric());
        words.filter_map(|word| word.chars().next()).take(2).flat_map(char::to_uppercase).collect()
    }
}

/// Whether `text` consists of one to three upper-case ASCII letters.
fn is_shortcut(text: &str) -> bool {
    (1..=3).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_uppercase())
}

/// Splits `description` into the shortcut in its leading `[XX]`, if any, and the remaining text.
pub(super) fn split_shortcut_prefix(description: &str) -> (Option<&str>, &str) {
    match description.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((shortcut, rest)) if is_shortcut(shortcut) => (Some(shortcut), rest.trim()),
        _ => (None, description),
    }
}

/// Returns the name and the fields of a multi item's `trigger`, if it uses the older nested syntax:
/// `name: {…}` or `name: [{…}, {…}]`.
pub(super) fn parse_nested_trigger(trigger: &Yaml) -> Option<(&Yaml, &Yaml)> {
    let [(name, fields)] = trigger.pairs() else { return None };
    match fields.data {
        YamlValue::Sequence(_) | YamlValue::Mapping(_) => Some((name, fields)),
        _ => None,
    }
}

/// Converts a multi item's `trigger` from the nested syntax to one mapping with a `trigger` key.
pub(super) fn flatten_trigger(trigger: &Yaml) -> Yaml {
    let Some((name, fields)) = parse_nested_trigger(trigger) else { return trigger.clone() };
    let trigger_key = Yaml { data: YamlValue::String("trigger".to_owned()), ..name.clone() };
    let mut pairs = vec![(trigger_key, name.clone())];
    pairs.extend_from_slice(fields.pairs());
    pairs.extend(fields.elements().iter().flat_map(Yaml::pairs).cloned());
    Yaml { data: YamlValue::Mapping(pairs), ..name.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trigger_has_optional_shortcut() {
        for (text, expected_shortcut, expected_initials) in [
            ("create-prd", None, "CP"),
            ("PR or fuzzy match on create-prd-draft", Some("PR"), "CP"),
            ("LONG or fuzzy match on chat", None, "LO"),
        ] {
            let trigger = Trigger::parse(text);
            assert_eq!(trigger.shortcut, expected_shortcut, "{text}");
            assert_eq!(trigger.compute_initials(), expected_initials, "{text}");
        }
    }
}
