//! `interrupted-save`: a crash stopped a save after it had written only some of its files.
//!
//! The overrides may be inconsistent until the save is completed from its journal.

use crate::{
    error::SuggestedAction,
    history::find_interrupted_save,
    lint::{Diagnostic, Rule},
    project::Project,
};

pub fn check_save_completed(project: &Project) -> Option<Diagnostic> {
    let message = find_interrupted_save(project)?;
    let directory = project.override_path().to_owned();
    Some(Diagnostic::for_path(
        Rule::InterruptedSave,
        directory,
        message,
        SuggestedAction::CompleteSave,
    ))
}
