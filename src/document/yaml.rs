//! A read-only YAML tree with source spans.

use std::{fmt, ops::Range};

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Location, Spanned};

use super::{FileContent, LoadError, LoadErrorKind, decode_utf8};

#[derive(Clone, Debug, Default)]
pub struct Yaml {
    pub data: YamlValue,
    pub span: Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub enum YamlValue {
    #[default]
    Null,
    Bool(bool),
    /// The source text of the number, so that `6.10` differs from `6.1`.
    Number(String),
    String(String),
    Sequence(Vec<Yaml>),
    Mapping(Vec<(Yaml, Yaml)>),
}

impl Yaml {
    pub fn parse(content: &FileContent) -> Result<Self, LoadError> {
        let text = decode_utf8(content)?;
        let options = serde_saphyr::options! {
            strict_booleans: true,
            with_snippet: false,
            budget: serde_saphyr::budget! { max_total_scalar_bytes: 8 << 20 },
            alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 10_000 },
        };
        let mut root: Self = serde_saphyr::from_str_with_options(text, options)
            .map_err(|error| convert_parse_error(text, &error))?;
        root.copy_number_text(text);
        Ok(root)
    }

    /// Sets the text of each number in this subtree from its span in `source`.
    fn copy_number_text(&mut self, source: &str) {
        match &mut self.data {
            YamlValue::Number(number) => {
                source.get(self.span.clone()).unwrap_or_default().clone_into(number)
            }
            YamlValue::Sequence(elements) => {
                elements.iter_mut().for_each(|element| element.copy_number_text(source))
            }
            YamlValue::Mapping(pairs) => pairs
                .iter_mut()
                .flat_map(|(key, value)| [key, value])
                .for_each(|node| node.copy_number_text(source)),
            _ => {}
        }
    }

    /// Returns the text of any scalar except null.
    pub fn as_scalar(&self) -> Option<&str> {
        match &self.data {
            YamlValue::String(text) | YamlValue::Number(text) => Some(text),
            YamlValue::Bool(flag) => Some(if *flag { "true" } else { "false" }),
            _ => None,
        }
    }

    pub fn elements(&self) -> &[Yaml] {
        if let YamlValue::Sequence(elements) = &self.data { elements } else { &[] }
    }

    pub fn pairs(&self) -> &[(Yaml, Yaml)] {
        if let YamlValue::Mapping(pairs) = &self.data { pairs } else { &[] }
    }

    pub fn get(&self, name: &str) -> Option<&Yaml> {
        self.pairs().iter().find(|(key, _)| key.as_scalar() == Some(name)).map(|(_, value)| value)
    }

    /// Returns the trimmed text of the member `name`, or `None` if it is missing or blank.
    pub fn get_text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_scalar().map(str::trim).filter(|text| !text.is_empty())
    }

    /// Returns whether the member `name` is the boolean `true`.
    pub fn is_true(&self, name: &str) -> bool {
        matches!(self.get(name), Some(Self { data: YamlValue::Bool(true), .. }))
    }

    /// Returns whether this subtree contains only nulls, blank strings and `false`.
    pub fn is_blank(&self) -> bool {
        match &self.data {
            YamlValue::Null | YamlValue::Bool(false) => true,
            YamlValue::Sequence(elements) => elements.iter().all(Self::is_blank),
            YamlValue::Mapping(pairs) => pairs.iter().all(|(_, value)| value.is_blank()),
            _ => self.as_scalar().is_none_or(|text| text.trim().is_empty()),
        }
    }
}

/// Converts the parser's `error` in `text` to a load error.
fn convert_parse_error(text: &str, error: &serde_saphyr::Error) -> LoadError {
    let parser_message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let offset = error.location().map_or(0, |location| find_byte_offset(&location, text));
    // The parser reports some of its limits only in the message.
    let exceeds_limit = error.budget_breach().is_some()
        || parser_message.contains("limit")
        || parser_message.contains("too large");
    if exceeds_limit {
        let message = "the YAML exceeds the limit on nesting depth or alias expansion";
        let hint = "Reduce the nesting, and replace aliases with their values.";
        return LoadError::new(LoadErrorKind::Unreadable, message, hint, offset..offset);
    }
    let message = format!("invalid YAML: {parser_message}");
    LoadError::syntax(message, "Fix the YAML syntax at this position.", offset..offset)
}

fn get_byte_range(location: &Location) -> Option<Range<usize>> {
    let start = location.span().byte_offset()? as usize;
    Some(start..start + location.span().byte_len()? as usize)
}

/// Returns the byte offset of `location` in `text`. Some errors have only a character index.
fn find_byte_offset(location: &Location, text: &str) -> usize {
    if let Some(range) = get_byte_range(location) {
        return range.start;
    }
    let character_index = location.span().offset() as usize;
    text.char_indices().nth(character_index).map_or(text.len(), |(offset, _)| offset)
}

impl<'de> Deserialize<'de> for Yaml {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let node = Spanned::<YamlValue>::deserialize(deserializer)?;
        Ok(Self { span: get_byte_range(&node.defined).unwrap_or_default(), data: node.value })
    }
}

impl<'de> Deserialize<'de> for YamlValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(YamlVisitor)
    }
}

/// Visits any YAML value. Numbers are left empty for `copy_number_text`.
struct YamlVisitor;

impl<'de> Visitor<'de> for YamlVisitor {
    type Value = YamlValue;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<YamlValue, E> {
        Ok(YamlValue::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<YamlValue, E> {
        Ok(YamlValue::Bool(flag))
    }

    fn visit_i64<E>(self, _: i64) -> Result<YamlValue, E> {
        Ok(YamlValue::Number(String::new()))
    }

    fn visit_u64<E>(self, _: u64) -> Result<YamlValue, E> {
        Ok(YamlValue::Number(String::new()))
    }

    fn visit_f64<E>(self, _: f64) -> Result<YamlValue, E> {
        Ok(YamlValue::Number(String::new()))
    }

    fn visit_str<E>(self, text: &str) -> Result<YamlValue, E> {
        Ok(YamlValue::String(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<YamlValue, A::Error> {
        std::iter::from_fn(|| sequence.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(YamlValue::Sequence)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<YamlValue, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(YamlValue::Mapping)
    }
}
