//! The stored definition of a fork, and the renames that derive its files from its source.

use std::{collections::BTreeMap, ops::Range};

use serde::Deserialize;

use crate::{
    bmad::{Target, is_portable_file_name},
    document::{BOM, KeyPath, Node},
    patch::{
        content::{decode_text, replace_word},
        format::PatchSyntaxError,
        persona::is_valid_persona_text,
    },
};

const FORMAT_VERSION: u64 = 1;
const HEADER: &str = "# A copy of another skill, which skilltailor builds and updates.\n";

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ForkRecord {
    version: u64,
    pub source: Target,
    /// The name that replaces the name of the source's persona.
    pub agent_name: Option<String>,
    /// The SHA-256 of each unpatched file when the fork was last built. BMad's installer does not
    /// update a fork, so this distinguishes an outdated copy from an edited copy.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
}

impl ForkRecord {
    pub fn new(source: &Target, agent_name: Option<String>) -> Self {
        Self { version: FORMAT_VERSION, source: source.clone(), agent_name, files: BTreeMap::new() }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, PatchSyntaxError> {
        let bytes = bytes.strip_prefix(BOM).unwrap_or(bytes);
        let build_error = |span: Option<Range<usize>>, reason: String| {
            let preceding_bytes = bytes.iter().take(span.map_or(0, |span| span.start));
            let line = 1 + preceding_bytes.filter(|byte| **byte == b'\n').count();
            PatchSyntaxError { line, reason }
        };
        let record: Self = toml_edit::de::from_slice(bytes)
            .map_err(|error| build_error(error.span(), error.message().to_owned()))?;
        match record.find_invalid_value() {
            Some((key, reason)) => Err(build_error(find_value_span(bytes, &key), reason)),
            None => Ok(record),
        }
    }

    /// Returns the key of the first invalid value, and the reason why it is invalid.
    fn find_invalid_value(&self) -> Option<(Vec<&str>, String)> {
        if self.version != FORMAT_VERSION {
            let reason = format!("format {} needs a newer skilltailor", self.version);
            return Some((vec!["version"], reason));
        }
        if self.agent_name.as_deref().is_some_and(|name| !is_valid_persona_text(name)) {
            let reason = "`agent_name` has a character that is not allowed in a name".to_owned();
            return Some((vec!["agent_name"], reason));
        }
        let path = self.files.keys().find(|path| !path.split('/').all(is_portable_file_name))?;
        Some((vec!["files", path], format!("`{path}` is not a path inside a skill")))
    }

    pub fn format(&self) -> String {
        let quote = |text: &str| Node::from(text).to_string();
        let mut text = format!("{HEADER}version = {}\n", self.version);
        text += &format!("source = {}\n", quote(&self.source));
        if let Some(name) = &self.agent_name {
            text += &format!("agent_name = {}\n", quote(name));
        }
        text += "\n[files]\n";
        for (path, hash) in &self.files {
            text += &format!("{} = {}\n", KeyPath::from_iter([path]), quote(hash));
        }
        text
    }

    /// Converts `bytes`, a file of the source, to the file of the fork `name`. `source_agent_name`
    /// is the name of the source's persona in that version.
    pub(super) fn derive_file(
        &self,
        name: &Target,
        bytes: &[u8],
        source_agent_name: Option<&str>,
    ) -> Vec<u8> {
        let Some(text) = decode_text(bytes) else { return bytes.to_vec() };
        let mut text = text.to_owned();
        // A skill with a one-word name, such as `review`, is renamed only in its front matter.
        if self.source.contains('-') {
            text = replace_word(&text, &self.source, name, "_-");
        } else {
            text = replace_word(
                &text,
                &format!("name: {}", self.source),
                &format!("name: {name}"),
                "_-",
            );
        }
        if let (Some(old_name), Some(new_name)) = (source_agent_name, &self.agent_name) {
            text = replace_word(&text, old_name, new_name, "_");
        }
        text.into_bytes()
    }
}

/// Returns the span of the value at `key` in the TOML document `bytes`.
fn find_value_span(bytes: &[u8], key: &[&str]) -> Option<Range<usize>> {
    let document = toml_edit::Document::parse(decode_text(bytes)?).ok()?;
    key.iter().try_fold(document.as_item(), |item, name| item.get(name))?.span()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn error_has_line_of_invalid_value() {
        for (text, expected_line) in [
            ("# A fork.\nversion = 2\nsource = 'a'\n", 2),
            ("version = 1\nsource = 3\n", 2),
            ("version = 1\nsource = 'a'\nunknown = 1\n", 3),
            ("version = 1\nsource = 'a'\nagent_name = 'a:b'\n", 3),
            ("version = 1\nsource = 'a'\n[files]\n'../a' = '0'\n", 4),
            ("version = 1\nsource = 'a'\n\n\n[files\n", 5),
        ] {
            let error = ForkRecord::parse(text.as_bytes()).unwrap_err();
            assert_eq!(error.line, expected_line, "{text}");
        }
    }
}
