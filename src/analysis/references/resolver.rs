//! Resolves the file references in a string, for projects, imports and packs.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::build_single_match;
use crate::{
    bmad::{OVERRIDE_DIRECTORY, PROJECT_ROOT, expand_placeholders, parse_path_reference},
    fs::{CachedFs, FileKind, FileMatches, is_glob, is_safe_relative_path},
};

/// The characters that may end a path in prose. A path may also contain them.
const DELIMITERS: [char; 10] = [' ', '\t', '`', '"', '\'', ')', ']', '>', ',', '#'];
const MAX_CANDIDATES: usize = 20;

/// Returns the text after the `](` of each Markdown link in `text`, which starts with the link's
/// destination.
pub fn split_at_markdown_links(text: &str) -> impl Iterator<Item = &str> {
    text.split("](").skip(1)
}

/// Resolves each distinct reference once: a repeated reference adds no paths.
pub struct ReferenceResolver<'a> {
    fs: &'a CachedFs,
    /// The directory that `_bmad/custom/` resolves to.
    override_directory: &'a Path,
    /// The directory that `{project-root}` resolves to. `None` for a pack.
    project_root: Option<&'a Path>,
    resolved: HashSet<PathBuf>,
}

#[derive(Default)]
pub struct References {
    /// A path that matches no file is included literally.
    pub paths: Vec<PathBuf>,
    /// Whether a directory could not be listed completely.
    pub is_partial: bool,
}

/// Selects the directories and globs in a string that are expanded to files.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expansion {
    /// Directories and globs are not expanded, so a path matches at most one file.
    Disabled,
    /// Directories and globs are expanded, except a glob with no literal part. Such a glob is
    /// prose, as in "never edit `_bmad/custom/**`", and loads no file.
    Specific,
    /// Every directory and glob is expanded.
    All,
}

impl<'a> ReferenceResolver<'a> {
    pub fn new(
        fs: &'a CachedFs,
        override_directory: &'a Path,
        project_root: Option<&'a Path>,
    ) -> Self {
        Self { fs, override_directory, project_root, resolved: HashSet::new() }
    }

    /// Resolves the paths anywhere in an override's value. Directories and globs are expanded only
    /// under `_bmad/custom/`.
    pub fn resolve_value(&mut self, text: &str) -> References {
        let is_file_entry = parse_path_reference(text, None).is_some();
        let expansion = if is_file_entry { Expansion::All } else { Expansion::Specific };
        let mut references = self.resolve_override_directory_paths(text, expansion);
        if let Some(root) = self.project_root {
            for rest in text.split(PROJECT_ROOT).skip(1) {
                let rest = rest.trim_start_matches('/');
                self.resolve_path(root, rest, Expansion::Disabled, &mut references);
            }
        }
        references
    }

    /// Resolves the `_bmad/custom/` paths and the relative Markdown links in `content`, the content
    /// of the file at `path`.
    pub fn resolve_file(&mut self, path: &Path, content: &[u8]) -> References {
        let Ok(text) = str::from_utf8(content) else { return References::default() };
        let mut references = self.resolve_override_directory_paths(text, Expansion::Specific);
        for link in split_at_markdown_links(text) {
            let mut link = link.trim_start_matches('<').trim_start_matches("./");
            let mut base = path.parent().unwrap_or(path);
            while let Some((rest, parent)) = link.strip_prefix("../").zip(base.parent()) {
                (link, base) = (rest, parent);
            }
            if base.starts_with(self.override_directory) {
                self.resolve_path(base, link, Expansion::Disabled, &mut references);
            }
        }
        references
    }

    /// Resolves each path in `text` that contains `_bmad/custom/`.
    fn resolve_override_directory_paths(&mut self, text: &str, expansion: Expansion) -> References {
        let mut references = References::default();
        for rest in text.split(&format!("{OVERRIDE_DIRECTORY}/")).skip(1) {
            self.resolve_path(self.override_directory, rest, expansion, &mut references);
        }
        references
    }

    /// Resolves the path at the start of `text`. The path may contain spaces or be followed by
    /// prose, so the longest candidate that matches a file is used.
    fn resolve_path(
        &mut self,
        base: &Path,
        text: &str,
        expansion: Expansion,
        references: &mut References,
    ) {
        let line = text.lines().next().unwrap_or_default();
        let ends = line.match_indices(DELIMITERS).map(|(end, _)| end).take(MAX_CANDIDATES);
        let candidates: Vec<&str> = ends
            .chain([line.len()])
            .map(|end| line[..end].trim_end_matches(['.', ',', ';', ':', '!']))
            .filter(|candidate| !candidate.is_empty() && is_safe_relative_path(candidate))
            .collect();
        for candidate in candidates.iter().rev() {
            let path = base.join(candidate);
            if self.resolved.contains(&path) {
                return;
            }
            let matches = self.find_matches(base, candidate, expansion);
            if matches.is_incomplete || !matches.files.is_empty() {
                self.resolved.insert(path);
                references.is_partial |= matches.is_incomplete;
                references.paths.extend(matches.files.into_iter().map(|(path, _)| path));
                return;
            }
        }
        references.paths.extend(candidates.first().map(|shortest| base.join(shortest)));
    }

    /// Returns the files that match the path `candidate`, which is relative to `base`.
    fn find_matches(&self, base: &Path, candidate: &str, expansion: Expansion) -> FileMatches {
        let path = base.join(candidate);
        match self.fs.stat(&path) {
            Some(metadata) if metadata.kind != FileKind::Directory => {
                build_single_match(path, metadata.size)
            }
            _ if expansion == Expansion::Disabled => FileMatches::default(),
            Some(_) => self.fs.expand_glob(&path, "**"),
            None => {
                // The value of a placeholder is not known here, so it matches any name.
                let pattern = expand_placeholders(candidate, |_| Some("*".to_owned()));
                let is_allowed = pattern.contains(|c| c != '*' && c != '/')
                    || (expansion == Expansion::All && pattern == candidate);
                if is_glob(&pattern) && is_allowed {
                    self.fs.expand_glob(base, &pattern)
                } else {
                    FileMatches::default()
                }
            }
        }
    }
}
