//! The stages of a skill's run, and their order in the skill's instructions.

use serde::Serialize;

use super::{CONFIG_RESOLVER, placeholder::find_word};
use crate::document::KeyPath;

/// A stage of a skill's run. The variants are in the order that BMad documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    #[serde(rename = "first-steps")]
    PrependSteps,
    Persona,
    Facts,
    Settings,
    Greeting,
    #[serde(rename = "further-steps")]
    AppendSteps,
    Work,
    Menu,
    Completion,
}

pub const FACTS_FIELD: &str = "persistent_facts";

/// The fields that each stage uses. All other fields belong to [`Stage::Work`].
const STAGE_FIELDS: [(Stage, &[&str]); 6] = [
    (Stage::PrependSteps, &["activation_steps_prepend"]),
    (Stage::Persona, &["icon", "role", "identity", "communication_style", "principles"]),
    (Stage::Facts, &[FACTS_FIELD]),
    (Stage::AppendSteps, &["activation_steps_append"]),
    (Stage::Menu, &["menu"]),
    (Stage::Completion, &["on_complete"]),
];

const ACTIVATION_STAGES: [Stage; 6] = [
    Stage::PrependSteps,
    Stage::Persona,
    Stage::Facts,
    Stage::Settings,
    Stage::Greeting,
    Stage::AppendSteps,
];

impl Stage {
    /// Returns the stage that uses the field `key`.
    pub fn for_key(key: &KeyPath) -> Self {
        let name = key.get(1).map_or("", String::as_str);
        STAGE_FIELDS
            .iter()
            .find(|(_, names)| names.contains(&name))
            .map_or(Self::Work, |(stage, _)| *stage)
    }

    pub fn is_activation(self) -> bool {
        self < Self::Work
    }

    /// Returns the offset of the first mention of this stage in `text`.
    fn find_first_mention(self, text: &str) -> Option<usize> {
        let keywords: &[&str] = match self {
            Self::Greeting => return find_greeting(text),
            Self::Settings => &["config.yaml", CONFIG_RESOLVER],
            // The unqualified field names are common words, and `icon` is first used in the
            // greeting.
            Self::Persona => {
                &["agent.role", "agent.identity", "communication_style", "agent.principles"]
            }
            _ => STAGE_FIELDS.iter().find(|(stage, _)| *stage == self)?.1,
        };
        keywords.iter().filter_map(|keyword| find_word(text, keyword)).min()
    }
}

/// Returns the stages in the order in which the instructions `text` mention them.
///
/// The greeting is omitted if `text` has none. Any other stage that is not mentioned follows its
/// predecessor in BMad's documented order.
pub(super) fn order_stages(text: &str) -> Vec<Stage> {
    let activation = &text[find_activation_start(text)..];
    let mut stages_by_offset = Vec::new();
    let mut previous_offset = 0;
    for stage in ACTIVATION_STAGES {
        if let Some(offset) = stage.find_first_mention(activation) {
            stages_by_offset.push((offset, stage));
            previous_offset = offset;
        } else if stage == Stage::Facts && stage.find_first_mention(text).is_some() {
            // The facts are mentioned only outside the activation, so they are loaded after the
            // activation.
            stages_by_offset.push((usize::MAX, stage));
        } else if stage != Stage::Greeting {
            stages_by_offset.push((previous_offset, stage));
        }
    }
    stages_by_offset.sort();
    let stages = stages_by_offset.into_iter().map(|(_, stage)| stage);
    stages.chain([Stage::Work, Stage::Menu, Stage::Completion]).collect()
}

/// Returns the offset of the instruction to greet the user, unless it is negated.
fn find_greeting(text: &str) -> Option<usize> {
    const NEGATIONS: [&str; 5] = ["not ", "never ", "no ", "n't ", "without a "];
    let text = text.to_ascii_lowercase();
    let offset = ["greet", "greets", "greeting"].iter().find_map(|word| find_word(&text, word))?;
    let is_negated = NEGATIONS.iter().any(|negation| text[..offset].ends_with(negation));
    if is_negated { None } else { Some(offset) }
}

/// Returns the offset of the activation section. An overview before that section may mention fields
/// in any order, and must be skipped.
fn find_activation_start(text: &str) -> usize {
    let Some(first_step) = Stage::PrependSteps.find_first_mention(text) else { return 0 };
    let mut line_start = 0;
    for line in text[..first_step].split_inclusive('\n') {
        if line.starts_with('#') && line.to_ascii_lowercase().contains("activation") {
            return line_start;
        }
        line_start += line.len();
    }
    // No heading names the activation, so use the section that contains the first step.
    text[..first_step].rfind("\n#").unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::{Stage::*, *};

    #[test]
    fn order_stages_follows_first_mentions() {
        for (text, expected) in [
            ("Do not greet.", &[PrependSteps, Persona, Facts, Settings, AppendSteps][..]),
            (
                "Load config.yaml, then persistent_facts. Greet the user.",
                &[PrependSteps, Persona, Settings, Facts, Greeting, AppendSteps],
            ),
        ] {
            assert_eq!(order_stages(text), [expected, &[Work, Menu, Completion]].concat());
        }
    }
}
