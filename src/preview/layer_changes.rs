//! The changes that a draft makes to the merged values of each target.

use std::collections::{HashMap, HashSet};

use crate::{
    bmad::{LayerStack, NodeExt, OverrideId, OverrideLayer, Target, ValueDiff, diff_values},
    document::KeyPath,
    draft::Draft,
    edit::is_user_prompt_rebased,
    error::Error,
    project::{ConfigYaml, is_same_setting},
};

/// The changes to the merge of one target's layers, up to and including `layer`.
#[derive(Debug)]
pub struct LayerChange {
    pub target: Target,
    pub layer: OverrideLayer,
    pub diffs: Vec<ValueDiff>,
    /// The changed keys of the team layer that the user layer overrides.
    pub overridden_keys: Vec<KeyPath>,
    /// The error that prevents BMad from loading the target, if any.
    pub load_error: Option<Error>,
}

impl LayerChange {
    /// Compares the stacks `before` and `after`, merged up to and including `layer`.
    pub fn from_stacks(before: &LayerStack, after: &LayerStack, layer: OverrideLayer) -> Self {
        let diffs = diff_values(before.merged_through(layer), after.merged_through(layer));
        let mut overridden_keys = if layer == OverrideLayer::Team && !diffs.is_empty() {
            find_overridden_keys(after, &diffs)
        } else {
            Vec::new()
        };
        overridden_keys.retain(|key| {
            Some(key) != after.schema.find_handoff_key() || !is_user_prompt_rebased(before, after)
        });
        let load_error = after.ensure_readable(OverrideLayer::User).err();
        Self { target: after.target().clone(), layer, diffs, overridden_keys, load_error }
    }
}

/// Returns a change for each override that `draft` changes. A user layer omits the diffs that are
/// already listed for the team layer.
pub fn list_layer_changes(draft: &Draft) -> Vec<LayerChange> {
    let mut changes: Vec<LayerChange> = Vec::new();
    for OverrideId { target, layer } in draft.list_changed_overrides() {
        let (before, after) =
            (draft.saved_project().get_stack(&target), draft.project().get_stack(&target));
        let mut change = LayerChange::from_stacks(&before, &after, layer);
        if target.is_config() {
            add_config_yaml_diffs(draft, &mut change);
        }
        if let Some(team_change) = changes.last()
            && team_change.target == target
        {
            remove_repeated_diffs(&mut change.diffs, &team_change.diffs);
        }
        changes.push(change);
    }
    changes
}

/// Adds a diff to `change` for each setting whose merged value is unchanged, but whose value in a
/// `config.yaml` is replaced. Skills that read that file load a new value.
fn add_config_yaml_diffs(draft: &Draft, change: &mut LayerChange) {
    for file in ConfigYaml::list_files(draft.project()) {
        let new_settings = file.read_settings(draft.project());
        for (name, old_text) in file.read_settings(draft.saved_project()).iter() {
            if new_settings.get(name).is_none_or(|new_text| is_same_setting(old_text, new_text)) {
                continue;
            }
            if let Some((key, value)) = file.find_expected_value(draft.project(), name)
                && value.layer() == change.layer
                && change.diffs.iter().all(|diff| diff.key != key)
            {
                let removed = vec![old_text.as_str().into()];
                change.diffs.push(ValueDiff {
                    key,
                    removed,
                    added: vec![value],
                    hunks: Vec::new(),
                });
            }
        }
    }
}

/// Removes each of `diffs` that also occurs in `team_diffs`.
fn remove_repeated_diffs(diffs: &mut Vec<ValueDiff>, team_diffs: &[ValueDiff]) {
    let team_diffs: HashMap<&KeyPath, &ValueDiff> =
        team_diffs.iter().map(|diff| (&diff.key, diff)).collect();
    diffs.retain(|diff| {
        team_diffs
            .get(&diff.key)
            .is_none_or(|team| team.removed != diff.removed || team.added != diff.added)
    });
}

/// Returns the keys in `team_diffs` whose value the user layer of `stack` replaces.
fn find_overridden_keys(stack: &LayerStack, team_diffs: &[ValueDiff]) -> Vec<KeyPath> {
    let user_diffs = diff_values(stack.merged_through(OverrideLayer::Team), stack.merged());
    let replaced_keys: HashSet<&[String]> = user_diffs
        .iter()
        .filter(|diff| !diff.is_array() || !diff.removed.is_empty())
        .map(|diff| &diff.key[..])
        .collect();
    let is_shadowed =
        |key: &&KeyPath| (1..=key.len()).any(|depth| replaced_keys.contains(&key[..depth]));
    team_diffs.iter().map(|diff| &diff.key).filter(is_shadowed).cloned().collect()
}
