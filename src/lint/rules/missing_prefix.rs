//! `missing-prefix`: a fact is only a path, and has no `file:` prefix.
//!
//! BMad gives the model the path as text, and does not load the file. The fix adds the prefix.

use crate::{
    analysis::resolve_reference,
    bmad::{FACTS_FIELD, PROJECT_ROOT, PathReference},
    document::Node,
    fs::is_safe_relative_path,
    lint::{Checker, Diagnostic, Fix, LocatedValue, Rule},
    text::truncate_text,
};

const MAX_PATH_LENGTH: usize = 255;

pub fn check_file_prefix(
    checker: &Checker,
    value: &LocatedValue,
    text: &str,
) -> Option<Diagnostic> {
    if value.key.name() != FACTS_FIELD || !checker.layer.is_override() {
        return None;
    }
    let fact = text.trim();
    let fixed_text = format!("file:{}", parse_project_path(checker, fact)?);
    let message = format!(
        "the fact \"{}\" is a path without `file:`, so the file is not loaded",
        truncate_text(fact)
    );
    let diagnostic = checker.create_diagnostic(
        Rule::MissingPrefix,
        value,
        message,
        format!("Write {fixed_text}"),
    );
    Some(diagnostic.with_fix(Fix::ReplaceValue(Node::from(&*fixed_text))))
}

/// Returns `fact` as a path that starts with a placeholder, if it consists of only a path.
fn parse_project_path(checker: &Checker, fact: &str) -> Option<String> {
    if fact.len() > MAX_PATH_LENGTH || fact.contains(['\n', ':']) {
        return None;
    }
    let has_spaces = fact.contains(char::is_whitespace);
    if !has_spaces && fact.strip_prefix(PROJECT_ROOT).is_some_and(|rest| rest.starts_with('/')) {
        return Some(fact.to_owned());
    }
    // These conditions avoid a file system access for an ordinary sentence.
    let has_extension = fact.rsplit_once('.').is_some_and(|(_, extension)| {
        !extension.is_empty() && extension.chars().all(|c| c.is_ascii_alphanumeric())
    });
    if !has_extension && (has_spaces || !fact.contains('/')) {
        return None;
    }
    if has_spaces && fact.contains(['*', '?', '[']) {
        return None;
    }
    let relative_path = fact.trim_start_matches("./");
    // A leading placeholder, such as {planning_artifacts}, expands to an absolute path.
    let path = if fact.starts_with('{') {
        fact.to_owned()
    } else if is_safe_relative_path(relative_path) {
        format!("{PROJECT_ROOT}/{relative_path}")
    } else {
        return None;
    };
    let matches = resolve_reference(
        checker.project,
        checker.stack,
        PathReference { text: &path, is_bare: false },
        checker.glob_mode,
    )?;
    let (file, _) = matches.files.first()?;
    if checker.project.fs().is_directory(file) { None } else { Some(path) }
}
