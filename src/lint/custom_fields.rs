//! Recognizes custom fields: keys that the schema does not declare, but that take effect because a
//! skill or another value refers to them.

use std::collections::HashSet;

use super::{checker::Checker, located_value::LocatedValue};
use crate::{
    bmad::{
        FieldSchema, OverrideId, OverrideLayer, ROSTER, find_placeholders, infer_field_schema,
        infer_item_schema,
    },
    document::{KeyPath, Node, ValueType},
};

/// The forms of a reference that count as a use of a setting.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ReferenceForm {
    /// Only the dotted key, such as `core.team_name`.
    DottedKey,
    /// Also the last segment as a placeholder, such as `{team_name}`.
    DottedKeyOrName,
}

/// Returns whether the undeclared `key` is a custom field. If the target is not installed, its
/// fields are unknown, and every key counts as a custom field.
pub(super) fn is_custom_field(checker: &Checker, key: &KeyPath) -> bool {
    let schema = checker.schema();
    if !schema.is_installed() {
        return true;
    }
    if schema.find_keys_named(key.name()).next().is_none() {
        return is_referenced(checker, key, ReferenceForm::DottedKeyOrName);
    }
    // A declared field has the same name, so only the dotted key can refer to `key`.
    key.len() > 1 && is_referenced(checker, key, ReferenceForm::DottedKey)
}

/// Returns whether the undeclared `table` has a descendant that needs its own diagnostic, because
/// its name is declared, obsolete or referenced.
pub(super) fn contains_known_name(checker: &Checker, table: &LocatedValue) -> bool {
    let schema = checker.schema();
    table.members().any(|member| {
        schema.find_keys_named(member.key.name()).next().is_some()
            || schema.is_obsolete(&member.key)
            || checker.find_rendered_readers(&member.key).is_some()
            || is_referenced(checker, &member.key, ReferenceForm::DottedKeyOrName)
            || contains_known_name(checker, &member)
    })
}

/// Returns a schema that accepts the type of the custom field `value`.
pub(super) fn infer_custom_field_schema(checker: &Checker, value: &LocatedValue) -> FieldSchema {
    let name = value.key.name();
    let inferred =
        infer_field_schema(name, checker.get_inherited_value(&value.key).unwrap_or(value.node));
    let may_have_items =
        !checker.schema().is_installed() && inferred.value_type == ValueType::Array;
    let item_schema = if may_have_items { infer_item_schema(name, &[]) } else { None };
    FieldSchema {
        value_type: value.node.value_type(),
        element_type: item_schema.is_some().then_some(ValueType::Table),
        item_schema,
        is_path: false,
        ..inferred
    }
}

/// Returns whether a skill's text or an override value refers to `key`. Values do not count for a
/// rendered skill, because the renderer neither expands nor passes on an undeclared field.
fn is_referenced(checker: &Checker, key: &KeyPath, form: ReferenceForm) -> bool {
    let (schema, install) = (checker.schema(), &checker.project.install);
    if schema.halts_on_undeclared() {
        return false;
    }
    if schema.layout.is_templated && checker.find_rendered_readers(key).is_some() {
        return true;
    }
    // No skill refers to an individual agent of the roster.
    let is_setting = schema.is_config() && key[0] != ROSTER;
    // If no skill is installed, any setting may be in use.
    if is_setting && form == ReferenceForm::DottedKeyOrName && !install.has_skills() {
        return true;
    }
    let spellings = list_reference_spellings(checker, key, form);
    let is_in_override_value = |spelling: &String| {
        let names =
            checker.cache.referenced_names.get_or_init(|| collect_referenced_names(checker));
        names.contains(spelling)
    };
    if !schema.is_rendered && spellings.iter().any(is_in_override_value) {
        return true;
    }
    let mut readers = install.skills().filter(|skill| is_setting || skill.target == schema.target);
    readers.any(|skill| spellings.iter().any(|spelling| skill.contains_word(spelling)))
}

/// Returns the strings by which a value or a skill's text can refer to `key`, or to an undeclared
/// ancestor of `key`.
fn list_reference_spellings(checker: &Checker, key: &KeyPath, form: ReferenceForm) -> Vec<String> {
    let schema = checker.schema();
    let mut spellings: Vec<String> = (2..=key.len()).map(|depth| key[..depth].join(".")).collect();
    if key.len() == 1 || (schema.is_config() && form == ReferenceForm::DottedKeyOrName) {
        spellings.extend([format!("{{{}}}", key.name()), format!("{{.{}}}", key.name())]);
    }
    // A reference to a declared table or array is not a use of an undeclared key inside it.
    spellings
        .retain(|spelling| !schema.look_up(&spelling.split('.').collect::<KeyPath>()).is_known());
    spellings
}

/// Returns the placeholders and dotted words in the values of the target's overrides. For `config`,
/// it searches the overrides of all targets.
fn collect_referenced_names(checker: &Checker) -> HashSet<String> {
    let mut files = OverrideLayer::ALL.map(|layer| checker.stack.file(layer).clone()).to_vec();
    if checker.schema().is_config() {
        for file_name in checker.project.list_file_names() {
            if OverrideId::from_file_name(file_name).is_some() {
                files.push(checker.project.get_file(file_name));
            }
        }
    }
    let documents = files.iter().filter_map(|file| file.parsed().ok());
    let nodes = documents.flat_map(|document| document.root().descendants());
    let mut names = HashSet::new();
    for text in nodes.filter_map(Node::as_str) {
        names.extend(find_placeholders(text).map(|(span, _)| text[span].to_owned()));
        let words = text
            .split(|c: char| !c.is_alphanumeric() && !"._-".contains(c))
            .map(|word| word.trim_end_matches('.'));
        names.extend(words.filter(|word| word.contains('.')).map(str::to_owned));
    }
    names
}
