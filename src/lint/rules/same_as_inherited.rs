//! `same-as-inherited`: an override repeats the inherited value.
//!
//! That pins the value, so a later change of the default has no effect. It is fixable only in a
//! copy of the defaults, where the pin is not intentional.

use crate::{
    lint::{Checker, Diagnostic, LocatedValue, Rule},
    text::is_blank,
};

/// Reports `value`, which is known to equal the inherited value.
pub fn check_repeated_value(checker: &Checker, value: &LocatedValue) -> Option<Diagnostic> {
    // A blank string explicitly unsets the field, so it is not reported as a pinned value.
    if !checker.is_defaults_copy && value.node.as_str().is_some_and(is_blank) {
        return None;
    }
    let message = format!(
        "`{}` repeats the inherited value, and so overrides future updates to it",
        value.key
    );
    let help = "Remove it, unless you intend to pin the value.";
    let diagnostic = checker.create_diagnostic(Rule::SameAsInherited, value, message, help);
    Some(diagnostic.with_fix(checker.create_defaults_copy_fix()))
}
