//! Finds the files of an import source or a pack that its overrides refer to.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use super::ImportSource;
use crate::{
    analysis::{ReferenceResolver, split_at_markdown_links},
    bmad::{OVERRIDE_DIRECTORY, SourceFile},
    document::Node,
    fs::{FileKind, display_path},
    project::SkippedValue,
    text::{format_count, format_short_list},
};

/// A file that a value of an override refers to.
pub struct ReferencedFile {
    pub path: PathBuf,
    /// The override that contains the value.
    pub referrer_path: PathBuf,
    pub referrer_line: usize,
}

/// Selects the files to copy from one source, among those that a [`ReferenceResolver`] finds.
///
/// Hidden files and `*.env` files often contain credentials. Such a file is included only if a
/// reference names it explicitly, and not through a directory or a glob.
pub struct ReferenceFinder<'a> {
    source: &'a ImportSource,
    resolver: ReferenceResolver<'a>,
    found: HashSet<PathBuf>,
    excluded: BTreeSet<PathBuf>,
}

impl<'a> ReferenceFinder<'a> {
    pub fn new(source: &'a ImportSource) -> Self {
        let resolver = ReferenceResolver::new(&source.fs, &source.directory, None);
        Self { source, resolver, found: HashSet::new(), excluded: BTreeSet::new() }
    }

    /// Returns the files that `values` of the override `file` refer to. A value whose directory
    /// cannot be listed completely is added to `skipped`.
    pub fn find_in_values<'n>(
        &mut self,
        file: &SourceFile,
        values: impl IntoIterator<Item = &'n Node>,
        skipped: &mut Vec<SkippedValue>,
    ) -> Vec<ReferencedFile> {
        let mut referenced_files = Vec::new();
        for value in values.into_iter().flat_map(Node::descendants) {
            let Some(text) = value.as_str() else { continue };
            let references = self.resolver.resolve_value(text);
            if references.is_partial {
                let reason =
                    "some files that this value refers to could not be listed, and were not copied";
                skipped.push(SkippedValue::new(file, value.span.start, reason));
            }
            for path in self.select_files(references.paths, text) {
                let referrer_line = file.line_number(value.span.start);
                let referrer_path = file.path.clone();
                referenced_files.push(ReferencedFile { path, referrer_path, referrer_line });
            }
        }
        referenced_files
    }

    /// Returns the files that `content`, the content of the attachment at `path`, refers to.
    pub fn find_in_attachment(&mut self, path: &Path, content: &[u8]) -> Vec<PathBuf> {
        let references = self.resolver.resolve_file(path, content);
        self.select_files(references.paths, str::from_utf8(content).unwrap_or_default())
    }

    /// Returns the names of the hidden and `*.env` files that only a directory or a glob matched.
    pub fn list_excluded_files(&self) -> Vec<String> {
        let paths = self.excluded.iter().filter(|path| !self.found.contains(*path));
        paths.map(|path| display_path(&self.source.directory, path)).collect()
    }

    /// Returns the `paths` that are files and are not excluded. `text` contains the references.
    fn select_files(&mut self, paths: Vec<PathBuf>, text: &str) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for path in paths {
            if self
                .source
                .fs
                .stat(&path)
                .is_none_or(|metadata| metadata.kind == FileKind::Directory)
            {
                continue;
            }
            if is_excluded(&display_path(&self.source.directory, &path), text) {
                log::debug!("excluding {path:?}: only a directory or a glob refers to it");
                self.excluded.insert(path);
            } else {
                self.found.insert(path.clone());
                files.push(path);
            }
        }
        files
    }
}

/// Returns whether the file `name` has a hidden or `*.env` component that `text` does not name
/// explicitly, either in a `_bmad/custom/` path or in a Markdown link.
fn is_excluded(name: &str, text: &str) -> bool {
    let components: Vec<&str> = name.split('/').collect();
    let is_sensitive =
        |component: &&str| component.starts_with('.') || component.to_lowercase().ends_with(".env");
    let Some(index) = components.iter().rposition(is_sensitive) else { return false };
    let explicit_path = format!("{OVERRIDE_DIRECTORY}/{}", components[..=index].join("/"));
    let is_linked = split_at_markdown_links(text).any(|rest| {
        let link = rest.split(')').next().unwrap_or_default();
        link.split(['/', '<', '>', '#']).any(|component| component == components[index])
    });
    !text.contains(&explicit_path) && !is_linked
}

/// Returns the note for `names`, the result of [`ReferenceFinder::list_excluded_files`].
pub fn format_excluded_files(names: &[String]) -> String {
    format!(
        "skipped {} in a referenced directory: {}. A hidden or `*.env` file is copied only if a value names it",
        format_count(names.len(), "file"),
        format_short_list(names)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sensitive_file_is_excluded_unless_named() {
        for (name, text, expected) in [
            ("scripts/a.sh", "Run _bmad/custom/scripts/", false),
            ("scripts/.env", "Run _bmad/custom/scripts/", true),
            ("docs/prod.env", "file:_bmad/custom/docs/*.env", true),
            ("docs/prod.env", "file:_bmad/custom/docs/prod.env", false),
            (".rules/a.md", "file:_bmad/custom/.rules/*.md", false),
            (".rules/.env", "file:_bmad/custom/.rules/", true),
            ("docs/.style.md", "See [style](./.style.md).", false),
        ] {
            assert_eq!(is_excluded(name, text), expected, "{name:?} in {text:?}");
        }
    }
}
