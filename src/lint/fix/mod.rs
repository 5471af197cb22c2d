//! Applies the fixes that diagnostics offer, until none remains.

mod batch;
mod layer_fixer;

use std::collections::{BTreeSet, HashMap, HashSet};

use layer_fixer::LayerFixer;

use super::{
    diagnostic::{Diagnostic, DiagnosticId, Fix},
    rule::Rule,
    rules::unreadable::check_pack_records,
    shared_files::check_shared_files,
};
use crate::{
    bmad::{NodeExt, OverrideId, OverrideLayer, Target},
    document::{FileContent, KeyPath, Node},
    error::{Error, Hint},
    fs::display_path,
    privacy::{add_user_ignore_rules, list_exposed_settings},
    project::{ConfigYaml, OperationResult, Project, list_settings},
    text::quote_shell_argument,
};

/// A fix that was not applied, with the reason.
struct RejectedFix {
    id: DiagnosticId,
    error: Error,
}

/// Applies the fixes of the `requested` diagnostics to `project`, and then the fixes of the
/// diagnostics that appear as a result. Skips `ignored_rules`. Adds a note to `result` for each
/// rejected fix.
pub fn apply_fixes(
    project: &mut Project,
    requested: &[DiagnosticId],
    ignored_rules: &[Rule],
    result: &mut OperationResult,
) {
    let requested_ids: HashSet<&DiagnosticId> = requested.iter().collect();
    if requested.iter().any(|id| id.rule == Rule::PersonalFileShared) {
        if let Err(error) = add_user_ignore_rules(project) {
            result.notes.push(error.to_string().into());
        }
        for setting in list_exposed_settings(project) {
            setting.file.update_setting(project, setting.key.name());
        }
    }
    if requested.iter().any(|id| id.rule == Rule::MergeConflict && id.target.is_none()) {
        resolve_shared_file_conflicts(project, &requested_ids, &mut result.notes);
    }
    let outdated_keys: Vec<&KeyPath> =
        requested.iter().filter(|id| id.rule == Rule::ConfigNotRead).map(|id| &id.key).collect();
    let previous_settings =
        if outdated_keys.is_empty() { None } else { Some(list_settings(project)) };

    for RejectedFix { id, error } in
        fix_overrides(project, &requested_ids, ignored_rules, &mut result.notes)
    {
        let target = id.target.as_deref().unwrap_or_default();
        result.notes.push(format!("cannot fix `{}` in {target}: {error}", id.key).into());
    }
    if let Some(previous_settings) = previous_settings {
        update_config_yaml_files(project, &outdated_keys, &previous_settings);
    }
}

/// Removes from `diagnostics` each fix that fails in a dry run, and adds the reason to its help.
pub(super) fn remove_failing_fixes(
    project: &Project,
    diagnostics: &mut [Diagnostic],
    ignored_rules: &[Rule],
) {
    let mut override_fix_ids = Vec::new();
    for diagnostic in diagnostics.iter_mut() {
        match diagnostic.fix {
            // The rule has already verified `UpdateConfigYaml`.
            None | Some(Fix::UpdateConfigYaml) => {}
            Some(Fix::IgnoreUserFiles) => {
                if let Err(error) = add_user_ignore_rules(&mut project.clone()) {
                    remove_fix(diagnostic, error);
                }
            }
            Some(_) => override_fix_ids.push(diagnostic.id()),
        }
    }
    if override_fix_ids.is_empty() {
        return;
    }
    let requested_ids = override_fix_ids.iter().collect();
    let rejected =
        fix_overrides(&mut project.clone(), &requested_ids, ignored_rules, &mut Vec::new());
    let errors: HashMap<DiagnosticId, Error> =
        rejected.into_iter().map(|RejectedFix { id, error }| (id, error)).collect();
    for diagnostic in diagnostics {
        if diagnostic.fix.is_some()
            && let Some(error) = errors.get(&diagnostic.id())
        {
            remove_fix(diagnostic, error.clone());
        }
    }
}

fn remove_fix(diagnostic: &mut Diagnostic, error: Error) {
    log::debug!("the fix for {} fails in {:?}", diagnostic.rule, diagnostic.file.path);
    diagnostic.fix = None;
    diagnostic.help.text += &format!(" This is not fixable automatically, because {error}.");
    diagnostic.cause = Some(error);
}

/// Applies the fixes in `requested_ids` that edit an override file, and returns the rejected fixes.
fn fix_overrides(
    project: &mut Project,
    requested_ids: &HashSet<&DiagnosticId>,
    ignored_rules: &[Rule],
    notes: &mut Vec<Hint>,
) -> Vec<RejectedFix> {
    let targets: BTreeSet<&Target> =
        requested_ids.iter().filter_map(|id| id.target.as_ref()).collect();
    let mut rejected = Vec::new();
    for target in targets {
        // A fix in the team file can reveal diagnostics in the user file, so both fixers record
        // their unrequested diagnostics before either file changes.
        let fixers = OverrideLayer::ALL.map(|layer| {
            LayerFixer::new(project, OverrideId::new(target, layer), requested_ids, ignored_rules)
        });
        for fixer in fixers {
            rejected.extend(fixer.apply_all_fixes(project, notes));
        }
    }
    rejected
}

/// Writes into each `config.yaml` the settings in `outdated_keys`, and the settings that other
/// fixes have changed since `previous_settings`.
fn update_config_yaml_files(
    project: &mut Project,
    outdated_keys: &[&KeyPath],
    previous_settings: &[(KeyPath, Node)],
) {
    for key in outdated_keys {
        for file in ConfigYaml::list_files_for_setting(project, key) {
            file.update_setting(project, key.name());
        }
    }
    // The draft does not propagate changed settings to a `config.yaml` that an operation has
    // edited.
    for setting in list_settings(project) {
        let (key, value) = &setting;
        let Some(layer) = value.layer().as_override() else { continue };
        if previous_settings.contains(&setting) {
            continue;
        }
        for file in ConfigYaml::list_files_for_setting(project, key) {
            if file.accepts_layer(project, layer) {
                file.update_setting(project, key.name());
            }
        }
    }
}

fn resolve_shared_file_conflicts(
    project: &mut Project,
    requested_ids: &HashSet<&DiagnosticId>,
    notes: &mut Vec<Hint>,
) {
    for diagnostic in [check_shared_files(project), check_pack_records(project)].concat() {
        if let Some(Fix::ResolveConflict(text)) = &diagnostic.fix
            && requested_ids.contains(&diagnostic.id())
        {
            let name = display_path(project.override_path(), &diagnostic.file.path);
            project.set_content(&name, FileContent::Bytes(text.clone().into_bytes()));
            notes.push(create_git_add_note(project, &diagnostic));
        }
    }
}

/// Creates the reminder to stage the file of `diagnostic` after its conflict is resolved.
fn create_git_add_note(project: &Project, diagnostic: &Diagnostic) -> Hint {
    let path = quote_shell_argument(&project.display_path(&diagnostic.file.path));
    format!("after the save, mark the conflict as resolved: git add {path}").into()
}
