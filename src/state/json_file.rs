//! The files in the state directory: versioned JSON, private to the user, and written atomically.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Serialize, de::DeserializeOwned};

use super::error::{StateError, StateFileKind};
use crate::{error::Result, fs::compute_sha256_hex};

/// Reads the file at `path`, whose `version` must be from 1 to `max_version`. `kind` names the file
/// in an error.
pub fn read_json<T: DeserializeOwned>(
    path: &Path,
    max_version: u64,
    kind: StateFileKind,
) -> Result<T> {
    let to_error = |reason: String| StateError::InvalidFile { kind, path: path.to_owned(), reason };
    let bytes = fs::read(path).map_err(|error| to_error(error.to_string()))?;
    let json: serde_json::Value =
        serde_json::from_slice(&bytes).map_err(|error| to_error(error.to_string()))?;
    if !json["version"].as_u64().is_some_and(|version| (1..=max_version).contains(&version)) {
        let version = json["version"].clone();
        return Err(StateError::UnsupportedVersion { kind, path: path.to_owned(), version }.into());
    }
    Ok(serde_json::from_value(json).map_err(|error| to_error(error.to_string()))?)
}

/// Atomically writes `value` to `path`, and creates the parent directories.
pub fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    create_private_directory(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.as_file_mut().write_all(&serde_json::to_vec_pretty(value)?)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}

/// Creates `directory` and its missing parents, with mode 0700 on Unix.
pub fn create_private_directory(directory: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(directory)
}

/// Returns the first 16 hexadecimal digits of the SHA-256 of `bytes`, for use as a file name.
pub fn compute_short_hash(bytes: &[u8]) -> String {
    compute_sha256_hex(bytes)[..16].to_owned()
}

/// Returns the sorted names of the `.json` files in `directory`, without that extension. Returns an
/// empty list if `directory` is missing.
pub fn list_json_stems(directory: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(directory) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        result => result?,
    };
    let mut stems = Vec::new();
    for entry in entries {
        if let Some(stem) = entry?.file_name().to_str().and_then(|name| name.strip_suffix(".json"))
        {
            stems.push(stem.to_owned());
        }
    }
    stems.sort_unstable();
    Ok(stems)
}

pub fn remove_file_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Renames the unreadable file at `path` to `<stem>.damaged-<number>`, and returns the new path.
pub fn quarantine_file(path: &Path) -> io::Result<PathBuf> {
    let new_path = (1..u32::MAX)
        .map(|number| path.with_extension(format!("damaged-{number}")))
        .find(|candidate| !candidate.exists())
        .ok_or(io::ErrorKind::AlreadyExists)?;
    fs::rename(path, &new_path)?;
    Ok(new_path)
}

/// Returns the modification time of `path` in seconds since the Unix epoch, or 0 if it is unknown.
pub fn get_modification_time(path: &Path) -> u64 {
    fs::metadata(path).and_then(|metadata| metadata.modified()).map_or(0, to_unix_seconds)
}

pub fn to_unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |duration| duration.as_secs())
}
