//! Evaluates `.gitignore` files without git: for unsaved rules, and when git is not available.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::cached_fs::CachedFs;

pub const GITIGNORE: &str = ".gitignore";

/// The rules of the `.gitignore` files, each of which is read when it is first needed.
#[derive(Debug)]
pub struct IgnoreRules<'a> {
    fs: &'a CachedFs,
    rules_by_directory: HashMap<PathBuf, Gitignore>,
}

impl<'a> IgnoreRules<'a> {
    pub fn new(fs: &'a CachedFs) -> Self {
        Self { fs, rules_by_directory: HashMap::new() }
    }

    /// Uses `text` instead of the content of the `.gitignore` in `directory`.
    pub fn with_rules(mut self, directory: &Path, text: &str) -> Self {
        self.rules_by_directory.insert(directory.to_owned(), parse_rules(directory, text));
        self
    }

    /// Returns whether the ignore files in and under `root` ignore `file` or a directory above it.
    pub fn is_ignored(&mut self, root: &Path, file: &Path) -> bool {
        file.ancestors().take_while(|path| path.starts_with(root) && *path != root).any(|path| {
            let is_directory = path != file;
            self.is_ignored_by_nearest_rule(root, path, is_directory)
        })
    }

    /// Applies the closest `.gitignore` above `path`, up to `root`, that has a matching rule.
    fn is_ignored_by_nearest_rule(&mut self, root: &Path, path: &Path, is_directory: bool) -> bool {
        for directory in path.ancestors().skip(1).take_while(|parent| parent.starts_with(root)) {
            let rules = self
                .rules_by_directory
                .entry(directory.to_owned())
                .or_insert_with(|| read_rules(self.fs, directory));
            let rule_match = rules.matched(path, is_directory);
            if !rule_match.is_none() {
                return rule_match.is_ignore();
            }
        }
        false
    }

    /// Returns an anchored rule that matches only the file at `relative_path`.
    pub fn format_rule_for_file(relative_path: &str) -> String {
        let mut rule = String::from("/");
        for character in relative_path.chars() {
            if matches!(character, '\\' | '*' | '?' | '[' | ' ') {
                rule.push('\\');
            }
            rule.push(character);
        }
        rule
    }
}

fn read_rules(fs: &CachedFs, directory: &Path) -> Gitignore {
    let path = directory.join(GITIGNORE);
    // Git does not follow a `.gitignore` that is a symlink.
    if fs.read_link(&path).is_some() {
        return Gitignore::empty();
    }
    parse_rules(directory, &fs.read_text(&path))
}

/// Parses `text` as the `.gitignore` of `directory`. Skips invalid rules, as git does.
fn parse_rules(directory: &Path, text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(directory);
    for line in text.trim_start_matches('\u{feff}').lines() {
        // Braces are literal in git, but the `ignore` crate parses `{a,b}` as an alternation.
        let rule = line.replace('{', "[{]").replace('}', "[}]");
        if let Err(error) = builder.add_line(None, &rule) {
            log::debug!("skipping an invalid ignore rule in {directory:?}: {error}");
        }
    }
    builder.build().unwrap_or_else(|error| {
        log::debug!("skipping the ignore rules in {directory:?}: {error}");
        Gitignore::empty()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_rule_matches_only_that_file() {
        let root = Path::new("project");
        for (name, other_name) in
            [("a.md", "sub/a.md"), ("*.md", "a.md"), ("[a] b", "a b"), ("{a,b}", "a")]
        {
            let rules = parse_rules(root, &IgnoreRules::format_rule_for_file(name));
            assert!(rules.matched(root.join(name), false).is_ignore(), "{name}");
            assert!(rules.matched(root.join(other_name), false).is_none(), "{name}");
        }
    }
}
