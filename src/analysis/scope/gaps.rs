//! Finds the cases in which a value of an agent or a workflow is not applied.

use std::collections::HashSet;

use super::{FieldValues, GapKind, ScopeGap, list_menu_skills};
use crate::{
    analysis::placeholders::get_placeholders,
    bmad::{FACTS_FIELD, LayerStack, METADATA, NodeExt, RULES_KEY, Target, find_placeholders},
    document::{KeyPath, Node, ValueType},
    edit::{FieldAction, format_rule_paragraph, parse_rule_paragraph, split_paragraphs},
    project::{Project, Skill, TargetGroup},
};

/// Returns a gap if `field_values` is an agent's facts, and a workflow on the agent's menu is missing those
/// facts.
pub(super) fn find_direct_start_gap(
    project: &Project,
    field_values: FieldValues,
) -> Option<ScopeGap> {
    if field_values.key.name() != FACTS_FIELD {
        return None;
    }
    let facts_key = KeyPath::from_iter(["workflow", FACTS_FIELD]);
    let mut workflows = Vec::from_iter(list_menu_skills(field_values.stack, field_values.layer));
    workflows.retain(|workflow| project.get_stack(workflow).schema.look_up(&facts_key).is_known());
    let is_missing = |workflow: &Target| {
        is_missing_from_array(field_values, &project.get_stack(workflow), &facts_key)
    };
    // A fact that the agent shares with the other skills of its group is meant for that group.
    for group in TargetGroup::BY_PURPOSE {
        let is_member = |skill: &&Target| group.contains_target(&project.install, skill);
        let members: Vec<&Target> = workflows.iter().filter(is_member).collect();
        if is_member(&field_values.stack.target())
            && !members.is_empty()
            && !members.into_iter().any(is_missing)
        {
            return None;
        }
    }
    workflows.retain(is_missing);
    if workflows.is_empty() {
        return None;
    }
    // The fix skips a workflow that cannot resolve the placeholders in the facts.
    let names: HashSet<&str> =
        field_values.values.iter().flat_map(list_skill_specific_placeholders).collect();
    let resolves_placeholders = |workflow: &&Target| {
        let stack = project.get_stack(workflow);
        let placeholders = get_placeholders(project, &stack);
        !names.iter().any(|name| placeholders.is_unresolved(name))
    };
    let fix_targets = workflows.iter().filter(resolves_placeholders).cloned().collect();
    let fix = field_values
        .build_fix(fix_targets, FieldAction::Add(field_values.values.to_vec()).for_key(&facts_key));
    Some(ScopeGap { kind: GapKind::DirectStarts(workflows), fix })
}

/// Whether the array `key` in `stack` is missing any value of `field_values`. This is always true for a
/// `field_values` without values, which represents an arbitrary value.
fn is_missing_from_array(field_values: FieldValues, stack: &LayerStack, key: &KeyPath) -> bool {
    if field_values.values.is_empty() {
        return true;
    }
    let array = stack.merged_through(field_values.layer).get_by_key(key);
    let entries: HashSet<&Node> = array.into_iter().flat_map(Node::elements).collect();
    field_values.values.iter().any(|value| !entries.contains(value))
}

/// Returns a gap if a deprecated skill forwards to the skill of `field_values`, and passes a different
/// value for the field `field_key`.
pub(super) fn find_shim_gap(
    project: &Project,
    field_values: FieldValues,
    field_key: &KeyPath,
) -> Option<ScopeGap> {
    let install = &project.install;
    let target = field_values.stack.target();
    let former_names = METADATA.renames.keys().filter(|name| {
        install.list_later_names(name).any(|later_name| later_name == target.name())
    });
    let forwards_field = |shim: &&Skill| {
        shim.is_deprecated()
            && shim.text().contains_word(target)
            && shim.text().contains_word("in place of")
            && shim.schema().look_up(field_key).is_known()
    };
    let has_different_value = |shim: &&Skill| {
        field_values.values.is_empty()
            || project
                .get_stack(&shim.target)
                .merged_through(field_values.layer)
                .get_by_key(field_key)
                != field_values.get_merged_value(field_key)
    };
    let shims: Vec<Target> = former_names
        .filter_map(|name| install.get_skill(name))
        .filter(forwards_field)
        .filter(has_different_value)
        .map(|shim| shim.target.clone())
        .collect();
    if shims.is_empty() {
        return None;
    }
    let is_appendable = field_values
        .stack
        .schema
        .look_up(field_key)
        .field()
        .is_some_and(|field| field.value_type == ValueType::Array);
    let action = match field_values.get_merged_value(field_key) {
        Some(value) if !is_appendable => FieldAction::Set(value.clone()),
        _ => FieldAction::Add(field_values.values.to_vec()),
    };
    let fix = if field_values.key == field_key {
        field_values.build_fix(shims.clone(), action.for_key(field_key))
    } else {
        None
    };
    Some(ScopeGap { kind: GapKind::Shims(shims), fix })
}

