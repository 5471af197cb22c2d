//! Replays a draft on files that have changed on disk.

use std::collections::{BTreeMap, BTreeSet};

use super::{Draft, DraftError, Operation};
use crate::{
    bmad::{OverrideId, ValueDiff, diff_values},
    document::{FileContent, KeyPath},
    error::Result,
    project::Project,
    text::format_short_list,
};

/// The changes that another process made to the project.
#[derive(Debug, Default)]
pub struct ExternalChange {
    /// The names of the changed files. It is empty if only a directory listing or a file's git
    /// status changed.
    pub files: BTreeSet<String>,
    /// The keys that both the other process and the draft changed.
    pub conflicting_keys: Vec<KeyPath>,
}

/// Implements [`Draft::refresh`].
pub(super) fn refresh_draft(draft: &mut Draft) -> Result<Option<ExternalChange>> {
    let Some(changed_paths) = draft.saved.detect_external_changes() else { return Ok(None) };
    log::debug!("reloading the project, because it changed on disk: {changed_paths:?}");
    let mut refreshed = Draft::new(draft.saved.reload()?);
    let mut files: BTreeSet<String> = changed_paths
        .iter()
        .map(|path| {
            draft.saved.find_file_name(path).unwrap_or_else(|| draft.saved.display_path(path))
        })
        .collect();
    files.extend(list_created_files(draft, &refreshed.saved));
    for step in &draft.steps {
        if let Err(cause) = refreshed.replay(step.operations.clone()) {
            let changed =
                if files.is_empty() { "the project".to_owned() } else { format_short_list(&files) };
            return Err(DraftError::ReplayFailed { changed, cause }.into());
        }
    }
    let conflicting_keys = find_conflicting_keys(draft, &refreshed.saved);
    refreshed.redo_stack = std::mem::take(&mut draft.redo_stack);
    *draft = refreshed;
    Ok(Some(ExternalChange { files, conflicting_keys }))
}

/// Returns the keys that `steps` change and that also differ between `base_texts` and `current`.
pub(super) fn find_conflicts_since(
    current: &Project,
    base_texts: &BTreeMap<String, String>,
    steps: &[Vec<Operation>],
) -> Vec<KeyPath> {
    let mut base = current.clone();
    for (name, text) in base_texts {
        if OverrideId::from_file_name(name).is_some() {
            base.set_content(name, FileContent::Bytes(text.clone().into_bytes()));
        }
    }
    let mut draft = Draft::new(base);
    for (index, operations) in steps.iter().enumerate() {
        // The caller reports a failed step when it replays the steps on its own draft.
        if draft.replay(operations.clone()).is_err() {
            log::debug!("step {index} of the stored draft does not apply to its base");
        }
    }
    find_conflicting_keys(&draft, current)
}

/// Returns the files that are new in `reloaded`: any override, and any file that `draft` creates too.
fn list_created_files(draft: &Draft, reloaded: &Project) -> Vec<String> {
    let old_names = draft.saved.list_file_names();
    let new_overrides = reloaded
        .list_file_names()
        .into_iter()
        .filter(|name| OverrideId::from_file_name(name).is_some() && !old_names.contains(name));
    let created_by_both =
        draft.project.list_changed_files().map(|(name, _)| name).filter(|name| {
            !draft.saved.get_file(name).exists() && reloaded.get_file(name).exists()
        });
    new_overrides.chain(created_by_both).map(str::to_owned).collect()
}

/// Returns the keys that `draft` and `reloaded` change differently, relative to the draft's saved
/// project.
fn find_conflicting_keys(draft: &Draft, reloaded: &Project) -> Vec<KeyPath> {
    let mut keys = Vec::new();
    for OverrideId { target, layer } in draft.list_changed_overrides() {
        let base = draft.saved.get_stack(&target);
        let diff_from_base = |project: &Project| {
            diff_values(
                base.merged_through(layer),
                project.get_stack(&target).merged_through(layer),
            )
        };
        let their_diffs = diff_from_base(reloaded);
        for ours in diff_from_base(&draft.project) {
            if their_diffs.iter().any(|theirs| is_conflict(&ours, theirs)) {
                keys.push(ours.key);
            }
        }
    }
    keys
}

/// Returns whether `ours` and `theirs` replace the same value or array entry with different values.
fn is_conflict(ours: &ValueDiff, theirs: &ValueDiff) -> bool {
    ours.key == theirs.key
        && ours.added != theirs.added
        && (!ours.is_array() || ours.removed.iter().any(|entry| theirs.removed.contains(entry)))
}
