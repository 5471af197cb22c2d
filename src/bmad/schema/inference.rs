//! Infers the schema of fields and items from their default values and from `assets/bmad.toml`.

use indexmap::IndexMap;

use super::{ROSTER, TargetSchema};
use crate::{
    bmad::{FieldSchema, ItemSchema, METADATA, SKILL_ROOT},
    document::{KeyPath, Node, ValueType},
};

/// The table of `choices` in `assets/bmad.toml` that applies to every rendered skill.
const RENDERED_CHOICES: &str = "rendered";

/// Returns the fields that the defaults of `schema` declare, in source order.
pub(super) fn infer_fields(schema: &TargetSchema) -> IndexMap<KeyPath, FieldSchema> {
    let mut fields = IndexMap::new();
    collect_fields(schema, &schema.defaults, &KeyPath::default(), &mut fields);
    if schema.is_config() && schema.is_installed() {
        let roster = FieldSchema {
            name: ROSTER.to_owned(),
            value_type: ValueType::Table,
            item_schema: METADATA.get_item_schema(ROSTER).cloned(),
            ..FieldSchema::default()
        };
        fields.insert(KeyPath::default().join(ROSTER), roster);
    }
    fields
}

/// Adds the fields under `table`, whose key is `table_key`, to `fields`.
fn collect_fields(
    schema: &TargetSchema,
    table: &Node,
    table_key: &KeyPath,
    fields: &mut IndexMap<KeyPath, FieldSchema>,
) {
    for (name, default) in table.members() {
        let key = table_key.join(name);
        if default.value_type() == ValueType::Table {
            // The roster is a single field, which `infer_fields` adds.
            let is_roster = schema.is_config() && *key == [ROSTER];
            if !is_roster {
                collect_fields(schema, default, &key, fields);
            }
        } else if !schema.is_obsolete(&key) {
            let field = build_field_schema(schema, &key, default);
            fields.insert(key, field);
        }
    }
}

/// Returns the schema of the field `key`, from its `default` and from [`METADATA`].
fn build_field_schema(schema: &TargetSchema, key: &KeyPath, default: &Node) -> FieldSchema {
    let name = key.name();
    let is_listed_in = |names: &[String]| names.iter().any(|listed| listed == name);
    let mut field = infer_field_schema(name, default);
    field.is_for_roster =
        METADATA.roster_only.iter().any(|listed| listed.split('.').eq(key.iter()));
    field.is_read_only = field.is_for_roster && !schema.layout.has_roster_from_skills;
    if is_listed_in(&METADATA.string_or_list) {
        field.is_string_or_list = !schema.is_rendered;
        field.is_text_hook = schema.is_rendered && field.value_type == ValueType::String;
    }
    field.is_handoff =
        name.contains("handoff") && default.as_str().is_some_and(|text| text.contains("subagent"));
    let choices_table = if schema.is_rendered { RENDERED_CHOICES } else { schema.target.name() };
    field.choices = METADATA.choices.get(choices_table).and_then(|table| table.get(name)).cloned();
    if field.value_type == ValueType::Array {
        field.item_schema = infer_item_schema(name, default.elements());
    }
    if field.item_schema.is_some() {
        field.element_type = Some(ValueType::Table);
    } else if schema.is_rendered || is_listed_in(&METADATA.string_arrays) {
        field.element_type.get_or_insert(ValueType::String);
    }
    field
}

/// Infers the schema of the field `name` from `value` alone.
pub fn infer_field_schema(name: &str, value: &Node) -> FieldSchema {
    let first_element = value.elements().first();
    let element_type = first_element
        .map(Node::value_type)
        .filter(|&ty| value.elements().iter().all(|element| element.value_type() == ty));
    let is_path = first_element.unwrap_or(value).as_str().is_some_and(|text| {
        is_file_path(text) || (name.ends_with("_template") && !text.contains([' ', '{', '\n']))
    });
    FieldSchema {
        name: name.to_owned(),
        value_type: value.value_type(),
        element_type,
        is_path,
        ..FieldSchema::default()
    }
}

/// Returns whether `text` has the form `directory/name.extension`, optionally after `{skill-root}`.
fn is_file_path(text: &str) -> bool {
    let path = text.strip_prefix(SKILL_ROOT).unwrap_or(text);
    !path.contains([' ', '{', ':'])
        && path.rsplit_once('/').is_some_and(|(_, file_name)| file_name.contains('.'))
}

/// Returns the item schema of the array `name`, extended with the fields of its default `items`.
/// Infers the item schema of the array `name` from `items`.
/// Returns `None` if an entry is not a table, or if the array is both unknown and empty.
pub fn infer_item_schema(name: &str, items: &[Node]) -> Option<ItemSchema> {
    if items.iter().any(|item| item.value_type() != ValueType::Table) {
        return None;
    }
    let is_in_every_item = |field: &str| items.iter().all(|item| item.get(field).is_some());
    let mut item_schema = match METADATA.get_item_schema(name) {
        Some(known)
            if name != ROSTER && known.key_field.as_deref().is_none_or(is_in_every_item) =>
        {
            known.clone()
        }
        _ if items.is_empty() => return None,
        _ => {
            let key_field = ["code", "id"].into_iter().find(|field| is_in_every_item(field));
            ItemSchema {
                key_field: key_field.map(str::to_owned),
                is_inferred: true,
                ..ItemSchema::default()
            }
        }
    };
    for (field_name, value) in items.iter().flat_map(Node::members) {
        if item_schema.get_field(field_name).is_none() {
            item_schema.fields.push(infer_field_schema(field_name, value));
        }
    }
    Some(item_schema)
}
