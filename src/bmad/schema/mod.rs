//! The fields of a target, inferred from its installed defaults.

mod help;
mod inference;

use std::sync::Arc;

use indexmap::IndexMap;
pub use inference::{infer_field_schema, infer_item_schema};

use super::{
    FieldSchema, ItemSchema, Layout, METADATA, NodeExt, SKILL_TABLES, SourceFile, Target,
    merge_values,
};
use crate::{
    bmad::{stages::FACTS_FIELD, virtual_fields::get_virtual_field},
    document::{KeyPath, Node, Table, ValueType},
};

/// The table in `config` that has a table of settings for each module.
pub const MODULES: &str = "modules";
/// The table in `config` that lists the agents.
pub const ROSTER: &str = "agents";

#[derive(Debug)]
pub struct TargetSchema {
    pub target: Target,
    /// The files of the layers below the overrides, in merge order.
    pub files: Vec<Arc<SourceFile>>,
    /// The merge of `files`.
    pub defaults: Node,
    /// Whether BMad's renderer validates this skill's values, and halts on an invalid one.
    pub is_rendered: bool,
    pub layout: &'static Layout,
    pub fields: IndexMap<KeyPath, FieldSchema>,
}

/// The part of a schema that a key refers to.
#[derive(Clone, Copy, Debug)]
pub enum SchemaNode<'a> {
    Table,
    Field(&'a FieldSchema),
    /// An item of the keyed array `list`, or a roster entry. The first `depth` segments of the key
    /// identify the item.
    Item {
        list: &'a FieldSchema,
        depth: usize,
    },
    /// A field of an item. `field` is `None` if the item schema does not declare it.
    ItemField {
        list: &'a FieldSchema,
        depth: usize,
        field: Option<&'a FieldSchema>,
    },
    Unknown,
}

impl<'a> SchemaNode<'a> {
    pub fn field(self) -> Option<&'a FieldSchema> {
        match self {
            Self::Field(field) => Some(field),
            Self::ItemField { field, .. } => field,
            _ => None,
        }
    }

    pub fn is_known(self) -> bool {
        !matches!(self, Self::Unknown | Self::ItemField { field: None, .. })
    }
}

impl TargetSchema {
    pub fn new(
        target: &Target,
        files: Vec<Arc<SourceFile>>,
        is_rendered: bool,
        layout: &'static Layout,
    ) -> Self {
        let mut defaults = Node::from(Table::new());
        for file in &files {
            match file.parsed() {
                Ok(document) => {
                    merge_values(&mut defaults, document.root());
                }
                Err(error) => {
                    log::debug!("ignoring the defaults in {:?}: {:?} error", file.path, error.kind)
                }
            }
        }
        let mut schema = Self {
            target: target.clone(),
            files,
            defaults,
            is_rendered,
            layout,
            fields: IndexMap::new(),
        };
        schema.fields = inference::infer_fields(&schema);
        schema
    }

    pub fn is_config(&self) -> bool {
        self.target.is_config()
    }

    /// Returns whether `key` is a setting that this release no longer reads.
    pub fn is_obsolete(&self, key: &KeyPath) -> bool {
        self.is_config() && self.layout.obsolete_settings().any(|obsolete| obsolete == *key)
    }

    /// Returns whether the renderer halts on a key that the defaults do not declare.
    pub fn halts_on_undeclared(&self) -> bool {
        self.is_rendered && self.layout.is_templated && self.is_installed()
    }

    /// Returns whether the defaults file exists and parses, so that overrides can be validated.
    pub fn is_installed(&self) -> bool {
        self.files.first().is_some_and(|file| file.exists() && file.parsed().is_ok())
    }

