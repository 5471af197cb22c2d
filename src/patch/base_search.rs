//! Finds the shipped text of a file that is modified in every installed copy, without a network.

use std::{path::PathBuf, sync::OnceLock};

use crate::{
    bmad::{SCRIPT_DIRECTORY, ShippedFile, join_relative_path},
    git::FileHistory,
    patch::{content::normalize_content, copies::InstalledCopy},
    project::{Project, has_expected_hash},
};

const PACKAGE_PATH: &str = "node_modules/bmad-method";

/// Searches git's history and npm's cache. Each source is listed once, on first use.
#[derive(Debug, Default)]
pub(super) struct BaseSearch {
    skill_history: OnceLock<Option<FileHistory>>,
    package_files: OnceLock<Vec<PathBuf>>,
}

impl BaseSearch {
    /// Returns a version of `file` that has the SHA-256 `hash`. `copies` are its installed copies.
    pub fn find_text(
        &self,
        project: &Project,
        file: &ShippedFile,
        copies: &[InstalledCopy],
        hash: &str,
    ) -> Option<Vec<u8>> {
        let package_files = self.package_files.get_or_init(|| list_package_files(project));
        let file_name = file.path.rsplit('/').next()?;
        let candidates = package_files.iter().filter(|path| path.ends_with(file_name));
        let mut cached_versions = candidates.filter_map(|path| project.fs().read_unrecorded(path));
        if let Some(bytes) = cached_versions.find(|bytes| has_expected_hash(bytes, hash)) {
            log::debug!("found the base of {file} in npm's cache");
            return Some(normalize_content(&bytes));
        }

        let history = self.skill_history.get_or_init(|| load_skill_history(project)).as_ref()?;
        let paths = copies.iter().map(|copy| get_real_path(project, &copy.name));
        let mut versions = paths.flat_map(|path| history.read_versions(&path));
        let bytes = versions.find(|bytes| has_expected_hash(bytes, hash))?;
        log::debug!("found the base of {file} in git's history");
        Some(normalize_content(&bytes))
    }
}

/// Returns the real path of the file `name`.
pub(super) fn get_real_path(project: &Project, name: &str) -> PathBuf {
    project.fs().resolve_symlinks(&project.resolve_path(name))
}

/// Loads the history of the project's skills directories and scripts, if it is in a repository.
fn load_skill_history(project: &Project) -> Option<FileHistory> {
    let (fs, root) = (project.fs(), &project.install.root);
    let repository = fs.find_repository(&fs.resolve_symlinks(root))?;
    let mut directories = project.install.options.find_skill_roots(fs, root);
    directories.insert(join_relative_path(root, SCRIPT_DIRECTORY));
    let real_paths = directories.iter().map(|directory| fs.resolve_symlinks(directory));
    let real_paths: Vec<PathBuf> =
        real_paths.filter(|path| path.starts_with(&repository)).collect();
    Some(FileHistory::load(&repository, &real_paths))
}

/// Lists the source files of each `bmad-method` package that `npx` or the project has unpacked.
fn list_package_files(project: &Project) -> Vec<PathBuf> {
    let fs = project.fs();
    let mut prefixes = vec![project.install.root.clone()];
    if let Some(cache) = &project.install.options.environment.npm_cache_directory {
        let directory = cache.join("_npx");
        let entries = if fs.is_directory(&directory) {
            fs.list_directory(&directory).unwrap_or_default()
        } else {
            Vec::new()
        };
        prefixes.extend(entries.iter().map(|(name, _)| directory.join(name)));
    }

    let mut files = Vec::new();
    for prefix in prefixes {
        let sources = join_relative_path(&prefix, PACKAGE_PATH).join("src");
        if let Ok(real_path) = fs.resolve_allowed_path(&sources)
            && fs.is_directory(&real_path)
        {
            let paths = fs.list_files_recursively(&real_path, |_| false);
            files.extend(paths.iter().map(|path| join_relative_path(&real_path, path)));
        }
    }
    files
}
