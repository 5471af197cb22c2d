//! The result of an operation, excluding its file changes.

use std::path::PathBuf;

use crate::{
    bmad::SourceFile,
    document::LoadError,
    error::{Error, Hint},
    fs::FileMetadata,
    merge::TextConflict,
    state::SaveRecord,
};

/// The notes of an operation for the user, and its requirements for the save.
#[derive(Clone, Debug, Default)]
pub struct OperationResult {
    pub notes: Vec<Hint>,
    pub skipped: Vec<SkippedValue>,
    /// The errors of the failed checks that the user skipped by forcing the operation.
    pub(crate) skipped_checks: Vec<Error>,
    /// The save that the operation undoes.
    pub(crate) undone_save: Option<SaveRecord>,
    /// The numbers of the saves that this step and the earlier steps revert with a new change.
    pub(crate) reverted_saves: Vec<u64>,
    /// Whether the save would permanently lose a file unless the history stores a copy.
    pub(crate) needs_backup: bool,
    /// The name of each file that receives text from another file, with the Unix mode of the source
    /// file.
    pub(crate) permission_limits: Vec<(String, u32)>,
}

impl OperationResult {
    /// Restricts the permissions of the file `name` to the mode in `source`, the metadata of the
    /// file from which text is copied.
    pub(crate) fn limit_permissions(&mut self, name: &str, source: Option<FileMetadata>) {
        if let Some(mode) = source.and_then(|metadata| metadata.mode) {
            self.permission_limits.push((name.to_owned(), mode));
        }
    }
}

/// A value that could not be migrated or imported, and that remains in the file at `path`.
#[derive(Clone, Debug)]
pub struct SkippedValue {
    pub path: PathBuf,
    pub line: usize,
    pub reason: String,
    /// `reason` without the key and value that it starts with. `None` if it has no such prefix.
    pub short_reason: Option<String>,
    pub hint: Hint,
    /// Whether the cause is an error in the source file, which the user can fix.
    pub is_source_error: bool,
    /// The lines in which a patch conflicts with the file.
    pub conflicts: Vec<TextConflict>,
}

impl SkippedValue {
    /// Creates an entry for the value at the byte `offset` of `file`.
    pub fn new(file: &SourceFile, offset: usize, reason: impl Into<String>) -> Self {
        Self {
            path: file.path.clone(),
            line: file.line_number(offset),
            reason: reason.into(),
            short_reason: None,
            hint: Hint::default(),
            is_source_error: false,
            conflicts: Vec::new(),
        }
    }

    pub fn from_source_error(file: &SourceFile, offset: usize, reason: impl Into<String>) -> Self {
        Self { is_source_error: true, ..Self::new(file, offset, reason) }
    }

    pub fn from_load_error(file: &SourceFile, error: &LoadError) -> Self {
        Self::from_source_error(
            file,
            error.span.start,
            format!("{}. {}", error.message, error.hint.text),
        )
    }
}
