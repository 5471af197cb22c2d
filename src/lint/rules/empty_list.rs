//! `empty-list`: an override sets an array that has inherited entries to `[]`.
//!
//! `[]` does not clear the array, because BMad merges arrays by appending.

use crate::{
    document::Node,
    lint::{Checker, Diagnostic, LocatedValue, Rule},
    text::format_count,
};

pub fn check_empty_array(
    checker: &Checker,
    array: &LocatedValue,
    inherited: &[Node],
) -> Option<Diagnostic> {
    if !array.node.is_empty() || inherited.is_empty() {
        return None;
    }
    let message = format!(
        "`[]` does not clear `{}`, which keeps its {}",
        array.key,
        format_count(inherited.len(), "inherited entry")
    );
    let help = "BMad only appends to an array. Add an entry that overrules the inherited ones.";
    let diagnostic = checker.create_diagnostic(Rule::EmptyList, array, message, help);
    Some(diagnostic.with_fix(checker.create_defaults_copy_fix()))
}
