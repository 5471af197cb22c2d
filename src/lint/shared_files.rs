//! The text files in `_bmad/custom/` that git shares and that are not overrides, such as templates.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use super::{
    diagnostic::Diagnostic,
    rules::{merge_conflict, secret},
};
use crate::{
    bmad::{Layer, OverrideId, SourceFile},
    document::FileContent,
    fs::GitStatus,
    privacy::is_user_file,
    project::{
        PACK_DIRECTORY, Project, is_probable_override, list_files_with_suffix, query_git_status,
    },
};

pub(super) struct SharedFile {
    /// The path relative to `_bmad/custom/`.
    pub name: String,
    pub file: Arc<SourceFile>,
    /// Whether git's index has a merge conflict for the file.
    pub is_unmerged: bool,
}

/// Reports the secrets and merge conflicts in every shared file.
pub(super) fn check_shared_files(project: &Project) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for shared in load_shared_files(project) {
        let mut file_diagnostics = secret::check_file_secrets(&shared.file);
        file_diagnostics.extend(merge_conflict::check_shared_file(project, &shared));
        // `is_user_file` runs git, so it is called only for a file that has diagnostics.
        if !file_diagnostics.is_empty() && !is_user_file(project, &shared.name) {
            diagnostics.extend(file_diagnostics);
        }
    }
    diagnostics
}

/// Loads the shared files, with their unsaved changes. Omits files that git ignores, binary files,
/// and files that cannot be read or exceed the size limit.
pub(super) fn load_shared_files(project: &Project) -> Vec<SharedFile> {
    let fs = project.fs();
    // The value is the unsaved version of the file, if there is one.
    let mut files: BTreeMap<String, Option<Arc<SourceFile>>> = BTreeMap::new();
    for name in list_files_with_suffix(fs, project.override_path(), "") {
        files.insert(name, None);
    }
    for (name, file) in project.list_changed_files() {
        files.insert(name.to_owned(), Some(file.clone()));
    }
    files.retain(|name, _| is_attachment_name(project, name));

    let paths: Vec<PathBuf> =
        files.keys().map(|name| fs.resolve_parent_symlinks(&project.resolve_path(name))).collect();
    let mut shared_files = Vec::new();
    for ((name, unsaved), git_entry) in files.into_iter().zip(query_git_status(project, &paths)) {
        if git_entry.status == GitStatus::Ignored {
            continue;
        }
        let file = unsaved.unwrap_or_else(|| {
            let path = project.resolve_path(&name);
            let content = fs.read_optional(&path).map_or(FileContent::Missing, FileContent::Bytes);
            Arc::new(SourceFile::new(path, Layer::Team, content))
        });
        if file.content.bytes().is_some_and(|bytes| !bytes.contains(&0)) {
            shared_files.push(SharedFile { name, file, is_unmerged: git_entry.is_unmerged });
        } else {
            log::debug!("skipped the shared file {name:?}, which is not readable text");
        }
    }
    shared_files
}

/// Returns whether `name` is an attachment: a file in `_bmad/custom/` that is not an override, a
/// pack record or git metadata.
fn is_attachment_name(project: &Project, name: &str) -> bool {
    match name.split_once('/') {
        Some(("" | PACK_DIRECTORY, _)) => false,
        Some(_) => name.split('/').all(|component| component != ".git"),
        None => OverrideId::from_file_name(name).is_none_or(|id| {
            !project.install.is_target(&id.target) && !is_probable_override(project, &id.target)
        }),
    }
}
