//! Writes data to standard output, and messages to standard error.

use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use serde::Serialize;
use serde_json::Value;

use super::error::{CliError, get_hint};
use crate::{
    error::{Error, Hint, Result},
    render::{Frontend, StyledLine, TextStyle, mask_lines},
    text::{find_secrets, mask_secrets},
};

/// The output format of a command's fatal error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorFormat {
    /// Text on standard error.
    Text,
    /// JSON on standard output.
    Json,
}

#[derive(Serialize)]
struct ErrorReport {
    error: ErrorJson,
}

#[derive(Serialize)]
struct ErrorJson {
    message: String,
    hint: String,
}

/// The output streams. Standard output is buffered until [`Self::flush`].
pub struct Output {
    color: ColorChoice,
    stdout_buffer: Vec<u8>,
    /// The notes and errors that were printed, which `--json` repeats on standard output.
    printed_notes: Vec<String>,
}

impl Output {
    pub fn new(color: clap::ColorChoice) -> Self {
        let color = match color {
            clap::ColorChoice::Auto => ColorChoice::Auto,
            clap::ColorChoice::Always => ColorChoice::Always,
            clap::ColorChoice::Never => ColorChoice::Never,
        };
        Self { color, stdout_buffer: Vec::new(), printed_notes: Vec::new() }
    }

    /// Whether standard output uses ANSI styles.
    pub fn has_color(&self) -> bool {
        match self.color {
            ColorChoice::Auto => AutoStream::choice(&io::stdout()) != ColorChoice::Never,
            choice => choice != ColorChoice::Never,
        }
    }

    /// Returns the standard output buffer. Its content is neither escaped nor masked, so write only
    /// trusted text to it.
    pub fn stdout_buffer(&mut self) -> &mut Vec<u8> {
        &mut self.stdout_buffer
    }

    /// Prints `text`, which the caller has already escaped and masked, and a newline. Its ANSI
    /// styles are removed if color is disabled.
    pub fn print_sanitized_text(&mut self, text: &str) {
        let choice = if self.has_color() { ColorChoice::AlwaysAnsi } else { ColorChoice::Never };
        writeln!(AutoStream::new(&mut self.stdout_buffer, choice), "{text}").ok();
    }

    /// Prints `lines` to standard output, with their secrets masked.
    pub fn print_lines(&mut self, lines: &[StyledLine]) {
        if lines.is_empty() {
            return;
        }
        let has_color = self.has_color();
        for line in mask_lines(lines).iter() {
            let text = if has_color { line.to_ansi_string() } else { line.to_plain_string() };
            self.stdout_buffer.extend(text.as_bytes());
            self.stdout_buffer.push(b'\n');
        }
    }

    /// Prints `value` as JSON, with its secrets masked.
    pub fn print_json(&mut self, value: &impl Serialize) -> Result<()> {
        let start_offset = self.stdout_buffer.len();
        self.print_unmasked_json(value)?;
        if find_secrets(&String::from_utf8_lossy(&self.stdout_buffer[start_offset..])).is_empty() {
            return Ok(());
        }
        self.stdout_buffer.truncate(start_offset);
        let mut json = serde_json::to_value(value).map_err(CliError::SerializeJson)?;
        mask_json_strings(&mut json);
        self.print_unmasked_json(&json)
    }

    /// Prints `value` as JSON without masking, for output that must equal that of BMad's scripts.
    pub fn print_unmasked_json(&mut self, value: &impl Serialize) -> Result<()> {
        // JSON does not escape DEL and the C1 control characters, which a terminal interprets.
        self.print_escaped_json(value, |character| {
            character.is_control() && io::stdout().is_terminal()
        })
    }

    /// Prints `value` as ASCII-only JSON without masking, like Python's `json.dumps`.
    pub fn print_ascii_json(&mut self, value: &impl Serialize) -> Result<()> {
        self.print_escaped_json(value, |_| true)
    }

