//! Compares merged values with the JSON and the text that BMad's scripts produce.

use serde_json::Value;

use crate::{
    bmad::{NodeExt, expand_placeholders},
    document::{Node, ValueType},
};

/// Returns whether `actual` contains every scalar of `expected` that comes from an override.
pub fn contains_override_values(actual: &Value, expected: &Node) -> bool {
    if !expected.descendants().chain([expected]).any(|node| node.layer().is_override()) {
        return true;
    }
    match expected.value_type() {
        ValueType::Table => {
            expected.members().all(|(name, value)| contains_override_values(&actual[name], value))
        }
        ValueType::Array => expected.elements().iter().all(|entry| {
            // `Null` matches an entry that has no override value.
            let mut candidates = actual.as_array().into_iter().flatten().chain([&Value::Null]);
            candidates.any(|candidate| contains_override_values(candidate, entry))
        }),
        _ => *actual == expected.to_json(),
    }
}

/// Returns the segments of the first key at which `expected` and `actual` differ, or `None` if they
/// are equal.
pub fn find_first_difference(expected: &Value, actual: &Value) -> Option<Vec<String>> {
    let (Value::Object(expected_members), Value::Object(actual_members)) = (expected, actual)
    else {
        return if expected == actual { None } else { Some(Vec::new()) };
    };
    for name in expected_members.keys().chain(actual_members.keys()) {
        if let Some(mut key) = find_first_difference(&expected[name], &actual[name]) {
            key.insert(0, name.clone());
            return Some(key);
        }
    }
    None
}

/// Returns the strings that the overrides contribute to the rendered `field`. A review layer
/// contributes its `instruction`.
pub fn list_override_texts(field: &Node) -> Vec<&str> {
    [field]
        .into_iter()
        .chain(field.elements())
        .map(|value| value.get("instruction").unwrap_or(value))
        .filter(|value| value.layer().is_override())
        .filter_map(Node::as_str)
        .collect()
}

/// Splits `text` into the parts that rendering does not change, which excludes placeholders and
/// indentation.
pub fn list_literal_lines(text: &str) -> Vec<String> {
    let literal_text = expand_placeholders(text, |_| Some("\n".to_owned()));
    literal_text.split(['\n', '\r', '{', '}']).map(|line| line.trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn first_difference_names_nested_key() {
        let expected = json!({"a": {"b": 1, "c": [1]}});
        for (actual, expected_key) in [
            (json!({"a": {"c": [1], "b": 1}}), None),
            (json!({"a": {"b": 1, "c": [2]}}), Some("a.c")),
            (json!({"a": {"b": 1, "c": [1]}, "d": 1}), Some("d")),
        ] {
            let key = find_first_difference(&expected, &actual).map(|key| key.join("."));
            assert_eq!(key.as_deref(), expected_key);
        }
    }
}
