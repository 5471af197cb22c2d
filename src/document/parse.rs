//! Parses the TOML 1.0 that Python's `tomllib` accepts. `toml_edit` alone also accepts TOML 1.1.

use std::ops::Range;

use toml_edit::{Item, TableLike};
use toml_parser::lexer::TokenKind;

use super::{
    Document, LoadError, Node, SourceId, SourceText, Syntax, Table, Value,
    syntax_errors::{build_toml_1_1_error, diagnose_syntax_error},
};

type ParseResult<T> = Result<T, LoadError>;

pub(super) fn parse_document(text: String, source: SourceId) -> ParseResult<Document> {
    if text.starts_with('\u{feff}') {
        return Err(LoadError::byte_order_mark());
    }
    let parsed = toml_edit::Document::parse(text.as_str())
        .map_err(|error| diagnose_syntax_error(&text, &error))?;
    let comments = scan_tokens(&text)?;
    let root = NodeBuilder { text: &text, source }.convert_root(parsed.as_table())?;
    Ok(Document { text: SourceText::new(text, comments), root })
}

/// Returns the root table of `text`, which may use TOML 1.1 inline tables and escapes.
pub(super) fn parse_toml_1_1(text: &str, source: SourceId) -> ParseResult<Node> {
    let parsed =
        toml_edit::Document::parse(text).map_err(|error| diagnose_syntax_error(text, &error))?;
    NodeBuilder { text, source }.convert_root(parsed.as_table())
}

pub(super) fn parse_value(text: &str) -> ParseResult<Node> {
    let value: toml_edit::Value =
        text.parse().map_err(|error| diagnose_syntax_error(text, &error))?;
    NodeBuilder { text, source: SourceId::default() }.convert_value(&value)
}

/// Returns the range of each comment in `text`, or an error for syntax that TOML 1.1 added. One
/// pass does both, because the lexer dominates the cost.
fn scan_tokens(text: &str) -> ParseResult<Vec<Range<usize>>> {
    let mut comments = Vec::new();
    let mut open_brackets = Vec::new();
    let mut previous_kind = TokenKind::Newline;
    for token in toml_parser::Source::new(text).lex() {
        let span = token.span().start()..token.span().end();
        match token.kind() {
            TokenKind::Whitespace => continue,
            TokenKind::Newline | TokenKind::Comment
                if open_brackets.last() == Some(&TokenKind::LeftCurlyBracket) =>
            {
                let hint = "Keep the inline table on one line.";
                return Err(build_toml_1_1_error("a line break inside `{ }`", hint, span));
            }
            TokenKind::RightCurlyBracket if previous_kind == TokenKind::Comma => {
                let hint = "Remove the trailing comma.";
                return Err(build_toml_1_1_error("a comma before `}`", hint, span));
            }
            TokenKind::Comment => comments.push(span),
            TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => {
                open_brackets.push(token.kind());
            }
            TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => {
                open_brackets.pop();
            }
            TokenKind::BasicString | TokenKind::MlBasicString => validate_escapes(text, span)?,
            _ => {}
        }
        previous_kind = token.kind();
    }
    Ok(comments)
}

/// Rejects the TOML 1.1 escapes `\e` and `\xHH` in the basic string at `string_span`.
fn validate_escapes(text: &str, string_span: Range<usize>) -> ParseResult<()> {
    let mut offset = string_span.start;
    while let Some(index) = memchr::memchr(b'\\', &text.as_bytes()[offset..string_span.end]) {
        let escape = offset + index..offset + index + 2;
        if matches!(text.as_bytes()[escape.start + 1], b'e' | b'x') {
            let feature = format!("the escape sequence `{}`", &text[escape.clone()]);
            let hint = r"Write `\u00XX` for a character, or `\\` for a backslash.";
            return Err(build_toml_1_1_error(&feature, hint, escape));
        }
        offset = escape.end;
    }
    Ok(())
}

