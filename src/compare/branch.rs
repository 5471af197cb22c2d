//! Computes the diff of the team's customizations between a branch and its merge base.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use super::{
    packs::{PackChange, diff_packs},
    revisions::{BaseRevision, ensure_git_objects_present, open_merge_base},
};
use crate::{
    analysis::{count_tokens, find_referenced_files},
    bmad::{Layer, OverrideId, OverrideLayer, SourceFile, Target, has_user_file_name},
    document::FileContent,
    error::Result,
    fs::{GITIGNORE, GlobMode, compute_sha256_hex, display_path},
    patch::{ContentChange, PatchStore, diff_patch_stores, format_fork_name, parse_patch_name},
    preview::{GroupedChange, group_changes_between},
    project::{
        PACK_DIRECTORY, Project, ensure_overrides_listable, is_probable_override,
        list_user_pack_files,
    },
    text::normalize_line_endings,
};

/// The number of hex digits of the hash that represents a binary file.
const SHORT_HASH_LENGTH: usize = 12;

pub struct BranchDiff {
    /// The merge base.
    pub commit: String,
    pub packs: Vec<PackChange>,
    pub changes: Vec<GroupedChange>,
    pub files: Vec<ChangedFile>,
    pub patches: Vec<ContentChange>,
    /// The change in the number of tokens that each target loads when it starts. Zeros are omitted.
    pub token_deltas: BTreeMap<Target, i64>,
    /// The overrides that did not parse at the merge base, and so count as empty in that revision.
    pub unparsed_at_base: Vec<String>,
}

impl BranchDiff {
    pub fn is_empty(&self) -> bool {
        self.packs.is_empty()
            && self.changes.is_empty()
            && self.files.is_empty()
            && self.patches.is_empty()
    }
}

/// A tracked file that is not an override, and that is in `_bmad/custom/` or that an override
/// refers to.
pub struct ChangedFile {
    pub path: String,
    pub before: SourceFile,
    pub after: SourceFile,
    /// The targets whose overrides refer to the file.
    pub targets: BTreeSet<Target>,
}

/// Compares `current`, which must be opened without the user layer, with its merge base with
/// `revision_name`. If there is a `target_filter`, packs and other targets are omitted.
pub fn compare_with_base(
    current: &Project,
    revision_name: &str,
    target_filter: Option<&[Target]>,
) -> Result<BranchDiff> {
    ensure_overrides_listable(current)?;
    let base = open_merge_base(current, revision_name)?;
    let (base_options, commit) = (base.project.install.options.clone(), base.commit.clone());
    let diff = compute_branch_diff(base, current, target_filter);
    ensure_git_objects_present(&base_options, Some(&commit))?;
    diff
}

fn compute_branch_diff(
    base: BaseRevision,
    current: &Project,
    target_filter: Option<&[Target]>,
) -> Result<BranchDiff> {
    let BaseRevision { project: mut base, commit, changed_paths } = base;
    let overrides = list_team_overrides(&base, current, target_filter);
    let mut unparsed_at_base = Vec::new();
    for name in overrides.keys() {
        // An invalid override is an error on the branch, but not at the merge base.
        current.get_file(name).document()?;
        if base.get_file(name).parsed().is_err() {
            base.set_content(name, FileContent::Missing);
            unparsed_at_base.push(name.clone());
        }
    }
    let changes = group_changes_between(&base, current, overrides.keys().map(String::as_str));

    let packs = if target_filter.is_none() { diff_packs(&base, current)? } else { Vec::new() };

    // An invalid patch is an error on the branch, but not at the merge base.
    let (base_store, store) = (PatchStore::load(&base), PatchStore::load(current));
    store.ensure_valid(current)?;
    let mut patches = diff_patch_stores(&base_store, &store);
    patches.retain(|change| {
        target_filter.is_none_or(|selected| selected.contains(&change.file.skill))
    });

    let mut excluded_names = list_user_pack_files(current);
    excluded_names.extend(overrides.keys().cloned());
    // A new fork is reported even if git does not track its record yet.
    let fork_paths = store.forks.keys().map(|fork| current.resolve_path(&format_fork_name(fork)));
    let changed_paths: BTreeSet<PathBuf> = changed_paths
        .into_iter()
        .chain(fork_paths)
        .filter(|path| !is_excluded_file(current, &excluded_names, path))
        .collect();
    let targets: Vec<&Target> = overrides.values().collect();
    let mut files = list_changed_files(&base, current, &targets, &changed_paths);
    if target_filter.is_some() {
        files.retain(|file| !file.targets.is_empty());
    }

    let mut changed_targets: BTreeSet<&Target> =
        changes.iter().flat_map(|change| &change.targets).collect();
    changed_targets.extend(files.iter().flat_map(|file| &file.targets));
    let mut tokens = BTreeMap::new();
    for target in changed_targets {
        let difference = count_team_tokens(current, target) - count_team_tokens(&base, target);
        if difference != 0 {
            tokens.insert(target.clone(), difference);
        }
    }
    Ok(BranchDiff {
        commit,
        packs,
        changes,
        files,
        patches,
        token_deltas: tokens,
        unparsed_at_base,
    })
}

