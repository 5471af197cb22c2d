//! The files in `_bmad/custom/patches/`.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use crate::{
    bmad::{PATCH_DIRECTORY, ShippedFile, SourceFile, Target, is_portable_file_name},
    document::FileContent,
    error::Result,
    patch::{
        error::PatchError,
        fork_record::ForkRecord,
        format::{FilePatch, PatchSyntaxError},
    },
    project::{Project, TargetGroup, list_files_with_suffix},
};

const PATCH_SUFFIX: &str = ".patch";
const FORK_SUFFIX: &str = ".fork";

/// The stored patches and forks of a project, with any unsaved changes.
#[derive(Debug, Default)]
pub struct PatchStore {
    pub patches: BTreeMap<ShippedFile, FilePatch>,
    pub forks: BTreeMap<Target, ForkRecord>,
    pub invalid_files: Vec<InvalidFile>,
}

/// A patch or a fork record that cannot be loaded.
#[derive(Clone, Debug)]
pub struct InvalidFile {
    pub file: Arc<SourceFile>,
    /// The 1-based line number.
    pub line: usize,
    pub reason: String,
}

impl PatchStore {
    pub fn load(project: &Project) -> Self {
        let mut store = Self::default();
        for name in list_stored_names(project) {
            let result = if let Some(shipped_file) = parse_patch_name(&name) {
                load_file(project, &name, FilePatch::parse)
                    .map(|patch| store.patches.extend(patch.map(|patch| (shipped_file, patch))))
            } else if let Some(skill) = parse_fork_name(&name) {
                load_file(project, &name, ForkRecord::parse)
                    .map(|record| store.forks.extend(record.map(|record| (skill, record))))
            } else {
                log::debug!("ignoring {name:?}, which is not named like a patch or a fork");
                continue;
            };
            store.invalid_files.extend(result.err());
        }
        store
    }

    /// Fails if a stored file is invalid.
    pub fn ensure_valid(&self, project: &Project) -> Result<()> {
        let Some(InvalidFile { file, line, reason }) = self.invalid_files.first().cloned() else {
            return Ok(());
        };
        Err(PatchError::InvalidFile { path: project.display_path(&file.path), line, reason }.into())
    }
}

/// Lists the saved and the unsaved files in the patch directory.
fn list_stored_names(project: &Project) -> BTreeSet<String> {
    let directory = project.override_path().join(PATCH_DIRECTORY);
    let mut names = BTreeSet::new();
    if project.fs().is_directory(&directory) {
        let paths = list_files_with_suffix(project.fs(), &directory, "");
        names.extend(paths.iter().map(|path| format!("{PATCH_DIRECTORY}/{path}")));
    }
    names.extend(project.pending.keys().filter(|name| is_in_patch_directory(name)).cloned());
    names
}

/// Loads the file `name` with `parse`. Returns `None` if the file does not exist.
fn load_file<T>(
    project: &Project,
    name: &str,
    parse: impl Fn(&[u8]) -> std::result::Result<T, PatchSyntaxError>,
) -> std::result::Result<Option<T>, InvalidFile> {
    let file = project.get_file(name);
    let parsed = match &file.content {
        FileContent::Missing => return Ok(None),
        FileContent::Bytes(bytes) => parse(bytes),
        FileContent::Unreadable(error) => {
            Err(PatchSyntaxError { line: 1, reason: error.message.to_string() })
        }
    };
    parsed.map(Some).map_err(|PatchSyntaxError { line, reason }| InvalidFile { file, line, reason })
}

/// Returns whether the file `name` in `_bmad/custom/` is in the patch directory.
pub fn is_in_patch_directory(name: &str) -> bool {
    name.split_once('/').is_some_and(|(directory, _)| directory == PATCH_DIRECTORY)
}

/// Returns the name in `_bmad/custom/` of the patch of `file`.
pub fn format_patch_name(file: &ShippedFile) -> String {
    format!("{PATCH_DIRECTORY}/{}/{}{PATCH_SUFFIX}", file.skill, file.path)
}

/// Returns the shipped file whose patch has this `name` in `_bmad/custom/`.
pub fn parse_patch_name(name: &str) -> Option<ShippedFile> {
    let path = name.strip_prefix(PATCH_DIRECTORY)?.strip_prefix('/')?.strip_suffix(PATCH_SUFFIX)?;
    let (skill, file_path) = path.split_once('/')?;
    if !path.split('/').all(is_portable_file_name) {
        return None;
    }
    Some(ShippedFile::new(&Target::from_name(skill), file_path))
}

/// Returns the name in `_bmad/custom/` of the record of the fork `skill`.
pub fn format_fork_name(skill: &Target) -> String {
    format!("{PATCH_DIRECTORY}/{skill}{FORK_SUFFIX}")
}

/// Returns the fork whose record has this `name` in `_bmad/custom/`.
pub fn parse_fork_name(name: &str) -> Option<Target> {
    let skill = name.strip_prefix(PATCH_DIRECTORY)?.strip_prefix('/')?.strip_suffix(FORK_SUFFIX)?;
    if is_valid_skill_name(skill) { Some(Target::from_name(skill)) } else { None }
}

/// Returns whether coding tools accept `name` for a skill: up to 64 lowercase letters and digits,
/// with single hyphens between them.
pub(super) fn is_valid_skill_name(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty()
            && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    name.len() <= 64
        && name.split('-').all(is_word)
        && name != Target::Config.name()
        && TargetGroup::from_name(name).is_none()
}
