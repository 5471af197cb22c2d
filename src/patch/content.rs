//! The content of a shipped file, independent of its line endings.

use crate::project::has_expected_hash;

/// The bytes of a file, with LF line endings if it is text. `None` if the file does not exist.
pub type Content = Option<Vec<u8>>;

/// The version of a file that BMad ships, or on which a patch was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Base {
    /// BMad does not ship the file.
    Missing,
    Known(Vec<u8>),
    /// Only the SHA-256 from the installer's manifest is known.
    HashOnly(String),
}

impl Base {
    pub fn from_content(content: Content) -> Self {
        content.map_or(Self::Missing, Self::Known)
    }

    /// Returns `None` if only the hash is known.
    pub fn to_content(&self) -> Option<Content> {
        match self {
            Self::Missing => Some(None),
            Self::Known(bytes) => Some(Some(bytes.clone())),
            Self::HashOnly(_) => None,
        }
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        if let Self::Known(bytes) = self { Some(bytes) } else { None }
    }

    /// Returns whether `content` is this version.
    pub fn matches(&self, content: Option<&[u8]>) -> bool {
        match self {
            Self::HashOnly(hash) => content.is_some_and(|bytes| has_expected_hash(bytes, hash)),
            _ => self.bytes() == content,
        }
    }

    /// Returns whether `other` is the same version, even if only the hash of either is known.
    pub fn is_same_version(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::HashOnly(_), Self::HashOnly(_)) => self == other,
            (Self::HashOnly(_), _) => self.matches(other.bytes()),
            _ => other.matches(self.bytes()),
        }
    }
}

/// Returns `bytes` as text, or `None` if they are binary.
pub fn decode_text(bytes: &[u8]) -> Option<&str> {
    if bytes.contains(&0) { None } else { str::from_utf8(bytes).ok() }
}

/// Converts text to LF line endings, because a checkout may have converted them. Returns binary
/// `bytes` unchanged.
pub(super) fn normalize_content(bytes: &[u8]) -> Vec<u8> {
    match decode_text(bytes) {
        Some(text) if text.contains('\r') => {
            let lines: Vec<&str> =
                text.split('\n').map(|line| line.trim_end_matches('\r')).collect();
            lines.join("\n").into_bytes()
        }
        _ => bytes.to_vec(),
    }
}

/// Converts `bytes` to CRLF line endings if `existing`, the file that they replace, has those.
pub(super) fn match_line_endings(bytes: &[u8], existing: &[u8]) -> Vec<u8> {
    let first_line = decode_text(existing).and_then(|text| text.split_once('\n'));
    match (decode_text(bytes), first_line) {
        (Some(text), Some((line, _))) if line.ends_with('\r') => text.replace('\n', "\r\n").into(),
        _ => bytes.to_vec(),
    }
}

/// Replaces each occurrence of `old` in `text` that is not part of a longer word. `separators` are
/// the characters, besides letters and digits, that continue a word.
pub(super) fn replace_word(text: &str, old: &str, new: &str, separators: &str) -> String {
    let continues_word =
        |character: char| character.is_ascii_alphanumeric() || separators.contains(character);
    let mut replaced = String::new();
    let mut copied_length = 0;
    for (offset, _) in text.match_indices(old) {
        let end = offset + old.len();
        if !text[..offset].ends_with(continues_word) && !text[end..].starts_with(continues_word) {
            replaced += &text[copied_length..offset];
            replaced += new;
            copied_length = end;
        }
    }
    replaced + &text[copied_length..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replace_word_skips_longer_words() {
        assert_eq!(replace_word("Al, Also Al's", "Al", "Bo", "_"), "Bo, Also Bo's");
        assert_eq!(replace_word("a-b a-b-c a-b.toml", "a-b", "x", "_-"), "x a-b-c x.toml");
    }
}
