//! Selects the rule that reports a [`LoadError`].

use std::sync::Arc;

use super::{
    checker::Checker,
    diagnostic::{Diagnostic, Fix},
    rule::Rule,
    rules::{encoding, outside_link, syntax},
    unmerged::add_override_fix,
};
use crate::{
    bmad::SourceFile,
    document::{LoadError, LoadErrorKind},
};

/// Reports the file of `checker` if BMad cannot load it.
pub(super) fn check_file_loadable(checker: &Checker) -> Option<Diagnostic> {
    let file = checker.file();
    let error = checker.schema().layout.find_load_error(file)?;
    let is_override = checker.layer.is_override();
    let mut consequence = if is_override && checker.project.install.release().has_lenient_resolver()
    {
        "BMad skips this whole file".to_owned()
    } else {
        checker.describe_resolver_failure()
    };
    if error.kind == LoadErrorKind::MergeConflict && is_override {
        let diagnostic = diagnose_load_error(file, error, &consequence);
        return Some(add_override_fix(checker.project, checker.stack, diagnostic));
    }
    let fix = encoding::find_encoding_fix(file).or_else(|| syntax::find_syntax_fix(file));
    if fix == Some(Fix::ConvertToml) && error.kind == LoadErrorKind::Syntax {
        // The message of `error` names the first Python version that reads TOML 1.1.
        consequence.insert_str(0, "on earlier versions, ");
    }
    Some(diagnose_load_error(file, error, &consequence).with_fix(fix))
}

/// Converts the `error` of `file` to a diagnostic. `consequence` describes the effect of the error,
/// and is appended to the message.
pub(super) fn diagnose_load_error(
    file: &Arc<SourceFile>,
    error: LoadError,
    consequence: &str,
) -> Diagnostic {
    let rule = match error.kind {
        LoadErrorKind::Syntax | LoadErrorKind::MergeConflict => Rule::Syntax,
        LoadErrorKind::Encoding => Rule::Encoding,
        LoadErrorKind::Unreadable => Rule::Unreadable,
        LoadErrorKind::OutsideLink => return outside_link::diagnose_outside_link(file, error),
    };
    let message = format!("{}; {consequence}", error.message);
    Diagnostic::new(rule, file, message, error.hint).with_span(error.span)
}
