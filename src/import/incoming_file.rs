//! Validates and merges the values of an imported or migrated override file.

use std::{collections::HashMap, sync::Arc};

use super::{MergeStrategy, SourceConflicts, merge_into_layer};
use crate::{
    bmad::{BMAD_DIRECTORY, METADATA, OverrideId, SourceFile, Target, TargetSchema},
    document::{Document, NodePath, PathSegment},
    error::{Hint, Result},
    fs::GlobMode,
    lint::{self, Diagnostic, Rule, Severity},
    merge::{
        ConflictPolicy, LeafValue, MergeOutcome, collect_all_leaf_values, describe_merge_failure,
    },
    project::{OperationResult, Project, SkippedValue},
    text::truncate_text,
};

/// A source file whose values are merged into the same layer of `target`.
pub struct IncomingFile<'a> {
    pub file: &'a SourceFile,
    /// The content of `file`, with the table and field names of `target`.
    pub document: &'a Document,
    pub target: &'a Target,
    /// The policy for conflicting values. With [`ConflictPolicy::Replace`], unknown fields are
    /// imported too.
    pub conflict_policy: ConflictPolicy,
}

pub struct ValidatedValue {
    pub leaf: LeafValue,
    /// The reason why the value must not be merged, or `None` if it is valid.
    pub rejection: Option<String>,
}

/// The result of [`IncomingFile::merge_values`].
#[derive(Default)]
pub struct MergedValues {
    /// The source paths of the values that the destination now contains.
    pub merged_paths: Vec<NodePath>,
    /// The values that failed validation.
    pub rejected: Vec<SkippedValue>,
    /// The valid values that conflict with the destination or with each other.
    pub conflicts: Vec<(SkippedValue, MergeOutcome)>,
}

impl IncomingFile<'_> {
    pub fn destination(&self) -> OverrideId {
        OverrideId::new(self.target, self.file.override_layer())
    }

    /// Returns every value of the file. A value is rejected if it would be an error in the target,
    /// if the target would not read it, or if it occurs in `source_conflicts`.
    pub fn validate_values(
        &self,
        project: &Project,
        source_conflicts: &SourceConflicts,
    ) -> Vec<ValidatedValue> {
        let layer = self.file.layer;
        let stack = project.get_stack(self.target);
        let candidate_file = Arc::new(stack.file(layer).with_document(self.document.clone()));
        let candidate_stack = stack.with_file(candidate_file);
        let mut diagnostics = lint::check_layer(project, &candidate_stack, layer, GlobMode::Skip);
        diagnostics.retain(|diagnostic| self.is_blocking(diagnostic));
        let diagnostic_index = DiagnosticIndex::new(&diagnostics);

        let mut values = Vec::new();
        for mut leaf in collect_all_leaf_values(self.document) {
            leaf.is_allowed_duplicate =
                lint::is_allowed_duplicate(candidate_stack.file(layer), &leaf.value);
            let rejection = if let Some(diagnostic) =
                diagnostic_index.find_overlapping_diagnostic(&leaf.path)
            {
                Some(diagnostic.message.clone())
            } else if stack.get_local(layer, &leaf.key).is_none() {
                source_conflicts.describe_conflict(self.target, self.file, &leaf)
            } else {
                // The destination sets the key, so each source value is compared with that value
                // instead of with the other source files.
                None
            };
            values.push(ValidatedValue { leaf, rejection });
        }
        values
    }

    fn is_blocking(&self, diagnostic: &Diagnostic) -> bool {
        let is_ignored_by_bmad = matches!(
            diagnostic.rule,
            Rule::UnknownField | Rule::MisplacedField | Rule::ReadOnlyField
        );
        diagnostic.severity == Severity::Error
            || (is_ignored_by_bmad && self.conflict_policy == ConflictPolicy::Keep)
    }

    /// Merges the `values` that are not rejected into the destination.
    pub fn merge_values(
        &self,
        project: &mut Project,
        values: Vec<ValidatedValue>,
    ) -> Result<MergedValues> {
        let mut result = MergedValues::default();
        let mut leaves = Vec::new();
        for ValidatedValue { leaf, rejection } in values {
            match rejection {
                Some(reason) => {
                    result.rejected.push(build_skipped_value(self.file, &leaf, &reason))
                }
                None => leaves.push(leaf),
            }
        }
        let destination = self.destination();
        let strategy =
            MergeStrategy::Copy { leaves: &leaves, conflict_policy: self.conflict_policy };
        let report = merge_into_layer(project, &destination, self.document, strategy)?;

        let path = project.display_path(&project.get_file(&destination.file_name()).path);
        let is_in_project = self.file.path.starts_with(project.install.root.join(BMAD_DIRECTORY));
        let (destination_label, source_location) = if is_in_project {
            (path, "here")
        } else {
            (format!("this project ({path})"), "in the source")
        };
        for (leaf, outcome) in leaves.into_iter().zip(report.outcomes) {
            match describe_merge_failure(&leaf, &outcome, &destination_label, source_location) {
                Some(reason) => {
                    let skipped = SkippedValue::new(self.file, leaf.value.span.start, reason);
                    result.conflicts.push((skipped, outcome));
                }
                None => result.merged_paths.push(leaf.path),
            }
        }
        Ok(result)
    }
}

