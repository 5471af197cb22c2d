//! The directories and the terminal type that the process inherits from its environment.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::bmad::CLAUDE_CODE;

#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub working_directory: PathBuf,
    pub home_directory: Option<PathBuf>,
    /// The value of `CLAUDE_CONFIG_DIR`. Read it through `claude_directory`.
    pub claude_config_dir: Option<PathBuf>,
    /// The user's state directory, which contains the save history, backups and drafts.
    pub state_directory: Option<PathBuf>,
    /// The directory in which npm caches packages.
    pub npm_cache_directory: Option<PathBuf>,
    /// `TERM` is `dumb`, so the terminal cannot move its cursor.
    pub is_dumb_terminal: bool,
}

impl Environment {
    pub fn from_process() -> Self {
        let directories = etcetera::choose_base_strategy().ok();
        Self {
            working_directory: std::env::current_dir().unwrap_or_default(),
            home_directory: directories
                .as_ref()
                .map(|directories| directories.home_dir().to_owned()),
            claude_config_dir: std::env::var_os("CLAUDE_CONFIG_DIR")
                .filter(|value| !value.is_empty())
                .map(PathBuf::from),
            npm_cache_directory: std::env::var_os("npm_config_cache").map(PathBuf::from).or_else(
                || {
                    if cfg!(windows) {
                        Some(Path::new(&std::env::var_os("LOCALAPPDATA")?).join("npm-cache"))
                    } else {
                        Some(directories.as_ref()?.home_dir().join(".npm"))
                    }
                },
            ),
            is_dumb_terminal: std::env::var_os("TERM").is_some_and(|name| name == "dumb"),
            state_directory: directories.map(|directories| {
                directories.state_dir().unwrap_or_else(|| directories.data_dir())
            }),
        }
    }

    /// Claude Code's user directory: `CLAUDE_CONFIG_DIR`, or `~/.claude`. `None` if there is no
    /// home directory.
    pub fn claude_directory(&self) -> Option<PathBuf> {
        let home = self.home_directory.as_ref()?;
        Some(match &self.claude_config_dir {
            Some(directory) => self.resolve_path(directory),
            None => home.join(CLAUDE_CODE),
        })
    }

    /// Canonicalizes a `path` that the user entered. A leading `~` is the home directory.
    pub fn resolve_path(&self, path: &Path) -> PathBuf {
        match (&self.home_directory, path.strip_prefix("~")) {
            (Some(home), Ok(relative_path)) => canonicalize(&home.join(relative_path)),
            _ => canonicalize(&self.working_directory.join(path)),
        }
    }

    /// Like [`Self::resolve_path`], but does not resolve the last component of `path`, because BMad
    /// identifies a symlinked file by the name of the symlink.
    pub fn resolve_file_path(&self, path: &Path) -> PathBuf {
        match (path.parent(), path.file_name()) {
            (Some(directory), Some(name)) => self.resolve_path(directory).join(name),
            _ => self.resolve_path(path),
        }
    }
}

/// Returns the canonical form of `path`. If `path` does not exist, returns it unchanged, so that a
/// later read fails with an error that names it.
pub fn canonicalize(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
