//! `unknown-step`: an override names a step file that the installed skill does not have.
//!
//! Releases renumber and rename their steps, and the instruction then refers to a nonexistent file.
//! The severity is `Note` if a bare file name resembles none of the skill's steps, because it may
//! be the user's file.

use std::collections::BTreeSet;

use crate::{
    bmad::{SKILL_ROOT, contains_word},
    document::Node,
    lint::{Checker, Diagnostic, LocatedValue, Rule, Severity},
    project::{Skill, list_files_with_suffix},
    text::{find_typo_correction, format_short_list},
};

const STEP_PREFIX: &str = "step-";
const STEP_EXTENSION: &str = ".md";

struct StepReference<'a> {
    /// The text of the path before `file_name`, which is empty for a bare name.
    directory: &'a str,
    file_name: &'a str,
}

impl StepReference<'_> {
    /// Returns whether the path names a directory of the skill.
    fn has_skill_directory(&self) -> bool {
        let directory = self.directory.trim_start_matches("./");
        directory.starts_with(SKILL_ROOT)
            || (directory.starts_with("steps") && directory.matches('/').count() == 1)
    }

    fn is_bare_name_or_skill_path(&self) -> bool {
        self.directory.trim_start_matches("./").is_empty() || self.has_skill_directory()
    }
}

/// The parts of a file name of the form `step-<number>-<title>.md`.
struct StepName<'a> {
    number: &'a str,
    title: &'a str,
}

pub fn check_step_references(
    checker: &Checker,
    value: &LocatedValue,
    text: &str,
) -> Vec<Diagnostic> {
    if !text.contains(STEP_PREFIX) || !checker.is_workflow_override(value) {
        return Vec::new();
    }
    let Some(skill) = checker.placeholders.get_inspectable_skill() else { return Vec::new() };
    let references: Vec<StepReference> =
        find_step_references(text).filter(StepReference::is_bare_name_or_skill_path).collect();
    if references.is_empty() {
        return Vec::new();
    }
    let names: BTreeSet<&str> = references.iter().map(|reference| reference.file_name).collect();
    let steps = list_step_files(checker, skill);
    let mut diagnostics = Vec::new();
    for name in names {
        if steps.contains(name) || is_external_step(checker, text, name) {
            continue;
        }
        let similar_step = find_similar_step(name, &steps);
        let help = match similar_step.or_else(|| find_step_with_same_number(name, &steps)) {
            Some(step) => format!("Did you mean {step}?"),
            None if steps.is_empty() => {
                "The skill has no step files. Describe the step in words instead.".to_owned()
            }
            None => {
                format!("Specify one of the skill's step files: {}.", format_short_list(&steps))
            }
        };
        let message = format!("{} has no step file {name}", skill.target);
        let mut diagnostic = checker.create_diagnostic(Rule::UnknownStep, value, message, help);
        let has_skill_directory = references
            .iter()
            .any(|reference| reference.file_name == name && reference.has_skill_directory());
        if similar_step.is_none() && !has_skill_directory {
            diagnostic.severity = Severity::Note;
            diagnostic.help.text += " If the file is not part of the skill, write its full path.";
        }
        diagnostics.push(diagnostic);
    }
    diagnostics
}

/// Returns the names of the step files of `skill`, without their directories.
fn list_step_files(checker: &Checker, skill: &Skill) -> BTreeSet<String> {
    let paths =
        list_files_with_suffix(&checker.project.install.fs, skill.directory(), STEP_EXTENSION);
    let names = paths.iter().filter_map(|path| path.rsplit('/').next());
    names.filter(|name| name.starts_with(STEP_PREFIX)).map(str::to_owned).collect()
}

/// Returns whether `name` belongs to another skill that `text` names, or occurs elsewhere in the
/// target's values with a directory outside the skill.
fn is_external_step(checker: &Checker, text: &str, name: &str) -> bool {
    let values = checker.merged().descendants().filter_map(Node::as_str);
    let mut references = values.flat_map(find_step_references);
    if references
        .any(|reference| reference.file_name == name && !reference.is_bare_name_or_skill_path())
    {
        return true;
    }
    let mut skills = checker.project.install.skills();
    skills.any(|skill| {
        contains_word(text, &skill.target) && list_step_files(checker, skill).contains(name)
    })
}

/// Returns the paths of step files in `text`, except for globs and templates.
fn find_step_references(text: &str) -> impl Iterator<Item = StepReference<'_>> {
    let is_delimiter = |c: char| !c.is_ascii_alphanumeric() && !"-_./\\{}~*<>".contains(c);
    text.split(is_delimiter).filter_map(|word| {
        let path = word.trim_end_matches(['.', '*', '_']).trim_start_matches(['*', '_']);
        let (directory, file_name) =
            path.split_at(path.rfind(['/', '\\']).map_or(0, |index| index + 1));
        let stem = file_name.strip_prefix(STEP_PREFIX)?.strip_suffix(STEP_EXTENSION)?;
        let is_pattern = stem.contains(['{', '*', '<', '.']) || stem.contains("NN");
        if is_pattern { None } else { Some(StepReference { directory, file_name }) }
    })
}

/// Returns the step that has the same title as `name`, or else the step of which `name` is a typo.
fn find_similar_step<'a>(name: &str, steps: &'a BTreeSet<String>) -> Option<&'a str> {
    let title = parse_step_name(name).title;
    let step_names = || steps.iter().map(String::as_str);
    step_names()
        .find(|step| parse_step_name(step).title == title)
        .or_else(|| find_typo_correction(name, step_names()))
}

fn find_step_with_same_number<'a>(name: &str, steps: &'a BTreeSet<String>) -> Option<&'a str> {
    let number = parse_step_name(name).number;
    steps.iter().map(String::as_str).find(|step| parse_step_name(step).number == number)
}

/// Splits `file_name` into its number and title. If no hyphen separates them, both are the stem.
fn parse_step_name(file_name: &str) -> StepName<'_> {
    let stem = file_name.trim_start_matches(STEP_PREFIX).trim_end_matches(STEP_EXTENSION);
    let (number, title) = stem.split_once('-').unwrap_or((stem, stem));
    StepName { number, title }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_similar_step_matches_title_or_typo() {
        let steps = BTreeSet::from(["step-02-plan.md".to_owned(), "step-04-review.md".to_owned()]);
        for (name, expected) in [
            ("step-03-review.md", Some("step-04-review.md")),
            ("step-04-reveiw.md", Some("step-04-review.md")),
            ("step-02-deploy.md", None),
            ("step-1-install.md", None),
        ] {
            assert_eq!(find_similar_step(name, &steps), expected, "{name}");
        }
    }
}
