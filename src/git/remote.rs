//! Runs the git commands that connect to another repository, with the user's credentials.

use std::{
    env,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use tempfile::TempDir;

use super::settings::ConnectionSettings;
use crate::fs::{canonicalize, create_git_command};

/// Other transports, such as `ext::`, can run a program that the URL names.
const ALLOWED_PROTOCOLS: &str = "file:git:http:https:ssh";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HashAlgorithm {
    Sha1,
    Sha256,
}

/// An empty repository in which remote commands run. It is deleted when `directory` is dropped.
pub(super) struct TemporaryRepository {
    pub directory: TempDir,
    /// The canonical path of the work tree, which is a child of `directory`.
    pub path: PathBuf,
    /// The settings that git reads in this repository by itself.
    inherited_settings: ConnectionSettings,
}

impl TemporaryRepository {
    pub fn create(algorithm: HashAlgorithm) -> io::Result<Self> {
        let directory = tempfile::Builder::new().prefix("skilltailor-pack-").tempdir()?;
        let path = canonicalize(directory.path()).join("git");
        std::fs::create_dir(&path)?;
        initialize_repository(&path, algorithm)?;
        Ok(Self { directory, inherited_settings: ConnectionSettings::load(&path), path })
    }

    /// Returns a git command that connects with `settings`, and prompts only on a terminal. The
    /// caller adds the subcommand.
    pub fn create_remote_command(&self, settings: &ConnectionSettings) -> Command {
        let settings = if settings.is_empty() { &self.inherited_settings } else { settings };
        let mut command = create_git_command(&self.path);
        command.env("GIT_ALLOW_PROTOCOL", ALLOWED_PROTOCOLS);
        settings.apply_to_command(&mut command, &self.inherited_settings);
        if can_prompt() {
            command.stdin(Stdio::inherit()).stderr(Stdio::inherit());
        } else {
            disable_prompts(&mut command, settings);
        }
        command
    }
}

fn initialize_repository(path: &Path, algorithm: HashAlgorithm) -> io::Result<()> {
    let algorithm_name = match algorithm {
        HashAlgorithm::Sha1 => "sha1",
        HashAlgorithm::Sha256 => "sha256",
    };
    // The repository is not bare, because git's `safe.bareRepository` setting can forbid that.
    let output = create_git_command(path)
        .args(["init", "--quiet", "--template="])
        .env("GIT_DEFAULT_HASH", algorithm_name)
        .output()
        .map_err(|error| {
            log::debug!("cannot start git init in {path:?}: {error}");
            io::Error::other("git is not available")
        })?;
    if output.status.success() {
        return Ok(());
    }
    Err(io::Error::other(format_failure_reason(&output, "init")))
}

/// Returns whether git may prompt. If so, it writes its messages directly to the terminal.
pub(super) fn can_prompt() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Returns the fatal error in the `output` of the failed git `subcommand`.
pub(super) fn format_failure_reason(output: &Output, subcommand: &str) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    match stderr.lines().find_map(|line| line.strip_prefix("fatal: ")) {
        Some(message) => message.to_owned(),
        None => format!("`git {subcommand}` failed"),
    }
}

/// Makes `command` fail instead of prompting for credentials, which would hang without a terminal.
fn disable_prompts(command: &mut Command, settings: &ConnectionSettings) {
    command.envs([
        ("GIT_TERMINAL_PROMPT", "0"),
        ("SSH_ASKPASS_REQUIRE", "never"),
        ("GCM_INTERACTIVE", "never"),
    ]);
    // CI systems supply credentials through git's own askpass program. Without one, git would run
    // `SSH_ASKPASS`, which is usually a desktop's password dialog.
    if env::var_os("GIT_ASKPASS").is_none() && settings.get_value("core.askpass").is_none() {
        command.env("GIT_ASKPASS", "");
    }
    if let Some(ssh_command) = find_ssh_command(settings) {
        command.env("GIT_SSH_COMMAND", format!("{} -o BatchMode=yes", ssh_command.trim()));
    }
}

/// Returns the SSH command that git would run. Returns `None` if that is the program in `GIT_SSH`,
/// to which no option can be added.
fn find_ssh_command(settings: &ConnectionSettings) -> Option<String> {
    if let Ok(command) = env::var("GIT_SSH_COMMAND") {
        return Some(command);
    }
    if let Some(command) = settings.get_value("core.sshcommand") {
        return Some(command.to_owned());
    }
    if env::var_os("GIT_SSH").is_some() { None } else { Some("ssh".to_owned()) }
}
