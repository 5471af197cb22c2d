//! A file of one layer, with its lazily parsed document.

use std::{borrow::Cow, path::PathBuf, sync::OnceLock};

use crate::{
    bmad::{BmadError, Layer, OverrideLayer},
    document::{BOM, Document, FileContent, LoadError, Node, decode_utf8, unescape_apostrophes},
    error::{Error, Result},
    text::mask_secrets,
};

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub layer: Layer,
    pub content: FileContent,
    parsed: OnceLock<std::result::Result<Document, LoadError>>,
    /// The offset of each `\n` in the text.
    line_breaks: OnceLock<Vec<usize>>,
}

impl SourceFile {
    pub fn new(path: PathBuf, layer: impl Into<Layer>, content: FileContent) -> Self {
        let layer = layer.into();
        Self { path, layer, content, parsed: OnceLock::new(), line_breaks: OnceLock::new() }
    }

    /// Returns this file with `document` as its content. The file is deleted if `document` has
    /// neither keys nor comments.
    pub fn with_document(&self, document: Document) -> Self {
        if document.text().trim().is_empty() {
            return Self::new(self.path.clone(), self.layer, FileContent::Missing);
        }
        let file =
            Self::new(self.path.clone(), self.layer, FileContent::Bytes(document.text().into()));
        Self { parsed: Ok(document).into(), ..file }
    }

    /// Returns the layer of an override file. A file of a lower layer counts as the team layer.
    pub fn override_layer(&self) -> OverrideLayer {
        self.layer.as_override().unwrap_or_default()
    }

    pub fn exists(&self) -> bool {
        self.content != FileContent::Missing
    }

    pub fn has_bom(&self) -> bool {
        self.content.bytes().is_some_and(|bytes| bytes.starts_with(BOM))
    }

    /// Returns the text after any BOM. All spans are offsets into this text.
    pub fn text(&self) -> Cow<'_, str> {
        match self.parsed.get() {
            Some(Ok(document)) => document.text().into(),
            _ => String::from_utf8_lossy(self.content.bytes_without_bom()),
        }
    }

    /// Returns the document, and parses it on the first call. A BOM is skipped, and a save removes
    /// it.
    pub fn parsed(&self) -> std::result::Result<&Document, &LoadError> {
        self.parsed
            .get_or_init(|| Document::parse(decode_utf8(&self.content)?.to_owned(), self.layer))
            .as_ref()
    }

    /// Returns the top-level value `name`. The file is not parsed if a text search shows that it
    /// has no such key.
    pub fn get_top_level_value(&self, name: &str) -> Option<&Node> {
        let text = self.content.bytes_without_bom();
        let is_key_position = |position: usize| {
            text[..position]
                .iter()
                .rfind(|byte| !b" \t[\"'".contains(byte))
                .is_none_or(|&byte| byte == b'\n')
        };
        // A quoted key may be written with escape sequences.
        let may_contain_key =
            || text.contains(&b'\\') || memchr::memmem::find_iter(text, name).any(is_key_position);
        if self.parsed.get().is_none() && !may_contain_key() {
            return None;
        }
        self.parsed().ok()?.root().get(name)
    }

    /// Like [`Self::parsed`], but the error includes the path and the line number.
    pub fn document(&self) -> Result<&Document> {
        self.parsed().map_err(|error| self.build_load_error(error))
    }

    pub fn build_load_error(&self, error: &LoadError) -> Error {
        let (path, line) = (self.path.clone(), self.line_number(error.span.start));
        BmadError::Load { path, line, cause: Box::new(error.clone()) }.into()
    }

    fn find_line_breaks_before(&self, offset: usize) -> &[usize] {
        let breaks = self
            .line_breaks
            .get_or_init(|| memchr::memchr_iter(b'\n', self.content.bytes_without_bom()).collect());
        &breaks[..breaks.partition_point(|&position| position < offset)]
    }

    /// Returns the 1-based number of the line that contains the byte `offset`.
    pub fn line_number(&self, offset: usize) -> usize {
        self.find_line_breaks_before(offset).len() + 1
    }

    /// Returns the line with the 1-based `line_number`, without its line ending.
    pub fn get_line_bytes(&self, line_number: usize) -> &[u8] {
        let (bytes, breaks) =
            (self.content.bytes_without_bom(), self.find_line_breaks_before(usize::MAX));
        let start = line_number
            .checked_sub(2)
            .and_then(|index| breaks.get(index))
            .map_or(0, |position| position + 1);
        let text = &bytes[start..breaks.get(line_number - 1).copied().unwrap_or(bytes.len())];
        text.strip_suffix(b"\r").unwrap_or(text)
    }

    /// Returns the line that contains `offset`, split at `offset`.
    fn split_line_at(&self, offset: usize) -> (&[u8], &[u8]) {
        let line = self.get_line_bytes(self.line_number(offset));
        let start = self.find_line_breaks_before(offset).last().map_or(0, |position| position + 1);
        line.split_at((offset - start).min(line.len()))
    }

    /// Returns the 1-based column of the byte `offset`, counted in characters.
    pub fn column_number(&self, offset: usize) -> usize {
        let (before, _) = self.split_line_at(offset);
        let is_continuation_byte = |byte: u8| byte & 0xc0 == 0x80;
        before.iter().filter(|&&byte| !is_continuation_byte(byte)).count() + 1
    }

    /// Returns the line that contains `offset`, split at `offset`. Both parts are truncated for
    /// display, and their secrets are masked.
    pub fn get_excerpt(&self, offset: usize) -> [String; 2] {
        const MAX_BYTES: usize = 400;
        let (before, after) = self.split_line_at(offset);
        // Mask a wider range than is displayed, because the prefix that identifies a secret may be
        // outside the displayed range.
        let [before, after] = [
            &before[before.len().saturating_sub(10 * MAX_BYTES)..],
            &after[..after.len().min(2 * MAX_BYTES)],
        ]
        .map(String::from_utf8_lossy);
        let line = format!("{before}{after}");
        let line = mask_secrets(&line);
        let (before, after) = line.as_bytes().split_at(before.len());
        [&before[before.len().saturating_sub(MAX_BYTES)..], &after[..after.len().min(MAX_BYTES)]]
            .map(|part| String::from_utf8_lossy(part).into_owned())
    }

    /// Returns the file as TOML 1.0, if only TOML 1.1 syntax prevents it from parsing.
    pub fn convert_to_toml_1_0(&self) -> Option<Document> {
        if self.parsed().is_ok() {
            return None;
        }
        Document::from_toml_1_1(decode_utf8(&self.content).ok()?, self.layer.into())
    }

    /// Returns the file with each `\'` replaced by `'`, if only those escapes prevent it from
    /// parsing.
    pub fn unescape_apostrophes(&self) -> Option<Document> {
        let text = decode_utf8(&self.content).ok()?;
        if !text.contains("\\'") || self.parsed().is_ok() {
            return None;
        }
        Document::parse(unescape_apostrophes(text), self.layer).ok()
    }
}
