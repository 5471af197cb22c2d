//! Central settings: which skills read each setting, and which value a skill receives.

use std::{
    collections::{BTreeMap, HashSet},
    sync::{Arc, OnceLock},
};

use indexmap::IndexMap;

use super::{
    Project, build_uncached_stack, config_yaml::ConfigYaml, install::Install, skill::Skill,
    skill_files::read_instructions, skill_roots::list_directory_or_log,
};
use crate::{
    bmad::{
        BMAD_DIRECTORY, CORE_SETTINGS, FACTS_FIELD, Layer, LoadMechanism, MODULES, NodeExt, ROSTER,
        SettingSource, Target, list_module_config_paths,
    },
    document::{KeyPath, Node, ValueType},
    fs::{CachedFs, FileKind, map_in_parallel},
};

/// The settings that one skill uses, and the files from which it reads them.
#[derive(Debug)]
pub struct SettingsReader {
    pub skill: Target,
    pub sources: Vec<SettingSource>,
    /// The names of the installer's settings that occur in the skill's text.
    setting_names: HashSet<String>,
    default_facts: OnceLock<Option<DefaultFacts>>,
}

/// The facts field in a skill's defaults.
#[derive(Debug)]
pub struct DefaultFacts {
    pub key: KeyPath,
    pub entries: Vec<Node>,
}

impl SettingsReader {
    /// Searches the text of `skill` for `known_names`. The text is not cached, because caching it
    /// for every skill would use too much memory.
    fn from_skill(fs: &CachedFs, skill: &Skill, known_names: &HashSet<String>) -> Self {
        let instructions = read_instructions(fs, skill.directory(), skill.layout());
        if instructions.load_mechanism == LoadMechanism::Renderer {
            let keys = instructions.list_rendered_settings();
            return Self {
                skill: skill.target.clone(),
                sources: vec![SettingSource::Central(Vec::new())],
                setting_names: keys.iter().map(|key| key.name().to_owned()).collect(),
                default_facts: OnceLock::new(),
            };
        }
        let used_names = known_names.iter().filter(|name| instructions.uses_setting(name));
        Self {
            skill: skill.target.clone(),
            sources: instructions.setting_sources.clone().unwrap_or_default(),
            setting_names: used_names.cloned().collect(),
            default_facts: OnceLock::new(),
        }
    }

    /// Returns the skill's facts field, or `None` if it has none. Only this field is cached,
    /// because the schemas of all skills would use too much memory.
    pub fn load_default_facts(&self, project: &Project) -> Option<&DefaultFacts> {
        let parse_facts = || {
            let stack = build_uncached_stack(project, &self.skill);
            let key = stack.schema.find_keys_named(FACTS_FIELD).next()?.clone();
            let entries = stack.schema.defaults.get_by_key(&key).map_or(&[][..], Node::elements);
            Some(DefaultFacts { key, entries: entries.to_vec() })
        };
        self.default_facts.get_or_init(parse_facts).as_ref()
    }

    pub fn uses_setting(&self, key: &KeyPath) -> bool {
        self.setting_names.contains(key.name())
    }
}

/// Returns a [`SettingsReader`] for every skill of `install`.
pub(super) fn find_settings_readers(install: &Install) -> Vec<SettingsReader> {
    let known_names = collect_installer_setting_names(install);
    let skills: Vec<&Skill> = install.skills().collect();
    map_in_parallel(&skills, |skill| SettingsReader::from_skill(&install.fs, skill, &known_names))
}

/// Returns the names of the settings that the installer wrote. It also reads the YAML files,
/// because a clone may be missing `_bmad/config.user.toml` and the names in it.
fn collect_installer_setting_names(install: &Install) -> HashSet<String> {
    let schema = install.get_schema(&Target::Config);
    let toml_names = schema.fields.keys().map(KeyPath::name).chain(CORE_SETTINGS);
    let mut names: HashSet<String> = toml_names.map(str::to_owned).collect();
    for (module, kind) in list_directory_or_log(&install.fs, &install.root.join(BMAD_DIRECTORY)) {
        if kind == FileKind::File {
            continue;
        }
        for path in list_module_config_paths(&install.root, &module) {
            names.extend(install.load_yaml_settings(path).keys().cloned());
        }
    }
    names
}

