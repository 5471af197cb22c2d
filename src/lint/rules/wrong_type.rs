//! `wrong-type`: a value does not have the type of its field.
//!
//! A rendered skill halts. Any other skill loads the value as it is, and loses the inherited
//! entries of an array or table. The fix wraps a string in an array, or adds or removes quotes.

use crate::{
    bmad::FieldSchema,
    document::{Node, ValueType},
    lint::{Checker, Diagnostic, Fix, LocatedValue, Rule},
    text::is_blank,
};

pub fn check_type(
    checker: &Checker,
    value: &LocatedValue,
    field: &FieldSchema,
) -> Option<Diagnostic> {
    let actual_type = value.node.value_type();
    if field.accepts_type(actual_type) {
        return None;
    }
    let consequence = if checker.schema().is_rendered {
        format!("{} halts", checker.target())
    } else if matches!(field.value_type, ValueType::Array | ValueType::Table) {
        "it replaces all inherited values".to_owned()
    } else {
        "BMad loads it without conversion".to_owned()
    };
    let message = format!(
        "`{}` must be {}, but is {actual_type}; {consequence}",
        value.key, field.value_type
    );
    let (help, fix) = suggest_conversion(checker, value, field);
    Some(checker.create_diagnostic(Rule::WrongType, value, message, help).with_fix(fix))
}

/// Returns the help for converting `value` to the type of `field`, and the fix if the conversion is
/// unambiguous.
fn suggest_conversion(
    checker: &Checker,
    value: &LocatedValue,
    field: &FieldSchema,
) -> (String, Option<Fix>) {
    let (node, key) = (value.node, &value.key);
    let has_items = field.item_schema.is_some();
    match (field.value_type, node.value_type()) {
        (ValueType::Array, ValueType::Table) if has_items => {
            (format!("Write [[{key}]], with double brackets."), None)
        }
        (ValueType::Array, ValueType::Table) => {
            (format!("Under [{}], write {} = [\"…\", \"…\"].", key.parent(), key.name()), None)
        }
        (ValueType::Array, ValueType::String) if !has_items && !is_blank(&node.to_text()) => {
            let fix = Fix::ReplaceValue(vec![node.clone()].into());
            ("Wrap it in an array: [\"…\"].".to_owned(), Some(fix))
        }
        (ValueType::String, actual_type) if is_number_or_boolean(actual_type) => {
            ("Quote the value.".to_owned(), Some(checker.create_quoting_fix(node)))
        }
        _ => match parse_quoted_literal(node) {
            Some(literal) if field.accepts_type(literal.value_type()) => {
                ("Remove the quotes.".to_owned(), Some(Fix::ReplaceValue(literal)))
            }
            _ => (format!("Change the value to {}.", field.value_type), None),
        },
    }
}

/// Returns the finite number or the boolean that the string `node` contains.
fn parse_quoted_literal(node: &Node) -> Option<Node> {
    let literal = Node::parse(&node.as_str()?.trim().to_lowercase()).ok()?;
    (is_number_or_boolean(literal.value_type()) && literal.is_json_compatible()).then_some(literal)
}

fn is_number_or_boolean(value_type: ValueType) -> bool {
    matches!(value_type, ValueType::Integer | ValueType::Float | ValueType::Boolean)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parse_quoted_literal_accepts_finite_numbers_and_booleans() {
        for (text, expected) in
            [(" 6 ", Some("6")), ("True", Some("true")), ("inf", None), ("[1]", None)]
        {
            let actual = parse_quoted_literal(&text.into()).map(|literal| literal.to_string());
            assert_eq!(actual.as_deref(), expected, "{text}");
        }
    }
}
