//! The errors of the command-line interface, and their hints.

use std::{io, path::PathBuf};

use crate::{
    document::LoadError,
    error::{Error, ErrorKind, Hint, TypedError},
    render,
};

#[derive(Debug, thiserror::Error)]
pub enum CliError {
    /// clap rejected the command line. `usage` is the text that clap prints after `message`.
    #[error("{message}")]
    InvalidArguments { message: String, usage: String },
    #[error("the wizard requires an interactive terminal")]
    NoTerminal,
    #[error("`set` requires a VALUE for each KEY")]
    MissingValue,
    #[error("`resolve-config` requires `--project-root`")]
    MissingProjectRoot,
    #[error("`--ref` requires a pack name when the project has several packs")]
    AmbiguousPackReference,
    #[error("pack `{name}` already exists in this project")]
    DuplicatePack { name: String },
    #[error("this project has no packs")]
    NoPacks,
    /// No rule applies to any file argument of `check`. `file_list` is the formatted list of their
    /// paths.
    #[error("cannot check {file_list}: no rule applies")]
    NoApplicableRule { file_list: String },
    #[error("{} does not exist", path.display())]
    PathNotFound { path: PathBuf },
    #[error("cannot read {}: {source}", path.display())]
    ReadValueFile { path: PathBuf, source: io::Error },
    #[error("cannot read {}: {}", path.display(), error.message)]
    DecodeValueFile { path: PathBuf, error: LoadError },
    #[error("{0}")]
    SerializeJson(serde_json::Error),
    #[error("cannot write to standard output: {0}")]
    WriteOutput(io::Error),
    #[error("cannot render the man page: {0}")]
    RenderManPage(io::Error),
}

impl TypedError for CliError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::InvalidArguments { .. }
            | Self::NoTerminal
            | Self::MissingValue
            | Self::MissingProjectRoot
            | Self::AmbiguousPackReference => ErrorKind::Usage,
            _ => ErrorKind::Failed,
        }
    }
}

/// Returns the hint for `error`, which is a [`CliError`] or an error of the core.
pub fn get_hint(error: &Error) -> Hint {
    let Some(cli_error) = error.downcast_ref::<CliError>() else {
        return render::hints::get_hint(error);
    };
    match cli_error {
        CliError::InvalidArguments { usage, .. } => usage.clone().into(),
        CliError::NoTerminal => Hint::from(
            "Without a terminal, use `skilltailor guide`, `find`, `list`, `show`, `diff`, `set`, \
             `add`, `remove`, `unset` or `check`. Run `skilltailor --help` to list all commands.",
        ),
        CliError::MissingValue => {
            "Quote a value that contains spaces. With `--from-file`, omit the last VALUE.".into()
        }
        CliError::AmbiguousPackReference => "Pass the name of the pack to update.".into(),
        CliError::DuplicatePack { .. } => Hint::from(
            "Run `skilltailor pack update` to update it, or use `--name` to choose another name.",
        ),
        CliError::NoPacks => "Run `skilltailor pack add` to add one.".into(),
        CliError::NoApplicableRule { .. } => {
            "Pass an override file, a skill's customize.toml, or a legacy YAML file.".into()
        }
        CliError::DecodeValueFile { error, .. } => Hint::clone(&error.hint),
        // The only cause is a TOML value without a JSON equivalent, such as a date or `inf`.
        CliError::SerializeJson(_) => "Quote the value to make it a string.".into(),
        CliError::MissingProjectRoot
        | CliError::PathNotFound { .. }
        | CliError::ReadValueFile { .. }
        | CliError::WriteOutput(_)
        | CliError::RenderManPage(_) => Hint::default(),
    }
}
