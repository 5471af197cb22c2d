//! `legacy-file`: a `*.customize.yaml` has values that are not yet migrated, or cannot be read.
//!
//! Current releases of BMad ignore these files.

use std::sync::Arc;

use crate::{
    bmad::{OverrideLayer, SourceFile},
    document::{FileContent, LoadErrorKind, Yaml},
    error::{Hint, SuggestedAction},
    legacy::{choose_migration_layer, has_unmigrated_values, migrate_legacy_file},
    lint::{Diagnostic, Rule, rules::outside_link::diagnose_outside_link},
    project::Project,
};

pub fn check_legacy_file(project: &Project, file: &Arc<SourceFile>) -> Option<Diagnostic> {
    if let FileContent::Unreadable(error) = &file.content
        && error.kind == LoadErrorKind::OutsideLink
    {
        return Some(diagnose_outside_link(file, error.clone()));
    }
    if let Err(error) = Yaml::parse(&file.content) {
        let advice = format!("Fix the file first: {}.", error.message);
        return Some(diagnose_legacy_file(file, &advice).with_span(error.span));
    }
    if has_unmigrated_values(project, file, choose_migration_layer(project, file)) {
        return Some(diagnose_legacy_file(file, ""));
    }
    let skipped_values = migrate_legacy_file(&mut project.clone(), file, OverrideLayer::User, None)
        .inspect_err(|error| log::debug!("cannot migrate {:?}: {error}", file.path))
        .ok()?;
    let invalid = skipped_values.into_iter().find(|skipped| skipped.is_source_error)?;
    Some(diagnose_legacy_file(
        file,
        &format!("Fix line {} first: {}.", invalid.line, invalid.reason),
    ))
}

/// Reports the legacy `file`. `advice` is the prerequisite for its migration, and may be empty.
fn diagnose_legacy_file(file: &Arc<SourceFile>, advice: &str) -> Diagnostic {
    let message = "BMad no longer reads YAML customizations, so this file has no effect";
    Diagnostic::new(
        Rule::LegacyFile,
        file,
        message,
        Hint::from(advice).with_action(SuggestedAction::Migrate),
    )
}
