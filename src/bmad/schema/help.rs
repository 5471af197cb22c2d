//! Builds a field's help text from its description in `assets/fields.toml` and its comment in the
//! skill's `customize.toml`.

use super::{SchemaNode, TargetSchema};
use crate::{
    bmad::{METADATA, NodeExt, contains_word, get_description},
    document::KeyPath,
};

pub(super) fn build_help(schema: &TargetSchema, key: &KeyPath) -> String {
    match schema.look_up(key) {
        SchemaNode::ItemField { field: Some(field), .. } if !field.help.is_empty() => {
            field.help.clone()
        }
        SchemaNode::Item { depth, .. } | SchemaNode::ItemField { depth, .. } => {
            build_help(schema, &key.prefix(depth - 1))
        }
        SchemaNode::Field(_) => {
            let description = get_description(key).map(str::to_owned);
            let comment = find_comment(schema, key).or_else(|| find_shared_comment(schema, key));
            description.into_iter().chain(comment).collect::<Vec<_>>().join("\n")
        }
        SchemaNode::Table | SchemaNode::Unknown => String::new(),
    }
}

/// Returns the comment that documents the field `key` in a skill's defaults.
fn find_comment(schema: &TargetSchema, key: &KeyPath) -> Option<String> {
    if schema.is_config() {
        return None;
    }
    let mut documents = schema.files.iter().filter_map(|file| file.parsed().ok());
    let mut comments = documents
        .find_map(|document| Some(document.find_description(document.root().get_by_key(key)?)))?;
    let is_boilerplate =
        |line: &String| METADATA.boilerplate.iter().any(|phrase| line.contains(phrase));
    if comments.leading.iter().any(is_boilerplate) {
        comments.leading.clear();
    }
    let text = reflow_comments(comments.leading.iter().chain(&comments.trailing));
    if text.is_empty() { None } else { Some(text) }
}

/// Returns the comment of the field before `key`, if that comment mentions `key`. One comment often
/// documents two consecutive fields.
fn find_shared_comment(schema: &TargetSchema, key: &KeyPath) -> Option<String> {
    let previous_index = schema.fields.get_index_of(key)?.checked_sub(1)?;
    let (previous_key, _) = schema.fields.get_index(previous_index)?;
    find_comment(schema, previous_key).filter(|comment| contains_word(comment, key.name()))
}

/// Strips the `#` from `comments`, and joins hard-wrapped lines. Headings, list entries and
/// indented lines, which are examples or tables, stay on separate lines.
fn reflow_comments<'a>(comments: impl Iterator<Item = &'a String>) -> String {
    let mut text = String::new();
    let mut is_previous_prose = false;
    for comment in comments {
        let line = comment.trim_start_matches('#').trim_end();
        let line = line.strip_prefix(' ').unwrap_or(line);
        let is_heading = line.starts_with("---") || line.starts_with("──");
        let line = if is_heading { line.trim_matches(['-', '─', ' ']) } else { line };
        let is_prose = !is_heading && !line.is_empty() && !line.starts_with([' ', '-']);
        if !line.is_empty() && !text.is_empty() {
            text.push(if is_prose && is_previous_prose { ' ' } else { '\n' });
        }
        text += line;
        is_previous_prose = is_prose;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reflow_comments_joins_only_prose() {
        for (comments, expected) in [
            ("# one\n# two\n#\n# three", "one two\nthree"),
            ("# --- Title ---\n# text\n#   example\n# - entry", "Title\ntext\n  example\n- entry"),
        ] {
            let lines: Vec<String> = comments.lines().map(str::to_owned).collect();
            assert_eq!(reflow_comments(lines.iter()), expected);
        }
    }
}
