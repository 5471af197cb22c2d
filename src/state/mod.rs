//! The user's state directory: the save history, the journal, backups and drafts.
#![allow(clippy::disallowed_methods, reason = "this module performs I/O for the rest of the crate")]

mod backups;
mod draft_file;
mod error;
mod history;
mod identity;
mod install_backup;
mod journal;
mod json_file;
mod record;
mod stored_bytes;

pub use backups::{Backup, BackupListing, BackupStore, Generation, LostFile, is_backed_up};
pub use draft_file::DraftFile;
pub use error::{StateError, StateFileKind, format_error_with_hint};
pub use history::History;
pub use journal::Journal;
pub use json_file::to_unix_seconds;
pub use record::{FileRecord, SaveRecord};
pub use stored_bytes::StoredBytes;
