//! The size limit of a pack.

use std::{collections::HashSet, path::PathBuf};

use super::PackError;
use crate::{error::Result, fs::CachedFs};

const MAX_FILES: usize = 1000;
const MAX_BYTES: u64 = 16 << 20;

/// The files of one pack that have been counted so far, and their total size.
#[derive(Default)]
pub(super) struct SizeBudget {
    paths: HashSet<PathBuf>,
    byte_count: u64,
}

impl SizeBudget {
    /// Counts each of `paths` once, without reading it. Fails if the total exceeds the limit.
    pub fn reserve_files(&mut self, fs: &CachedFs, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            if self.paths.insert(path.clone()) {
                let size = fs.stat(path).map_or(0, |metadata| metadata.size);
                self.byte_count = self.byte_count.saturating_add(size);
            }
            if self.paths.len() > MAX_FILES || self.byte_count > MAX_BYTES {
                return Err(PackError::TooLarge.into());
            }
        }
        Ok(())
    }
}
