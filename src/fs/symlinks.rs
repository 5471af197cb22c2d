//! Symlink resolution, one path component at a time.

use std::path::{Component, Path, PathBuf};

use super::{
    cached_fs::CachedFs,
    file_system::{FileKind, FileMetadata},
};
use crate::document::LoadError;

/// The maximum number of symlinks in one path, as on Linux.
const MAX_SYMLINKS: usize = 40;

/// A path with every symlink resolved, including one whose target does not exist.
#[derive(Default)]
pub(super) struct ResolvedPath {
    pub real_path: PathBuf,
    /// The metadata of `real_path`, or `None` if it does not exist.
    pub metadata: Option<FileMetadata>,
    pub followed_links: Vec<FollowedLink>,
}

pub(super) struct FollowedLink {
    /// The location of the symlink itself.
    pub path: PathBuf,
    pub real_target: PathBuf,
}

/// Resolves all symlinks in `path`, regardless of the symlink policy.
pub(super) fn resolve_path(fs: &CachedFs, path: &Path) -> Result<ResolvedPath, LoadError> {
    let mut resolved = ResolvedPath::default();
    resolved.append_path(fs, path, 0).map_err(LoadError::unreadable)?;
    Ok(resolved)
}

impl ResolvedPath {
    pub fn kind(&self) -> Option<FileKind> {
        self.metadata.as_ref().map(|metadata| metadata.kind)
    }

    /// Appends and resolves each component of `path`. `link_depth` is the number of symlinks whose
    /// targets are being resolved by the callers.
    fn append_path(&mut self, fs: &CachedFs, path: &Path, link_depth: usize) -> Result<(), String> {
        for component in path.components() {
            let is_directory = self.kind() == Some(FileKind::Directory);
            match component {
                Component::CurDir => continue,
                Component::ParentDir if is_directory => _ = self.real_path.pop(),
                Component::ParentDir => {
                    let path = &self.real_path;
                    return Err(format!("cannot resolve `..`: {path:?} is not a directory"));
                }
                _ => self.real_path.push(component),
            }
            self.metadata = match component {
                Component::Normal(_) if !is_directory => None,
                _ => fs.stat_real_path(&self.real_path)?,
            };
            let link_target =
                self.metadata.as_mut().and_then(|metadata| metadata.link_target.take());
            let Some(link_target) = link_target else { continue };
            if link_depth + self.followed_links.len() >= MAX_SYMLINKS {
                return Err("the path contains too many symbolic links".to_owned());
            }
            let link_path = self.real_path.clone();
            self.real_path.pop();
            self.metadata = fs.stat_real_path(&self.real_path)?;
            self.append_path(fs, &link_target, link_depth + 1)?;
            let real_target = self.real_path.clone();
            self.followed_links.push(FollowedLink { path: link_path, real_target });
        }
        Ok(())
    }
}
