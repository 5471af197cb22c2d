//! The errors of editing an override document.

use crate::{
    bmad::{Layer, OverrideLayer, Target},
    document::{KeyPath, ValueType},
    error::{ErrorKind, TypedError},
    text::truncate_text,
};

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("cannot set `{key}`: it is read-only, and BMad ignores an override of it")]
    ReadOnlyField { key: KeyPath, alternative: String },
    #[error("cannot set `{key}`: it is an array, and BMad appends an override's entries to it")]
    SetOnArray { key: KeyPath },
    #[error("cannot set `{key}`: it is a table")]
    SetOnTable { key: KeyPath },
    #[error("cannot add to `{key}`: expected an array, found {actual}")]
    NotAnArray { key: KeyPath, actual: ValueType },
    #[error("`{key}` has no entry “{}” in the {layer} layer", truncate_text(.entry))]
    EntryNotFound { key: KeyPath, entry: String, layer: OverrideLayer, suggestion: Option<String> },
    #[error("the default of `{key}` has no entry “{}”", truncate_text(.entry))]
    DefaultEntryNotFound { key: KeyPath, entry: String, suggestion: Option<String> },
    #[error("“{}” is in the {actual} layer, not in the {expected} layer", truncate_text(.entry))]
    EntryInOtherLayer { entry: String, actual: Layer, expected: OverrideLayer },
    #[error("cannot change or remove “{}”: it is inherited from the {layer} layer", truncate_text(.entry))]
    InheritedEntry { entry: String, layer: Layer, is_item: bool },
    #[error("`{key}` has no paragraph “{}”", truncate_text(.paragraph))]
    ParagraphNotFound { key: KeyPath, paragraph: String },
    #[error("cannot add a blank rule")]
    BlankRule,
    #[error("the reviewer has no `{field}`")]
    IncompleteReviewer { field: &'static str },
    /// If `is_inherited`, a lower layer has the reviewer.
    #[error("the {layer} layer of {target} has no reviewer `{id}`")]
    ReviewerNotFound { target: Target, layer: OverrideLayer, id: String, is_inherited: bool },
    #[error("cannot reorder `{key}`: an item that replaces an inherited item keeps its position")]
    FixedItemPosition { key: KeyPath },
    #[error("`{key}` is not an item")]
    NotAnItem { key: KeyPath },
    #[error("`{key}` is not in an array of items")]
    NotInItemArray { key: KeyPath },
    #[error("cannot set `{key}`: expected a table whose `{code_field}` is \"{}\"", .key.name())]
    InvalidItem { key: KeyPath, code_field: String },
    #[error("cannot add the item to `{key}`: it has no string `{code_field}`")]
    MissingItemCode { key: KeyPath, code_field: String },
    #[error("the {layer} layer already has an item `{code}`")]
    DuplicateItemCode { layer: OverrideLayer, code: String },
    #[error("the {layer} layer already has a different `{key}`")]
    ConflictingItem { layer: OverrideLayer, key: KeyPath },
    #[error("{target} does not support disabling an item of `{field}`")]
    CannotDisable { target: Target, field: String },
    #[error("invalid value “{}” for `{key}`: expected {expected}", truncate_text(.text))]
    InvalidValue { key: String, text: String, expected: ValueType },
    #[error("the text for `{key}` contains NUL bytes, so it may be UTF-16")]
    NulBytes { key: String },
    #[error("cannot set `{key}`: it is a date, which BMad's resolver cannot serialize")]
    UnsupportedDate { key: String },
    #[error("{file_name} would exceed the size limit of {} MiB", .max_size >> 20)]
    FileTooLarge { file_name: String, max_size: u64 },
}

impl TypedError for EditError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::SetOnTable { .. } | Self::NotInItemArray { .. } => ErrorKind::NoSuchField,
            Self::EntryNotFound { .. }
            | Self::DefaultEntryNotFound { .. }
            | Self::ReviewerNotFound { .. }
            | Self::ParagraphNotFound { .. } => ErrorKind::ValueNotFound,
            _ => ErrorKind::Failed,
        }
    }
}
