//! Merges a change to a shipped file with another change to the same file.

use crate::{
    bmad::{Layer, ShippedFile},
    document::Document,
    edit::restore_empty_arrays,
    merge::{
        MergeScope, MergedText, TextConflict, ThreeWayMerge, Versions, merge_text_by_lines,
        merge_text_by_words,
    },
    patch::content::{Content, decode_text},
};

/// Why two versions of a file cannot be merged.
#[derive(Clone, Debug)]
pub enum PatchConflict {
    /// Both sides changed the same words.
    Text(MergedText),
    /// Both sides changed a binary file, or one side deleted the file that the other changed.
    WholeFile,
    /// The merge needs a shipped text that is not available.
    NoBase,
    /// The edits do not overlap, but the merged `customize.toml` does not parse.
    InvalidToml,
}

impl PatchConflict {
    /// Returns the cause in parentheses, after a space. It is empty for a conflict within the text.
    pub fn format_cause(&self) -> &'static str {
        match self {
            Self::Text(_) => "",
            Self::WholeFile => " (the file is binary, or one side deletes it)",
            Self::NoBase => " (a shipped text to merge with is not available)",
            Self::InvalidToml => " (the merged TOML is invalid)",
        }
    }

    pub fn list_text_conflicts(&self) -> Vec<TextConflict> {
        if let Self::Text(merged) = self { merged.list_conflicts() } else { Vec::new() }
    }
}

/// Merges the `versions` of `file`, in which `None` means that the file does not exist.
pub(super) fn merge_file(
    file: &ShippedFile,
    versions: Versions<Option<&[u8]>>,
) -> std::result::Result<Content, PatchConflict> {
    let Versions { base, ours, theirs } = versions;
    if ours == theirs || base == theirs {
        return Ok(ours.map(<[u8]>::to_vec));
    }
    if base == ours {
        return Ok(theirs.map(<[u8]>::to_vec));
    }
    // If both sides add the file, the base is empty.
    let (Some(base), Some(ours), Some(theirs)) = (
        decode_text(base.unwrap_or_default()),
        ours.and_then(decode_text),
        theirs.and_then(decode_text),
    ) else {
        return Err(PatchConflict::WholeFile);
    };

    let texts = Versions { base, ours, theirs };
    let is_valid = |text: &String| !file.is_defaults() || parse_defaults(text).is_some();
    if file.is_defaults() {
        let by_lines = merge_text_by_lines(texts).to_clean_text().filter(is_valid);
        if let Some(text) = by_lines.or_else(|| merge_by_value(texts)) {
            return Ok(Some(text.into_bytes()));
        }
    }
    let merged = merge_text_by_words(texts);
    match merged.to_clean_text() {
        Some(text) if is_valid(&text) => Ok(Some(text.into_bytes())),
        Some(_) => Err(PatchConflict::InvalidToml),
        None => Err(PatchConflict::Text(merged)),
    }
}

/// Parses `text` as a `customize.toml`.
pub fn parse_defaults(text: &str) -> Option<Document> {
    Document::parse(text.to_owned(), Layer::Default).ok()
}

/// Applies our changed values to their `customize.toml`, which keeps their formatting. Returns
/// `None` if both sides changed one value, or if a version does not parse.
fn merge_by_value(texts: Versions<&str>) -> Option<String> {
    let (base, changed) = (parse_defaults(texts.base)?, parse_defaults(texts.ours)?);
    let destination = parse_defaults(texts.theirs)?;
    let scope = MergeScope::WholeFile;
    let merged =
        ThreeWayMerge { ours: &destination, base: &base, theirs: &changed, scope }.run().ok()?;
    if !merged.conflicts.is_empty() {
        return None;
    }
    Some(restore_empty_arrays(&destination, merged.document).ok()?.text().to_owned())
}

/// Returns the text of `merged` with git's conflict markers, for the user to resolve in an editor.
pub fn format_with_markers(merged: &MergedText) -> String {
    let terminate = |text: &str| {
        if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
    };
    merged.resolve_with(|conflict| {
        let [ours, base, theirs] =
            [&conflict.ours, &conflict.base, &conflict.theirs].map(|text| terminate(text));
        format!("<<<<<<< the patch\n{ours}||||||| the old shipped text\n{base}=======\n{theirs}>>>>>>> the new shipped text\n")
    })
}

/// Returns the number of lines of `bytes` that delimit a conflict. `=======` does not count,
/// because it also underlines a Markdown heading.
pub(super) fn count_conflict_markers(bytes: &[u8]) -> usize {
    let is_marker = |line: &&[u8]| {
        [b"<<<<<<<", b"|||||||", b">>>>>>>"].iter().any(|marker| line.starts_with(*marker))
    };
    bytes.split(|&byte| byte == b'\n').filter(is_marker).count()
}
