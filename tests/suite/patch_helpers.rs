//! The paths and projects that the tests of patches and forks share.

use std::{collections::BTreeMap, fs};

use crate::support::{Sandbox, read_directory_files};

/// The first coding tool's copy of a workflow file with five lines.
pub const WORKFLOW: &str = ".claude/skills/bmad-build/workflow.md";
/// The second coding tool's copy of [`WORKFLOW`].
pub const SECOND_WORKFLOW: &str = ".cline/skills/bmad-build/workflow.md";
pub const WORKFLOW_PATCH: &str = "_bmad/custom/patches/bmad-build/workflow.md.patch";
pub const PLANNER_DEFAULTS: &str = ".claude/skills/bmad-agent-planner/customize.toml";
pub const NO_PATCHES: [&str; 0] = [];

/// Returns a project with two coding tools, and an applied patch of line 2 of [`WORKFLOW`].
pub fn create_patched_project() -> Sandbox {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.run_ok("replace build --patch 'in mind.' 'in memory.'");
    sandbox
}

/// Like [`create_patched_project`], but the installed release has changed the patched word.
pub fn create_conflicting_project() -> Sandbox {
    let sandbox = create_patched_project();
    sandbox.install_release(|release| release.replace_in_file(WORKFLOW, "in mind.", "in view."));
    sandbox
}

pub fn remove_second_tool(sandbox: &Sandbox) {
    fs::remove_dir_all(sandbox.root.join(".cline")).unwrap();
}

pub fn read_project_files(sandbox: &Sandbox) -> BTreeMap<String, Vec<u8>> {
    read_directory_files(&sandbox.root)
}

/// Asserts that the file at `path` contains each of `texts`.
#[track_caller]
pub fn assert_file_contains(sandbox: &Sandbox, path: &str, texts: &[&str]) {
    let content = sandbox.read_file(path);
    assert!(texts.iter().all(|text| content.contains(text)), "expected {texts:?} in:\n{content}");
}