/// Rejects a time without seconds (TOML 1.1), and a leap second or year 0 (invalid in Python).
fn validate_datetime(datetime: &toml_edit::Datetime, span: Range<usize>) -> ParseResult<()> {
    const HINT: &str = "Quote the value to make it a string.";
    if datetime.time.is_some_and(|time| time.second.is_none()) {
        return Err(build_toml_1_1_error("a time without seconds", HINT, span));
    }
    let is_leap_second = datetime.time.is_some_and(|time| time.second == Some(60));
    if is_leap_second || datetime.date.is_some_and(|date| date.year == 0) {
        return Err(LoadError::syntax("the date or time is out of range for Python", HINT, span));
    }
    Ok(())
}

/// Converts the `toml_edit` tree of `text` to nodes.
struct NodeBuilder<'a> {
    text: &'a str,
    source: SourceId,
}

impl NodeBuilder<'_> {
    fn build_node(&self, value: Value, syntax: Syntax, span: Option<Range<usize>>) -> Node {
        let span = span.unwrap_or_default();
        Node { value, source: self.source, key_span: span.clone(), span, syntax }
    }

    fn convert_root(&self, table: &toml_edit::Table) -> ParseResult<Node> {
        Ok(self.build_node(self.convert_members(table)?, Syntax::Header, None))
    }

    fn convert_members(&self, table: &dyn TableLike) -> ParseResult<Value> {
        let mut members = Table::new();
        for (name, item) in table.iter() {
            let key_span = table.key(name).and_then(toml_edit::Key::span).unwrap_or_default();
            members.insert(name.to_owned(), Node { key_span, ..self.convert_item(item)? });
        }
        // Python orders keys by first occurrence, while `toml_edit` orders a table by its own
        // header.
        members.sort_by_key(|_, node| find_first_occurrence(node));
        Ok(Value::Table(members.into()))
    }

    fn convert_table(&self, table: &toml_edit::Table) -> ParseResult<Node> {
        let syntax = if table.is_dotted() {
            Syntax::Dotted
        } else if table.is_implicit() {
            Syntax::Implicit
        } else {
            Syntax::Header
        };
        Ok(self.build_node(self.convert_members(table)?, syntax, table.span()))
    }

    fn convert_item(&self, item: &Item) -> ParseResult<Node> {
        match item {
            Item::Value(value) => self.convert_value(value),
            Item::Table(table) => self.convert_table(table),
            Item::ArrayOfTables(tables) => {
                let elements = tables.iter().map(|table| self.convert_table(table));
                let array = Value::Array(elements.collect::<ParseResult<Vec<_>>>()?.into());
                let first_header = tables.get(0).and_then(toml_edit::Table::span);
                Ok(self.build_node(array, Syntax::Implicit, first_header))
            }
            Item::None => Ok(Table::new().into()),
        }
    }

    fn convert_value(&self, value: &toml_edit::Value) -> ParseResult<Node> {
        use toml_edit::Value as TomlValue;
        let span = value.span().unwrap_or_default();
        let raw = &self.text[span.clone()];
        let converted = match value {
            // Python converts CRLF to LF before it parses, so only an escaped `\r` is preserved.
            TomlValue::String(_) if raw.contains('\r') => {
                parse_value(&raw.replace("\r\n", "\n"))?.value
            }
            TomlValue::String(text) => Value::String(text.value().as_str().into()),
            TomlValue::Integer(number) => Value::Integer(*number.value()),
            TomlValue::Float(number) => Value::Float(*number.value()),
            TomlValue::Boolean(flag) => Value::Boolean(*flag.value()),
            TomlValue::Datetime(datetime) => {
                validate_datetime(datetime.value(), span.clone())?;
                Value::Datetime(raw.into())
            }
            TomlValue::Array(elements) => {
                let elements = elements.iter().map(|element| self.convert_value(element));
                Value::Array(elements.collect::<ParseResult<Vec<_>>>()?.into())
            }
            TomlValue::InlineTable(table) => self.convert_members(table)?,
        };
        let is_dotted = value.as_inline_table().is_some_and(toml_edit::InlineTable::is_dotted);
        let syntax = if is_dotted { Syntax::Dotted } else { Syntax::Inline };
        Ok(self.build_node(converted, syntax, Some(span)))
    }
}

/// Returns the lowest key offset of `node` and its descendants. The members of each table in `node`
/// must already be sorted.
fn find_first_occurrence(node: &Node) -> usize {
    node.children().next().map_or(usize::MAX, find_first_occurrence).min(node.key_span.start)
}
