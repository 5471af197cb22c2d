//! A temporary directory in which a project's scripts run on copies of its files.
#![allow(clippy::disallowed_methods, reason = "this module writes files and starts processes")]

use std::{
    ffi::OsStr,
    fs, io,
    path::{Component, Path, PathBuf},
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use tempfile::{NamedTempFile, TempDir};

use super::error::VerifyError;
use crate::{
    error::Result,
    fs::{FsError, canonicalize, create_command},
};

const TIMEOUT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(2);
const PYTHON_PROGRAMS: [&str; 2] = ["python3", "python"];

/// The `Err` is a message for the verification report.
pub type ScriptResult<T> = std::result::Result<T, String>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interpreter {
    Uv,
    Python,
}

pub struct ScriptSandbox {
    directory: TempDir,
    has_uv: bool,
    /// The name of a Python executable, version 3.11 or later, that has the required packages.
    python_program: Option<&'static str>,
}

/// The output of a script that exited with code 0.
pub struct ScriptOutput {
    pub stdout: String,
    pub stderr: String,
}

impl ScriptSandbox {
    /// Creates an empty sandbox, and finds the interpreters. `packages` are the Python packages
    /// that the scripts import besides the standard library.
    pub fn new(packages: &'static [&'static str]) -> Result<Self> {
        let directory = tempfile::Builder::new()
            .prefix("skilltailor-verify-")
            .tempdir()
            .map_err(FsError::from_temporary_directory)?;
        let can_run = |program: &str, arguments: &[&OsStr]| {
            run_program(program, arguments, directory.path()).is_ok()
        };
        // `tomllib` was added in Python 3.11.
        let import_statement = format!("import {}", [&["tomllib"], packages].concat().join(", "));
        let python_program = PYTHON_PROGRAMS
            .into_iter()
            .find(|program| can_run(program, &["-c", &import_statement].map(OsStr::new)));
        let has_uv = can_run("uv", &[OsStr::new("--version")]);
        log::debug!("found Python: {python_program:?}, found uv: {has_uv}");
        if python_program.is_none() && !has_uv {
            return Err(VerifyError::MissingInterpreter { packages }.into());
        }
        Ok(Self { directory, has_uv, python_program })
    }

    pub fn has_uv(&self) -> bool {
        self.has_uv
    }

    pub fn root(&self) -> PathBuf {
        canonicalize(self.directory.path())
    }

    /// Returns the location of the absolute `path` in the sandbox. All its components are kept,
    /// because BMad's scripts inspect the directories above a skill.
    pub fn map_path(&self, path: &Path) -> PathBuf {
        let mut sandbox_path = self.root();
        sandbox_path.extend(
            path.components().filter(|component| matches!(component, Component::Normal(_))),
        );
        sandbox_path
    }

    /// Creates the directory that `original_path` maps to, with its parents.
    pub fn create_directory(&self, original_path: &Path) -> Result<()> {
        let path = self.map_path(original_path);
        fs::create_dir_all(&path)
            .map_err(|source| VerifyError::SandboxWrite { path, source }.into())
    }

    /// Writes `bytes` to the file that `original_path` maps to.
    pub fn write_file(&self, original_path: &Path, bytes: &[u8]) -> Result<()> {
        self.create_directory(original_path.parent().unwrap_or(original_path))?;
        let path = self.map_path(original_path);
        fs::write(&path, bytes).map_err(|source| VerifyError::SandboxWrite { path, source }.into())
    }

    /// Runs the `preferred` interpreter, or the other interpreter if `preferred` is not installed.
    /// An `Err` contains the last line of the output, without the sandbox's path.
    pub fn run_interpreter(
        &self,
        preferred: Interpreter,
        arguments: &[&OsStr],
        working_directory: &Path,
    ) -> ScriptResult<ScriptOutput> {
        let result = match self.python_program {
            Some(python) if preferred == Interpreter::Python || !self.has_uv => {
                run_program(python, arguments, working_directory)
            }
            _ => {
                let uv_arguments = ["run", "--no-project", "--quiet"].map(OsStr::new);
                run_program("uv", &[&uv_arguments, arguments].concat(), working_directory)
            }
        };
        result.map_err(|error| error.to_string().replace(&*self.root().to_string_lossy(), ""))
    }
}

/// Runs `program`, and kills it after [`TIMEOUT`]. If its exit code is not 0, the error has the
/// last non-empty line of its output.
fn run_program(
    program: &str,
    arguments: &[&OsStr],
    working_directory: &Path,
) -> io::Result<ScriptOutput> {
    log::debug!("running {program} {arguments:?} in {working_directory:?}");
    // Unlike a pipe, a file cannot fill up, so nothing has to be read while the program runs.
    let (stdout_file, stderr_file) = (NamedTempFile::new()?, NamedTempFile::new()?);
    let mut child = create_command(program)
        .args(arguments)
        .current_dir(working_directory)
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env("PYTHONUTF8", "1")
        .stdin(Stdio::null())
        .stdout(stdout_file.reopen()?)
        .stderr(stderr_file.reopen()?)
        .spawn()?;
    let deadline = Instant::now() + TIMEOUT;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if Instant::now() > deadline {
            child.kill()?;
            child.wait()?;
            return Err(io::Error::other(format!("timed out after {} seconds", TIMEOUT.as_secs())));
        }
        thread::sleep(POLL_INTERVAL);
    };
    let stdout = String::from_utf8_lossy(&fs::read(stdout_file)?).into_owned();
    let stderr = String::from_utf8_lossy(&fs::read(stderr_file)?).into_owned();
    if status.success() {
        return Ok(ScriptOutput { stdout, stderr });
    }
    let last_line = stdout.lines().chain(stderr.lines()).rfind(|line| !line.trim().is_empty());
    Err(io::Error::other(last_line.map_or_else(|| status.to_string(), str::to_owned)))
}
