//! Compares the installed skills and scripts with the hashes in the installer's manifest.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::install::Install;
use crate::{
    bmad::{RECORD_FILE, SCRIPT_DIRECTORY, join_relative_path, select_hashes_by_prefix},
    fs::{CachedFs, FileKind, compute_sha256_hex, is_safe_relative_path, map_in_parallel},
};

/// Caches and metadata that tools create in any directory.
const IGNORED_NAMES: [&str; 9] = [
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".venv",
    "node_modules",
    ".DS_Store",
    "Thumbs.db",
    "desktop.ini",
];
const IGNORED_SUFFIXES: [&str; 5] = [".pyc", ".bak", ".orig", ".swp", "~"];
/// The minimum number of modified files in a `DivergentDirectory`.
const MIN_DIVERGENT_FILES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModificationKind {
    Edited,
    Added,
    Deleted,
}

#[derive(Clone, Debug)]
pub struct ModifiedFile {
    pub path: PathBuf,
    pub kind: ModificationKind,
}

/// A coding tool's skills directory in which so many files differ that it was probably reformatted,
/// or is from another release.
#[derive(Debug)]
pub struct DivergentDirectory {
    pub path: PathBuf,
    pub modified_count: usize,
}

#[derive(Debug, Default)]
pub struct Modifications {
    /// Sorted by path. Excludes the files in `divergent_directories`.
    pub files: Vec<ModifiedFile>,
    pub divergent_directories: Vec<DivergentDirectory>,
}

impl Modifications {
    /// Returns the divergent directories, and the files that were edited or added.
    pub(super) fn list_paths_lost_on_reinstall(&self) -> Vec<&PathBuf> {
        let directories = self.divergent_directories.iter().map(|directory| &directory.path);
        let files = self.files.iter().filter(|file| file.kind != ModificationKind::Deleted);
        directories.chain(files.map(|file| &file.path)).collect()
    }

    pub fn is_in_divergent_directory(&self, path: &Path) -> bool {
        self.divergent_directories.iter().any(|directory| path.starts_with(&directory.path))
    }
}

/// The differences between the installed files and the manifest.
#[derive(Debug, Default)]
pub(super) struct ManifestComparison {
    skills_by_directory: BTreeMap<PathBuf, Vec<CopyComparison>>,
    scripts: Vec<ModifiedFile>,
}

impl ManifestComparison {
    /// Hashes the skills and scripts of `install`. The result is empty if the layout has no
    /// manifests.
    pub fn new(install: &Install) -> Self {
        if !install.layout.has_manifests {
            return Self::default();
        }
        Self {
            skills_by_directory: compare_skills(install),
            scripts: find_modified_scripts(install),
        }
    }

    /// Separates the divergent directories from the other modified files. A file for which
    /// `is_patched` is true does not count towards a divergent directory.
    pub fn classify_files(&self, is_patched: impl Fn(&Path) -> bool) -> Modifications {
        let mut modifications = Modifications { files: self.scripts.clone(), ..Default::default() };
        for (path, skills) in &self.skills_by_directory {
            // `is_patched` reads files, so it is called only if it can change the result.
            if count_divergent_files(skills, |_| false).is_some()
                && let Some(modified_count) = count_divergent_files(skills, &is_patched)
            {
                let directory = DivergentDirectory { path: path.clone(), modified_count };
                modifications.divergent_directories.push(directory);
            } else {
                modifications.files.extend(skills.iter().flat_map(|skill| &skill.files).cloned());
            }
        }
        modifications.files.sort_by(|a, b| a.path.cmp(&b.path));
        modifications
    }
}

/// Compares each copy of a skill in the project with the manifest, and groups the results by skills
/// directory.
fn compare_skills(install: &Install) -> BTreeMap<PathBuf, Vec<CopyComparison>> {
    let fs = &install.fs;

    let mut skills = Vec::new();
    for (name, prefix) in install.skill_prefixes() {
        let Some(skill) = install.get_skill(name) else { continue };
        let copies = skill.copies.iter().filter(|copy| copy.starts_with(&install.root));
        skills.push(ShippedFiles {
            hashes: select_hashes_by_prefix(install.file_hashes(), prefix),
            copies: copies.cloned().collect(),
        });
    }
    let mut comparisons_by_directory: BTreeMap<PathBuf, Vec<CopyComparison>> = BTreeMap::new();
    for comparison in
        map_in_parallel(&skills, |skill| skill.compare_copies(fs)).into_iter().flatten()
    {
        let directory = comparison.path.parent().unwrap_or(&comparison.path).to_owned();
        comparisons_by_directory.entry(directory).or_default().push(comparison);
    }
    comparisons_by_directory
}