/// Returns the target of each team override in `base` or `current`, by file name.
fn list_team_overrides(
    base: &Project,
    current: &Project,
    target_filter: Option<&[Target]>,
) -> BTreeMap<String, Target> {
    let mut overrides = BTreeMap::new();
    for name in current.list_file_names().union(&base.list_file_names()) {
        let Some(OverrideId { target, layer: OverrideLayer::Team }) =
            OverrideId::from_file_name(name)
        else {
            continue;
        };
        let is_override = current.install.is_target(&target)
            || is_probable_override(current, &target)
            || is_probable_override(base, &target);
        if is_override && target_filter.is_none_or(|selected| selected.contains(&target)) {
            overrides.insert((*name).to_owned(), target);
        }
    }
    overrides
}

fn count_team_tokens(project: &Project, target: &Target) -> i64 {
    let stack = project.get_stack(target);
    count_tokens(project, &stack, [Layer::Team; 2], GlobMode::AllMatches).team.cast_signed()
}

/// Returns whether the text diff omits `path`: it is in `excluded_names`, is a patch or this
/// tool's metadata, or is a user file.
fn is_excluded_file(project: &Project, excluded_names: &BTreeSet<String>, path: &Path) -> bool {
    let name = display_path(project.override_path(), path);
    excluded_names.contains(&name)
        || name == GITIGNORE
        || parse_patch_name(&name).is_some()
        || Path::new(&name).starts_with(PACK_DIRECTORY)
        || has_user_file_name(path)
}

/// Returns the files in `changed_paths` whose content differs, and that are in `_bmad/custom/` or
/// are referenced by the team override of one of `targets` in either revision.
fn list_changed_files(
    base: &Project,
    current: &Project,
    targets: &[&Target],
    changed_paths: &BTreeSet<PathBuf>,
) -> Vec<ChangedFile> {
    if changed_paths.is_empty() {
        return Vec::new();
    }
    let mut targets_by_path: BTreeMap<PathBuf, BTreeSet<Target>> = changed_paths
        .iter()
        .filter(|path| path.starts_with(current.override_path()))
        .map(|path| (path.clone(), BTreeSet::new()))
        .collect();
    for project in [base, current] {
        for &target in targets {
            for path in find_referenced_files(project, target, Layer::Team, |_, _| true) {
                if changed_paths.contains(&path) {
                    targets_by_path.entry(path).or_default().insert(target.clone());
                }
            }
        }
    }
    let mut files = Vec::new();
    for (path, targets) in targets_by_path {
        let before = load_comparable_file(base, &path);
        let after = load_comparable_file(current, &path);
        if before.content != after.content {
            files.push(ChangedFile { path: current.display_path(&path), before, after, targets });
        }
    }
    files
}

/// Loads the file at `path` as text that a diff can show. A symlink is not followed, because it may
/// point to a user file or outside the repository.
fn load_comparable_file(project: &Project, path: &Path) -> SourceFile {
    let content = match project.fs().read_link(path) {
        Some(destination) => {
            FileContent::Bytes(format!("(a symlink to {})\n", destination.display()).into_bytes())
        }
        None => convert_to_text(project.fs().read(path)),
    };
    SourceFile::new(path.to_owned(), Layer::Team, content)
}

/// Normalizes the line endings of `content`, which depend on the checkout. Replaces binary or
/// unreadable content with a one-line description.
fn convert_to_text(content: FileContent) -> FileContent {
    let text = match content {
        FileContent::Missing => return FileContent::Missing,
        FileContent::Unreadable(error) => format!("(unreadable: {})\n", error.message),
        FileContent::Bytes(bytes) => match str::from_utf8(&bytes) {
            Ok(text) => normalize_line_endings(text),
            Err(_) => {
                format!("(binary file: {})\n", &compute_sha256_hex(&bytes)[..SHORT_HASH_LENGTH])
            }
        },
    };
    FileContent::Bytes(text.into_bytes())
}
