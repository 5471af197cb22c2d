//! Merges the values of a legacy file into a project's overrides.

use super::{
    convert::{Conversion, ConvertedValues, convert_file},
    files::is_tracked,
};
use crate::{
    bmad::{NodeExt, OverrideLayer, SourceFile, Target},
    document::{Document, KeyPath, Yaml},
    error::Result,
    merge::{ConflictPolicy, LayerMerge, MergeMode, MergeOutcome, collect_leaf_values},
    project::{Project, SkippedValue},
    text::truncate_pair,
};

/// Merges the values of the legacy `file` into `layer`, as unsaved changes to `project`. Returns
/// the values that could not be migrated. `destination` replaces the default agent.
pub fn migrate_legacy_file(
    project: &mut Project,
    file: &SourceFile,
    layer: OverrideLayer,
    destination: Option<&Target>,
) -> Result<Vec<SkippedValue>> {
    let yaml = match Yaml::parse(&file.content) {
        Ok(yaml) => yaml,
        Err(error) => return Ok(vec![SkippedValue::from_load_error(file, &error)]),
    };
    let Conversion { values_by_target, mut skipped } =
        convert_file(project, file, &yaml, layer, destination);
    for (target, values) in &values_by_target {
        skipped.extend(merge_into_override(project, file, target, layer, values)?);
    }
    Ok(skipped)
}

/// Merges `values`, which come from `file`, into the override of `target` in `layer`. Returns the
/// values that conflict with an existing value, which is kept.
fn merge_into_override(
    project: &mut Project,
    file: &SourceFile,
    target: &Target,
    layer: OverrideLayer,
    values: &ConvertedValues,
) -> Result<Vec<SkippedValue>> {
    let empty_document = Document::empty(layer);
    let assignments: Vec<_> = values
        .iter()
        .map(|(key, converted)| (empty_document.root().resolve_path(key), &converted.value))
        .collect();
    let source = empty_document.set_values(&assignments)?;
    let leaves = collect_leaf_values(&source, &[], &KeyPath::default());
    let stack = project.get_stack(target);
    let merge = LayerMerge {
        source: &source,
        stack: &stack,
        layer,
        mode: MergeMode::Differences,
        conflict_policy: ConflictPolicy::Keep,
    };
    let (document, outcomes) = merge.run(&leaves)?;
    let mut conflicts = Vec::new();
    for (leaf, outcome) in leaves.iter().zip(&outcomes) {
        let MergeOutcome::Conflict(existing_value) = outcome else { continue };
        let [existing_text, legacy_text] = truncate_pair(existing_value, &leaf.value);
        let offset = values.get(&leaf.key).map_or(0, |converted| converted.offset);
        let reason = format!(
            "conflict: {target} already sets `{}` to {existing_text}, not {legacy_text}",
            leaf.key
        );
        conflicts.push(SkippedValue::new(file, offset, reason));
    }
    if outcomes.contains(&MergeOutcome::Merged) {
        project.set_document(target, layer, document);
    }
    Ok(conflicts)
}

/// Returns the default layer for migrating `file`. Its `memories` may be private, so the team layer
/// is chosen only if git tracks the file and its values are not already in effect.
pub fn choose_migration_layer(project: &Project, file: &SourceFile) -> OverrideLayer {
    let layer =
        if has_unmigrated_values(project, file, OverrideLayer::User) && is_tracked(project, file) {
            OverrideLayer::Team
        } else {
            OverrideLayer::User
        };
    log::debug!("chose the {layer} layer for {:?}", file.path);
    layer
}

/// Whether migrating `file` into `layer` would change an override, or would fail.
pub fn has_unmigrated_values(project: &Project, file: &SourceFile, layer: OverrideLayer) -> bool {
    let mut migrated = project.clone();
    migrate_legacy_file(&mut migrated, file, layer, None).is_err()
        || migrated.list_files_changed_since(project).next().is_some()
}
