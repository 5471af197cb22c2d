//! Determines which repository an inherited `GIT_INDEX_FILE` belongs to.
//!
//! During `git commit -a` or `git commit FILE`, git passes hooks a temporary index in
//! `GIT_INDEX_FILE`. Only that index has the commit's content, but it is invalid for any other
//! repository.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use crate::fs::environment::canonicalize;

/// Returns whether `index`, a value of `GIT_INDEX_FILE`, is an index of the work tree at
/// `repository`.
pub fn is_index_of_repository(index: &Path, repository: &Path) -> bool {
    // Git resolves a relative value from the root of the work tree.
    let path = repository.join(index);
    if index.is_relative() && !path.is_file() {
        return false;
    }
    match path.parent() {
        Some(parent) if is_git_directory(parent) => {
            canonicalize(parent) == canonicalize(&find_git_directory(repository))
        }
        _ => env::current_dir().is_ok_and(|working_directory| {
            let work_tree = working_directory.ancestors().find(|path| path.join(".git").exists());
            work_tree.map(canonicalize) == Some(canonicalize(repository))
        }),
    }
}

/// Returns whether `path` is a git directory. The git directory of a linked work tree has
/// `commondir` instead of `objects`.
fn is_git_directory(path: &Path) -> bool {
    path.join("HEAD").is_file()
        && (path.join("objects").is_dir() || path.join("commondir").is_file())
}

/// Returns the git directory of `repository`. In a linked work tree or a submodule, `.git` is a
/// file that contains the git directory's path.
fn find_git_directory(repository: &Path) -> PathBuf {
    let dot_git = repository.join(".git");
    let text = if dot_git.is_file() { fs::read_to_string(&dot_git).ok() } else { None };
    match text.as_deref().and_then(|text| text.strip_prefix("gitdir:")) {
        Some(directory) => repository.join(directory.trim()),
        None => dot_git,
    }
}
