//! Decides which symlinks may be followed.
//!
//! A committed symlink is untrusted input, so it is not followed out of its repository. An
//! untracked symlink was created by the user, and is followed.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    cached_fs::CachedFs,
    file_system::FileKind,
    git::{GitRecords, GitStatus, run_cached_git},
    once_map::OnceMap,
    paths::display_path,
    symlinks::{FollowedLink, ResolvedPath, resolve_path},
};
use crate::{
    document::{LoadError, LoadErrorKind},
    error::{Hint, SuggestedAction},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum SymlinkPolicy {
    /// Every symlink is followed, until a boundary is set.
    Unset,
    /// A symlink that points outside this boundary directory is followed only if it is untracked.
    RestrictedTo(Arc<Path>),
    /// The user has allowed every symlink.
    AllowAll,
}

impl SymlinkPolicy {
    /// Returns whether `real_path` is outside the boundary. A `.git` directory counts as outside,
    /// because it contains credentials and executable hooks.
    pub fn is_outside_boundary(&self, real_path: &Path) -> bool {
        let Self::RestrictedTo(boundary) = self else { return false };
        match real_path.strip_prefix(boundary) {
            Ok(relative_path) => relative_path.iter().any(|name| name.eq_ignore_ascii_case(".git")),
            Err(_) => true,
        }
    }
}

/// The symlinks in one directory that git does not track.
#[derive(Clone, Debug)]
pub(super) struct UntrackedLinks {
    repository: PathBuf,
    /// Relative to `repository`.
    relative_paths: GitRecords,
}

/// Keyed by directory. An `Err` contains the reason why git could not list the symlinks.
pub(super) type UntrackedLinkCache = OnceMap<PathBuf, Result<UntrackedLinks, String>>;

/// Resolves `path`, and fails if it contains a symlink that the policy of `fs` forbids.
pub(super) fn resolve_with_policy(fs: &CachedFs, path: &Path) -> Result<ResolvedPath, LoadError> {
    let resolved = resolve_path(fs, path)?;
    for link in &resolved.followed_links {
        if !is_escaping_link(fs, path, link) {
            continue;
        }
        let name = link.path.file_name().unwrap_or_default().display();
        let target = link.real_target.display();
        let message = match is_untracked_link(fs, &link.path) {
            Ok(true) => continue,
            Ok(false) => {
                format!("the committed symlink {name} points outside the repository, to {target}")
            }
            Err(reason) => format!(
                "the symlink {name} points outside the project, to {target}, and may be untrusted: {reason}"
            ),
        };
        return Err(build_forbidden_link_error(message));
    }
    Ok(resolved)
}

/// Fails if `path` is a tracked symlink to a file in the repository that git ignores, which may be
/// private. This applies only to overrides, because installed skills are often ignored.
pub(super) fn reject_link_to_ignored_file(fs: &CachedFs, path: &Path) -> Result<(), LoadError> {
    let SymlinkPolicy::RestrictedTo(boundary) = &fs.symlink_policy else { return Ok(()) };
    if fs.read_link(path).is_none() {
        return Ok(());
    }
    let (link, target) = (fs.resolve_parent_symlinks(path), fs.resolve_symlinks(path));
    let directory = link.parent().unwrap_or(boundary);
    let statuses = fs.query_git_status(&[link.clone(), target.clone()], directory, boundary);
    if let [link_info, target_info] = statuses.as_slice()
        && link_info.status == GitStatus::Tracked
        && target_info.status == GitStatus::Ignored
        && !fs.is_outside(&target)
    {
        return Err(build_forbidden_link_error(format!(
            "the file is a committed symlink to {}, which git ignores",
            target.display()
        )));
    }
    Ok(())
}

/// Returns whether `link`, which was followed while resolving `path`, points out of the repository
/// that contains it.
fn is_escaping_link(fs: &CachedFs, path: &Path, link: &FollowedLink) -> bool {
    if !fs.is_outside(&link.path) {
        return fs.is_outside(&link.real_target);
    }
    if fs.is_outside(path) {
        return false;
    }
    // The user's symlink may point into another clone, whose committed symlinks are untrusted too.
    let repository = link.path.parent().and_then(|directory| fs.find_repository(directory));
    repository.is_some_and(|repository| fs.restricted_to(&repository).is_outside(&link.real_target))
}

/// Returns whether git lists `link` as untracked. Absence from the tracked files would prove
/// nothing, because a file system may accept several spellings of one name.
fn is_untracked_link(fs: &CachedFs, link: &Path) -> Result<bool, String> {
    let directory = link.parent().unwrap_or(link);
    let cache = &fs.cache.untracked_links;
    let links =
        cache.get_or_compute(directory.to_owned(), || list_untracked_links(fs, directory))?;
    Ok(links.relative_paths.contains(&display_path(&links.repository, link)))
}

fn list_untracked_links(fs: &CachedFs, directory: &Path) -> Result<UntrackedLinks, String> {
    let repository = fs.find_repository(directory).ok_or("there is no git repository")?;
    let entries = fs.list_real_directory(directory).map_err(|error| error.message)?;
    let link_paths: Vec<String> = entries
        .iter()
        .filter(|(_, kind)| *kind == FileKind::Symlink)
        .map(|(name, _)| display_path(&repository, &directory.join(name)))
        .collect();
    let mut arguments = vec!["--literal-pathspecs", "ls-files", "-z", "--others", "--"];
    arguments.extend(link_paths.iter().map(String::as_str));
    let relative_paths = run_cached_git(fs, &repository, &arguments, "")?;
    Ok(UntrackedLinks { repository, relative_paths })
}

fn build_forbidden_link_error(message: String) -> LoadError {
    let hint = Hint::from("Replace the symlink with a regular file or directory.")
        .with_action(SuggestedAction::FollowLinks);
    LoadError::new(LoadErrorKind::OutsideLink, message, hint, 0..0)
}
