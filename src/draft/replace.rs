//! Replaces text in one layer of several targets.

use super::DraftError;
use crate::{
    bmad::{OverrideLayer, Target},
    document::LoadErrorKind,
    edit::TextReplacement,
    error::Result,
    fs::SIZE_LIMIT,
    project::{OperationResult, Project, SkippedValue},
    text::{format_count, format_list, truncate_text},
};

/// Describes the spans that are replaced only as a whole, for use in messages.
pub(super) const PROTECTED_SPANS: &str = "a placeholder, a prefix, a path or a skill name";

/// Replaces `old` with `new` in the local values of `layer` of each of `targets`. Fails if nothing
/// is replaced, or if a file that contains `old` does not parse.
pub(super) fn replace_text(
    project: &mut Project,
    targets: &[Target],
    layer: OverrideLayer,
    old: &str,
    new: &str,
    result: &mut OperationResult,
) -> Result<()> {
    let install = project.install.clone();
    let is_skill = |name: &str| install.get_skill(name).is_some();
    let replacement = TextReplacement { old, new, is_skill: &is_skill, max_size: SIZE_LIMIT };
    let mut has_replaced = false;
    let mut protected_count = 0;
    let mut invalid_files = Vec::new();
    let mut first_read_error = None;
    for target in targets {
        let stack = project.get_stack(target);
        let file = stack.file(layer);
        if let Err(load_error) = file.parsed() {
            if !matches!(load_error.kind, LoadErrorKind::Syntax | LoadErrorKind::MergeConflict) {
                result.skipped.push(SkippedValue::from_load_error(file, load_error));
                first_read_error.get_or_insert_with(|| file.build_load_error(load_error));
                continue;
            }
            if !file.text().contains(old) {
                invalid_files.push(project.display_path(&file.path));
                continue;
            }
        }
        let replaced = replacement.apply_to_layer(&stack, layer)?;
        protected_count += replaced.protected_count;
        if let Some(document) = replaced.document {
            project.set_document(target, layer, document);
            has_replaced = true;
        }
    }

    let text = truncate_text(old);
    let invalid_files_note = describe_invalid_files(&invalid_files, &text);
    if has_replaced {
        result.notes.extend(invalid_files_note.map(Into::into));
        if protected_count > 0 {
            let count = format_count(protected_count, "occurrence");
            result.notes.push(format!("skipped {count} of “{text}” in {PROTECTED_SPANS}").into());
        }
        return Ok(());
    }
    if let Some(error) = first_read_error {
        return Err(error);
    }
    let suffix = invalid_files_note.map(|note| format!("; {note}")).unwrap_or_default();
    if protected_count > 0 {
        return Err(DraftError::TextOnlyInProtectedSpans { text, suffix }.into());
    }
    Err(DraftError::TextNotFound { text, layer, suffix }.into())
}

/// Returns the note for the files at `paths`, which do not parse and do not contain `text`.
fn describe_invalid_files(paths: &[String], text: &str) -> Option<String> {
    if paths.is_empty() {
        return None;
    }
    Some(format!("skipped {}: invalid TOML, with no literal “{text}”", format_list(paths, "and")))
}
