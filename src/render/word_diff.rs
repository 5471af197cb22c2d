//! Finds the words that differ between two versions of a line.

use similar::{ChangeTag, TextDiff};

/// The maximum length in bytes of a changed range that gets a word diff. A longer range is
/// highlighted entirely, because its word diff would delay the wizard's next frame.
const MAX_WORD_DIFF_LENGTH: usize = 1000;

/// A substring of a line, which is highlighted if it differs from the other version.
#[derive(Clone, Copy)]
pub(super) struct Segment<'a> {
    pub text: &'a str,
    pub is_highlighted: bool,
}

impl<'a> Segment<'a> {
    pub fn plain(text: &'a str) -> Self {
        Self { text, is_highlighted: false }
    }

    fn new_highlighted(text: &'a str) -> Self {
        Self { text, is_highlighted: true }
    }
}

/// The segments of the old and the new version of a line.
pub(super) struct WordDiff<'a> {
    pub old: Vec<Segment<'a>>,
    pub new: Vec<Segment<'a>>,
}

/// Splits the lines `old` and `new` into segments, and highlights the changed words. Highlights
/// nothing if less than a third of the shorter line is unchanged.
pub(super) fn diff_words<'a>(old: &'a str, new: &'a str) -> WordDiff<'a> {
    let prefix_length = measure_common_words(old.split_inclusive(' '), new.split_inclusive(' '));
    let suffix_length = measure_common_words(
        old[prefix_length..].split_inclusive(' ').rev(),
        new[prefix_length..].split_inclusive(' ').rev(),
    );
    let old_middle = &old[prefix_length..old.len() - suffix_length];
    let new_middle = &new[prefix_length..new.len() - suffix_length];

    let mut diff = diff_changed_ranges(old_middle, new_middle);
    for segments in [&mut diff.old, &mut diff.new] {
        segments.insert(0, Segment::plain(&old[..prefix_length]));
        segments.push(Segment::plain(&old[old.len() - suffix_length..]));
    }

    let unchanged_length: usize = diff
        .new
        .iter()
        .filter(|segment| !segment.is_highlighted)
        .map(|segment| segment.text.trim().len())
        .sum();
    if unchanged_length * 3 < old.len().min(new.len()) {
        return WordDiff { old: vec![Segment::plain(old)], new: vec![Segment::plain(new)] };
    }
    diff
}

/// Returns the total length in bytes of the leading words that both iterators have in common.
fn measure_common_words<'a>(
    old_words: impl Iterator<Item = &'a str>,
    new_words: impl Iterator<Item = &'a str>,
) -> usize {
    old_words.zip(new_words).take_while(|(old, new)| old == new).map(|(word, _)| word.len()).sum()
}

/// Diffs `old` and `new`, which are two lines without their common prefix and suffix.
fn diff_changed_ranges<'a>(mut old: &'a str, mut new: &'a str) -> WordDiff<'a> {
    if old.len().max(new.len()) > MAX_WORD_DIFF_LENGTH {
        return WordDiff {
            old: vec![Segment::new_highlighted(old)],
            new: vec![Segment::new_highlighted(new)],
        };
    }
    let mut diff = WordDiff { old: Vec::new(), new: Vec::new() };
    for change in TextDiff::from_unicode_words(old, new).iter_all_changes() {
        let length = change.value().len();
        let is_highlighted = change.tag() != ChangeTag::Equal;
        if change.tag() != ChangeTag::Insert {
            diff.old.push(Segment { text: &old[..length], is_highlighted });
            old = &old[length..];
        }
        if change.tag() != ChangeTag::Delete {
            diff.new.push(Segment { text: &new[..length], is_highlighted });
            new = &new[length..];
        }
    }
    diff
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Joins `segments`, with brackets around the highlighted ones.
    fn format_segments(segments: &[Segment]) -> String {
        let format_segment = |segment: &Segment| {
            if segment.is_highlighted { format!("[{}]", segment.text) } else { segment.text.into() }
        };
        segments.iter().map(format_segment).collect()
    }

    #[test]
    fn diff_words_highlights_changes_only_in_similar_lines() {
        for (old, new, expected_old, expected_new) in [
            (
                "We host in EU now",
                "We host in UK now",
                "We host in [EU] now",
                "We host in [UK] now",
            ),
            ("Run the tests", "Run the unit tests", "Run the tests", "Run the [unit][ ]tests"),
            ("Be brief", "Use tables", "Be brief", "Use tables"),
            ("", "", "", ""),
        ] {
            let diff = diff_words(old, new);
            assert_eq!(format_segments(&diff.old), expected_old);
            assert_eq!(format_segments(&diff.new), expected_new);
        }
    }
}
