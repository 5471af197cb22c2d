//! The captured result of a process, and assertions on it.

use std::{fmt, io, process::Command};

use serde_json::Value;
use skilltailor::fs;

/// The exit codes with which Wine's loader occasionally fails before the program starts.
const WINE_LOADER_FAILURES: [i32; 2] = [0xc000_0142_u32.cast_signed(), 1359];

#[derive(Debug)]
pub struct CommandOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    /// Runs `command` to completion. Panics if a signal kills it.
    #[track_caller]
    pub fn capture(command: &mut Command) -> Self {
        let mut result = command.output();
        let code =
            result.as_ref().map_or_else(io::Error::raw_os_error, |output| output.status.code());
        if cfg!(windows) && code.is_some_and(|code| WINE_LOADER_FAILURES.contains(&code)) {
            result = command.output();
        }
        let output = result.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let Some(exit_code) = output.status.code() else {
            panic!("{command:?} ended with {}", output.status)
        };
        Self {
            exit_code,
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn assert_exit_code(self, expected: i32) -> Self {
        assert_eq!(self.exit_code, expected, "{self}");
        self
    }

    #[track_caller]
    pub fn assert_stdout_contains(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}:\n{self}");
        self
    }

    #[track_caller]
    pub fn assert_stderr_contains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "stderr lacks {text:?}:\n{self}");
        self
    }

    /// Asserts that neither stdout nor stderr contains `data`. Pass only text that the test itself
    /// supplied, such as a secret: an assertion on a message would pass vacuously once the message
    /// is reworded.
    #[track_caller]
    pub fn assert_no_leak(self, data: &str) -> Self {
        assert!(
            !self.stdout.contains(data) && !self.stderr.contains(data),
            "{data:?} leaks:\n{self}"
        );
        self
    }

    #[track_caller]
    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("stdout is not JSON:\n{self}"))
    }
}

/// Formats the output for snapshots: stdout, then any stderr and a non-zero exit code. Temporary
/// directories become `$TMP`, so that a snapshot is the same on each run and platform.
impl fmt::Display for CommandOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&normalize_paths(&self.stdout))?;
        if !self.stderr.is_empty() {
            write!(f, "------- stderr -------\n{}", normalize_paths(&self.stderr))?;
        }
        if self.exit_code != 0 {
            writeln!(f, "[exit code: {}]", self.exit_code)?;
        }
        Ok(())
    }
}

fn normalize_paths(text: &str) -> String {
    /// The length of a name such as `/.tmpAbc123`, which `tempfile` generates.
    const NAME_LENGTH: usize = 11;
    let parent = fs::canonicalize(&std::env::temp_dir()).display().to_string();
    let mut normalized = text.to_owned();
    for separator in ["/", "\\"] {
        let prefix = format!("{}{separator}.tmp", parent.replace('\\', separator));
        while let Some(start) = normalized.find(&prefix) {
            let rest_start = start + parent.len() + NAME_LENGTH;
            let rest = &normalized[rest_start..];
            let path = &rest[..rest.find(char::is_whitespace).unwrap_or(rest.len())];
            let replacement = format!("$TMP{}", path.replace('\\', "/"));
            normalized.replace_range(start..rest_start + path.len(), &replacement);
        }
    }
    normalized
}
