//! `missing-file`: a reference to a directory that exists only in the unsaved draft.

use skilltailor::{
    document::FileContent,
    lint::{Rule, check_project},
};

use super::format_facts_override;
use crate::{TEAM, support::Sandbox};

/// Counts the `missing-file` diagnostics for a reference to `directory`, with the unsaved file
/// `docs/api/a.md`.
fn count_missing_files(directory: &str) -> usize {
    let fact = format!("file:{{project-root}}/_bmad/custom/{directory}");
    let sandbox = Sandbox::with_overrides(&[(TEAM, &format_facts_override(&[&fact]))]);
    let mut project = sandbox.open_project();
    project.set_content("docs/api/a.md", FileContent::Bytes(b"A".to_vec()));
    let diagnostics = check_project(&project);
    diagnostics.iter().filter(|diagnostic| diagnostic.rule == Rule::MissingFile).count()
}

#[test]
fn ancestor_of_unsaved_file_is_not_missing() {
    for directory in ["docs", "docs/", "docs/api/"] {
        assert_eq!(count_missing_files(directory), 0, "{directory}");
    }
}

#[test]
fn directory_without_unsaved_file_is_missing() {
    for directory in ["doc", "docs/guides/"] {
        assert_eq!(count_missing_files(directory), 1, "{directory}");
    }
}
