//! Validates a legacy `*.agent.yaml` against its schema.

use std::{collections::HashSet, ops::Range};

use super::{
    schema::{
        COMMAND_TARGETS, FILE_SCHEMA, KeySchema, MENU_ITEM_KEYS, MULTI_ITEM_KEYS, SUB_TRIGGER_KEYS,
        ValueSchema,
    },
    trigger::{Trigger, flatten_trigger, parse_nested_trigger, split_shortcut_prefix},
};
use crate::{
    document::{Yaml, YamlValue},
    text::format_list,
};

#[derive(Debug)]
pub struct SchemaViolation {
    pub span: Range<usize>,
    pub message: String,
    /// Whether BMad's own validator accepts this violation, as it does for unconventional
    /// shortcuts.
    pub is_advisory: bool,
}

/// Returns every schema violation in the agent file `yaml`, sorted by offset.
pub fn validate_agent(yaml: &Yaml) -> Vec<SchemaViolation> {
    let mut validator = Validator::default();
    validator.validate_value("the file", yaml, yaml, &FILE_SCHEMA);
    if let Some(agent) = yaml.get("agent")
        && let Some(discussion) = agent.get("discussion")
        && agent.is_true("discussion")
        && agent.get("conversational_knowledge").is_none()
    {
        validator
            .report_error(discussion, "`discussion: true` requires `conversational_knowledge`");
    }
    validator.violations.sort_by_key(|violation| violation.span.start);
    validator.violations
}

#[derive(Default)]
struct Validator {
    violations: Vec<SchemaViolation>,
    seen_trigger_names: HashSet<String>,
    seen_shortcuts: HashSet<String>,
}

impl Validator {
    fn report_error(&mut self, node: &Yaml, message: impl Into<String>) {
        self.violations.push(SchemaViolation {
            span: node.span.clone(),
            message: message.into(),
            is_advisory: false,
        });
    }

    fn report_advisory(&mut self, node: &Yaml, message: String) {
        self.violations.push(SchemaViolation {
            span: node.span.clone(),
            message,
            is_advisory: true,
        });
    }

    /// Validates `value` against `schema`. An error refers to the value as `label`, and has the
    /// span of `location`, which is the value's key if it has one.
    fn validate_value(&mut self, label: &str, location: &Yaml, value: &Yaml, schema: &ValueSchema) {
        use ValueSchema::*;

        match (schema, &value.data) {
            (NonBlankString | StringOrList, YamlValue::String(text)) if !text.trim().is_empty() => {
            }
            (OneOf(choices), YamlValue::String(text)) if choices.contains(&text.as_str()) => {}
            (AnyString, YamlValue::String(_))
            | (Boolean, YamlValue::Bool(_))
            | (AnyMapping, YamlValue::Mapping(_)) => {}
            (Mapping(keys), YamlValue::Mapping(_)) => {
                self.validate_mapping(label, location, value, keys)
            }
            (MenuItem, YamlValue::Mapping(_)) => self.validate_menu_item(value),
            (SubTrigger, YamlValue::Mapping(_)) => self.validate_sub_trigger(value),
            (StringOrList, YamlValue::Sequence(_)) => {
                self.validate_value(label, location, value, &NonEmptyList(&NonBlankString));
            }
            (NonEmptyList(_), YamlValue::Sequence(entries)) if entries.is_empty() => {
                self.report_error(
                    location,
                    format!("{label} must be a list with at least one entry"),
                );
            }
            (List(entry_schema) | NonEmptyList(entry_schema), YamlValue::Sequence(entries)) => {
                for entry in entries {
                    self.validate_value(
                        &format!("an entry of {label}"),
                        entry,
                        entry,
                        entry_schema,
                    );
                }
            }
            _ => self.report_error(
                location,
                format!("{label} must be {}", format_expected_type(schema)),
            ),
        }
    }

    /// Validates `mapping` against `keys`. `label` and `location` are as in `validate_value`.
    fn validate_mapping(
        &mut self,
        label: &str,
        location: &Yaml,
        mapping: &Yaml,
        keys: &[KeySchema],
    ) {
        for key in keys.iter().filter(|key| key.is_required && mapping.get(key.name).is_none()) {
            self.report_error(location, format!("{label} is missing `{}`", key.name));
        }
        for (key, value) in mapping.pairs() {
            let name = key.as_scalar().unwrap_or_default();
            match keys.iter().find(|schema| schema.name == name) {
                Some(schema) => {
                    self.validate_value(&format!("`{name}`"), key, value, &schema.value)
                }
                None => self.report_error(key, format!("{label} has the unknown key `{name}`")),
            }
        }
    }

