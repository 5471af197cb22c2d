//! Truncates values so that they fit in a message.

use std::{fmt::Display, ops::Range};

use super::mask_secrets;

const MAX_CHARACTERS: usize = 70;
/// `truncate_pair` omits a common prefix that has more characters than this.
const MAX_COMMON_PREFIX: usize = 50;
/// The number of characters before the first difference that `truncate_pair` keeps when it omits a
/// common prefix.
const CONTEXT_CHARACTERS: usize = 20;

/// Truncates `text` to 70 characters and an ellipsis. A truncated quotation keeps its closing
/// quote.
///
/// Secrets are masked first, because the output layer would not recognize a truncated secret.
pub fn truncate_text(text: &str) -> String {
    format_excerpt(&mask_secrets(text), 0)
}

/// Truncates `left` and `right` like `truncate_text`, but so that their first difference is
/// visible.
pub fn truncate_pair(left: &impl Display, right: &impl Display) -> [String; 2] {
    let (left, right) = (left.to_string(), right.to_string());
    let (left, right) = (mask_secrets(&left), mask_secrets(&right));
    let common_count =
        left.chars().zip(right.chars()).take_while(|(left, right)| left == right).count();
    let skip_count =
        if common_count > MAX_COMMON_PREFIX { common_count - CONTEXT_CHARACTERS } else { 0 };
    [format_excerpt(&left, skip_count), format_excerpt(&right, skip_count)]
}

/// Returns the part of `text` after `skip_count` characters, up to the length limit. Omitted text
/// is replaced by an ellipsis, and by the quote that keeps the quotes balanced.
fn format_excerpt(text: &str, skip_count: usize) -> String {
    let to_offset = |index| text.char_indices().nth(index).map_or(text.len(), |(offset, _)| offset);
    // A leading ellipsis counts toward the limit.
    let length = if skip_count == 0 { MAX_CHARACTERS } else { MAX_CHARACTERS - 1 };
    let Range { start, end } = to_offset(skip_count)..to_offset(skip_count + length);
    let mut excerpt = String::new();
    if start > 0 {
        excerpt.extend(find_enclosing_quotes(text, start).map(|quotes| quotes.opening));
        excerpt.push('…');
    }
    excerpt += &text[start..end];
    if end < text.len() {
        excerpt.push('…');
        excerpt.extend(find_enclosing_quotes(text, end).map(|quotes| quotes.closing));
    }
    excerpt
}

#[derive(Clone, Copy)]
struct Quotes {
    opening: char,
    closing: char,
}

/// Returns the double quotes of the quotation in `text` that opens before `offset` and closes at or
/// after it. A backslash inside a quotation escapes the next character.
fn find_enclosing_quotes(text: &str, offset: usize) -> Option<Quotes> {
    let mut open_quotes: Option<Quotes> = None;
    let mut characters = text.char_indices();
    while let Some((index, character)) = characters.next() {
        match open_quotes {
            None if index >= offset => return None,
            None if character == '"' => open_quotes = Some(Quotes { opening: '"', closing: '"' }),
            None if character == '“' => {
                open_quotes = Some(Quotes { opening: '“', closing: '”' })
            }
            Some(quotes) if character == quotes.closing && index >= offset => return Some(quotes),
            Some(quotes) if character == quotes.closing => open_quotes = None,
            Some(_) if character == '\\' => {
                characters.next();
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Replaces `@` in `template` with `count` letters.
    fn expand_template(template: &str, count: usize) -> String {
        template.replace('@', &"x".repeat(count))
    }

    #[test]
    fn truncate_text_closes_only_interrupted_quotation() {
        for (template, expected, kept_count) in [
            ("@", "@…", 70),
            ("\"@\"", "\"@…\"", 69),
            ("“@”", "“@…”", 69),
            (r#""\"@""#, r#""\"@…""#, 67),
            (r#"["a", "@"]"#, r#"["a", "@…""#, 63),
            ("\"a\" @", "\"a\" @…", 66),
            ("5\" @", "5\" @…", 67),
        ] {
            let actual = truncate_text(&expand_template(template, 100));
            assert_eq!(actual, expand_template(expected, kept_count));
        }
    }

    #[test]
    fn truncate_pair_keeps_opening_quote_and_first_difference() {
        let [left, right] = ["\"@a\"", "\"@b\""].map(|template| expand_template(template, 100));
        let expected = ["\"…@a\"", "\"…@b\""].map(|template| expand_template(template, 20));
        assert_eq!(truncate_pair(&left, &right), expected);
    }
}
