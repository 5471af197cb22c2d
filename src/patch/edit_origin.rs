//! Finds the version of a file on which an unsaved edit was made.
//!
//! The installer, a pull or a checkout can leave a copy without the stored patch. Saving such a
//! copy unchanged would delete the changes that it never had.

use std::collections::HashMap;

use crate::{
    merge::{Versions, has_overlapping_changes, merge_text_by_lines},
    patch::{
        content::{Content, decode_text},
        copies::{CopyState, InstalledCopy},
        file_state::{Expected, FileState},
        inspector::Inspector,
        merge::{PatchConflict, merge_file},
    },
    project::has_expected_hash,
};

/// Returns the content of `copy`, merged with the stored changes that it never had. In a conflict,
/// `theirs` is the text of `copy`.
pub(super) fn merge_with_stored_changes(
    inspector: &Inspector,
    state: &FileState,
    copy: &InstalledCopy,
) -> Result<Content, PatchConflict> {
    let merge_onto = |base: &Content, stored: &Content| {
        let versions = Versions { base, ours: stored, theirs: &copy.content };
        merge_file(&state.file, versions.map(Option::as_deref))
    };
    if let (Expected::Conflict(_), Some(patch)) = (&state.expected, &state.patch) {
        return merge_onto(&patch.base.to_content().ok_or(PatchConflict::NoBase)?, &patch.content);
    }
    let is_fork = inspector.store.forks.contains_key(&state.file.skill);
    let has_stored_changes = is_fork || state.patch.is_some();
    let Some(expected) = state.get_expected_content() else { return Ok(copy.content.clone()) };
    if copy.is_replaceable() || !has_stored_changes {
        return Ok(copy.content.clone());
    }

    if let Some(hash) = get_outdated_fork_hash(inspector, state) {
        let base = find_version(inspector, state, hash).ok_or(PatchConflict::NoBase)?;
        return merge_onto(&Some(base), &expected);
    }
    let contains_patch = state.patch.is_some()
        && state.shipped.to_content().is_some_and(|shipped| {
            merge_onto(&shipped, &expected).is_ok_and(|merged| merged == copy.content)
        });
    match copy.content.as_deref().and_then(decode_text) {
        Some(edited) if !contains_patch => {
            merge_onto(&find_nearest_version(inspector, state, &expected, edited), &expected)
        }
        _ => Ok(copy.content.clone()),
    }
}

/// If the file of `state` belongs to a fork, and its source has changed since the copies were
/// built, returns the hash of the version that was built.
fn get_outdated_fork_hash<'a>(inspector: &'a Inspector, state: &FileState) -> Option<&'a str> {
    let hash = inspector.store.forks.get(&state.file.skill)?.files.get(&state.file.path)?;
    if has_expected_hash(state.shipped.bytes()?, hash) { None } else { Some(hash) }
}

/// Returns the version with `hash` of the file of `state`.
fn find_version(inspector: &Inspector, state: &FileState, hash: &str) -> Option<Vec<u8>> {
    let found = state.find_local_version(hash).map(<[u8]>::to_vec);
    found.or_else(|| inspector.search_shipped_text(state, hash))
}

/// Returns the known version of the file of `state` from which `edited` differs by the fewest
/// words. `expected` wins a tie.
fn find_nearest_version(
    inspector: &Inspector,
    state: &FileState,
    expected: &Content,
    edited: &str,
) -> Content {
    let mut versions = vec![expected.clone()];
    let outdated_copies = state.copies.iter().filter(|copy| copy.state == CopyState::Outdated);
    versions.extend(outdated_copies.map(|copy| copy.content.clone()));
    if let Some(patch) = &state.patch {
        versions.push(patch.content.clone());
        let earlier_patches = inspector.list_earlier_patches(state);
        versions.extend(earlier_patches.into_iter().map(|earlier| earlier.content));
        // An edit that keeps one change of the patch may revert its other changes on purpose.
        if !shares_change_with_patch(state, expected, edited) {
            versions.extend(state.shipped.to_content());
        }
    }
    let compute_distance = |version: &Content| {
        let text = decode_text(version.as_deref().unwrap_or_default());
        text.map_or(usize::MAX, |text| count_differing_words(text, edited))
    };
    versions.into_iter().min_by_key(compute_distance).flatten()
}

/// Returns whether `edited` and `patched` make an identical change to the shipped text in `state`.
fn shares_change_with_patch(state: &FileState, patched: &Content, edited: &str) -> bool {
    let shipped = state.shipped.bytes().and_then(decode_text);
    let (Some(base), Some(ours)) = (shipped, patched.as_deref().and_then(decode_text)) else {
        return false;
    };
    let versions = Versions { base, ours, theirs: edited };
    has_overlapping_changes(versions) && merge_text_by_lines(versions).to_clean_text().is_some()
}

/// Returns the number of words that only one of `old` and `new` has, regardless of their order.
fn count_differing_words(old: &str, new: &str) -> usize {
    let mut surplus_by_word: HashMap<&str, isize> = HashMap::new();
    old.split_whitespace().for_each(|word| *surplus_by_word.entry(word).or_default() += 1);
    new.split_whitespace().for_each(|word| *surplus_by_word.entry(word).or_default() -= 1);
    surplus_by_word.values().map(|surplus| surplus.unsigned_abs()).sum()
}
