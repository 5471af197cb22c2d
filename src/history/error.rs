//! The errors of [`crate::history`].

use std::path::PathBuf;

use crate::{
    bmad::{OverrideLayer, Target},
    document::LoadError,
    error::TypedError,
    text::format_short_list,
};

/// A `path` of type `String` is relative to the project root. A `name` is relative to `custom/`.
#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error("cannot write {}: {}", path.display(), load_error.message)]
    InaccessibleDestination { path: PathBuf, load_error: LoadError },
    #[error("cannot write {name}: it is a symlink to {}, which belongs to BMad's installer", target.display())]
    LinkToInstallerFile { name: String, target: PathBuf },
    #[error("cannot write {path}: the file is read-only")]
    ReadOnlyFile { path: String },
    #[error("{name} and {other_name} are the same file, through a symlink")]
    AliasedFiles { name: String, other_name: String },
    #[error("the save journal has no text for {name}")]
    IncompleteJournal { name: String },
    #[error("cannot undo save {number}: its change to {path} was stashed or discarded")]
    UndoDiscardedChange { number: u64, path: String, record_path: PathBuf },
    #[error("cannot undo save {number}: {path} has changed since, and that change would be lost")]
    UndoModifiedFile { number: u64, path: String, record_path: PathBuf },
    /// The saved content of `path` is missing, as after `git clean`, and has a backup in `layer`.
    #[error("cannot undo save {number}: the saved content of {path} is missing")]
    UndoLostFile { number: u64, path: String, layer: OverrideLayer },
    #[error("the history has no save {number}")]
    UnknownSave { number: u64 },
    #[error("cannot revert save {number}: {path} has changed since, and that change would be lost")]
    RevertModifiedFile { number: u64, path: String },
    #[error(
        "cannot revert save {number}: {} in {target} changed since, and that change would be lost",
        format_short_list(keys.iter().map(|key| format!("`{key}`")))
    )]
    RevertModifiedValues { number: u64, target: Target, keys: Vec<String> },
    #[error("the history has changed since the save to revert was selected")]
    HistoryChanged,
}

impl TypedError for HistoryError {}
