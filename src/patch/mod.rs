//! Patches and forks: changes to shipped files that an override cannot express.
//!
//! `_bmad/custom/patches/` stores each change with the text that it was made on. [`Inspector`]
//! compares that with the installed copies, and each [`PatchOperation`] makes the two agree.

mod apply;
mod base_search;
mod content;
mod copies;
mod earlier_versions;
mod edit;
mod edit_origin;
mod error;
mod file_state;
mod fork;
mod fork_record;
mod format;
mod inspector;
mod merge;
mod operation;
mod overrides;
mod persona;
mod remove;
mod save;
mod search;
mod selection;
mod store;
mod summary;
mod validation;
mod writer;

pub use content::{Base, decode_text};
pub use copies::{CopyState, list_copy_directories};
pub use edit::read_editable_text;
pub use error::PatchError;
pub use file_state::{Expected, FileState, PatchStatus, compute_expected};
pub use fork_record::ForkRecord;
pub use format::{FilePatch, PatchSyntaxError};
pub use inspector::{Inspector, find_renamed_file};
pub use merge::{PatchConflict, format_with_markers, parse_defaults};
pub use operation::PatchOperation;
pub use save::{describe_undetected_edits, list_unsaved_edits};
pub use search::{ShippedMatch, search_shipped_text};
pub use selection::PatchSelection;
pub use store::{
    InvalidFile, PatchStore, format_fork_name, format_patch_name, is_in_patch_directory,
    parse_fork_name, parse_patch_name,
};
pub use summary::{ContentChange, ForkSummary, PatchListing, PatchSummary, diff_patch_stores};
pub use validation::{identify_changed_file, revert_outdated_patches, revert_patches};
