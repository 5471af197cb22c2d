//! The options that determine which project is opened, and where its skills are searched for.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use indexmap::IndexSet;

use super::{ProjectError, detection::detect_skill_layout, skill_roots::find_default_skill_roots};
use crate::{
    bmad::{BMAD_DIRECTORY, join_relative_path},
    error::Result,
    fs::{CachedFs, DiskFs, Environment, FileSystem},
};

#[derive(Clone, Debug)]
pub struct ProjectOptions {
    pub file_system: Arc<dyn FileSystem>,
    pub environment: Environment,
    /// If `None`, the root is the nearest ancestor of the working directory that has `_bmad/`.
    pub project_root: Option<PathBuf>,
    /// A skills directory that replaces the default skills directories.
    pub skills_root: Option<PathBuf>,
    /// Additional skills directories, with the lowest precedence.
    pub extra_roots: Vec<PathBuf>,
    /// Whether to follow a repository's symlinks that point outside it.
    pub follows_links: bool,
    /// Whether to treat user files as missing, as in a teammate's clone. Such a project is never
    /// saved.
    pub is_team_only: bool,
}

impl ProjectOptions {
    pub fn new(environment: Environment) -> Self {
        Self {
            file_system: Arc::new(DiskFs),
            environment,
            project_root: None,
            skills_root: None,
            extra_roots: Vec::new(),
            follows_links: false,
            is_team_only: false,
        }
    }

    /// Creates a file system with an empty cache.
    pub fn create_fs(&self) -> CachedFs {
        let fs = CachedFs::new(self.file_system.clone());
        if self.follows_links { fs.with_all_symlinks_allowed() } else { fs }
    }

    /// `project_root` as an absolute path.
    pub fn explicit_root(&self) -> Option<PathBuf> {
        self.project_root.as_deref().map(|root| self.environment.resolve_path(root))
    }

    /// Returns the project root. Fails if BMad is not installed there.
    pub fn find_root(&self, fs: &CachedFs) -> Result<PathBuf> {
        let has_bmad = |directory: &Path| fs.is_directory(&directory.join(BMAD_DIRECTORY));
        if let Some(root) = self.explicit_root() {
            if !has_bmad(&root) {
                let installer_command = self.infer_installer_command(fs);
                return Err(ProjectError::InvalidRoot { root, installer_command }.into());
            }
            log::debug!("using the explicit project root {root:?}");
            return Ok(root);
        }
        let working_directory = &self.environment.working_directory;
        let Some(root) = working_directory.ancestors().find(|directory| has_bmad(directory)) else {
            let installer_command = self.infer_installer_command(fs);
            return Err(ProjectError::RootNotFound { installer_command }.into());
        };
        log::debug!("detected the project root {root:?} from {working_directory:?}");
        Ok(root.to_owned())
    }

    /// Returns the command that creates `_bmad/`. BMad 7 is recognizable without that directory,
    /// because its skills are installed first and its setup skill then creates `_bmad/`.
    fn infer_installer_command(&self, fs: &CachedFs) -> &'static str {
        let setup_skill =
            join_relative_path(&self.environment.working_directory, ".agents/skills/bmad");
        detect_skill_layout(fs, &setup_skill).installer_command
    }

    /// Returns the skills directories of the project at `root`, highest precedence first.
    pub fn find_skill_roots(&self, fs: &CachedFs, root: &Path) -> IndexSet<PathBuf> {
        let mut roots = match &self.skills_root {
            Some(path) => IndexSet::from([self.environment.resolve_path(path)]),
            None => find_default_skill_roots(fs, &self.environment, root),
        };
        roots.extend(self.extra_roots.iter().map(|path| self.environment.resolve_path(path)));
        log::debug!("skills directories, highest precedence first: {roots:?}");
        roots
    }
}
