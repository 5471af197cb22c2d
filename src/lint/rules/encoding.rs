//! `encoding`: a file is not UTF-8, or starts with a byte order mark before BMad 7.
//!
//! BMad cannot parse such a file, although it looks correct in a text editor. The byte order mark
//! is fixable. The message comes from the decoder, through `load_errors`.

use crate::{bmad::SourceFile, lint::Fix};

/// Returns the fix for a `file` that BMad cannot load, if the cause is only a byte order mark. That
/// is the only defect that this tool's parser accepts and BMad's rejects.
pub fn find_encoding_fix(file: &SourceFile) -> Option<Fix> {
    file.parsed().is_ok().then_some(Fix::RemoveBom)
}
