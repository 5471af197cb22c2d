//! Makes untrusted text safe to print on a terminal.

use std::borrow::Cow;

use crate::text::mask_secrets;

/// Replaces control characters, line separators and bidirectional formatting characters in `text`
/// with visible escape sequences.
pub fn escape_controls(text: &str) -> Cow<'_, str> {
    // `fold` has no early exit, unlike `all`, so the compiler can vectorize the loop.
    let is_printable_ascii =
        text.bytes().fold(true, |is_printable, byte| is_printable & (0x20..0x7f).contains(&byte));
    if is_printable_ascii || !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        match character {
            '\n' | '\r' | '\t' => escaped.extend(character.escape_default()),
            _ if needs_escape(character) => escaped += &format!("\\u{:04X}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped.into()
}

fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Masks secrets and escapes control characters in `text`, for output that is not built from
/// styled lines.
pub fn sanitize_text(text: &str) -> String {
    escape_controls(&mask_secrets(text)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_controls_replaces_only_unsafe_characters() {
        for (text, expected) in [
            ("plain é 🧭", "plain é 🧭"),
            ("a\tb\r\n", r"a\tb\r\n"),
            ("\u{1b}[2J\u{7f}", r"\u001B[2J\u007F"),
            ("a\u{202e}b\u{2028}", r"a\u202Eb\u2028"),
        ] {
            assert_eq!(escape_controls(text), expected);
        }
    }
}
