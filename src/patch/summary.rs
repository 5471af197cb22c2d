//! The list of patches and forks, with the status and the change of each.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::{
    bmad::{ShippedFile, Target},
    patch::{
        content::{Base, decode_text},
        copies::CopyState,
        file_state::{Expected, PatchStatus, compute_expected},
        format::FilePatch,
        inspector::Inspector,
        store::PatchStore,
    },
};

#[derive(Clone, Debug, Default, Serialize)]
pub struct PatchListing {
    pub patches: Vec<PatchSummary>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forks: Vec<ForkSummary>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PatchSummary {
    #[serde(flatten)]
    pub change: ContentChange,
    pub status: PatchStatus,
}

#[derive(Clone, Debug, Serialize)]
pub struct ForkSummary {
    pub skill: Target,
    pub source: Target,
    pub status: PatchStatus,
}

/// Two versions of a shipped file. Only the identity of the file is serialized.
#[derive(Clone, Debug, Serialize)]
pub struct ContentChange {
    #[serde(flatten)]
    pub file: ShippedFile,
    #[serde(skip)]
    pub before: Base,
    #[serde(skip)]
    pub after: Base,
}

impl ContentChange {
    /// Returns the change from the stored patch `before` to the stored patch `after` of `file`.
    /// Returns `None` if the two make the same change.
    pub fn from_patches(
        file: &ShippedFile,
        before: Option<&FilePatch>,
        after: Option<&FilePatch>,
    ) -> Option<Self> {
        let get_content = |patch: &FilePatch| Base::from_content(patch.content.clone());
        let (before, after) = match (before, after) {
            (None, None) => return None,
            (None, Some(after)) => (after.base.clone(), get_content(after)),
            (Some(before), None) => (get_content(before), before.base.clone()),
            // The changes of BMad between the two bases are not part of the patch.
            (Some(before), Some(after)) => match compute_expected(file, before, &after.base) {
                Expected::Patched(rebased) => (Base::from_content(rebased), get_content(after)),
                _ => (after.base.clone(), get_content(after)),
            },
        };
        if before == after { None } else { Some(Self { file: file.clone(), before, after }) }
    }

    /// Returns the removed lines and the added lines. Both are empty for a binary file.
    pub fn list_changed_lines(&self) -> [Vec<&str>; 2] {
        let [old, new] = [&self.before, &self.after].map(|version| {
            version.bytes().and_then(decode_text).unwrap_or_default().lines().collect::<Vec<_>>()
        });
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for operation in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
            if operation.tag() != similar::DiffTag::Equal {
                removed.extend(&old[operation.old_range()]);
                added.extend(&new[operation.new_range()]);
            }
        }
        [removed, added]
    }

    /// Returns whether the file's name or a changed line contains `text`, in any case.
    pub fn contains_text(&self, text: &str) -> bool {
        let (text, name) = (text.to_lowercase(), self.file.to_string());
        let mut lines = self.list_changed_lines().into_iter().flatten().chain([name.as_str()]);
        lines.any(|line| line.to_lowercase().contains(&text))
    }
}

impl PatchListing {
    /// Lists the patches and forks of the skills that pass `is_included`.
    pub fn new(inspector: &Inspector, is_included: impl Fn(&Target) -> bool) -> Self {
        let mut listing = Self::default();
        for state in inspector.inspect_patches(&is_included) {
            let Some(patch) = &state.patch else { continue };
            let (before, after) = (patch.base.clone(), Base::from_content(patch.content.clone()));
            let change = ContentChange { file: state.file.clone(), before, after };
            listing.patches.push(PatchSummary { change, status: state.status() });
        }
        for (skill, record) in inspector.store.forks.iter().filter(|(skill, _)| is_included(skill))
        {
            let status = compute_fork_status(inspector, skill);
            listing.forks.push(ForkSummary {
                skill: skill.clone(),
                source: record.source.clone(),
                status,
            });
        }
        listing
    }

    pub fn is_empty(&self) -> bool {
        self.patches.is_empty() && self.forks.is_empty()
    }

    /// Keeps the patches and forks that contain `text`, in any case.
    pub fn retain_matching(&mut self, text: &str) {
        self.patches.retain(|patch| patch.change.contains_text(text));
        self.forks.retain(|fork| {
            [&fork.skill, &fork.source].iter().any(|name| name.contains(&text.to_lowercase()))
        });
    }
}

/// Returns whether the unpatched files of the fork `skill` are built and up to date.
fn compute_fork_status(inspector: &Inspector, skill: &Target) -> PatchStatus {
    if inspector.get_fork(skill).is_none() {
        return PatchStatus::Orphaned;
    }
    let mut states = inspector.list_files(skill).into_iter().map(|file| inspector.inspect(&file));
    if states.any(|state| state.patch.is_none() && state.has_copy(&CopyState::Outdated)) {
        PatchStatus::NotApplied
    } else {
        PatchStatus::Applied
    }
}

/// Returns the change of each patch that differs between the stores `before` and `after`.
pub fn diff_patch_stores(before: &PatchStore, after: &PatchStore) -> Vec<ContentChange> {
    let files: BTreeSet<&ShippedFile> = before.patches.keys().chain(after.patches.keys()).collect();
    let diff_file =
        |file| ContentChange::from_patches(file, before.patches.get(file), after.patches.get(file));
    files.into_iter().filter_map(diff_file).collect()
}
