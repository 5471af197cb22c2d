//! Converts legacy menu items to `[[agent.menu]]` items.

use std::collections::{HashMap, HashSet};

use super::{
    convert::Converter,
    menu_action::convert_action,
    trigger::{Trigger, flatten_trigger, split_shortcut_prefix},
};
use crate::{
    bmad::{Layer, NodeExt, OverrideLayer},
    document::{Node, Yaml, YamlValue},
};

/// Returns the items of the legacy `menu` that the destination agent does not have yet. `key` is
/// the YAML key of `menu`, at which a type error is reported.
pub(super) fn convert_menu(converter: &mut Converter, key: &Yaml, menu: &Yaml) -> Vec<Node> {
    if !matches!(menu.data, YamlValue::Sequence(_)) {
        converter.report_wrong_type(key, "menu", "a list");
    }
    let stack = converter.stack.clone();
    let existing_items = stack.get_entries(converter.layer, "menu");
    // The user layer's codes are reserved too, because a user item would override a new team item.
    let user_items = stack.get_entries(OverrideLayer::User, "menu");
    let mut codes =
        CodeAllocator::new(existing_items.iter().chain(user_items).filter_map(Node::code));

    // A full agent file repeats the shipped items, possibly with their older descriptions.
    let ignores_description = converter.is_full_agent;
    let get_identity = |description: &str, action: &str| {
        let description = if ignores_description { "" } else { description };
        (description.to_owned(), action.to_owned())
    };
    let mut identities = HashSet::new();
    let mut override_codes_by_description = HashMap::new();
    for item in existing_items {
        let Some(description) = item.get_str("description") else { continue };
        if let Some(action) = item.get_str("skill").or(item.get_str("prompt")) {
            identities.insert(get_identity(description, action));
        }
        if item.layer() != Layer::Default
            && let Some(code) = item.code()
        {
            override_codes_by_description.insert(description, code);
        }
    }

    let mut new_items = Vec::new();
    for item in menu.elements().iter().filter(|item| !item.is_blank()).flat_map(expand_multi_item) {
        let Some(trigger_text) = item.get_text("trigger") else {
            converter.report_wrong_type(
                &item,
                "menu",
                "a list of items that each have a `trigger`",
            );
            continue;
        };
        let Some(action) = convert_action(converter, &item, trigger_text) else { continue };
        let trigger = Trigger::parse(trigger_text);
        let label = item.get_text("description").or(item.get_text("input")).unwrap_or(trigger.name);
        let (label_shortcut, description) = split_shortcut_prefix(label);
        let description = if description.is_empty() { trigger.name } else { description };
        if !identities.insert(get_identity(description, action.value())) {
            continue;
        }
        if let Some(code) = override_codes_by_description.get(description) {
            let reason = format!(
                "conflict: menu item {code} is also \"{description}\", but has a different action"
            );
            converter.report_skipped(&item, reason);
            continue;
        }
        let code = match trigger.shortcut.or(label_shortcut) {
            Some(shortcut) => codes.allocate_code(shortcut),
            None => codes.allocate_code(&trigger.compute_initials()),
        };
        let fields =
            [("code", &*code), ("description", description), (action.field_name(), action.value())];
        new_items.push(fields.into_iter().collect());
    }
    new_items
}

/// Reports each of `prompts` that no menu item uses. `key` is the YAML key of `prompts`.
pub(super) fn report_unused_prompts(converter: &mut Converter, key: &Yaml, prompts: &Yaml) {
    if !matches!(prompts.data, YamlValue::Sequence(_)) {
        converter.report_wrong_type(key, "prompts", "a list");
    }
    let menu = converter.body.get("menu").map_or(&[][..], Yaml::elements);
    let items: Vec<Yaml> = menu.iter().flat_map(expand_multi_item).collect();
    let used_ids: HashSet<&str> =
        items.iter().filter_map(|item| item.get_text("action")?.strip_prefix('#')).collect();
    for prompt in prompts.elements().iter().filter(|prompt| !prompt.is_blank()) {
        match prompt.get_text("id") {
            Some(id) if used_ids.contains(id) => {}
            Some(id) => converter.report_skipped(
                prompt,
                format!("cannot migrate the prompt `{id}`: no menu item uses it"),
            ),
            None => converter.report_wrong_type(
                prompt,
                "prompts",
                "a list of prompts that each have an `id`",
            ),
        }
    }
}

/// Returns one item for each trigger of a multi item. Any other `item` is returned unchanged.
fn expand_multi_item(item: &Yaml) -> Vec<Yaml> {
    match item.get("triggers") {
        Some(triggers) => triggers.elements().iter().map(flatten_trigger).collect(),
        None => vec![item.clone()],
    }
}

/// Assigns unique codes to new menu items.
struct CodeAllocator {
    used_codes: HashSet<String>,
    /// The last numeric suffix that was tried for each preferred code.
    last_suffixes: HashMap<String, usize>,
}

impl CodeAllocator {
    fn new<'a>(existing_codes: impl Iterator<Item = &'a str>) -> Self {
        Self {
            used_codes: existing_codes.map(str::to_uppercase).collect(),
            last_suffixes: HashMap::new(),
        }
    }

    /// Reserves and returns `preferred_code`, with a numeric suffix if it is empty or already used.
    fn allocate_code(&mut self, preferred_code: &str) -> String {
        let suffix = self.last_suffixes.entry(preferred_code.to_owned()).or_insert(1);
        let mut code = preferred_code.to_owned();
        while code.is_empty() || !self.used_codes.insert(code.clone()) {
            *suffix += 1;
            code = format!("{preferred_code}{suffix}");
        }
        code
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allocate_code_appends_suffix_to_used_code() {
        let mut codes = CodeAllocator::new(["cp", "CP3"].into_iter());
        for (preferred, expected) in [("DS", "DS"), ("CP", "CP2"), ("CP", "CP4"), ("", "2")] {
            assert_eq!(codes.allocate_code(preferred), expected);
        }
    }
}
