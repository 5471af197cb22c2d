//! Edits one setting in a module's `config.yaml`, and leaves every other byte unchanged.

use std::{collections::BTreeMap, ops::Range};

use crate::document::{FileContent, KeyPath, Node, Yaml};

/// The prefix of the comment that preserves an installer answer which exists only in `config.yaml`.
const PREVIOUS_VALUE_PREFIX: &str = " # before skilltailor: ";
/// The previous value that is recorded for a setting that did not exist.
const ABSENT: &str = "(absent)";

#[derive(Clone, Copy, Debug)]
pub enum SettingEdit<'a> {
    /// Writes a value whose installer answer can be restored from the installer's TOML files.
    Set(&'a Node),
    /// Writes a value, and keeps the previous value in a comment for `RestorePrevious`.
    SetAndKeepPrevious(&'a Node),
    /// Restores the value that `SetAndKeepPrevious` recorded, and removes that comment.
    RestorePrevious,
}

/// Returns `text` with `edit` applied to the setting `name`, or `None` if the result would not
/// parse or would change another setting.
pub fn edit_setting(text: &str, name: &str, edit: SettingEdit) -> Option<String> {
    let before = parse_yaml(text)?;
    let entry = find_entry(text, &before, name);
    let edited = match (edit, entry) {
        (SettingEdit::RestorePrevious, None) => text.to_owned(),
        (SettingEdit::RestorePrevious, Some(entry)) => restore_previous_value(text, &entry),
        (SettingEdit::Set(value), None) => append_line(text, name, &format_scalar(value)),
        (SettingEdit::SetAndKeepPrevious(value), None) => {
            let value = format!("{}{PREVIOUS_VALUE_PREFIX}{ABSENT}", format_scalar(value));
            append_line(text, name, &value)
        }
        (SettingEdit::Set(value), Some(entry)) => {
            replace_range(text, entry.value, &format!(" {}", format_scalar(value)))
        }
        (SettingEdit::SetAndKeepPrevious(value), Some(entry)) => {
            let mut replacement = format!(" {}", format_scalar(value));
            if !text[entry.value.end..].starts_with(PREVIOUS_VALUE_PREFIX) {
                replacement += PREVIOUS_VALUE_PREFIX;
                replacement += text[entry.value.clone()].trim();
            }
            replace_range(text, entry.value, &replacement)
        }
    };
    let after = parse_yaml(&edited)?;
    let has_value = match edit {
        SettingEdit::Set(value) | SettingEdit::SetAndKeepPrevious(value) => {
            after.get(name).and_then(Yaml::as_scalar) == Some(&value.to_text())
        }
        SettingEdit::RestorePrevious => true,
    };
    let are_others_unchanged =
        list_other_settings(&before, name).eq(list_other_settings(&after, name));
    (has_value && are_others_unchanged).then_some(edited)
}

/// Returns the scalar settings of a `config.yaml` by name. The map is empty if `content` is
/// invalid.
pub fn parse_settings(content: &FileContent) -> BTreeMap<String, String> {
    let root = Yaml::parse(content).unwrap_or_else(|error| {
        log::debug!("ignoring a config.yaml: {:?} error at {:?}", error.kind, error.span);
        Yaml::default()
    });
    let to_setting = |(key, value): &(Yaml, Yaml)| {
        Some((key.as_scalar()?.to_owned(), value.as_scalar()?.to_owned()))
    };
    root.pairs().iter().filter_map(to_setting).collect()
}

/// Returns a `persistent_facts` entry that tells the model to use `value` for the setting `key`. It
/// applies a user setting to a skill that reads a shared `config.yaml`.
pub fn format_setting_fact(key: &KeyPath, value: &Node) -> Node {
    format!("Use {} as {}, not the value in config.yaml.", value.to_text(), key.name())
        .as_str()
        .into()
}

/// The byte ranges of one `key: value` pair.
struct Entry {
    key_start: usize,
    /// The range from the byte after the colon to the end of the value.
    value: Range<usize>,
}

fn parse_yaml(text: &str) -> Option<Yaml> {
    Yaml::parse(&FileContent::Bytes(text.into())).ok()
}

fn find_entry(text: &str, root: &Yaml, name: &str) -> Option<Entry> {
    let (key, value) = root.pairs().iter().find(|(key, _)| key.as_scalar() == Some(name))?;
    let start = key.span.end + text.get(key.span.end..)?.find(':')? + 1;
    // The span of a block scalar includes its last line terminator.
    let length = text.get(start..value.span.end).map_or(0, |source| source.trim_end().len());
    Some(Entry { key_start: key.span.start, value: start..start + length })
}

fn list_other_settings<'a>(
    root: &'a Yaml,
    name: &'a str,
) -> impl Iterator<Item = (Option<&'a str>, Option<&'a str>)> {
    let settings = root.pairs().iter().map(|(key, value)| (key.as_scalar(), value.as_scalar()));
    settings.filter(move |(key, _)| *key != Some(name))
}

