//! Reads the project's repository at a commit, or as it is staged.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{
    error::GitError,
    overlay::{GitObject, GitOverlayFs},
    run_git,
};
use crate::git::raw_diff::{RawChange, parse_raw_diff};

const DIFF_OPTIONS: [&str; 4] = ["--raw", "-z", "--no-renames", "--ignore-submodules=none"];
const SUBMODULE_MODE: &str = "160000";

/// The work tree as it is at a commit or in the index.
pub struct Revision {
    pub file_system: GitOverlayFs,
    /// The tracked files that may differ between the revision and the work tree.
    pub changed_paths: Vec<PathBuf>,
}

impl Revision {
    /// Reads the files of `commit`. Untracked files are excluded only in `override_directory`,
    /// because the installed skills may be untracked.
    pub fn from_commit(
        repository: &Path,
        commit: &str,
        override_directory: &Path,
    ) -> io::Result<Self> {
        let arguments = [&["diff-index"], &DIFF_OPTIONS[..], &[commit, "--"]].concat();
        Self::from_diff(repository, &arguments, override_directory)
    }

    /// Reads the staged files. Untracked files under `project_root` are excluded, except for files
    /// that the installer may have written: in `_bmad/`, and in hidden directories.
    pub fn from_index(
        repository: &Path,
        project_root: &Path,
        override_directory: &Path,
    ) -> io::Result<Self> {
        let arguments = [&["diff-files"], &DIFF_OPTIONS[..]].concat();
        let mut revision = Self::from_diff(repository, &arguments, override_directory)?;
        let bmad_directory = override_directory.parent().unwrap_or(override_directory);
        for path in list_untracked_files(repository, project_root)? {
            let is_in_hidden_directory =
                path.strip_prefix(project_root).is_ok_and(|relative_path| {
                    relative_path.as_os_str().as_encoded_bytes().starts_with(b".")
                });
            if !is_in_hidden_directory && !path.starts_with(bmad_directory) {
                revision.file_system.objects.insert(path, None);
            }
        }
        revision.add_sparse_files(repository, project_root)?;
        Ok(revision)
    }

    /// Overlays the staged files under `directory` that a sparse checkout omits from the disk.
    fn add_sparse_files(&mut self, repository: &Path, directory: &Path) -> io::Result<()> {
        let pathspec = directory.to_string_lossy();
        let arguments = ["--literal-pathspecs", "ls-files", "-z", "-t", "--stage", "--", &pathspec];
        for record in run_git(repository, &arguments)?.split_terminator('\0') {
            // The format is "TAG MODE OBJECT STAGE\tPATH". The tag `S` means skip-worktree.
            if let Some((header, relative_path)) = record.split_once('\t')
                && let ["S", mode, object_id, _] = header.split(' ').collect::<Vec<_>>()[..]
                && let Some(object) = GitObject::from_mode(mode, object_id)
            {
                self.file_system.objects.insert(repository.join(relative_path), Some(object));
            }
        }
        Ok(())
    }

    /// Overlays the old side of the raw diff that `git <diff_arguments>` prints, and excludes the
    /// untracked files in `override_directory`.
    fn from_diff(
        repository: &Path,
        diff_arguments: &[&str],
        override_directory: &Path,
    ) -> io::Result<Self> {
        let mut overlay = GitOverlayFs::new(repository);
        for path in list_untracked_files(repository, override_directory)? {
            overlay.objects.insert(path, None);
        }
        let mut revision = Self { file_system: overlay, changed_paths: Vec::new() };
        let stdout = run_git(repository, diff_arguments)?;
        // An unmerged file, with the status `U`, has no single old version.
        for change in parse_raw_diff(&stdout).iter().filter(|change| change.status != "U") {
            let path = repository.join(change.path);
            let old_object = GitObject::from_mode(change.old_mode, change.old_id);
            if change.new_mode == SUBMODULE_MODE && old_object.is_none() {
                revision.add_submodule(&path, change, override_directory)?;
            } else {
                revision.changed_paths.push(path.clone());
                revision.file_system.objects.insert(path, old_object);
            }
        }
        Ok(revision)
    }

