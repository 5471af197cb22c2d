//! Converts the sections of a legacy agent to the fields of an override.

use indexmap::IndexMap;

use super::{
    files::{get_agent_stem, get_customization_stem, is_agent_file},
    menu::{convert_menu, report_unused_prompts},
};
use crate::{
    bmad::{
        FACTS_FIELD, LayerStack, METADATA, NodeExt, OverrideLayer, ROSTER, SourceFile, Target,
        find_placeholders,
    },
    document::{KeyPath, Node, Yaml, YamlValue},
    error::SuggestedAction,
    project::{Project, SkippedValue, list_setting_names},
    text::truncate_text,
};

/// The module of an agent whose file does not name one.
const DEFAULT_MODULE: &str = "bmm";

/// The result of converting one legacy file.
#[derive(Default)]
pub(super) struct Conversion {
    pub values_by_target: IndexMap<Target, ConvertedValues>,
    pub skipped: Vec<SkippedValue>,
}

impl From<SkippedValue> for Conversion {
    fn from(skipped: SkippedValue) -> Self {
        Self { skipped: vec![skipped], ..Self::default() }
    }
}

pub(super) type ConvertedValues = IndexMap<KeyPath, ConvertedValue>;

pub(super) struct ConvertedValue {
    pub value: Node,
    /// The byte offset of the value's key in the legacy file, or 0 for an array of strings.
    pub offset: usize,
}

/// Converts `yaml`, which is the content of `file`, to values for `layer`. The values go to
/// `destination`, or else to the agent that replaces the legacy agent.
pub(super) fn convert_file(
    project: &Project,
    file: &SourceFile,
    yaml: &Yaml,
    layer: OverrideLayer,
    destination: Option<&Target>,
) -> Conversion {
    if yaml.is_blank() {
        return Conversion::default();
    }
    let is_full_agent = is_agent_file(&file.path);
    let body = if is_full_agent { yaml.get("agent") } else { Some(yaml) };
    let Some(body) = body.filter(|body| !body.pairs().is_empty()) else {
        let reason = "expected a mapping of agent sections";
        return SkippedValue::from_source_error(file, yaml.span.start, reason).into();
    };
    let (module, agent_name) = identify_agent(file, body);
    let Some(target) =
        destination.cloned().or_else(|| find_agent_target(project, module, agent_name))
    else {
        let reason = format!(
            "no installed agent replaces {module}-{agent_name}, so this file cannot be migrated"
        );
        let hint = SuggestedAction::MigrateToFork(project.display_path(&file.path)).into();
        return SkippedValue { hint, ..SkippedValue::new(file, 0, reason) }.into();
    };
    log::debug!("converting {:?} to overrides of {target}", file.path);
    let mut converter = Converter {
        project,
        stack: project.get_stack(&target),
        layer,
        is_full_agent,
        body,
        file,
        agent_name,
        is_folded: destination.is_none() && METADATA.folded_agents.contains_key(agent_name),
        conversion: Conversion::default(),
    };
    converter.convert_sections(body);
    converter.conversion
}

/// Returns the module and the name of the agent in `file`, whose sections are in `body`.
fn identify_agent<'a>(file: &'a SourceFile, body: &'a Yaml) -> (&'a str, &'a str) {
    if let Some(stem) = get_customization_stem(&file.path) {
        return stem.split_once('-').unwrap_or((DEFAULT_MODULE, stem));
    }
    let module = body.get("metadata").and_then(|metadata| metadata.get_text("module"));
    (module.unwrap_or(DEFAULT_MODULE), get_agent_stem(&file.path).unwrap_or_default())
}

/// Returns the installed agent that replaces the legacy agent `agent_name` of `module`.
fn find_agent_target(project: &Project, module: &str, agent_name: &str) -> Option<Target> {
    let mut names = Vec::new();
    if module == DEFAULT_MODULE {
        let merged_into = METADATA.folded_agents.get(agent_name).cloned();
        names.push(merged_into.unwrap_or_else(|| format!("bmad-agent-{agent_name}")));
    }
    names.push(format!("bmad-{module}-agent-{agent_name}"));
    names.push(format!("{module}-agent-{agent_name}"));
    names.into_iter().map(Target::from).find(|target| project.install.is_target(target))
}

/// The state of the conversion of one file.
pub(super) struct Converter<'a> {
    pub project: &'a Project,
    /// The stack of the destination agent.
    pub stack: LayerStack,
    pub layer: OverrideLayer,
    /// Whether the file is an `*.agent.yaml`, which also contains the values that BMad shipped.
    pub is_full_agent: bool,
    /// The mapping that contains the agent's sections.
    pub body: &'a Yaml,
    file: &'a SourceFile,
    agent_name: &'a str,
    /// Whether BMad merged the legacy agent into the destination, which has its own persona.
    is_folded: bool,
    conversion: Conversion,
}

