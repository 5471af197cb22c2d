//! Finds the rules that a project has already written for its coding tools.

use std::collections::HashSet;

use crate::{
    bmad::join_relative_path,
    project::{Project, list_files_with_suffix},
    text::list_markdown_items,
};

/// The files in the project root that contain rules, with the coding tools that load each.
const RULE_FILES: [(&str, &str); 2] =
    [("AGENTS.md", "Codex, Cursor, Copilot and others"), ("CLAUDE.md", "Claude Code")];
const CURSOR_RULES: &str = ".cursor/rules";

/// A Markdown file with at least one list item.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleFile {
    /// Relative to the project root.
    pub path: String,
    /// The coding tools that load the file themselves.
    pub readers: &'static str,
    pub rules: Vec<String>,
}

/// Returns the rule files of `project`. A rule that an earlier file has is omitted from later ones.
pub fn find_rule_files(project: &Project) -> Vec<RuleFile> {
    let (fs, root) = (project.fs(), &project.install.root);
    let mut paths: Vec<(String, &str)> =
        RULE_FILES.map(|(path, readers)| (path.to_owned(), readers)).into();
    let directory = join_relative_path(root, CURSOR_RULES);
    if fs.is_directory(&directory) {
        let names = list_files_with_suffix(fs, &directory, "").into_iter();
        let markdown_names = names.filter(|name| name.ends_with(".mdc") || name.ends_with(".md"));
        paths.extend(markdown_names.map(|name| (format!("{CURSOR_RULES}/{name}"), "Cursor")));
    }

    let mut seen_rules = HashSet::new();
    let mut files = Vec::new();
    for (path, readers) in paths {
        let bytes = fs.read_optional(&join_relative_path(root, &path)).unwrap_or_default();
        let mut rules = list_markdown_items(&String::from_utf8_lossy(&bytes));
        rules.retain(|rule| seen_rules.insert(rule.clone()));
        if !rules.is_empty() {
            files.push(RuleFile { path, readers, rules });
        }
    }
    files
}
