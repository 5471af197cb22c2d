//! The scope of a setting in `config`.

use indexmap::IndexMap;

use super::{FieldValues, GapFix, GapKind, Recipients, Scope, ScopeGap};
use crate::{
    analysis::setting_facts::find_outdated_fact,
    bmad::{CORE_SETTINGS, FACTS_FIELD, OverrideLayer, SettingSource, Target, format_setting_fact},
    document::{KeyPath, Node},
    edit::FieldAction,
    project::{
        ConfigYaml, Project, SettingsReader, get_setting_module, is_same_setting,
        load_yaml_settings,
    },
};

/// Whether one skill receives the value of a setting.
#[derive(Clone)]
enum ReaderStatus {
    Applied,
    /// The skill reads the setting neither from `config` nor from a `config.yaml`.
    NotRead,
    /// The skill's `config.yaml` has this different value.
    OutdatedYaml(String),
    /// The value is in the user layer, and the skill's `config.yaml` is shared.
    SharedYaml,
    /// Like `SharedYaml`, but the skill has this setting fact for an earlier value.
    OutdatedFact(Node),
}

/// Returns the scope of `field_values`, or `None` if it is not a setting or its readers are unknown.
pub(super) fn compute_setting_scope(project: &Project, field_values: FieldValues) -> Option<Scope> {
    let key = field_values.key;
    get_setting_module(key)?;
    let yaml_files = ConfigYaml::list_files_for_setting(project, key);
    let mut applied_skills = Vec::new();
    let mut outdated_yaml_skills = Vec::new();
    let mut outdated_value = None;
    let mut shared_yaml_readers = Vec::new();
    let mut readers_by_outdated_fact: IndexMap<Node, Vec<&SettingsReader>> = IndexMap::new();
    // Hundreds of skills share a few lists of sources, and classifying one parses its YAML files.
    let mut source_statuses: Vec<(&[SettingSource], ReaderStatus)> = Vec::new();
    for reader in
        project.install.settings_readers().iter().filter(|reader| reader.uses_setting(key))
    {
        let skill = reader.skill.clone();
        let mut status =
            match source_statuses.iter().find(|(sources, _)| *sources == reader.sources) {
                Some((_, status)) => status.clone(),
                None => {
                    let status =
                        classify_sources(project, field_values, &reader.sources, &yaml_files);
                    source_statuses.push((&reader.sources, status.clone()));
                    status
                }
            };
        if matches!(status, ReaderStatus::SharedYaml) {
            status = classify_reader_by_facts(project, field_values, reader);
        }
        match status {
            ReaderStatus::Applied => applied_skills.push(skill),
            ReaderStatus::NotRead => {}
            ReaderStatus::OutdatedYaml(value) => {
                outdated_yaml_skills.push(skill);
                outdated_value.get_or_insert(value);
            }
            ReaderStatus::SharedYaml => shared_yaml_readers.push(reader),
            ReaderStatus::OutdatedFact(fact) => {
                readers_by_outdated_fact.entry(fact).or_default().push(reader)
            }
        }
    }

    let mut gaps = Vec::new();
    if let Some(value) = outdated_value {
        let is_fixable = yaml_files
            .iter()
            .any(|file| file.compute_updated_content(project, key.name()).is_some());
        let fix = is_fixable.then_some(GapFix::UpdateConfigYaml);
        gaps.push(ScopeGap { kind: GapKind::ConfigYaml(outdated_yaml_skills, value), fix });
    }
    if !shared_yaml_readers.is_empty() {
        gaps.push(build_shared_yaml_gap(project, field_values, &shared_yaml_readers, None));
    }
    for (fact, readers) in readers_by_outdated_fact {
        gaps.push(build_shared_yaml_gap(project, field_values, &readers, Some(fact)));
    }
    // Only the text of an override can use a user-defined setting, so its readers are unknown.
    let is_user_defined = field_values.stack.schema.look_up(key).field().is_none();
    if is_user_defined && gaps.is_empty() && applied_skills.is_empty() {
        return None;
    }
    Some(Scope { recipients: Recipients::Readers(applied_skills), stage: None, gaps })
}