fn restore_previous_value(text: &str, entry: &Entry) -> String {
    let line_rest = text[entry.value.end..].split_inclusive('\n').next().unwrap_or_default();
    let line_end = entry.value.end + line_rest.len();
    match line_rest.strip_prefix(PREVIOUS_VALUE_PREFIX) {
        None => text.to_owned(),
        Some(previous) if previous.trim_end() == ABSENT => {
            replace_range(text, entry.key_start..line_end, "")
        }
        Some(previous) => replace_range(text, entry.value.start..line_end, &format!(" {previous}")),
    }
}

fn append_line(text: &str, name: &str, value: &str) -> String {
    let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let separator = if text.is_empty() || text.ends_with('\n') { "" } else { line_ending };
    format!("{text}{separator}{name}: {value}{line_ending}")
}

fn replace_range(text: &str, range: Range<usize>, replacement: &str) -> String {
    [&text[..range.start], replacement, &text[range.end..]].concat()
}

/// Formats `value` as the installer does: unquoted if no YAML parser can read it as another type,
/// and otherwise in double quotes.
fn format_scalar(value: &Node) -> String {
    const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let Some(text) = value.as_str() else { return value.to_string() };
    let is_plain = text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || " _-./()'".contains(c))
        && !text.ends_with(' ')
        && !KEYWORDS.contains(&text.to_lowercase().as_str());
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn set_changes_only_the_value() {
        for (before, value, expected) in [
            ("a: x\nname: old # why\nb: y\n", "new", "a: x\nname: new # why\nb: y\n"),
            ("name: \"old\"\r\nb: y\r\n", "{root}/x", "name: \"{root}/x\"\r\nb: y\r\n"),
            ("name:\nb: y\n", "no", "name: \"no\"\nb: y\n"),
            ("name: >\n  old\n  text\nb: y\n", "a: b\n# c", "name: \"a: b\\n# c\"\nb: y\n"),
            ("b: y", "한국어", "b: y\nname: 한국어\n"),
            ("# empty\n", "12", "# empty\nname: \"12\"\n"),
        ] {
            let actual = edit_setting(before, "name", SettingEdit::Set(&value.into()));
            assert_eq!(actual.as_deref(), Some(expected), "{before:?}");
        }
    }

    #[test]
    fn restore_previous_reverts_repeated_edits() {
        for original in ["name: \"{x}/y\" # why\r\nb: y\r\n", "b: y\n", "name: old"] {
            let mut text = original.to_owned();
            for value in ["first", "second"] {
                let edit = SettingEdit::SetAndKeepPrevious(&value.into());
                text = edit_setting(&text, "name", edit).unwrap();
            }
            assert_eq!(
                edit_setting(&text, "name", SettingEdit::RestorePrevious).unwrap(),
                original
            );
        }
    }

    #[test]
    fn set_rejects_edit_that_changes_another_setting() {
        let text = "name: &shared old\nother: *shared\n";
        assert_eq!(edit_setting(text, "name", SettingEdit::Set(&"new".into())), None);
    }
}
