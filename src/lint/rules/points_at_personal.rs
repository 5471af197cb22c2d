//! `points-at-personal`: a team value refers to a user file, or a team file is a symlink to one.
//!
//! Git does not share the user file, so the reference is broken for teammates.

use std::path::Path;

use crate::{
    bmad::{Layer, OverrideId, OverrideLayer},
    lint::{Checker, Diagnostic, LocatedValue, Rule},
    privacy::filter_user_files,
    project::{Project, is_link_to_user_file},
};

/// Checks the existing file at `path`, to which `value` refers.
pub fn check_referenced_file(
    checker: &Checker,
    value: &LocatedValue,
    path: &Path,
) -> Option<Diagnostic> {
    let project = checker.project;
    // Outside `_bmad/custom/`, an ignored file may be one that every teammate generates.
    if checker.layer != Layer::Team || !path.starts_with(project.override_path()) {
        return None;
    }
    let paths = [path.to_owned()];
    if filter_user_files(project.fs(), project.override_path(), &project.install.root, &paths)
        .is_empty()
    {
        return None;
    }
    let message = format!("{} is a user file, which is not shared", project.display_path(path));
    let help = "Share the file, or move this value to the user layer.";
    Some(checker.create_diagnostic(Rule::PointsAtPersonal, value, message, help))
}

/// Reports each team override that is a symlink to a user file.
pub fn check_team_symlinks(project: &Project) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for name in project.list_file_names() {
        let Some(OverrideId { target, layer: OverrideLayer::Team }) =
            OverrideId::from_file_name(name)
        else {
            continue;
        };
        let file = project.get_file(name);
        if is_link_to_user_file(project.fs(), &project.install.root, &file.path) {
            let message = "this team file is a symlink to a user file, which is not shared";
            let help = "Replace the symlink with a regular file.";
            diagnostics.push(
                Diagnostic::new(Rule::PointsAtPersonal, &file, message, help).with_target(&target),
            );
        }
    }
    diagnostics
}
