//! `hidden-rule`: the user layer's prompt for the coding subagent is missing a rule of the team.
//!
//! That prompt replaces the team's, so it does not get a rule that a teammate adds later.

use crate::{
    bmad::Layer,
    edit::find_missing_team_rules,
    lint::{
        checker::Checker,
        diagnostic::{Diagnostic, Fix},
        located_value::LocatedValue,
        rule::Rule,
    },
    text::{format_short_list, truncate_text},
};

/// Reports `prompt`, the subagent's prompt in the user layer, if it is missing a team rule.
pub fn check_team_rules(checker: &Checker, prompt: &LocatedValue) -> Option<Diagnostic> {
    if checker.file().layer != Layer::User {
        return None;
    }
    let (missing, completed) = find_missing_team_rules(checker.stack)?;
    let rules = format_short_list(missing.iter().map(|rule| format!("“{}”", truncate_text(rule))));
    let message =
        format!("this prompt replaces the team's, so the coding subagent does not get {rules}");
    let diagnostic =
        checker.create_diagnostic(Rule::HiddenRule, prompt, message, "Add the team's rules to it.");
    Some(diagnostic.with_fix(Fix::ReplaceValue(completed.as_str().into())))
}
