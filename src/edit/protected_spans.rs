//! The parts of a value that a text replacement may change only as a whole: placeholders, prefixes,
//! paths, URLs and skill names.

use std::ops::Range;

use foldhash::HashSet;

use crate::bmad::{
    FieldSchema, OVERRIDE_DIRECTORY, find_placeholders, parse_path_reference, parse_skill_reference,
};

const FILE_PREFIX: &str = "file:";
const REFERENCE_PREFIXES: [&str; 2] = [FILE_PREFIX, "skill:"];
/// The punctuation that ends a sentence or clause, and is not part of a path before it.
const TRAILING_PUNCTUATION: [char; 6] = ['.', ',', ';', ':', '!', '?'];
/// The maximum number of words after the first in a path that contains spaces.
const MAX_EXTRA_PATH_WORDS: usize = 3;

pub(super) struct ProtectedSpans {
    /// For each byte offset, whether it is strictly inside a span. If neither end of a match is
    /// inside a span, the match fully covers every span that it overlaps.
    is_interior: Vec<bool>,
    placeholders: HashSet<Range<usize>>,
    /// Each `/` between a leading placeholder and the rest of its path. It is in neither span.
    separators: HashSet<Range<usize>>,
}

impl ProtectedSpans {
    /// Finds the protected spans of `text`, which is the value or an entry of `field`. `is_skill`
    /// returns whether a word is the name of an installed skill.
    pub fn new(text: &str, field: Option<&FieldSchema>, is_skill: &dyn Fn(&str) -> bool) -> Self {
        let mut spans = Self {
            is_interior: vec![false; text.len() + 1],
            placeholders: HashSet::default(),
            separators: HashSet::default(),
        };
        spans.protect_leading_reference(text, field);
        spans.protect_placeholders(text);
        spans.protect_file_references(text);
        spans.protect_urls_and_override_paths(text);
        spans.protect_skill_names(text, is_skill);
        spans
    }

    /// Returns whether the match at `range` may be replaced. A whole placeholder is always
    /// replaceable, even inside a path.
    pub fn is_replaceable(&self, range: &Range<usize>) -> bool {
        let splits_span = self.is_interior[range.start] || self.is_interior[range.end];
        self.placeholders.contains(range) || !(splits_span || self.separators.contains(range))
    }

    fn protect_span(&mut self, span: Range<usize>) {
        if !span.is_empty() {
            self.is_interior[span.start + 1..span.end].fill(true);
        }
    }

    /// Protects the byte range `path` of `text`. A leading placeholder is a separate span, so
    /// `docs/a.md` counts as a whole path in `{project-root}/docs/a.md`.
    fn protect_path(&mut self, text: &str, path: Range<usize>) {
        let path_text = &text[path.clone()];
        match find_placeholders(path_text).next() {
            Some((root, _)) if root.start == 0 && path_text[root.end..].starts_with('/') => {
                let separator = path.start + root.end;
                self.separators.insert(separator..separator + 1);
                self.protect_span(separator + 1..path.end);
            }
            _ => self.protect_span(path),
        }
    }

    /// Protects the prefix and the operand if `text` as a whole refers to a file or a skill.
    fn protect_leading_reference(&mut self, text: &str, field: Option<&FieldSchema>) {
        let prefix = REFERENCE_PREFIXES.iter().find(|prefix| text.starts_with(**prefix));
        let prefix_length = prefix.map_or(0, |prefix| prefix.len());
        self.protect_span(0..prefix_length);
        let operand_start = text.len() - text[prefix_length..].trim_start().len();
        if let Some(path) = parse_path_reference(text, field) {
            self.protect_path(text, operand_start..operand_start + path.text.len());
        } else if let Some(name) = parse_skill_reference(text) {
            self.protect_span(operand_start..operand_start + name.len());
        } else if field.is_some_and(|field| field.name == "skill") {
            self.protect_span(0..text.len());
        }
    }

    /// Protects each placeholder, and each path in prose that starts with one.
    fn protect_placeholders(&mut self, text: &str) {
        let mut path_end = 0;
        for (span, _) in find_placeholders(text) {
            let rest = &text[span.end..];
            if span.start >= path_end && rest.starts_with('/') {
                path_end = span.end + get_first_word(rest).len();
                self.protect_path(text, span.start..path_end);
            }
            self.protect_span(span.clone());
            self.placeholders.insert(span);
        }
    }

