//! Looks up programs on the `PATH`, and runs them.

use std::{ffi::OsString, path::Path, process::Command};

use crate::{error::Result, fs::error::FsError};

/// Returns a command for the program `name`. Unlike `Command::new`, this also finds a script on
/// Windows, such as `code.cmd` for `code`.
pub fn create_command(name: &str) -> Command {
    which::which(name).map_or_else(|_| Command::new(name), Command::new)
}

/// Runs `command`, a program and its arguments, in `directory` with this process's standard
/// streams. Ctrl-C then stops only the program, for the remaining life of this process.
pub fn run_on_terminal(command: &[OsString], directory: &Path) -> Result<()> {
    let program =
        command.first().map(|program| program.to_string_lossy().into_owned()).unwrap_or_default();
    #[cfg(unix)]
    if let Err(error) =
        signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::default())
    {
        log::debug!("cannot handle SIGINT: {error}");
    }
    log::debug!("starting {program:?} in {directory:?}");
    match create_command(&program).args(command.iter().skip(1)).current_dir(directory).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(FsError::ProgramFailed { program, status }.into()),
        Err(source) => Err(FsError::ProgramNotStarted { program, source }.into()),
    }
}
