//! Rewrites the syntax that TOML 1.1 added as TOML 1.0.

use toml_parser::lexer::TokenKind;

/// Converts the inline tables and escapes in `text`. A comment inside an inline table moves above
/// the line that contains the table.
pub(super) fn convert_to_toml_1_0(text: &str) -> String {
    let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut output = String::with_capacity(text.len());
    // The output since the last retained line break, and the comments to move above it.
    let (mut line, mut comments) = (String::new(), Vec::new());
    let mut open_brackets = Vec::new();
    let mut is_joining_lines = false;
    for token in toml_parser::Source::new(text).lex() {
        let (kind, raw) = (token.kind(), &text[token.span().start()..token.span().end()]);
        let is_in_inline_table = open_brackets.last() == Some(&TokenKind::LeftCurlyBracket);
        match kind {
            TokenKind::Newline | TokenKind::Comment if is_in_inline_table => {
                if kind == TokenKind::Comment {
                    comments.push(raw);
                }
                line.truncate(line.trim_end().len());
                is_joining_lines = true;
                continue;
            }
            TokenKind::Whitespace if is_joining_lines => continue,
            TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => open_brackets.push(kind),
            TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => {
                open_brackets.pop();
            }
            _ => {}
        }
        if std::mem::take(&mut is_joining_lines) && kind != TokenKind::Comma {
            line.push(' ');
        }
        match kind {
            TokenKind::BasicString | TokenKind::MlBasicString => line += &convert_escapes(raw),
            TokenKind::RightCurlyBracket if line.trim_end().ends_with(',') => {
                line.remove(line.trim_end().len() - 1);
                line += raw;
            }
            _ => line += raw,
        }
        if matches!(kind, TokenKind::Newline | TokenKind::Eof) {
            let indent = &line[..line.len() - line.trim_start().len()];
            output.extend(comments.drain(..).flat_map(|comment| [indent, comment, line_ending]));
            output += &std::mem::take(&mut line);
        }
    }
    output
}

/// Converts `\e` and `\xHH` in the source text of a basic string.
fn convert_escapes(string: &str) -> String {
    let parts = string.split(r"\\");
    let converted = parts.map(|part| part.replace(r"\e", r"\u001B").replace(r"\x", r"\u00"));
    converted.collect::<Vec<_>>().join(r"\\")
}
