//! The errors of loading a target's layers and of resolving its keys.

use std::path::PathBuf;

use super::Target;
use crate::{
    document::{KeyPath, LoadError},
    error::{ErrorKind, TypedError},
    text::format_list,
};

#[derive(Debug, thiserror::Error)]
pub enum BmadError {
    #[error("cannot read {}:{line}: {}", path.display(), cause.message)]
    Load { path: PathBuf, line: usize, cause: Box<LoadError> },
    /// `value` is the TOML text of the `code` or `id`.
    #[error("{}:{line}: an item's `code` or `id` must be a non-empty string, found {value}", path.display())]
    InvalidItemKey { path: PathBuf, line: usize, value: String },
    /// BMad's resolver prints JSON, which cannot represent `value`.
    #[error("{}:{line}: BMad cannot output a date, `inf` or `nan` as JSON, found {value}", path.display())]
    NotJsonCompatible { path: PathBuf, line: usize, value: String },
    #[error("`{key}` is ambiguous: it could be {}", format_list(candidates.iter().map(|key| format!("`{key}`")), "or"))]
    AmbiguousKey { key: KeyPath, candidates: Vec<KeyPath> },
    #[error("{target} has no field `{key}`")]
    UnknownField { target: Target, key: KeyPath, suggestion: FieldSuggestion },
}

/// The suggested alternative to an unknown field.
#[derive(Debug)]
pub enum FieldSuggestion {
    /// An override sets the key, but the defaults do not declare it.
    OnlyInOverride,
    /// The key is in `reviewers`, and the target has no array of reviewers.
    NoReviewerArray,
    SimilarKey(KeyPath),
    /// The field names and item codes in the same table. The list may be empty.
    SiblingNames(Vec<String>),
}

impl TypedError for BmadError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::UnknownField { .. } => ErrorKind::NoSuchField,
            _ => ErrorKind::Failed,
        }
    }
}
