//! Writes several files so that either all of them change or none does.

#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::{
    collections::BTreeSet,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use tempfile::TempPath;

use super::{
    disk::DiskFs, error::FsError, file_system::FileSystem, lock::SaveLock,
    parallel::map_with_concurrent_syncs,
};
use crate::{
    bmad::ShippedFile,
    error::{Error, Result},
};

const TEMPORARY_PREFIX: &str = ".skilltailor-";
/// With this suffix, the ignore rule for user files also covers a temporary file that a killed
/// process leaves behind.
const TEMPORARY_SUFFIX: &str = ".user.toml";
/// A sample name of a temporary file, for testing whether git ignores such files.
pub const TEMPORARY_FILE: &str = ".skilltailor-0.user.toml";

const MAX_RETRIES: usize = if cfg!(windows) { 50 } else { 0 };
const RETRY_DELAY: Duration = Duration::from_millis(20);

/// Returns whether the file name `name` is relative to the project root instead of `custom/`.
pub fn is_outside_custom(name: &str) -> bool {
    name.starts_with('/')
}

/// Returns whether the file `name` is an installed copy of a skill's file or of a script.
pub fn is_shipped_copy(name: &str) -> bool {
    is_outside_custom(name) && ShippedFile::from_project_path(name).is_some()
}

/// The change that a save makes to one file.
#[derive(Clone, Debug)]
pub struct FileWrite {
    /// Relative to `custom/`, or to the project root if it starts with `/`.
    pub name: String,
    /// The destination with symlinks resolved, so that the write does not replace a symlink.
    pub path: PathBuf,
    /// The current content. `None` if the file does not exist.
    pub before: Option<Vec<u8>>,
    /// The new content. `None` deletes the file.
    pub after: Option<Vec<u8>>,
    /// The file's Unix permissions, or its last permissions if it was deleted.
    pub mode: Option<u32>,
    /// The Unix permissions of a file from which content was copied. The written file must not be
    /// more permissive.
    pub mode_limit: Option<u32>,
    /// If set, the write removes or recreates a symlink with this target, and does not modify the
    /// target.
    pub link: Option<PathBuf>,
    pub is_user_file: bool,
}

/// Applies `writes` in order, and rolls them back if one fails.
///
/// All new contents are first written to temporary files and synced, so a full disk stops the save
/// before any file changes. `_lock` proves that the caller has locked the destinations.
pub fn write_files_atomically(writes: &[FileWrite], _lock: &SaveLock) -> Result<()> {
    remove_temporary_files(writes);
    for write in writes {
        ensure_writable(write).map_err(|error| build_write_error(&write.path, error))?;
    }
    let staging_results = map_with_concurrent_syncs(writes, |write| {
        stage_content(write, write.after.as_deref())
            .map_err(|error| build_write_error(&write.path, error))
    });
    let staged_files = staging_results.into_iter().collect::<Result<Vec<_>>>()?;
    for (index, (write, staged_file)) in writes.iter().zip(staged_files).enumerate() {
        if let Err(source) = commit_file(&write.path, staged_file) {
            let changed_names = roll_back_writes(&writes[..index]);
            if changed_names.is_empty() {
                return Err(build_write_error(&write.path, source));
            }
            let path = write.path.clone();
            return Err(FsError::IncompleteRollback { path, source, changed_names }.into());
        }
    }
    remove_empty_directories(writes);
    Ok(())
}

/// Restores the previous content of `writes`, and returns the names of the files that could not be
/// restored.
fn roll_back_writes(writes: &[FileWrite]) -> Vec<String> {
    let mut failed_names = Vec::new();
    for write in writes {
        let staged_file = stage_content(write, write.before.as_deref());
        if let Err(error) = staged_file.and_then(|file| commit_file(&write.path, file)) {
            log::debug!("cannot roll back {:?}: {error}", write.path);
            failed_names.push(write.name.clone());
        }
    }
    failed_names
}

/// Removes the temporary files and empty directories that an interrupted save of `writes` left.
pub fn clean_directories(writes: &[FileWrite]) {
    remove_temporary_files(writes);
    remove_empty_directories(writes);
}

/// Removes the temporary files of earlier, killed saves from the directories of `writes`.
fn remove_temporary_files(writes: &[FileWrite]) {
    let directories: BTreeSet<&Path> =
        writes.iter().filter_map(|write| write.path.parent()).collect();
    for directory in directories {
        for (name, _) in DiskFs.list_directory(directory).unwrap_or_default() {
            if name.starts_with(TEMPORARY_PREFIX)
                && name.ends_with(TEMPORARY_SUFFIX)
                && let Err(error) = fs::remove_file(directory.join(&name))
            {
                log::debug!("cannot remove {name:?} from {directory:?}: {error}");
            }
        }
    }
}

