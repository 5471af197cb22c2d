//! The errors of loading and editing a document.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use super::{NodePath, ValueType, format::format_node_path};
use crate::error::{Error, ErrorKind, Hint, TypedError};

#[derive(Debug, thiserror::Error)]
pub enum DocumentError {
    #[error("`{text}` is not a valid key")]
    InvalidKey { text: String },
    #[error("`{}` is no longer in the file", format_node_path(path))]
    MissingValue { path: NodePath },
    /// The value at `path` is not the kind of container that the edit requires.
    #[error("cannot edit `{}`: expected {expected}, found {found}", format_node_path(path))]
    TypeMismatch { path: NodePath, expected: ValueType, found: ValueType },
    /// The edited text does not parse to the expected data.
    #[error("cannot apply this edit safely to the file's current formatting")]
    UnsafeEdit,
    #[error("cannot list {}: {}", directory.display(), cause.message)]
    ListDirectory { directory: PathBuf, cause: Box<LoadError> },
}

impl TypedError for DocumentError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::InvalidKey { .. } => ErrorKind::Usage,
            _ => ErrorKind::Failed,
        }
    }
}

/// The reason that a file cannot be read or parsed. It is a plain struct that includes its hint,
/// because both diagnostics and errors display it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError {
    pub kind: LoadErrorKind,
    pub message: String,
    /// Boxed to keep `Result<_, LoadError>` small.
    pub hint: Box<Hint>,
    /// The byte range of the error in the text, after any BOM.
    pub span: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadErrorKind {
    Syntax,
    /// The file contains git conflict markers.
    MergeConflict,
    Encoding,
    /// Reading failed, or the file exceeds a limit on size or nesting.
    Unreadable,
    /// The path is a symbolic link that must not be followed.
    OutsideLink,
}

impl LoadError {
    pub fn new(
        kind: LoadErrorKind,
        message: impl Into<String>,
        hint: impl Into<Hint>,
        span: Range<usize>,
    ) -> Self {
        Self { kind, message: message.into(), hint: Box::new(hint.into()), span }
    }

    pub fn syntax(message: impl Into<String>, hint: &str, span: Range<usize>) -> Self {
        Self::new(LoadErrorKind::Syntax, message, hint, span)
    }

    pub fn unreadable(cause: impl ToString) -> Self {
        let hint = "Replace it with a readable regular file (at most 2 MiB) or directory.";
        Self::new(LoadErrorKind::Unreadable, cause.to_string(), hint, 0..0)
    }

    pub fn byte_order_mark() -> Self {
        let message = "the file starts with a byte order mark (BOM)";
        Self::new(LoadErrorKind::Encoding, message, "Save the file as UTF-8 without a BOM.", 0..0)
    }

    /// Returns the error for a failure to list `directory`, with this error as its cause.
    pub fn to_directory_error(&self, directory: &Path) -> Error {
        let cause = Box::new(self.clone());
        DocumentError::ListDirectory { directory: directory.to_owned(), cause }.into()
    }
}
