//! Adds and removes paragraphs in a string that BMad replaces as a whole: a subagent's prompt, or
//! a rendered skill's hook.

use std::ops::Range;

use super::{EditError, editor::LayerEditor};
use crate::{
    document::{Document, KeyPath, Node},
    error::Result,
    text::is_blank,
};

const PARAGRAPH_BREAK: &str = "\n\n";
const QUOTED_PARAGRAPH_BREAK: &str = "\n>\n";

/// Appends `paragraphs` to the string at `key`, except the paragraphs that the string already
/// contains.
pub(super) fn add_paragraphs(
    editor: &LayerEditor,
    key: &KeyPath,
    paragraphs: &[Node],
) -> Result<Document> {
    let prompt = get_prompt(editor, key).to_owned();
    let prompt = paragraphs
        .iter()
        .fold(prompt, |prompt, paragraph| add_paragraph(&prompt, &paragraph.to_text()));
    editor.set_value(key, &prompt.as_str().into())
}

/// Removes `paragraphs` from the string at `key`. Fails if any paragraph is missing.
pub(super) fn remove_paragraphs(
    editor: &LayerEditor,
    key: &KeyPath,
    paragraphs: &[Node],
) -> Result<Document> {
    let mut prompt = get_prompt(editor, key).to_owned();
    for paragraph in paragraphs.iter().map(Node::to_text) {
        let build_error =
            || EditError::ParagraphNotFound { key: key.clone(), paragraph: paragraph.to_string() };
        prompt = remove_paragraph(&prompt, &paragraph).ok_or_else(build_error)?;
    }
    editor.set_value(key, &prompt.as_str().into())
}

fn get_prompt<'a>(editor: &LayerEditor<'a>, key: &KeyPath) -> &'a str {
    editor.get_local_or_inherited(key).and_then(Node::as_str).unwrap_or_default()
}

/// Returns `prompt` with the paragraph `text` appended, unless it has that paragraph.
pub(super) fn add_paragraph(prompt: &str, text: &str) -> String {
    let mut padded = pad_prompt(prompt);
    append_paragraph(&mut padded, text);
    unpad_prompt(&padded).to_owned()
}

/// Returns `prompt` without the paragraph `text`, or `None` if it has no such paragraph.
pub(super) fn remove_paragraph(prompt: &str, text: &str) -> Option<String> {
    let mut padded = pad_prompt(prompt);
    padded.replace_range(find_range_to_remove(&padded, text)?, "");
    Some(unpad_prompt(&padded).to_owned())
}

/// Returns `prompt` with `new` in the position of the paragraph `old`.
pub(super) fn replace_paragraph(prompt: &str, old: &str, new: &str) -> String {
    let mut padded = pad_prompt(prompt);
    if let Some((style, range)) = locate_paragraph(&padded, old) {
        padded.replace_range(range, &style.format_paragraph(new));
    }
    unpad_prompt(&padded).to_owned()
}

pub fn contains_paragraph(prompt: &str, text: &str) -> bool {
    locate_paragraph(&pad_prompt(prompt), text).is_some()
}

/// Splits `prompt` at blank lines, and strips the `>` of a block quote.
pub fn split_paragraphs(prompt: &str) -> Vec<String> {
    let unquote =
        |line| str::strip_prefix(line, "> ").or(line.strip_prefix('>')).unwrap_or(line).trim_end();
    let lines: Vec<&str> = prompt.lines().map(unquote).collect();
    lines
        .split(|line| line.is_empty())
        .filter(|lines| !lines.is_empty())
        .map(|lines| lines.join("\n"))
        .collect()
}

/// Returns `prompt` with a leading paragraph break, so that the first paragraph needs no special
/// case. A blank `prompt` gives an empty string.
fn pad_prompt(prompt: &str) -> String {
    if is_blank(prompt) { String::new() } else { format!("{PARAGRAPH_BREAK}{prompt}") }
}

fn unpad_prompt(padded: &str) -> &str {
    padded.strip_prefix(PARAGRAPH_BREAK).unwrap_or(padded)
}

/// Appends `text` to `prompt` as a paragraph, unless `prompt` contains that paragraph.
fn append_paragraph(prompt: &mut String, text: &str) {
    let style = ParagraphStyle::from_last_line(prompt);
    if style.find_paragraph(prompt, text).is_none() {
        let paragraph = format!("{}{}", style.separator(), style.format_paragraph(text));
        prompt.insert_str(prompt.trim_end().len(), &paragraph);
    }
}

/// Returns the byte range of the paragraph `text` in `prompt`, including one separator line.
fn find_range_to_remove(prompt: &str, text: &str) -> Option<Range<usize>> {
    locate_paragraph(prompt, text).map(|(_, range)| include_separator(prompt, range))
}

