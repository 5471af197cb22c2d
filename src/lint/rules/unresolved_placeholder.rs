//! `unresolved-placeholder`: a value uses a valid placeholder that this skill never expands.
//!
//! The placeholder names a setting that the skill does not load, or a run-time value that the
//! installed release does not define. The model receives the literal text. The fix renames a run-time
//! placeholder if its replacement has the same meaning.

use crate::{
    bmad::{METADATA, expand_placeholders_in_prose, find_placeholders_in_prose},
    document::Node,
    lint::{Checker, Diagnostic, Fix, LocatedValue, Rule},
};

/// The placeholders that every skill expands.
const ALWAYS_EXPANDED: [&str; 2] = ["project-root", "skill-root"];

/// Reports the first placeholder in `text` that is not expanded.
pub fn check_placeholders_resolve(
    checker: &Checker,
    value: &LocatedValue,
    text: &str,
) -> Option<Diagnostic> {
    if !text.contains('{') {
        return None;
    }
    let list_names = || find_placeholders_in_prose(text).map(|(_, name)| name);
    if let Some(name) = list_names()
        .find(|name| !ALWAYS_EXPANDED.contains(name) && checker.placeholders.is_unresolved(name))
    {
        let message = format!(
            "{} never expands {{{name}}}, so the model receives the literal text",
            checker.target()
        );
        let help = "Replace the placeholder with its value.";
        return Some(checker.create_diagnostic(Rule::UnresolvedPlaceholder, value, message, help));
    }
    if !checker.is_workflow_override(value) {
        return None;
    }
    list_names().find_map(|name| {
        check_placeholder_expanded_in_field(checker, value, name)
            .or_else(|| check_placeholder_defined_at_runtime(checker, value, text, name))
    })
}

/// Reports the placeholder `name` if the skill does not expand it in the field of `value`.
fn check_placeholder_expanded_in_field(
    checker: &Checker,
    value: &LocatedValue,
    name: &str,
) -> Option<Diagnostic> {
    let field_name = value.key.get(1)?;
    let unexpanded = METADATA.unfilled_placeholders.get(field_name)?;
    if !unexpanded.field_names.iter().any(|unexpanded_name| unexpanded_name == name) {
        return None;
    }
    let message = format!("{} does not expand {{{name}}} in `{field_name}`", checker.target());
    Some(checker.create_diagnostic(
        Rule::UnresolvedPlaceholder,
        value,
        message,
        unexpanded.help.as_str(),
    ))
}

/// Reports the run-time placeholder `name` in `text` if the installed skill does not define it.
fn check_placeholder_defined_at_runtime(
    checker: &Checker,
    value: &LocatedValue,
    text: &str,
    name: &str,
) -> Option<Diagnostic> {
    if !checker.placeholders.is_undefined_at_runtime(name) {
        return None;
    }
    let message = format!(
        "`{}` uses {{{name}}}, but {} has no such run-time placeholder",
        value.key,
        checker.target()
    );
    let create_diagnostic =
        |help: String| checker.create_diagnostic(Rule::UnresolvedPlaceholder, value, message, help);
    let rename = METADATA.renamed_placeholders.iter().find_map(|rename| {
        let replacement = rename.get_counterpart(name)?;
        checker.placeholders.is_defined_by_skill(replacement).then_some((rename, replacement))
    });
    let Some((rename, replacement)) = rename else {
        return Some(create_diagnostic("Describe the value in words instead.".to_owned()));
    };
    let advice = format!("Use {{{replacement}}} in this release");
    if let Some(difference) = &rename.difference {
        return Some(create_diagnostic(format!("{advice}, and reword the text: {difference}.")));
    }
    let fixed_text = expand_placeholders_in_prose(text, |other| {
        (other == name).then(|| format!("{{{replacement}}}"))
    });
    Some(
        create_diagnostic(format!("{advice}."))
            .with_fix(Fix::ReplaceValue(Node::from(&*fixed_text))),
    )
}
