//! The raw bytes of a file, and their decoding as UTF-8.

use super::{LoadError, LoadErrorKind};

/// The UTF-8 byte order mark.
pub const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileContent {
    Missing,
    Bytes(Vec<u8>),
    Unreadable(LoadError),
}

impl FileContent {
    pub fn bytes(&self) -> Option<&[u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    /// Returns the bytes after any BOM. The slice is empty for a missing or unreadable file.
    pub(crate) fn bytes_without_bom(&self) -> &[u8] {
        let bytes = self.bytes().unwrap_or_default();
        bytes.strip_prefix(BOM).unwrap_or(bytes)
    }
}

/// The content of an unmerged file at each stage of git's index. A field is `None` if the file is
/// absent from that stage.
#[derive(Debug, Default)]
pub struct UnmergedStages {
    pub base: Option<String>,
    pub ours: Option<String>,
    pub theirs: Option<String>,
}

/// Returns the text of `content` after any BOM. A missing file is empty.
pub fn decode_utf8(content: &FileContent) -> Result<&str, LoadError> {
    if let FileContent::Unreadable(error) = content {
        return Err(error.clone());
    }
    let (message, offset) = match str::from_utf8(content.bytes_without_bom()) {
        Err(error) => ("the text is not UTF-8", error.valid_up_to()),
        Ok(text) if text.contains('\0') => ("the text contains NUL bytes, and may be UTF-16", 0),
        Ok(text) => return Ok(text),
    };
    Err(LoadError::new(LoadErrorKind::Encoding, message, "Save the file as UTF-8.", offset..offset))
}
