//! Lists user files in git's `info/exclude`, because `git stash` removes an uncommitted
//! `.gitignore` rule.

use std::path::{Path, PathBuf};

use super::{user_files::is_user_override_name, user_settings::list_user_setting_keys};
use crate::{
    bmad::USER_FILE_PATTERN,
    document::FileContent,
    error::Result,
    fs::{GitStatus, IgnoreRules, TEMPORARY_FILE, display_path, is_outside_custom},
    git::update_exclude_file,
    project::{ConfigYaml, Project},
    state::{FileRecord, History, is_backed_up},
};

/// Adds exclude rules before a save of `files`: for the user files among them, for the existing
/// user files that have a backup, and for each ignored `config.yaml` that gets a user setting.
pub fn exclude_user_files(
    project: &Project,
    history: &History,
    files: &[FileRecord],
) -> Result<()> {
    let backups = history.backups().list_backups().unwrap_or_default().backups;
    let existing_names = backups
        .iter()
        .filter(|backup| backup.is_user_file && backup.text.is_some())
        .map(|backup| backup.name.as_str())
        .filter(|name| project.fs().exists(&project.resolve_path(name)));
    let written_names = files
        .iter()
        .filter(|file| file.is_user_file && !file.matches_after(&FileContent::Missing))
        .map(|file| file.name.as_str());
    let mut names: Vec<String> = written_names.chain(existing_names).map(str::to_owned).collect();
    // A `config.yaml` that git does not ignore must stay visible to git.
    let is_ignored = |file: &ConfigYaml| file.get_git_status(project) == Some(GitStatus::Ignored);
    let config_files = classify_config_yaml_files(project, files).with_user_settings;
    names.extend(config_files.into_iter().filter(is_ignored).map(|file| file.name()));
    update_exclude_rules(project, &names, &[])
}

/// Removes the exclude rules that a save of `files` made obsolete: for an attachment that was
/// deleted or is now a team file, and for a `config.yaml` that has no user setting any more.
pub fn remove_stale_excludes(project: &Project, files: &[FileRecord]) -> Result<()> {
    let is_stale = |file: &&FileRecord| {
        let is_deleted = file.matches_after(&FileContent::Missing);
        let is_new_team_file = !file.is_user_file && file.matches_before(&FileContent::Missing);
        is_backed_up(&file.name)
            && !is_user_override_name(&file.name)
            && (is_deleted || is_new_team_file)
    };
    let mut names: Vec<String> =
        files.iter().filter(is_stale).map(|file| file.name.clone()).collect();
    let config_files = classify_config_yaml_files(project, files).without_user_settings;
    names.extend(config_files.iter().map(ConfigYaml::name));
    update_exclude_rules(project, &[], &names)
}

#[derive(Default)]
struct ConfigYamlFiles {
    with_user_settings: Vec<ConfigYaml>,
    without_user_settings: Vec<ConfigYaml>,
}

/// Groups the `config.yaml` files by their content after a save of `files`. Both groups are empty
/// if that save changes no `config.yaml`.
fn classify_config_yaml_files(project: &Project, files: &[FileRecord]) -> ConfigYamlFiles {
    if !files.iter().any(|file| is_outside_custom(&file.name)) {
        return ConfigYamlFiles::default();
    }
    let mut saved_project = project.clone();
    for file in files {
        if let Some(content) = file.find_content_after(&[]) {
            saved_project.set_content(&file.name, content);
        }
    }
    let (without_user_settings, with_user_settings) = ConfigYaml::list_files(&saved_project)
        .into_iter()
        .partition(|file| list_user_setting_keys(&saved_project, file).is_empty());
    ConfigYamlFiles { with_user_settings, without_user_settings }
}

/// Adds the rules for the files in `added_names`, and removes the rules for `removed_names`.
fn update_exclude_rules(
    project: &Project,
    added_names: &[String],
    removed_names: &[String],
) -> Result<()> {
    if added_names.is_empty() && removed_names.is_empty() {
        return Ok(());
    }
    let directory = project.fs().resolve_symlinks(project.override_path());
    let Some(repository) = project.fs().find_repository(&directory) else { return Ok(()) };
    let format_rule = |name: &str| {
        if is_user_override_name(name) {
            let prefix = format_path_rule(&repository, &directory)?;
            return Some(format!("{}/**/{USER_FILE_PATTERN}", prefix.trim_end_matches('/')));
        }
        let path: PathBuf = if is_outside_custom(name) {
            project.fs().resolve_symlinks(&project.resolve_path(name))
        } else {
            directory.join(name)
        };
        format_path_rule(&repository, &path)
    };
    let mut added_rules = Vec::new();
    if !added_names.is_empty() {
        // This rule also covers the temporary file of an attachment.
        added_rules.extend(format_rule(TEMPORARY_FILE));
    }
    added_rules.extend(added_names.iter().filter_map(|name| format_rule(name)));
    let removed_rules: Vec<String> =
        removed_names.iter().filter_map(|name| format_rule(name)).collect();
    update_exclude_file(&repository, &added_rules, &removed_rules)
}

/// Returns the rule that matches only `real_path`, or `None` if `real_path` is outside
/// `repository`.
fn format_path_rule(repository: &Path, real_path: &Path) -> Option<String> {
    if !real_path.starts_with(repository) {
        return None;
    }
    Some(IgnoreRules::format_rule_for_file(&display_path(repository, real_path)))
}
