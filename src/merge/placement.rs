//! Chooses where incoming entries are inserted into an array, so that none is duplicated and steps
//! keep their order.

use foldhash::{HashMap, HashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::LeafValue;
use crate::{bmad::count_copied_steps, document::Node};

/// For each incoming entry, the index of the local entry to insert it before, or `None` if the
/// array already contains it.
type InsertionIndices = Vec<Option<usize>>;

/// Places each of `incoming` after the `local` entries, unless `local` or `inherited` contains it.
///
/// Occurrences are counted, so an entry that occurs twice in `incoming` needs two matches.
pub(super) fn compute_append_indices(
    local: &[Node],
    inherited: &[Node],
    incoming: &[&LeafValue],
) -> InsertionIndices {
    let mut local_counts = count_occurrences(local);
    let mut inherited_counts = count_occurrences(inherited);
    let mut indices = Vec::new();
    for entry in incoming {
        let is_present = take_occurrence(&mut local_counts, &entry.value)
            || (!entry.is_allowed_duplicate
                && take_occurrence(&mut inherited_counts, &entry.value));
        indices.push(if is_present { None } else { Some(local.len()) });
    }
    indices
}

fn count_occurrences(entries: &[Node]) -> HashMap<&Node, usize> {
    let mut counts = HashMap::default();
    for entry in entries {
        *counts.entry(entry).or_default() += 1;
    }
    counts
}

/// Decrements the count of `entry`. Returns false if it is already zero.
fn take_occurrence(counts: &mut HashMap<&Node, usize>, entry: &Node) -> bool {
    match counts.get_mut(entry) {
        Some(count) if *count > 0 => {
            *count -= 1;
            true
        }
        _ => false,
    }
}

/// Places each of the `incoming` steps before the next step that it shares with `local`. Leading
/// steps that are copies of `defaults` are skipped.
///
/// Returns `None` if `local` has the shared steps in a different order.
pub(super) fn compute_ordered_insertion_indices(
    local: &[Node],
    defaults: &[Node],
    incoming: &[&LeafValue],
) -> Option<InsertionIndices> {
    let steps: Vec<&Node> = incoming.iter().map(|entry| &entry.value).collect();
    let unmarked_count = incoming.iter().take_while(|entry| !entry.is_allowed_duplicate).count();
    let copied_count = count_copied_steps(defaults, &steps[..unmarked_count]);
    let matches = match_steps(&Vec::from_iter(local), &steps[copied_count..])?;

    let mut indices = vec![None; incoming.len()];
    let mut next_shared_index = local.len();
    for (offset, local_index) in matches.into_iter().enumerate().rev() {
        match local_index {
            Some(index) => next_shared_index = index,
            None => indices[copied_count + offset] = Some(next_shared_index),
        }
    }
    Some(indices)
}

/// Returns, for each of `incoming`, the index of the same step in `local`. Returns `None` if
/// `local` and `incoming` order their shared steps differently.
fn match_steps(local: &[&Node], incoming: &[&Node]) -> Option<Vec<Option<usize>>> {
    // Only shared steps are diffed, which keeps the comparison of unrelated arrays fast.
    let (local_indices, local_steps) = select_shared_steps(local, incoming);
    let (incoming_indices, incoming_steps) = select_shared_steps(incoming, local);
    let mut matches = vec![None; incoming.len()];
    let mut unmatched_local = HashSet::default();
    let mut unmatched_incoming = HashSet::default();
    for hunk in capture_diff_slices(Algorithm::Myers, &local_steps, &incoming_steps) {
        if hunk.tag() == DiffTag::Equal {
            for (old_index, new_index) in hunk.old_range().zip(hunk.new_range()) {
                matches[incoming_indices[new_index]] = Some(local_indices[old_index]);
            }
        } else {
            unmatched_local.extend(&local_steps[hunk.old_range()]);
            unmatched_incoming.extend(&incoming_steps[hunk.new_range()]);
        }
    }
    if unmatched_local.is_disjoint(&unmatched_incoming) { Some(matches) } else { None }
}

/// Returns the indices and the values of the `steps` that also occur in `others`.
fn select_shared_steps(steps: &[&Node], others: &[&Node]) -> (Vec<usize>, Vec<Node>) {
    let others: HashSet<_> = others.iter().collect();
    let shared = steps.iter().enumerate().filter(|(_, step)| others.contains(step));
    shared.map(|(index, step)| (index, Node::clone(step))).unzip()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::KeyPath;

    fn parse_entries(words: &str) -> Vec<Node> {
        words.split_whitespace().map(Node::from).collect()
    }

    fn parse_leaves(words: &str) -> Vec<LeafValue> {
        let to_leaf = |value| LeafValue {
            path: Vec::new(),
            key: KeyPath::default(),
            value,
            is_entry: true,
            is_allowed_duplicate: false,
        };
        parse_entries(words).into_iter().map(to_leaf).collect()
    }

    #[test]
    fn place_at_end_counts_occurrences() {
        for (local, inherited, incoming, expected) in [
            ("a", "", "a b", vec![None, Some(1)]),
            ("a", "", "a a", vec![None, Some(1)]),
            ("a", "a", "a a", vec![None, None]),
        ] {
            let leaves = parse_leaves(incoming);
            let (local, inherited) = (parse_entries(local), parse_entries(inherited));
            assert_eq!(
                compute_append_indices(&local, &inherited, &Vec::from_iter(&leaves)),
                expected
            );
        }
    }

    #[test]
    fn place_in_order_inserts_before_next_shared_step() {
        for (local, incoming, expected) in [
            ("a c", "a b c d", Some(vec![None, Some(1), None, Some(2)])),
            ("a", "x y", Some(vec![Some(1), Some(1)])),
            ("a b", "b a", None),
        ] {
            let leaves = parse_leaves(incoming);
            let actual = compute_ordered_insertion_indices(
                &parse_entries(local),
                &[],
                &Vec::from_iter(&leaves),
            );
            assert_eq!(actual, expected, "{incoming:?} into {local:?}");
        }
    }
}
