//! Resolves the `{name}` placeholders in the values of one target.

use std::cell::OnceCell;

use indexmap::{IndexMap, IndexSet};

use crate::{
    bmad::{
        BUILT_IN_PLACEHOLDERS, CONFIG_RESOLVER, Layer, LayerStack, METADATA, NodeExt, ROSTER,
        SettingSource, SkillText, Target, expand_placeholders,
    },
    document::{KeyPath, Node, ValueType},
    project::{
        Project, Setting, Skill, list_setting_names, load_settings_from, load_yaml_settings,
    },
};

/// The maximum total size of the values that one `expand` call substitutes. Settings may refer to
/// each other, even in a cycle.
const MAX_EXPANSION_BYTES: usize = 64 * 1024;
const MAX_EXPANSION_DEPTH: usize = 3;
const ACTIVATION_STEP_FIELDS: [&str; 2] = ["activation_steps_prepend", "activation_steps_append"];
const CONFIG_FILE_NAMES: [&str; 3] = ["config.yaml", "config.toml", CONFIG_RESOLVER];

/// The placeholders that are available to one target.
pub struct Placeholders<'a> {
    project: &'a Project,
    stack: &'a LayerStack,
    /// `None` unless the target is an installed skill.
    instructions: Option<&'a SkillText>,
    settings: OnceCell<Option<IndexMap<String, Setting>>>,
}

/// Returns the placeholders of the target of `stack`. This reads the skill's text.
pub fn get_placeholders<'a>(project: &'a Project, stack: &'a LayerStack) -> Placeholders<'a> {
    let instructions = project.install.get_skill(stack.target()).map(Skill::text);
    Placeholders { project, stack, instructions, settings: OnceCell::new() }
}

