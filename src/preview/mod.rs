//! The effect of unsaved changes on the files, and on the values that BMad loads.

mod file_changes;
mod grouped_changes;
mod layer_changes;
mod output_directories;
mod patch_changes;
mod problems;
mod scope;
mod token_changes;

pub use file_changes::{FileAction, FileChange, list_file_changes};
pub use grouped_changes::{
    GroupedChange, collapse_list_changes, exclude_migrated_removals, group_changes,
    group_changes_between, group_draft_changes,
};
pub use layer_changes::{LayerChange, list_layer_changes};
pub use output_directories::{PreviousDirectory, find_previous_directories};
pub use patch_changes::{CopyGroup, group_copy_changes, list_patch_changes};
pub use problems::{list_new_problems, list_problems};
pub use scope::{compute_draft_scopes, is_roster_change_of_patch, take_gap_fixes};
pub use token_changes::compute_token_changes;
