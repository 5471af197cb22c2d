//! `misplaced-field`: a declared field is in the wrong table.
//!
//! Its header is missing or misspelled, or it follows a `[[header]]` and so belongs to that item.
//! BMad does not read the field in that table. The fix moves it to the table that declares it.

use crate::{
    document::KeyPath,
    lint::{
        Checker, Diagnostic, LocatedValue, Rule,
        relocation::{Destination, add_move_fix},
    },
    text::find_typo_correction,
};

/// Reports an undeclared `table` whose name is a typo of one of `sibling_names`.
pub fn check_header(
    checker: &Checker,
    table: &LocatedValue,
    sibling_names: &[&str],
) -> Option<Diagnostic> {
    let correct_name = find_typo_correction(table.key.name(), sibling_names.iter().copied())?;
    let destination = Destination::from_header_typo(checker, table, correct_name);
    let message = format!(
        "these fields are under [{}], which {} does not read",
        table.key,
        get_reader_name(checker)
    );
    let help = format!("Did you mean [{}]?", destination.key);
    let diagnostic = checker.create_diagnostic(Rule::MisplacedField, table, message, help);
    Some(add_move_fix(checker, diagnostic, table, destination))
}

/// Reports an undeclared `value` whose name is declared in another table.
pub fn check_parent_table(checker: &Checker, value: &LocatedValue) -> Option<Diagnostic> {
    let name = value.key.name();
    let declared_keys: Vec<&KeyPath> = checker.schema().find_keys_named(name).collect();
    let declared_key = *declared_keys.first()?;
    let message = format!(
        "`{name}` {}, but {} reads it only as `{declared_key}`",
        describe_location(value),
        get_reader_name(checker)
    );
    let help = format!("Move it under [{}].", declared_key.parent());
    let diagnostic = checker.create_diagnostic(Rule::MisplacedField, value, message, help);
    if declared_keys.len() > 1 {
        return Some(diagnostic);
    }
    let destination = Destination::from_declared_key(checker, value, declared_key);
    Some(add_move_fix(checker, diagnostic, value, destination))
}

/// Returns the name of the program or skill that reads the file.
fn get_reader_name<'a>(checker: &Checker<'a>) -> &'a str {
    if checker.schema().is_config() { "BMad" } else { checker.target().name() }
}

fn describe_location(value: &LocatedValue) -> String {
    match value.parent() {
        Some(table) if table.is_array_entry() => "is part of the item above it".to_owned(),
        Some(table) if !table.key.is_empty() => format!("is under [{}]", table.key),
        _ => "has no table header".to_owned(),
    }
}