    /// Overlays the old side of `change` to the submodule at `path`. An unreadable submodule is an
    /// error only if it contains `override_directory` or is inside it.
    fn add_submodule(
        &mut self,
        path: &Path,
        change: &RawChange,
        override_directory: &Path,
    ) -> io::Result<()> {
        let is_checked_out = path.join(".git").exists();
        if change.old_mode != SUBMODULE_MODE {
            return if is_checked_out { self.exclude_submodule_files(path) } else { Ok(()) };
        }
        if is_checked_out && has_commit(path, change.old_id) {
            let submodule = Self::from_commit(path, change.old_id, override_directory)?;
            self.changed_paths.extend(submodule.changed_paths);
            self.file_system.add_submodule(path, submodule.file_system);
        } else if override_directory.starts_with(path) || path.starts_with(override_directory) {
            return Err(io::Error::other(GitError::MissingSubmoduleCommit {
                path: change.path.to_owned(),
                commit: change.old_id.to_owned(),
            }));
        } else {
            log::debug!("skipping the submodule {path:?}: commit {} is missing", change.old_id);
        }
        Ok(())
    }

    /// Excludes the files of `submodule`, which the revision does not have.
    fn exclude_submodule_files(&mut self, submodule: &Path) -> io::Result<()> {
        let arguments = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
        for relative_path in run_git(submodule, &arguments)?.split_terminator('\0') {
            let path = submodule.join(relative_path);
            self.changed_paths.push(path.clone());
            // The submodule may have replaced a directory that had this file.
            self.file_system.objects.entry(path).or_insert(None);
        }
        Ok(())
    }
}

/// Returns the id of the best common ancestor of `HEAD` and `revision`.
pub fn find_merge_base(repository: &Path, revision: &str) -> io::Result<String> {
    if let Ok(stdout) = run_git(repository, &["merge-base", "--end-of-options", revision, "HEAD"])
        && !stdout.trim().is_empty()
    {
        return Ok(stdout.trim().to_owned());
    }
    let is_shallow =
        run_git(repository, &["rev-parse", "--is-shallow-repository"])?.trim() == "true";
    let revision = revision.to_owned();
    Err(io::Error::other(if is_shallow {
        GitError::ShallowClone { revision }
    } else if has_commit(repository, &revision) {
        GitError::UnrelatedHistory { revision }
    } else {
        GitError::UnknownRevision { revision }
    }))
}

/// Returns the id of the oldest first-parent ancestor of `HEAD` in the repository that contains
/// `directory`.
pub fn find_root_commit(directory: &Path) -> Option<String> {
    let arguments = ["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"];
    Some(run_git(directory, &arguments).ok()?.lines().next()?.to_owned())
}

fn has_commit(repository: &Path, revision: &str) -> bool {
    let commit = format!("{revision}^{{commit}}");
    let arguments = ["rev-parse", "--verify", "--quiet", "--end-of-options", &commit];
    run_git(repository, &arguments).is_ok_and(|commit_id| !commit_id.is_empty())
}

/// Returns the files under `directory` that git neither tracks nor ignores.
fn list_untracked_files(repository: &Path, directory: &Path) -> io::Result<Vec<PathBuf>> {
    if !directory.starts_with(repository) {
        return Ok(Vec::new());
    }
    let pathspec = directory.to_string_lossy();
    let arguments = [
        "--literal-pathspecs",
        "ls-files",
        "-z",
        "--others",
        "--exclude-standard",
        "--",
        &pathspec,
    ];
    let stdout = run_git(repository, &arguments)?;
    Ok(stdout.split_terminator('\0').map(|relative_path| repository.join(relative_path)).collect())
}