/// Returns the edited and deleted files in `_bmad/scripts/`. Added files are omitted, because the
/// installer keeps them.
fn find_modified_scripts(install: &Install) -> Vec<ModifiedFile> {
    let scripts = ShippedFiles {
        hashes: select_hashes_by_prefix(install.file_hashes(), "scripts/"),
        copies: vec![join_relative_path(&install.root, SCRIPT_DIRECTORY)],
    };
    let comparisons = scripts.compare_copies(&install.fs);
    let files = comparisons.into_iter().flat_map(|comparison| comparison.files);
    files.filter(|file| file.kind != ModificationKind::Added).collect()
}

/// Returns the number of modified files that fail `is_patched`, if those are in more than half of
/// `skills` and are at least a third of the files. A copy of an earlier release differs in at least
/// 45% of the files, whereas adding one line to each skill modifies 14%.
fn count_divergent_files(
    skills: &[CopyComparison],
    is_patched: impl Fn(&Path) -> bool,
) -> Option<usize> {
    let count_files =
        |skill: &CopyComparison| skill.files.iter().filter(|file| !is_patched(&file.path)).count();
    let file_counts: Vec<usize> = skills.iter().map(count_files).collect();
    let modified_skill_count = file_counts.iter().filter(|count| **count > 0).count();
    let modified_count: usize = file_counts.iter().sum();
    let shipped_count: usize = skills.iter().map(|skill| skill.shipped_count).sum();
    let is_divergent = modified_count >= MIN_DIVERGENT_FILES
        && modified_skill_count * 2 > skills.len()
        && modified_count * 3 >= shipped_count;
    is_divergent.then_some(modified_count)
}

/// The shipped files of one skill or of the scripts, and the directories that should contain them.
struct ShippedFiles<'a> {
    /// The SHA-256 of each file, by relative path.
    hashes: BTreeMap<&'a str, &'a str>,
    copies: Vec<PathBuf>,
}

/// The differences between the shipped files and the copy at `path`.
#[derive(Debug)]
struct CopyComparison {
    path: PathBuf,
    shipped_count: usize,
    files: Vec<ModifiedFile>,
}

/// The recursive listing of one copy of the shipped files.
struct CopyListing {
    real_path: PathBuf,
    entries: BTreeMap<String, FileKind>,
}

impl ShippedFiles<'_> {
    /// Compares each distinct copy with the hashes.
    fn compare_copies(&self, fs: &CachedFs) -> Vec<CopyComparison> {
        let shipped: Vec<_> =
            self.hashes.iter().filter(|(name, _)| is_compared_path(name)).collect();
        if shipped.is_empty() {
            return Vec::new();
        }
        let mut listings: Vec<CopyListing> = Vec::new();
        let mut comparisons = Vec::new();
        for copy in &self.copies {
            let Some(listing) = self.list_copy(fs, copy) else { continue };
            if listings.iter().any(|other| other.real_path == listing.real_path) {
                continue;
            }
            let added = listing.entries.iter().filter(|(name, kind)| {
                **kind == FileKind::File && !self.hashes.contains_key(name.as_str())
            });
            let files = added.map(|(name, _)| ModifiedFile {
                path: join_relative_path(copy, name),
                kind: ModificationKind::Added,
            });
            let (path, shipped_count) = (copy.clone(), shipped.len());
            comparisons.push(CopyComparison { path, shipped_count, files: files.collect() });
            listings.push(listing);
        }
        for (name, hash) in shipped {
            let mut expected = ExpectedContent { hash, verified_bytes: None };
            for (listing, comparison) in listings.iter().zip(&mut comparisons) {
                if let Some(kind) = listing.compare_file(fs, name, &mut expected) {
                    let path = join_relative_path(&comparison.path, name);
                    comparison.files.push(ModifiedFile { path, kind });
                }
            }
        }
        comparisons
    }

    /// Returns `None` if `copy` is empty, outside the repository, or was replaced by BMad 7's
    /// skill.
    fn list_copy(&self, fs: &CachedFs, copy: &Path) -> Option<CopyListing> {
        let real_path = fs.resolve_allowed_path(copy).ok().filter(|real| !fs.is_outside(real))?;
        let entries = fs.list_files_unrecorded(&real_path, is_ignored_name);
        let is_replaced =
            entries.contains_key(RECORD_FILE) && !self.hashes.contains_key(RECORD_FILE);
        if entries.is_empty() || is_replaced {
            log::debug!("skipping {copy:?}, which is empty or was replaced by a skill of BMad 7");
            return None;
        }
        Some(CopyListing { real_path, entries })
    }
}

