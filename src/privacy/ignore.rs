//! Maintains the rules for user files in `custom/.gitignore`.

use indexmap::IndexSet;

use super::{error::PrivacyError, user_files::is_user_override_name};
use crate::{
    bmad::{Layer, USER_FILE_PATTERN},
    document::{FileContent, decode_utf8},
    error::Result,
    fs::{GITIGNORE, IgnoreRules, TEMPORARY_FILE},
    project::{Project, list_user_pack_files},
};

/// Adds the missing rules for saved and unsaved user files to `custom/.gitignore`, as an unsaved
/// change. No ignore file in a parent directory can negate them, because git uses the closest
/// match.
pub fn add_user_ignore_rules(project: &mut Project) -> Result<()> {
    let file = project.get_file(GITIGNORE);
    if project.fs().read_link(&file.path).is_some() {
        let path = project.display_path(&file.path);
        return Err(PrivacyError::IgnoreFileIsSymlink { path }.into());
    }
    let mut text =
        decode_utf8(&file.content).map_err(|error| file.build_load_error(&error))?.to_owned();
    let missing_rules = list_missing_rules(project, &text);
    if missing_rules.is_empty() {
        return Ok(());
    }
    let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    if !text.is_empty() && !text.ends_with('\n') {
        text += line_ending;
    }
    text.extend(missing_rules.into_iter().map(|rule| rule + line_ending));
    project.set_content(GITIGNORE, FileContent::Bytes(text.into_bytes()));
    Ok(())
}

/// Removes the rule for the deleted user file `name`, so that git does not ignore a later team file
/// with the same name.
pub fn remove_ignore_rule(project: &mut Project, name: &str) {
    let file = project.get_file(GITIGNORE);
    if let Ok(text) = decode_utf8(&file.content)
        && file.exists()
        && !file.has_bom()
        && project.fs().read_link(&file.path).is_none()
    {
        let rule = IgnoreRules::format_rule_for_file(name);
        let new_text: String =
            text.split_inclusive('\n').filter(|line| line.trim_end() != rule).collect();
        project.set_content(GITIGNORE, FileContent::Bytes(new_text.into_bytes()));
    }
}

/// Returns a rule for each user file that `gitignore_text` does not ignore.
fn list_missing_rules(project: &Project, gitignore_text: &str) -> IndexSet<String> {
    let pack_files = list_user_pack_files(project);
    let override_names =
        project.list_file_names().into_iter().filter(|name| is_user_override_name(name));
    let unsaved_names = project
        .list_changed_files()
        .filter(|(_, file)| file.layer == Layer::User && file.exists())
        .map(|(name, _)| name);
    let pack_file_names =
        pack_files.iter().map(String::as_str).filter(|name| project.get_file(name).exists());

    let directory = project.override_path();
    let mut rules = IgnoreRules::new(project.fs()).with_rules(directory, gitignore_text);
    let mut missing_rules = IndexSet::new();
    for name in override_names.chain([TEMPORARY_FILE]).chain(unsaved_names).chain(pack_file_names) {
        if rules.is_ignored(directory, &directory.join(name)) {
            continue;
        }
        if is_user_override_name(name) {
            missing_rules.insert(USER_FILE_PATTERN.to_owned());
        } else {
            missing_rules.insert(IgnoreRules::format_rule_for_file(name));
        }
    }
    missing_rules
}
