//! Starts git processes.

use std::{
    env,
    ffi::OsStr,
    io::{self, Write},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Instant,
};

use super::index_file::is_index_of_repository;

/// Returns a git command for `repository`, to which the caller adds the subcommand.
pub fn create_git_command(repository: &Path) -> Command {
    let mut command = Command::new("git");
    // `-C` is faster than `current_dir`, which makes a static build use `fork`.
    command.arg("-C").arg(repository).args(["-c", "core.fsmonitor=false"]);
    // Git sets these variables for a hook. They are wrong for any other repository.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    let index = env::var_os("GIT_INDEX_FILE");
    if index.is_some_and(|index| !is_index_of_repository(Path::new(&index), repository)) {
        command.env_remove("GIT_INDEX_FILE");
    }
    // A partial clone must not download missing objects.
    command.env("GIT_NO_LAZY_FETCH", "1");
    // Callers parse git's messages. Unlike `LC_ALL`, this keeps the encoding of password prompts.
    command.env("LANGUAGE", "C");
    command
}

/// Runs git in `repository` with `input` as its stdin, and returns its stdout. Exit code 1 counts
/// as success, because git uses it for "no match".
pub fn run_git_process(
    repository: &Path,
    arguments: &[impl AsRef<OsStr>],
    input: &str,
) -> io::Result<String> {
    let start_time = Instant::now();
    let mut command = create_git_command(repository);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| {
        log::debug!("cannot start git {} in {repository:?}: {error}", format_arguments(arguments));
        io::Error::other("git is not available")
    })?;
    let output = thread::scope(|scope| {
        // Writing on this thread could deadlock when the stdout pipe is full.
        if !input.is_empty()
            && let Some(mut stdin) = child.stdin.take()
        {
            scope.spawn(move || stdin.write_all(input.as_bytes()));
        }
        child.wait_with_output()
    })?;
    log::debug!(
        "ran git {} in {repository:?}: {} after {:?}",
        format_arguments(arguments),
        output.status,
        start_time.elapsed()
    );
    if matches!(output.status.code(), Some(0 | 1)) {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    let reason = stderr.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
    Err(io::Error::other(format!("git failed ({reason})")))
}

/// Formats `arguments` for the log. The text after `-S` is an override value, and is redacted.
fn format_arguments(arguments: &[impl AsRef<OsStr>]) -> String {
    let redacted_arguments: Vec<&OsStr> = arguments
        .iter()
        .map(|argument| match argument.as_ref().as_encoded_bytes() {
            [b'-', b'S', ..] => OsStr::new("-S<redacted>"),
            _ => argument.as_ref(),
        })
        .collect();
    format!("{redacted_arguments:?}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log_omits_search_text() {
        assert_eq!(format_arguments(&["log", "-Sprivate"]), r#"["log", "-S<redacted>"]"#);
    }
}
