//! The goals that need a patch or a fork, because no override achieves them.

use serde::Deserialize;

use crate::{
    bmad::{NodeExt, Target},
    document::{KeyPath, Node},
    edit::FieldAction,
    fs::compute_sha256_hex,
    guide::examples::GoalExample,
    patch::PatchOperation,
    project::Project,
    text::compute_similarity,
};
const EXAMPLE_NAME: &str = "Greta";
/// The length of the start of a word by which its other forms are found, as in "commit(ting)".
const STEM_LENGTH: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PatchGoal {
    Rename,
    Fork,
    RemoveDefault,
    ChangeText,
}

impl PatchGoal {
    pub(super) fn supports_target(self, project: &Project, target: &Target) -> bool {
        let Some(skill) = project.install.get_skill(target) else { return false };
        match self {
            Self::Rename | Self::RemoveDefault => skill.agent_name().is_some(),
            Self::Fork | Self::ChangeText => true,
        }
    }

    /// Returns an example for `skill`, with the name or the words that `query` mentions.
    pub(super) fn build_example(
        self,
        project: &Project,
        skill: &Target,
        query: &str,
    ) -> Option<GoalExample> {
        let new_name = find_new_name(project, query).unwrap_or(EXAMPLE_NAME);
        let defaults = &project.install.get_schema(skill).defaults;
        let installed = project.install.get_skill(skill)?;
        let change_default = |key: &str, action: FieldAction| {
            let change = action.for_key(&KeyPath::from_iter(["agent", key]));
            GoalExample::Patch(
                PatchOperation::ChangeDefault { skill: skill.clone(), change }.into(),
            )
        };
        Some(match self {
            Self::Rename => change_default("name", FieldAction::Set(new_name.into())),
            Self::Fork => {
                let is_agent = installed.agent_name().is_some();
                let name = if is_agent {
                    suggest_fork_name(new_name, true)
                } else {
                    format!("{skill}-copy")
                };
                let agent_name = if is_agent { Some(new_name.to_owned()) } else { None };
                GoalExample::Patch(
                    PatchOperation::Fork { source: skill.clone(), name, agent_name }.into(),
                )
            }
            Self::RemoveDefault => {
                let list_entries = |key: &str| {
                    defaults
                        .get("agent")
                        .and_then(|agent| agent.get(key))
                        .map_or(&[][..], Node::elements)
                };
                let words: Vec<&str> =
                    query.split(|character: char| !character.is_alphanumeric()).collect();
                match list_entries("menu")
                    .iter()
                    .filter_map(Node::code)
                    .find(|code| words.contains(code))
                {
                    Some(code) => change_default("menu", FieldAction::Remove(vec![code.into()])),
                    None => {
                        let score = |entry: &&Node| compute_similarity(&entry.to_text(), query);
                        let entry = list_entries("principles")
                            .iter()
                            .max_by(|a, b| score(a).total_cmp(&score(b)))?;
                        change_default("principles", FieldAction::Remove(vec![entry.clone()]))
                    }
                }
            }
            Self::ChangeText => GoalExample::SearchShipped(
                find_search_word(project, skill, query).unwrap_or_else(|| skill.to_string()),
            ),
        })
    }
}

/// Returns the last capitalized word of `query`, other than its first word, that names no target.
fn find_new_name<'a>(project: &Project, query: &'a str) -> Option<&'a str> {
    let words = query.split(|character: char| !character.is_alphanumeric()).skip(1);
    let is_name = |word: &&str| {
        word.starts_with(char::is_uppercase)
            && word.contains(char::is_lowercase)
            && project.install.resolve_target(word).is_err()
    };
    words.filter(is_name).last()
}

/// Returns the stem of the last long word of `query` that occurs in the text of `skill`.
pub fn find_search_word(project: &Project, skill: &Target, query: &str) -> Option<String> {
    let text = project.install.get_skill(skill)?.text();
    let words = query.split(|character: char| !character.is_alphanumeric());
    let mut stems =
        words.filter(|word| !skill.contains(word)).filter_map(|word| word.get(..STEM_LENGTH));
    stems.rfind(|stem| text.contains_text(stem)).map(str::to_owned)
}

/// Returns a skill name for the fork that the user calls `label`.
pub fn suggest_fork_name(label: &str, is_agent: bool) -> String {
    let lowercase = label.to_lowercase();
    let words: Vec<&str> = lowercase
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let name = if words.is_empty() {
        compute_sha256_hex(label.as_bytes())[..6].to_owned()
    } else {
        words.join("-")
    };
    if is_agent { format!("bmad-agent-{name}") } else { name }
}