impl Converter<'_> {
    /// Records that `node` is not migrated.
    pub fn report_skipped(&mut self, node: &Yaml, reason: impl Into<String>) {
        self.conversion.skipped.push(SkippedValue::new(self.file, node.span.start, reason));
    }

    /// Records at `node` that the section `name` does not have the type `expected`.
    pub fn report_wrong_type(&mut self, node: &Yaml, name: &str, expected: &str) {
        let reason = format!("`{name}` must be {expected}");
        self.conversion.skipped.push(SkippedValue::from_source_error(
            self.file,
            node.span.start,
            reason,
        ));
    }

    /// Converts each non-blank section in `mapping`, recursively.
    fn convert_sections(&mut self, mapping: &Yaml) {
        for (key, value) in mapping.pairs().iter().filter(|(_, value)| !value.is_blank()) {
            self.convert_section(key, value);
        }
    }

    fn convert_section(&mut self, key: &Yaml, value: &Yaml) {
        let name = key.as_scalar().unwrap_or_default();
        match name {
            "agent" | "metadata" | "persona" if value.pairs().is_empty() => {
                self.report_wrong_type(key, name, "a mapping")
            }
            "agent" | "metadata" | "persona" => self.convert_sections(value),
            "icon" | "role" | "identity" | "communication_style" | "name" | "title" => {
                self.convert_persona_field(name, key, value);
            }
            "principles" => {
                let principles = match value.as_scalar() {
                    Some(text) => split_bullet_list(text),
                    None => self.parse_string_list(name, key, value),
                };
                self.append_entries("principles", principles);
            }
            "memories" => {
                let memories = self.parse_string_list(name, key, value);
                self.append_entries(FACTS_FIELD, memories);
            }
            "critical_actions" => {
                let steps = self.parse_string_list(name, key, value);
                self.append_activation_steps(steps);
            }
            "hasSidecar" => {
                let fact =
                    format!("file:{{project-root}}/_bmad/_memory/{}-sidecar/**/*", self.agent_name);
                self.append_entries(FACTS_FIELD, vec![fact]);
            }
            "menu" => {
                let items = convert_menu(self, key, value);
                let target = self.stack.target().clone();
                self.insert_value(target, KeyPath::from_iter(["agent", "menu"]), items.into(), key);
            }
            "prompts" => report_unused_prompts(self, key, value),
            // These keys identify the agent, and are not customizations.
            "id" | "module" | "capabilities" => {}
            _ => self.report_skipped(key, format!("`{name}` has no equivalent field")),
        }
    }

    /// Converts the string `value` of the persona field `name`, unless it equals the inherited
    /// value.
    fn convert_persona_field(&mut self, name: &str, key: &Yaml, value: &Yaml) {
        let Some(text) = value.as_scalar().map(str::trim) else {
            self.report_wrong_type(key, name, "a string");
            return;
        };
        let agent = self.stack.target().clone();
        if self.is_folded {
            let reason = format!(
                "`{name}` (\"{}\") would replace the persona of {agent}",
                truncate_text(text)
            );
            self.report_skipped(key, reason);
            return;
        }
        let (target, field_key) = match name {
            "name" | "title" => (Target::Config, KeyPath::from_iter([ROSTER, &agent, name])),
            _ => (agent, KeyPath::from_iter(["agent", name])),
        };
        let stack = self.project.get_stack(&target);
        if stack.get_inherited_root(self.layer).get_by_key(&field_key).and_then(Node::as_str)
            != Some(text)
        {
            self.insert_value(target, field_key, text.into(), key);
        }
    }

    /// Returns the non-empty strings in `list`, the value of the section `name`. Reports any value
    /// of another type.
    fn parse_string_list(&mut self, name: &str, key: &Yaml, list: &Yaml) -> Vec<String> {
        if !matches!(list.data, YamlValue::Sequence(_)) {
            self.report_wrong_type(key, name, "a list");
        }
        let mut strings = Vec::new();
        for entry in list.elements() {
            match entry.as_scalar().map(str::trim) {
                Some("") => {}
                Some(text) => strings.push(text.to_owned()),
                None if entry.is_blank() => {}
                None => self.report_wrong_type(
                    entry,
                    name,
                    "a list of strings; quote an entry that contains a colon",
                ),
            }
        }
        strings
    }

    /// Adds `steps` to the activation steps. BMad loads the settings after the prepended steps, so
    /// a step that uses a setting is appended instead.
    fn append_activation_steps(&mut self, steps: Vec<String>) {
        let setting_names = list_setting_names(self.project);
        let uses_setting = |step: &String| {
            find_placeholders(step)
                .any(|(_, name)| setting_names.iter().any(|setting| setting == name))
        };
        let (appended_steps, prepended_steps) = steps.into_iter().partition(uses_setting);
        self.append_entries("activation_steps_prepend", prepended_steps);
        self.append_entries("activation_steps_append", appended_steps);
    }

    /// Appends `texts` to the converted array `agent.<field_name>`.
    fn append_entries(&mut self, field_name: &str, texts: Vec<String>) {
        let values =
            self.conversion.values_by_target.entry(self.stack.target().clone()).or_default();
        let array = values
            .entry(KeyPath::from_iter(["agent", field_name]))
            .or_insert(ConvertedValue { value: Vec::new().into(), offset: 0 });
        let mut entries = array.value.elements().to_vec();
        entries.extend(texts.iter().map(|text| Node::from(text.as_str())));
        array.value = entries.into();
    }

    /// Sets the converted value of `key` in `target`. `source` is its location in the legacy file.
    fn insert_value(&mut self, target: Target, key: KeyPath, value: Node, source: &Yaml) {
        let values = self.conversion.values_by_target.entry(target).or_default();
        values.insert(key, ConvertedValue { value, offset: source.span.start });
    }
}

/// Splits `text` into one string for each Markdown bullet. Text without bullets is one string.
fn split_bullet_list(text: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if let Some(bullet_text) = line.strip_prefix("- ").or(line.strip_prefix("* ")) {
            entries.push(bullet_text.to_owned());
        } else if let Some(last_entry) = entries.last_mut() {
            last_entry.push(' ');
            last_entry.push_str(line);
        } else {
            entries.push(line.to_owned());
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn split_bullet_list_joins_continuation_lines() {
        for (text, expected) in [
            ("", &[][..]),
            ("one\ntwo", &["one two"]),
            ("- one\n  more\n\n* two", &["one more", "two"]),
        ] {
            assert_eq!(split_bullet_list(text), expected, "{text:?}");
        }
    }
}