/// Returns the style and the byte range of the paragraph `text` in the padded `prompt`.
fn locate_paragraph(prompt: &str, text: &str) -> Option<(ParagraphStyle, Range<usize>)> {
    let styles =
        [ParagraphStyle::from_last_line(prompt), ParagraphStyle::Plain, ParagraphStyle::Quoted];
    styles.into_iter().find_map(|style| Some((style, style.find_paragraph(prompt, text)?)))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ParagraphStyle {
    Plain,
    /// Each line starts with `> `.
    Quoted,
}

impl ParagraphStyle {
    /// Returns the style of a paragraph appended to `prompt`. If `prompt` ends in a block quote,
    /// the subagent receives only the quote, so the paragraph must continue it.
    fn from_last_line(prompt: &str) -> Self {
        let last_line = prompt.trim_end().lines().next_back().unwrap_or_default();
        if last_line.starts_with('>') { Self::Quoted } else { Self::Plain }
    }

    fn separator(self) -> &'static str {
        match self {
            Self::Plain => PARAGRAPH_BREAK,
            Self::Quoted => QUOTED_PARAGRAPH_BREAK,
        }
    }

    fn format_paragraph(self, text: &str) -> String {
        match self {
            Self::Plain => text.to_owned(),
            Self::Quoted => {
                let quote =
                    |line: &str| if line.is_empty() { ">".to_owned() } else { format!("> {line}") };
                text.split('\n').map(quote).collect::<Vec<_>>().join("\n")
            }
        }
    }

    fn is_separator(self, line: &str) -> bool {
        line.trim().is_empty() || (self == Self::Quoted && line.trim() == ">")
    }

    /// Returns the first byte range of `prompt` that equals `text` and consists of whole
    /// paragraphs.
    fn find_paragraph(self, prompt: &str, text: &str) -> Option<Range<usize>> {
        let is_whole = |range: &Range<usize>| {
            let previous_line = prompt[..range.start - 1].rsplit('\n').next().unwrap_or_default();
            let starts_quote = self == Self::Quoted && !previous_line.starts_with('>');
            let mut following = prompt[range.end..].split('\n');
            (starts_quote || self.is_separator(previous_line))
                && following.next().is_none_or(|rest_of_line| rest_of_line.trim().is_empty())
                && following.next().is_none_or(|line| self.is_separator(line))
        };
        let texts = [text, text.trim_end()].into_iter().filter(|text| !text.is_empty());
        // A blank line of a quote may have a trailing space.
        let mut candidates = texts
            .map(|text| self.format_paragraph(text))
            .flat_map(|paragraph| [paragraph.replace("\n>\n", "\n> \n"), paragraph]);
        candidates.find_map(|paragraph| {
            prompt
                .match_indices('\n')
                .map(|(offset, _)| offset + 1)
                .filter(|&start| prompt[start..].starts_with(&paragraph))
                .map(|start| start..start + paragraph.len())
                .find(is_whole)
        })
    }
}

/// Extends the byte range `paragraph` of `prompt` over one adjacent separator line.
fn include_separator(prompt: &str, paragraph: Range<usize>) -> Range<usize> {
    let previous_end = paragraph.start - 1;
    let previous_start = prompt[..previous_end].rfind('\n').unwrap_or(0);
    let previous_line = prompt[previous_start..previous_end].trim();
    if previous_line != ">" && prompt[paragraph.end..].starts_with(QUOTED_PARAGRAPH_BREAK) {
        // This is the first paragraph of a longer block quote, so the separator follows it.
        paragraph.start..paragraph.end + QUOTED_PARAGRAPH_BREAK.len()
    } else if ParagraphStyle::Quoted.is_separator(previous_line) {
        previous_start..paragraph.end
    } else {
        previous_end..paragraph.end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn appended_paragraph_matches_style_and_can_be_removed() {
        for (original, expected) in [
            ("\n\nOne.", "\n\nOne.\n\nNew."),
            ("\n\nOne.\n", "\n\nOne.\n\nNew.\n"),
            ("\n\nSay:\n> One.", "\n\nSay:\n> One.\n>\n> New."),
            ("\n\nNew. And more.", "\n\nNew. And more.\n\nNew."),
        ] {
            let mut prompt = original.to_owned();
            append_paragraph(&mut prompt, "New.");
            append_paragraph(&mut prompt, "New.");
            assert_eq!(prompt, expected);
            prompt.replace_range(find_range_to_remove(&prompt, "New.").unwrap(), "");
            assert_eq!(prompt, original);
        }
    }
}
