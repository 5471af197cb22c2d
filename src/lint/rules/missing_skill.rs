//! `missing-skill`: a menu item or a `skill:` entry names a skill that is not installed.
//!
//! The agent or workflow cannot start that skill. The fix replaces the old name of a renamed skill.
//! The severity is `Note` if the skill is installed for only some of the coding tools.

use crate::{
    error::{Hint, SuggestedAction},
    lint::{Checker, Diagnostic, Fix, LocatedValue, Rule, Severity},
    project::{Skill, get_coding_tool_directory},
    text::{find_nearest_skill, format_list},
};

/// Checks the skill `name`, to which `value` refers.
pub fn check_skill_installed(
    checker: &Checker,
    value: &LocatedValue,
    name: &str,
) -> Option<Diagnostic> {
    let install = &checker.project.install;
    if let Some(skill) = install.get_skill(name) {
        return check_skill_installed_for_each_tool(checker, value, skill);
    }
    // A plugin's skill and a placeholder cannot be resolved here, and a skill's author cannot know
    // which other skills are installed.
    if name.contains([':', '{']) || !checker.layer.is_override() {
        return None;
    }
    let message = format!("the skill {name} is not installed");
    if let Some(successor) = install.find_successor(name) {
        let help = Hint::from(format!("It was renamed to {successor}."))
            .with_action(SuggestedAction::Migrate);
        let fix =
            Fix::ReplaceValue(value.node.to_text().replacen(name, successor, 1).as_str().into());
        return Some(
            checker.create_diagnostic(Rule::MissingSkill, value, message, help).with_fix(fix),
        );
    }
    let help = match find_nearest_skill(name, install.skills().map(|skill| skill.target.name())) {
        Some(suggestion) => format!("Did you mean {suggestion}? If not, install it.").into(),
        None => Hint::from("Install it.").with_action(SuggestedAction::AddSkillsRoot),
    };
    Some(checker.create_diagnostic(Rule::MissingSkill, value, message, help))
}

/// Reports the coding tools that have a copy of the target, but no copy of `referenced_skill`.
fn check_skill_installed_for_each_tool(
    checker: &Checker,
    value: &LocatedValue,
    referenced_skill: &Skill,
) -> Option<Diagnostic> {
    let install = &checker.project.install;
    let source_editor = referenced_skill.list_coding_tool_directories(&install.root).next()?;
    let has_copy = |editor: &str| {
        referenced_skill.copies.iter().any(|copy| get_coding_tool_directory(copy) == Some(editor))
    };
    let directories: Vec<String> = install
        .get_skill(checker.target())?
        .list_coding_tool_directories(&install.root)
        .filter(|editor| !has_copy(editor))
        .map(|editor| format!("{editor}/skills"))
        .collect();
    if directories.is_empty() {
        return None;
    }
    let message = format!(
        "{} is missing from {}, so this value fails in some coding tools",
        referenced_skill.target,
        format_list(directories, "and")
    );
    let help =
        format!("Copy the skill from {source_editor}/skills into each of those directories.");
    Some(
        checker
            .create_diagnostic(Rule::MissingSkill, value, message, help)
            .with_severity(Severity::Note),
    )
}
