//! The changes that a draft makes to patches and to the installed copies of shipped files.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use crate::{
    bmad::{ShippedFile, SourceFile, Target},
    draft::Draft,
    patch::{
        ContentChange, Expected, FilePatch, Inspector, compute_expected, find_renamed_file,
        parse_patch_name,
    },
    preview::file_changes::{FileAction, FileChange},
    project::Project,
};

/// The copies of a skill's files that get the same action.
#[derive(Debug)]
pub struct CopyGroup {
    pub action: FileAction,
    pub skill: Target,
    pub paths: IndexSet<String>,
    /// The coding tools' directories, such as `.claude`.
    pub tool_directories: IndexSet<String>,
}

/// Returns the change that `draft` makes to each patch.
pub fn list_patch_changes(draft: &Draft) -> Vec<ContentChange> {
    let project = draft.project();
    let parse_patch = |file: &SourceFile| FilePatch::parse(file.content.bytes()?).ok();
    let compare_versions = |(name, after): (&str, &Arc<SourceFile>)| {
        let file = parse_patch_name(name)?;
        let before = parse_patch(&project.get_saved_file(name));
        if !after.exists() && is_superseded(project, &file, before.as_ref()?) {
            return None;
        }
        ContentChange::from_patches(&file, before.as_ref(), parse_patch(after).as_ref())
    };
    project.list_changed_files().filter_map(compare_versions).collect()
}

/// Returns whether deleting `patch` reverts nothing, because it moves to a renamed skill or because
/// the installed release of `file` includes it.
fn is_superseded(project: &Project, file: &ShippedFile, patch: &FilePatch) -> bool {
    if find_renamed_file(project, file, patch).is_some() {
        return true;
    }
    let shipped = Inspector::new(project).inspect(file).shipped;
    match compute_expected(file, patch, &shipped) {
        Expected::Patched(content) => shipped.matches(content.as_deref()),
        _ => false,
    }
}

/// Groups the `changes` to installed copies by skill and action. Other changes are ignored.
pub fn group_copy_changes(changes: &[FileChange]) -> Vec<CopyGroup> {
    let mut groups: IndexMap<(Target, FileAction), CopyGroup> = IndexMap::new();
    for change in changes {
        let Some(copy) = change.shipped_copy.clone() else { continue };
        let ShippedFile { skill, path } = copy.file;
        let group = groups.entry((skill.clone(), change.action)).or_insert_with(|| CopyGroup {
            action: change.action,
            skill,
            paths: IndexSet::new(),
            tool_directories: IndexSet::new(),
        });
        group.paths.insert(path);
        group.tool_directories.insert(copy.tool_directory);
    }
    groups.into_values().collect()
}
