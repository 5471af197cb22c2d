//! Keeps each module's `config.yaml` equal to the merged central configuration.
//!
//! Many BMad 6 skills read their settings from that file, which no override affects.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Project,
    git_status::query_git_status,
    settings::{get_setting_module, is_same_setting},
    skill_roots::list_directory_or_log,
};
use crate::{
    bmad::{
        BMAD_DIRECTORY, CORE_SETTINGS, Layer, LayerStack, MODULES, NodeExt, OverrideLayer,
        SettingEdit, Target, edit_setting, parse_settings,
    },
    document::{FileContent, KeyPath, Node, ValueType, decode_utf8},
    fs::{FileKind, GitStatus},
};

/// One installed module's `config.yaml`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigYaml {
    pub module: String,
}

impl ConfigYaml {
    pub fn new(module: &str) -> Self {
        Self { module: module.to_owned() }
    }

    /// Returns the existing files, sorted by module. The list is empty for BMad 7, which ignores
    /// `config.yaml`.
    pub fn list_files(project: &Project) -> Vec<Self> {
        if project.install.layout.obsolete_settings().next().is_some() {
            return Vec::new();
        }
        let directory = project.install.root.join(BMAD_DIRECTORY);
        let entries = list_directory_or_log(project.fs(), &directory);
        let modules = entries.into_iter().filter(|(_, kind)| *kind != FileKind::File);
        modules
            .map(|(module, _)| Self { module })
            .filter(|file| project.get_file(&file.name()).exists())
            .collect()
    }

    /// Returns the files that repeat the setting `key`: every module's file for a core setting.
    pub fn list_files_for_setting(project: &Project, key: &KeyPath) -> Vec<Self> {
        let Some(module) = get_setting_module(key) else { return Vec::new() };
        let mut files = Self::list_files(project);
        files.retain(|file| module == "core" || file.module == module);
        files
    }

    /// The file's name for [`Project::get_file`].
    pub fn name(&self) -> String {
        format!("/{}/{}/config.yaml", BMAD_DIRECTORY, self.module)
    }

    /// Returns the file's scalar settings by name, with any unsaved change.
    pub fn read_settings(&self, project: &Project) -> Arc<BTreeMap<String, String>> {
        match project.pending.get(&self.name()) {
            Some(unsaved) => Arc::new(parse_settings(&unsaved.content)),
            None => project.install.load_yaml_settings(project.resolve_path(&self.name())),
        }
    }

    /// Returns the file's git status, or `None` if git cannot be run.
    pub fn get_git_status(&self, project: &Project) -> Option<GitStatus> {
        let path = project.fs().resolve_symlinks(&project.resolve_path(&self.name()));
        let info = query_git_status(project, &[path]).pop()?;
        if let Some(error) = &info.git_error {
            log::debug!("cannot get the git status of {:?}: {error}", self.name());
            return None;
        }
        Some(info.status)
    }

    /// Whether a value of `layer` may be written to this file. A user value must not be shared.
    pub fn accepts_layer(&self, project: &Project, layer: OverrideLayer) -> bool {
        layer != OverrideLayer::User || self.get_git_status(project) == Some(GitStatus::Ignored)
    }

    /// Returns the central setting that this file should have under `name`, with its key. A
    /// module's own setting takes precedence over a core setting.
    pub fn find_expected_value(&self, project: &Project, name: &str) -> Option<(KeyPath, Node)> {
        let config = project.get_stack(&Target::Config);
        let keys =
            [KeyPath::from_iter([MODULES, &self.module, name]), KeyPath::from_iter(["core", name])];
        let find_in_layer = |layer: OverrideLayer| {
            keys.iter()
                .find_map(|key| Some((key.clone(), get_scalar(&config, layer, key)?.clone())))
        };
        let (key, value) = find_in_layer(OverrideLayer::User)?;
        if value.layer() != Layer::User || self.accepts_layer(project, OverrideLayer::User) {
            return Some((key, value));
        }
        find_in_layer(OverrideLayer::Team)
    }

    /// Returns the file's text with the setting `name` updated, or `None` if the update is a no-op
    /// or cannot be applied safely.
    pub fn compute_updated_content(&self, project: &Project, name: &str) -> Option<Vec<u8>> {
        let file = project.get_file(&self.name());
        let text = decode_utf8(&file.content).ok()?;
        let current = self.read_settings(project).get(name).cloned();
        let expected = self.find_expected_value(project, name);
        let edit = match &expected {
            None => SettingEdit::RestorePrevious,
            Some((key, value)) => {
                if current.as_ref().is_some_and(|text| is_same_setting(text, &value.to_text())) {
                    return None;
                }
                let schema = project.install.get_schema(&Target::Config);
                if schema.defaults.get_by_key(key).is_some() {
                    SettingEdit::Set(value)
                } else if current.is_some() || CORE_SETTINGS.contains(&name) {
                    // The installer's TOML has no value to restore when the override is removed.
                    SettingEdit::SetAndKeepPrevious(value)
                } else {
                    // No skill expects a user-defined setting in this file.
                    return None;
                }
            }
        };
        let updated_text = edit_setting(text, name, edit)?;
        if updated_text == text {
            return None;
        }
        let bom = if file.has_bom() { "\u{feff}" } else { "" };
        Some(format!("{bom}{updated_text}").into_bytes())
    }

    /// Updates the setting `name` as an unsaved change to `project`.
    pub fn update_setting(&self, project: &mut Project, name: &str) {
        if let Some(bytes) = self.compute_updated_content(project, name) {
            project.set_content(&self.name(), FileContent::Bytes(bytes));
        }
    }
}

/// Returns the value of `key` in `config`, merged through `layer`, unless it is an array or a
/// table.
fn get_scalar<'a>(config: &'a LayerStack, layer: OverrideLayer, key: &KeyPath) -> Option<&'a Node> {
    config
        .merged_through(layer)
        .get_by_key(key)
        .filter(|value| !matches!(value.value_type(), ValueType::Array | ValueType::Table))
}
