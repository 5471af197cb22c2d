//! The git calls that `CachedFs` needs: the symlink policy depends on which files git tracks, and a
//! changed git status makes a snapshot stale. The top-level `git` module has the other git
//! commands.

mod authorship;
mod call_cache;
mod index_file;
mod process;
mod stages;
mod status;

pub use authorship::Authorship;
pub(super) use authorship::find_authorship;
pub(super) use call_cache::{GitCallCache, GitRecords, run_cached_git};
pub use process::{create_git_command, run_git_process};
pub(super) use stages::read_unmerged_stages;
pub(super) use status::query_status;
pub use status::{GitPathInfo, GitStatus};
