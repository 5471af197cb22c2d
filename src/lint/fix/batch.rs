//! Applies a batch of fixes of one kind to the document of an override.

use std::{collections::HashSet, mem::discriminant};

use super::RejectedFix;
use crate::{
    bmad::{LayerStack, OverrideLayer},
    document::{Document, KeyPath, Node, NodePath, Patch, PathSegment, ValueType},
    error::Error,
    lint::{
        Diagnostic, Fix, LintError,
        suppression::{is_allowed_duplicate, list_allowed_rules},
    },
    merge::{ConflictPolicy, LayerMerge, MergeMode, collect_leaf_values, describe_merge_failure},
};

pub(super) enum BatchError {
    /// These fixes failed. The rest of the batch may succeed without them.
    Attributed(Vec<RejectedFix>),
    /// The batch failed, and the error cannot be attributed to a specific fix.
    Unattributed(Error),
}

impl From<Error> for BatchError {
    fn from(error: Error) -> Self {
        Self::Unattributed(error)
    }
}

/// Returns whether the fixes of `first` and `other` can be in one batch.
pub(super) fn is_same_fix_kind(first: &Diagnostic, other: &Diagnostic) -> bool {
    first.fix.as_ref().map(discriminant) == other.fix.as_ref().map(discriminant)
        && get_rename_destination(first).is_some() == get_rename_destination(other).is_some()
}

/// Returns the new name, if the fix of `diagnostic` moves a value to an unused name in its table.
fn get_rename_destination(diagnostic: &Diagnostic) -> Option<&str> {
    let Some(Fix::MoveValue(destination)) = &diagnostic.fix else { return None };
    let (_, table_path) = diagnostic.path.split_last()?;
    let table = diagnostic.file.parsed().ok()?.root().get_by_path(table_path)?;
    if destination.parent() != diagnostic.key.parent() || table.get(destination.name()).is_some() {
        return None;
    }
    Some(destination.name())
}

/// Returns the document of `layer` with the fixes of `batch`, which must not be empty.
pub(super) fn apply_batch(
    stack: &LayerStack,
    layer: OverrideLayer,
    batch: &[&Diagnostic],
) -> Result<Document, BatchError> {
    if let Some(Fix::ResolveConflict(text)) = &batch[0].fix {
        return Document::parse(text.clone(), layer).map_err(|error| {
            BatchError::Unattributed(LintError::InvalidMergedText { message: error.message }.into())
        });
    }
    let file = stack.file(layer);
    if let Some(document) = file.convert_to_toml_1_0().or_else(|| file.unescape_apostrophes()) {
        return Ok(document);
    }
    let document = file.document()?;
    let mut patch = Patch::default();
    let mut moves = Vec::new();
    for &diagnostic in batch {
        let path = &diagnostic.path;
        let Some(fix) = &diagnostic.fix else { continue };
        match fix {
            Fix::MoveValue(destination) => match get_rename_destination(diagnostic) {
                Some(name) => patch.renames.push((path.clone(), name.to_owned())),
                None => moves.push((diagnostic, destination)),
            },
            Fix::ReplaceValue(value) => patch.values.push((path.clone(), value.clone())),
            Fix::AddFields(fields) => {
                for (segment, value) in fields.children_with_segments() {
                    patch.values.push((segment.appended_to(path), value.clone()));
                }
            }
            Fix::RemoveValue => patch.removals.push(path.clone()),
            Fix::RemoveInheritedValues => {
                return Ok(remove_inherited_values(stack, layer, document)?);
            }
            // The text of a parsed document has no byte order mark.
            Fix::RemoveBom => {}
            // These fixes are applied before the loop, or edit files other than the override.
            Fix::ResolveConflict(_)
            | Fix::UnescapeApostrophes
            | Fix::ConvertToml
            | Fix::UpdateConfigYaml
            | Fix::IgnoreUserFiles => {}
        }
    }
    if !moves.is_empty() {
        return move_values(stack, layer, document, &moves);
    }
    Ok(apply_fix_patch(document, &patch)?)
}

