//! Arrays of steps, in which order matters and an entry may be repeated intentionally.

use super::{METADATA, PROJECT_ROOT};
use crate::document::{KeyPath, Node, ValueType};

const READ_VERBS: [&str; 6] = ["read", "load", "consult", "follow", "review", "open"];
/// Words that make a file optional, anywhere in the sentence.
const CONDITION_WORDS: [&str; 4] = ["if", "when", "unless", "exists"];
/// Words that, before a path, suggest that the file is written or is not to be read.
const NON_READ_WORDS: [&str; 8] =
    ["create", "write", "save", "append", "generate", "to", "into", "not"];

/// Returns whether `entry` of the array `key` is a step, whose position matters.
pub fn is_ordered_step(key: &KeyPath, entry: &Node) -> bool {
    entry.value_type() == ValueType::String
        && !METADATA.unordered_arrays.iter().any(|name| name == key.name())
}

/// Returns the length of the longest prefix of `local` that is a suffix of `inherited`. Such steps
/// were probably copied from the inherited array.
pub fn count_copied_steps(inherited: &[Node], local: &[&Node]) -> usize {
    let is_overlap = |&length: &usize| {
        inherited[inherited.len() - length..].iter().eq(local[..length].iter().copied())
    };
    (1..=inherited.len().min(local.len())).rev().find(is_overlap).unwrap_or(0)
}

/// Returns the `{project-root}` paths that `step` tells the model to read. Files that are optional,
/// or that the step may create, are omitted.
pub fn find_required_files(step: &str) -> impl Iterator<Item = &str> {
    let lines = step.lines().filter(|line| line.contains('{'));
    lines.flat_map(|line| line.split(". ")).filter_map(find_required_file)
}

/// Returns the first `{project-root}` path in `sentence`, if it is a file to read unconditionally.
fn find_required_file(sentence: &str) -> Option<&str> {
    let (before_path, from_path) = sentence.split_at(sentence.find(PROJECT_ROOT)?);
    let path = from_path.split([' ', ',', ';', ')', '`', '"', '\'', '#']).next()?;
    let path = path.trim_end_matches(['.', ':']);
    let is_file = path.rsplit('/').next()?.contains('.') && !path.contains('<');
    let is_required = contains_any_word(before_path, &READ_VERBS)
        && !contains_any_word(before_path, &NON_READ_WORDS)
        && !contains_any_word(before_path, &CONDITION_WORDS)
        && !contains_any_word(from_path, &CONDITION_WORDS);
    (is_file && is_required).then_some(path)
}

/// Returns whether `text` contains one of the lower-case `words`, in any case.
fn contains_any_word(text: &str, words: &[&str]) -> bool {
    text.split([' ', ',', '(', ')']).any(|word| words.contains(&word.to_lowercase().as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_required_files_omits_optional_and_written_files() {
        for (step, expected) in [
            ("Read {project-root}/a.md.", Some("{project-root}/a.md")),
            ("Read {project-root}/a.md if it exists.", None),
            ("Review it and write to {project-root}/a.md.", None),
            ("Read {project-root}/docs", None),
        ] {
            assert_eq!(find_required_files(step).next(), expected, "{step}");
        }
    }
}
