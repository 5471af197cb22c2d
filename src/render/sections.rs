//! Formats a report that consists of sections, for a terminal or as Markdown.

use super::{
    escape::sanitize_text,
    styled_line::{StyledLine, TextStyle, mask_lines},
};

pub enum Section {
    /// A paragraph. It is not escaped in Markdown, so it must not contain override values.
    Summary(String),
    /// The heading of the sections that follow it.
    Heading(&'static str),
    /// A diff with a title. Both may contain untrusted text.
    Diff { title: String, lines: Vec<StyledLine> },
}

/// Renders `sections` for a terminal, separated by blank lines.
pub fn render_sections(sections: Vec<Section>) -> Vec<StyledLine> {
    let mut output = Vec::new();
    for section in sections {
        if !output.is_empty() {
            output.push(StyledLine::default());
        }
        match section {
            Section::Summary(text) => output.push(StyledLine::new(TextStyle::Bold, &text)),
            Section::Heading(title) => {
                output.push(StyledLine::new(TextStyle::Bold, &format!("== {title} ==")));
            }
            Section::Diff { title, lines } => {
                output.push(StyledLine::new(TextStyle::Accent, &title));
                output.extend(lines);
            }
        }
    }
    output
}

/// Formats `sections` as Markdown. Untrusted text appears only in code spans and code blocks.
pub fn format_markdown(sections: Vec<Section>) -> String {
    let format_section = |section: Section| match section {
        Section::Summary(text) => text,
        Section::Heading(title) => format!("## {title}"),
        Section::Diff { title, lines } => format_markdown_diff(&title, &lines),
    };
    sections.into_iter().map(format_section).collect::<Vec<_>>().join("\n\n")
}

fn format_markdown_diff(title: &str, lines: &[StyledLine]) -> String {
    let title = sanitize_text(title);
    let title_fence = build_fence(&title, 1);
    let padding = if title.contains('`') { " " } else { "" };
    let heading = format!("### {title_fence}{padding}{title}{padding}{title_fence}");

    let body_lines: Vec<String> =
        mask_lines(lines).iter().map(StyledLine::to_plain_string).collect();
    let body = body_lines.join("\n");
    let body_fence = build_fence(&body, 3);
    format!("{heading}\n\n{body_fence}diff\n{body}\n{body_fence}")
}

/// Returns at least `min_length` backticks, and more than any run of backticks in `text`.
fn build_fence(text: &str, min_length: usize) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(min_length.max(longest_run + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn build_fence_exceeds_longest_backtick_run() {
        for (text, min_length, expected) in
            [("", 1, "`"), ("a `b`", 1, "``"), ("a `b`", 3, "```"), ("` ````", 3, "`````")]
        {
            assert_eq!(build_fence(text, min_length), expected);
        }
    }
}
