//! Compares a workflow's two arrays of reviewers: one for full runs, and one for one-shot changes.

use super::{FieldValues, GapKind, ScopeGap, gaps::list_skill_specific_placeholders};
use crate::{
    bmad::{FieldSchema, ItemSchema, Layer, NodeExt, REVIEWERS_KEY, TargetSchema},
    document::{KeyPath, Node},
    edit::{FieldAction, parse_reviewer},
};

/// Returns a gap if `field_values` is in one array of reviewers, and the other array differs from it.
pub(super) fn find_reviewer_gap(field_values: FieldValues) -> Option<ScopeGap> {
    let stack = field_values.stack;
    let array_key = stack.schema.find_enclosing_field(field_values.key);
    let item_schema = get_reviewer_schema(stack.schema.look_up(&array_key).field()?)?;
    let (other_array_key, _) = stack.schema.fields.iter().find(|(key, field)| {
        **key != array_key
            && stack.find_excluding_review_mode(field_values.layer, key).is_none()
            && get_reviewer_schema(field).is_some()
    })?;
    let mut gap = ScopeGap { kind: GapKind::OtherReviewers(other_array_key.clone()), fix: None };
    let Some(code) = field_values.key.get(array_key.len()) else { return Some(gap) };

    let reviewer = field_values.get_merged_value(&array_key.join(code))?;
    let counterpart_key = other_array_key.join(code);
    let is_enabled = |reviewer: &&Node| !item_schema.is_disabled(reviewer);
    let counterpart = field_values.get_merged_value(&counterpart_key).filter(is_enabled);
    let action = if item_schema.is_disabled(reviewer) {
        counterpart?;
        let other_reviewers =
            field_values.get_merged_value(other_array_key).map_or(&[][..], Node::elements);
        // The renderer requires at least one enabled reviewer.
        if other_reviewers.iter().filter(is_enabled).count() <= 1 {
            return Some(gap);
        }
        FieldAction::Disable
    } else {
        if counterpart == Some(reviewer) {
            return None;
        }
        if let Some(parsed) = parse_reviewer(&stack.schema, &array_key, reviewer)
            && counterpart.is_none_or(|other| other.layer() != Layer::Default)
        {
            if counterpart
                .and_then(|other| parse_reviewer(&stack.schema, other_array_key, other))
                .as_ref()
                == Some(&parsed)
            {
                return None;
            }
            let change = FieldAction::Set(parsed).for_key(&REVIEWERS_KEY.join(code));
            return Some(ScopeGap {
                fix: field_values.build_fix(vec![stack.target().clone()], change),
                ..gap
            });
        }
        // A shipped reviewer in the other array is written for that kind of run.
        let is_shipped =
            counterpart.is_some_and(|counterpart| counterpart.layer() == Layer::Default);
        // Some placeholders, such as the path of the diff, are defined only in a full run.
        let has_unavailable_placeholder = list_skill_specific_placeholders(reviewer).any(|name| {
            has_default_placeholder(&stack.schema, &array_key, name)
                && !has_default_placeholder(&stack.schema, other_array_key, name)
        });
        if is_shipped || has_unavailable_placeholder {
            return Some(gap);
        }
        FieldAction::Set(reviewer.clone())
    };
    gap.fix =
        field_values.build_fix(vec![stack.target().clone()], action.for_key(&counterpart_key));
    Some(gap)
}

/// Returns the schema of the items in `field`, if it is an array of reviewers.
fn get_reviewer_schema(field: &FieldSchema) -> Option<&ItemSchema> {
    field.item_schema.as_ref().filter(|item_schema| item_schema.requires_enabled_item)
}

/// Whether the default value of `key` in `schema` contains the placeholder `name`.
fn has_default_placeholder(schema: &TargetSchema, key: &KeyPath, name: &str) -> bool {
    let Some(default) = schema.defaults.get_by_key(key) else { return false };
    list_skill_specific_placeholders(default).any(|placeholder| placeholder == name)
}
