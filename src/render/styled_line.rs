//! A line of styled output. It escapes all text that is added to it, so that no control character
//! from a user's file is sent to the terminal.

use std::{borrow::Cow, ops::Range};

use super::{escape::escape_controls, frontend::Frontend};
use crate::{
    bmad::{Layer, OverrideLayer},
    lint::Severity,
    text::{KEY_HEADER_END, find_secrets, mask_secrets},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextStyle {
    #[default]
    Plain,
    Bold,
    Dim,
    Accent,
    Added,
    Removed,
    AddedWord,
    RemovedWord,
    Team,
    User,
    Warning,
    Error,
    /// Text that matches the search query.
    Match,
}

impl TextStyle {
    /// Converts to an ANSI style. Uses only the terminal's ANSI palette, so that text is readable
    /// in both light and dark themes.
    pub fn to_ansi_style(self) -> anstyle::Style {
        use anstyle::AnsiColor::{Cyan, Green, Magenta, Red, Yellow};
        match self {
            Self::Plain => anstyle::Style::new(),
            Self::Bold => anstyle::Style::new().bold(),
            Self::Dim => anstyle::Style::new().dimmed(),
            Self::Accent => Cyan.on_default().bold(),
            Self::Added => Green.on_default(),
            Self::Removed => Red.on_default(),
            Self::AddedWord => Green.on_default().bold().underline(),
            Self::RemovedWord => Red.on_default().bold().underline(),
            Self::Team => Cyan.on_default(),
            Self::User => Magenta.on_default().bold(),
            Self::Warning => Yellow.on_default().bold(),
            Self::Error => Red.on_default().bold(),
            Self::Match => Yellow.on_default().bold().underline(),
        }
    }
}

impl From<Layer> for TextStyle {
    fn from(layer: Layer) -> Self {
        match layer {
            Layer::Team => Self::Team,
            Layer::User => Self::User,
            _ => Self::Dim,
        }
    }
}

impl From<OverrideLayer> for TextStyle {
    fn from(layer: OverrideLayer) -> Self {
        Layer::from(layer).into()
    }
}

impl From<Severity> for TextStyle {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Error,
            Severity::Warning => Self::Warning,
            Severity::Note => Self::Dim,
        }
    }
}

/// A range of a line's text with one style. It starts at the `end` offset of the previous run.
#[derive(Clone, Copy, Debug)]
struct StyleRun {
    end: usize,
    style: TextStyle,
}

#[derive(Clone, Debug, Default)]
pub struct StyledLine {
    text: String,
    runs: Vec<StyleRun>,
    /// The length of the prefix in bytes. Wrapped lines are indented by the prefix's width.
    prefix_length: usize,
    /// A label that is displayed to the right of the text.
    tag: Option<Box<StyledLine>>,
    /// The layer that defines the displayed value. Each front end formats its name.
    pub origin: Option<Layer>,
    /// Secondary text that is displayed before the tag, if the whole line still fits.
    pub side_note: String,
    /// Whether text that does not fit is truncated instead of wrapped.
    pub is_truncated: bool,
}

impl StyledLine {
    pub fn new(style: TextStyle, text: &str) -> Self {
        Self::default().push(style, text)
    }

    /// Creates a line that starts with `prefix`. Wrapped lines are indented by its width.
    pub fn with_prefix(style: TextStyle, prefix: &str) -> Self {
        let line = Self::new(style, prefix);
        Self { prefix_length: line.text.len(), ..line }
    }

    /// Creates a line with a warning marker before `text`.
    pub fn warning(text: &str) -> Self {
        Self::with_prefix(TextStyle::Warning, "! ").push(TextStyle::Plain, text)
    }

    /// Appends `text` in `style`, with its control characters escaped.
    pub fn push(mut self, style: TextStyle, text: &str) -> Self {
        self.text += &escape_controls(text);
        self.runs.push(StyleRun { end: self.text.len(), style });
        self
    }

    /// Appends the text of `other`, and replaces the tag, origin and side note with those of
    /// `other`.
    pub fn append(mut self, other: Self) -> Self {
        let offset = self.text.len();
        self.runs.extend(other.runs.iter().map(|run| StyleRun { end: offset + run.end, ..*run }));
        self.text += &other.text;
        Self { tag: other.tag, origin: other.origin, side_note: other.side_note, ..self }
    }

    /// Appends `text` to the tag, after a space if the line already has a tag.
    pub fn push_tag(mut self, style: TextStyle, text: &str) -> Self {
        let tag = match self.tag.take() {
            Some(tag) => tag.push(TextStyle::Plain, " "),
            None => Self::default(),
        };
        Self { tag: Some(Box::new(tag.push(style, text))), ..self }
    }

