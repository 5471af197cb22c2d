//! Determines whether git shares a file, from its real path and its git status.

use std::path::{Path, PathBuf};

use super::error::PrivacyError;
use crate::{
    bmad::{Layer, OverrideId, SourceFile, diff_values},
    error::Error,
    fs::{GitPathInfo, GitStatus},
    project::{Project, query_git_status},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GitVisibility {
    /// A user file that git ignores, or that is outside any repository.
    NotShared,
    /// A user file that git tracks at this path.
    Tracked(PathBuf),
    /// A user file that `git add .` would stage at this path.
    NotIgnored(PathBuf),
    /// A team file that git tracks, or would stage.
    Shared,
    /// A team file that git ignores.
    Ignored,
    /// A team file outside any repository.
    NoRepository,
    /// The file is shared through this repository, which is not the user's working repository.
    OtherRepository(PathBuf),
    /// Git failed with this message.
    Unknown(String),
}

/// A real path and its git status.
struct PathStatus<'a> {
    path: &'a Path,
    info: &'a GitPathInfo,
}

/// Returns the repository that contains the working directory.
fn find_working_repository(project: &Project) -> Option<PathBuf> {
    project.fs().find_repository(&project.install.options.environment.working_directory)
}

/// Returns whether the user works in a repository that is nested in the project, as with a project
/// in the home directory.
fn has_nested_working_repository(project: &Project) -> bool {
    let root = &project.install.root;
    find_working_repository(project)
        .is_some_and(|repository| repository.starts_with(root) && repository != *root)
}

/// Returns whether the project root is outside the repository that contains the working directory.
/// A path relative to the project root could then be mistaken for a path in that repository.
pub fn is_outside_working_repository(project: &Project) -> bool {
    find_working_repository(project)
        .is_some_and(|repository| !project.install.root.starts_with(repository))
}

/// Returns the visibility that each of `files` has once it is saved, in order.
pub fn get_visibilities(project: &Project, files: &[&SourceFile]) -> Vec<GitVisibility> {
    let fs = project.fs();
    let project_repository = fs.find_repository(&project.install.root);
    // Each file has two paths, which differ for a symlink: the directory entry and its target.
    let paths: Vec<PathBuf> = files
        .iter()
        .flat_map(|file| [fs.resolve_parent_symlinks(&file.path), fs.resolve_symlinks(&file.path)])
        .collect();
    let infos = query_git_status(project, &paths);
    let get_status = |index: usize| PathStatus { path: &paths[index], info: &infos[index] };
    let mut visibilities = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let (entry, target) = (get_status(2 * index), get_status(2 * index + 1));
        visibilities.push(match file.layer {
            Layer::User | Layer::InstallerUser => {
                classify_user_file(project_repository.as_deref(), &entry, &target)
            }
            _ => classify_team_file(project, project_repository.as_deref(), &entry, &target),
        });
    }
    visibilities
}

/// Returns the visibility of the user file at `entry`, which resolves to `target`.
fn classify_user_file(
    project_repository: Option<&Path>,
    entry: &PathStatus,
    target: &PathStatus,
) -> GitVisibility {
    if entry.info.status == GitStatus::Tracked {
        return GitVisibility::Tracked(entry.path.to_owned());
    }
    let Some(repository) = &target.info.repository else { return GitVisibility::NotShared };
    match target.info.status {
        GitStatus::Ignored => {
            target.info.git_error.clone().map_or(GitVisibility::NotShared, GitVisibility::Unknown)
        }
        _ if is_other_repository(repository, project_repository) => {
            GitVisibility::OtherRepository(repository.clone())
        }
        GitStatus::Tracked => GitVisibility::Tracked(target.path.to_owned()),
        GitStatus::Untracked => GitVisibility::NotIgnored(target.path.to_owned()),
    }
}

/// Returns the visibility of the team file at `entry`, which resolves to `target`.
fn classify_team_file(
    project: &Project,
    project_repository: Option<&Path>,
    entry: &PathStatus,
    target: &PathStatus,
) -> GitVisibility {
    let Some(repository) = &target.info.repository else { return GitVisibility::NoRepository };
    if target.info.status == GitStatus::Ignored {
        return GitVisibility::Ignored;
    }
    if is_other_repository(repository, project_repository) || has_nested_working_repository(project)
    {
        return GitVisibility::OtherRepository(repository.clone());
    }
    if let Some(message) = &target.info.git_error {
        return GitVisibility::Unknown(message.clone());
    }
    if entry.info.status == GitStatus::Ignored {
        GitVisibility::Ignored
    } else {
        GitVisibility::Shared
    }
}

/// Returns whether `repository` is neither `project_repository` nor nested in it.
fn is_other_repository(repository: &Path, project_repository: Option<&Path>) -> bool {
    project_repository.is_none_or(|project_repository| !repository.starts_with(project_repository))
}

/// Returns an error for each unsaved user file that adds content, and that git would share.
pub fn list_sharing_errors(project: &Project) -> Vec<Error> {
    let files: Vec<&SourceFile> = project
        .list_changed_files()
        .filter(|(name, file)| file.layer == Layer::User && has_added_content(project, name, file))
        .map(|(_, file)| &**file)
        .collect();
    let mut errors = Vec::new();
    for visibility in get_visibilities(project, &files) {
        let error = match visibility {
            GitVisibility::Tracked(path) => {
                PrivacyError::UserFileTracked { path: project.display_path(&path) }
            }
            GitVisibility::NotIgnored(path) => {
                PrivacyError::UserFileNotIgnored { path: project.display_path(&path) }
            }
            _ => continue,
        };
        errors.push(error.into());
    }
    errors
}

/// Returns whether `unsaved` has a value that the saved override `name` does not. For any other
/// file, every change except a deletion counts.
fn has_added_content(project: &Project, name: &str, unsaved: &SourceFile) -> bool {
    if OverrideId::from_file_name(name).is_some()
        && let (Ok(old), Ok(new)) = (project.get_saved_file(name).parsed(), unsaved.parsed())
    {
        return diff_values(old.root(), new.root()).iter().any(|change| !change.added.is_empty());
    }
    unsaved.exists()
}
