//! The layers that BMad merges.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::document::SourceId;

/// The layer that a value comes from. The variants are in merge order.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Layer {
    /// A skill's `customize.toml`.
    #[default]
    Default,
    /// `_bmad/config.toml`.
    Installer,
    /// `_bmad/config.user.toml`, which only BMad 6 reads.
    InstallerUser,
    Team,
    User,
}

impl Layer {
    pub fn as_override(self) -> Option<OverrideLayer> {
        OverrideLayer::ALL.into_iter().find(|&layer| self == layer)
    }

    pub fn is_override(self) -> bool {
        self >= Self::Team
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl From<Layer> for SourceId {
    fn from(layer: Layer) -> Self {
        Self(layer as u8)
    }
}

impl From<SourceId> for Layer {
    fn from(SourceId(index): SourceId) -> Self {
        [Self::Default, Self::Installer, Self::InstallerUser, Self::Team, Self::User]
            [usize::from(index)]
    }
}

/// A layer that the user edits, with a file in `_bmad/custom/`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum OverrideLayer {
    #[default]
    Team,
    User,
}

impl OverrideLayer {
    /// Both layers, in merge order.
    pub const ALL: [Self; 2] = [Self::Team, Self::User];

    pub fn other(self) -> Self {
        match self {
            Self::Team => Self::User,
            Self::User => Self::Team,
        }
    }

    /// Returns `<stem>.toml` or `<stem>.user.toml`.
    pub fn format_file_name(self, stem: &str) -> String {
        match self {
            Self::Team => format!("{stem}.toml"),
            Self::User => format!("{stem}.user.toml"),
        }
    }

    /// Returns "the team layer" or "the user layer", for use in a sentence.
    pub fn format_phrase(self) -> String {
        format!("the {self} layer")
    }
}

impl fmt::Display for OverrideLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl From<OverrideLayer> for Layer {
    fn from(layer: OverrideLayer) -> Self {
        match layer {
            OverrideLayer::Team => Self::Team,
            OverrideLayer::User => Self::User,
        }
    }
}

impl From<OverrideLayer> for SourceId {
    fn from(layer: OverrideLayer) -> Self {
        Layer::from(layer).into()
    }
}

impl PartialEq<OverrideLayer> for Layer {
    fn eq(&self, other: &OverrideLayer) -> bool {
        *self == Self::from(*other)
    }
}