    /// Protects each `file:` that starts a word, and the path directly after it.
    fn protect_file_references(&mut self, text: &str) {
        let mut path_end = 0;
        for (start, _) in text.match_indices(FILE_PREFIX) {
            if start < path_end || text[..start].ends_with(char::is_alphanumeric) {
                continue;
            }
            let path_start = start + FILE_PREFIX.len();
            path_end = path_start + measure_path_length(&text[path_start..]);
            if path_end > path_start {
                self.protect_span(start..path_start);
                self.protect_path(text, path_start..path_end);
            }
        }
    }

    /// Protects each URL, and each path that starts with `_bmad/custom/`.
    fn protect_urls_and_override_paths(&mut self, text: &str) {
        let override_prefix = format!("{OVERRIDE_DIRECTORY}/");
        let mut word_start = 0;
        for token in text.split_inclusive(is_path_delimiter) {
            let word = get_first_word(token);
            if let Some(offset) = word.find("://") {
                let before_scheme = word[..offset].trim_end_matches(char::is_alphanumeric);
                self.protect_span(word_start + before_scheme.len()..word_start + word.len());
            } else if let Some(offset) = word.find(&override_prefix) {
                let start = word_start + offset;
                self.protect_span(start..start + measure_path_length(&text[start..]));
            }
            word_start += token.len();
        }
    }

    fn protect_skill_names(&mut self, text: &str, is_skill: &dyn Fn(&str) -> bool) {
        let is_delimiter = |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_';
        let mut word_start = 0;
        for token in text.split_inclusive(is_delimiter) {
            let word = token.trim_end_matches(is_delimiter);
            if !word.is_empty() && is_skill(word) {
                self.protect_span(word_start..word_start + word.len());
            }
            word_start += token.len();
        }
    }
}

fn is_path_delimiter(character: char) -> bool {
    character.is_whitespace() || "`\"')>".contains(character)
}

/// Returns `text` up to its first path delimiter, without trailing punctuation.
fn get_first_word(text: &str) -> &str {
    text.split(is_path_delimiter).next().unwrap_or_default().trim_end_matches(TRAILING_PUNCTUATION)
}

fn has_file_extension(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, extension)| {
        !extension.is_empty() && extension.chars().all(|c| c.is_ascii_alphanumeric())
    })
}

/// Returns the length in bytes of the path at the start of `text`.
///
/// A path may contain spaces, as `docs/My project.md` does. If the first word is neither a file
/// name nor a directory, the path extends to a nearby word that has a file extension.
fn measure_path_length(text: &str) -> usize {
    let first_word = get_first_word(text);
    if first_word.is_empty() || first_word.ends_with(['/', '*']) || has_file_extension(first_word) {
        return first_word.len();
    }
    let mut end = first_word.len();
    for _ in 0..MAX_EXTRA_PATH_WORDS {
        let Some(rest) = text[end..].strip_prefix(' ') else { break };
        let word = get_first_word(rest);
        end += 1 + word.len();
        if has_file_extension(word) {
            return end;
        }
    }
    first_word.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn match_inside_protected_span_is_not_replaceable() {
        for (text, old, expected) in [
            ("The project is new", "project", true),
            ("Read {project-root}/a.md", "project", false),
            ("Read {project-root}/a.md", "{project-root}", true),
            ("Load file:docs/project.md first", "project", false),
            ("Load file:docs/project.md first", "docs/project.md", true),
            ("Load file:docs/a.md for the project", "project", true),
            ("Load file:docs/ for the project", "project", true),
            ("Read file:{project-root}/docs/My plan.md", "plan", false),
            ("Edit the profile:project", "project", true),
            ("This file: project notes", "project", true),
            ("See _bmad/custom/project.md.", "project", false),
            ("See (https://x.com/project/a).", "project", false),
            ("See (https://x.com/project/a).", "https://x.com/project/a", true),
            ("Run bmad-prd now", "prd", false),
        ] {
            let spans = ProtectedSpans::new(text, None, &|word| word == "bmad-prd");
            let start = text.find(old).unwrap();
            let actual = spans.is_replaceable(&(start..start + old.len()));
            assert_eq!(actual, expected, "{old:?} in {text:?}");
        }
    }
}
