//! The state of one shipped file: its patch, its expected content and its installed copies.

use std::fmt;

use serde::Serialize;

use crate::{
    bmad::ShippedFile,
    merge::Versions,
    patch::{
        content::{Base, Content},
        copies::{CopyState, InstalledCopy},
        format::FilePatch,
        merge::{PatchConflict, merge_file},
    },
    project::has_expected_hash,
};

#[derive(Clone, Debug)]
pub struct FileState {
    pub file: ShippedFile,
    pub patch: Option<FilePatch>,
    /// The file under whose name the patch is stored. It differs from `file` if BMad has renamed
    /// the skill.
    pub stored_as: ShippedFile,
    /// The file as the installed release ships it.
    pub shipped: Base,
    /// Whether the installer's manifest confirms `shipped`. Otherwise it is inferred from the
    /// copies, and an edit cannot be distinguished from an update.
    pub has_manifest: bool,
    pub expected: Expected,
    pub copies: Vec<InstalledCopy>,
}

/// The content that the copies of a file should have.
#[derive(Clone, Debug)]
pub enum Expected {
    /// The file has no patch.
    Shipped,
    /// The patch, merged with any changes that BMad has made since.
    Patched(Content),
    /// The patch does not merge with the shipped file, which stays as it is.
    Conflict(PatchConflict),
    /// BMad no longer ships the patched file, or its skill is not installed in the project.
    Orphaned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum PatchStatus {
    Applied,
    NotApplied,
    Conflict,
    Orphaned,
}

impl fmt::Display for PatchStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FileState {
    pub fn status(&self) -> PatchStatus {
        match self.expected {
            Expected::Conflict(_) => PatchStatus::Conflict,
            Expected::Orphaned => PatchStatus::Orphaned,
            _ if self.is_applied() => PatchStatus::Applied,
            _ => PatchStatus::NotApplied,
        }
    }

    /// Returns whether the copies have the expected content. Divergent copies are not considered.
    fn is_applied(&self) -> bool {
        let mut copies = self.copies.iter().filter(|copy| copy.state != CopyState::Divergent);
        self.has_copy(&CopyState::Current) && copies.all(|copy| copy.state == CopyState::Current)
    }

    /// Returns the base of the patch, or the content of a copy, if it has the SHA-256 `hash`.
    pub(super) fn find_local_version(&self, hash: &str) -> Option<&[u8]> {
        let base = self.patch.as_ref().and_then(|patch| patch.base.bytes());
        let copies = self.copies.iter().filter_map(|copy| copy.content.as_deref());
        base.into_iter().chain(copies).find(|bytes| has_expected_hash(bytes, hash))
    }

    pub fn has_copy(&self, state: &CopyState) -> bool {
        self.find_copy(state).is_some()
    }

    pub fn find_copy(&self, state: &CopyState) -> Option<&InstalledCopy> {
        self.copies.iter().find(|copy| copy.state == *state)
    }

    /// Returns the content that each copy should have, or `None` if that is the shipped text and
    /// only its hash is known.
    pub fn get_expected_content(&self) -> Option<Content> {
        match &self.expected {
            Expected::Patched(content) => Some(content.clone()),
            _ => self.shipped.to_content(),
        }
    }

    pub(super) fn is_expected(&self, content: Option<&[u8]>) -> bool {
        match &self.expected {
            Expected::Patched(expected) => expected.as_deref() == content,
            _ => self.shipped.matches(content),
        }
    }

    /// Returns why the patch is orphaned.
    pub fn describe_orphan(&self) -> String {
        if self.copies.is_empty() {
            format!("cannot apply the patch: {} is not installed in this project", self.file.skill)
        } else {
            format!("cannot apply the patch: BMad no longer ships {}", self.file)
        }
    }

    /// Returns the path of the first copy, or the file's own name if it has no copy.
    pub fn format_copy_path(&self) -> String {
        self.copies.first().map_or_else(|| self.file.to_string(), |copy| copy.path().to_owned())
    }
}

/// Returns the content that `patch` produces on `shipped`, the current version of `file`.
pub fn compute_expected(file: &ShippedFile, patch: &FilePatch, shipped: &Base) -> Expected {
    if patch.base.is_same_version(shipped) || shipped.matches(patch.content.as_deref()) {
        return Expected::Patched(patch.content.clone());
    }
    if *shipped == Base::Missing {
        return Expected::Orphaned;
    }
    if matches!(patch.base, Base::HashOnly(_)) || matches!(shipped, Base::HashOnly(_)) {
        return Expected::Conflict(PatchConflict::NoBase);
    }
    let versions = Versions {
        base: patch.base.bytes(),
        ours: patch.content.as_deref(),
        theirs: shipped.bytes(),
    };
    merge_file(file, versions).map_or_else(Expected::Conflict, Expected::Patched)
}