impl<'a> Placeholders<'a> {
    /// Returns the target's skill if its text is loaded and defines the whole workflow. A
    /// deprecated skill forwards its values to another skill.
    pub fn get_inspectable_skill(&self) -> Option<&'a Skill> {
        let skill = self.project.install.get_skill(self.stack.target())?;
        if self.instructions?.entry_point().is_empty() || skill.is_deprecated() {
            return None;
        }
        Some(skill)
    }

    /// Whether `name` is a run-time placeholder that other skills or releases define, but this
    /// target does not.
    pub fn is_undefined_at_runtime(&self, name: &str) -> bool {
        let is_listed_in = |names: &[String]| names.iter().any(|listed| listed == name);
        if !is_listed_in(&METADATA.runtime_placeholders)
            || is_listed_in(&METADATA.universal_placeholders)
        {
            return false;
        }
        let Some(skill) = self.get_inspectable_skill() else { return false };
        // A skill may declare a variable without braces, but a single word also occurs in prose.
        let mention = if name.contains('_') { name.to_owned() } else { format!("{{{name}}}") };
        !skill.contains_word(&mention) && self.get_value(name).is_none()
    }

    /// The settings that the target loads, by name, or `None` if they cannot be determined.
    pub fn settings(&self) -> Option<&IndexMap<String, Setting>> {
        self.settings.get_or_init(|| self.load_settings()).as_ref()
    }

    fn load_settings(&self) -> Option<IndexMap<String, Setting>> {
        if self.stack.schema.is_config() {
            return Some(load_settings_from(self.project, &[SettingSource::Central(Vec::new())]));
        }
        let sources = self.instructions?.setting_sources.as_ref()?;
        // The settings of a module that is not installed are unknown.
        let is_missing_module = |source: &SettingSource| {
            matches!(source, SettingSource::Yaml { .. })
                && load_yaml_settings(self.project, source).is_empty()
        };
        if self.has_step_that_loads_settings() || sources.iter().any(is_missing_module) {
            return None;
        }
        Some(load_settings_from(self.project, sources))
    }

    /// Whether an override adds an activation step that mentions a configuration file.
    fn has_step_that_loads_settings(&self) -> bool {
        ACTIVATION_STEP_FIELDS
            .iter()
            .flat_map(|field| self.stack.get_entries(Layer::User, field))
            .filter(|step| step.layer().is_override())
            .filter_map(Node::as_str)
            .any(|step| CONFIG_FILE_NAMES.iter().any(|file_name| step.contains(file_name)))
    }

    /// Returns `table.field` for each of the skill's fields.
    fn list_field_names(&self) -> Vec<String> {
        if self.stack.schema.is_config() {
            return Vec::new();
        }
        let mut names = Vec::new();
        for (table, fields) in self.stack.merged().members() {
            names.extend(fields.members().map(|(field, _)| format!("{table}.{field}")));
        }
        names
    }

    /// Returns the names that are placeholders in at least one skill.
    pub fn list_known_names(&self) -> Vec<String> {
        let mut names = Vec::from(BUILT_IN_PLACEHOLDERS.map(str::to_owned));
        names.extend(METADATA.runtime_placeholders.iter().cloned());
        names.extend(list_setting_names(self.project));
        names.extend(self.list_field_names());
        names
    }

    /// Returns the names that are placeholders in this target.
    pub fn list_available_names(&self) -> Vec<String> {
        let mut names: IndexSet<String> = self.list_known_names().into_iter().collect();
        names.extend(self.settings().into_iter().flat_map(IndexMap::keys).cloned());
        let is_available = |name: &String| {
            if !METADATA.runtime_placeholders.contains(name) {
                return true;
            }
            match self.instructions {
                Some(_) => self.is_defined_by_skill(name),
                None => METADATA.universal_placeholders.contains(name),
            }
        };
        names.into_iter().filter(|name| is_available(name) && !self.is_unresolved(name)).collect()
    }

    /// Whether `{name}` occurs in the skill's text or defaults, so that the model can resolve it.
    pub fn is_defined_by_skill(&self, name: &str) -> bool {
        let Some(instructions) = self.instructions else { return false };
        let placeholder = format!("{{{name}}}");
        let mut default_values = self.stack.schema.defaults.descendants().filter_map(Node::as_str);
        instructions.contains_word(&placeholder)
            || default_values.any(|text| text.contains(&placeholder))
    }

    /// Whether `name` refers to a setting or a field whose value this target never substitutes.
    pub fn is_unresolved(&self, name: &str) -> bool {
        let Some(settings) = self.settings() else { return false };
        if settings.contains_key(name) {
            return false;
        }
        // The renderer substitutes its own placeholders only in the skill's text, not in values.
        let setting_name = strip_renderer_prefix(name);
        let is_unsubstituted = if self.stack.schema.is_rendered {
            self.is_setting(setting_name) || self.is_field(name)
        } else {
            !settings.contains_key(setting_name) && self.is_setting(setting_name)
        };
        is_unsubstituted && (name.contains('.') || !self.is_defined_by_skill(name))
    }

    fn is_setting(&self, name: &str) -> bool {
        let install = &self.project.install;
        install.get_schema(&Target::Config).find_keys_named(name).any(|key| key[0] != ROSTER)
            || install.layout.obsolete_settings().any(|key| key.name() == name)
    }

    /// Whether `name` is `skill-name`, or the dotted key of one of the target's fields.
    fn is_field(&self, name: &str) -> bool {
        let key: KeyPath = name.split('.').collect();
        name == "skill-name" || self.stack.schema.look_up(&key).field().is_some()
    }

    /// Substitutes settings and the skill's fields in `text`. `{project-root}` and `{skill-root}`
    /// are not substituted.
    pub fn expand_text(&self, text: &str) -> String {
        let mut remaining_bytes = MAX_EXPANSION_BYTES;
        let mut get_value_within_limit = |name: &str| {
            let value = self.get_value(name)?;
            remaining_bytes = remaining_bytes.checked_sub(value.len())?;
            Some(value)
        };
        let mut text = text.to_owned();
        for _ in 0..MAX_EXPANSION_DEPTH {
            if !text.contains('{') {
                break;
            }
            text = expand_placeholders(&text, &mut get_value_within_limit);
        }
        text
    }

    /// Returns the value of the scalar field or the setting `name`. A field takes precedence.
    fn get_value(&self, name: &str) -> Option<String> {
        if self.stack.schema.is_rendered || matches!(name, "project-root" | "skill-root") {
            return None;
        }
        if name == "skill-name" {
            return Some(self.stack.target().to_string());
        }
        let merged = self.stack.merged();
        let key: KeyPath = name.split('.').collect();
        if let Some(value) = merged.get_by_key(&key).or_else(|| merged.get("workflow")?.get(name))
            && !matches!(value.value_type(), ValueType::Array | ValueType::Table)
        {
            return Some(value.to_text().into_owned());
        }
        Some(self.settings()?.get(name)?.text.clone())
    }
}

/// Returns the last segment of `name` if it has the renderer's syntax for a setting, `.key` or
/// `config.key`. Otherwise returns `name`.
fn strip_renderer_prefix(name: &str) -> &str {
    match name.strip_prefix('.').or(name.strip_prefix("config.")) {
        Some(key) => key.rsplit('.').next().unwrap_or(key),
        None => name,
    }
}
