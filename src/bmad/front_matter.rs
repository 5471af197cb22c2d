//! Reads the `description` from the front matter of a skill's `SKILL.md`.

/// Returns the description in `markdown` for display, with block scalars and escapes decoded.
pub fn parse_description(markdown: &str) -> String {
    let lines = list_front_matter_lines(markdown.trim_start_matches('\u{feff}'));
    let description = find_raw_description(&lines);
    if [">", ">-", "|", "|-"].contains(&description) {
        let following = lines.iter().skip_while(|line| !line.starts_with("description:")).skip(1);
        let block = following.take_while(|line| line.starts_with(' ')).map(|line| line.trim());
        return block.collect::<Vec<_>>().join(" ");
    }
    let has_line_prefix = |prefix: &str| lines.iter().any(|line| line.starts_with(prefix));
    if has_line_prefix("description: '") {
        description.replace("''", "'")
    } else if has_line_prefix("description: \"") {
        description.replace("\\\"", "\"")
    } else {
        description.to_owned()
    }
}

/// Returns the description in `markdown` as BMad's `list_customizable_skills.py` prints it. That
/// script decodes no escapes, and prints only the indicator of a block scalar.
pub fn parse_listed_description(markdown: &str) -> &str {
    find_raw_description(&list_front_matter_lines(markdown))
}

/// Returns the non-blank lines between the two `---` delimiters. They are not parsed as YAML,
/// because BMad also lists skills whose front matter is invalid YAML.
fn list_front_matter_lines(markdown: &str) -> Vec<&str> {
    let is_delimiter = |line: &str| line.trim_end() == "---" && line.ends_with(['\n', '\r']);
    let mut lines = markdown.split_inclusive(['\n', '\r']);
    if !lines.next().is_some_and(is_delimiter) {
        return Vec::new();
    }
    let mut front_matter = Vec::new();
    for line in lines.filter(|line| !line.trim().is_empty()) {
        if is_delimiter(line) {
            return front_matter;
        }
        front_matter.push(line);
    }
    Vec::new()
}

/// Returns the text after `description:` in `lines`, without its enclosing quotes.
fn find_raw_description<'a>(lines: &[&'a str]) -> &'a str {
    let value = lines.iter().find_map(|line| line.trim().strip_prefix("description:"));
    let value = value.unwrap_or_default().trim();
    let is_quoted =
        ['"', '\''].into_iter().any(|quote| value.starts_with(quote) && value.ends_with(quote));
    if is_quoted { value.get(1..value.len() - 1).unwrap_or_default() } else { value }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn description_is_decoded_only_for_display() {
        for (markdown, displayed, listed) in [
            ("---\ndescription: a: b\n---\n", "a: b", "a: b"),
            ("---\r\ndescription: 'it''s'\r\n---\r\n", "it's", "it''s"),
            ("---\ndescription: >\n  one\n  two\nname: x\n---\n", "one two", ">"),
            ("---\ndescription: unclosed\n", "", ""),
        ] {
            assert_eq!(parse_description(markdown), displayed);
            assert_eq!(parse_listed_description(markdown), listed);
        }
    }
}
