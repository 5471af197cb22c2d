//! Formats lists, counts and sentences for messages.

use std::fmt::Display;

/// Joins `items` with commas and a final `conjunction`, as in "a, b and c".
pub fn format_list<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => items.concat(),
    }
}

/// Like [`format_list`], but abbreviates more than four `items`, as in "a, b, c and 7 more".
pub fn format_short_list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const MAX_ITEMS: usize = 4;
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > MAX_ITEMS {
        let omitted_count = items.split_off(MAX_ITEMS - 1).len();
        items.push(format!("{omitted_count} more"));
    }
    format_list(items, "and")
}

/// Formats `count` with the singular or plural of `noun`, as in "1 file" and "2 entries".
pub fn format_count(count: usize, noun: &str) -> String {
    if count == 1 {
        return format!("1 {noun}");
    }
    match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{count} {stem}ies"),
        _ if noun.ends_with("ch") => format!("{count} {noun}es"),
        _ => format!("{count} {noun}s"),
    }
}

/// Formats `number` with thousands separators, as in "12,345".
pub fn format_thousands(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", format_thousands(number / 1000), number % 1000)
    }
}

/// Capitalizes `message` and adds a final period. A leading identifier, such as a skill name or
/// `config`, keeps its case.
pub fn format_sentence(message: &str) -> String {
    let first_word = message.split(' ').next().unwrap_or_default();
    let is_plain_word =
        !first_word.is_empty() && first_word.bytes().all(|byte| byte.is_ascii_lowercase());
    let mut sentence = message.to_owned();
    if is_plain_word && !message.starts_with("config ") {
        sentence[..1].make_ascii_uppercase();
    }
    if !sentence.ends_with(['.', '?']) {
        sentence.push('.');
    }
    sentence
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatters_produce_english_text() {
        for (actual, expected) in [
            (format_list(["a"], "or"), "a"),
            (format_short_list(1..=4), "1, 2, 3 and 4"),
            (format_short_list(1..=5), "1, 2, 3 and 2 more"),
            (format_count(2, "entry"), "2 entries"),
            (format_count(0, "day"), "0 days"),
            (format_thousands(1_002_003), "1,002,003"),
            (format_sentence("cannot read it"), "Cannot read it."),
            (format_sentence("bmad-prd is missing"), "bmad-prd is missing."),
        ] {
            assert_eq!(actual, expected);
        }
    }
}
