//! Fetches one commit of another repository with the user's git executable and credentials.

use std::{
    io,
    path::PathBuf,
    process::{Output, Stdio},
};

use super::{
    error::GitError,
    overlay::{GitObject, GitOverlayFs},
    remote::{HashAlgorithm, TemporaryRepository, can_prompt, format_failure_reason},
    run_git,
    settings::ConnectionSettings,
};
use crate::fs::is_safe_relative_path;

const SHA256_HEX_LENGTH: usize = 64;

pub struct FetchedCommit {
    pub file_system: GitOverlayFs,
    /// The virtual directory of `file_system` that contains the commit's files.
    pub root: PathBuf,
    /// The full commit id.
    pub commit_id: String,
}

/// Fetches `reference`, or `HEAD` if `reference` is `None`, from `url` into a temporary repository.
pub fn fetch_commit(
    url: &str,
    reference: Option<&str>,
    settings: &ConnectionSettings,
) -> io::Result<FetchedCommit> {
    let reference = reference.unwrap_or("HEAD");
    if !is_plain_reference(reference) {
        return Err(io::Error::other(GitError::InvalidReference { reference: reference.into() }));
    }
    let TemporaryRepository { directory: temporary_directory, path: repository, .. } =
        fetch_into_repository(url, reference, settings)?;
    let root = repository.with_file_name("files");

    let commit =
        run_git(&repository, &["rev-parse", "--verify", "FETCH_HEAD^{commit}"])?.trim().to_owned();
    let mut overlay = GitOverlayFs::new(&repository);
    for record in run_git(&repository, &["ls-tree", "-r", "-z", &commit])?.split_terminator('\0') {
        // The format is "MODE TYPE OBJECT\tPATH".
        if let Some((header, relative_path)) = record.split_once('\t')
            && let [mode, _, object_id] = header.split(' ').collect::<Vec<_>>()[..]
            && is_safe_relative_path(relative_path)
        {
            overlay.objects.insert(root.join(relative_path), GitObject::from_mode(mode, object_id));
        }
    }
    overlay.temporary_directory = Some(temporary_directory);
    Ok(FetchedCommit { file_system: overlay, root, commit_id: commit })
}

/// Returns whether git parses `reference` as a name, and not as an option or a refspec.
fn is_plain_reference(reference: &str) -> bool {
    !reference.is_empty()
        && !reference.starts_with(['-', '+'])
        && !reference.contains([' ', ':', '*', '^'])
        && !reference.contains(char::is_control)
}

/// Fetches `reference` from `url` into a new repository that has the hash algorithm of `url`.
fn fetch_into_repository(
    url: &str,
    reference: &str,
    settings: &ConnectionSettings,
) -> io::Result<TemporaryRepository> {
    // Querying the algorithm first would cost every fetch a second connection and password prompt.
    let mut repository = TemporaryRepository::create(HashAlgorithm::Sha1)?;
    let mut output = run_fetch(&repository, url, reference, settings)?;
    if may_be_algorithm_mismatch(&output) && is_sha256_remote(&repository, url, settings)? {
        repository = TemporaryRepository::create(HashAlgorithm::Sha256)?;
        output = run_fetch(&repository, url, reference, settings)?;
    }
    if output.status.success() {
        return Ok(repository);
    }
    let reason = format_failure_reason(&output, "fetch");
    let is_abbreviated_id = (7..40).contains(&reference.len())
        && reference.bytes().all(|byte| byte.is_ascii_hexdigit());
    Err(io::Error::other(if is_abbreviated_id {
        GitError::AbbreviatedCommitId { reason }
    } else {
        GitError::FetchFailed { reason }
    }))
}

/// Runs a shallow `git fetch` of `reference` from `url` in `repository`.
fn run_fetch(
    repository: &TemporaryRepository,
    url: &str,
    reference: &str,
    settings: &ConnectionSettings,
) -> io::Result<Output> {
    let mut command = repository.create_remote_command(settings);
    command.args(["fetch", "--depth=1", "--no-tags", "--no-recurse-submodules", "--"]);
    let output = command.args([url, reference]).output()?;
    // The URL is not logged, because it can contain credentials.
    log::debug!("ran git fetch of {reference:?} in {:?}: {}", repository.path, output.status);
    Ok(output)
}

/// Returns whether the fetch with `output` may have failed because of the hash algorithm. On a
/// terminal, git's messages are not captured, so that applies to any error.
fn may_be_algorithm_mismatch(output: &Output) -> bool {
    let stderr = String::from_utf8_lossy(&output.stderr);
    output.status.code().is_some_and(|code| code != 0)
        && (can_prompt() || stderr.contains("algorithm") || stderr.contains("object format"))
}

fn is_sha256_remote(
    repository: &TemporaryRepository,
    url: &str,
    settings: &ConnectionSettings,
) -> io::Result<bool> {
    let mut command = repository.create_remote_command(settings);
    // The fetch has already reported any connection error.
    let output = command.args(["ls-remote", "--", url]).stderr(Stdio::null()).output()?;
    // Each line is "OBJECT\tREF".
    Ok(output.stdout.iter().position(|&byte| byte == b'\t') == Some(SHA256_HEX_LENGTH))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_and_refspecs_are_not_plain_references() {
        for reference in ["main", "v1.2", "feature/a-b"] {
            assert!(is_plain_reference(reference), "{reference:?}");
        }
        for reference in ["", "--all", "+main", "a:b", "refs/*", "a b", "a\n"] {
            assert!(!is_plain_reference(reference), "{reference:?}");
        }
    }
}
