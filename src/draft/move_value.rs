//! Moves values between the team and user layers of one target.

use serde::{Deserialize, Serialize};

use super::DraftError;
use crate::{
    bmad::{
        LayerStack, NodeExt, OverrideId, OverrideLayer, RULES_KEY, SchemaNode, Target, ValueDiff,
        diff_values, is_ordered_step, is_virtual_key,
    },
    document::{Document, KeyPath, Node, NodePath, as_toml},
    edit::{
        FieldAction, apply_change, extract_virtual_fields, format_rule_paragraph, list_real_keys,
    },
    error::{Error, Result},
    import::{MergeStrategy, merge_into_layer},
    merge::{
        ConflictPolicy, LeafValue, MergeOutcome, collect_all_leaf_values, describe_merge_failure,
    },
    project::{OperationResult, Project},
    text::truncate_pair,
};

/// Moves the values under `key` from the other layer of `target` to the layer `to`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MoveValue {
    pub target: Target,
    pub key: KeyPath,
    /// If set, only this entry of the array at `key` is moved.
    #[serde(with = "as_toml")]
    pub entry: Option<Node>,
    pub to: OverrideLayer,
    /// Whether the move may replace a value in the destination, or change a merged value.
    pub force: bool,
}

impl MoveValue {
    pub(super) fn apply(&self, project: &mut Project, result: &mut OperationResult) -> Result<()> {
        if is_virtual_key(&self.key) {
            return self.move_virtual_value(project, result);
        }
        let source_layer = self.to.other();
        let old_stack = project.get_stack(&self.target);
        let source = old_stack.file(source_layer).document()?;
        let old_destination = old_stack.file(self.to).document()?;
        let leaves = self.select_leaves(&old_stack, source)?;

        let (mut merged, mut conflicts) =
            self.merge_leaves(project, source, &leaves, ConflictPolicy::Keep)?;
        if self.force && !conflicts.is_empty() {
            result.skipped_checks.append(&mut conflicts);
            (merged, conflicts) =
                self.merge_leaves(project, source, &leaves, ConflictPolicy::Replace)?;
        }
        if let Some(conflict) = conflicts.into_iter().next() {
            return Err(conflict);
        }
        *project = merged;

        let destination_name = self.to.format_file_name(&self.target);
        let new_destination = project.get_file(&destination_name);
        let moved_paths: Vec<NodePath> = leaves.into_iter().map(|leaf| leaf.path).collect();
        let remainder = source
            .remove_values(&moved_paths)?
            .append_lost_comments(&[source, old_destination], &[new_destination.document()?])?;
        project.set_document(&self.target, source_layer, remainder);
        let source_metadata = project.fs().stat(&old_stack.file(source_layer).path);
        result.limit_permissions(&destination_name, source_metadata);

        match ensure_same_merged_values(&old_stack, &project.get_stack(&self.target)) {
            Err(error) if self.force => result.skipped_checks.push(error),
            outcome => outcome?,
        }
        Ok(())
    }

    /// Moves rules or reviewers, in each real field that contains them.
    fn move_virtual_value(
        &self,
        project: &mut Project,
        result: &mut OperationResult,
    ) -> Result<()> {
        let (source_layer, stack) = (self.to.other(), project.get_stack(&self.target));
        let (before, handoff_key) = (project.clone(), stack.schema.find_handoff_key());
        for key in list_real_keys(&stack.schema, &self.key)
            .into_iter()
            .filter(|key| Some(key) != handoff_key)
        {
            let has_entry = |array: &Node| {
                self.entry.as_ref().is_none_or(|entry| array.elements().contains(entry))
            };
            if stack.get_local(source_layer, &key).is_some_and(has_entry) {
                Self { key, ..self.clone() }.apply(project, result)?;
            }
        }

        let root = extract_virtual_fields(
            &stack,
            source_layer,
            stack.file(source_layer).document()?.root(),
        );
        let rules = root
            .get_by_key(&RULES_KEY)
            .filter(|_| self.key == *RULES_KEY)
            .map_or(&[][..], Node::elements);
        let mut rules = rules.to_vec();
        rules.retain(|rule| self.entry.as_ref().is_none_or(|entry| entry == rule));
        if let Some(key) = handoff_key
            && !rules.is_empty()
        {
            let paragraphs =
                rules.iter().map(|rule| format_rule_paragraph(&rule.to_text()).as_str().into());
            for (layer, change) in [
                (source_layer, FieldAction::Remove(paragraphs.collect()).for_key(key)),
                (self.to, FieldAction::Add(rules).for_key(&RULES_KEY)),
            ] {
                if let Some(document) =
                    apply_change(&project.get_stack(&self.target), layer, &change)?
                {
                    project.set_document(&self.target, layer, document);
                }
            }
        }
        if project.list_files_changed_since(&before).next().is_none() {
            let key = KeyPath::from_iter(&self.key[1..]);
            return Err(DraftError::ValueNotInLayer {
                target: self.target.clone(),
                layer: source_layer,
                key,
            }
            .into());
        }
        Ok(())
    }

