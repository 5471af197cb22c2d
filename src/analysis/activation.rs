//! The values that an agent or workflow receives, in the order in which its text uses them.
//!
//! These types are serialized as the JSON output of the `preview` command.

use std::path::PathBuf;

use serde::Serialize;

use super::{
    AnalysisError,
    loading::{find_halt_reason, find_not_loaded_reason},
    placeholders::{Placeholders, get_placeholders},
    references::resolve_reference,
    scope::{Scope, aggregate::compute_override_scopes, is_field_unused},
    tokens::{TokenCounts, count_tokens},
};
use crate::{
    bmad::{
        FieldSchema, ItemSchema, Layer, LayerStack, NodeExt, OverrideLayer, PROJECT_ROOT,
        PathReference, SkillText, Stage, Target, expand_placeholders, look_up_settings,
        parse_path_reference,
    },
    document::{KeyPath, Node, ValueType},
    error::Result,
    fs::GlobMode,
    project::{Project, Skill},
};

#[derive(Debug, Serialize)]
pub struct Activation {
    pub target: Target,
    pub sections: Vec<Section>,
    pub tokens: TokenCounts,
    /// The scopes of the override values that have a gap or no recipients.
    #[serde(skip)]
    pub scopes: Vec<Scope>,
}

#[derive(Debug, Serialize)]
pub struct Section {
    pub stage: Stage,
    pub title: &'static str,
    pub fields: Vec<ActivationField>,
}

#[derive(Debug, Serialize)]
pub struct ActivationField {
    pub key: KeyPath,
    pub is_list: bool,
    pub values: Vec<ActivationValue>,
}

#[derive(Debug, Serialize)]
pub struct ActivationValue {
    /// The value with its placeholders expanded, or the code of an item.
    pub text: String,
    /// `None` for a setting from a `config.yaml`.
    pub layer: Option<Layer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<ActivationItem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<ReferencedFiles>,
}

#[derive(Debug, Serialize)]
pub struct ActivationItem {
    #[serde(rename = "is_off")]
    pub is_disabled: bool,
    pub fields: Vec<ActivationField>,
}

/// The result of resolving a path or a glob.
#[derive(Debug, Serialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum ReferencedFiles {
    Found {
        matches: Vec<FoundFile>,
        is_glob: bool,
        is_partial: bool,
    },
    /// The path has a placeholder that is resolved only when the skill runs.
    KnownAtRunTime,
    /// The path was not resolved, because the glob mode skips globs.
    NotLookedUp,
}

#[derive(Debug, Serialize)]
pub struct FoundFile {
    pub path: String,
    pub bytes: u64,
}

/// Builds the activation of `stack`, merged through `top_layer`. Fails if BMad's renderer would
/// halt, because the model then receives no instructions.
pub fn build_activation(
    project: &Project,
    stack: &LayerStack,
    top_layer: OverrideLayer,
    glob_mode: GlobMode,
) -> Result<Activation> {
    let target = stack.target().clone();
    if let Some(reason) = find_halt_reason(project, stack, top_layer.into()) {
        return Err(AnalysisError::RendererHalts { target, reason }.into());
    }
    let scopes = compute_override_scopes(project, stack, top_layer);
    let loads_overrides = find_not_loaded_reason(project, &target).is_none();
    let layer = if loads_overrides { top_layer.into() } else { Layer::Default };
    let placeholders = get_placeholders(project, stack);
    let sections =
        ActivationBuilder { project, stack, layer, glob_mode, placeholders }.build_sections();
    let tokens = count_tokens(project, stack, [Layer::Default, layer], glob_mode);
    Ok(Activation { target, sections, tokens, scopes })
}

/// Returns the title of the section for `stage`, which follows `earlier_stages`.
fn get_section_title(stack: &LayerStack, stage: Stage, earlier_stages: &[Stage]) -> &'static str {
    match stage {
        Stage::PrependSteps => "Steps before activation",
        Stage::Persona => "Persona",
        Stage::Facts => "Persistent facts",
        Stage::Settings if stack.schema.is_rendered => {
            "Settings, as rendered into the skill's text"
        }
        Stage::Settings => "Settings",
        Stage::Greeting => "Greeting",
        Stage::AppendSteps if earlier_stages.contains(&Stage::Greeting) => {
            "Steps after the greeting"
        }
        Stage::AppendSteps => "Further steps",
        Stage::Work if stack.schema.is_config() => "Settings and roster",
        Stage::Work => "Main steps",
        Stage::Menu => "Menu",
        Stage::Completion => "On completion",
    }
}

struct ActivationBuilder<'a> {
    project: &'a Project,
    stack: &'a LayerStack,
    /// The highest layer that is merged.
    layer: Layer,
    glob_mode: GlobMode,
    placeholders: Placeholders<'a>,
}

