//! The stored format of a patch, which `docs/formats.md` describes: a header, a unified diff, and
//! then the whole base as comment lines.

use base64::prelude::{BASE64_STANDARD, Engine};
use similar::{ChangeTag, TextDiff};

use crate::{
    bmad::ShippedFile,
    document::BOM,
    fs::compute_sha256_hex,
    patch::content::{Base, Content, decode_text, normalize_content},
    text::truncate_text,
};

const FORMAT_VERSION: &str = "1";
const VERSION_FIELD: &str = "skilltailor-patch";
const BASE_HEADING: &str = "# The base of this patch follows. Do not edit it.";
const NO_NEWLINE_MARKER: &str = "\\ No newline at end of file";
const CONTEXT_LINE_COUNT: usize = 3;
/// A multiple of 3, so that each line of base64 can be decoded separately.
const BYTES_PER_BASE64_LINE: usize = 57;

/// A change to one shipped file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePatch {
    /// The version of the file on which the change was made.
    pub base: Base,
    /// The changed file. `None` deletes it.
    pub content: Content,
    /// Whether a copy that the patch creates is executable.
    pub is_executable: bool,
}

/// The reason why a stored patch is invalid.
#[derive(Debug, PartialEq, Eq)]
pub struct PatchSyntaxError {
    /// The 1-based line number.
    pub line: usize,
    pub reason: String,
}

impl FilePatch {
    /// Returns the text to store. `file` appears only in the header of the diff.
    pub fn format(&self, file: &ShippedFile) -> String {
        let base = self.base.bytes().unwrap_or_default();
        let content = self.content.as_deref().unwrap_or(base);
        let is_binary = decode_text(base).is_none() || decode_text(content).is_none();
        let [base_text, content_text] = [base, content].map(|bytes| encode_bytes(bytes, is_binary));

        let mut text = format!("{VERSION_FIELD}: {FORMAT_VERSION}\n");
        text += &match &self.base {
            Base::Missing => "base: none\n".to_owned(),
            Base::Known(bytes) => format!("base: stored {}\n", compute_sha256_hex(bytes)),
            Base::HashOnly(hash) => format!("base: unavailable {hash}\n"),
        };
        for (is_set, line) in [
            (self.content.is_none(), "deleted: true\n"),
            (self.is_executable, "executable: true\n"),
            (is_binary, "encoding: base64\n"),
        ] {
            if is_set {
                text += line;
            }
        }
        text += &format!("--- a/{file}\n+++ b/{file}\n");
        push_hunks(&mut text, &base_text, &content_text);
        if self.base.bytes().is_some() {
            text += &format!("{BASE_HEADING}\n");
            for line in base_text.split_inclusive('\n') {
                push_line(&mut text, if line == "\n" { "#" } else { "# " }, line);
            }
        }
        text
    }

    /// Parses stored `bytes`, which may have a BOM and CRLF line endings.
    pub fn parse(bytes: &[u8]) -> Result<Self, PatchSyntaxError> {
        let bytes = normalize_content(bytes.strip_prefix(BOM).unwrap_or(bytes));
        let text = decode_text(&bytes).ok_or_else(|| build_error(1, "the text is not UTF-8"))?;
        let lines = split_lines(text);
        if let Some(line) = lines.iter().find(|line| line.text.starts_with("<<<<<<<")) {
            return Err(build_error(line.number, "the file has a git merge conflict"));
        }

        let header_length = lines.iter().take_while(|line| !line.text.starts_with("--- ")).count();
        let header = Header::parse(&lines[..header_length])?;
        let body = match &lines[header_length..] {
            [_, new_name, body @ ..] if new_name.text.starts_with("+++ ") => body,
            _ => return Err(build_error(header_length + 1, "expected the `---` and `+++` lines")),
        };
        let hunks_length = body.iter().take_while(|line| line.text != BASE_HEADING).count();
        let base_lines = parse_base_lines(body.get(hunks_length + 1..).unwrap_or_default())?;

        let decode = |text: String| decode_bytes(text, header.is_binary);
        let base_bytes = decode(base_lines.concat())?;
        let base = match header.base {
            HeaderBase::Stored(hash) if compute_sha256_hex(&base_bytes) == hash => {
                Base::Known(base_bytes)
            }
            HeaderBase::Absent(base) if base_lines.is_empty() => base,
            _ => return Err(build_error(2, "the stored base does not match the `base` field")),
        };
        let content = decode(apply_hunks(&base_lines, &body[..hunks_length])?)?;
        let content = if header.is_deleted { None } else { Some(content) };
        Ok(Self { base, content, is_executable: header.is_executable })
    }
}

