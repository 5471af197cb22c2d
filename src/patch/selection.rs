//! Resolves the skills and files that a user names.

use std::{fmt, path::Path};

use serde::{Deserialize, Serialize};

use crate::{
    bmad::{ENTRY_POINT, ShippedFile, Target, is_portable_file_name},
    error::Result,
    fs::display_path,
    patch::{
        copies::{InstalledCopy, find_project_path},
        error::PatchError,
        store::{PatchStore, parse_patch_name},
    },
    project::Project,
    text::list_short_names,
};

/// A skill, or one of its files. Stored drafts contain this type.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PatchSelection {
    pub skill: Target,
    /// The path in the skill's directory. `None` selects every file.
    pub path: Option<String>,
    /// The skill directory in the project, if the user named one copy.
    pub directory: Option<String>,
}

impl PatchSelection {
    pub fn from_skill(skill: &Target) -> Self {
        Self { skill: skill.clone(), path: None, directory: None }
    }

    pub fn from_file(file: &ShippedFile) -> Self {
        Self { path: Some(file.path.clone()), ..Self::from_skill(&file.skill) }
    }

    /// Resolves `name`, which is the path of an installed copy, of its skill directory or of a
    /// stored patch, or else `SKILL` or `SKILL/FILE`.
    pub fn resolve(project: &Project, name: &str) -> Result<Self> {
        let path = project.install.options.environment.resolve_file_path(Path::new(name));
        if let Some(selection) = Self::from_path(project, &path) {
            return Ok(selection);
        }

        let (skill_name, file_path) = match name.split_once('/') {
            Some((skill_name, file_path)) => (skill_name, Some(file_path.to_owned())),
            None => (name, None),
        };
        let store = PatchStore::load(project);
        let mut stored_skills =
            store.patches.keys().map(|file| &file.skill).chain(store.forks.keys());
        let is_named = |skill: &&Target| {
            skill.name() == skill_name || list_short_names(skill).any(|short| short == skill_name)
        };
        let skill = project
            .install
            .resolve_skill(skill_name)
            .ok()
            .or_else(|| stored_skills.find(is_named).cloned());
        match skill {
            Some(Target::Config) => Err(PatchError::ConfigTarget.into()),
            Some(skill)
                if file_path.iter().flat_map(|path| path.split('/')).all(is_portable_file_name) =>
            {
                Ok(Self { skill, path: file_path, directory: None })
            }
            _ => {
                let suggestion = project.install.suggest_target(skill_name).cloned();
                Err(PatchError::UnknownSelection { name: name.to_owned(), suggestion }.into())
            }
        }
    }

    /// Returns the selection of the copy, skill directory or stored patch at `path`.
    pub fn from_path(project: &Project, path: &Path) -> Option<Self> {
        let is_directory = project.fs().is_directory(path);
        let file_path = if is_directory { path.join(ENTRY_POINT) } else { path.to_owned() };
        let Some((project_path, file)) = find_project_path(project, &file_path) else {
            let name = display_path(&project.fs().resolve_symlinks(project.override_path()), path);
            return parse_patch_name(&name).as_ref().map(Self::from_file);
        };
        if is_directory && file.path != ENTRY_POINT {
            return None;
        }
        let directory = project_path.strip_suffix(&file.path)?.trim_end_matches('/').to_owned();
        let path = if is_directory { None } else { Some(file.path) };
        Some(Self { skill: file.skill, path, directory: Some(directory) })
    }

    pub fn contains_file(&self, file: &ShippedFile) -> bool {
        self.skill == file.skill && self.path.as_ref().is_none_or(|path| *path == file.path)
    }

    /// Returns whether the user named the directory of `copy`.
    pub(super) fn names_copy(&self, copy: &InstalledCopy) -> bool {
        let rest =
            self.directory.as_ref().and_then(|directory| copy.path().strip_prefix(directory));
        rest.is_some_and(|rest| rest.starts_with('/'))
    }
}

impl fmt::Display for PatchSelection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => ShippedFile::new(&self.skill, path).fmt(f),
            None => self.skill.fmt(f),
        }
    }
}
