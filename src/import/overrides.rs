//! Runs an import: finds the target of each source override, and merges its values and files.

use std::path::{Path, PathBuf};

use super::{
    ImportSource, IncomingFile, ReferenceFinder, SourceConflicts, adapt_to_schema,
    apply_atomically, attachments::copy_attachments, references::format_excluded_files,
    skip_values_without_successor,
};
use crate::{
    bmad::{OverrideId, OverrideLayer, SKILL_TABLES, SourceFile, Target},
    document::{Document, NodePath},
    error::Result,
    merge::{ConflictPolicy, collect_all_leaf_values},
    project::{OperationResult, Project, SkippedValue},
};

/// A source override with the installed target that receives its values.
struct ResolvedOverride<'a> {
    file: &'a SourceFile,
    target: Target,
    /// The content of `file`, with the table and field names of `target`.
    document: Document,
    /// Whether `target` is the successor of the skill that `file` is named after.
    is_renamed: bool,
}

/// Merges the overrides of `layer` at `source_path`, and the files that they refer to, into
/// `project`.
pub fn import_overrides(
    project: &mut Project,
    source_path: &Path,
    layer: OverrideLayer,
    conflict_policy: ConflictPolicy,
    result: &mut OperationResult,
) -> Result<()> {
    project.install.ensure_skills_installed()?;
    let source = ImportSource::open(project.fs(), source_path)?;
    let files = load_importable_overrides(&source, layer, result)?;
    let mut overrides: Vec<ResolvedOverride> = files
        .iter()
        .filter_map(|file| resolve_target(project, file, &mut result.skipped))
        .collect();
    // The files that BMad reads in the source take precedence over the overrides of renamed skills.
    overrides.sort_by_key(|resolved| resolved.is_renamed);

    let mut renamed_conflicts = SourceConflicts::default();
    for renamed in overrides.iter().filter(|resolved| resolved.is_renamed) {
        for leaf in collect_all_leaf_values(&renamed.document) {
            renamed_conflicts.add_value(&renamed.target, renamed.file, &leaf);
        }
    }
    let no_conflicts = SourceConflicts::default();
    let mut finder = ReferenceFinder::new(&source);
    let mut referenced_files = Vec::new();
    for ResolvedOverride { file, target, document, is_renamed } in &overrides {
        // The override of a renamed skill never replaces a value.
        let (conflict_policy, source_conflicts) = if *is_renamed {
            (ConflictPolicy::Keep, &renamed_conflicts)
        } else {
            (conflict_policy, &no_conflicts)
        };
        let incoming = IncomingFile { file, document, target, conflict_policy };
        apply_atomically(project, file, std::slice::from_ref(target), result, |project, result| {
            let paths = import_file(project, &incoming, source_conflicts, &mut result.skipped)?;
            let values = paths.iter().filter_map(|path| document.root().get_by_path(path));
            referenced_files.extend(finder.find_in_values(file, values, &mut result.skipped));
            Ok(())
        });
    }
    let excluded_files = finder.list_excluded_files();
    if !excluded_files.is_empty() {
        result.notes.push(format_excluded_files(&excluded_files).into());
    }
    copy_attachments(project, &source, layer, referenced_files, conflict_policy, result);
    Ok(())
}

/// Loads the overrides of `layer` from `source`. Team overrides that the source does not share
/// through git are reported as skipped.
fn load_importable_overrides(
    source: &ImportSource,
    layer: OverrideLayer,
    result: &mut OperationResult,
) -> Result<Vec<SourceFile>> {
    let mut files = source.load_overrides(layer)?;
    if layer == OverrideLayer::Team {
        let paths: Vec<PathBuf> = files.iter().map(|file| file.path.clone()).collect();
        let user_files = source.filter_user_files(&paths);
        for file in files.extract_if(.., |file| user_files.contains(&file.path)) {
            let reason = "not imported into the team layer: the source does not share this file";
            result.skipped.push(SkippedValue::new(&file, 0, reason));
        }
    }
    if files.is_empty() {
        let note = format!("{} has no {layer} overrides", source.directory.display());
        result.notes.push(note.into());
    }
    Ok(files)
}

/// Finds the installed target for `file`. Returns `None` if there is nothing to import, and adds
/// any values that have no target to `skipped`.
fn resolve_target<'a>(
    project: &Project,
    file: &'a SourceFile,
    skipped: &mut Vec<SkippedValue>,
) -> Option<ResolvedOverride<'a>> {
    let install = &project.install;
    let target = OverrideId::from_file_name(&file.path.file_name()?.to_string_lossy())?.target;
    let document = match file.parsed() {
        Ok(document) if document.root().is_empty() => return None,
        Ok(document) => document,
        Err(load_error) => {
            skipped.push(SkippedValue::from_load_error(file, load_error));
            return None;
        }
    };
    if install.is_target(&target) {
        return Some(ResolvedOverride {
            file,
            target,
            document: document.clone(),
            is_renamed: false,
        });
    }
    if let Some(successor) = install.find_successor(&target)
        && install.is_target(successor)
    {
        log::debug!("importing {:?} into its successor {successor}", file.path);
        let document = adapt_to_schema(document, &install.get_schema(successor));
        return Some(ResolvedOverride {
            file,
            target: successor.clone(),
            document,
            is_renamed: true,
        });
    }
    if SKILL_TABLES.iter().any(|table| document.root().get(table).is_some()) {
        skipped.extend(skip_values_without_successor(file, document, &target));
    } else {
        log::debug!("ignoring {:?}: it has no agent or workflow table", file.path);
    }
    None
}

/// Merges `incoming` into `project`, and returns the source paths of the merged values. If all
/// values are merged, the file's remaining comments are copied too.
fn import_file(
    project: &mut Project,
    incoming: &IncomingFile,
    source_conflicts: &SourceConflicts,
    skipped: &mut Vec<SkippedValue>,
) -> Result<Vec<NodePath>> {
    let destination = incoming.destination();
    let before = project.get_file(&destination.file_name());
    let values = incoming.validate_values(project, source_conflicts);
    let value_count = values.len();
    let merged = incoming.merge_values(project, values)?;
    skipped.extend(merged.rejected);
    skipped.extend(merged.conflicts.into_iter().map(|(value, _)| value));

    let after = project.get_file(&destination.file_name());
    if merged.merged_paths.len() == value_count && before.content != after.content {
        let commented = after.document()?.append_lost_comments(&[incoming.document], &[])?;
        project.set_document(&destination.target, destination.layer, commented);
    }
    Ok(merged.merged_paths)
}
