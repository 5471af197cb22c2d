//! The label, description and example of each known field, from `assets/fields.toml`.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use super::KeyPathExt;
use crate::{document::KeyPath, text::matches_wildcard};

/// The documentation by field name or wildcard pattern.
static FIELD_DOCS: LazyLock<BTreeMap<String, FieldDoc>> = LazyLock::new(|| {
    toml_edit::de::from_str(include_str!("../../assets/fields.toml"))
        .expect("the embedded assets/fields.toml should be valid")
});

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct FieldDoc {
    label: String,
    /// Other names that are accepted in place of the key.
    #[serde(default)]
    aliases: Vec<String>,
    description: Option<String>,
    example: Option<String>,
}

/// Returns the documentation for the last segment of `key`. An exact name takes precedence over a
/// wildcard pattern.
fn find_field_doc(key: &KeyPath) -> Option<&'static FieldDoc> {
    if let Some(doc) = FIELD_DOCS.get(key.name()) {
        return Some(doc);
    }
    FIELD_DOCS.iter().find(|(pattern, _)| matches_wildcard(pattern, key.name())).map(|(_, doc)| doc)
}

/// Returns the display name of the field `key`, or its short key if the field is not documented.
pub fn get_label(key: &KeyPath) -> String {
    find_field_doc(key).map_or_else(|| key.to_short_string(), |doc| doc.label.clone())
}

pub fn get_description(key: &KeyPath) -> Option<&'static str> {
    find_field_doc(key)?.description.as_deref()
}

pub fn get_example(key: &KeyPath) -> Option<&'static str> {
    find_field_doc(key)?.example.as_deref()
}

/// Returns whether `text` is the label or an alias of the field `key`. Case is ignored, and so is
/// the difference between a space, `-` and `_`.
pub(super) fn has_label(key: &KeyPath, text: &str) -> bool {
    let normalize = |text: &str| text.to_lowercase().replace(['-', '_'], " ");
    let labels =
        find_field_doc(key).into_iter().flat_map(|doc| doc.aliases.iter().chain([&doc.label]));
    labels.map(|label| normalize(label)).any(|label| label == normalize(text))
}
