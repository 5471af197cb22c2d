//! The error type that crosses module boundaries.
//!
//! Each module defines an enum of its errors and implements [`TypedError`] for it. [`Error`] holds
//! any of them. The front ends add hints, in `render/hints/`.

use std::{any::Any, fmt, sync::Arc};

pub type Result<T> = std::result::Result<T, Error>;

/// The error enum of a module.
pub trait TypedError: std::error::Error + Any + Send + Sync {
    fn kind(&self) -> ErrorKind {
        ErrorKind::Failed
    }

    /// The check that rejected the change, if the user may skip it.
    fn forceable_check(&self) -> Option<ForceableCheck> {
        None
    }
}

/// Any [`TypedError`], with an optional description of the operation that failed.
#[derive(Clone, Debug)]
pub struct Error {
    source: Arc<dyn TypedError>,
    /// Displayed before the message of `source`, with its separator.
    prefix: String,
}

/// The classes of error that callers in other modules branch on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Failed,
    /// The command line is invalid. The exit code is 2.
    Usage,
    /// The target has no such field. An edit of a group skips the target.
    NoSuchField,
    /// The value to remove or move is not in the layer.
    ValueNotFound,
}

impl Error {
    /// Prefixes the message with `context` and a colon. The kind and the hint do not change.
    pub fn with_context(self, context: impl fmt::Display) -> Self {
        Self { prefix: format!("{context}: {}", self.prefix), ..self }
    }

    pub fn kind(&self) -> ErrorKind {
        self.source.kind()
    }

    pub fn downcast_ref<E: TypedError>(&self) -> Option<&E> {
        (&*self.source as &dyn Any).downcast_ref()
    }

    /// The check that rejected the change, if the user may skip it.
    pub fn forceable_check(&self) -> Option<ForceableCheck> {
        self.source.forceable_check()
    }
}

impl<E: TypedError> From<E> for Error {
    fn from(source: E) -> Self {
        Self { source: Arc::new(source), prefix: String::new() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.prefix, self.source)
    }
}

impl std::error::Error for Error {}

/// A remediation hint: text that is independent of the front end, and an action that the CLI and
/// the wizard each render in their own terms.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hint {
    pub text: String,
    pub action: Option<SuggestedAction>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SuggestedAction {
    SetValue,
    AddEntry,
    DisableItem,
    ListFields(String),
    ListTargets,
    ListProblems,
    EditTarget(String),
    Migrate,
    MigrateFile(String),
    /// Migrate the file at `path` to another target. `destinations` lists the likely targets.
    MigrateTo {
        path: String,
        destinations: Vec<String>,
    },
    /// Create an agent as a fork, and migrate the legacy agent at this path to it.
    MigrateToFork(String),
    JoinHooks,
    Import,
    /// Run `git stash pop`, because a save cannot be undone while its files are stashed or
    /// modified.
    PopStash,
    CompleteSave,
    RestoreUserFiles,
    RestoreTeamFiles,
    DiscardBackups,
    ListHistory,
    /// Make the rejected change in the shipped file instead of an override.
    UsePatch,
    /// Save the edit of the installed file at this path, or all edits.
    SavePatch(Option<String>),
    /// Resolve the conflict of the patch for the installed file at this path.
    ResolvePatch(String),
    /// Remove the patch of this shipped file, or this fork.
    RemovePatch(String),
    ApplyPatches,
    ListPatches,
    Verify,
    TryDemo,
    SetSkillsRoot,
    AddSkillsRoot,
    FollowLinks,
    /// Set `settings` in `config`, in the user layer if `is_user_layer` and otherwise in the team
    /// layer. Each setting is a dotted key and its value.
    SetSettings {
        is_user_layer: bool,
        settings: Vec<(String, String)>,
    },
    /// Add `fact` to the `persistent_facts` of each of `targets`, in the user layer.
    AddUserFact {
        targets: Vec<String>,
        fact: String,
    },
    Force(ForceableCheck),
    /// Force the change, and skip all of the checks that rejected it.
    ForceAll,
}

/// A check that the user can skip by forcing a rejected change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForceableCheck {
    UnknownField,
    ReplacesValue,
    ChangesMergedValue,
    NoBackup,
    SharesUserFile,
    RemovesPatch,
}

impl ForceableCheck {
    pub const ALL: [Self; 6] = [
        Self::ChangesMergedValue,
        Self::UnknownField,
        Self::ReplacesValue,
        Self::NoBackup,
        Self::SharesUserFile,
        Self::RemovesPatch,
    ];
}

impl Hint {
    pub fn with_action(self, action: SuggestedAction) -> Self {
        Self { action: Some(action), ..self }
    }
}

impl From<String> for Hint {
    fn from(text: String) -> Self {
        Self { text, action: None }
    }
}

impl From<Box<Hint>> for Hint {
    fn from(hint: Box<Hint>) -> Self {
        *hint
    }
}

impl From<&str> for Hint {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<SuggestedAction> for Hint {
    fn from(action: SuggestedAction) -> Self {
        Self::default().with_action(action)
    }
}