    /// Prints `value` as JSON. Each character above U+007E for which `should_escape` returns true
    /// is written as `\uXXXX`.
    fn print_escaped_json(
        &mut self,
        value: &impl Serialize,
        should_escape: impl Fn(char) -> bool,
    ) -> Result<()> {
        let json = serde_json::to_string_pretty(value).map_err(CliError::SerializeJson)?;
        let needs_escape = |character: char| character > '~' && should_escape(character);
        let mut copied_length = 0;
        for (offset, matched) in json.match_indices(needs_escape) {
            self.stdout_buffer.extend(&json.as_bytes()[copied_length..offset]);
            for code_unit in matched.encode_utf16() {
                self.stdout_buffer.extend(format!("\\u{code_unit:04x}").as_bytes());
            }
            copied_length = offset + matched.len();
        }
        self.stdout_buffer.extend(&json.as_bytes()[copied_length..]);
        self.stdout_buffer.push(b'\n');
        Ok(())
    }

    /// Prints `line` to standard error, with its secrets masked.
    pub fn print_message(&mut self, line: &StyledLine) {
        self.print_messages(std::slice::from_ref(line));
    }

    /// Prints `lines` to standard error, with their secrets masked. If standard output is a
    /// terminal, flushes standard output first, so that both streams appear in order.
    pub fn print_messages(&mut self, lines: &[StyledLine]) {
        if io::stdout().is_terminal() {
            self.flush_or_log_error();
        }
        for line in mask_lines(lines).iter() {
            writeln!(AutoStream::new(io::stderr(), self.color), "{}", line.to_ansi_string()).ok();
        }
    }

    /// Prints `text` as a note to standard error, and records it for [`Self::take_printed_notes`].
    pub fn print_note(&mut self, text: &str) {
        self.printed_notes.push(text.to_owned());
        self.print_labeled_message(TextStyle::Accent, "note: ", text);
    }

    /// Prints `error` and its hint to standard error, and records them for
    /// [`Self::take_printed_notes`].
    pub fn print_error(&mut self, error: &Error) {
        self.printed_notes.push(Frontend::Cli.format_error(error));
        self.print_labeled_message(TextStyle::Error, "error: ", &error.to_string());
        self.print_hint(&get_hint(error));
    }

    /// Prints `hint` to standard error, unless it is empty.
    pub fn print_hint(&mut self, hint: &Hint) {
        let text = Frontend::Cli.format_hint(hint);
        if !text.is_empty() {
            self.print_labeled_message(TextStyle::Accent, "hint: ", &text);
        }
    }

    /// Prints `question` to standard error, and returns whether the user answers yes.
    pub fn ask_confirmation(&mut self, question: &str) -> bool {
        self.flush_or_log_error();
        write!(io::stderr(), "{question} [Y/n] ").ok();
        let answer = io::stdin().lines().next().and_then(io::Result::ok);
        answer
            .is_some_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
    }

    fn print_labeled_message(&mut self, label_style: TextStyle, label: &str, text: &str) {
        self.print_message(&StyledLine::new(label_style, label).push(TextStyle::Plain, text));
    }

    /// Prints the fatal `error` of the command in `format`.
    pub fn report_error(&mut self, error: &Error, format: ErrorFormat) {
        if format == ErrorFormat::Text {
            return self.print_error(error);
        }
        let hint = Frontend::Cli.format_hint(&get_hint(error));
        let report = ErrorReport { error: ErrorJson { message: error.to_string(), hint } };
        match self.print_json(&report) {
            Ok(()) => self.flush_or_log_error(),
            Err(json_error) => log::debug!("cannot print the error as JSON: {json_error}"),
        }
    }

    /// Returns the notes and errors that were printed since the last call.
    pub fn take_printed_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.printed_notes)
    }

    /// Writes the buffer to standard output. A closed pipe is not an error.
    pub fn flush(&mut self) -> Result<()> {
        let buffer = std::mem::take(&mut self.stdout_buffer);
        let mut stdout = AutoStream::always(io::stdout().lock());
        match stdout.write_all(&buffer).and_then(|()| stdout.flush()) {
            Ok(()) => Ok(()),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                log::debug!("discarded the remaining output: standard output is closed");
                Ok(())
            }
            Err(error) => Err(CliError::WriteOutput(error).into()),
        }
    }

    fn flush_or_log_error(&mut self) {
        if let Err(error) = self.flush() {
            log::debug!("ignored an error while flushing standard output: {error}");
        }
    }
}

/// Masks the secrets in every string value within `json`.
fn mask_json_strings(json: &mut Value) {
    match json {
        Value::String(text) => *text = mask_secrets(text).into_owned(),
        Value::Array(elements) => elements.iter_mut().for_each(mask_json_strings),
        Value::Object(members) => members.values_mut().for_each(mask_json_strings),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
