//! `config-mismatch`: a `config.yaml` and the installer's TOML disagree on a setting that no
//! override sets.
//!
//! Skills then get different values, depending on the file that they read. There is no fix, because
//! either value may be the intended one.

use indexmap::IndexMap;

use crate::{
    bmad::{Layer, NodeExt, SettingSource, Target},
    document::{KeyPath, Yaml},
    error::{Hint, SuggestedAction},
    fs::GitStatus,
    lint::{Diagnostic, Rule},
    project::{ConfigYaml, Project, is_same_setting},
    text::{format_list, truncate_text},
};

#[derive(PartialEq, Eq, Hash)]
struct Mismatch {
    key: KeyPath,
    yaml_value: String,
}

/// Reports each setting whose value in a `config.yaml` differs from the installer's TOML.
pub fn check_settings_match(project: &Project) -> Vec<Diagnostic> {
    let config = project.get_stack(&Target::Config);
    let mut files_by_mismatch: IndexMap<Mismatch, Vec<ConfigYaml>> = IndexMap::new();
    for file in ConfigYaml::list_files(project) {
        for (name, actual) in file.read_settings(project).iter() {
            let Some((key, expected)) = file.find_expected_value(project, name) else { continue };
            let is_overridden =
                config.merged().get_by_key(&key).is_some_and(|value| value.layer().is_override());
            if is_overridden || is_same_setting(actual, &expected.to_text()) {
                continue;
            }
            // An untracked file may contain a user value, which a team-only check must not print.
            if project.install.options.is_team_only
                && file.get_git_status(project) != Some(GitStatus::Tracked)
            {
                continue;
            }
            let mismatch = Mismatch { key, yaml_value: actual.clone() };
            files_by_mismatch.entry(mismatch).or_default().push(file.clone());
        }
    }
    files_by_mismatch
        .iter()
        .filter_map(|(mismatch, files)| diagnose_mismatch(project, mismatch, files))
        .collect()
}

/// Returns whether `file` is one of the `sources` from which a skill loads its settings.
pub fn includes_config_yaml(sources: &[SettingSource], file: &ConfigYaml) -> bool {
    sources.iter().any(
        |source| matches!(source, SettingSource::Yaml { module, .. } if *module == file.module),
    )
}

/// Reports `mismatch` in the first of `files`, which all have the same value.
fn diagnose_mismatch(
    project: &Project,
    mismatch: &Mismatch,
    files: &[ConfigYaml],
) -> Option<Diagnostic> {
    let Mismatch { key, yaml_value } = mismatch;
    let config = project.get_stack(&Target::Config);
    let toml_value = config.schema.defaults.get_by_key(key)?;
    let mut yaml_readers = Vec::new();
    let mut toml_readers = Vec::new();
    for reader in
        project.install.settings_readers().iter().filter(|reader| reader.uses_setting(key))
    {
        if files.iter().any(|file| includes_config_yaml(&reader.sources, file)) {
            yaml_readers.push(&reader.skill);
        } else if reader.sources.iter().any(|source| source.provides_from_central_config(key)) {
            toml_readers.push(&reader.skill);
        }
    }
    let yaml_paths =
        files.iter().map(|file| project.display_path(&project.resolve_path(&file.name())));
    let message = format!(
        "`{key}` is \"{}\" in {} (read by {}), but {} in {} (read by {})",
        truncate_text(yaml_value),
        format_list(yaml_paths, "and"),
        format_skill_names(yaml_readers),
        truncate_text(&toml_value.to_string()),
        project.display_path(&config.file(toml_value.layer()).path),
        format_skill_names(toml_readers),
    );
    // In a tracked file, the value of a per-user setting probably belongs to a teammate.
    let is_user_layer = toml_value.layer() == Layer::InstallerUser;
    let suggested_value =
        if is_user_layer && files[0].get_git_status(project) == Some(GitStatus::Tracked) {
            toml_value.to_text().into_owned()
        } else {
            yaml_value.clone()
        };
    let settings = vec![(key.to_string(), suggested_value)];
    let help = Hint::from("Put the intended value in an override, which the installer keeps.")
        .with_action(SuggestedAction::SetSettings { is_user_layer, settings });
    let file = project.get_file(&files[0].name());
    let span = Yaml::parse(&file.content).ok()?.get(key.name())?.span.clone();
    Some(Diagnostic::new(Rule::ConfigMismatch, &file, message, help).with_span(span))
}

fn format_skill_names(skills: Vec<&Target>) -> String {
    if skills.is_empty() { "no skill".to_owned() } else { format_list(skills, "and") }
}