/// Returns a gap if `field_values` is a workflow's facts, and its coding subagent's prompt is missing those
/// facts.
pub(super) fn find_subagent_gap(field_values: FieldValues) -> Option<ScopeGap> {
    if field_values.key.name() != FACTS_FIELD {
        return None;
    }
    let handoff_key = field_values.stack.schema.find_handoff_key()?;
    let handoff = field_values.get_merged_value(handoff_key).map(Node::to_text).unwrap_or_default();
    let unquoted_handoff = handoff.replace("\n> ", "\n");
    let mut missing_facts = field_values.values.to_vec();
    missing_facts
        .retain(|fact| !unquoted_handoff.contains(&format_rule_paragraph(&fact.to_text())));
    if missing_facts.is_empty() && !field_values.values.is_empty() {
        return None;
    }
    let change = FieldAction::Add(missing_facts).for_key(&RULES_KEY);
    let fix = field_values.build_fix(vec![field_values.stack.target().clone()], change);
    Some(ScopeGap { kind: GapKind::Subagent(handoff_key.clone()), fix })
}

/// Returns a gap if `field_values` adds paragraphs to a handoff prompt that the facts do not contain. On
/// the one-shot route the main agent writes the code, with the facts but without the handoff.
pub(super) fn find_one_shot_gap(field_values: FieldValues) -> Option<ScopeGap> {
    let FieldValues { stack, layer, key, values } = field_values;
    if !stack.schema.look_up(key).field()?.is_handoff || !has_one_shot_route(field_values) {
        return None;
    }
    let facts_key = stack.schema.find_facts_key()?;
    let facts = field_values.get_merged_value(facts_key).map_or(&[][..], Node::elements);
    let inherited_handoff =
        stack.get_inherited_root(layer).get_by_key(key).map(Node::to_text).unwrap_or_default();
    let inherited_paragraphs = split_paragraphs(&inherited_handoff);
    let missing_paragraphs: Vec<Node> = values
        .iter()
        .filter_map(Node::as_str)
        .flat_map(split_paragraphs)
        .filter(|paragraph| !inherited_paragraphs.contains(paragraph))
        .map(|paragraph| parse_rule_paragraph(&paragraph))
        .filter(|paragraph| !facts.iter().any(|fact| fact.to_text().contains(paragraph)))
        .map(|paragraph| paragraph.as_str().into())
        .collect();
    if missing_paragraphs.is_empty() && !values.is_empty() {
        return None;
    }
    let change = FieldAction::Add(missing_paragraphs).for_key(facts_key);
    let fix = field_values.build_fix(vec![stack.target().clone()], change);
    Some(ScopeGap { kind: GapKind::OneShot(key.clone()), fix })
}

/// Whether the workflow of `field_values` can implement a small change without a subagent.
fn has_one_shot_route(field_values: FieldValues) -> bool {
    match field_values.stack.get_field(field_values.layer, "route").and_then(Node::as_str) {
        Some(route) => route != "full",
        None => {
            field_values.stack.schema.fields.keys().any(|key| key.name().starts_with("oneshot_"))
        }
    }
}

/// Returns the names of the placeholders in `value`, except `project-root` and `skill-root`, which
/// every skill resolves.
pub(super) fn list_skill_specific_placeholders(value: &Node) -> impl Iterator<Item = &str> {
    let placeholders = value.descendants().filter_map(Node::as_str).flat_map(find_placeholders);
    placeholders.map(|(_, name)| name).filter(|name| !name.ends_with("-root"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn split_paragraphs_strips_block_quotes() {
        for (prompt, expected) in [
            ("", &[][..]),
            ("one\ntwo\n\n\nthree", &["one\ntwo", "three"]),
            ("> one\n>\n> two\n", &["one", "two"]),
        ] {
            assert_eq!(split_paragraphs(prompt), expected, "{prompt:?}");
        }
    }
}
