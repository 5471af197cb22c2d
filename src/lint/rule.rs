//! The id and default severity of each rule.
//!
//! Each rule is implemented in `rules/<id>.rs`. `docs/checks.md` has an example of each rule, and a
//! test runs those examples.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize, de::IntoDeserializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The override breaks a skill, or discards inherited values.
    Error,
    /// The override has no effect, or an unintended one.
    Warning,
    /// Advice, which does not count as a problem.
    Note,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    Syntax,
    Encoding,
    Unreadable,
    OutsideLink,
    UnsupportedValue,
    WrongType,
    BadItemKey,
    IncompleteItem,
    HaltsSkill,
    AmbiguousConfig,
    BrokenInstall,
    Secret,
    AgentSchema,
    MergeConflict,
    InterruptedSave,
    UnknownField,
    UnusedField,
    MisplacedField,
    ReadOnlyField,
    DuplicateEntry,
    DuplicateItem,
    EmptyList,
    UnknownChoice,
    MissingFile,
    MissingSkill,
    UnknownPlaceholder,
    UnresolvedPlaceholder,
    NotLoaded,
    OrphanedFile,
    LegacyFile,
    ConfigNotRead,
    PersonalFileShared,
    PointsAtPersonal,
    MachinePath,
    EditedDefaults,
    CopiesDiffer,
    ModifiedFile,
    PatchNotApplied,
    PatchConflict,
    ConfigMismatch,
    UnknownStep,
    ConditionalReviewers,
    HiddenRule,
    PolicyViolation,
    MissingPrefix,
    LostFile,
    SameAsInherited,
    BypassedOverride,
    TeamFileIgnored,
    RuntimeMissing,
    UnknownRelease,
    LargeContext,
    AgentShortcut,
}

impl Rule {
    /// Returns whether the rule reports that a value is not applied to some skill.
    pub fn is_scope_rule(self) -> bool {
        matches!(self, Self::ConfigNotRead | Self::NotLoaded | Self::UnusedField)
    }

    /// Returns the default severity. Some rules lower it to a note in uncertain cases.
    pub fn severity(self) -> Severity {
        match self {
            Self::Syntax
            | Self::Encoding
            | Self::Unreadable
            | Self::OutsideLink
            | Self::UnsupportedValue
            | Self::WrongType
            | Self::BadItemKey
            | Self::IncompleteItem
            | Self::HaltsSkill
            | Self::AmbiguousConfig
            | Self::BrokenInstall
            | Self::Secret
            | Self::PolicyViolation
            | Self::MergeConflict
            | Self::InterruptedSave
            | Self::AgentSchema => Severity::Error,
            Self::SameAsInherited
            | Self::BypassedOverride
            | Self::TeamFileIgnored
            | Self::RuntimeMissing
            | Self::UnknownRelease
            | Self::LargeContext
            | Self::LostFile
            | Self::AgentShortcut => Severity::Note,
            _ => Severity::Warning,
        }
    }
}

impl FromStr for Rule {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
