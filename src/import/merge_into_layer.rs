//! Merges a document into one override of the project. Moves, imports, migrations and packs all
//! write their values through [`merge_into_layer`].

use crate::{
    bmad::OverrideId,
    document::Document,
    error::Result,
    merge::{
        Conflict, ConflictPolicy, LayerMerge, LeafValue, MergeMode, MergeOutcome, MergeScope,
        ThreeWayMerge, collect_all_leaf_values,
    },
    project::Project,
};

/// Which values of the source are merged, and how.
pub enum MergeStrategy<'a> {
    /// Adds `leaves`, which come from the target's other layer.
    Move { leaves: &'a [LeafValue], conflict_policy: ConflictPolicy },
    /// Adds `leaves`, which come from another override.
    Copy { leaves: &'a [LeafValue], conflict_policy: ConflictPolicy },
    /// Applies the changes between `base` and the source.
    ThreeWay { base: &'a Document, scope: MergeScope<'a> },
}

/// The merge outcome of the source's values.
#[derive(Default)]
pub struct MergeReport {
    /// The outcome for each leaf of a move or a copy.
    pub outcomes: Vec<MergeOutcome>,
    /// The conflicts of a three-way merge.
    pub conflicts: Vec<Conflict>,
}

/// Merges `source` into the override `destination` as an unsaved change to `project`. The override
/// is not written if no value is merged.
pub fn merge_into_layer(
    project: &mut Project,
    destination: &OverrideId,
    source: &Document,
    strategy: MergeStrategy,
) -> Result<MergeReport> {
    let OverrideId { target, layer } = destination;
    let file = project.get_file(&destination.file_name());
    let (leaves, mode, conflict_policy) = match strategy {
        MergeStrategy::Move { leaves, conflict_policy } => {
            (leaves, MergeMode::Move, conflict_policy)
        }
        MergeStrategy::Copy { leaves, conflict_policy } => {
            (leaves, MergeMode::Copy, conflict_policy)
        }
        MergeStrategy::ThreeWay { base, scope } => {
            let ours = file.document()?;
            let merged = ThreeWayMerge { ours, base, theirs: source, scope }.run()?;
            if merged.document.text() != ours.text() {
                project.set_document(target, *layer, merged.document);
            }
            return Ok(MergeReport { conflicts: merged.conflicts, ..MergeReport::default() });
        }
    };
    let stack = project.get_stack(target);
    let merge = LayerMerge { source, stack: &stack, layer: *layer, mode, conflict_policy };
    let (merged, outcomes) = merge.run(leaves)?;

    // A new file that receives every value is a verbatim copy, which preserves the formatting.
    let is_verbatim_copy = mode == MergeMode::Copy
        && !file.exists()
        && outcomes.iter().all(|outcome| *outcome == MergeOutcome::Merged)
        && leaves.len() == collect_all_leaf_values(source).len();
    if is_verbatim_copy {
        project.set_document(target, *layer, source.clone());
    } else if outcomes.contains(&MergeOutcome::Merged) {
        project.set_document(target, *layer, merged);
    }
    Ok(MergeReport { outcomes, ..MergeReport::default() })
}
