//! Reverse deltas, with which a draft undoes a step.
//!
//! A clone of the project for each step would be simpler, but the clones would retain every version
//! of each edited file, so memory would grow with the step count times the file size. A delta
//! retains only the bytes that the step changed.

use std::ops::Range;

use super::Project;
use crate::{
    bmad::{Layer, SourceFile},
    document::FileContent,
};

/// The changes that revert the unsaved files of a project to an earlier state.
#[derive(Debug)]
pub struct ReverseDelta {
    files: Vec<FileDelta>,
}

#[derive(Debug)]
struct FileDelta {
    name: String,
    layer: Layer,
    earlier_content: EarlierContent,
}

#[derive(Debug)]
enum EarlierContent {
    /// The file had no unsaved change.
    Saved,
    /// The file did not exist.
    Missing,
    /// The splice turns the later content into the earlier content.
    Spliced(ByteSplice),
}

/// The replacement of one byte range.
#[derive(Debug)]
struct ByteSplice {
    range: Range<usize>,
    replacement: Vec<u8>,
}

impl ByteSplice {
    /// Returns the shortest single splice that turns `from` into `to`.
    fn from_difference(from: &[u8], to: &[u8]) -> Self {
        let prefix_len = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        let reversed_pairs = from[prefix_len..].iter().rev().zip(to[prefix_len..].iter().rev());
        let suffix_len = reversed_pairs.take_while(|(a, b)| a == b).count();
        Self {
            range: prefix_len..from.len() - suffix_len,
            replacement: to[prefix_len..to.len() - suffix_len].to_vec(),
        }
    }

    fn apply_to(&self, bytes: &[u8]) -> Vec<u8> {
        [&bytes[..self.range.start], &self.replacement, &bytes[self.range.end..]].concat()
    }
}

/// Returns the delta that reverts the unsaved files of `project` to those of `earlier`.
pub fn compute_reverse_delta(project: &Project, earlier: &Project) -> ReverseDelta {
    let mut files = Vec::new();
    for (name, file) in project.list_files_changed_since(earlier) {
        let earlier_file = earlier.get_file(name);
        let earlier_content = if earlier_file.content == project.get_saved_file(name).content {
            EarlierContent::Saved
        } else if let Some(earlier_bytes) = earlier_file.content.bytes() {
            let bytes = file.content.bytes().unwrap_or_default();
            EarlierContent::Spliced(ByteSplice::from_difference(bytes, earlier_bytes))
        } else {
            EarlierContent::Missing
        };
        files.push(FileDelta { name: name.to_owned(), layer: earlier_file.layer, earlier_content });
    }
    ReverseDelta { files }
}

/// Reverts `project`, which must be in the state for which `delta` was computed.
pub fn apply_reverse_delta(project: &mut Project, delta: ReverseDelta) {
    let later = project.clone();
    for FileDelta { name, layer, earlier_content } in delta.files {
        let file = project.get_file(&name);
        project.pending.remove(&name);
        let content = match earlier_content {
            EarlierContent::Saved => continue,
            EarlierContent::Missing => FileContent::Missing,
            EarlierContent::Spliced(splice) => {
                FileContent::Bytes(splice.apply_to(file.content.bytes().unwrap_or_default()))
            }
        };
        project.set_file(&name, SourceFile::new(file.path.clone(), layer, content));
    }
    project.refresh_install(&later);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splice_stores_only_differing_bytes() {
        for (from, to, expected_replacement) in [
            ("abc", "abc", ""),
            ("abc", "aXc", "X"),
            ("aa", "aaa", "a"),
            ("aaa", "aa", ""),
            ("", "abc", "abc"),
            ("abc", "", ""),
        ] {
            let splice = ByteSplice::from_difference(from.as_bytes(), to.as_bytes());
            assert_eq!(splice.replacement, expected_replacement.as_bytes(), "{from} to {to}");
            assert_eq!(splice.apply_to(from.as_bytes()), to.as_bytes());
        }
    }
}
