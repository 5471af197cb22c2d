//! The errors of opening a project, resolving a target and reading a pack record.

use std::path::PathBuf;

use crate::{
    bmad::{DEFAULTS_FILE, Target},
    error::{Error, TypedError},
    text::{format_list, truncate_text},
};

#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    #[error("BMad is not installed: there is no `_bmad/` in the current directory or its parents")]
    RootNotFound { installer_command: &'static str },
    #[error("BMad is not installed: there is no `_bmad/` in {}", root.display())]
    InvalidRoot { root: PathBuf, installer_command: &'static str },
    #[error("the skills directory {} does not exist", path.display())]
    MissingSkillsDirectory { path: PathBuf },
    #[error("no skill in {}/.*/skills or the home directory has a {DEFAULTS_FILE}", root.display())]
    NoSkills { root: PathBuf, installer_command: &'static str },
    #[error("`{name}` is ambiguous: it matches {}", format_list(candidates, "and"))]
    AmbiguousTarget { name: String, candidates: Vec<Target> },
    #[error("cannot customize {skill}: it has no {DEFAULTS_FILE}, so it reads no override")]
    NotCustomizable { skill: Target },
    #[error("no installed agent or workflow is named `{name}`")]
    UnknownTarget {
        name: String,
        /// The installed skill that replaced the skill `name`.
        successor: Option<Target>,
        /// An installed target with a similar name.
        suggestion: Option<Target>,
    },
    /// The installed release ignores an override that it cannot parse.
    #[error("{cause}; BMad skips this whole file")]
    SkippedOverride { cause: Error },
    #[error("invalid pack name `{}`", truncate_text(name))]
    InvalidPackName { name: String },
    #[error("the record of pack {pack} has invalid values for {target}: {reason}")]
    InvalidPackValues { pack: String, target: Target, reason: String },
    #[error("cannot serialize the record of pack {pack}: {reason}")]
    SerializePackRecord { pack: String, reason: String },
    /// A pack record is not valid TOML. `cause` names the file and the line.
    #[error("{cause}")]
    UnparsablePackRecord { cause: Error },
    #[error("cannot load {}: unsupported format version `{}`", path.display(), truncate_text(version))]
    UnsupportedPackVersion { path: PathBuf, version: String },
    #[error("cannot load {}: {reason}", path.display())]
    InvalidPackRecord { path: PathBuf, reason: String },
    #[error("cannot load {}: it refers to a file outside _bmad/custom", path.display())]
    UnsafePathInPackRecord { path: PathBuf },
    #[error("cannot load {}: it contains git conflict markers", path.display())]
    ConflictInPackRecord { path: PathBuf },
}

impl TypedError for ProjectError {}