/// Diagnostics by path, so that validating many values takes linear time.
struct DiagnosticIndex<'a> {
    by_path: HashMap<&'a [PathSegment], &'a Diagnostic>,
    by_path_prefix: HashMap<&'a [PathSegment], &'a Diagnostic>,
}

impl<'a> DiagnosticIndex<'a> {
    fn new(diagnostics: &'a [Diagnostic]) -> Self {
        let mut index = Self { by_path: HashMap::new(), by_path_prefix: HashMap::new() };
        for diagnostic in diagnostics {
            index.by_path.insert(&diagnostic.path, diagnostic);
            for depth in 1..=diagnostic.path.len() {
                index.by_path_prefix.insert(&diagnostic.path[..depth], diagnostic);
            }
        }
        index
    }

    /// Returns a diagnostic for the value at `path`, one of its descendants or an ancestor.
    fn find_overlapping_diagnostic(&self, path: &[PathSegment]) -> Option<&'a Diagnostic> {
        let find_in_ancestors =
            || (0..path.len()).find_map(|depth| self.by_path.get(&path[..depth]));
        self.by_path_prefix.get(path).or_else(find_in_ancestors).copied()
    }
}

/// Runs `apply`, which merges `file` into `targets`. If it fails, `project` is unchanged and `file`
/// is reported as skipped, so that the caller can continue with other files.
pub fn apply_atomically(
    project: &mut Project,
    file: &SourceFile,
    targets: &[Target],
    result: &mut OperationResult,
    apply: impl FnOnce(&mut Project, &mut OperationResult) -> Result<()>,
) {
    let mut changed = project.clone();
    if let Err(error) = apply(&mut changed, result) {
        let hint = find_load_error_hint(project, file, targets).unwrap_or_default();
        let skipped = SkippedValue::from_source_error(file, 0, error.to_string());
        result.skipped.push(SkippedValue { hint, ..skipped });
        return;
    }
    for (name, _) in changed.list_files_changed_since(project) {
        result.limit_permissions(name, project.fs().stat(&file.path));
    }
    *project = changed;
}

/// Returns the hint for the first destination of `file` in `targets` that cannot be loaded.
fn find_load_error_hint(project: &Project, file: &SourceFile, targets: &[Target]) -> Option<Hint> {
    targets.iter().find_map(|target| {
        let destination = project.get_file(&file.override_layer().format_file_name(target));
        destination.parsed().err().map(|load_error| Hint::clone(&load_error.hint))
    })
}

fn build_skipped_value(file: &SourceFile, leaf: &LeafValue, reason: &str) -> SkippedValue {
    let value = truncate_text(&leaf.value.to_string());
    let full_reason = format!("{} = {value}: {reason}", leaf.key);
    SkippedValue {
        short_reason: Some(reason.to_owned()),
        ..SkippedValue::new(file, leaf.value.span.start, full_reason)
    }
}

/// Returns a skipped value for each value of `document`, the content of `file`, because no
/// installed skill replaces `skill`.
pub fn skip_values_without_successor(
    file: &SourceFile,
    document: &Document,
    skill: &Target,
) -> Vec<SkippedValue> {
    let reason = format!("no installed skill replaces {skill}");
    collect_all_leaf_values(document)
        .iter()
        .map(|leaf| build_skipped_value(file, leaf, &reason))
        .collect()
}

/// Returns `document`, an override of another skill, with its top-level table and its renamed
/// fields named as in `schema`.
pub fn adapt_to_schema(document: &Document, schema: &TargetSchema) -> Document {
    let to_segment = |name: &str| PathSegment::Name(name.to_owned());
    let mut document = document.clone();
    if let Some([old_name, new_name]) = schema.find_table_rename(document.root()) {
        match document.rename_keys(&[(&[to_segment(old_name)], new_name)]) {
            Ok(renamed) => document = renamed,
            Err(_) => log::debug!("cannot rename the table {old_name:?} to {new_name:?}"),
        }
    }
    for old_name in METADATA.renamed_fields.keys() {
        let Some(new_key) = schema.find_renamed_field(old_name) else { continue };
        let old_path = [to_segment(&new_key[0]), to_segment(old_name)];
        // Renaming fails if the file does not set the field, or sets it under both names.
        if let Ok(renamed) = document.rename_keys(&[(&old_path, new_key.name())]) {
            document = renamed;
        }
    }
    document
}
