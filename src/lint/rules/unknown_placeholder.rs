//! `unknown-placeholder`: a name in braces is a typo of a known placeholder.
//!
//! BMad does not expand it, so the model receives the literal text. The fix corrects every such typo in
//! the value.

use crate::{
    bmad::{BUILT_IN_PLACEHOLDERS, Layer, METADATA, expand_placeholders_in_prose},
    document::Node,
    lint::{Checker, Diagnostic, Fix, LocatedValue, Rule},
    text::compute_edit_distance,
};

/// The minimum length of a placeholder for a match at edit distance 1. A shorter placeholder is one
/// edit away from many real words, so it matches only at distance 0.
const MIN_FUZZY_MATCH_LENGTH: usize = 8;
/// The maximum difference in length between two names that are compared for a typo.
const MAX_LENGTH_DIFFERENCE: usize = 3;

pub fn check_placeholder_names(
    checker: &Checker,
    value: &LocatedValue,
    text: &str,
) -> Option<Diagnostic> {
    if !text.contains('{') {
        return None;
    }
    let mut first_typo = None;
    let corrected_text = expand_placeholders_in_prose(text, |name| {
        let correct_name = find_intended_placeholder(checker, name)?;
        first_typo.get_or_insert_with(|| (name.to_owned(), correct_name));
        Some(format!("{{{correct_name}}}"))
    });
    let (name, correct_name) = first_typo?;
    let message = format!("{{{name}}} is not a placeholder, so it is not expanded");
    let help = format!("Write {{{correct_name}}}.");
    let diagnostic = checker.create_diagnostic(Rule::UnknownPlaceholder, value, message, help);
    Some(diagnostic.with_fix(Fix::ReplaceValue(Node::from(&*corrected_text))))
}

/// Returns the placeholder of which `name` is a typo.
fn find_intended_placeholder<'a>(checker: &'a Checker, name: &str) -> Option<&'a str> {
    // A leading dot is the renderer's syntax for a setting.
    if BUILT_IN_PLACEHOLDERS.contains(&name) || name.starts_with('.') {
        return None;
    }
    let known_names =
        checker.cache.known_placeholders.get_or_init(|| checker.placeholders.list_known_names());
    if known_names.iter().any(|known| known == name) {
        return None;
    }
    // {store_id} is not a typo of {story_id} in a skill that has no stories.
    let is_applicable = |known: &String| {
        !METADATA.runtime_placeholders.contains(known)
            || checker.placeholders.is_defined_by_skill(known)
    };
    let intended = known_names
        .iter()
        .find(|known| is_placeholder_typo(name, known) && is_applicable(known))?;
    // When the defaults are checked, an occurrence in the defaults does not define the name.
    let is_defined = match checker.project.install.get_skill(checker.target()) {
        Some(skill) if checker.layer == Layer::Default => {
            skill.text().contains_word(&format!("{{{name}}}"))
        }
        _ => checker.placeholders.is_defined_by_skill(name),
    };
    if is_defined { None } else { Some(intended) }
}

/// Returns whether `name` is a typo of the placeholder `known`. A plural, a numbered name and a
/// camelCase identifier are distinct names.
fn is_placeholder_typo(name: &str, known: &str) -> bool {
    if known.len().abs_diff(name.len()) > MAX_LENGTH_DIFFERENCE {
        return false;
    }
    // The distance ignores case and separators.
    match compute_edit_distance(name, known) {
        0 => BUILT_IN_PLACEHOLDERS.contains(&known) || name.contains(['_', '-', ' ', '.']),
        1 => {
            let is_variant = name
                .strip_prefix(known)
                .is_some_and(|suffix| suffix == "s" || suffix.ends_with(char::is_numeric));
            known.len() >= MIN_FUZZY_MATCH_LENGTH && !is_variant
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_placeholder_typo_excludes_distinct_names() {
        for (name, known, expected) in [
            ("project_root", "project-root", true),
            ("user_nme", "user_name", true),
            ("user_names", "user_name", false),
            ("user_name2", "user_name", false),
            ("userName", "user_name", false),
            ("data", "date", false),
        ] {
            assert_eq!(is_placeholder_typo(name, known), expected, "{name}");
        }
    }
}
