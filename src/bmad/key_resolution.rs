//! Expands an abbreviated key to a full key, and suggests alternatives for an unknown key.

use std::collections::BTreeSet;

use super::{
    BmadError, FieldSuggestion, LayerStack, NodeExt, OverrideLayer, SKILL_TABLES, SchemaNode,
    TargetSchema,
};
use crate::{
    bmad::{
        field_docs::has_label,
        virtual_fields::{REVIEWERS_KEY, VIRTUAL_TABLE},
    },
    document::{KeyPath, Node},
    error::Result,
    text::find_nearest_name,
};

/// Returns the key that `text` names: a real field, or else a virtual field or a field's label.
pub(super) fn resolve_text(stack: &LayerStack, text: &str) -> Result<KeyPath> {
    let schema = &stack.schema;
    let resolved = text.parse().and_then(|input| resolve_key(stack, input));
    let exists = |key: &KeyPath| {
        !matches!(schema.look_up(key), SchemaNode::Unknown)
            || stack.merged().get_by_key(key).is_some()
    };
    if resolved.as_ref().is_ok_and(exists) {
        return resolved;
    }
    if let Ok(key) = format!("\"{VIRTUAL_TABLE}\".{text}").parse::<KeyPath>()
        && exists(&key)
    {
        return Ok(key);
    }
    match &schema.fields.keys().filter(|key| has_label(key, text)).collect::<Vec<_>>()[..] {
        [key] => Ok((*key).clone()),
        _ => resolved,
    }
}

/// Returns the full key for `input`, which may omit its leading tables.
fn resolve_key(stack: &LayerStack, input: KeyPath) -> Result<KeyPath> {
    let is_declared = |key: &KeyPath| !matches!(stack.schema.look_up(key), SchemaNode::Unknown);
    let is_overridden = |key: &KeyPath| {
        OverrideLayer::ALL.iter().any(|&layer| stack.get_local(layer, key).is_some())
    };
    let all_candidates: Vec<KeyPath> = list_tables(&stack.schema)
        .iter()
        .map(|table| table.iter().chain(input.iter()).collect())
        .collect();
    let preferred_candidates: Vec<KeyPath> = all_candidates
        .iter()
        .filter(|key| key.len() == input.len() + 1 && SKILL_TABLES.contains(&key[0].as_str()))
        .cloned()
        .collect();
    for candidates in [&preferred_candidates, &all_candidates] {
        if let Some(key) = find_unique_match(&input, candidates, is_declared)? {
            return Ok(key);
        }
        if let Some(key) = find_unique_match(&input, candidates, is_overridden)? {
            return Ok(key);
        }
    }
    // The key is unknown. Return its most likely full form, for the error or for a forced write.
    let is_full_key =
        is_declared(&input.prefix(1)) || (stack.schema.is_config() && input.len() > 1);
    match preferred_candidates.first().or(all_candidates.first()) {
        Some(candidate) if !is_full_key => Ok(candidate.clone()),
        _ => Ok(input),
    }
}

/// Returns the keys of the tables that may contain a field. A target that is not installed is
/// assumed to have `[agent]` and `[workflow]`.
fn list_tables(schema: &TargetSchema) -> BTreeSet<KeyPath> {
    if schema.files.is_empty() {
        return SKILL_TABLES.iter().map(|table| KeyPath::default().join(table)).collect();
    }
    let top_level_keys = schema.defaults.members().map(|(name, _)| KeyPath::default().join(name));
    let keys = schema.fields.keys().map(KeyPath::parent).chain(top_level_keys);
    keys.filter(|key| !key.is_empty() && matches!(schema.look_up(key), SchemaNode::Table)).collect()
}

/// Returns `input` if it satisfies `is_match`, or else the key in `candidates` that satisfies it.
/// Returns an error if more than one candidate matches.
fn find_unique_match(
    input: &KeyPath,
    candidates: &[KeyPath],
    is_match: impl Fn(&KeyPath) -> bool,
) -> Result<Option<KeyPath>> {
    if is_match(input) {
        return Ok(Some(input.clone()));
    }
    let mut matches: Vec<KeyPath> =
        candidates.iter().filter(|key| is_match(key)).cloned().collect();
    if matches.len() > 1 {
        return Err(BmadError::AmbiguousKey { key: input.clone(), candidates: matches }.into());
    }
    Ok(matches.pop())
}

/// Returns a suggested alternative to `key`, which the target of `stack` does not declare.
pub(super) fn find_field_suggestion(stack: &LayerStack, key: &KeyPath) -> FieldSuggestion {
    let (schema, merged) = (&stack.schema, stack.merged());
    if merged.get_by_key(key).is_some() {
        return FieldSuggestion::OnlyInOverride;
    }
    if let Some(same_name) = schema.find_keys_named(key.name()).next() {
        return FieldSuggestion::SimilarKey(same_name.clone());
    }
    if key.get(1).is_some_and(|name| name == REVIEWERS_KEY.name())
        && schema.list_reviewer_arrays().next().is_none()
    {
        return FieldSuggestion::NoReviewerArray;
    }
    let first_unknown_prefix = (1..key.len())
        .map(|length| key.prefix(length))
        .find(|prefix| merged.get_by_key(prefix).is_none() && !schema.look_up(prefix).is_known())
        .unwrap_or_else(|| key.clone());
    let parent = first_unknown_prefix.parent();
    let items = merged.get_by_key(&parent).map_or(&[][..], Node::elements);
    let mut names = schema.list_member_names(&parent);
    names.extend(items.iter().filter_map(Node::code));
    match find_nearest_name(first_unknown_prefix.name(), names.iter().copied()) {
        Some(name) => FieldSuggestion::SimilarKey(parent.join(name)),
        None => FieldSuggestion::SiblingNames(names.into_iter().map(str::to_owned).collect()),
    }
}
