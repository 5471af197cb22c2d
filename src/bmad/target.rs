//! The target of an override, and the identity of an override file.

use std::{cmp::Ordering, fmt, ops::Deref, sync::Arc};

use serde::{Deserialize, Serialize};

use super::layer::OverrideLayer;

/// A skill, or the central configuration. It dereferences to its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Target {
    Config,
    /// A skill, by the name of its directory. It need not be installed.
    Skill(Arc<str>),
}

impl Target {
    /// The name of [`Self::Config`] in commands and in file names.
    const CONFIG_NAME: &str = "config";

    pub fn from_name(name: &str) -> Self {
        if name == Self::CONFIG_NAME { Self::Config } else { Self::Skill(name.into()) }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Config => Self::CONFIG_NAME,
            Self::Skill(name) => name,
        }
    }

    pub fn is_config(&self) -> bool {
        *self == Self::Config
    }
}

impl Deref for Target {
    type Target = str;

    fn deref(&self) -> &str {
        self.name()
    }
}

/// Targets sort by name.
impl Ord for Target {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(other.name())
    }
}

impl PartialOrd for Target {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl From<String> for Target {
    fn from(name: String) -> Self {
        Self::from_name(&name)
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.name().to_owned()
    }
}

/// One of the two override files of a target, in `_bmad/custom/`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OverrideId {
    pub target: Target,
    pub layer: OverrideLayer,
}

impl OverrideId {
    pub fn new(target: &Target, layer: OverrideLayer) -> Self {
        Self { target: target.clone(), layer }
    }

    /// Parses `<target>.toml` or `<target>.user.toml`. Returns `None` for hidden and example files.
    pub fn from_file_name(name: &str) -> Option<Self> {
        let stem = name.strip_suffix(".toml")?;
        if stem.starts_with('.') || stem.ends_with(".example") || stem.contains('/') {
            return None;
        }
        let (target, layer) = match stem.strip_suffix(".user") {
            Some(target) => (target, OverrideLayer::User),
            None => (stem, OverrideLayer::Team),
        };
        Some(Self { target: Target::from_name(target), layer })
    }

    pub fn file_name(&self) -> String {
        self.layer.format_file_name(&self.target)
    }
}
