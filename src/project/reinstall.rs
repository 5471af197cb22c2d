//! Infers the options with which BMad's installer restores an install.

use indexmap::IndexSet;

use super::{install::Install, skill_roots::list_directory_or_log};
use crate::{
    bmad::{
        BMAD_DIRECTORY, CLAUDE_CODE, CLINE, Layer, MODULES, NodeExt, OverrideLayer, RestoreOptions,
        SettingEdit, Target, edit_setting, list_module_config_paths, parse_settings,
    },
    document::{FileContent, KeyPath, Yaml},
};

/// Each coding tool's directory in a project, and its id for the installer's `--tools`.
const TOOL_IDS: [(&str, &str); 12] = [
    (CLAUDE_CODE, DEFAULT_TOOL),
    (".agents", "cursor"),
    (".cursor", "cursor"),
    (".codex", "codex"),
    (".windsurf", "windsurf"),
    (CLINE, "cline"),
    (".agent", "antigravity"),
    (".factory", "droid"),
    (".junie", "junie"),
    (".kiro", "kiro"),
    (".qwen", "qwen"),
    (".trae", "trae"),
];
const DEFAULT_TOOL: &str = "claude-code";

/// Returns the options that the installer needs because it cannot read them from `install`.
pub(super) fn infer_restore_options(install: &Install) -> RestoreOptions {
    let manifest = install.read_manifest();
    let has_manifest = manifest.get("installation").is_some();
    let has_tools = manifest.get("ides").is_some_and(|tools| !tools.elements().is_empty());
    let mut options = RestoreOptions::default();
    // The installer reads the coding tools and modules from the manifest, unless the manifest is
    // missing or lists no tool.
    if !has_manifest || (!has_tools && !install.has_skills()) {
        options.tools = infer_tool_ids(install);
        options.modules = list_installed_modules(install);
        options.is_update = !options.modules.is_empty();
    }
    let user_config = install.root.join(BMAD_DIRECTORY).join("config.user.toml");
    if !options.tools.is_empty() || !install.fs.exists(&user_config) {
        options.settings = read_installer_answers(install);
    }
    options
}

/// Returns the ids of the coding tools that have a directory in the project, or `DEFAULT_TOOL`.
fn infer_tool_ids(install: &Install) -> Vec<&'static str> {
    let ids: IndexSet<&str> = TOOL_IDS
        .iter()
        .filter(|(directory, _)| install.fs.is_directory(&install.root.join(directory)))
        .map(|(_, id)| *id)
        .collect();
    if ids.is_empty() { vec![DEFAULT_TOOL] } else { ids.into_iter().collect() }
}

/// Returns the names of the directories in `_bmad/` that have a `config.yaml`.
fn list_installed_modules(install: &Install) -> Vec<String> {
    let is_module = |name: &String| {
        let [config_path, _] = list_module_config_paths(&install.root, name);
        name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !name.contains(',')
            && install.fs.is_file(&config_path)
    };
    let entries = list_directory_or_log(&install.fs, &install.root.join(BMAD_DIRECTORY));
    entries.into_iter().map(|(name, _)| name).filter(is_module).collect()
}

/// Returns `module.name=value` for each setting in a `config.yaml`, without the `core` settings
/// that every module repeats.
fn read_installer_answers(install: &Install) -> Vec<String> {
    let core_config = read_module_config(install, "core");
    let mut answers = Vec::new();
    for module in list_installed_modules(install) {
        for (name, value) in read_module_config(install, &module).pairs() {
            let Some((name, value)) = name.as_scalar().zip(value.as_scalar()) else { continue };
            if (module == "core" || core_config.get(name).is_none())
                && let Some(value) = find_installer_answer(install, &module, name, value)
            {
                answers.push(format!("{module}.{name}={value}"));
            }
        }
    }
    answers
}

/// Reads the `config.yaml` of `module`. The result is empty if the file is missing or invalid.
fn read_module_config(install: &Install, module: &str) -> Yaml {
    let [path, _] = list_module_config_paths(&install.root, module);
    let file = install.load_file(path, Layer::Installer);
    Yaml::parse(&file.content).unwrap_or_else(|error| {
        log::debug!("skipping the invalid file {:?}: {}", file.path, error.message);
        Yaml::default()
    })
}

/// Returns the answer that the installer was given for the setting `name` of `module`.
/// `yaml_value`, from the module's `config.yaml`, is used only if it cannot be the mirrored value
/// of an override.
fn find_installer_answer(
    install: &Install,
    module: &str,
    name: &str,
    yaml_value: &str,
) -> Option<String> {
    let key = match module {
        "core" => KeyPath::from_iter([module, name]),
        _ => KeyPath::from_iter([MODULES, module, name]),
    };
    if let Some(value) = install.get_schema(&Target::Config).defaults.get_by_key(&key) {
        return Some(value.to_text().into_owned());
    }
    let [yaml_path, _] = list_module_config_paths(&install.root, module);
    let yaml_file = install.load_file(yaml_path, Layer::Installer);
    let restored_text = edit_setting(&yaml_file.text(), name, SettingEdit::RestorePrevious)?;
    if restored_text != *yaml_file.text() {
        return parse_settings(&FileContent::Bytes(restored_text.into_bytes())).remove(name);
    }
    let override_directory = install.root.join(BMAD_DIRECTORY).join("custom");
    let is_overridden = OverrideLayer::ALL.into_iter().any(|layer| {
        let path = override_directory.join(layer.format_file_name(&Target::Config));
        let file = install.load_file(path, layer.into());
        file.parsed().is_ok_and(|document| document.root().get_by_key(&key).is_some())
    });
    if is_overridden { None } else { Some(yaml_value.to_owned()) }
}
