//! The hint for each error of the core, with one file for each module.

mod analysis;
mod bmad;
mod compare;
mod document;
mod draft;
mod edit;
mod fs;
mod guide;
mod history;
mod migrate;
mod pack;
mod patch;
mod privacy;
mod project;
mod state;
mod upgrade;
mod verify;

use crate::{
    error::{Error, Hint},
    lint::Diagnostic,
};

/// The hint function of each module, which returns `None` for the errors of other modules.
const HINT_PROVIDERS: &[fn(&Error) -> Option<Hint>] = &[
    analysis::get_hint,
    bmad::get_hint,
    compare::get_hint,
    document::get_hint,
    draft::get_hint,
    edit::get_hint,
    fs::get_hint,
    guide::get_hint,
    history::get_hint,
    migrate::get_hint,
    pack::get_hint,
    patch::get_hint,
    privacy::get_hint,
    project::get_hint,
    state::get_hint,
    upgrade::get_hint,
    verify::get_hint,
];

/// Returns the hint for `error`, which is empty if there is none.
pub fn get_hint(error: &Error) -> Hint {
    HINT_PROVIDERS.iter().find_map(|provider| provider(error)).unwrap_or_default()
}

/// Returns the help of `diagnostic`, followed by the hint of the error that caused it.
pub fn get_diagnostic_hint(diagnostic: &Diagnostic) -> Hint {
    let cause = diagnostic.cause.as_ref().map(get_hint).unwrap_or_default();
    let text = format!("{} {}", diagnostic.help.text, cause.text).trim().to_owned();
    Hint { text, action: cause.action.or_else(|| diagnostic.help.action.clone()) }
}
