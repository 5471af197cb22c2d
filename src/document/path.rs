//! The two kinds of path to a value: a dotted key, and a position in one document.

use std::{borrow::Borrow, fmt, ops::Deref, str::FromStr, sync::Arc};

use super::{DocumentError, format::format_dotted_key};
use crate::error::Error;

/// A dotted key as users type it, such as `server.port`. It contains no array indices.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyPath(Arc<[String]>);

impl KeyPath {
    pub fn join(&self, segment: &str) -> Self {
        self.iter().map(String::as_str).chain([segment]).collect()
    }

    /// Returns the first `length` segments.
    pub fn prefix(&self, length: usize) -> Self {
        Self(self.iter().take(length).cloned().collect())
    }

    pub fn parent(&self) -> Self {
        self.prefix(self.len().saturating_sub(1))
    }

    /// Returns the last segment, or `""` for the empty key.
    pub fn name(&self) -> &str {
        self.last().map_or("", String::as_str)
    }
}

impl Deref for KeyPath {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl Borrow<[String]> for KeyPath {
    fn borrow(&self) -> &[String] {
        &self.0
    }
}

impl<S: AsRef<str>> FromIterator<S> for KeyPath {
    fn from_iter<I: IntoIterator<Item = S>>(segments: I) -> Self {
        Self(segments.into_iter().map(|segment| segment.as_ref().to_owned()).collect())
    }
}

impl FromStr for KeyPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let segments = toml_edit::Key::parse(text)
            .map_err(|_| DocumentError::InvalidKey { text: text.to_owned() })?;
        Ok(segments.iter().map(toml_edit::Key::get).collect())
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format_dotted_key(self.iter()))
    }
}

impl serde::Serialize for KeyPath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for KeyPath {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        if text.is_empty() {
            Ok(Self::default())
        } else {
            text.parse().map_err(serde::de::Error::custom)
        }
    }
}

/// The table keys and array indices that lead from the root of a document to one value.
pub type NodePath = Vec<PathSegment>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathSegment {
    Name(String),
    Index(usize),
}

impl PathSegment {
    pub fn name(&self) -> Option<&String> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }

    /// Returns `path` followed by this segment.
    pub fn appended_to(self, path: &[PathSegment]) -> NodePath {
        path.iter().cloned().chain([self]).collect()
    }
}