    fn validate_menu_item(&mut self, item: &Yaml) {
        if item.get("multi").or(item.get("triggers")).is_some() {
            self.validate_mapping("this multi item", item, item, MULTI_ITEM_KEYS);
            return;
        }
        self.validate_mapping("this menu item", item, item, MENU_ITEM_KEYS);
        if !has_command_target(item) {
            let targets = format_list(COMMAND_TARGETS, "or");
            self.report_error(item, format!("this menu item needs a command target: {targets}"));
        }
        let Some(trigger_node) = item.get("trigger").filter(|node| !node.is_blank()) else {
            return;
        };
        let trigger = Trigger::parse(trigger_node.as_scalar().unwrap_or_default());
        self.validate_trigger_name(
            trigger_node,
            trigger.name,
            "kebab-case, or `XX or fuzzy match on kebab-name`",
        );
        self.validate_shortcut(item, trigger_node, &trigger);
    }

    /// Validates the shortcut of `trigger`, if it has one. `trigger_node` is its node in `item`.
    fn validate_shortcut(&mut self, item: &Yaml, trigger_node: &Yaml, trigger: &Trigger) {
        let Some(shortcut) = trigger.shortcut else { return };
        if let Some(description) = item.get("description")
            && let Some((description_shortcut, _)) =
                description.as_scalar().map(split_shortcut_prefix)
            && description_shortcut != Some(shortcut)
        {
            self.report_error(
                description,
                format!("the description must begin with [{shortcut}], the trigger's shortcut"),
            );
        }
        let initials = trigger.compute_initials();
        if !self.seen_shortcuts.insert(shortcut.to_owned()) {
            self.report_advisory(trigger_node, format!("the shortcut {shortcut} is used twice"));
        } else if shortcut != initials {
            let message = format!(
                "the shortcut {shortcut} is not {initials}, the initials of `{}`",
                trigger.name
            );
            self.report_advisory(trigger_node, message);
        }
    }

    /// Validates one entry in the `triggers` of a multi item.
    fn validate_sub_trigger(&mut self, trigger: &Yaml) {
        let flattened = flatten_trigger(trigger);
        if parse_nested_trigger(trigger).is_none() {
            self.validate_mapping("this trigger", trigger, trigger, SUB_TRIGGER_KEYS);
        } else if flattened.get("input").is_none() {
            self.report_error(&flattened, "this trigger is missing `input`");
        }
        if flattened.get("route").or(flattened.get("action")).is_none() {
            self.report_error(&flattened, "this trigger needs `route` or `action`");
        }
        if let Some(name) = flattened.get("trigger").filter(|name| !name.is_blank()) {
            self.validate_trigger_name(name, name.as_scalar().unwrap_or_default(), "kebab-case");
        }
    }

    /// Checks that `name` is unique and in kebab case. `expected_format` is used in the message.
    fn validate_trigger_name(&mut self, location: &Yaml, name: &str, expected_format: &str) {
        if !is_kebab_case(name) {
            self.report_error(location, format!("the trigger `{name}` must be {expected_format}"));
        } else if !self.seen_trigger_names.insert(name.to_owned()) {
            self.report_error(location, format!("the trigger `{name}` is a duplicate"));
        }
    }
}

/// Whether the menu `item` has one of `COMMAND_TARGETS`. A blank `data` does not count.
fn has_command_target(item: &Yaml) -> bool {
    COMMAND_TARGETS.into_iter().any(|key| match key {
        "data" => item.get_text(key).is_some(),
        _ => item.get(key).is_some(),
    })
}

/// Describes `schema` for an error message, as in "must be a list".
fn format_expected_type(schema: &ValueSchema) -> String {
    use ValueSchema::*;

    match schema {
        NonBlankString => "a non-blank string".to_owned(),
        AnyString => "a string".to_owned(),
        Boolean => "true or false".to_owned(),
        OneOf(choices) => format_list(*choices, "or"),
        StringOrList => "a non-blank string or a list".to_owned(),
        List(_) | NonEmptyList(_) => "a list".to_owned(),
        Mapping(_) | AnyMapping | MenuItem | SubTrigger => "a mapping".to_owned(),
    }
}

fn is_kebab_case(text: &str) -> bool {
    text.split('-').all(|word| {
        !word.is_empty()
            && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    })
}
