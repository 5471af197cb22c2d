//! Finds the commit that added a string to a file.

use std::path::Path;

use crate::fs::{CachedFs, display_path};

#[derive(Clone, Debug)]
pub enum Authorship {
    Committed {
        author: String,
        /// The author date, in seconds since the Unix epoch.
        time: u64,
    },
    NotCommitted,
    /// There is no repository, git failed, or a shallow clone does not have the commit.
    Unknown,
}

/// Returns the author and date of the commit that added `text` to `file`. This searches the file's
/// history, which is slow in a large repository.
pub fn find_authorship(fs: &CachedFs, file: &Path, text: &str) -> Authorship {
    search_git_log(fs, &fs.resolve_symlinks(file), text).unwrap_or(Authorship::Unknown)
}

fn search_git_log(fs: &CachedFs, real_path: &Path, text: &str) -> Option<Authorship> {
    let repository = fs.find_repository(real_path)?;
    let run_git = |arguments: &[&str]| fs.run_git(&repository, arguments).ok();
    let relative_path = display_path(&repository, real_path);
    let committed_text = run_git(&["cat-file", "blob", &format!("HEAD:{relative_path}")]);
    if !committed_text.is_some_and(|committed_text| committed_text.contains(text)) {
        return Some(Authorship::NotCommitted);
    }
    let stdout = run_git(&[
        "--literal-pathspecs",
        "log",
        "-1",
        "--no-textconv",
        "--no-show-signature",
        "--format=%at%n%P%n%aN",
        &format!("-S{text}"),
        "--",
        &relative_path,
    ])?;
    let mut lines = stdout.lines();
    let (time, parents, author) = (lines.next()?, lines.next()?, lines.next()?);
    // The oldest commit of a shallow clone has no parents, so it appears to add every line.
    if parents.is_empty() && run_git(&["rev-parse", "--is-shallow-repository"])?.trim() == "true" {
        return None;
    }
    Some(Authorship::Committed { author: author.to_owned(), time: time.parse().ok()? })
}
