//! Calls the rules that check the files which BMad's installer owns.

use std::sync::Arc;

use super::{
    diagnostic::Diagnostic,
    load_errors::diagnose_load_error,
    reinstall_hint::build_reinstall_hint,
    rule::Rule,
    rules::{ambiguous_config, copies_differ, edited_defaults, modified_file, unknown_release},
};
use crate::{
    bmad::{SourceFile, Target},
    lint::unsaved_edits::UnsavedEdits,
    patch::Inspector,
    project::{Project, Skill, has_expected_hash, list_overriding_layers},
};

pub(super) fn check_installed_files(project: &Project) -> Vec<Diagnostic> {
    let install = &project.install;
    let config = install.get_schema(&Target::Config);
    let mut diagnostics = Vec::new();
    for file in config.files.iter() {
        diagnostics.extend(check_installed_file_loads(project, file, Some(&Target::Config)));
    }
    diagnostics.extend(ambiguous_config::check_installer_settings(project, &config));
    diagnostics.extend(unknown_release::check_release_known(project));
    for file in &install.modules.invalid_files {
        diagnostics.extend(check_installed_file_loads(project, file, None));
    }
    let inspector = Inspector::new(project);
    let states = inspector.inspect_changed_files();
    diagnostics.extend(super::rules::patch_state::check_patches(&inspector, &states));
    let edits = UnsavedEdits::new(&inspector, &states);

    // Defaults that match the installer's hash do not need to be parsed.
    install.preload_defaults(|skill| install.get_shipped_hash(&skill.target).is_none());
    for skill in install.skills() {
        diagnostics.extend(check_defaults_copies(project, skill, &edits));
    }
    diagnostics.extend(modified_file::check_modified_files(project, &edits));
    diagnostics
}

/// Reports the installed `file` if BMad cannot load it. `target` is `None` for a module's file.
fn check_installed_file_loads(
    project: &Project,
    file: &Arc<SourceFile>,
    target: Option<&Target>,
) -> Option<Diagnostic> {
    let error = project.install.layout.find_load_error(file)?;
    let consequence = format!("BMad cannot load {}", target.map_or("its module", Target::name));
    let mut diagnostic = diagnose_load_error(file, error, &consequence);
    diagnostic.target = target.cloned();
    if diagnostic.rule != Rule::OutsideLink {
        let hint = build_reinstall_hint(project, &diagnostic.help.text);
        diagnostic.help.text = hint.text;
        diagnostic.help.action = diagnostic.help.action.or(hint.action);
    }
    Some(diagnostic)
}

/// Checks the `customize.toml` in each copy of `skill`.
fn check_defaults_copies(
    project: &Project,
    skill: &Skill,
    edits: &UnsavedEdits,
) -> Vec<Diagnostic> {
    let install = &project.install;
    let shipped_hash = install.get_shipped_hash(&skill.target);
    let mut diagnostics = Vec::new();
    // The valid, unmodified copy with which the other copies are compared.
    let mut reference: Option<Arc<SourceFile>> = None;
    // The modified copies in directories that `modified-file` reports as a whole.
    let mut divergent_files = Vec::new();
    for (index, file) in skill.load_all_defaults().enumerate() {
        let is_in_project = file.path.starts_with(&install.root);
        let equals_reference =
            reference.as_ref().is_some_and(|reference| reference.content == file.content);
        if equals_reference || (index > 0 && !is_in_project) {
            continue;
        }
        let expected_hash = if is_in_project { shipped_hash } else { None };
        if let Some(hash) = expected_hash
            && file.content.bytes().is_some_and(|bytes| has_expected_hash(bytes, hash))
        {
            reference = Some(file);
        } else if let Some(diagnostic) =
            check_installed_file_loads(project, &file, Some(&skill.target))
        {
            diagnostics.push(diagnostic);
        } else if edits.is_explained(project, &file.path) {
            log::debug!("a patch or a fork explains {:?}", file.path);
        } else if expected_hash.is_some() || edits.files.iter().any(|edit| edit.path == file.path) {
            if edits.inspector.modifications().is_in_divergent_directory(&file.path) {
                divergent_files.push(file);
            } else {
                diagnostics
                    .push(edited_defaults::diagnose_edited_defaults(project, skill, &file, edits));
            }
        } else if let Some(reference) = &reference {
            diagnostics.extend(copies_differ::compare_defaults(project, skill, reference, &file));
        } else {
            reference = Some(file);
        }
    }
    if let Some(first_divergent) = divergent_files.first()
        && !list_overriding_layers(project, &skill.target).is_empty()
    {
        let reference = reference.as_ref().unwrap_or(first_divergent);
        for file in &divergent_files {
            diagnostics.extend(copies_differ::compare_defaults(project, skill, reference, file));
        }
    }
    diagnostics
}
