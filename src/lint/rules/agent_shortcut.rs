//! `agent-shortcut`: a menu shortcut of a legacy agent is used twice, or is not the initials of its
//! trigger.
//!
//! BMad's validator accepts such a shortcut, but the shortcut becomes the item's `code` in a
//! migration.

use std::sync::Arc;

use crate::{
    bmad::SourceFile,
    lint::{Diagnostic, Rule},
};

/// Reports an advisory `message` of the legacy schema's validator.
pub fn diagnose_shortcut(file: &Arc<SourceFile>, message: String) -> Diagnostic {
    let help = "BMad accepts this. A migration uses the shortcut as the item's code.";
    Diagnostic::new(Rule::AgentShortcut, file, message, help)
}
