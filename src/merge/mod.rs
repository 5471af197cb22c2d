//! Two merge algorithms for override documents.
//!
//! [`LayerMerge`] adds values to a layer. [`ThreeWayMerge`] applies the difference between two
//! versions of a document to a third. Both keep comments with their values.

mod comments;
mod layer_merge;
mod leaf_values;
mod placement;
mod text;
mod three_way;

pub use layer_merge::{
    ConflictPolicy, LayerMerge, MergeMode, MergeOutcome, describe_merge_failure,
};
pub use leaf_values::{LeafValue, collect_all_leaf_values, collect_leaf_values, visit_leaf_values};
pub use text::{
    MergedText, TextConflict, compare_as_conflicts, has_overlapping_changes, merge_text_by_lines,
    merge_text_by_words,
};
pub use three_way::{
    Conflict, EntryMatch, MergeResult, MergeScope, Resolution, ThreeWayMerge, Versions,
    format_value_id, is_similar, match_entries, resolve_three_way,
};
