//! Pure string functions: message formatting, fuzzy matching, shell quoting and secret masking.

mod format;
mod markdown;
mod matching;
mod secrets;
mod shell;
mod truncation;

pub use format::{format_count, format_list, format_sentence, format_short_list, format_thousands};
pub use markdown::list_markdown_items;
pub use matching::{
    compute_edit_distance, compute_similarity, find_nearest_name, find_nearest_skill,
    find_typo_correction, is_certain_typo, list_short_names, matches_wildcard,
};
pub use secrets::{KEY_HEADER_END, Secret, find_secrets, mask_secrets};
pub use shell::quote_shell_argument;
pub use truncation::{truncate_pair, truncate_text};

/// Returns whether Python's `str.strip` reduces `text` to an empty string, which is the test that
/// BMad's renderer uses.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || ('\x1c'..='\x1f').contains(&c))
}

/// Replaces each CRLF and CR in `text` with LF.
pub fn normalize_line_endings(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Normalizes the line endings of `text`, and removes the one final newline that text editors add.
pub fn strip_final_newline(text: &str) -> String {
    let text = normalize_line_endings(text);
    text.strip_suffix('\n').unwrap_or(&text).to_owned()
}
