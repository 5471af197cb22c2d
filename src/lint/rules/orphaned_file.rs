//! `orphaned-file`: a file in `_bmad/custom/` is named like an override, but no skill reads it.
//!
//! An upgrade renamed or removed the skill, or the file name has a typo. BMad reports neither.

use std::{collections::HashSet, path::PathBuf};

use indexmap::IndexSet;

use crate::{
    bmad::{OverrideId, OverrideLayer, Target},
    document::ValueType,
    error::{Hint, SuggestedAction},
    lint::{Diagnostic, Rule},
    project::{Project, is_probable_override},
    text::find_typo_correction,
};

/// The extensions that a file may have when `.toml` was intended.
const MISTAKEN_EXTENSIONS: [&str; 8] =
    ["toml", "toml.txt", "toml.toml", "tml", "tom", "yaml", "yml", "json"];

/// Returns the names of the files in `_bmad/custom/` that are named like an override, are not
/// empty, and are read by no skill, not even through a symlink.
pub fn find_orphaned_files(project: &Project) -> Vec<&str> {
    let (fs, directory) = (project.fs(), project.override_path());
    let (loaded_names, mut other_names): (Vec<&str>, Vec<&str>) =
        project.list_file_names().into_iter().partition(|name| {
            OverrideId::from_file_name(name).is_some_and(|id| project.install.is_target(&id.target))
        });
    let loaded_paths: HashSet<PathBuf> =
        loaded_names.iter().map(|name| fs.resolve_symlinks(&directory.join(name))).collect();
    other_names.retain(|name| {
        is_named_like_override(project, name)
            && !is_empty_document(project, name)
            && !loaded_paths.contains(&fs.resolve_parent_symlinks(&directory.join(name)))
    });
    other_names
}

/// Returns the skills that have override files but are not installed. Returns an empty set if
/// `project` has no installed skills.
pub fn list_orphans(project: &Project) -> IndexSet<Target> {
    if !project.install.has_skills() {
        return IndexSet::new();
    }
    find_orphaned_files(project)
        .into_iter()
        .filter_map(OverrideId::from_file_name)
        .map(|id| id.target)
        .collect()
}

/// Reports the file `name`, which [`find_orphaned_files`] has returned.
pub fn diagnose_orphaned_file(project: &Project, name: &str) -> Diagnostic {
    let (cause, help) = explain_orphaned_file(project, name);
    let message = format!("no skill reads {name}: {cause}");
    Diagnostic::new(Rule::OrphanedFile, &project.get_file(name), message, help)
}

/// Returns the reason that no skill reads the file `name`, and the help.
fn explain_orphaned_file(project: &Project, name: &str) -> (String, Hint) {
    let install = &project.install;
    let stem = name.split('.').next().unwrap_or_default();
    if let Some(successor) = install.find_successor(stem) {
        return (format!("{stem} was renamed to {successor}"), SuggestedAction::Migrate.into());
    }
    if install.get_new_name(stem).is_some() {
        let action = SuggestedAction::MigrateTo {
            path: project.display_path(&project.override_path().join(name)),
            destinations: install
                .list_replacement_skills(stem)
                .into_iter()
                .map(String::from)
                .collect(),
        };
        return (format!("{stem} was removed"), action.into());
    }
    if install.get_skill(stem).is_some() && !install.is_target(&Target::from_name(stem)) {
        let help = "Customize an agent or a workflow that has one instead.";
        return (format!("{stem} has no `customize.toml`"), help.into());
    }
    if let Some(target) = install.suggest_target(&stem.to_lowercase()) {
        let is_user_file = ["user", "local"].iter().any(|word| name.to_lowercase().contains(word));
        let layer = if is_user_file { OverrideLayer::User } else { OverrideLayer::Team };
        let help = format!(
            "Did you mean {}? If not, install the skill, or remove the file.",
            layer.format_file_name(target)
        );
        return ("the name does not exactly match an installed skill".to_owned(), help.into());
    }
    let help = Hint::from("Remove the file, or install the skill.")
        .with_action(SuggestedAction::ListTargets);
    ("the name does not match an installed skill".to_owned(), help)
}

/// Returns whether the file `name`, which is not the override of an installed target, was probably
/// meant to be an override.
fn is_named_like_override(project: &Project, name: &str) -> bool {
    let install = &project.install;
    let lowercase_name = name.to_lowercase();
    let (stem, extension) = lowercase_name.split_once('.').unwrap_or((&lowercase_name, ""));
    if let Some(id) = OverrideId::from_file_name(name) {
        return is_probable_override(project, &id.target)
            || install.resolve_target(stem).is_ok()
            || find_typo_correction(stem, [Target::Config.name()]).is_some();
    }
    let has_mistaken_extension = match extension.strip_prefix("user.").unwrap_or(extension) {
        "" | "user" => !project.fs().is_directory(&project.override_path().join(name)),
        extension => MISTAKEN_EXTENSIONS.contains(&extension),
    };
    has_mistaken_extension
        && (install.is_target(&Target::from_name(stem)) || install.get_new_name(stem).is_some())
}

/// Returns whether the file `name` is valid TOML without any scalar value.
fn is_empty_document(project: &Project, name: &str) -> bool {
    project.get_file(name).parsed().is_ok_and(|document| {
        document
            .root()
            .descendants()
            .all(|node| matches!(node.value_type(), ValueType::Table | ValueType::Array))
    })
}
