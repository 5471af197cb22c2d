//! The three-way merge of text: by lines, and then by words within the lines that conflict.
//!
//! BMad writes a paragraph on one line, so two edits of one line are often independent.

use indexmap::IndexSet;
use serde::Serialize;
use similar::{MergeResolution, TextMerge};

use crate::merge::three_way::Versions;

/// The result of [`merge_text_by_words`].
#[derive(Clone, Debug)]
pub struct MergedText {
    regions: Vec<Region>,
}

#[derive(Clone, Debug)]
enum Region {
    Resolved(String),
    Conflict(TextConflict),
}

/// Whole lines that both sides changed differently.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TextConflict {
    /// The 1-based number of the first line in their text.
    pub line: usize,
    pub base: String,
    pub ours: String,
    pub theirs: String,
}

impl MergedText {
    pub fn list_conflicts(&self) -> Vec<TextConflict> {
        let mut conflicts = Vec::new();
        for region in &self.regions {
            if let Region::Conflict(conflict) = region {
                conflicts.push(conflict.clone());
            }
        }
        conflicts
    }

    /// Returns the merged text, or `None` if there is a conflict.
    pub fn to_clean_text(&self) -> Option<String> {
        if self.regions.iter().any(|region| matches!(region, Region::Conflict(_))) {
            return None;
        }
        Some(self.resolve_with(|_| String::new()))
    }

    /// Returns the merged text, with the result of `resolve` in place of each conflict.
    pub fn resolve_with(&self, resolve: impl Fn(&TextConflict) -> String) -> String {
        let mut text = String::new();
        for region in &self.regions {
            match region {
                Region::Resolved(resolved) => text += resolved,
                Region::Conflict(conflict) => text += &resolve(conflict),
            }
        }
        text
    }
}

/// Merges `versions` by lines, and retries each conflict by words.
pub fn merge_text_by_words(versions: Versions<&str>) -> MergedText {
    let mut merged = merge_text_by_lines(versions);
    for region in &mut merged.regions {
        let Region::Conflict(TextConflict { base, ours, theirs, .. }) = &*region else { continue };
        let words = Versions { base, ours, theirs }.map(|text| split_words(text));
        if let Some(text) = merge_tokens(&words).to_clean_text() {
            *region = Region::Resolved(text);
        }
    }
    merged
}

/// Merges `versions` by lines, as `git merge-file` does.
pub fn merge_text_by_lines(versions: Versions<&str>) -> MergedText {
    merge_tokens(&versions.map(|text| text.split_inclusive('\n').collect()))
}

/// Returns whether both sides of `versions` change the same or adjacent lines, even in the same way.
pub fn has_overlapping_changes(Versions { base, ours, theirs }: Versions<&str>) -> bool {
    let merge = TextMerge::from_lines(base, ours, theirs);
    let mut resolutions = merge.regions().iter().map(|region| region.resolution());
    resolutions
        .any(|resolution| matches!(resolution, MergeResolution::Both | MergeResolution::Conflict))
}

/// Compares `ours` and `theirs`, which have no common base. Each difference becomes a conflict.
pub fn compare_as_conflicts(ours: &str, theirs: &str) -> MergedText {
    let [ours, theirs] = [ours, theirs].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let convert_operation = |operation: &similar::DiffOp| {
        let (tag, our_range, their_range) = operation.as_tag_tuple();
        let (line, ours) = (their_range.start + 1, ours[our_range].concat());
        if tag == similar::DiffTag::Equal {
            return Region::Resolved(ours);
        }
        Region::Conflict(TextConflict {
            line,
            base: String::new(),
            ours,
            theirs: theirs[their_range].concat(),
        })
    };
    let operations = similar::capture_diff_slices(similar::Algorithm::Myers, &ours, &theirs);
    MergedText { regions: operations.iter().map(convert_operation).collect() }
}

/// Splits `text` into line breaks, and words with the spaces that follow them. A space is never a
/// token between two words, so that it cannot align two unrelated sentences.
fn split_words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for line in text.split_inclusive('\n') {
        let (content, line_break) = line.split_at(line.strip_suffix('\n').unwrap_or(line).len());
        words.extend(content.split_inclusive(' '));
        if !line_break.is_empty() {
            words.push(line_break);
        }
    }
    words
}

fn merge_tokens(tokens: &Versions<Vec<&str>>) -> MergedText {
    // `TextMerge` merges only lines, so each distinct token becomes a line with its number.
    let mut distinct_tokens = IndexSet::new();
    let [base, ours, theirs] = [&tokens.base, &tokens.ours, &tokens.theirs].map(|tokens| {
        let numbers = tokens.iter().map(|&token| distinct_tokens.insert_full(token).0);
        numbers.map(|number| format!("{number}\n")).collect::<String>()
    });

    let mut regions = Vec::new();
    for region in TextMerge::from_lines(&base, &ours, &theirs).regions() {
        let ours = tokens.ours[region.ours_range()].concat();
        let theirs = tokens.theirs[region.theirs_range()].concat();
        regions.push(match region.resolution() {
            MergeResolution::Conflict => Region::Conflict(TextConflict {
                line: region.theirs_range().start + 1,
                base: tokens.base[region.base_range()].concat(),
                ours,
                theirs,
            }),
            MergeResolution::Theirs => Region::Resolved(theirs),
            _ => Region::Resolved(ours),
        });
    }
    MergedText { regions }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_independent_edits_and_rejects_overlapping_edits() {
        for (base, ours, theirs, expected) in [
            ("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", Some("A\nb\nC\n")),
            ("a\nb\n", "A\nb\n", "a\nB\n", Some("A\nB\n")),
            ("one two three\n", "1 two three\n", "one two 3\n", Some("1 two 3\n")),
            ("a\rb\n", "a\rb\nc", "x\na\rb\n", Some("x\na\rb\nc")),
            ("one two\n", "1 two\n", "one 2\n", None),
            ("one two three\n", "", "one 2 three\n", None),
            ("a\n", "a\nb\n", "a\nc\n", None),
        ] {
            let merged = merge_text_by_words(Versions { base, ours, theirs });
            assert_eq!(merged.to_clean_text().as_deref(), expected, "{ours:?} and {theirs:?}");
        }
    }
}
