//! `machine-path`: a shared value contains an absolute path that exists on only one machine.
//!
//! The path is broken for teammates. If it is inside the project, the fix replaces the project's
//! directory with `{project-root}`.

use std::ops::Range;

use crate::{
    bmad::{FieldSchema, Layer, PROJECT_ROOT, parse_path_reference},
    document::Node,
    lint::{Checker, Diagnostic, Fix, LocatedValue, Rule},
    project::Project,
};

const TRAILING_PUNCTUATION: [char; 5] = ['.', ',', ';', ')', '`'];
/// Account names that are examples, or that belong to no person.
const GENERIC_ACCOUNTS: [&str; 7] = ["shared", "public", "you", "me", "name", "user", "username"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum TextKind {
    /// The value is a path.
    Path,
    /// The value is prose, in which `/app/settings` or `/home/deploy/` may be a route or a
    /// directory on a server.
    Prose,
}

/// Reports the first machine-specific path in `text`.
pub fn check_portable_paths(
    checker: &Checker,
    value: &LocatedValue,
    text: &str,
    field: &FieldSchema,
) -> Option<Diagnostic> {
    if checker.layer == Layer::User || memchr::memchr2(b'/', b'\\', text.as_bytes()).is_none() {
        return None;
    }
    let kind = if parse_path_reference(text, Some(field)).is_some() {
        TextKind::Path
    } else {
        TextKind::Prose
    };
    for offset in find_absolute_path_offsets(text) {
        let suffix = &text[offset..];
        let root_length = match_project_root(checker.project, suffix, kind);
        if root_length.is_none() && !starts_with_home_directory(checker.project, suffix, kind) {
            continue;
        }
        let path = suffix.split_whitespace().next()?.trim_end_matches(TRAILING_PUNCTUATION);
        let message = format!("{path} is specific to one machine, so teammates do not have it");
        let Some(root_length) = root_length else {
            let help = format!(
                "Put the file in the project and start its path with {PROJECT_ROOT}/, or move this value to the user layer."
            );
            return Some(checker.create_diagnostic(Rule::MachinePath, value, message, help));
        };
        let fixed_text = replace_project_root(text, offset..offset + root_length);
        let help = format!("Start the path with {PROJECT_ROOT}.");
        let diagnostic = checker.create_diagnostic(Rule::MachinePath, value, message, help);
        return Some(diagnostic.with_fix(Fix::ReplaceValue(Node::from(&*fixed_text))));
    }
    None
}

/// Returns the length of the prefix of `text` that is the project's root directory, on this machine
/// or on a teammate's.
fn match_project_root(project: &Project, text: &str, kind: TextKind) -> Option<usize> {
    let root = &project.install.root;
    let local_root = root.to_string_lossy();
    let is_unambiguous = kind == TextKind::Path || root.components().count() > 2;
    if is_unambiguous
        && text.strip_prefix(&*local_root).is_some_and(|rest| rest.starts_with(['/', '\\']))
    {
        return Some(local_root.len());
    }
    // A teammate's root is in a home directory, has the same name, and contains the same file.
    let path = text.split_whitespace().next()?.replace('\\', "/");
    let root_component = format!("/{}/", root.file_name()?.to_string_lossy());
    let relative_offset = path.rfind(&root_component)? + root_component.len();
    let relative_path = path[relative_offset..].trim_end_matches(TRAILING_PUNCTUATION);
    let is_teammate_root = starts_with_home_directory(project, &path, TextKind::Path)
        && !relative_path.is_empty()
        && project.fs().exists(&root.join(relative_path));
    is_teammate_root.then_some(relative_offset - 1)
}

/// Returns whether `text` starts with a person's home directory. In prose, the only directory under
/// `/home` that counts is the current user's.
fn starts_with_home_directory(project: &Project, text: &str, kind: TextKind) -> bool {
    if let Some(home) = &project.install.options.environment.home_directory
        && home.components().count() > 2
        && text.starts_with(&format!("{}/", home.display()))
    {
        return true;
    }
    let path = text.get(1..).and_then(|rest| rest.strip_prefix(':')).unwrap_or(text);
    let has_account_under = |parent: &str| {
        let split = path.strip_prefix(parent).and_then(|rest| rest.split_once(['/', '\\']));
        split.is_some_and(|(account, _)| is_personal_account(account))
    };
    ["/Users/", "\\Users\\", "/mnt/c/Users/"].into_iter().any(has_account_under)
        || (kind == TextKind::Path && has_account_under("/home/"))
}

fn is_personal_account(name: &str) -> bool {
    name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c))
        && !GENERIC_ACCOUNTS.contains(&name.to_lowercase().as_str())
}

/// Returns each offset in `text` at which an absolute path may start: a separator or a drive letter
/// at the start of a word, or after `file:`.
fn find_absolute_path_offsets(text: &str) -> impl Iterator<Item = usize> {
    let offsets = text.match_indices(['/', '\\']).map(|(offset, _)| {
        let has_drive =
            matches!(text.as_bytes()[..offset], [.., letter, b':'] if letter.is_ascii_uppercase());
        if has_drive { offset - 2 } else { offset }
    });
    offsets.filter(|&offset| {
        let prefix = text[..offset].strip_suffix("file:").unwrap_or(&text[..offset]);
        prefix.chars().next_back().is_none_or(|c| c.is_whitespace() || "\"'`(=".contains(c))
    })
}

/// Replaces `root_span` of `text` with `{project-root}`, and converts the backslashes in the rest
/// of that path to slashes.
fn replace_project_root(text: &str, root_span: Range<usize>) -> String {
    let rest = &text[root_span.end..];
    let (path, suffix) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
    format!("{}{PROJECT_ROOT}{}{suffix}", &text[..root_span.start], path.replace('\\', "/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_absolute_path_offsets_skips_relative_paths_and_urls() {
        for (text, expected) in [
            ("/a/b", vec![0]),
            ("file:/a", vec![5]),
            (r"Read C:\a\b", vec![5]),
            ("docs/a https://x.com/a", vec![]),
        ] {
            assert_eq!(find_absolute_path_offsets(text).collect::<Vec<_>>(), expected, "{text}");
        }
    }

    #[test]
    fn replace_project_root_converts_only_that_path() {
        assert_eq!(
            replace_project_root(r"Read C:\p\a.md x\y", 5..9),
            r"Read {project-root}/a.md x\y"
        );
    }
}
