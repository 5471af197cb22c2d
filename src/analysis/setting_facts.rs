//! Finds outdated setting facts.
//!
//! A setting fact repeats a user setting for a skill that reads a shared `config.yaml`. It becomes
//! outdated if the user edits the setting manually.

use crate::{
    bmad::{Layer, NodeExt, OverrideLayer, Target, format_setting_fact},
    document::{KeyPath, Node},
    project::Project,
};

/// A sentinel value. Formatting a setting fact with it yields the prefix and suffix around the
/// value.
const VALUE_MARKER: &str = "\0";

/// A setting fact that contradicts the user's `config`.
#[derive(Clone, Debug, PartialEq)]
pub struct OutdatedFact {
    /// The name of the setting, such as `communication_language`.
    pub setting_name: String,
    /// The fact for the current value, or `None` if the skill's facts already include it.
    pub replacement: Option<Node>,
}

/// Checks whether `fact` is a user fact that states a user setting with a value other than the
/// current one. `facts` are all the facts of the skill that has `fact`.
pub fn find_outdated_fact(project: &Project, facts: &[Node], fact: &Node) -> Option<OutdatedFact> {
    if fact.layer() != Layer::User {
        return None;
    }
    let text = fact.as_str()?;
    // This avoids loading `config` for an ordinary fact.
    if !text.contains("config.yaml") {
        return None;
    }
    let config = project.get_stack(&Target::Config);
    let user_settings =
        config.get_local(OverrideLayer::User, &[])?.list_leaves(&KeyPath::default());
    let current_facts: Vec<_> = user_settings
        .iter()
        .filter(|(key, _)| {
            matches_template(text, &format_setting_fact(key, &VALUE_MARKER.into()).to_text())
        })
        .map(|(key, value)| (key, format_setting_fact(key, value)))
        .collect();
    // Two modules may have a setting of the same name.
    if current_facts.iter().any(|(_, current_fact)| current_fact == fact) {
        return None;
    }
    let (key, current_fact) = current_facts.into_iter().next()?;
    let replacement = if facts.contains(&current_fact) { None } else { Some(current_fact) };
    Some(OutdatedFact { setting_name: key.name().to_owned(), replacement })
}

/// Whether `text` is `template` with any text in place of its `VALUE_MARKER`.
fn matches_template(text: &str, template: &str) -> bool {
    let Some((prefix, suffix)) = template.split_once(VALUE_MARKER) else { return false };
    text.strip_prefix(prefix).is_some_and(|rest| rest.ends_with(suffix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn template_matches_any_value() {
        for (text, expected) in [
            ("Use German as language.", true),
            ("Use Swiss German as language.", true),
            ("Use German as user_name.", false),
            ("Never use German as language.", false),
        ] {
            assert_eq!(matches_template(text, "Use \0 as language."), expected, "{text}");
        }
    }
}
