//! Copies of the modified installed files, made before an upgrade.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::{
    bmad::join_relative_path,
    state::json_file::{create_private_directory, to_unix_seconds},
};

/// Writes `files`, which are keyed by their path in the project, to a new subdirectory of `parent`.
/// Returns that subdirectory.
pub(super) fn write_install_backup(
    parent: &Path,
    files: &BTreeMap<String, Vec<u8>>,
) -> io::Result<PathBuf> {
    create_private_directory(parent)?;
    let prefix = format!("{}-", to_unix_seconds(SystemTime::now()));
    let directory = tempfile::Builder::new().prefix(&prefix).tempdir_in(parent)?.keep();
    for (project_path, bytes) in files {
        let path = join_relative_path(&directory, project_path);
        create_private_directory(path.parent().unwrap_or(&directory))?;
        std::fs::write(path, bytes)?;
    }
    Ok(directory)
}
