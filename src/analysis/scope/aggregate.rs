//! Computes the scopes of many values, and merges similar scopes.

use std::mem::discriminant;

use indexmap::IndexMap;

use super::{FieldValues, GapFix, GapKind, Recipients, Scope, ScopeGap, compute_scope};
use crate::{
    bmad::{LayerStack, OverrideLayer, SchemaNode, Target, ValueDiff, diff_values},
    document::{KeyPath, Node},
    project::Project,
};

/// Scopes are computed for at most this many keys in one file. Further keys repeat the same scopes.
const MAX_KEYS: usize = 200;

/// Returns the scope of each field or item that `diffs` change in `layer` of `stack`.
pub fn compute_change_scopes(
    project: &Project,
    stack: &LayerStack,
    layer: OverrideLayer,
    diffs: &[ValueDiff],
) -> Vec<Scope> {
    let mut added_values: IndexMap<KeyPath, &[Node]> = IndexMap::new();
    for diff in diffs {
        // A field of an item has the scope of the whole item.
        let depth = match stack.schema.look_up(&diff.key) {
            SchemaNode::Item { depth, .. } | SchemaNode::ItemField { depth, .. } => depth,
            _ => diff.key.len(),
        };
        let values = added_values.entry(diff.key.prefix(depth)).or_default();
        if values.is_empty() {
            *values = &diff.added;
        }
    }
    let mut scopes = Vec::new();
    for (key, values) in added_values.iter().take(MAX_KEYS) {
        let Some(mut scope) = compute_scope(project, FieldValues { stack, layer, key, values })
        else {
            continue;
        };
        // A change that only removes values has no gaps.
        if values.is_empty() {
            scope.gaps.clear();
        }
        scopes.push(scope);
    }
    scopes
}

/// Returns the merged scopes of the overrides in `stack` up to `top_layer`. It includes only the
/// scopes that have a gap or no recipients.
pub fn compute_override_scopes(
    project: &Project,
    stack: &LayerStack,
    top_layer: OverrideLayer,
) -> Vec<Scope> {
    let mut scopes = Vec::new();
    for layer in OverrideLayer::ALL.into_iter().filter(|&layer| layer <= top_layer) {
        let diffs = diff_values(stack.get_inherited_root(layer), stack.merged_through(layer));
        scopes.extend(compute_change_scopes(project, stack, layer, &diffs));
    }
    scopes.retain(|scope| !scope.gaps.is_empty() || scope.recipients.is_empty());
    merge_scopes(scopes.into_iter())
}

/// Merges all `scopes` of agents into one, all scopes of workflows into one, and any other scopes
/// that have equal recipients.
pub fn merge_scopes(scopes: impl Iterator<Item = Scope>) -> Vec<Scope> {
    let mut merged_scopes: Vec<Scope> = Vec::new();
    for scope in scopes {
        match merged_scopes
            .iter_mut()
            .find(|merged| can_merge_recipients(&merged.recipients, &scope.recipients))
        {
            Some(merged) => merge_into_scope(merged, scope),
            None => merged_scopes.push(scope),
        }
    }
    merged_scopes
}

fn can_merge_recipients(a: &Recipients, b: &Recipients) -> bool {
    match (a, b) {
        (Recipients::Agents(_), Recipients::Agents(_))
        | (Recipients::Workflows(_), Recipients::Workflows(_)) => true,
        _ => a == b,
    }
}

/// Adds the recipients and the gaps of `other` to `scope`.
fn merge_into_scope(scope: &mut Scope, other: Scope) {
    if let (Recipients::Agents(targets), Recipients::Agents(other_targets))
    | (Recipients::Workflows(targets), Recipients::Workflows(other_targets)) =
        (&mut scope.recipients, other.recipients)
    {
        append_unique_targets(targets, other_targets);
    }
    if scope.stage != other.stage {
        scope.stage = None;
    }
    for other_gap in other.gaps {
        match scope.gaps.iter_mut().find(|gap| can_merge_gaps(gap, &other_gap)) {
            Some(gap) => merge_into_gap(gap, other_gap),
            None => scope.gaps.push(other_gap),
        }
    }
}

/// Whether the gaps are equal, or are of one kind and have the same fix for different targets.
fn can_merge_gaps(a: &ScopeGap, b: &ScopeGap) -> bool {
    match (&a.fix, &b.fix) {
        (
            Some(GapFix::Edit { layer: a_layer, change: a_change, .. }),
            Some(GapFix::Edit { layer: b_layer, change: b_change, .. }),
        ) => {
            discriminant(&a.kind) == discriminant(&b.kind)
                && a_layer == b_layer
                && a_change == b_change
        }
        _ => a == b,
    }
}

/// Adds the targets of `other` to `gap`, so that one command fixes both.
fn merge_into_gap(gap: &mut ScopeGap, other: ScopeGap) {
    if let (GapKind::DirectStarts(workflows), GapKind::DirectStarts(other_workflows)) =
        (&mut gap.kind, other.kind)
    {
        append_unique_targets(workflows, other_workflows);
    }
    if let (Some(GapFix::Edit { targets, .. }), Some(GapFix::Edit { targets: other_targets, .. })) =
        (&mut gap.fix, other.fix)
    {
        append_unique_targets(targets, other_targets);
    }
}

/// Appends each element of `new_targets` that `targets` does not contain yet.
fn append_unique_targets(targets: &mut Vec<Target>, new_targets: Vec<Target>) {
    for target in new_targets {
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bmad::Stage;

    fn build_agent_scope(names: &[&str], stage: Option<Stage>) -> Scope {
        let targets = names.iter().map(|name| Target::from_name(name)).collect();
        Scope { recipients: Recipients::Agents(targets), stage, gaps: Vec::new() }
    }

    #[test]
    fn merge_scopes_keeps_stage_only_if_equal() {
        for (second_stage, expected_stage) in
            [(Stage::Facts, Some(Stage::Facts)), (Stage::Menu, None)]
        {
            let scopes = [
                build_agent_scope(&["a"], Some(Stage::Facts)),
                build_agent_scope(&["b", "a"], Some(second_stage)),
            ];
            assert_eq!(
                merge_scopes(scopes.into_iter()),
                [build_agent_scope(&["a", "b"], expected_stage)]
            );
        }
    }
}
