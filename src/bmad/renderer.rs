//! Predicts from the merged values whether BMad's `render_skill.py` halts, and why.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use indexmap::IndexSet;

use super::{
    Choices, Layer, LayerStack, Layout, METADATA, NodeExt, PROJECT_ROOT, SkillText, TargetSchema,
};
use crate::{
    document::{KeyPath, Node, ValueType},
    text::{format_short_list, is_blank},
};

/// Groups the keys of the scalar settings in `config` by their last segment, which is how the
/// renderer resolves `{{.name}}`. A name with more than one key is ambiguous.
pub fn group_settings_by_name(
    config: &Node,
    layout: &Layout,
) -> HashMap<String, IndexSet<KeyPath>> {
    let mut keys_by_name: HashMap<String, IndexSet<KeyPath>> = HashMap::new();
    for (key, value) in config.list_leaves(&KeyPath::default()) {
        if value.value_type() != ValueType::Array {
            keys_by_name.entry(key.name().to_owned()).or_default().insert(key);
        }
    }
    // The Jinja renderer accepts a name whose settings all have the same value.
    if layout.is_templated {
        for keys in keys_by_name.values_mut() {
            if keys.iter().all(|key| config.get_by_key(key) == config.get_by_key(&keys[0])) {
                keys.truncate(1);
            }
        }
    }
    keys_by_name
}

/// Returns a message that lists the tables of `keys`, which all have the same last segment.
pub fn describe_ambiguity(keys: &IndexSet<KeyPath>) -> String {
    let tables = format_short_list(keys.iter().map(|key| format!("[{}]", key.parent())));
    format!("`{}` is defined in {tables}", keys[0].name())
}

/// Returns the reason that the renderer rejects the setting `value`, and a hint. The caller
/// prefixes the reason with the setting's key.
pub fn find_setting_problem(value: &Node) -> Option<(&'static str, &'static str)> {
    let Some(text) = value.as_str().filter(|text| !is_blank(text)) else {
        return Some(("is blank or not a string", "Set it to a non-blank string, or remove it."));
    };
    let is_absolute = text.starts_with(PROJECT_ROOT) || Path::new(text).is_absolute();
    if text.contains(PROJECT_ROOT) && !is_absolute {
        let hint = "Start the path with {project-root}.";
        return Some(("contains {project-root} but is a relative path", hint));
    }
    None
}

/// Returns whether the renderer rejects `value` of the field `key` for being a blank string. A
/// blank string is rejected if `default` is not blank, except for the fields in `may_be_blank`.
pub fn is_invalid_blank(key: &KeyPath, value: &Node, default: &Node) -> bool {
    value.as_str().is_some_and(is_blank)
        && !default.as_str().is_some_and(is_blank)
        && !METADATA.may_be_blank.iter().any(|name| name == key.name())
}

/// Returns the settings of `config` that the renderer substitutes into `skill_text`, or the reason
/// that the renderer halts on a setting.
pub fn look_up_settings<'a>(
    skill_text: &SkillText,
    config: &'a Node,
    layout: &Layout,
) -> Result<Vec<(KeyPath, &'a Node)>, String> {
    let keys_by_name = group_settings_by_name(config, layout);
    let mut settings = Vec::new();
    for mut key in skill_text.list_rendered_settings() {
        if key.len() == 1
            && let Some(keys) = keys_by_name.get(key.name())
        {
            if keys.len() > 1 {
                return Err(describe_ambiguity(keys));
            }
            key = keys[0].clone();
        }
        let value = config.get_by_key(&key);
        // A Jinja template may test whether a setting exists, or iterate over a table.
        if layout.is_templated && value.and_then(Node::as_str).is_none() {
            continue;
        }
        let value = value.ok_or_else(|| format!("`config` has no setting `{key}`"))?;
        if let Some((problem, _)) = find_setting_problem(value) {
            return Err(format!("`{key}` {problem}"));
        }
        settings.push((key, value));
    }
    Ok(settings)
}

