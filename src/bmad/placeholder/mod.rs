//! Parses `{name}` placeholders, and the `file:` and `skill:` prefixes, in values.

pub(super) mod prose;

use std::ops::Range;

use prose::find_placeholders_in_prose;

use super::metadata::FieldSchema;

pub const PROJECT_ROOT: &str = "{project-root}";
pub const SKILL_ROOT: &str = "{skill-root}";
/// The names of the placeholders that every skill defines.
pub const BUILT_IN_PLACEHOLDERS: [&str; 3] = ["project-root", "skill-root", "skill-name"];

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_. ".contains(c)
}

/// Returns the span, including the braces, and the name of each placeholder in `text`. A shell
/// variable `${name}` is not a placeholder.
pub fn find_placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices('{').filter_map(|(start, _)| {
        let rest = &text[start + 1..];
        let name = &rest[..rest.find(|c| !is_name_character(c))?];
        let is_closed = !name.is_empty() && rest[name.len()..].starts_with('}');
        (is_closed && !text[..start].ends_with('$'))
            .then_some((start..start + name.len() + 2, name))
    })
}

/// Replaces each placeholder in `text` for which `lookup` returns a value, and leaves the others
/// unchanged.
pub fn expand_placeholders(text: &str, lookup: impl FnMut(&str) -> Option<String>) -> String {
    replace_placeholders(text, find_placeholders(text), lookup)
}

/// Like [`expand_placeholders`], but leaves braces in code, URLs and routes unchanged.
pub fn expand_placeholders_in_prose(
    text: &str,
    lookup: impl FnMut(&str) -> Option<String>,
) -> String {
    replace_placeholders(text, find_placeholders_in_prose(text), lookup)
}

fn replace_placeholders<'a>(
    text: &str,
    placeholders: impl Iterator<Item = (Range<usize>, &'a str)>,
    mut lookup: impl FnMut(&str) -> Option<String>,
) -> String {
    let mut output = String::new();
    let mut copied_end = 0;
    for (span, name) in placeholders {
        if let Some(value) = lookup(name) {
            output += &text[copied_end..span.start];
            output += &value;
            copied_end = span.end;
        }
    }
    output + &text[copied_end..]
}

/// A path or a glob in a value.
#[derive(Clone, Copy, Debug)]
pub struct PathReference<'a> {
    pub text: &'a str,
    /// Whether the path is written without `file:`, in a path field. Such a path is relative to the
    /// skill's directory.
    pub is_bare: bool,
}

/// Returns the path or glob in `value`, if it has a `file:` prefix or `field` is a path field.
pub fn parse_path_reference<'a>(
    value: &'a str,
    field: Option<&FieldSchema>,
) -> Option<PathReference<'a>> {
    let reference = match value.strip_prefix("file:") {
        Some(path) => PathReference { text: path.trim(), is_bare: false },
        None if field.is_some_and(|field| field.is_path) && is_bare_path(value) => {
            PathReference { text: value.trim(), is_bare: true }
        }
        None => return None,
    };
    if reference.text.is_empty()
        || reference.text.starts_with("//")
        || reference.text.contains('\n')
    {
        return None;
    }
    Some(reference)
}

/// Returns whether `value` of a path field is a path. Some of these fields also accept inline text
/// or a `skill:` reference.
fn is_bare_path(value: &str) -> bool {
    let text = value.trim();
    let has_extension = text.rsplit_once('.').is_some_and(|(_, extension)| {
        (1..=5).contains(&extension.len()) && extension.chars().all(char::is_alphanumeric)
    });
    parse_skill_reference(value).is_none() && (!text.contains(' ') || has_extension)
}

/// Returns the skill name from an `entry` of the form `skill:NAME arguments`.
pub fn parse_skill_reference(entry: &str) -> Option<&str> {
    Some(entry.strip_prefix("skill:")?.split_whitespace().next()?.trim_end_matches([',', '.', ';']))
}

/// Returns the offset of the first occurrence of `name` in `text` that is not part of a longer
/// identifier.
pub fn find_word(text: &str, name: &str) -> Option<usize> {
    if name.is_empty() {
        return None;
    }
    let is_word_character = |c: char| c.is_ascii_alphanumeric() || c == '_';
    memchr::memmem::find_iter(text.as_bytes(), name).find(|&offset| {
        !text[..offset].ends_with(is_word_character)
            && !text[offset + name.len()..].starts_with(is_word_character)
    })
}

pub fn contains_word(text: &str, name: &str) -> bool {
    find_word(text, name).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_placeholders_in_prose_skips_code() {
        for (text, expected) in [
            ("{a} and {b-c}", &["a", "b-c"][..]),
            ("${shell} {} {open", &[]),
            ("GET /users/{id} `f({x})` `{date}`", &["date"]),
            ("```\n{code}\n```\n{prose}", &["prose"]),
        ] {
            let names: Vec<_> = find_placeholders_in_prose(text).map(|(_, name)| name).collect();
            assert_eq!(names, expected, "{text}");
        }
    }
}
