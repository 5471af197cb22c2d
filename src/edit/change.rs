//! The description of a change to one field. Stored drafts contain these types.

use serde::{Deserialize, Serialize};

use crate::{
    bmad::TargetSchema,
    document::{KeyPath, Node, as_toml},
};

/// A change to one field. It identifies values by key and content, never by index, so it can be
/// replayed on a file that has changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldChange {
    pub key: KeyPath,
    #[serde(rename = "op")]
    pub action: FieldAction,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FieldAction {
    /// Sets the value, or removes the override if the value equals the inherited value.
    Set(#[serde(with = "as_toml")] Node),
    /// Sets the value even if it equals the inherited value.
    Pin(#[serde(with = "as_toml")] Node),
    Unset,
    Add(#[serde(with = "as_toml")] Vec<Node>),
    Remove(#[serde(with = "as_toml")] Vec<Node>),
    /// Replaces the entry `old` with `new`, or adds `new` if the layer does not contain `old`.
    Replace {
        #[serde(with = "as_toml")]
        old: Node,
        #[serde(with = "as_toml")]
        new: Node,
    },
    /// Moves a local entry or item by one position.
    Shift {
        #[serde(with = "as_toml")]
        entry: Node,
        direction: Direction,
    },
    /// Disables an item with the marker that its schema defines.
    Disable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    Up,
    Down,
}

impl FieldChange {
    /// Returns this change with the equivalent key in `schema`. For example, an agent's
    /// `agent.persistent_facts` is a workflow's `workflow.persistent_facts`.
    pub fn adapt_to_schema(&self, schema: &TargetSchema) -> Self {
        let key = schema.find_equivalent_key(&self.key).unwrap_or_else(|| self.key.clone());
        Self { key, action: self.action.clone() }
    }
}

impl FieldAction {
    /// Returns the change that applies this action to `key`.
    pub fn for_key(self, key: &KeyPath) -> FieldChange {
        FieldChange { key: key.clone(), action: self }
    }

    /// Returns whether the action adds a value, and can therefore create a field or an item.
    pub fn writes_value(&self) -> bool {
        matches!(self, Self::Set(_) | Self::Pin(_) | Self::Add(_))
    }
}
