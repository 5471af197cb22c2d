//! The three-way merge of override documents, by value instead of by line.

mod comments;
mod lists;
mod matching;

use std::collections::BTreeSet;

use comments::{MovedEntry, add_their_comments, edit_and_move_comments, remove_deleted_comments};
pub use matching::{EntryMatch, is_similar, match_entries};

use super::ConflictPolicy;
use crate::{
    document::{Document, KeyPath, Node, NodePath, Patch, PathSegment, ValueType},
    error::Result,
    text::truncate_pair,
};

/// Applies the changes between `base` and `theirs` to `ours`. An item is merged atomically, as in
/// BMad's own merge.
#[derive(Clone, Copy)]
pub struct ThreeWayMerge<'a> {
    pub ours: &'a Document,
    pub base: &'a Document,
    pub theirs: &'a Document,
    pub scope: MergeScope<'a>,
}

#[derive(Clone, Copy)]
pub enum MergeScope<'a> {
    /// The three documents are versions of one file.
    WholeFile,
    /// `base` and `theirs` contain only some of the file's values, such as those of one pack.
    Subset {
        /// The IDs of the values that count as local even if `base` contains them. See
        /// [`format_value_id`].
        preserved: &'a BTreeSet<String>,
        /// Whether their value replaces ours wherever the two differ. A local entry that is only
        /// similar to an entry of `base` is kept next to theirs, and is reported as a conflict.
        prefers_theirs: bool,
    },
}

pub struct MergeResult {
    /// `ours` with every change applied that does not conflict.
    pub document: Document,
    pub conflicts: Vec<Conflict>,
}

/// A value that both sides changed differently. `None` means that the side removed it.
#[derive(Debug)]
pub struct Conflict {
    pub key: KeyPath,
    pub ours: Option<Node>,
    pub theirs: Option<Node>,
}

impl Conflict {
    /// Returns a message with both values. `our_label` and `their_label` name the two sides.
    pub fn format_description(&self, our_label: &str, their_label: &str) -> String {
        let format_value =
            |value: &Option<Node>| value.as_ref().map_or("removed".to_owned(), Node::to_string);
        let [ours, theirs] = truncate_pair(&format_value(&self.ours), &format_value(&self.theirs));
        format!("`{}` is {ours} in {our_label}, but {theirs} in {their_label}", self.key)
    }
}

/// The three versions of one value.
#[derive(Clone, Copy)]
pub struct Versions<T> {
    pub ours: T,
    pub base: T,
    pub theirs: T,
}

impl<T> Versions<T> {
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Versions<U> {
        Versions {
            ours: convert(self.ours),
            base: convert(self.base),
            theirs: convert(self.theirs),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    Ours,
    Theirs,
    Conflict,
}

/// Chooses between two versions of a value or file, where `None` means absent.
/// [`ConflictPolicy::Replace`] chooses theirs even if only ours changed.
pub fn resolve_three_way<T: PartialEq>(
    Versions { ours, base, theirs }: Versions<Option<T>>,
    conflict_policy: ConflictPolicy,
) -> Resolution {
    if ours == theirs || (base.is_none() && theirs.is_none()) {
        Resolution::Ours
    } else if ours == base || conflict_policy == ConflictPolicy::Replace {
        Resolution::Theirs
    } else if base == theirs {
        Resolution::Ours
    } else {
        Resolution::Conflict
    }
}

/// Returns the value ID, `key = value`, which identifies a value regardless of its position. Pack
/// records store these IDs.
pub fn format_value_id(key: &KeyPath, value: &Node) -> String {
    format!("{key} = {value}")
}

impl ThreeWayMerge<'_> {
    pub fn run(self) -> Result<MergeResult> {
        let ours = remove_deleted_comments(self)?;
        let mut plan = MergePlan::new(self.scope);
        let documents = Versions { ours: &ours, base: self.base, theirs: self.theirs };
        plan.merge_value(&KeyPath::default(), documents.map(|document| Some(document.root())));

        let merged = edit_and_move_comments(&ours, &plan.moved_entries, |ours| {
            ours.apply_patch(&plan.patch)
        })?;
        let document = add_their_comments(self, merged)?.append_lost_comments(&[&ours], &[])?;
        Ok(MergeResult { document, conflicts: plan.conflicts })
    }
}

impl MergeScope<'_> {
    fn prefers_theirs(self) -> bool {
        matches!(self, Self::Subset { prefers_theirs: true, .. })
    }

