//! Path formatting, path validation and content hashes.

use std::path::{Component, MAIN_SEPARATOR, Path};

use sha2::{Digest, Sha256};

/// Formats `path` with forward slashes, and relative to `base` if it is under `base`.
pub fn display_path(base: &Path, path: &Path) -> String {
    path.strip_prefix(base).unwrap_or(path).to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// Returns whether `path` consists only of normal components, with no root or `..`, so that joining
/// it to a directory cannot escape that directory. Symlinks are not considered.
pub fn is_safe_relative_path(path: &str) -> bool {
    Path::new(path).components().all(|component| matches!(component, Component::Normal(_)))
}

/// Returns the SHA-256 hash of `bytes` in lowercase hexadecimal.
pub fn compute_sha256_hex(bytes: &[u8]) -> String {
    let digest = Sha256::digest(bytes);
    let nibbles = digest.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
    nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect()
}
