//! The validation and save requirements of an operation.

use super::{copy_file::FileCopy, field_change::FieldOperation};

pub(super) struct Requirements<'a> {
    pub validation: Validation,
    /// Whether the operation restores earlier file contents, which are then not derived again from
    /// the settings.
    pub restores_files: bool,
    /// Whether the save fails if git would share a user file that gains content.
    pub checks_user_file_sharing: bool,
    /// The field that the operation writes a value to. BMad must read that field.
    pub written_field: Option<FieldOperation<'a>>,
    /// The file that the operation copies. The copy is discarded once no override refers to it.
    pub copied_file: Option<FileCopy<'a>>,
}

/// How the diagnostics that an operation introduces are handled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Validation {
    /// No checks run, because lost content is restored even if it is invalid.
    Skip,
    /// New errors are accepted. Fixing one error may expose another error, and each fix validates
    /// its own changes.
    AllowNewErrors,
    RejectNewErrors,
    /// Like `RejectNewErrors`, but the message attributes the error to the pack.
    RejectPackErrors,
}

impl Default for Requirements<'_> {
    fn default() -> Self {
        Self {
            validation: Validation::RejectNewErrors,
            restores_files: false,
            checks_user_file_sharing: true,
            written_field: None,
            copied_file: None,
        }
    }
}
