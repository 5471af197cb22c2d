//! The committed versions of patches and forks. A copy that matches one is outdated, not edited.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use crate::{
    bmad::{PATCH_DIRECTORY, ShippedFile, Target},
    fs::display_path,
    git::FileHistory,
    patch::{
        base_search::get_real_path,
        fork_record::ForkRecord,
        format::FilePatch,
        store::{format_fork_name, format_patch_name, parse_patch_name},
    },
    project::Project,
};

/// Reads git's history of the patch directory on first use.
#[derive(Debug, Default)]
pub(super) struct EarlierVersions {
    history: OnceLock<Option<FileHistory>>,
}

impl EarlierVersions {
    pub fn list_patches(&self, project: &Project, file: &ShippedFile) -> Vec<FilePatch> {
        let versions = self.read_versions(project, &format_patch_name(file));
        versions.iter().filter_map(|bytes| FilePatch::parse(bytes).ok()).collect()
    }

    pub fn list_forks(&self, project: &Project, skill: &Target) -> Vec<ForkRecord> {
        let versions = self.read_versions(project, &format_fork_name(skill));
        versions.iter().filter_map(|bytes| ForkRecord::parse(bytes).ok()).collect()
    }

    /// Lists the files that have a staged or committed patch.
    pub fn list_patched_files(&self, project: &Project) -> BTreeSet<ShippedFile> {
        let directory = get_real_path(project, PATCH_DIRECTORY);
        let paths = self.load_history(project).into_iter().flat_map(FileHistory::list_paths);
        let names =
            paths.map(|path| format!("{PATCH_DIRECTORY}/{}", display_path(&directory, path)));
        names.filter_map(|name| parse_patch_name(&name)).collect()
    }

    fn read_versions(&self, project: &Project, name: &str) -> Vec<Arc<[u8]>> {
        let path = get_real_path(project, name);
        self.load_history(project).iter().flat_map(|history| history.read_versions(&path)).collect()
    }

    /// Returns `None` if `project` is not in a repository.
    fn load_history(&self, project: &Project) -> Option<&FileHistory> {
        let history = self.history.get_or_init(|| {
            let directory = get_real_path(project, PATCH_DIRECTORY);
            let repository = project.fs().find_repository(&directory)?;
            Some(FileHistory::load(&repository, &[directory]))
        });
        history.as_ref()
    }
}
