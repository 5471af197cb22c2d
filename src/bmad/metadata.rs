//! The metadata about BMad in `assets/bmad.toml`. That file documents each field.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use crate::{
    document::{Node, ValueType},
    text::is_blank,
};

pub static METADATA: LazyLock<BmadMetadata> = LazyLock::new(|| {
    toml_edit::de::from_str(include_str!("../../assets/bmad.toml"))
        .expect("the embedded assets/bmad.toml should be valid")
});

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BmadMetadata {
    pub roster_only: Vec<String>,
    pub string_or_list: Vec<String>,
    pub may_be_blank: Vec<String>,
    pub string_arrays: Vec<String>,
    pub unordered_arrays: Vec<String>,
    pub runtime_placeholders: Vec<String>,
    pub universal_placeholders: Vec<String>,
    pub renamed_placeholders: Vec<PlaceholderRename>,
    pub unfilled_placeholders: BTreeMap<String, UnfilledPlaceholders>,
    pub boilerplate: Vec<String>,

    pub renames: BTreeMap<String, String>,
    pub only_renamed: Vec<String>,
    pub renamed_fields: BTreeMap<String, String>,
    pub replacement_skills: BTreeMap<String, Vec<String>>,
    pub folded_agents: BTreeMap<String, String>,
    pub choices: BTreeMap<String, BTreeMap<String, Choices>>,
    pub skill_groups: BTreeMap<String, SkillGroup>,
    item_schemas: BTreeMap<String, ItemSchema>,
}

impl BmadMetadata {
    pub fn get_item_schema(&self, array_name: &str) -> Option<&ItemSchema> {
        self.item_schemas.get(array_name).or_else(|| {
            self.item_schemas
                .values()
                .find(|item_schema| item_schema.aliases.iter().any(|name| name == array_name))
        })
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlaceholderRename {
    old: String,
    new: String,
    /// The difference between the values of the `old` and `new` placeholders. `None` if the names
    /// are interchangeable.
    pub difference: Option<String>,
}

impl PlaceholderRename {
    /// Returns the new name if `name` is the old name, and the old name if `name` is the new name.
    pub fn get_counterpart(&self, name: &str) -> Option<&str> {
        if name == self.old {
            Some(&self.new)
        } else if name == self.new {
            Some(&self.old)
        } else {
            None
        }
    }
}

/// The skills that have a field that matches `field_patterns`, or a name that matches
/// `skill_patterns`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SkillGroup {
    pub field_patterns: Vec<String>,
    pub skill_patterns: Vec<String>,
}

/// Placeholders that a skill defines, but does not expand in one of its fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UnfilledPlaceholders {
    /// The names of the placeholders.
    pub field_names: Vec<String>,
    pub help: String,
}

/// The schema of an overridable field, or of one field of an item.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FieldSchema {
    pub name: String,
    #[serde(rename = "type")]
    pub value_type: ValueType,
    /// The type of an array's entries, if it is known.
    pub element_type: Option<ValueType>,
    /// The schema of the items, for an array of tables and for the roster.
    pub item_schema: Option<ItemSchema>,
    pub choices: Option<Choices>,
    /// Whether the value is a file path, even without a `file:` prefix.
    pub is_path: bool,
    /// Whether a form presents this field of an item as optional.
    pub is_optional: bool,
    /// Whether only the roster uses this field, and the agent never reads it. Such a field is also
    /// read-only if the roster is not built from the skills.
    pub is_for_roster: bool,
    pub is_read_only: bool,
    pub is_string_or_list: bool,
    /// Whether the value is the complete prompt of a subagent. Paragraphs can be appended to it.
    pub is_handoff: bool,
    /// Whether the field is a hook that must be a single string. Each step is then a paragraph.
    pub is_text_hook: bool,
    /// The help text of an item's field. Other fields are documented by the comments in
    /// `customize.toml`.
    pub help: String,
}

impl FieldSchema {
    pub fn accepts_type(&self, ty: ValueType) -> bool {
        ty == self.value_type
            || (self.value_type == ValueType::Float && ty == ValueType::Integer)
            || (self.is_string_or_list && matches!(ty, ValueType::String | ValueType::Array))
    }

    /// Returns whether an entry can be added to the existing value, instead of replacing it.
    pub fn is_appendable(&self) -> bool {
        self.value_type == ValueType::Array
            || self.is_roster()
            || self.is_handoff
            || self.is_string_or_list
    }

    pub fn is_roster(&self) -> bool {
        self.value_type == ValueType::Table && self.item_schema.is_some()
    }

    /// Returns the item schema and the name of the key field, if BMad merges this array by key.
    pub fn get_keyed_item_schema(&self) -> Option<(&ItemSchema, &str)> {
        self.item_schema
            .as_ref()
            .and_then(|item_schema| Some((item_schema, item_schema.key_field.as_deref()?)))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ItemSchema {
    /// The names of other arrays with this item schema.
    pub(super) aliases: Vec<String>,
    /// The field by which BMad merges the items: `code` or `id`.
    pub key_field: Option<String>,
    pub fields: Vec<FieldSchema>,
    pub required_fields: Vec<String>,
    /// The additional fields that an item must have if it replaces a default item.
    pub required_to_replace: Vec<String>,
    /// Mutually exclusive fields. An item must have exactly one of them.
    pub one_of: Vec<String>,
    pub disabled_marker: Option<DisabledMarker>,
    /// Whether each item is a reviewer, which the virtual field `reviewers` writes.
    pub is_reviewer: bool,
    /// Whether the skill halts if every item is disabled.
    pub requires_enabled_item: bool,
    /// Whether the schema is inferred from the default items alone, so that other fields may be
    /// valid too.
    pub is_inferred: bool,
}

impl ItemSchema {
    pub fn get_field(&self, name: &str) -> Option<&FieldSchema> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.name.as_str())
    }

    /// Returns whether the array requires an enabled item, `items` is not empty, and every item is
    /// disabled.
    pub fn lacks_enabled_item(&self, items: &[Node]) -> bool {
        self.requires_enabled_item
            && !items.is_empty()
            && items.iter().all(|item| self.is_disabled(item))
    }

    /// Returns whether a blank field disables an item. BMad omits such an item entirely.
    pub fn is_disabled_by_blank(&self) -> bool {
        self.disabled_marker.as_ref().is_some_and(|marker| marker.value.is_empty())
    }

    pub fn is_disabled(&self, item: &Node) -> bool {
        let Some(marker) = &self.disabled_marker else { return false };
        let Some(text) = item.get_str(&marker.field) else { return false };
        text == marker.value || (marker.value.is_empty() && is_blank(text))
    }
}

/// The field and the value that mark an item as disabled.
#[derive(Clone, Debug, Deserialize)]
pub struct DisabledMarker {
    pub field: String,
    pub value: String,
}

/// The allowed values of a field.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Choices {
    #[serde(rename = "one_of")]
    OneOf(Vec<String>),
    /// The inclusive minimum and maximum.
    Range([i64; 2]),
    Skill,
    PartyMember,
    PartyGroup,
}
