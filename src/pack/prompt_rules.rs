//! Keeps a pack's rules in the coding subagent's prompt, beside the project's own paragraphs.

use std::collections::{BTreeSet, HashSet};

use super::forced_values::ForcedValues;
use crate::{
    bmad::{LayerStack, NodeExt, OverrideId, OverrideLayer, RULES_KEY},
    document::{KeyPath, Node},
    edit::{FieldAction, apply_change, contains_paragraph, format_rule_paragraph},
    error::Result,
    merge::format_value_id,
    project::{Project, TargetValues},
};

/// Returns whether the prompt of `stack`, merged through `layer`, lacks `rule`.
pub(super) fn is_missing_from_prompt(
    stack: &LayerStack,
    layer: OverrideLayer,
    rule: &Node,
) -> bool {
    let prompt = stack
        .schema
        .find_handoff_key()
        .and_then(|key| stack.merged_through(layer).get_by_key(key)?.as_str());
    prompt
        .is_some_and(|prompt| !contains_paragraph(prompt, &format_rule_paragraph(&rule.to_text())))
}

/// Returns the ID of each rule of `theirs` that the prompt in `destination` had before a pack added
/// it, with the key of the facts. `known_ids` are those in the old records.
pub(super) fn find_preexisting_rules(
    project: &Project,
    destination: &OverrideId,
    [base, theirs]: [&TargetValues; 2],
    known_ids: &BTreeSet<String>,
) -> Vec<(String, KeyPath)> {
    if theirs.prompt_rules.is_empty() {
        return Vec::new();
    }
    let stack = project.get_stack(&destination.target);
    let Some(facts_key) = stack.schema.find_facts_key() else { return Vec::new() };
    let ids = theirs.prompt_rules.iter().filter_map(|rule| {
        let id = format_value_id(&RULES_KEY, rule);
        let is_local = known_ids.contains(&id) || !base.prompt_rules.contains(rule);
        if is_local && !is_missing_from_prompt(&stack, destination.layer, rule) {
            Some((id, facts_key.clone()))
        } else {
            None
        }
    });
    ids.collect()
}

/// Makes the prompt in `destination` follow its facts, which have been merged from `base` to
/// `theirs`. A rule that the project has removed or reworded stays so, unless it is `forced`.
pub(super) fn update_prompt_rules(
    project: &mut Project,
    destination: &OverrideId,
    [base, theirs]: [&TargetValues; 2],
    forced: &ForcedValues,
    preexisting_ids: &BTreeSet<String>,
) -> Result<()> {
    let OverrideId { target, layer } = destination;
    let stack = project.get_stack(target);
    let Some((facts_key, prompt_key)) =
        stack.schema.find_facts_key().zip(stack.schema.find_handoff_key())
    else {
        return Ok(());
    };
    let facts: HashSet<&Node> =
        stack.get_local(*layer, facts_key).into_iter().flat_map(Node::elements).collect();
    let to_paragraph = |rule: &Node| Node::from(format_rule_paragraph(&rule.to_text()).as_str());

    let local_prompt =
        stack.get_local(*layer, prompt_key).and_then(Node::as_str).unwrap_or_default();
    let conflicting_facts = forced
        .conflicting_leaves
        .iter()
        .filter(|leaf| leaf.key == *facts_key)
        .map(|leaf| &leaf.value);
    let withdrawn_rules =
        base.prompt_rules.difference(&theirs.prompt_rules).chain(conflicting_facts);
    let removed = withdrawn_rules
        .filter(|rule| !preexisting_ids.contains(&format_value_id(&RULES_KEY, rule)))
        .map(to_paragraph)
        .filter(|paragraph| contains_paragraph(local_prompt, &paragraph.to_text()));
    let is_added = |rule: &&Node| {
        facts.contains(rule)
            && is_missing_from_prompt(&stack, *layer, rule)
            && (!base.prompt_rules.contains(*rule)
                || forced.contains_entry(&format_value_id(facts_key, rule)))
    };
    let added = theirs.prompt_rules.iter().filter(is_added).map(to_paragraph);
    for action in [FieldAction::Remove(removed.collect()), FieldAction::Add(added.collect())] {
        if !matches!(&action, FieldAction::Remove(paragraphs) | FieldAction::Add(paragraphs) if paragraphs.is_empty())
            && let Some(document) =
                apply_change(&project.get_stack(target), *layer, &action.for_key(prompt_key))?
        {
            project.set_document(target, *layer, document);
        }
    }
    Ok(())
}