/// The value of a setting for one skill.
#[derive(Clone, Debug)]
pub struct Setting {
    pub text: String,
    /// The layer that sets the value, or `None` if a `config.yaml` sets it.
    pub layer: Option<Layer>,
}

/// Returns the module of the setting `key`, where `core` counts as a module. Returns `None` if
/// `key` is not a setting.
pub fn get_setting_module(key: &KeyPath) -> Option<&str> {
    match &key[..] {
        [table, _] if table == "core" => Some(table),
        [table, module, _] if table == MODULES => Some(module),
        _ => None,
    }
}

/// Returns the merged scalar values of `config`, except those in the roster.
pub fn list_settings(project: &Project) -> Vec<(KeyPath, Node)> {
    let config = project.get_stack(&Target::Config);
    let tables = config.merged().members().filter(|(name, _)| *name != ROSTER);
    let leaves = tables.flat_map(|(name, table)| table.list_leaves(&KeyPath::default().join(name)));
    leaves
        .filter(|(_, value)| value.value_type() != ValueType::Array)
        .map(|(key, value)| (key, value.clone()))
        .collect()
}

/// Returns the last segment of each key in [`list_settings`].
pub fn list_setting_names(project: &Project) -> Vec<String> {
    list_settings(project).iter().map(|(key, _)| key.name().to_owned()).collect()
}

/// Returns the settings that a skill loads from `sources`, by name. An earlier source takes
/// precedence.
pub fn load_settings_from(
    project: &Project,
    sources: &[SettingSource],
) -> IndexMap<String, Setting> {
    let central_settings = list_settings(project);
    let mut settings = IndexMap::new();
    for source in sources {
        for (name, text) in load_yaml_settings(project, source) {
            settings.entry(name).or_insert(Setting { text, layer: None });
        }
        for (key, value) in
            central_settings.iter().filter(|(key, _)| source.provides_from_central_config(key))
        {
            let setting = Setting { text: value.to_text().into(), layer: Some(value.layer()) };
            settings.entry(key.name().to_owned()).or_insert(setting);
        }
    }
    settings
}

/// Returns the settings in the YAML files of `source`, by name. The map is empty if `source` is the
/// central configuration.
pub fn load_yaml_settings(project: &Project, source: &SettingSource) -> BTreeMap<String, String> {
    let SettingSource::Yaml { module, reads_user_file } = source else { return BTreeMap::new() };
    let mut settings = Arc::unwrap_or_clone(ConfigYaml::new(module).read_settings(project));
    if *reads_user_file {
        let [_, user_path] = list_module_config_paths(&project.install.root, module);
        settings.extend(Arc::unwrap_or_clone(project.install.load_yaml_settings(user_path)));
    }
    settings
}

/// Whether any module's YAML is missing the setting `key`, or has a value other than `value`. If not,
/// every skill receives `value`.
pub fn has_different_yaml_value(project: &Project, key: &KeyPath, value: &str) -> bool {
    ConfigYaml::list_files_for_setting(project, key).into_iter().any(|file| {
        let source = SettingSource::Yaml { module: file.module, reads_user_file: true };
        load_yaml_settings(project, &source)
            .get(key.name())
            .is_none_or(|yaml_value| !is_same_setting(yaml_value, value))
    })
}

/// Compares two setting values, ignoring a leading `{project-root}/`. The installer writes some
/// directories with that prefix on one run, and without it on another.
pub fn is_same_setting(a: &str, b: &str) -> bool {
    a.trim_start_matches("{project-root}/") == b.trim_start_matches("{project-root}/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn get_setting_module_accepts_only_setting_keys() {
        for (key, expected) in [
            ("core.user_name", Some("core")),
            ("modules.bmm.project_name", Some("bmm")),
            ("modules.bmm", None),
            ("agents.bmad-agent-pm.name", None),
        ] {
            assert_eq!(get_setting_module(&key.split('.').collect()), expected, "{key}");
        }
    }
}
