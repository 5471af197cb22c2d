//! Merges a lost generation into the current content of its file.

use crate::{
    bmad::{OverrideId, SourceFile},
    document::FileContent,
    error::Result,
    merge::{MergeResult, MergeScope, ThreeWayMerge},
    state::{Generation, StoredBytes},
};

#[derive(Debug, Default)]
pub struct GenerationMerge {
    /// The file's new content, or `None` if it does not change.
    pub bytes: Option<Vec<u8>>,
    /// One message for each conflicting value or whole file. A conflict keeps the current content.
    pub conflicts: Vec<String>,
}

impl GenerationMerge {
    fn from_content(bytes: &[u8]) -> Self {
        Self { bytes: Some(bytes.to_vec()), conflicts: Vec::new() }
    }

    fn from_conflict(message: String) -> Self {
        Self { bytes: None, conflicts: vec![message] }
    }

    /// Returns whether the file already contains all changes of the generation.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_none() && self.conflicts.is_empty()
    }
}

/// Merges `generation` into `current`, the content of the file `name`. An override is merged by
/// value, and any other file as a whole.
pub fn merge_generation(
    name: &str,
    generation: &Generation,
    current: &SourceFile,
) -> GenerationMerge {
    let saved_bytes = generation.text.as_slice();
    let base_bytes = generation.base.as_ref().map(StoredBytes::as_slice);
    if current.content.bytes() == Some(saved_bytes) {
        return GenerationMerge::default();
    }
    if !current.exists() {
        return GenerationMerge::from_content(saved_bytes);
    }
    let is_at_base = base_bytes.is_some() && current.content.bytes() == base_bytes;
    if OverrideId::from_file_name(name).is_none() {
        if is_at_base {
            return GenerationMerge::from_content(saved_bytes);
        }
        let message = "the file differs from its backup, and was not overwritten";
        return GenerationMerge::from_conflict(message.to_owned());
    }
    let to_file = |bytes: &[u8]| {
        SourceFile::new(current.path.clone(), current.layer, FileContent::Bytes(bytes.to_vec()))
    };
    let backup = to_file(saved_bytes);
    // A user file without values can have comments that the backup is missing. Those comments are kept.
    let backup_text = backup.text();
    let can_replace = is_at_base
        && (!generation.is_user_file
            || current.text().lines().all(|line| backup_text.contains(line)));
    let base =
        to_file(if is_at_base && !can_replace { &[] } else { base_bytes.unwrap_or_default() });
    match merge_values(current, &base, &backup) {
        // Replacing the whole file also restores its formatting.
        Ok(merge) if can_replace && merge.bytes.is_some() => {
            GenerationMerge { bytes: Some(saved_bytes.to_vec()), ..merge }
        }
        Ok(merge) => merge,
        Err(_) if can_replace => GenerationMerge::from_content(saved_bytes),
        Err(error) => GenerationMerge::from_conflict(format!("cannot merge the backup: {error}")),
    }
}

/// Applies the diff between `base` and `backup` to `current`. Fails if any of the three files does
/// not parse.
fn merge_values(
    current: &SourceFile,
    base: &SourceFile,
    backup: &SourceFile,
) -> Result<GenerationMerge> {
    let (ours, base, theirs) = (current.document()?, base.document()?, backup.document()?);
    let MergeResult { document, conflicts } =
        ThreeWayMerge { ours, base, theirs, scope: MergeScope::WholeFile }.run()?;
    Ok(GenerationMerge {
        bytes: if document.root() == ours.root() { None } else { Some(document.text().into()) },
        conflicts: conflicts
            .iter()
            .map(|conflict| conflict.format_description("the file", "its backup"))
            .collect(),
    })
}
