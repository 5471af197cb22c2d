//! Parses text that the user typed as the type of a field.

use super::EditError;
use crate::{
    bmad::{KeyPathExt, LayerStack, NodeExt, SchemaNode, is_virtual_key},
    document::{KeyPath, Node, ValueType},
    error::Result,
};

/// Parses `text` as the value of `key`.
pub fn parse_field_value(stack: &LayerStack, key: &KeyPath, text: &str) -> Result<Node> {
    let schema_node = stack.schema.look_up(key);
    let value_type = match (schema_node, schema_node.field()) {
        (SchemaNode::Item { .. }, _) => ValueType::Table,
        (_, Some(field)) if field.is_string_or_list => ValueType::String,
        // Setting an array or a table is rejected later, with a clearer message than a parse error.
        (SchemaNode::Field(field), _)
            if matches!(field.value_type, ValueType::Array | ValueType::Table) =>
        {
            ValueType::String
        }
        (_, Some(field)) => field.value_type,
        (_, None) => stack.merged().get_by_key(key).map(Node::value_type).unwrap_or_default(),
    };
    parse_typed_value(value_type, &format_key(key), text)
}

/// Parses `text` as an entry of the array at `key`.
pub fn parse_list_entry(stack: &LayerStack, key: &KeyPath, text: &str) -> Result<Node> {
    let schema_node = stack.schema.look_up(key);
    let value_type = match (schema_node, schema_node.field()) {
        (SchemaNode::Item { .. }, _) => ValueType::Table,
        (_, Some(field)) if field.is_string_or_list => ValueType::String,
        (_, Some(field)) => field.element_type.unwrap_or_default(),
        (_, None) => {
            let entries = stack.merged().get_by_key(key).map_or(&[][..], Node::elements);
            entries.first().map(Node::value_type).unwrap_or_default()
        }
    };
    parse_typed_value(value_type, &format_key(key), text)
}

/// Formats `key` for an error. The table of a virtual field is internal, so it is omitted.
fn format_key(key: &KeyPath) -> String {
    if is_virtual_key(key) { key.to_short_string() } else { key.to_string() }
}

/// Parses `text` as a value of the type `expected`. `key` names the field in errors.
pub fn parse_typed_value(expected: ValueType, key: &str, text: &str) -> Result<Node> {
    let value = match expected {
        ValueType::String => Some(text.into()),
        ValueType::Datetime => {
            return Err(EditError::UnsupportedDate { key: key.to_owned() }.into());
        }
        ValueType::Boolean => parse_toml_value(expected, &text.to_lowercase()),
        _ => parse_toml_value(expected, text),
    };
    let Some(value) = value else {
        let (key, text) = (key.to_owned(), text.to_owned());
        return Err(EditError::InvalidValue { key, text, expected }.into());
    };
    if value.descendants().filter_map(Node::as_str).any(|text| text.contains('\0')) {
        return Err(EditError::NulBytes { key: key.to_owned() }.into());
    }
    Ok(value)
}

/// Parses `text` as a TOML value.
/// Returns `None` unless `text` is a TOML value of the type `expected`. An integer is a valid float.
fn parse_toml_value(expected: ValueType, text: &str) -> Option<Node> {
    let value = Node::parse(text.trim()).ok()?;
    let is_integer_for_float =
        expected == ValueType::Float && value.value_type() == ValueType::Integer;
    if value.value_type() == expected || is_integer_for_float { Some(value) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_value_must_match_expected_type() {
        for (value_type, text, expected) in [
            (ValueType::String, "12", Some("\"12\"")),
            (ValueType::String, "a\0b", None),
            (ValueType::Boolean, " True ", Some("true")),
            (ValueType::Float, "3", Some("3")),
            (ValueType::Integer, "3.5", None),
            (ValueType::Datetime, "2020-01-01", None),
        ] {
            let actual = parse_typed_value(value_type, "key", text).map(|value| value.to_string());
            assert_eq!(actual.ok().as_deref(), expected, "{text:?}");
        }
    }
}
