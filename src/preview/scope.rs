//! The combined scope of a draft's changes: which skills they apply to, and which they do not.

use super::LayerChange;
use crate::{
    analysis::{GapFix, Scope, compute_change_scopes, merge_scopes},
    bmad::{ROSTER, diff_values},
    document::KeyPath,
    draft::{Draft, Operation},
    patch::identify_changed_file,
    project::{Project, Skill},
};

/// Returns the merged scopes of `changes`, which are the layer changes of `draft`.
pub fn compute_draft_scopes(draft: &Draft, changes: &[LayerChange]) -> Vec<Scope> {
    let project = draft.project();
    let mut scopes = Vec::new();
    for LayerChange { target, layer, load_error, .. } in changes {
        // The values removed from a deprecated skill now apply to its successor instead.
        let is_migrated = project.install.get_skill(target).is_some_and(Skill::is_deprecated)
            && !project.has_override(target, *layer);
        if load_error.is_some() || is_migrated {
            continue;
        }
        // Only this layer's file is compared, because a move between layers does not change the
        // merged values.
        let stack = project.get_stack(target);
        let old_stack =
            stack.with_file(draft.saved_project().get_stack(target).file(*layer).clone());
        let mut diffs = diff_values(old_stack.merged_through(*layer), stack.merged_through(*layer));
        diffs.retain(|diff| !is_roster_change_of_patch(draft, &diff.key));
        scopes.extend(compute_change_scopes(project, &stack, *layer, &diffs));
    }
    merge_scopes(scopes.into_iter())
}

/// Returns whether `key` is in the roster entry of a skill that `draft` forks or patches. The entry
/// then only repeats the change to the skill.
pub fn is_roster_change_of_patch(draft: &Draft, key: &KeyPath) -> bool {
    let [table, skill, ..] = &key[..] else { return false };
    let mut changed_files =
        draft.project().list_changed_files().filter_map(|(name, _)| identify_changed_file(name));
    table == ROSTER && changed_files.any(|file| file.skill.name() == skill)
}

/// Removes the `GapFix::Edit` fixes from the gaps of `scopes`, and returns them as operations. The
/// wizard applies them on a keystroke instead of printing commands.
pub fn take_gap_fixes(project: &Project, scopes: &mut [Scope]) -> Vec<Operation> {
    let mut operations = Vec::new();
    for gap in scopes.iter_mut().flat_map(|scope| &mut scope.gaps) {
        let Some(GapFix::Edit { targets, layer, change }) = &gap.fix else { continue };
        for target in targets {
            let change = change.adapt_to_schema(&project.install.get_schema(target));
            operations.push(Operation::change_field(target, *layer, change));
        }
        gap.fix = None;
    }
    operations
}