fn build_error(line: usize, reason: impl Into<String>) -> PatchSyntaxError {
    PatchSyntaxError { line, reason: reason.into() }
}

fn encode_bytes(bytes: &[u8], is_binary: bool) -> String {
    if !is_binary {
        return String::from_utf8_lossy(bytes).into_owned();
    }
    bytes.chunks(BYTES_PER_BASE64_LINE).map(|chunk| BASE64_STANDARD.encode(chunk) + "\n").collect()
}

fn decode_bytes(text: String, is_binary: bool) -> Result<Vec<u8>, PatchSyntaxError> {
    if !is_binary {
        return Ok(text.into_bytes());
    }
    let decoded = BASE64_STANDARD.decode(text.replace('\n', ""));
    decoded.map_err(|error| build_error(1, format!("invalid base64: {error}")))
}

fn push_hunks(text: &mut String, base: &str, content: &str) {
    let [old, new] = [base, content].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().diff_slices(&old, &new);
    for hunk in diff.unified_diff().context_radius(CONTEXT_LINE_COUNT).iter_hunks() {
        *text += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            let prefix = match change.tag() {
                ChangeTag::Equal => " ",
                ChangeTag::Delete => "-",
                ChangeTag::Insert => "+",
            };
            push_line(text, prefix, change.value());
        }
    }
}

fn push_line(text: &mut String, prefix: &str, line: &str) {
    *text += prefix;
    *text += line;
    if !line.ends_with('\n') {
        *text += &format!("\n{NO_NEWLINE_MARKER}\n");
    }
}

/// A line of a stored patch, without its line ending.
struct StoredLine<'a> {
    number: usize,
    text: &'a str,
    /// False if `NO_NEWLINE_MARKER` follows the line.
    has_newline: bool,
}

impl StoredLine<'_> {
    /// Returns `payload`, which is this line without its prefix, with its line ending.
    fn terminate(&self, payload: &str) -> String {
        if self.has_newline { format!("{payload}\n") } else { payload.to_owned() }
    }
}

fn split_lines(text: &str) -> Vec<StoredLine<'_>> {
    let mut lines: Vec<StoredLine> = Vec::new();
    // Only a blank context line whose space was trimmed is empty, and trailing context is optional.
    for (index, text) in text.trim_end_matches('\n').split('\n').enumerate() {
        match lines.last_mut() {
            Some(previous) if text == NO_NEWLINE_MARKER => previous.has_newline = false,
            _ => lines.push(StoredLine { number: index + 1, text, has_newline: true }),
        }
    }
    lines
}

struct Header<'a> {
    base: HeaderBase<'a>,
    is_deleted: bool,
    is_executable: bool,
    is_binary: bool,
}

enum HeaderBase<'a> {
    /// The patch contains a base with this hash.
    Stored(&'a str),
    /// The patch contains no base.
    Absent(Base),
}

