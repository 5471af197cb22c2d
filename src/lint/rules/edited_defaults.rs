//! `edited-defaults`: a `customize.toml` does not match the hash in the installer's manifest.
//!
//! The next run of the installer erases the edit, except in a fork.

use std::sync::Arc;

use crate::{
    bmad::SourceFile,
    error::SuggestedAction,
    lint::{
        Diagnostic, Rule, reinstall_hint::build_unsaved_edit_hint, unsaved_edits::UnsavedEdits,
    },
    project::{Project, Skill},
};

/// Reports `file`, which is a modified `customize.toml` of `skill`.
pub(in crate::lint) fn diagnose_edited_defaults(
    project: &Project,
    skill: &Skill,
    file: &Arc<SourceFile>,
    edits: &UnsavedEdits,
) -> Diagnostic {
    let (message, help) = if edits.is_in_fork(&file.path) {
        let message = "a fork is rebuilt from its patches, which lack the edit of this file";
        (message, SuggestedAction::SavePatch(None).into())
    } else {
        let message = "this installed file was edited, and the next update erases the edit";
        (message, build_unsaved_edit_hint(project))
    };
    Diagnostic::new(Rule::EditedDefaults, file, message, help).with_target(&skill.target)
}
