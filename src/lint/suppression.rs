//! Parses `# skilltailor: allow(rule)` comments, which suppress diagnostics.

use super::rule::Rule;
use crate::{bmad::SourceFile, document::Node};

/// The number of bytes at the end of a line that are searched for the comment. The limit avoids
/// reading a long line once for each of its diagnostics.
const MAX_COMMENT_LENGTH: usize = 400;

struct AllowComment {
    rules: Vec<Rule>,
    is_on_own_line: bool,
}

/// Returns the rules that are allowed at `offset`, by a comment at the end of the same line or by a
/// comment that is alone on the previous line.
pub(super) fn list_allowed_rules(file: &SourceFile, offset: usize) -> Vec<Rule> {
    let line_number = file.line_number(offset);
    let mut rules = Vec::new();
    if let Some(comment) = parse_allow_comment(file.get_line_bytes(line_number)) {
        rules.extend(comment.rules);
    }
    if line_number > 1
        && let Some(comment) = parse_allow_comment(file.get_line_bytes(line_number - 1))
        && comment.is_on_own_line
    {
        rules.extend(comment.rules);
    }
    rules
}

/// Returns whether a comment in `file` marks `entry` as an intended duplicate.
pub fn is_allowed_duplicate(file: &SourceFile, entry: &Node) -> bool {
    list_allowed_rules(file, entry.span.start).contains(&Rule::DuplicateEntry)
}

fn parse_allow_comment(line: &[u8]) -> Option<AllowComment> {
    let text = String::from_utf8_lossy(&line[line.len().saturating_sub(MAX_COMMENT_LENGTH)..]);
    let (prefix, directive) = text.split_once("skilltailor:")?;
    let code = prefix.trim_end().strip_suffix('#')?;
    let (names, _) = directive.trim_start().strip_prefix("allow(")?.split_once(')')?;
    let mut rules = Vec::new();
    for name in names.split(',') {
        match name.trim().parse() {
            Ok(rule) => rules.push(rule),
            Err(_) => log::debug!("ignored the unknown rule {name:?} in an allow comment"),
        }
    }
    Some(AllowComment { rules, is_on_own_line: code.trim().is_empty() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parse_allow_comment_returns_known_rules() {
        for (line, expected) in [
            ("# skilltailor: allow(secret)", Some((vec![Rule::Secret], true))),
            ("a = 1 #skilltailor:allow(nope, syntax)", Some((vec![Rule::Syntax], false))),
            ("a = 'skilltailor: allow(secret)'", None),
            ("# skilltailor: allow(secret", None),
        ] {
            let comment = parse_allow_comment(line.as_bytes());
            let actual = comment.map(|comment| (comment.rules, comment.is_on_own_line));
            assert_eq!(actual, expected, "{line}");
        }
    }
}
