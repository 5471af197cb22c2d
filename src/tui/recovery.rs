//! The checks for interrupted saves and lost files that run when the wizard starts.

use indexmap::IndexSet;

use super::session::Session;
use crate::{
    error::Result,
    history::{find_lost_files, get_options_with_root, recover_interrupted_save},
    render::Frontend,
    text::{format_sentence, format_short_list},
};

/// Recovers an interrupted save and detects lost files. Returns the warnings to display.
pub(super) fn recover_saved_state(session: &mut Session) -> Vec<String> {
    let mut warnings = Vec::new();
    let result = recover_save(session, &mut warnings)
        .and_then(|()| report_lost_files(session, &mut warnings));
    if let Err(error) = result {
        warnings.push(Frontend::Tui.format_error(&error));
    }
    warnings
}

/// Recovers an interrupted save if there is one, and adds the outcome to `warnings`.
fn recover_save(session: &mut Session, warnings: &mut Vec<String>) -> Result<()> {
    if let Some(recovery) = recover_interrupted_save(&get_options_with_root(session.project()))? {
        warnings.push(format_sentence(&recovery.message));
        session.draft.refresh()?;
        session.invalidate_screens();
    }
    Ok(())
}

/// Adds to `warnings` the names of the files that have lost saved changes.
fn report_lost_files(session: &Session, warnings: &mut Vec<String>) -> Result<()> {
    let lost = find_lost_files(session.project())?;
    let names: IndexSet<&str> = lost.files.iter().map(|file| file.name.as_str()).collect();
    if !names.is_empty() {
        let names = format_short_list(names);
        warnings.push(format!("Saved changes are missing from {names}. Press ! to restore them."));
    }
    warnings.extend(lost.errors.iter().map(|error| Frontend::Tui.format_error(error)));
    Ok(())
}
