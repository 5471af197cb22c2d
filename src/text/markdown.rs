//! Splits a Markdown list into its items.

use std::{collections::HashSet, ops::Range};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Returns the source text of each top-level list item in `markdown`, without its marker. The lines
/// of a paragraph are joined, and a nested list or code block keeps its lines.
pub fn list_markdown_items(markdown: &str) -> Vec<String> {
    let markdown = super::normalize_line_endings(markdown.trim_start_matches('\u{feff}'));
    let markdown: String = markdown.split_inclusive('\n').map(normalize_marker_spaces).collect();
    let options = Options::ENABLE_TASKLISTS | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut items = Vec::new();
    let mut depth = 0;
    // The range of the current item's content, and the offsets of its soft line breaks.
    let mut content: Option<Range<usize>> = None;
    let mut soft_breaks = HashSet::new();
    for (event, range) in Parser::new_ext(&markdown, options).into_offset_iter() {
        match event {
            Event::Start(Tag::Item) => depth += 1,
            Event::End(TagEnd::Item) => {
                depth -= 1;
                if depth == 0
                    && let Some(content) = content.take()
                {
                    items.push(unwrap_lines(&markdown, content.start..range.end, &soft_breaks));
                }
            }
            Event::SoftBreak => _ = soft_breaks.insert(range.end),
            Event::TaskListMarker(_) | Event::Start(Tag::Paragraph) => {}
            _ if depth > 0 && content.is_none() => {
                // The range of an escaped character omits its backslash.
                let start = range.start - usize::from(markdown[..range.start].ends_with('\\'));
                content = Some(start..range.end);
            }
            _ => {}
        }
    }
    items
}

/// Replaces each no-break space before the first letter of `line`. Text that is copied from a web
/// page has them around list markers, where Markdown accepts only spaces.
fn normalize_marker_spaces(line: &str) -> String {
    let (marker, text) = line.split_at(line.find(char::is_alphabetic).unwrap_or(line.len()));
    marker.replace('\u{a0}', " ") + text
}

/// Returns `range` of `markdown`, with the lines that start at one of `soft_breaks` joined to the
/// previous line, and the other lines unindented by the column at which `range` starts.
fn unwrap_lines(markdown: &str, range: Range<usize>, soft_breaks: &HashSet<usize>) -> String {
    let column = range.start - markdown[..range.start].rfind('\n').map_or(0, |offset| offset + 1);
    let mut text = String::new();
    let mut offset = range.start;
    for line in markdown[range].split_inclusive('\n') {
        if soft_breaks.contains(&offset) {
            text.truncate(text.trim_end().len());
            text += " ";
            text += line.trim_start_matches([' ', '\t', '>']);
        } else {
            let indentation = line.len() - line.trim_start_matches([' ', '\t']).len();
            text += &line[indentation.min(column)..];
        }
        offset += line.len();
    }
    text.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_top_level_items() {
        for (markdown, expected) in [
            (
                "# Rules\n\n- Use `pnpm`.\n- Wrap\n  lines.\n\n1. First.",
                &["Use `pnpm`.", "Wrap lines.", "First."][..],
            ),
            ("```\n- code\n```\n\n* **Bold** rule\n", &["**Bold** rule"]),
            ("- [x] Done\n- \n- Parent:\n  - child\n", &["Done", "Parent:\n- child"]),
            ("---\nglobs:\n- a\n---\n\u{20}- One\r\n\r\n- \\*Two\r\n", &["One", "\\*Two"]),
            ("1.\u{a0}Use 5\u{a0}kB.", &["Use 5\u{a0}kB."]),
            ("No list.", &[]),
        ] {
            assert_eq!(list_markdown_items(markdown), expected, "{markdown:?}");
        }
    }
}
