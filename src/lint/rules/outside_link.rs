//! `outside-link`: a symlink from the repository points outside the repository.
//!
//! A clone could use such a link to expose the user's private files, so this tool does not follow
//! it. BMad does follow it, and loads content that no rule has checked.

use std::sync::Arc;

use crate::{
    bmad::SourceFile,
    document::LoadError,
    lint::{Diagnostic, Rule},
};

pub fn diagnose_outside_link(file: &Arc<SourceFile>, error: LoadError) -> Diagnostic {
    let message = format!("{}; it was not read", error.message);
    Diagnostic::new(Rule::OutsideLink, file, message, error.hint).with_span(error.span)
}
