//! Edits a repository's `info/exclude`, whose rules persist through a stash, a clean and a branch
//! switch.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::{error::GitError, run_git};
use crate::{error::Result, fs::SaveLock};

/// Precedes each rule that skilltailor adds, so that a rule which the user wrote is never removed.
const MARKER: &str = "# skilltailor: user layer\n";

/// Adds the rules `added` to the exclude file of `repository`, and removes the rules `removed`.
/// Never writes through a symlink.
pub fn update_exclude_file(repository: &Path, added: &[String], removed: &[String]) -> Result<()> {
    let Some(directory) = find_info_directory(repository) else {
        log::debug!("not updating the exclude rules: {repository:?} has no git directory");
        return Ok(());
    };
    let path = directory.join("exclude");
    if [&repository.join(".git"), &directory, &path].iter().any(|path| path.is_symlink()) {
        return Err(GitError::ExcludeFileSymlink { path }.into());
    }
    let to_error = |source| GitError::UpdateExcludeFile { path: path.clone(), source };
    let text = read_text_or_empty(&path).map_err(to_error)?;
    if edit_rules(&text, added, removed) == text {
        return Ok(());
    }
    // Several projects can share the repository, so the file is read again under a lock.
    let _lock = SaveLock::lock_directory(&directory)?;
    let text = read_text_or_empty(&path).map_err(to_error)?;
    Ok(replace_file(&path, &edit_rules(&text, added, removed)).map_err(to_error)?)
}

fn read_text_or_empty(path: &Path) -> io::Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        result => result,
    }
}

/// Atomically replaces the content of `path` with `text`, and preserves its permissions.
fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    if let Ok(metadata) = path.metadata() {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}

/// Returns `text` without the marked rules in `removed`, and with the missing rules of `added`.
fn edit_rules(text: &str, added: &[String], removed: &[String]) -> String {
    let mut text = text.to_owned();
    for rule in removed {
        text = text.replace(&format!("{MARKER}{rule}\n"), "");
    }
    for rule in added {
        if rule.contains(['\n', '\r']) || text.lines().any(|line| line == rule) {
            continue;
        }
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text += &format!("{MARKER}{rule}\n");
    }
    text
}

fn find_info_directory(repository: &Path) -> Option<PathBuf> {
    let git_directory = repository.join(".git");
    if git_directory.join("HEAD").is_file() {
        return Some(git_directory.join("info"));
    }
    // In a linked work tree or a submodule, `.git` is a file.
    if !git_directory.is_file() {
        return None;
    }
    let stdout = run_git(repository, &["rev-parse", "--git-common-dir"]).ok()?;
    Some(repository.join(stdout.lines().next()?).join("info"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edit_changes_only_marked_rules() {
        for (text, expected) in [
            ("/old".to_owned(), format!("/old\n{MARKER}/new\n")),
            (format!("{MARKER}/old\n/new\n"), "/new\n".to_owned()),
        ] {
            assert_eq!(edit_rules(&text, &["/new".into()], &["/old".into()]), expected);
        }
    }
}