impl CopyListing {
    /// Returns the modification of the file `name`, or `None` if it is unmodified or unreadable.
    fn compare_file(
        &self,
        fs: &CachedFs,
        name: &str,
        expected: &mut ExpectedContent,
    ) -> Option<ModificationKind> {
        let path = join_relative_path(&self.real_path, name);
        let bytes = if self.entries.get(name) == Some(&FileKind::File) {
            fs.read_unrecorded(&path)?
        } else if fs.exists(&path) || fs.is_inaccessible(&path) {
            // The path may contain a symlink, so `fs` must apply its symlink policy.
            fs.read_optional(&path)?
        } else {
            return Some(ModificationKind::Deleted);
        };
        if expected.verify_bytes(bytes) { None } else { Some(ModificationKind::Edited) }
    }
}

/// The expected content of a shipped file. After one copy matches `hash`, the other copies are
/// compared with `verified_bytes`, to avoid hashing them.
struct ExpectedContent<'a> {
    hash: &'a str,
    verified_bytes: Option<Vec<u8>>,
}

impl ExpectedContent<'_> {
    /// Returns whether `bytes` are the expected content, and caches them if so.
    fn verify_bytes(&mut self, bytes: Vec<u8>) -> bool {
        let is_match =
            self.verified_bytes.as_ref() == Some(&bytes) || has_expected_hash(&bytes, self.hash);
        if is_match {
            self.verified_bytes = Some(bytes);
        }
        is_match
    }
}

/// Whether `bytes` have the SHA-256 `hash`, either unchanged or converted to LF or CRLF line
/// endings.
pub fn has_expected_hash(bytes: &[u8], hash: &str) -> bool {
    if compute_sha256_hex(bytes) == hash {
        return true;
    }
    let Ok(text) = str::from_utf8(bytes) else { return false };
    // A line-ending converter may also append CR to a last line that has no LF.
    let lines: Vec<&str> = text.split('\n').map(|line| line.trim_end_matches('\r')).collect();
    ["\n", "\r\n"].iter().any(|ending| compute_sha256_hex(lines.join(ending).as_bytes()) == hash)
}

/// Returns whether the manifest's `path` is inside its skill, and is not a cache.
pub fn is_compared_path(path: &str) -> bool {
    is_safe_relative_path(path) && !path.split('/').any(is_ignored_name)
}

/// Returns whether `file_name` is a cache or metadata that a tool creates.
pub fn is_ignored_name(file_name: &str) -> bool {
    IGNORED_NAMES.contains(&file_name)
        || IGNORED_SUFFIXES.iter().any(|suffix| file_name.ends_with(suffix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn has_expected_hash_ignores_line_endings() {
        for (shipped, installed, expected) in [
            ("a\nb\n", "a\nb\n", true),
            ("a\nb\n", "a\r\nb\r\n", true),
            ("a\r\nb\r\n", "a\nb\n", true),
            ("a\nb", "a\r\nb\r", true),
            ("a\nb\n", "a\nc\n", false),
        ] {
            let hash = compute_sha256_hex(shipped.as_bytes());
            assert_eq!(has_expected_hash(installed.as_bytes(), &hash), expected, "{installed:?}");
        }
    }
}
