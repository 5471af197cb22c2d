//! Identifies the common causes of a syntax error, which the parser's message rarely names.

use std::ops::Range;

use toml_parser::lexer::TokenKind;

use super::{LoadError, LoadErrorKind};

const NON_ASCII_SPACES: [char; 4] = ['\u{a0}', '\u{3000}', '\u{200b}', '\u{feff}'];
const CURLY_QUOTES: [char; 5] = ['“', '”', '‘', '’', '„'];
const CONFLICT_MARKERS: [&str; 2] = ["<<<<<<<", ">>>>>>>"];
const CODE_FENCE: &str = "```";

/// Returns the error for `feature`, which is valid only in TOML 1.1.
pub(super) fn build_toml_1_1_error(feature: &str, hint: &str, span: Range<usize>) -> LoadError {
    let message = format!("{feature} is TOML 1.1 syntax, which requires Python 3.15 or later");
    LoadError::syntax(message, hint, span)
}

/// Converts the parser's `error` in `text` to a load error that names the most likely cause.
///
/// `toml_edit` has no error kinds, so its message is the only way to classify `error`.
pub(super) fn diagnose_syntax_error(text: &str, error: &toml_edit::TomlError) -> LoadError {
    let span = error.span().unwrap_or_default();
    let parser_message = error.message().trim().replace('\n', "; ");
    let before = text.get(..span.start).unwrap_or(text);
    let line_start = before.rfind('\n').map_or(0, |index| index + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let find_in_line = |characters: &[char]| {
        let range = find_unquoted_character(line, characters)?;
        Some(line_start + range.start..line_start + range.end)
    };

    if parser_message.contains("recurs") {
        let message = "the nesting depth exceeds the limit of 80";
        return LoadError::new(LoadErrorKind::Unreadable, message, "Flatten the value.", span);
    }
    if let Some(marker) = find_conflict_marker(text) {
        let message = "the file contains a merge conflict marker";
        let hint = "Resolve the merge conflict.";
        return LoadError::new(LoadErrorKind::MergeConflict, message, hint, marker);
    }
    if line.starts_with(CODE_FENCE) {
        let fence = line_start..line_start + CODE_FENCE.len();
        let message = "the TOML contains a Markdown code fence";
        return LoadError::syntax(message, "Remove the ``` lines.", fence);
    }
    if text.contains('\r') && !text.contains('\n') {
        let hint = "Save the file with LF or CRLF line endings.";
        return LoadError::syntax("the lines end in a bare carriage return (CR)", hint, 0..0);
    }
    let is_escape_error = parser_message.contains("escape");
    if is_escape_error && before.ends_with('\\') && text[before.len()..].starts_with('\'') {
        let message = "an apostrophe must not be escaped in a double-quoted string";
        return LoadError::syntax(message, "Remove the backslash.", span);
    }
    if line.contains('\\') && (is_escape_error || parser_message.contains("unicode")) {
        let message = "a backslash in a double-quoted string starts an invalid escape sequence";
        let hint = "Use forward slashes in a path, double each backslash, or use 'single quotes'.";
        return LoadError::syntax(message, hint, span);
    }
    // This check precedes the check for unclosed strings, because the lexer joins a non-ASCII space
    // and the opening quote after it into one token.
    if let Some(space) = find_in_line(&NON_ASCII_SPACES) {
        let message = "unexpected non-breaking, full-width or zero-width space";
        return LoadError::syntax(message, "Replace it with an ASCII space.", space);
    }
    if let Some(quote) = find_unclosed_string(text, span.start) {
        let hint = "Close it with a straight quote. Enclose multi-line text in `\"\"\"`.";
        return LoadError::syntax("the string is not closed", hint, quote);
    }
    if let Some(quote) = find_in_line(&CURLY_QUOTES) {
        let message = "curly quotes cannot delimit a string";
        return LoadError::syntax(message, "Use straight quotes: \"…\".", quote);
    }
    LoadError::syntax(parser_message, "Fix the TOML syntax at this position.", span)
}

/// Returns the range of a git conflict marker at the start of a line of `text`.
fn find_conflict_marker(text: &str) -> Option<Range<usize>> {
    let mut matches = CONFLICT_MARKERS.iter().flat_map(|marker| text.match_indices(marker));
    let (start, marker) =
        matches.find(|&(start, _)| start == 0 || text[..start].ends_with('\n'))?;
    Some(start..start + marker.len())
}

/// Returns the range in `line` of the first of `characters` that is outside strings and comments.
fn find_unquoted_character(line: &str, characters: &[char]) -> Option<Range<usize>> {
    let tokens = toml_parser::Source::new(line).lex();
    tokens.filter(|token| token.kind() == TokenKind::Atom).find_map(|token| {
        let start = token.span().start();
        let atom = line.get(start..token.span().end())?;
        let (index, character) = atom.match_indices(characters).next()?;
        Some(start + index..start + index + character.len())
    })
}

/// Returns the range of the opening quote of an unclosed string that starts at or before
/// `error_offset`. The parser reports the end of such a string instead.
fn find_unclosed_string(text: &str, error_offset: usize) -> Option<Range<usize>> {
    let tokens = toml_parser::Source::new(text).lex();
    tokens.take_while(|token| token.span().start() <= error_offset).find_map(|token| {
        let quote = match token.kind() {
            TokenKind::BasicString => "\"",
            TokenKind::LiteralString => "'",
            TokenKind::MlBasicString => "\"\"\"",
            TokenKind::MlLiteralString => "'''",
            _ => return None,
        };
        let opening_quote = token.span().start()..token.span().start() + quote.len();
        let is_closed = text.get(opening_quote.end..token.span().end())?.ends_with(quote);
        if is_closed { None } else { Some(opening_quote) }
    })
}

/// Replaces `\'` with `'` in the double-quoted strings of `text`, where it is an invalid escape.
pub fn unescape_apostrophes(text: &str) -> String {
    let mut output = String::with_capacity(text.len());
    for token in toml_parser::Source::new(text).lex() {
        let raw = &text[token.span().start()..token.span().end()];
        if matches!(token.kind(), TokenKind::BasicString | TokenKind::MlBasicString) {
            let parts: Vec<_> = raw.split(r"\\").map(|part| part.replace(r"\'", "'")).collect();
            output += &parts.join(r"\\");
        } else {
            output += raw;
        }
    }
    output
}