/// Returns the reason that the renderer halts on a field of `stack`, merged through `layer`.
pub fn find_field_halt_reason(
    skill_text: &SkillText,
    stack: &LayerStack,
    layer: Layer,
) -> Option<String> {
    let (schema, merged) = (&stack.schema, stack.merged_through(layer));
    if schema.halts_on_undeclared() {
        for (key, _) in merged.list_leaves(&KeyPath::default()) {
            if schema.defaults.get_by_key(&key).is_none() {
                return Some(format!("the skill does not declare `{key}`"));
            }
        }
    }
    for key in skill_text.list_rendered_fields() {
        if let Some((default, value)) =
            schema.defaults.get_by_key(&key).zip(merged.get_by_key(&key))
        {
            if let Some(problem) = find_field_problem(schema, &key, default, value) {
                return Some(format!("`{key}` {problem}"));
            }
        } else if !schema.layout.is_templated {
            return Some(format!("the field `{key}` is missing"));
        }
    }
    None
}

/// Returns the reason that the renderer rejects `value` of the field `key`. The caller prefixes the
/// reason with `key`.
fn find_field_problem(
    schema: &TargetSchema,
    key: &KeyPath,
    default: &Node,
    value: &Node,
) -> Option<&'static str> {
    let field = schema.look_up(key).field();
    if let Some(Choices::OneOf(choices)) = field.and_then(|field| field.choices.as_ref())
        && !choices.iter().any(|choice| value.as_str() == Some(choice))
    {
        return Some("is not one of the allowed values");
    }
    let is_templated = schema.layout.is_templated;
    match (default.value_type(), value.value_type()) {
        (ValueType::String, ValueType::String) => {
            is_invalid_blank(key, value, default).then_some("is blank")
        }
        (ValueType::Array, ValueType::Array) => {
            match field.and_then(|field| field.item_schema.as_ref()) {
                Some(item_schema) if item_schema.requires_enabled_item || !is_templated => {
                    find_reviewer_problem(value.elements())
                }
                Some(_) => None,
                None if value.elements().iter().all(is_non_blank_string) => None,
                None => Some("has an entry that is blank or not a string"),
            }
        }
        (expected, found) if expected == found && is_templated => None,
        _ => Some("has the wrong type"),
    }
}

fn is_non_blank_string(node: &Node) -> bool {
    node.as_str().is_some_and(|text| !is_blank(text))
}

/// Returns the reason that the renderer rejects the items `reviewers`. The caller prefixes the
/// reason with the array's key.
fn find_reviewer_problem(reviewers: &[Node]) -> Option<&'static str> {
    let mut ids = HashSet::new();
    for reviewer in reviewers {
        let has_id = reviewer.get("id").is_some_and(is_non_blank_string);
        if !has_id || reviewer.get_str("instruction").is_none() {
            return Some("has an item without an `id` or an `instruction`");
        }
        let mut optional_values = ["name", "when"].iter().filter_map(|name| reviewer.get(name));
        if !optional_values.all(is_non_blank_string) {
            return Some("has an item with a blank `name` or `when`");
        }
        if !ids.insert(reviewer.get_str("id")) {
            return Some("has two items with the same `id`");
        }
    }
    None
}

/// Returns a message if, in the values merged through `layer`, a reviewer array that is in use has
/// no enabled item. The renderer then succeeds, but its output tells the model to halt.
pub fn describe_disabled_reviewers(stack: &LayerStack, layer: Layer) -> Option<String> {
    for (key, field) in &stack.schema.fields {
        if let Some(item_schema) = &field.item_schema
            && stack.find_excluding_review_mode(layer, key).is_none()
            && let Some(array) = stack.merged_through(layer).get_by_key(key)
            && item_schema.lacks_enabled_item(array.elements())
        {
            return Some(format!("every item of `{key}` is disabled"));
        }
    }
    None
}
