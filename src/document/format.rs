//! Formats new keys and values as TOML 1.0.

use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use super::{Node, PathSegment, Value};

/// The preferred quotes for a new string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum QuoteStyle {
    /// Double quotes.
    Basic,
    /// Single quotes, unless the string requires an escape sequence.
    Literal,
}

impl QuoteStyle {
    /// Returns the style of the value whose source text is `source`.
    pub fn from_source(source: &str) -> Self {
        if source.starts_with('\'') { Self::Literal } else { Self::Basic }
    }
}

/// Formats one segment of a key, with quotes if it requires them.
pub(super) fn format_key(name: &str) -> String {
    name.to_toml_key()
}

pub(super) fn format_dotted_key<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(|name| format_key(name)).collect::<Vec<_>>().join(".")
}

/// Formats `path` as the key in a table header, which omits array indices.
pub(super) fn format_header_key(path: &[PathSegment]) -> String {
    format_dotted_key(path.iter().filter_map(PathSegment::name))
}

/// Formats `path` for a message, as in `servers[0].name`.
pub(super) fn format_node_path(path: &[PathSegment]) -> String {
    let mut output = String::new();
    for segment in path {
        output += &match segment {
            PathSegment::Name(name) if output.is_empty() => format_key(name),
            PathSegment::Name(name) => format!(".{}", format_key(name)),
            PathSegment::Index(index) => format!("[{index}]"),
        };
    }
    output
}

pub(super) fn format_single_line(node: &Node) -> String {
    match &node.value {
        Value::String(text) => TomlStringBuilder::new(text).as_basic().to_toml_value(),
        Value::Integer(number) => number.to_toml_value(),
        Value::Float(number) => number.to_toml_value(),
        Value::Boolean(flag) => flag.to_toml_value(),
        Value::Datetime(source) => source.to_string(),
        Value::Array(elements) => {
            format!("[{}]", elements.iter().map(format_single_line).collect::<Vec<_>>().join(", "))
        }
        Value::Table(table) if table.is_empty() => "{}".to_owned(),
        Value::Table(table) => {
            let pairs = table.iter().map(|(name, value)| {
                format!("{} = {}", format_key(name), format_single_line(value))
            });
            format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
        }
    }
}

/// Formats the value of a key on a line indented by `indent`. An array has one element per line.
pub(super) fn format_multiline(node: &Node, quote_style: QuoteStyle, indent: &str) -> String {
    match node.elements() {
        [] => format_element(node, quote_style),
        elements => format!("[\n{}{indent}]", format_element_lines(elements, indent)),
    }
}

/// Formats each of `elements` on its own line, indented one level more than `indent`.
pub(super) fn format_element_lines(elements: &[Node], indent: &str) -> String {
    let format_line = |node| format!("{indent}  {},\n", format_element(node, QuoteStyle::Basic));
    elements.iter().map(format_line).collect()
}

/// Formats a value inside an array or an inline table. Only a string may span several lines.
pub(super) fn format_element(node: &Node, quote_style: QuoteStyle) -> String {
    let Some(text) = node.as_str() else { return format_single_line(node) };
    let builder = TomlStringBuilder::new(text);
    let (literal, basic) = if text.contains('\n') {
        (builder.as_ml_literal(), builder.as_ml_basic())
    } else {
        (builder.as_literal(), builder.as_basic())
    };
    match quote_style {
        QuoteStyle::Literal => literal.unwrap_or(basic).to_toml_value(),
        QuoteStyle::Basic => basic.to_toml_value(),
    }
}
