//! Detects source files that set one key of a target to different values.

use std::{collections::HashMap, path::PathBuf};

use crate::{
    bmad::{OverrideId, SourceFile, Target},
    document::KeyPath,
    merge::LeafValue,
    text::truncate_text,
};

/// The value that each source file has for each destination key. If two files have different
/// values, neither is merged, because the result would depend on their order.
#[derive(Default)]
pub struct SourceConflicts {
    values: HashMap<(OverrideId, KeyPath), Vec<(PathBuf, LeafValue)>>,
}

impl SourceConflicts {
    /// Records that `file` has `leaf` for `target`. The leaves of one file must be added
    /// consecutively, and only its last leaf for each key is kept.
    pub fn add_value(&mut self, target: &Target, file: &SourceFile, leaf: &LeafValue) {
        let destination = OverrideId::new(target, file.override_layer());
        let values = self.values.entry((destination, leaf.key.clone())).or_default();
        values.pop_if(|(path, _)| *path == file.path);
        values.push((file.path.clone(), leaf.clone()));
    }

    /// Returns a message if a file other than `file` sets the key of `leaf` in `target` to another
    /// value. Array entries do not conflict with each other.
    pub(super) fn describe_conflict(
        &self,
        target: &Target,
        file: &SourceFile,
        leaf: &LeafValue,
    ) -> Option<String> {
        let destination = OverrideId::new(target, file.override_layer());
        let values = self.values.get(&(destination, leaf.key.clone()))?;
        let (path, other) = values.iter().find(|(path, other)| {
            *path != file.path && !(leaf.is_entry && other.is_entry) && other.value != leaf.value
        })?;
        let value = truncate_text(&other.value.to_string());
        Some(format!("{} sets it to {value} for {target}", path.file_name()?.display()))
    }
}
