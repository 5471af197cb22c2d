//! `read-only-field`: an override sets a field whose value BMad takes from elsewhere.
//!
//! An agent's `name` and `title` are fixed by its skill's text. On BMad 7, the roster takes them
//! from the skill.

use crate::{
    bmad::FieldSchema,
    error::{Hint, SuggestedAction},
    lint::{Checker, Diagnostic, LocatedValue, Rule},
};

/// The fields of a roster agent that BMad 7 copies from the agent's skill.
const FIELDS_FROM_SKILL: [&str; 3] = ["name", "title", "icon"];

pub fn check_field_writable(
    checker: &Checker,
    value: &LocatedValue,
    field: &FieldSchema,
) -> Option<Diagnostic> {
    if !field.is_read_only || !checker.layer.is_override() {
        return None;
    }
    let message = format!("BMad never reads `{}`, so the agent keeps its default", value.key);
    let help = format!("Remove it. {}", checker.schema().describe_read_only_alternative(field));
    Some(checker.create_diagnostic(Rule::ReadOnlyField, value, message, help))
}

/// Reports each field of the roster's `agent` that BMad takes from the agent's skill instead.
pub fn check_roster_agent(checker: &Checker, agent: &LocatedValue) -> Vec<Diagnostic> {
    let Some(skill) = checker.project.install.modules.find_member_skill(agent.key.name()) else {
        return Vec::new();
    };
    let mut diagnostics = Vec::new();
    for name in FIELDS_FROM_SKILL {
        let Some(value) = agent.get_member(name) else { continue };
        let message =
            format!("the roster takes this value from {skill}, so `{}` has no effect", value.key);
        let help = Hint::from(format!("Set `{name}` in {skill}."))
            .with_action(SuggestedAction::EditTarget(skill.to_owned()));
        diagnostics.push(checker.create_diagnostic(Rule::ReadOnlyField, &value, message, help));
    }
    diagnostics
}
