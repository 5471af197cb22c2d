//! The effect of a draft on the number of tokens that each skill uses.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    analysis::count_value_tokens,
    bmad::{Target, diff_values},
    draft::Draft,
    preview::layer_changes::LayerChange,
};

/// Returns the estimated change in tokens for each target of `changes`, which are the layer changes
/// of `draft`. A file that an entry loads counts too. Zeros are omitted.
pub fn compute_token_changes(draft: &Draft, changes: &[LayerChange]) -> BTreeMap<Target, i64> {
    let mut deltas = BTreeMap::new();
    let targets: BTreeSet<&Target> =
        changes.iter().map(|change| &change.target).filter(|target| !target.is_config()).collect();
    for target in targets {
        let (before, after) =
            (draft.saved_project().get_stack(target), draft.project().get_stack(target));
        let mut delta = 0;
        for diff in diff_values(before.merged(), after.merged()) {
            delta += count_value_tokens(draft.project(), &after, &diff.added).cast_signed();
            delta -=
                count_value_tokens(draft.saved_project(), &before, &diff.removed).cast_signed();
        }
        if delta != 0 {
            deltas.insert(target.clone(), delta);
        }
    }
    deltas
}
