//! Migrates renamed and removed fields, and references to renamed skills, in the override of an
//! installed skill.

use crate::{
    bmad::{SchemaNode, Target},
    error::{Hint, SuggestedAction},
    fs::GlobMode,
    lint::{self, Diagnostic, DiagnosticId, Rule},
    project::{OperationResult, Project, SkippedValue},
};

/// Applies the fix of each diagnostic in `targets` that suggests a migration. Returns the notes of
/// those fixes.
pub(super) fn apply_renames(project: &mut Project, targets: &[Target]) -> Vec<Hint> {
    let renames: Vec<DiagnosticId> = targets
        .iter()
        .flat_map(|target| check_target(project, target))
        .filter(|diagnostic| diagnostic.help.action == Some(SuggestedAction::Migrate))
        .map(|diagnostic| diagnostic.id())
        .collect();
    let mut result = OperationResult::default();
    lint::apply_fixes(project, &renames, &[], &mut result);
    result.notes
}

/// Returns a skipped value for each field that `targets` set and this release no longer has.
pub(super) fn list_removed_field_values(
    project: &Project,
    targets: &[Target],
) -> Vec<SkippedValue> {
    let diagnostics = targets.iter().flat_map(|target| find_removed_fields(project, target));
    diagnostics
        .map(|diagnostic| SkippedValue {
            hint: diagnostic.help.text.into(),
            ..SkippedValue::new(&diagnostic.file, diagnostic.span.start, diagnostic.message)
        })
        .collect()
}

/// Returns the diagnostics for the fields that `target` sets and this release no longer has.
///
/// The result is empty for BMad 6, where an unknown field is harmless and does not imply an upgrade.
pub(super) fn find_removed_fields(project: &Project, target: &Target) -> Vec<Diagnostic> {
    if project.install.layout.cleanup_command.is_none() {
        return Vec::new();
    }
    let schema = project.install.get_schema(target);
    let mut diagnostics = check_target(project, target);
    diagnostics.retain(|diagnostic| {
        matches!(diagnostic.rule, Rule::UnknownField | Rule::HaltsSkill)
            && matches!(schema.look_up(&diagnostic.key), SchemaNode::Unknown)
    });
    diagnostics
}

fn check_target(project: &Project, target: &Target) -> Vec<Diagnostic> {
    lint::check_target(project, &project.get_stack(target), GlobMode::Skip)
}
