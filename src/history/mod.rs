//! Saves changes as transactions, and records them for `undo` and `restore`.

mod error;
mod file_writes;
mod generation_merge;
mod loss_detection;
mod lost_files;
mod recovery;
mod restore;
mod revert;
mod saves;
mod transaction;
mod undo;
mod value_set;

pub use error::HistoryError;
pub use file_writes::{build_file_writes, lock_for_save, resolve_destination};
pub use lost_files::{LostFiles, discard_lost_files, find_lost_files};
pub use recovery::{
    Recovery, find_interrupted_save, get_options_with_root, recover_interrupted_save,
};
pub use restore::restore_lost_files;
pub use revert::{ensure_latest_save, revert_save};
pub use saves::{Save, SavedFile, open_history, read_saves};
pub use transaction::{build_record, commit_save};
pub use undo::undo_last_save;
