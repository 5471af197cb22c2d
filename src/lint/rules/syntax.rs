//! `syntax`: a file is not valid TOML 1.0.
//!
//! Depending on the release, BMad skips the whole file or its resolver fails. TOML 1.1 syntax and
//! escaped apostrophes are fixable. The message comes from the parser, through `load_errors`.

use crate::{bmad::SourceFile, lint::Fix};

/// Returns the fix that makes the unparsable `file` valid, if there is one.
pub fn find_syntax_fix(file: &SourceFile) -> Option<Fix> {
    if file.convert_to_toml_1_0().is_some() {
        Some(Fix::ConvertToml)
    } else if file.unescape_apostrophes().is_some() {
        Some(Fix::UnescapeApostrophes)
    } else {
        None
    }
}