    /// Pads the prefix with spaces to `width` bytes. Does nothing if the line has no prefix.
    pub fn with_prefix_width(mut self, width: usize) -> Self {
        if self.prefix_length == 0 {
            return self;
        }
        let padding = width.saturating_sub(self.prefix_length);
        self.text.insert_str(self.prefix_length, &" ".repeat(padding));
        self.prefix_length += padding;
        // The prefix is the first run, so every run's end offset moves.
        for run in &mut self.runs {
            run.end += padding;
        }
        self
    }

    /// Marks the line to be truncated instead of wrapped.
    pub fn with_truncation(self) -> Self {
        Self { is_truncated: true, ..self }
    }

    pub fn without_tag(self) -> Self {
        Self { tag: None, ..self }
    }

    pub fn with_origin(self, layer: Layer) -> Self {
        Self { origin: Some(layer), ..self }
    }

    pub fn with_side_note(self, text: &str) -> Self {
        Self { side_note: escape_controls(text).into_owned(), ..self }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn prefix_length(&self) -> usize {
        self.prefix_length
    }

    pub fn tag(&self) -> Option<&StyledLine> {
        self.tag.as_deref()
    }

    /// Returns the style and text of each non-empty run, clipped to the byte offsets in `range`.
    pub fn iter_styled_spans(
        &self,
        range: Range<usize>,
    ) -> impl Iterator<Item = (TextStyle, &str)> {
        let mut run_start = 0;
        self.runs.iter().filter_map(move |run| {
            let clipped = run_start.max(range.start)..run.end.min(range.end);
            run_start = run.end;
            if clipped.is_empty() { None } else { Some((run.style, &self.text[clipped])) }
        })
    }

    /// Returns the text without styles, followed by the origin and the tag in brackets.
    pub fn to_plain_string(&self) -> String {
        match self.build_cli_tag() {
            Some(tag) => format!("{}  [{}]", self.text, tag.text),
            None => self.text.clone(),
        }
    }

    /// Returns the text with ANSI styles, followed by the origin and the tag in brackets.
    pub fn to_ansi_string(&self) -> String {
        let mut output = String::new();
        for (style, text) in self.iter_styled_spans(0..self.text.len()) {
            let ansi_style = style.to_ansi_style();
            output += &format!("{ansi_style}{text}{ansi_style:#}");
        }
        if let Some(tag) = self.build_cli_tag() {
            output += &format!("  [{}]", tag.to_ansi_string());
        }
        output
    }

    /// Joins the CLI's name for the origin layer with the tag. Returns `None` if both are absent.
    fn build_cli_tag(&self) -> Option<Self> {
        let Some(layer) = self.origin else { return self.tag().cloned() };
        let layer_tag = Self::new(layer.into(), Frontend::Cli.get_layer_name(layer));
        match self.tag() {
            Some(tag) => Some(layer_tag.push(TextStyle::Plain, " ").append(tag.clone())),
            None => Some(layer_tag),
        }
    }
}

/// Masks the secrets in `lines`, including a private key that spans several lines.
pub fn mask_lines(lines: &[StyledLine]) -> Cow<'_, [StyledLine]> {
    if !lines.iter().any(may_contain_secret) {
        return lines.into();
    }
    let joined_text = lines.iter().map(StyledLine::text).collect::<Vec<_>>().join("\n");
    let masked_text = mask_secrets(&joined_text);
    let replace_text = |(line, text): (&StyledLine, &str)| StyledLine {
        text: text.to_owned(),
        side_note: mask_secrets(&line.side_note).into_owned(),
        ..line.clone()
    };
    lines.iter().zip(masked_text.split('\n')).map(replace_text).collect()
}

fn may_contain_secret(line: &StyledLine) -> bool {
    line.text.contains(KEY_HEADER_END)
        || !find_secrets(&line.text).is_empty()
        || !find_secrets(&line.side_note).is_empty()
}

/// Renders each line of `text`. The first line starts with `prefix`, and later lines are indented
/// by the width of `prefix`.
pub fn render_multiline(prefix: &str, style: TextStyle, text: &str) -> Vec<StyledLine> {
    let indent = " ".repeat(prefix.chars().count());
    let mut lines = Vec::new();
    for line_text in text.trim_end_matches('\n').split('\n') {
        let line_prefix = if lines.is_empty() { prefix } else { &indent };
        lines.push(StyledLine::with_prefix(style, line_prefix).push(style, line_text));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn styled_spans_clips_runs_to_range() {
        let line = StyledLine::new(TextStyle::Bold, "abc").push(TextStyle::Dim, "def");
        for (range, expected) in [
            (0..6, vec![(TextStyle::Bold, "abc"), (TextStyle::Dim, "def")]),
            (2..4, vec![(TextStyle::Bold, "c"), (TextStyle::Dim, "d")]),
            (4..9, vec![(TextStyle::Dim, "ef")]),
            (3..3, vec![]),
        ] {
            assert_eq!(line.iter_styled_spans(range).collect::<Vec<_>>(), expected);
        }
    }
}