/// Removes each skill directory, and each subdirectory of `custom/`, whose last file `writes`
/// deleted.
fn remove_empty_directories(writes: &[FileWrite]) {
    for write in writes.iter().filter(|write| write.after.is_none()) {
        // `/.<tool>/skills/` and `/_bmad/<module>/` are kept.
        let kept_depth = if is_outside_custom(&write.name) { 3 } else { 0 };
        let depth = write.name.matches('/').count().saturating_sub(kept_depth);
        for directory in write.path.ancestors().skip(1).take(depth) {
            // This fails for a directory that is not empty.
            if fs::remove_dir(directory).is_err() {
                break;
            }
        }
    }
}

/// Fails if the user may not write to the existing file of `write`. Without this check, a rename
/// would replace the file, because it needs write permission only on the directory.
fn ensure_writable(write: &FileWrite) -> io::Result<()> {
    if write.before.is_none() || write.link.is_some() {
        return Ok(());
    }
    match fs::File::options().write(true).open(&write.path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(error),
        _ => Ok(()),
    }
}

pub(super) fn build_write_error(path: &Path, source: io::Error) -> Error {
    FsError::Write { path: path.to_owned(), source }.into()
}

/// Writes `content`, or the symlink of `write`, to a temporary file next to `write.path`. Returns
/// `None` if `content` is `None`, which is a deletion.
fn stage_content(write: &FileWrite, content: Option<&[u8]>) -> io::Result<Option<TempPath>> {
    let (Some(bytes), Some(directory)) = (content, write.path.parent()) else { return Ok(None) };
    fs::create_dir_all(directory)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY_PREFIX).suffix(TEMPORARY_SUFFIX);
    if let Some(link_target) = &write.link {
        let link = builder.make_in(directory, |path| symlink(link_target, path))?;
        return Ok(Some(link.into_temp_path()));
    }
    let mut file = builder.make_in(directory, |path| fs::File::create_new(path))?;
    #[cfg(unix)]
    set_owner_and_mode(file.as_file(), write)?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_data()?;
    Ok(Some(file.into_temp_path()))
}

/// Renames `staged_file` to `path`, or deletes `path` if `staged_file` is `None`.
fn commit_file(path: &Path, mut staged_file: Option<TempPath>) -> io::Result<()> {
    retry_on_permission_denied(|| {
        let Some(file) = staged_file.take() else { return fs::remove_file(path) };
        file.persist(path).map_err(|failure| {
            // The next attempt needs the temporary file.
            staged_file = Some(failure.path);
            failure.error
        })
    })
}

/// Retries `operation` for up to one second on Windows, which cannot replace a file while another
/// program has it open.
fn retry_on_permission_denied(mut operation: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let mut remaining_retries = MAX_RETRIES;
    loop {
        match operation() {
            Err(error)
                if error.kind() == io::ErrorKind::PermissionDenied && remaining_retries > 0 =>
            {
                remaining_retries -= 1;
                thread::sleep(RETRY_DELAY);
            }
            result => return result,
        }
    }
}

/// Gives the temporary `file` the owner of the file that it replaces, and the mode of `write`.
#[cfg(unix)]
fn set_owner_and_mode(file: &fs::File, write: &FileWrite) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    // Only root can change the owner. Any other user becomes the new owner.
    if let Ok(metadata) = write.path.metadata()
        && let Err(error) = fchown(file, Some(metadata.uid()), Some(metadata.gid()))
    {
        log::debug!("cannot preserve the owner of {:?}: {error}", write.path);
    }
    let mode = match (write.mode, write.mode_limit) {
        (None, None) => return Ok(()),
        (Some(mode), None) => mode,
        (None, Some(mode_limit)) => file.metadata()?.mode() & (mode_limit | 0o600),
        (Some(mode), Some(mode_limit)) => restrict_mode(mode, mode_limit),
    };
    file.set_permissions(fs::Permissions::from_mode(mode))
}

/// Clears all bits of `mode` for each class (group, others) that has no read permission in
/// `mode_limit`.
#[cfg(unix)]
fn restrict_mode(mut mode: u32, mode_limit: u32) -> u32 {
    if mode_limit & 0o040 == 0 {
        mode &= !0o070;
    }
    if mode_limit & 0o004 == 0 {
        mode &= !0o007;
    }
    mode
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn mode_excludes_classes_without_read_permission() {
        for (mode, mode_limit, expected) in
            [(0o664, 0o644, 0o664), (0o664, 0o640, 0o660), (0o755, 0o400, 0o700)]
        {
            assert_eq!(restrict_mode(mode, mode_limit), expected);
        }
    }
}
