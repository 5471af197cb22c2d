//! Opens a project from a git commit or from git's index, without the user layer.

use std::{path::PathBuf, sync::Arc};

use super::error::CompareError;
use crate::{
    error::Result,
    fs::display_path,
    git::{Revision, find_merge_base},
    project::{Project, ProjectOptions},
};

/// A project at the merge base of the current branch.
pub(super) struct BaseRevision {
    pub project: Project,
    pub commit: String,
    /// The tracked files that may have changed since `commit`.
    pub changed_paths: Vec<PathBuf>,
}

/// Opens `project` as it is staged in git's index.
pub fn open_staged_project(project: &Project) -> Result<Project> {
    let repository = find_repository(project)?;
    let override_directory = project.fs().resolve_symlinks(project.override_path());
    let revision = Revision::from_index(&repository, &project.install.root, &override_directory)
        .map_err(CompareError::Git)?;
    open_revision(project, revision, None)
}

/// Opens `project` at the merge base of `HEAD` and `revision_name`.
pub(super) fn open_merge_base(project: &Project, revision_name: &str) -> Result<BaseRevision> {
    let repository = find_repository(project)?;
    let commit = find_merge_base(&repository, revision_name).map_err(CompareError::Git)?;
    log::debug!("the merge base with {revision_name:?} is {commit}");
    let override_directory = project.fs().resolve_symlinks(project.override_path());
    let mut revision = Revision::from_commit(&repository, &commit, &override_directory)
        .map_err(CompareError::Git)?;
    let changed_paths = std::mem::take(&mut revision.changed_paths);
    let project = open_revision(project, revision, Some(&commit))?;
    Ok(BaseRevision { project, commit, changed_paths })
}

/// Fails if a read through `options` has needed a blob that the repository does not have, as in a
/// partial clone. Call this function before using a result that was computed from `commit`, or from
/// the index if `commit` is `None`.
pub fn ensure_git_objects_present(options: &ProjectOptions, commit: Option<&str>) -> Result<()> {
    let missing_paths = options.file_system.list_missing_blobs();
    if missing_paths.is_empty() {
        return Ok(());
    }
    let root = options.project_root.clone().unwrap_or_default();
    let paths = missing_paths.iter().map(|path| display_path(&root, path)).collect();
    Err(CompareError::MissingGitObjects { paths, commit: commit.map(str::to_owned) }.into())
}

pub(super) fn find_repository(project: &Project) -> Result<PathBuf> {
    let root = &project.install.root;
    let repository = project.fs().find_repository(root);
    repository.ok_or_else(|| CompareError::NotInRepository { root: root.clone() }.into())
}

/// Opens `project` on the files of `revision`. `commit` is `None` for the index.
fn open_revision(project: &Project, revision: Revision, commit: Option<&str>) -> Result<Project> {
    let options = ProjectOptions {
        project_root: Some(project.install.root.clone()),
        file_system: Arc::new(revision.file_system),
        is_team_only: true,
        ..project.install.options.clone()
    };
    let opened = Project::open(&options);
    if opened.is_err() {
        // A missing object is the root cause of any other error.
        ensure_git_objects_present(&options, commit)?;
    }
    opened
}