    pub fn look_up(&self, key: &[String]) -> SchemaNode<'_> {
        let get_field =
            |key: &[String]| self.fields.get(key).or_else(|| get_virtual_field(self, key));
        let Some((depth, field)) =
            (1..=key.len()).find_map(|depth| Some((depth, get_field(&key[..depth])?)))
        else {
            let is_table = self
                .defaults
                .get_by_key(key)
                .is_some_and(|node| node.value_type() == ValueType::Table);
            return if is_table { SchemaNode::Table } else { SchemaNode::Unknown };
        };
        let item_schema = field
            .item_schema
            .as_ref()
            .filter(|item_schema| item_schema.key_field.is_some() || field.is_roster());
        match (&key[depth..], item_schema) {
            ([], _) => SchemaNode::Field(field),
            (_, None) => SchemaNode::Unknown,
            ([_], Some(_)) => SchemaNode::Item { list: field, depth: depth + 1 },
            ([_, name], Some(item_schema)) => SchemaNode::ItemField {
                list: field,
                depth: depth + 1,
                field: item_schema.get_field(name),
            },
            (_, Some(_)) => SchemaNode::ItemField { list: field, depth: depth + 1, field: None },
        }
    }

    /// Returns the key of the array that contains the item or item field `key`, or else `key`
    /// itself.
    pub fn find_enclosing_field(&self, key: &KeyPath) -> KeyPath {
        match self.look_up(key) {
            SchemaNode::Item { depth, .. } | SchemaNode::ItemField { depth, .. } => {
                key.prefix(depth - 1)
            }
            _ => key.clone(),
        }
    }

    /// Returns the keys of the fields whose last segment is `name`.
    pub fn find_keys_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a KeyPath> {
        self.fields.keys().filter(move |key| key.name() == name)
    }

    pub fn find_facts_key(&self) -> Option<&KeyPath> {
        self.find_keys_named(FACTS_FIELD).next()
    }

    /// Returns the key of the coding subagent's prompt.
    pub fn find_handoff_key(&self) -> Option<&KeyPath> {
        self.fields.iter().find(|(_, field)| field.is_handoff).map(|(key, _)| key)
    }

    /// Returns the arrays whose items are reviewers with their own instruction.
    pub fn list_reviewer_arrays(&self) -> impl Iterator<Item = (&KeyPath, &FieldSchema)> {
        self.fields
            .iter()
            .filter(|(_, field)| field.item_schema.as_ref().is_some_and(|item| item.is_reviewer))
    }

    /// Returns this target's equivalent of `key`, a key of another target. The result may be under
    /// `workflow` where `key` is under `agent`, or the reverse.
    pub fn find_equivalent_key(&self, key: &KeyPath) -> Option<KeyPath> {
        let tables = key.first().map(String::as_str).into_iter().chain(SKILL_TABLES);
        let mut candidates = tables.map(|table| {
            [table].into_iter().chain(key.iter().skip(1).map(String::as_str)).collect::<KeyPath>()
        });
        candidates.find(|key| self.look_up(key).is_known())
    }

    /// Returns `[current_name, correct_name]` if the override `root` uses the wrong table: it has
    /// only one of `[agent]` and `[workflow]`, and the other table matches this target's defaults
    /// better.
    pub fn find_table_rename(&self, root: &Node) -> Option<[&'static str; 2]> {
        let [agent, workflow] = SKILL_TABLES;
        let current = SKILL_TABLES.into_iter().find(|table| root.get(table).is_some())?;
        let overrides = root.get(current)?;
        let count_declared_fields = |table: &str| {
            let defaults = self.defaults.get(table)?;
            Some(overrides.members().filter(|(name, _)| defaults.get(name).is_some()).count())
        };
        let best_match = if count_declared_fields(workflow) > count_declared_fields(agent) {
            workflow
        } else {
            agent
        };
        if self.defaults.get(best_match).is_none() || root.get(best_match).is_some() {
            return None;
        }
        Some([current, best_match])
    }

    /// Returns the key of the field that replaced `old_name`, if this target no longer has that
    /// field.
    pub fn find_renamed_field(&self, old_name: &str) -> Option<&KeyPath> {
        let new_name = METADATA.renamed_fields.get(old_name)?;
        if self.find_keys_named(old_name).next().is_some() {
            return None;
        }
        self.find_keys_named(new_name).next()
    }

    /// Returns the names that are declared directly under the table or item with the key `table`.
    pub fn list_member_names(&self, table: &[String]) -> Vec<&str> {
        match self.look_up(table) {
            SchemaNode::Item { list, .. } => {
                list.item_schema.iter().flat_map(ItemSchema::field_names).collect()
            }
            _ => self
                .defaults
                .get_by_key(table)
                .into_iter()
                .flat_map(Node::members)
                .map(|(name, _)| name.as_str())
                .collect(),
        }
    }

    /// Returns the help text for `key`, with one paragraph per line. An item has the help of its
    /// array.
    pub fn get_help(&self, key: &KeyPath) -> String {
        help::build_help(self, key)
    }

    /// Returns a hint that names the alternatives to editing the read-only `field`.
    pub fn describe_read_only_alternative(&self, field: &FieldSchema) -> String {
        format!(
            "For party mode, set `agents.{}.{}` in `config`. Renaming the agent itself needs a patch.",
            self.target, field.name
        )
    }
}
