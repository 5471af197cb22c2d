//! The git status of the files in a project.

use std::path::{Path, PathBuf};

use super::Project;
use crate::{
    bmad::{BMAD_DIRECTORY, has_user_file_name},
    fs::{CachedFs, GITIGNORE, GitPathInfo, GitStatus, IgnoreRules},
};

/// Returns the git status that each of `paths` will have after a save, which may change
/// `.gitignore`. The paths must not contain symlinks.
pub fn query_git_status(project: &Project, paths: &[PathBuf]) -> Vec<GitPathInfo> {
    let fs = project.fs();
    let override_path = fs.resolve_symlinks(project.override_path());
    let mut infos =
        fs.query_git_status(paths, &get_status_directory(project), &project.install.root);
    if let Some(unsaved_gitignore) = project.pending.get(GITIGNORE) {
        let mut rules = IgnoreRules::new(fs).with_rules(&override_path, &unsaved_gitignore.text());
        for (path, info) in paths.iter().zip(&mut infos) {
            if info.status == GitStatus::Untracked && rules.is_ignored(&override_path, path) {
                info.status = GitStatus::Ignored;
            }
        }
    }
    infos
}

/// Returns the directory whose status is queried with a single git call: `_bmad/`, or the real path
/// of `_bmad/custom/` if that path is outside `_bmad/`.
pub(super) fn get_status_directory(project: &Project) -> PathBuf {
    let override_path = project.fs().resolve_symlinks(project.override_path());
    let bmad_path = project.fs().resolve_symlinks(&project.install.root.join(BMAD_DIRECTORY));
    if override_path.starts_with(&bmad_path) { bmad_path } else { override_path }
}

/// Whether `path` is a symlink to a user file, or a non-ignored symlink to a git-ignored file.
/// `root` is the project root.
pub fn is_link_to_user_file(fs: &CachedFs, root: &Path, path: &Path) -> bool {
    if fs.read_link(path).is_none() {
        return false;
    }
    let link_path = fs.resolve_parent_symlinks(path);
    let real_path = fs.resolve_symlinks(path);
    if has_user_file_name(&real_path) {
        return true;
    }
    let directory = link_path.parent().unwrap_or(root).to_owned();
    let infos = fs.query_git_status(&[link_path, real_path], &directory, root);
    let (link_status, real_status) = (infos[0].status, infos[1].status);
    link_status != GitStatus::Ignored && real_status == GitStatus::Ignored
}
