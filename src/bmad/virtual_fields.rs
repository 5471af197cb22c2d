//! The keys and schemas of `rules` and `reviewers`. No file contains these two fields: each is
//! written to several real fields of a skill, and is computed from them.

use std::sync::LazyLock;

use crate::{
    bmad::{
        metadata::{FieldSchema, METADATA},
        schema::TargetSchema,
    },
    document::{KeyPath, ValueType},
};

/// The first segment of a virtual field's key, in place of `agent` or `workflow`.
pub const VIRTUAL_TABLE: &str = "@";
pub static RULES_KEY: LazyLock<KeyPath> =
    LazyLock::new(|| KeyPath::from_iter([VIRTUAL_TABLE, "rules"]));
pub static REVIEWERS_KEY: LazyLock<KeyPath> =
    LazyLock::new(|| KeyPath::from_iter([VIRTUAL_TABLE, "reviewers"]));

static RULES_SCHEMA: LazyLock<FieldSchema> =
    LazyLock::new(|| build_array_schema(&RULES_KEY, ValueType::String));
static REVIEWERS_SCHEMA: LazyLock<FieldSchema> =
    LazyLock::new(|| build_array_schema(&REVIEWERS_KEY, ValueType::Table));

fn build_array_schema(key: &KeyPath, element_type: ValueType) -> FieldSchema {
    FieldSchema {
        name: key.name().to_owned(),
        value_type: ValueType::Array,
        element_type: Some(element_type),
        item_schema: METADATA.get_item_schema(&format!("virtual_{}", key.name())).cloned(),
        ..FieldSchema::default()
    }
}

pub fn is_virtual_key(key: &[String]) -> bool {
    key.first().is_some_and(|table| table == VIRTUAL_TABLE)
}

/// Returns the schema of the virtual field `key`, if the target of `schema` has its real fields.
pub(super) fn get_virtual_field(
    schema: &TargetSchema,
    key: &[String],
) -> Option<&'static FieldSchema> {
    if !is_virtual_key(key) {
        None
    } else if *key == RULES_KEY[..] && schema.find_facts_key().is_some() {
        Some(&RULES_SCHEMA)
    } else if *key == REVIEWERS_KEY[..] && schema.list_reviewer_arrays().next().is_some() {
        Some(&REVIEWERS_SCHEMA)
    } else {
        None
    }
}
