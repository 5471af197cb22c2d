//! Fills the git status cache from another thread.

use super::{Project, git_status::get_status_directory};

/// Returns a closure that runs git, so that a later `query_git_status` finds the result cached.
pub fn build_git_prefetch(project: &Project) -> impl FnOnce() + Send + use<> {
    let fs = project.fs().clone();
    let directory = get_status_directory(project);
    let first_file = project
        .list_file_names()
        .first()
        .map(|name| fs.resolve_parent_symlinks(&project.override_path().join(name)));
    move || drop(fs.query_git_status(first_file.as_slice(), &directory, &directory))
}