/// Determines whether `sources` provide the setting `field_values`, which `yaml_files` repeat.
fn classify_sources(
    project: &Project,
    field_values: FieldValues,
    sources: &[SettingSource],
    yaml_files: &[ConfigYaml],
) -> ReaderStatus {
    let key = field_values.key;
    let Some(YamlSource { file, value: yaml_value }) =
        find_yaml_source(project, key, sources, yaml_files)
    else {
        return if reads_central_config(sources, key) {
            ReaderStatus::Applied
        } else {
            ReaderStatus::NotRead
        };
    };
    let equals_yaml_value = |value: &Node| {
        yaml_value.as_ref().is_some_and(|text| is_same_setting(text, &value.to_text()))
    };
    let value = field_values.values.first();
    if value.is_some_and(equals_yaml_value) {
        return ReaderStatus::Applied;
    }
    if !file.accepts_layer(project, field_values.layer) {
        return ReaderStatus::SharedYaml;
    }
    // A file that has the merged value is up to date, even if a higher layer shadows `field_values`.
    if value.is_none()
        || file
            .find_expected_value(project, key.name())
            .is_some_and(|(_, expected)| equals_yaml_value(&expected))
    {
        return ReaderStatus::Applied;
    }
    ReaderStatus::OutdatedYaml(yaml_value.unwrap_or_default())
}

/// Determines whether a setting fact gives `reader` the user setting `field_values`.
fn classify_reader_by_facts(
    project: &Project,
    field_values: FieldValues,
    reader: &SettingsReader,
) -> ReaderStatus {
    let Some(value) = field_values.values.first() else { return ReaderStatus::SharedYaml };
    let stack;
    let facts =
        if OverrideLayer::ALL.into_iter().any(|layer| project.has_override(&reader.skill, layer)) {
            stack = project.get_stack(&reader.skill);
            stack.get_entries(OverrideLayer::User, FACTS_FIELD)
        } else {
            reader.load_default_facts(project).map_or(&[][..], |facts| &facts.entries)
        };
    if facts.contains(&format_setting_fact(field_values.key, value)) {
        return ReaderStatus::Applied;
    }
    let is_outdated = |fact: &&Node| {
        find_outdated_fact(project, facts, fact)
            .is_some_and(|outdated| outdated.setting_name == field_values.key.name())
    };
    match facts.iter().find(is_outdated) {
        Some(fact) => ReaderStatus::OutdatedFact(fact.clone()),
        None => ReaderStatus::SharedYaml,
    }
}

/// The `config.yaml` from which a skill reads a setting.
struct YamlSource<'a> {
    file: &'a ConfigYaml,
    /// `None` if the setting is missing from the file.
    value: Option<String>,
}

/// Returns the first of `yaml_files` from which `sources` provide the setting `key`.
fn find_yaml_source<'a>(
    project: &Project,
    key: &KeyPath,
    sources: &[SettingSource],
    yaml_files: &'a [ConfigYaml],
) -> Option<YamlSource<'a>> {
    // An install with `--yes` can leave a core setting out of the file.
    let is_required = CORE_SETTINGS.contains(&key.name()) && !reads_central_config(sources, key);
    for source in sources {
        let SettingSource::Yaml { module, .. } = source else { continue };
        let Some(file) = yaml_files.iter().find(|file| file.module == *module) else { continue };
        let value = load_yaml_settings(project, source).remove(key.name());
        if value.is_some() || is_required {
            return Some(YamlSource { file, value });
        }
    }
    None
}

fn reads_central_config(sources: &[SettingSource], key: &KeyPath) -> bool {
    sources.iter().any(|source| source.provides_from_central_config(key))
}

/// Returns the gap for `readers`, whose shared `config.yaml` is missing the user setting `field_values`.
fn build_shared_yaml_gap(
    project: &Project,
    field_values: FieldValues,
    readers: &[&SettingsReader],
    outdated_fact: Option<Node>,
) -> ScopeGap {
    let skills = readers.iter().map(|reader| reader.skill.clone()).collect();
    let fix = build_setting_fact_fix(project, field_values, readers, outdated_fact);
    ScopeGap { kind: GapKind::SharedConfigYaml(skills), fix }
}

/// Returns the fix that adds a setting fact for `field_values` to each of `readers` that has a facts
/// field. The new fact replaces `outdated_fact`, which it would otherwise contradict.
fn build_setting_fact_fix(
    project: &Project,
    field_values: FieldValues,
    readers: &[&SettingsReader],
    outdated_fact: Option<Node>,
) -> Option<GapFix> {
    let fact = format_setting_fact(field_values.key, field_values.values.first()?);
    let facts_key = &readers.iter().find_map(|reader| reader.load_default_facts(project))?.key;
    let targets: Vec<Target> = readers
        .iter()
        .filter(|reader| reader.load_default_facts(project).is_some())
        .map(|reader| reader.skill.clone())
        .collect();
    let action = match outdated_fact {
        Some(old) => FieldAction::Replace { old, new: fact },
        None => FieldAction::Add(vec![fact]),
    };
    let change = action.for_key(facts_key).into();
    Some(GapFix::Edit { targets, layer: OverrideLayer::User, change })
}
