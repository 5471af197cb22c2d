//! `unknown-choice`: a value is outside the set or range that its field allows.
//!
//! The skill has no instructions for the value. A rendered skill halts, so the diagnostic then has
//! the id `halts-skill`.

use crate::{
    analysis::{list_choices, list_member_aliases},
    bmad::{Choices, KeyPathExt},
    document::Value,
    lint::{Checker, Diagnostic, LocatedValue, Rule},
    text::{find_nearest_name, format_list, truncate_text},
};

const MAX_LISTED_CHOICES: usize = 20;

/// Reports `value`, whose text is `text`, if it is not one of `choices`.
pub fn check_choice(
    checker: &Checker,
    value: &LocatedValue,
    choices: &Choices,
    text: &str,
) -> Option<Diagnostic> {
    if is_allowed_choice(checker, value, choices, text) {
        return None;
    }
    let help = format_help(checker, choices, text);
    let message = format!(
        "{} does not support the value {} for `{}`",
        checker.target(),
        truncate_text(&value.node.to_string()),
        value.key.to_short_string()
    );
    if checker.schema().is_rendered {
        return Some(checker.create_diagnostic(
            Rule::HaltsSkill,
            value,
            format!("{message}, so it halts"),
            help,
        ));
    }
    Some(checker.create_diagnostic(Rule::UnknownChoice, value, message, help))
}

fn is_allowed_choice(
    checker: &Checker,
    value: &LocatedValue,
    choices: &Choices,
    text: &str,
) -> bool {
    let list_allowed = || list_choices(checker.project, checker.stack, choices).into_iter();
    match (choices, &value.node.value) {
        (Choices::Range([min, max]), Value::Integer(number)) => (min..=max).contains(&number),
        (Choices::PartyMember, _) => {
            let aliases = checker.cache.party_member_aliases.get_or_init(|| {
                list_allowed().flat_map(|(code, name)| list_member_aliases(&code, &name)).collect()
            });
            aliases.contains(&text.to_lowercase())
        }
        _ => list_allowed().any(|(allowed, _)| allowed == text),
    }
}

fn format_help(checker: &Checker, choices: &Choices, text: &str) -> String {
    if let Choices::Range([min, max]) = choices {
        return format!("Choose from {min} to {max}.");
    }
    let allowed = list_choices(checker.project, checker.stack, choices);
    let allowed_values = || allowed.iter().map(|(value, _)| value.as_str());
    if let Some(suggestion) = find_nearest_name(text, allowed_values()) {
        return format!("Did you mean \"{suggestion}\"?");
    }
    let quoted = allowed_values().take(MAX_LISTED_CHOICES).map(|value| format!("\"{value}\""));
    format!("Choose {}.", format_list(quoted, "or"))
}