    /// Merges `leaves` of `source` into the destination layer of a copy of `project`. Returns the
    /// copy, and an error for each leaf that was not merged.
    fn merge_leaves(
        &self,
        project: &Project,
        source: &Document,
        leaves: &[LeafValue],
        conflict_policy: ConflictPolicy,
    ) -> Result<(Project, Vec<Error>)> {
        let mut merged = project.clone();
        let destination = OverrideId::new(&self.target, self.to);
        let strategy = MergeStrategy::Move { leaves, conflict_policy };
        let report = merge_into_layer(&mut merged, &destination, source, strategy)?;

        let destination_label = format!("the {} layer", self.to);
        let source_location = format!("in the {} layer", self.to.other());
        let mut errors = Vec::new();
        for (leaf, outcome) in leaves.iter().zip(&report.outcomes) {
            let failure =
                describe_merge_failure(leaf, outcome, &destination_label, &source_location);
            let Some(description) = failure else { continue };
            errors.push(Error::from(match outcome {
                MergeOutcome::Superseded => DraftError::DuplicateItem { description },
                _ => DraftError::ConflictingValue { description },
            }));
        }
        Ok((merged, errors))
    }

    /// Returns the leaves of `source` to move. Fails if there are none.
    fn select_leaves(&self, stack: &LayerStack, source: &Document) -> Result<Vec<LeafValue>> {
        let key = &self.key;
        if let SchemaNode::ItemField { list, depth, .. } = stack.schema.look_up(key)
            && !list.is_roster()
        {
            let item_key = key.prefix(depth);
            return Err(DraftError::MoveOfItemField { key: key.clone(), item_key }.into());
        }
        let mut leaves = collect_all_leaf_values(source);
        leaves.retain(|leaf| {
            leaf.key.starts_with(key)
                && self.entry.as_ref().is_none_or(|entry| *entry == leaf.value)
        });
        if !leaves.is_empty() {
            return Ok(leaves);
        }
        if stack.merged().get_by_key(key).is_none() {
            return Err(stack.build_unknown_field_error(key));
        }
        let (target, layer) = (self.target.clone(), self.to.other());
        Err(DraftError::ValueNotInLayer { target, layer, key: key.clone() }.into())
    }
}

/// Fails if a merged value differs between `before` and `after`. A move should change only whether
/// a value is shared with the team, and not the values that BMad loads for this user.
fn ensure_same_merged_values(before: &LayerStack, after: &LayerStack) -> Result<()> {
    let diffs = diff_values(before.merged(), after.merged());
    let Some(diff) = diffs.iter().find(|diff| !is_harmless_reorder(diff, after)) else {
        return Ok(());
    };
    let format_value = |stack: &LayerStack| {
        stack.merged().get_by_key(&diff.key).map_or("no value".to_owned(), Node::to_string)
    };
    let [old, new] = truncate_pair(&format_value(before), &format_value(after));
    Err(DraftError::MoveChangesMergedValue { key: diff.key.clone(), old, new }.into())
}

/// Returns whether `diff` only reorders an array of `stack` whose order has no effect.
fn is_harmless_reorder(diff: &ValueDiff, stack: &LayerStack) -> bool {
    let format_sorted = |entries: &[Node]| {
        let mut texts: Vec<String> = entries.iter().map(Node::to_string).collect();
        texts.sort_unstable();
        texts
    };
    let first_entry =
        stack.merged().get_by_key(&diff.key).and_then(|array| array.elements().first());
    diff.is_array()
        && first_entry.is_some_and(|entry| !is_ordered_step(&diff.key, entry))
        && format_sorted(&diff.removed) == format_sorted(&diff.added)
}