/// Applies `patch` to `document`. The user did not ask to delete the trailing comments of removed
/// values, so each such comment is kept on a separate line.
fn apply_fix_patch(document: &Document, patch: &Patch) -> Result<Document, Error> {
    let patched = document.apply_patch(patch)?;
    if patch.removals.is_empty() {
        return Ok(patched);
    }
    patched.append_lost_comments(&[document], &[])
}

/// Removes the values of `document` that equal their inherited values and have no `allow` comment.
fn remove_inherited_values(
    stack: &LayerStack,
    layer: OverrideLayer,
    document: &Document,
) -> Result<Document, Error> {
    let mut paths = find_inherited_values(document.root(), stack.get_inherited_root(layer), &[]);
    paths.retain(|path| {
        let node = document.root().get_by_path(path);
        node.is_some_and(|node| list_allowed_rules(stack.file(layer), node.span.start).is_empty())
    });
    apply_fix_patch(document, &Patch { removals: paths, ..Patch::default() })
}

/// Returns the paths of the values in the table `local` that repeat `inherited`. `table_path` is
/// the path of `local`. If an inherited entry occurs twice, only the first occurrence is returned.
fn find_inherited_values(
    local: &Node,
    inherited: &Node,
    table_path: &[PathSegment],
) -> Vec<NodePath> {
    let mut paths = Vec::new();
    for (name, value) in local.members() {
        let Some(inherited_value) = inherited.get(name) else { continue };
        let path = PathSegment::Name(name.clone()).appended_to(table_path);
        match (value.value_type(), inherited_value.value_type()) {
            (ValueType::Table, _) => {
                paths.extend(find_inherited_values(value, inherited_value, &path))
            }
            (ValueType::Array, ValueType::Array) if value.is_empty() => paths.push(path),
            (ValueType::Array, ValueType::Array) => {
                let mut unmatched: HashSet<&Node> = inherited_value.elements().iter().collect();
                for (segment, entry) in value.children_with_segments() {
                    if unmatched.remove(entry) {
                        paths.push(segment.appended_to(&path));
                    }
                }
            }
            _ if inherited_value == value => paths.push(path),
            _ => {}
        }
    }
    paths
}

/// Moves the value of each diagnostic in `moves` to its destination key, with its comments.
fn move_values(
    stack: &LayerStack,
    layer: OverrideLayer,
    document: &Document,
    moves: &[(&Diagnostic, &KeyPath)],
) -> Result<Document, BatchError> {
    let file = stack.file(layer);
    let mut leaves = Vec::new();
    // The diagnostic of each leaf, at the same index.
    let mut leaf_diagnostics = Vec::new();
    for &(diagnostic, destination) in moves {
        for mut leaf in collect_leaf_values(document, &diagnostic.path, destination) {
            leaf.is_allowed_duplicate = is_allowed_duplicate(file, &leaf.value);
            leaves.push(leaf);
            leaf_diagnostics.push(diagnostic);
        }
    }
    let paths: Vec<NodePath> =
        moves.iter().map(|(diagnostic, _)| diagnostic.path.clone()).collect();
    let remainder = document.remove_leading_comments(&paths)?.remove_values(&paths)?;
    let merge = LayerMerge {
        source: document,
        stack: &stack.with_file(file.with_document(remainder).into()),
        layer,
        mode: MergeMode::Copy,
        conflict_policy: ConflictPolicy::Keep,
    };
    let (merged, outcomes) = merge.run(&leaves)?;
    let mut rejected = Vec::new();
    for ((leaf, outcome), diagnostic) in leaves.iter().zip(&outcomes).zip(leaf_diagnostics) {
        if let Some(message) = describe_merge_failure(leaf, outcome, "the destination", "here") {
            let error = LintError::MoveConflict { message }.into();
            rejected.push(RejectedFix { id: diagnostic.id(), error });
        }
    }
    if !rejected.is_empty() {
        return Err(BatchError::Attributed(rejected));
    }
    Ok(merged.append_lost_comments(&[document], &[])?)
}
