//! Three-way merge of prose by lines.

use similar::{MergeResolution, TextMerge};

use super::Versions;
use crate::text::is_blank;

/// Merges texts with LF line endings. If both sides only inserted lines at the same position, the
/// result contains both insertions. Returns `None` for any other conflict, and if any version is
/// blank.
pub(super) fn merge_text(versions: &Versions<&str>) -> Option<String> {
    let Versions { base, ours, theirs } = *versions;
    if [base, ours, theirs].into_iter().any(is_blank) {
        return None;
    }
    // Appending to an unterminated last line must not count as changing that line.
    let terminated = versions.map(|text| format!("{}\n", text.strip_suffix('\n').unwrap_or(text)));
    let merge = TextMerge::from_lines(&terminated.base, &terminated.ours, &terminated.theirs);
    let mut lines: Vec<&str> = Vec::new();
    for region in merge.regions() {
        let our_lines = region.ours_range().filter_map(|index| merge.ours_line(index));
        let their_lines = region.theirs_range().filter_map(|index| merge.theirs_line(index));
        match region.resolution() {
            MergeResolution::Conflict if region.base_range().is_empty() => {
                append_insertions(&mut lines, our_lines.collect(), their_lines.collect());
            }
            MergeResolution::Conflict => return None,
            MergeResolution::Theirs => lines.extend(their_lines),
            _ => lines.extend(our_lines),
        }
    }
    let mut text = lines.concat();
    // The result ends with a newline if `theirs` does, or, where `ours` added or removed the final
    // newline, if `ours` does.
    let terminator_source =
        if ours.ends_with('\n') == base.ends_with('\n') { theirs } else { ours };
    if !terminator_source.ends_with('\n') {
        text.pop();
    }
    Some(text)
}

/// Appends the insertions `ours` and `theirs` to `lines`. Their common leading and trailing
/// paragraphs are appended only once.
fn append_insertions<'a>(lines: &mut Vec<&'a str>, ours: Vec<&'a str>, theirs: Vec<&'a str>) {
    let is_quoted = |line: Option<&&str>| line.is_some_and(|line| line.starts_with('>'));
    // An insertion that continues a block quote must precede an insertion that ends the quote.
    let is_swapped = is_quoted(lines.last()) && is_quoted(theirs.last()) && !is_quoted(ours.last());
    let (first, second) = if is_swapped { (theirs, ours) } else { (ours, theirs) };

    let prefix_length = count_common_lines(&first, &second);
    let reverse_remainder =
        |side: &[&'a str]| side[prefix_length..].iter().rev().copied().collect();
    let (first_reversed, second_reversed): (Vec<_>, Vec<_>) =
        (reverse_remainder(&first), reverse_remainder(&second));
    let suffix_length = count_common_lines(&first_reversed, &second_reversed);
    lines.extend(&first[..first.len() - suffix_length]);
    lines.extend(&second[prefix_length..]);
}

/// Returns the number of lines in the longest common prefix of `first` and `second` that ends with
/// a complete paragraph or list item.
fn count_common_lines(first: &[&str], second: &[&str]) -> usize {
    fn strip_quote(line: &str) -> &str {
        line.trim_start_matches(['>', ' ']).trim_end()
    }
    let starts_block = |line: Option<&&str>| {
        let content = line.map_or("", |line| strip_quote(line));
        content.is_empty() || content.starts_with("- ") || content.starts_with("* ")
    };
    let common_length = first.iter().zip(second).take_while(|(a, b)| a == b).count();
    let is_boundary = |&length: &usize| {
        !strip_quote(first[length - 1]).is_empty()
            && starts_block(first.get(length))
            && starts_block(second.get(length))
    };
    (1..=common_length).rev().find(is_boundary).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merge_text_combines_only_compatible_changes() {
        for (base, ours, theirs, expected) in [
            ("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", Some("A\nb\nC\n")),
            ("a", "a\nb", "a\nc", Some("a\nb\nc")),
            ("- a\n", "- a\n- b\n- c\n", "- a\n- b\n- d\n", Some("- a\n- b\n- c\n- d\n")),
            ("a\n", "b\n", "c\n", None),
            ("", "b\n", "c\n", None),
        ] {
            let actual = merge_text(&Versions { base, ours, theirs });
            assert_eq!(actual.as_deref(), expected, "{ours:?} and {theirs:?}");
        }
    }
}