impl<'a> Header<'a> {
    fn parse(lines: &[StoredLine<'a>]) -> Result<Self, PatchSyntaxError> {
        let get_field = |index: usize| lines.get(index)?.text.trim_end().split_once(": ");
        match get_field(0) {
            Some((VERSION_FIELD, FORMAT_VERSION)) => {}
            Some((VERSION_FIELD, version)) => {
                let reason = format!("format {} needs a newer skilltailor", truncate_text(version));
                return Err(build_error(1, reason));
            }
            _ => {
                return Err(build_error(
                    1,
                    format!("expected `{VERSION_FIELD}: {FORMAT_VERSION}`"),
                ));
            }
        }
        let base = match get_field(1).map(|(name, value)| (name, value, value.split_once(' '))) {
            Some(("base", "none", _)) => HeaderBase::Absent(Base::Missing),
            Some(("base", _, Some(("stored", hash)))) => HeaderBase::Stored(hash),
            Some(("base", _, Some(("unavailable", hash)))) => {
                HeaderBase::Absent(Base::HashOnly(hash.to_owned()))
            }
            _ => return Err(build_error(2, "expected a valid `base` field")),
        };

        let mut header = Self { base, is_deleted: false, is_executable: false, is_binary: false };
        for line in &lines[2..] {
            match line.text.trim_end() {
                "deleted: true" => header.is_deleted = true,
                "executable: true" => header.is_executable = true,
                "encoding: base64" => header.is_binary = true,
                _ => return Err(build_error(line.number, "unknown header field")),
            }
        }
        Ok(header)
    }
}

fn parse_base_lines(lines: &[StoredLine]) -> Result<Vec<String>, PatchSyntaxError> {
    let parse_line = |line: &StoredLine| match line.text.strip_prefix("# ") {
        Some(payload) => Ok(line.terminate(payload)),
        None if line.text == "#" => Ok(line.terminate("")),
        None => Err(build_error(line.number, "expected a line of the base, which starts with `#`")),
    };
    lines.iter().map(parse_line).collect()
}

/// Returns `base_lines` with the hunks in `lines` applied. The line counts of a hunk header are
/// ignored, so that a reviewer can add a `+` line without updating them.
fn apply_hunks(base_lines: &[String], lines: &[StoredLine]) -> Result<String, PatchSyntaxError> {
    let mut content = String::new();
    let mut base_index = 0;
    for (index, line) in lines.iter().enumerate() {
        if index == 0 || line.text.starts_with("@@") {
            let skipped = parse_hunk_start(line.text)
                .and_then(|start| base_lines.get(base_index..start))
                .ok_or_else(|| build_error(line.number, "expected a valid `@@` hunk header"))?;
            content += &skipped.concat();
            base_index += skipped.len();
            continue;
        }

        let (prefix, payload) = line.text.split_at_checked(1).unwrap_or((" ", line.text));
        let payload = line.terminate(payload);
        match prefix {
            "+" => content += &payload,
            " " | "-" if base_lines.get(base_index) == Some(&payload) => {
                base_index += 1;
                if prefix == " " {
                    content += &payload;
                }
            }
            " " | "-" => return Err(build_error(line.number, "the line does not match the base")),
            _ => return Err(build_error(line.number, "expected a space, `-` or `+`")),
        }
    }
    Ok(content + &base_lines[base_index..].concat())
}

/// Returns the index of the first base line of the hunk with this `header`.
fn parse_hunk_start(header: &str) -> Option<usize> {
    let range = header.strip_prefix("@@ -")?.split(' ').next()?;
    let (start, length) = range.split_once(',').unwrap_or((range, "1"));
    let start: usize = start.parse().ok()?;
    // An empty range names the line before it.
    if length == "0" { Some(start) } else { start.checked_sub(1) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bmad::Target;

    #[test]
    fn parse_inverts_format() {
        let file = ShippedFile::new(&Target::from_name("a"), "b.md");
        let versions: [&[u8]; 7] =
            [b"", b"\n", b"a", b"a\n\nb\n", b"--- x\n@@\n# y\n", b"a\rb\n\\ c", b"\xff\0\r\n"];
        let known_bases = versions.map(|bytes| Base::Known(bytes.to_vec()));
        for base in known_bases.into_iter().chain([Base::Missing, Base::HashOnly("1f".into())]) {
            for content in versions.map(|bytes| Some(bytes.to_vec())).into_iter().chain([None]) {
                let patch = FilePatch { base: base.clone(), content, is_executable: true };
                let text = patch.format(&file);
                assert_eq!(FilePatch::parse(text.as_bytes()).as_ref(), Ok(&patch), "{text}");
                let converted = format!("\u{feff}{}", text.replace('\n', "\r\n"));
                assert_eq!(FilePatch::parse(converted.as_bytes()), Ok(patch), "{text}");
            }
        }
    }
}
