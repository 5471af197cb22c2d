//! Finds user settings in the modules' `config.yaml` files.
//!
//! A save copies a user setting only to a `config.yaml` that git ignores. The file becomes shared
//! if the ignore rule is removed later, or if the file is added to git.

use crate::{
    bmad::{Layer, NodeExt, OverrideLayer, SettingEdit, Target, edit_setting},
    document::KeyPath,
    fs::GitStatus,
    project::{ConfigYaml, Project, is_same_setting},
};

/// A user setting in a `config.yaml` that git does not ignore.
#[derive(Debug)]
pub struct ExposedSetting {
    pub file: ConfigYaml,
    /// The setting's key in `config`.
    pub key: KeyPath,
}

/// Returns each value that only the user layer supplies, and that is in a `config.yaml` which git
/// does not ignore. [`ConfigYaml::update_setting`] removes it.
pub fn list_exposed_settings(project: &Project) -> Vec<ExposedSetting> {
    let mut settings = Vec::new();
    if !project.has_override(&Target::Config, OverrideLayer::User) {
        return settings;
    }
    for file in ConfigYaml::list_files(project) {
        let keys = list_user_setting_keys(project, &file);
        let path = project.fs().resolve_symlinks(&project.resolve_path(&file.name()));
        if !keys.is_empty()
            && project.fs().find_repository(&path).is_some()
            && file.get_git_status(project).is_some_and(|status| status != GitStatus::Ignored)
        {
            settings.extend(keys.into_iter().map(|key| ExposedSetting { file: file.clone(), key }));
        }
    }
    settings
}

/// Returns the key of each setting in `file` whose value only the user layer supplies.
pub(super) fn list_user_setting_keys(project: &Project, file: &ConfigYaml) -> Vec<KeyPath> {
    let config = project.get_stack(&Target::Config);
    let Some(user_root) = config.get_local(OverrideLayer::User, &[]) else { return Vec::new() };
    let keys = user_root.list_leaves(&KeyPath::default()).into_iter().map(|(key, _)| key);
    keys.filter(|key| ConfigYaml::list_files_for_setting(project, key).contains(file))
        .filter(|key| contains_user_setting(project, file, key))
        .collect()
}

/// Returns whether `file` has the user layer's value for `key`, and no lower layer supplies it.
pub fn contains_user_setting(project: &Project, file: &ConfigYaml, key: &KeyPath) -> bool {
    let config = project.get_stack(&Target::Config);
    let settings = file.read_settings(project);
    let (Some(yaml_value), Some(value)) =
        (settings.get(key.name()), config.merged().get_by_key(key))
    else {
        return false;
    };
    if value.layer() != Layer::User || !is_same_setting(yaml_value, &value.to_text()) {
        return false;
    }
    match config.merged_through(OverrideLayer::Team).get_by_key(key) {
        Some(inherited) => !is_same_setting(yaml_value, &inherited.to_text()),
        // The value is an installer answer that exists only in this file, unless a save replaced
        // it and kept the previous value in a comment.
        None => {
            let source_file = project.get_file(&file.name());
            let text = source_file.text();
            edit_setting(&text, key.name(), SettingEdit::RestorePrevious)
                .is_some_and(|restored_text| restored_text != text)
        }
    }
}
