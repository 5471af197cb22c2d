//! Formats a field change as the equivalent `skilltailor` command line.

use std::fmt;

use super::escape::sanitize_text;
use crate::{
    bmad::{KeyPathExt, OverrideLayer, Target},
    edit::{FieldAction, FieldChange},
    patch::PatchOperation,
    text::quote_shell_argument,
};

/// The maximum total length of a suggested command's values, in bytes. A longer command is
/// impractical to copy from a terminal.
const MAX_VALUES_LENGTH: usize = 400;

/// Returns the command that applies `change` to `layer` of `targets`. Returns `None` if no command
/// is equivalent, or if the values are too long or contain a secret or a control character.
pub fn format_change_command(
    targets: &[Target],
    layer: OverrideLayer,
    change: &FieldChange,
) -> Option<String> {
    let (subcommand, values) = match &change.action {
        FieldAction::Set(value) => ("set", std::slice::from_ref(value)),
        FieldAction::Add(values) => ("add", &values[..]),
        FieldAction::Disable => ("disable", &[][..]),
        _ => return None,
    };
    let values: Vec<String> = values.iter().map(|value| value.to_text().into_owned()).collect();
    if values.iter().map(String::len).sum::<usize>() > MAX_VALUES_LENGTH {
        return None;
    }
    if values.iter().any(|value| sanitize_text(value) != **value) {
        return None;
    }
    let target_names: Vec<&str> = targets.iter().map(Target::name).collect();
    let mut arguments = vec![change.key.to_short_string()];
    arguments.extend(values);
    Some(format_command(subcommand, &target_names.join(","), layer, arguments))
}

/// Returns the command that performs `operation`, if it creates a fork, or sets or removes a default.
pub fn format_patch_command(operation: &PatchOperation) -> Option<String> {
    let words = match operation {
        PatchOperation::Fork { source, name, agent_name } => {
            let name_option =
                agent_name.iter().flat_map(|agent_name| ["--name".to_owned(), agent_name.clone()]);
            ["fork".to_owned(), source.to_string(), name.clone()]
                .into_iter()
                .chain(name_option)
                .collect()
        }
        PatchOperation::ChangeDefault { skill, change } => {
            let (subcommand, value) = match &change.action {
                FieldAction::Set(value) => ("set", value),
                FieldAction::Remove(values) => ("remove", values.first()?),
                _ => return None,
            };
            let arguments = vec![change.key.to_short_string(), value.to_text().into_owned()];
            return Some(format_command(subcommand, skill, "patch", arguments));
        }
        _ => return None,
    };
    Some(join_command(words))
}

fn join_command(words: Vec<String>) -> String {
    let quoted_words: Vec<String> = words.iter().map(|word| quote_shell_argument(word)).collect();
    format!("skilltailor {}", quoted_words.join(" "))
}

/// Returns a command line that is quoted for the user's shell. `arguments` starts with a key.
pub fn format_command(
    subcommand: &str,
    targets: &str,
    layer: impl fmt::Display,
    mut arguments: Vec<String>,
) -> String {
    // Without `--`, a value that starts with `-` would be parsed as an option.
    if arguments.iter().any(|argument| argument.starts_with('-')) {
        arguments.insert(1, "--".to_owned());
    }
    let mut words = vec![subcommand.to_owned(), targets.to_owned(), format!("--{layer}")];
    words.extend(arguments);
    join_command(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_command_inserts_separator_only_before_hyphenated_value() {
        for (value, expected) in [
            ("x", "skilltailor set build --team icon x"),
            ("-x", "skilltailor set build --team icon -- -x"),
        ] {
            let arguments = vec!["icon".to_owned(), value.to_owned()];
            assert_eq!(format_command("set", "build", OverrideLayer::Team, arguments), expected);
        }
    }
}
