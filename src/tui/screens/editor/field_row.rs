//! The value that identifies a row in the Editor's field list.

use std::sync::LazyLock;

use crate::{
    bmad::NodeExt,
    document::{KeyPath, Node},
    lint::Diagnostic,
    tui::keymap::Action,
};

#[derive(Clone, Debug, PartialEq)]
pub enum FieldRow {
    Field(KeyPath),
    /// An entry of the array at the key.
    Entry(KeyPath, Node),
    /// A keyed item or a roster entry. The last segment of the key is its code.
    Item(KeyPath),
    /// The "+ add" row at the end of the array at the key.
    Add(KeyPath),
    /// A row after the fields that runs this action on the skill.
    Command(Action),
}

impl FieldRow {
    pub fn key(&self) -> &KeyPath {
        static NO_KEY: LazyLock<KeyPath> = LazyLock::new(KeyPath::default);
        match self {
            Self::Field(key) | Self::Entry(key, _) | Self::Item(key) | Self::Add(key) => key,
            Self::Command(_) => &NO_KEY,
        }
    }

    /// Returns the key of the field that contains this row.
    pub fn field_key(&self) -> KeyPath {
        match self {
            Self::Item(key) => key.parent(),
            _ => self.key().clone(),
        }
    }

    /// Returns whether `diagnostic` applies to this row. For an entry, its span must start inside
    /// the entry. For other rows, its key must be the row's key, an ancestor or a descendant.
    pub fn is_affected_by(&self, diagnostic: &Diagnostic) -> bool {
        if let Self::Entry(key, entry) = self {
            return diagnostic.key.starts_with(key)
                && diagnostic.file.layer == entry.layer()
                && entry.span.contains(&diagnostic.span.start);
        }
        !diagnostic.key.is_empty()
            && (diagnostic.key.starts_with(self.key()) || self.key().starts_with(&diagnostic.key))
    }
}