impl ActivationBuilder<'_> {
    /// Builds a section for the greeting, and for each other stage that has a field.
    fn build_sections(&self) -> Vec<Section> {
        let schema = &self.stack.schema;
        let instructions = self.project.install.get_skill(self.stack.target()).map(Skill::text);
        let stages = match instructions {
            Some(instructions) => instructions.list_stages(),
            None if schema.is_config() => vec![Stage::Work],
            None => SkillText::default().list_stages(),
        };
        let mut values = self.stack.merged_through(self.layer).list_leaves(&KeyPath::default());
        values.retain(|(key, _)| self.is_passed_to_model(key));

        let mut sections = Vec::new();
        for (index, &stage) in stages.iter().enumerate() {
            let fields: Vec<ActivationField> = match (stage, instructions) {
                (Stage::Settings, Some(instructions)) if schema.is_rendered => {
                    self.build_rendered_settings(instructions)
                }
                (Stage::Settings, Some(instructions)) => self.build_loaded_settings(instructions),
                _ => values
                    .iter()
                    .filter(|(key, _)| schema.is_config() || Stage::for_key(key) == stage)
                    .map(|(key, value)| self.build_field(key, value, schema.look_up(key).field()))
                    .collect(),
            };
            if !fields.is_empty() || stage == Stage::Greeting {
                let title = get_section_title(self.stack, stage, &stages[..index]);
                sections.push(Section { stage, title, fields });
            }
        }
        sections
    }

    /// Whether the model receives the value of `key`.
    fn is_passed_to_model(&self, key: &KeyPath) -> bool {
        let schema = &self.stack.schema;
        let is_used = match schema.look_up(key).field() {
            Some(field) => !field.is_for_roster && !is_field_unused(self.project, self.stack, key),
            None => !schema.is_rendered && !schema.is_obsolete(key),
        };
        is_used && self.stack.find_excluding_review_mode(self.layer, key).is_none()
    }

    fn build_field(
        &self,
        key: &KeyPath,
        value: &Node,
        schema: Option<&FieldSchema>,
    ) -> ActivationField {
        let values = match value.value_type() {
            ValueType::Array => {
                value.elements().iter().map(|entry| self.build_value(entry, schema)).collect()
            }
            ValueType::String if value.to_text().is_empty() => Vec::new(),
            _ => vec![self.build_value(value, schema)],
        };
        ActivationField {
            key: key.clone(),
            is_list: value.value_type() == ValueType::Array,
            values,
        }
    }

    /// Converts `value`, which is a scalar or an array entry of the field that has `schema`.
    fn build_value(&self, value: &Node, schema: Option<&FieldSchema>) -> ActivationValue {
        let layer = Some(value.layer());
        if value.value_type() == ValueType::Table {
            let text = value.code().unwrap_or("entry").to_owned();
            let item = self.build_item(value, schema.and_then(|field| field.item_schema.as_ref()));
            return ActivationValue { text, layer, item: Some(item), files: None };
        }
        let text = value.to_text();
        let files =
            parse_path_reference(&text, schema).map(|reference| self.resolve_files(reference));
        ActivationValue { text: self.expand_text(&text), layer, item: None, files }
    }

    fn build_item(&self, item: &Node, schema: Option<&ItemSchema>) -> ActivationItem {
        if schema.is_some_and(|schema| schema.is_disabled(item)) {
            return ActivationItem { is_disabled: true, fields: Vec::new() };
        }
        let mut fields = Vec::new();
        for (name, value) in item.members() {
            let field_schema = schema.and_then(|schema| schema.get_field(name));
            let is_identifier = name == "code" || name == "id";
            // The renderer drops the fields that are not in the item schema.
            let is_dropped = self.stack.schema.is_rendered && field_schema.is_none();
            if !is_identifier && !is_dropped {
                fields.push(self.build_field(&KeyPath::default().join(name), value, field_schema));
            }
        }
        ActivationItem { is_disabled: false, fields }
    }

    /// Expands all placeholders in `text`. The text of a rendered skill is returned unchanged: its
    /// model receives `{project-root}` literally, and its `{skill-root}` differs after each change.
    fn expand_text(&self, text: &str) -> String {
        if self.stack.schema.is_rendered || !text.contains('{') {
            return text.to_owned();
        }
        let install = &self.project.install;
        expand_placeholders(&self.placeholders.expand_text(text), |name| match name {
            "project-root" => Some(install.root.display().to_string()),
            "skill-root" => {
                Some(install.get_skill(self.stack.target())?.directory().display().to_string())
            }
            _ => None,
        })
    }

    fn resolve_files(&self, reference: PathReference) -> ReferencedFiles {
        let to_found_file = |(path, size): &(PathBuf, u64)| FoundFile {
            path: self.project.display_path(path),
            bytes: *size,
        };
        match resolve_reference(self.project, self.stack, reference, self.glob_mode) {
            Some(matches) => ReferencedFiles::Found {
                matches: matches.files.iter().map(to_found_file).collect(),
                is_glob: matches.is_glob,
                is_partial: matches.is_incomplete,
            },
            None if self.glob_mode == GlobMode::Skip => ReferencedFiles::NotLookedUp,
            None => ReferencedFiles::KnownAtRunTime,
        }
    }

    /// Returns the settings that the renderer substitutes into `instructions`.
    fn build_rendered_settings(&self, instructions: &SkillText) -> Vec<ActivationField> {
        let install = &self.project.install;
        let config = self.project.get_stack(&Target::Config);
        let root = install.root.display().to_string();
        let Ok(settings) =
            look_up_settings(instructions, config.merged_through(self.layer), install.layout)
        else {
            log::debug!(
                "omitting the settings of {}, because a lookup failed",
                self.stack.target()
            );
            return Vec::new();
        };
        let to_field = |(key, value): (KeyPath, &Node)| {
            let text = value.to_text().replace(PROJECT_ROOT, &root);
            build_setting_field(key.name(), text, Some(value.layer()))
        };
        settings.into_iter().map(to_field).collect()
    }

    /// Returns the settings that the skill loads at run time, and that `instructions` mention.
    fn build_loaded_settings(&self, instructions: &SkillText) -> Vec<ActivationField> {
        let Some(settings) = self.placeholders.settings() else { return Vec::new() };
        settings
            .iter()
            .filter(|(name, _)| instructions.contains_word(name))
            .map(|(name, setting)| {
                build_setting_field(name, self.expand_text(&setting.text), setting.layer)
            })
            .collect()
    }
}

fn build_setting_field(name: &str, text: String, layer: Option<Layer>) -> ActivationField {
    let value = ActivationValue { text, layer, item: None, files: None };
    ActivationField { key: KeyPath::default().join(name), is_list: false, values: vec![value] }
}
