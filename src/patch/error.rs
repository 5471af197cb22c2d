//! The errors of patches and forks.

use crate::{
    bmad::{ShippedFile, Target},
    error::{ErrorKind, ForceableCheck, TypedError},
    text::truncate_text,
};

#[derive(Debug, thiserror::Error)]
pub enum PatchError {
    #[error("cannot load {path}:{line}: {reason}")]
    InvalidFile { path: String, line: usize, reason: String },
    #[error("cannot patch {skill}: it has no copy in this project's skills directories")]
    NoProjectCopy { skill: Target },
    #[error("cannot patch `config`: an override can change every setting")]
    ConfigTarget,
    #[error("`{name}` is not a skill, or a file of a skill in this project")]
    UnknownSelection { name: String, suggestion: Option<Target> },
    #[error("{selection} has no patch")]
    NoPatch { selection: String },
    #[error("{path} has an unsaved edit")]
    UnsavedEdit { path: String },
    #[error("{path} has an unsaved edit, which would be lost")]
    RemovalDiscardsEdit { path: String },
    #[error(
        "cannot restore {file}: its shipped text is not in another copy, in git or in npm's cache"
    )]
    CannotRestore { file: ShippedFile },
    #[error("edits of installed files cannot be detected, because no file manifest lists them")]
    NoManifest,
    #[error("cannot write {path}: {reason}")]
    InaccessibleCopy { path: String, reason: String },
    #[error("cannot patch {file}: each copy was reformatted, or is from another release")]
    OnlyDivergentCopies { file: ShippedFile, path: String },
    #[error("the patch of {file} conflicts with the installed release")]
    UnresolvedConflict { file: ShippedFile, path: String },
    #[error("cannot find the shipped text of {file} in another copy, in git or in npm's cache")]
    NoBase { file: ShippedFile },
    #[error("cannot save {file}: it contains a conflict marker")]
    ConflictMarker { file: ShippedFile },
    #[error("{file} is not a text file")]
    NotText { file: ShippedFile },
    #[error("{file} has changed since it was opened")]
    StaleEdit { file: ShippedFile },
    #[error("the patch would halt {skill}: {reason}")]
    HaltsSkill { skill: Target, reason: String },
    #[error("no shipped file of the selected skills contains “{}”", truncate_text(.text))]
    TextNotFound { text: String },
    #[error("invalid {field} “{}”: it is blank, or contains a line break or one of \" \\ : # {{ }}", truncate_text(.text))]
    InvalidPersonaText { field: String, text: String },
    #[error("{skill} has no `agent.{field}` to replace")]
    NoPersonaField { skill: Target, field: String },
    #[error("the name {name} already refers to {skill}")]
    NameInUse { name: String, skill: Target },
    #[error("invalid skill name `{name}`: expected up to 64 lowercase letters, digits and hyphens")]
    InvalidSkillName { name: String },
    #[error("cannot fork {skill}: it is a fork itself")]
    ForkOfFork { skill: Target, original: Target },
}

impl TypedError for PatchError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NoPersonaField { .. } => ErrorKind::NoSuchField,
            Self::TextNotFound { .. } | Self::NoPatch { .. } => ErrorKind::ValueNotFound,
            _ => ErrorKind::Failed,
        }
    }

    fn forceable_check(&self) -> Option<ForceableCheck> {
        match self {
            Self::RemovalDiscardsEdit { .. } | Self::CannotRestore { .. } => {
                Some(ForceableCheck::RemovesPatch)
            }
            _ => None,
        }
    }
}
