//! `lost-file`: saved but uncommitted changes are missing, as after `git clean`.
//!
//! The backups in the state directory can restore them.

use indexmap::IndexSet;

use crate::{
    bmad::OverrideLayer,
    error::{Hint, SuggestedAction},
    history::find_lost_files,
    lint::{Diagnostic, Rule},
    project::Project,
    text::format_list,
};

pub fn check_lost_files(project: &Project) -> Vec<Diagnostic> {
    if project.install.options.is_team_only {
        return Vec::new();
    }

    let create_diagnostic = |message: String, help: Hint| {
        Diagnostic::for_path(Rule::LostFile, project.override_path().to_owned(), message, help)
    };
    let lost = match find_lost_files(project) {
        Ok(lost) => lost,
        Err(error) => {
            let error = error.with_context("cannot check for lost files or an interrupted save");
            return vec![create_diagnostic(error.to_string(), Hint::default()).with_cause(error)];
        }
    };
    let mut diagnostics = Vec::new();
    for layer in [OverrideLayer::User, OverrideLayer::Team] {
        let files = lost.files.iter().filter(|file| file.generation.layer() == layer);
        let names: IndexSet<&str> = files.map(|file| file.name.as_str()).collect();
        if names.is_empty() {
            continue;
        }
        let (subject, action) = match layer {
            OverrideLayer::User => ("saved user changes", SuggestedAction::RestoreUserFiles),
            OverrideLayer::Team => ("uncommitted team changes", SuggestedAction::RestoreTeamFiles),
        };
        let message = format!("{subject} are missing from {}", format_list(names, "and"));
        diagnostics.push(create_diagnostic(message, action.into()));
    }
    for error in lost.errors {
        diagnostics.push(create_diagnostic(error.to_string(), Hint::default()).with_cause(error));
    }
    diagnostics
}
