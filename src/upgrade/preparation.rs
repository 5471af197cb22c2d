//! The steps of an upgrade before the installer runs.

use std::{
    collections::{BTreeMap, HashSet},
    path::PathBuf,
};

use crate::{
    bmad::{BMAD_DIRECTORY, join_relative_path, list_module_config_paths},
    error::Result,
    history::open_history,
    patch::{CopyState, Inspector, list_unsaved_edits},
    project::{Project, is_ignored_name},
    upgrade::{
        baseline::{BASELINE_FILE, Baseline},
        error::UpgradeError,
    },
};

/// The content of files, by their path in the project.
type FileContents = BTreeMap<String, Vec<u8>>;

/// What an upgrade must know about the install that the installer replaces.
pub struct PreviousInstall {
    pub baseline: Baseline,
    /// The directory with the baseline, and a copy of each file that is not as BMad ships it.
    pub backup_directory: PathBuf,
    custom_files: FileContents,
}

/// Fails if the installer would erase an edit that no patch stores.
pub fn ensure_edits_saved(project: &Project) -> Result<()> {
    let inspector = Inspector::try_new(project)?;
    let mut paths = Vec::new();
    for state in list_unsaved_edits(&inspector) {
        // The installer keeps a fork's directory.
        if !inspector.store.forks.contains_key(&state.file.skill) {
            paths.extend(state.find_copy(&CopyState::Edited).map(|copy| copy.path().to_owned()));
        }
    }
    if paths.is_empty() { Ok(()) } else { Err(UpgradeError::UnsavedEdits { paths }.into()) }
}

impl PreviousInstall {
    /// Backs up `baseline`, and the modified files, settings and customizations of `project`.
    pub fn back_up(project: &Project, baseline: Baseline) -> Result<Self> {
        let custom_files = read_custom_files(project);
        let mut files = read_modified_files(project);
        files.extend(read_setting_files(project));
        files.extend(custom_files.clone());
        files.insert(BASELINE_FILE.to_owned(), baseline.to_bytes());
        let backup_directory = open_history(project).back_up_install(&files)?;
        Ok(Self { baseline, backup_directory, custom_files })
    }

    /// Fails if a file of `_bmad/custom/` is missing from `project`, and was not just renamed.
    pub(super) fn ensure_custom_files_exist(&self, project: &Project) -> Result<()> {
        let files = read_custom_files(project);
        let added = files.iter().filter(|(path, _)| !self.custom_files.contains_key(*path));
        let added_contents: HashSet<&Vec<u8>> = added.map(|(_, bytes)| bytes).collect();
        let mut paths = Vec::new();
        for (path, bytes) in &self.custom_files {
            if !files.contains_key(path) && !added_contents.contains(bytes) {
                paths.push(path.clone());
            }
        }
        if paths.is_empty() {
            Ok(())
        } else {
            Err(UpgradeError::CustomFilesDeleted { paths }.into())
        }
    }
}

fn read_files(project: &Project, paths: &[PathBuf]) -> FileContents {
    let read_file =
        |path: &PathBuf| Some((project.display_path(path), project.fs().read_optional(path)?));
    paths.iter().filter_map(read_file).collect()
}

fn read_custom_files(project: &Project) -> FileContents {
    let (fs, directory) = (project.fs(), project.override_path());
    let Ok(real_path) = fs.resolve_allowed_path(directory) else { return FileContents::new() };
    let names = fs.list_files_unrecorded(&real_path, is_ignored_name).into_keys();
    read_files(project, &Vec::from_iter(names.map(|name| join_relative_path(directory, &name))))
}

/// Reads the settings that the installer regenerates. The manifest cannot detect an edit of them.
fn read_setting_files(project: &Project) -> FileContents {
    let root = &project.install.root;
    let directory = root.join(BMAD_DIRECTORY);
    let mut paths = vec![directory.join("config.toml"), directory.join("config.user.toml")];
    for (module, _) in project.fs().list_directory(&directory).unwrap_or_default().iter() {
        paths.extend(list_module_config_paths(root, module));
    }
    read_files(project, &paths)
}

/// Returns the content of each installed file that differs from the manifest, by its path in the
/// project. Without a manifest, any skill file may be modified, so all are returned.
fn read_modified_files(project: &Project) -> FileContents {
    let (install, fs) = (&project.install, project.fs());
    let inspector = Inspector::new(project);
    let modifications = inspector.modifications();
    let mut paths: Vec<PathBuf> =
        modifications.files.iter().map(|file| file.path.clone()).collect();
    for skill in install.skills() {
        for copy in skill.copies.iter().filter(|copy| copy.starts_with(&install.root)) {
            if (!skill.layout().has_manifests || modifications.is_in_divergent_directory(copy))
                && let Ok(real_path) = fs.resolve_allowed_path(copy)
            {
                let names = fs.list_files_unrecorded(&real_path, is_ignored_name).into_keys();
                paths.extend(names.map(|name| join_relative_path(copy, &name)));
            }
        }
    }
    read_files(project, &paths)
}
