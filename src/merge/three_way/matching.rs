//! Matches the entries of an old array to those of a new array, including reworded entries.

use foldhash::HashMap;

use crate::{bmad::NodeExt, document::Node, text::compute_similarity};

/// The minimum fraction of shared character bigrams for two entries to count as similar.
const MIN_SIMILARITY: f64 = 0.6;
/// The maximum number of pairs to compare in one hunk. In a larger hunk, an entry is compared only
/// with the entry at the same offset.
const MAX_COMPARISONS: usize = 2500;

/// The index of an old entry in the new array, and how it was matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryMatch {
    /// The new entry has the same value, or is an item with the same code.
    Same(usize),
    /// The new entry has similar text.
    Reworded(usize),
    /// The new entry is at the same position, but its text is not similar.
    Replaced(usize),
}

impl EntryMatch {
    pub fn index(self) -> usize {
        let (Self::Same(index) | Self::Reworded(index) | Self::Replaced(index)) = self;
        index
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum EntryIdentity<'a> {
    ItemCode(&'a str),
    Value(&'a Node),
}

/// Identifies an entry across versions of an array.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct EntryId<'a> {
    identity: EntryIdentity<'a>,
    /// The number of earlier entries with the same `identity`.
    occurrence: usize,
}

pub(super) fn list_entry_ids(entries: &[Node]) -> Vec<EntryId<'_>> {
    let mut counts: HashMap<EntryIdentity, usize> = HashMap::default();
    let mut ids = Vec::with_capacity(entries.len());
    for entry in entries {
        let identity = entry.code().map_or(EntryIdentity::Value(entry), EntryIdentity::ItemCode);
        let count = counts.entry(identity).or_default();
        ids.push(EntryId { identity, occurrence: *count });
        *count += 1;
    }
    ids
}

/// The indices of the plain entries that were removed and added between two unchanged entries.
#[derive(Default)]
struct ChangedHunk {
    removed: Vec<usize>,
    added: Vec<usize>,
}

/// Returns whether `first` and `second` are likely two wordings of one entry.
pub fn is_similar(first: &Node, second: &Node) -> bool {
    compute_similarity(&first.to_text(), &second.to_text()) >= MIN_SIMILARITY
}

/// Returns the match in `new` for each entry of `old`.
///
/// A reworded or replaced entry must be in the same hunk as the original, and `is_candidate` must
/// accept its index in `new`.
pub fn match_entries(
    old: &[Node],
    new: &[Node],
    is_candidate: impl Fn(usize) -> bool,
) -> Vec<Option<EntryMatch>> {
    let (old_ids, new_ids) = (list_entry_ids(old), list_entry_ids(new));
    let new_indices: HashMap<&EntryId, usize> = new_ids.iter().zip(0..).collect();
    let mut matches: Vec<Option<EntryMatch>> =
        old_ids.iter().map(|id| new_indices.get(id).copied().map(EntryMatch::Same)).collect();

    // Each hunk is keyed by the new index of the unchanged entry before it.
    let mut hunks: HashMap<Option<usize>, ChangedHunk> = HashMap::default();
    let mut is_matched = vec![false; new.len()];
    let mut anchor = None;
    for (old_index, entry_match) in matches.iter().enumerate() {
        if let Some(entry_match) = entry_match {
            is_matched[entry_match.index()] = true;
            anchor = Some(entry_match.index());
        } else if old[old_index].code().is_none() {
            hunks.entry(anchor).or_default().removed.push(old_index);
        }
    }
    anchor = None;
    for (new_index, entry) in new.iter().enumerate() {
        if is_matched[new_index] {
            anchor = Some(new_index);
        } else if let Some(hunk) = hunks.get_mut(&anchor)
            && entry.code().is_none()
            && is_candidate(new_index)
        {
            hunk.added.push(new_index);
        }
    }

    for hunk in hunks.into_values() {
        if let ([old_index], [new_index]) = (&hunk.removed[..], &hunk.added[..]) {
            matches[*old_index] = Some(EntryMatch::Replaced(*new_index));
        }
        for (old_index, new_index) in rank_similar_pairs(old, new, hunk) {
            let is_reworded = matches!(matches[old_index], Some(EntryMatch::Reworded(_)));
            if !is_reworded && !is_matched[new_index] {
                matches[old_index] = Some(EntryMatch::Reworded(new_index));
                is_matched[new_index] = true;
            }
        }
    }
    matches
}

/// Returns the old and new index of each similar pair of entries in `hunk`, most similar first.
fn rank_similar_pairs(old: &[Node], new: &[Node], hunk: ChangedHunk) -> Vec<(usize, usize)> {
    let mut candidates = Vec::new();
    if hunk.removed.len() * hunk.added.len() > MAX_COMPARISONS {
        candidates.extend(hunk.removed.into_iter().zip(hunk.added));
    } else {
        for old_index in hunk.removed {
            candidates.extend(hunk.added.iter().map(|&new_index| (old_index, new_index)));
        }
    }
    let mut ranked = Vec::new();
    for (old_index, new_index) in candidates {
        let similarity = compute_similarity(&old[old_index].to_text(), &new[new_index].to_text());
        if similarity >= MIN_SIMILARITY {
            ranked.push((similarity, (old_index, new_index)));
        }
    }
    ranked.sort_by(|(first, _), (second, _)| second.total_cmp(first));
    ranked.into_iter().map(|(_, pair)| pair).collect()
}

#[cfg(test)]
mod tests {
    use super::{EntryMatch::*, *};

    #[test]
    fn entries_match_by_value_then_similarity_then_position() {
        let parse_entries = |text: &str| text.split('|').map(Node::from).collect::<Vec<_>>();
        for (old, new, expected) in [
            ("a|b", "b|a", vec![Some(Same(1)), Some(Same(0))]),
            ("a|a", "a", vec![Some(Same(0)), None]),
            ("Run the tests.", "New|Run the tests!", vec![Some(Reworded(1))]),
            ("a|first", "a|other", vec![Some(Same(0)), Some(Replaced(1))]),
        ] {
            let actual = match_entries(&parse_entries(old), &parse_entries(new), |_| true);
            assert_eq!(actual, expected, "{old:?} to {new:?}");
        }
    }
}
