//! Keeps user files and user settings out of git.

mod error;
mod excludes;
mod ignore;
mod user_files;
mod user_settings;
mod visibility;

pub use error::PrivacyError;
pub use excludes::{exclude_user_files, remove_stale_excludes};
pub use ignore::{add_user_ignore_rules, remove_ignore_rule};
pub use user_files::{filter_user_files, find_git_error, is_user_file};
pub use user_settings::{ExposedSetting, contains_user_setting, list_exposed_settings};
pub use visibility::{
    GitVisibility, get_visibilities, is_outside_working_repository, list_sharing_errors,
};
