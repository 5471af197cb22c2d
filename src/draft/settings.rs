//! Propagates a changed setting to each `config.yaml`, and to the facts that repeat a user setting.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;

use super::requirements::Requirements;
use crate::{
    bmad::{FACTS_FIELD, OverrideLayer, Target, format_setting_fact},
    document::{KeyPath, Node},
    edit::{FieldAction, apply_change},
    error::Result,
    privacy::contains_user_setting,
    project::{ConfigYaml, OperationResult, Project, is_same_setting, list_overridden_targets},
    text::{format_short_list, truncate_text},
};

/// Propagates the settings that differ between `before` and `project`, and the settings that the
/// operations with these `requirements` wrote.
pub(super) fn propagate_settings(
    project: &mut Project,
    before: &Project,
    requirements: &[Requirements],
    result: &mut OperationResult,
) -> Result<()> {
    let mut settings = list_changed_settings(before, project);
    // Setting the same value again also rewrites a `config.yaml` that the installer has reverted.
    for field in requirements.iter().filter_map(|each| each.written_field) {
        if field.target.is_config() {
            settings.insert((field.change.key.clone(), field.layer));
        }
    }
    if settings.is_empty() {
        return Ok(());
    }
    if project.get_stack(&Target::Config).files().any(|file| file.parsed().is_err()) {
        log::debug!("not updating config.yaml: a layer of `config` does not parse");
        return Ok(());
    }
    // A restored file has its exact earlier content, which must not be derived again.
    let mut restored_names = HashSet::new();
    if requirements.iter().any(|each| each.restores_files) {
        restored_names
            .extend(project.list_files_changed_since(before).map(|(name, _)| name.to_owned()));
    }
    for (key, layer) in &settings {
        let mut files = ConfigYaml::list_files_for_setting(project, key);
        // A user value is removed with its override, even if the file has become shared.
        files.retain(|file| {
            !restored_names.contains(&file.name())
                && (file.accepts_layer(project, *layer) || contains_user_setting(before, file, key))
        });
        update_config_files(project, before, &files, key, result);
        update_setting_facts(project, before, key)?;
    }
    Ok(())
}

/// Writes the setting `key` to `files`. Adds a note to `result` for each overwritten value that
/// differs from the value of `config` in `before`, because the diff of `config` omits the
/// overwritten value.
fn update_config_files(
    project: &mut Project,
    before: &Project,
    files: &[ConfigYaml],
    key: &KeyPath,
    result: &mut OperationResult,
) {
    let name = key.name();
    let mut paths_by_old_value: IndexMap<String, Vec<String>> = IndexMap::new();
    for file in files {
        let old_value = file.read_settings(project).get(name).cloned();
        file.update_setting(project, name);
        let Some(old_value) = old_value else { continue };
        if file.read_settings(project).get(name) == Some(&old_value) {
            continue;
        }
        let was_in_config = contains_user_setting(before, file, key)
            || file
                .find_expected_value(before, name)
                .is_some_and(|(_, expected)| is_same_setting(&old_value, &expected.to_text()));
        if !was_in_config {
            let path = project.display_path(&project.resolve_path(&file.name()));
            paths_by_old_value.entry(old_value).or_default().push(path);
        }
    }
    for (old_value, paths) in paths_by_old_value {
        let (old_value, paths) = (truncate_text(&old_value), format_short_list(&paths));
        result.notes.push(format!("this replaces `{name}: {old_value}` in {paths}").into());
    }
}

/// Returns each key and layer of `config` whose local value differs between `before` and `after`.
fn list_changed_settings(before: &Project, after: &Project) -> BTreeSet<(KeyPath, OverrideLayer)> {
    let mut settings = BTreeSet::new();
    for layer in OverrideLayer::ALL {
        let name = layer.format_file_name(&Target::Config);
        if !after.list_files_changed_since(before).any(|(changed_name, _)| changed_name == name) {
            continue;
        }
        let (old, new) = (before.get_stack(&Target::Config), after.get_stack(&Target::Config));
        let roots = old.get_local(layer, &[]).into_iter().chain(new.get_local(layer, &[]));
        for (key, _) in roots.flat_map(|root| root.list_leaves(&KeyPath::default())) {
            if old.get_local(layer, &key) != new.get_local(layer, &key) {
                settings.insert((key, layer));
            }
        }
    }
    settings
}

/// Rewrites or removes the user facts that repeat the value of the user setting `key` in `before`.
fn update_setting_facts(project: &mut Project, before: &Project, key: &KeyPath) -> Result<()> {
    let format_fact = |project: &Project| {
        let stack = project.get_stack(&Target::Config);
        stack.get_local(OverrideLayer::User, key).map(|value| format_setting_fact(key, value))
    };
    let Some(old_fact) = format_fact(before) else { return Ok(()) };
    let action = match format_fact(project) {
        Some(new_fact) if new_fact == old_fact => return Ok(()),
        Some(new_fact) => FieldAction::Replace { old: old_fact.clone(), new: new_fact },
        None => FieldAction::Remove(vec![old_fact.clone()]),
    };
    for target in list_overridden_targets(project)? {
        let stack = project.get_stack(&target);
        let Some(facts_key) = stack.schema.find_keys_named(FACTS_FIELD).next() else { continue };
        let facts = stack.get_local(OverrideLayer::User, facts_key).map_or(&[][..], Node::elements);
        if !facts.contains(&old_fact) {
            continue;
        }
        let change = action.clone().for_key(facts_key);
        if let Some(document) = apply_change(&stack, OverrideLayer::User, &change)? {
            project.set_document(&target, OverrideLayer::User, document);
        }
    }
    Ok(())
}
