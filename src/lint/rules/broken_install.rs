//! `broken-install`: a script, file or setting that a skill needs is missing from the install.
//!
//! The skill then halts, or runs without its overrides or settings. This is common in a fresh
//! clone, which does not have the files that git ignores.

use indexmap::IndexSet;

use crate::{
    analysis::find_missing_files,
    bmad::{
        BMAD_DIRECTORY, CORE_SETTINGS, Layer, LayerStack, MANIFEST, MODULES, NodeExt, Target,
        group_settings_by_name, join_relative_path,
    },
    document::{KeyPath, Yaml},
    error::SuggestedAction,
    lint::{
        Diagnostic, Rule, reinstall_hint::build_reinstall_hint,
        rules::config_mismatch::includes_config_yaml,
    },
    project::{ConfigYaml, Project},
    text::{format_list, format_short_list},
};

/// Reports each missing file that the target of `stack` needs to load its overrides.
pub fn check_required_files(project: &Project, stack: &LayerStack) -> Vec<Diagnostic> {
    if !stack.schema.is_installed() {
        return Vec::new();
    }
    let (install, target) = (&project.install, stack.target());
    let mut diagnostics = Vec::new();
    for path in find_missing_files(project, stack) {
        let is_from_installer = path.starts_with(install.root.join(BMAD_DIRECTORY))
            || install.get_shipped_hash(target).is_some();
        let help = if is_from_installer {
            build_reinstall_hint(project, "")
        } else {
            "Restore the file.".into()
        };
        let message = format!("{} is missing, and {target} needs it", project.display_path(&path));
        diagnostics.push(Diagnostic::for_path(Rule::BrokenInstall, path, message, help));
    }
    diagnostics
}

/// Reports the settings that a rendered skill needs and that no layer of `config` has, as in a
/// clone without `_bmad/config.user.toml`.
pub fn check_required_settings(project: &Project) -> Option<Diagnostic> {
    let config = project.get_stack(&Target::Config);
    if !config.schema.is_installed() {
        return None;
    }
    let user_answers_file = config.file(Layer::InstallerUser);
    let settings_by_name = group_settings_by_name(config.merged(), project.install.layout);
    // `rendered_settings` reads every skill, so return early unless the user file is missing or a
    // setting exists only in a `config.yaml`.
    let has_yaml_only_setting = ConfigYaml::list_files(project).iter().any(|file| {
        file.read_settings(project).keys().any(|name| !settings_by_name.contains_key(name))
    });
    if user_answers_file.exists() && !has_yaml_only_setting {
        return None;
    }
    let mut missing_keys: Vec<&KeyPath> = Vec::new();
    let mut halted_skills: IndexSet<&Target> = IndexSet::new();
    for (key, readers) in project.install.rendered_settings() {
        let is_found_by_name = key.len() == 1 && settings_by_name.contains_key(key.name());
        let requires_setting =
            |skill: &&Target| !project.install.get_schema(skill).layout.is_templated;
        let skills: Vec<&Target> = readers.iter().filter(requires_setting).collect();
        if !is_found_by_name && config.merged().get_by_key(key).is_none() && !skills.is_empty() {
            missing_keys.push(key);
            halted_skills.extend(skills);
        }
    }
    if missing_keys.is_empty() {
        return None;
    }

    let names = format_list(missing_keys.iter().map(|key| format!("`{key}`")), "or");
    let mut message = format!("`config` has no {names}");
    if !user_answers_file.exists() {
        message +=
            &format!(", because {} is missing", project.display_path(&user_answers_file.path));
    }
    message += &format!(", so BMad cannot run {}", format_short_list(halted_skills));
    let yaml_settings: Option<Vec<_>> =
        missing_keys.iter().map(|key| find_yaml_setting(project, key.name())).collect();
    let help = match yaml_settings {
        Some(settings) => SuggestedAction::SetSettings { is_user_layer: true, settings }.into(),
        None => build_reinstall_hint(project, ""),
    };
    Some(Diagnostic::new(Rule::BrokenInstall, user_answers_file, message, help))
}

/// Returns the dotted key in `config` and the value of the setting `name`, from a `config.yaml`.
fn find_yaml_setting(project: &Project, name: &str) -> Option<(String, String)> {
    let core_settings = ConfigYaml::new("core").read_settings(project);
    ConfigYaml::list_files(project).into_iter().find_map(|file| {
        let value = file.read_settings(project).get(name)?.clone();
        if core_settings.contains_key(name) || CORE_SETTINGS.contains(&name) {
            Some((format!("core.{name}"), value))
        } else {
            Some((KeyPath::from_iter([MODULES, &file.module, name]).to_string(), value))
        }
    })
}

/// Reports each installed module whose `config.yaml` is missing or invalid, if a skill reads it.
pub fn check_config_yaml_files(project: &Project) -> Vec<Diagnostic> {
    let install = &project.install;
    let Ok(manifest) = Yaml::parse(&install.fs.read(&join_relative_path(&install.root, MANIFEST)))
    else {
        log::debug!("skipped the check of config.yaml files, because {MANIFEST:?} is invalid");
        return Vec::new();
    };
    let modules = manifest.get("modules").map_or(&[][..], Yaml::elements);
    modules
        .iter()
        .filter_map(|module| module.get_text("name"))
        .filter(|name| !name.contains(['/', '\\', '.']))
        .filter_map(|name| check_config_yaml(project, &ConfigYaml::new(name)))
        .collect()
}

fn check_config_yaml(project: &Project, yaml: &ConfigYaml) -> Option<Diagnostic> {
    let file = project.get_file(&yaml.name());
    let problem = match Yaml::parse(&file.content) {
        Ok(_) if file.exists() => return None,
        Ok(_) => "is missing".to_owned(),
        Err(error) => format!("cannot be read ({})", error.message),
    };
    let readers = project.install.settings_readers().iter();
    let skills: Vec<&Target> = readers
        .filter(|reader| includes_config_yaml(&reader.sources, yaml))
        .map(|reader| &reader.skill)
        .collect();
    if skills.is_empty() {
        return None;
    }
    let path = project.display_path(&file.path);
    let message =
        format!("{path} {problem}, so {} cannot load any settings", format_short_list(skills));
    Some(Diagnostic::new(Rule::BrokenInstall, &file, message, build_reinstall_hint(project, "")))
}