    fn is_preserved(self, key: &KeyPath, value: &Node) -> bool {
        match self {
            Self::Subset { preserved, .. } if !preserved.is_empty() => {
                preserved.contains(&format_value_id(key, value))
            }
            _ => false,
        }
    }

    fn is_preserved_id(self, value_id: &str) -> bool {
        matches!(self, Self::Subset { preserved, .. } if preserved.contains(value_id))
    }
}

/// The edits that turn `ours` into the merged document, and the conflicts that were found.
struct MergePlan<'a> {
    scope: MergeScope<'a>,
    patch: Patch,
    moved_entries: Vec<MovedEntry>,
    conflicts: Vec<Conflict>,
}

impl<'a> MergePlan<'a> {
    fn new(scope: MergeScope<'a>) -> Self {
        Self { scope, patch: Patch::default(), moved_entries: Vec::new(), conflicts: Vec::new() }
    }

    /// Adds the edits that merge the `versions` of the value at `key`, recursively.
    fn merge_value(&mut self, key: &KeyPath, mut versions: Versions<Option<&Node>>) {
        let Versions { ours, base, theirs } = versions;
        if ours == theirs || (base == theirs && !self.scope.prefers_theirs()) {
            return;
        }
        let has_only_type = |value_type: ValueType| {
            [ours, base, theirs].into_iter().flatten().all(|node| node.value_type() == value_type)
        };
        if has_only_type(ValueType::Table) {
            let their_members = theirs.into_iter().flat_map(Node::members);
            let is_removed = |name: &str| theirs.and_then(|table| table.get(name)).is_none();
            let removed_members =
                base.into_iter().flat_map(Node::members).filter(|(name, _)| is_removed(name));
            for (name, _) in their_members.chain(removed_members) {
                self.merge_value(&key.join(name), versions.map(|table| table?.get(name)));
            }
            return;
        }
        if has_only_type(ValueType::Array) {
            return lists::plan_array(self, key, versions);
        }
        if ours.is_some_and(|value| self.scope.is_preserved(key, value)) {
            versions.base = None;
        }
        if self.resolve_or_record_conflict(key, versions) {
            match theirs {
                Some(value) => self.patch.values.push((to_node_path(key), value.clone())),
                None => self.patch.removals.push(to_node_path(key)),
            }
        }
    }

    /// Returns whether their version of `key` replaces ours. A conflict is recorded, and keeps ours.
    fn resolve_or_record_conflict(
        &mut self,
        key: &KeyPath,
        versions: Versions<Option<&Node>>,
    ) -> bool {
        let conflict_policy = if self.scope.prefers_theirs() {
            ConflictPolicy::Replace
        } else {
            ConflictPolicy::Keep
        };
        let resolution = resolve_three_way(versions, conflict_policy);
        if resolution == Resolution::Conflict {
            self.conflicts.push(Conflict {
                key: key.clone(),
                ours: versions.ours.cloned(),
                theirs: versions.theirs.cloned(),
            });
        }
        resolution == Resolution::Theirs
    }
}

/// Converts a `key` that contains only table names, and no item code, to a path.
fn to_node_path(key: &KeyPath) -> NodePath {
    key.iter().cloned().map(PathSegment::Name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bmad::OverrideLayer;

    fn parse_document(text: &str) -> Document {
        Document::parse(text.to_owned(), OverrideLayer::Team).unwrap()
    }

    #[test]
    fn merge_applies_their_changes_and_keeps_ours_on_conflict() {
        for (ours, base, theirs, expected, conflict_count) in [
            ("a = 1", "a = 1", "a = 2", "a = 2", 0),
            ("a = 3", "a = 1", "a = 1", "a = 3", 0),
            ("a = 3", "a = 1", "a = 2", "a = 3", 1),
            ("a = 1\nb = 1", "a = 1", "", "b = 1", 0),
            ("a = [1, 2, 9]", "a = [1, 2]", "a = [0, 1]", "a = [0, 1, 9]", 0),
        ] {
            let result = ThreeWayMerge {
                ours: &parse_document(ours),
                base: &parse_document(base),
                theirs: &parse_document(theirs),
                scope: MergeScope::WholeFile,
            }
            .run()
            .unwrap();
            assert_eq!(result.document.root(), parse_document(expected).root(), "{ours:?}");
            assert_eq!(result.conflicts.len(), conflict_count, "{ours:?}");
        }
    }
}
