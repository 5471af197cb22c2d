//! Reads the conflict stages of an unmerged file from git's index.

use std::path::Path;

use super::call_cache::run_cached_git;
use crate::{
    document::UnmergedStages,
    fs::{CachedFs, display_path},
};

/// Implements [`CachedFs::read_unmerged_stages`].
pub fn read_unmerged_stages(fs: &CachedFs, path: &Path) -> Option<UnmergedStages> {
    let real_path = fs.resolve_symlinks(path);
    let repository = fs.find_repository(&real_path)?;
    let pathspec = format!("./{}", display_path(&repository, &real_path));
    let arguments = ["--literal-pathspecs", "ls-files", "-z", "--unmerged", "--", &pathspec];
    let mut stages = UnmergedStages::default();
    for record in run_cached_git(fs, &repository, &arguments, "").ok()?.iter() {
        // The format is "MODE OBJECT STAGE\tPATH".
        let mut fields = record.split([' ', '\t']).skip(1);
        let (object_id, stage_number) = (fields.next()?, fields.next()?);
        let blob = run_cached_git(fs, &repository, &["cat-file", "blob", object_id], "").ok()?;
        // Output with several records contains NUL bytes, and is not text.
        if blob.len() > 1 {
            return None;
        }
        let text = Some(blob.iter().cloned().collect());
        match stage_number {
            "1" => stages.base = text,
            "2" => stages.ours = text,
            _ => stages.theirs = text,
        }
    }
    Some(stages)
}
