//! `personal-file-shared`: git tracks a user file, or does not ignore it.
//!
//! A commit would apply one user's overrides to the whole team. The fix adds the ignore rule.

use std::sync::Arc;

use crate::{
    bmad::{OverrideId, SourceFile, USER_FILE_PATTERN},
    fs::display_path,
    lint::{Diagnostic, Fix, Rule},
    privacy::{ExposedSetting, GitVisibility, list_exposed_settings},
    project::Project,
    text::quote_shell_argument,
};

/// Reports `file` if its `visibility` shows that it is a user file that git shares or could share.
pub fn check_user_file_not_shared(
    project: &Project,
    file: &Arc<SourceFile>,
    visibility: &GitVisibility,
) -> Option<Diagnostic> {
    match visibility {
        GitVisibility::Tracked(tracked_path) => {
            let path = quote_shell_argument(&project.display_path(tracked_path));
            let message = "git tracks this user file, so it is shared";
            let help = format!("Add it to a `.gitignore`, and run: git rm --cached {path}");
            Some(Diagnostic::new(Rule::PersonalFileShared, file, message, help))
        }
        GitVisibility::NotIgnored(_) if project.install.options.is_team_only => None,
        GitVisibility::NotIgnored(real_path)
            if *real_path != project.fs().resolve_parent_symlinks(&file.path) =>
        {
            let message = format!(
                "git does not ignore {}, to which this user file links",
                project.display_path(real_path)
            );
            Some(Diagnostic::new(
                Rule::PersonalFileShared,
                file,
                message,
                "Add it to a `.gitignore`.",
            ))
        }
        GitVisibility::NotIgnored(_) => {
            let name = display_path(project.override_path(), &file.path);
            let pattern =
                if OverrideId::from_file_name(&name).is_some() { USER_FILE_PATTERN } else { &name };
            let message = "git does not ignore this user file";
            let help = format!("Add `{pattern}` to `_bmad/custom/.gitignore`.");
            Some(
                Diagnostic::new(Rule::PersonalFileShared, file, message, help)
                    .with_fix(Fix::IgnoreUserFiles),
            )
        }
        _ => None,
    }
}

/// Reports each user setting in a `config.yaml` that git does not ignore. The fix removes the
/// value.
pub fn check_exposed_settings(project: &Project) -> Vec<Diagnostic> {
    let create_diagnostic = |setting: ExposedSetting| {
        let file = project.get_file(&setting.file.name());
        let message =
            format!("git does not ignore this file, which has the user value of `{}`", setting.key);
        let help =
            "Remove the value from the file, or untrack the file and add it to a `.gitignore`.";
        Diagnostic::new(Rule::PersonalFileShared, &file, message, help)
            .with_fix(Fix::UpdateConfigYaml)
    };
    list_exposed_settings(project).into_iter().map(create_diagnostic).collect()
}
