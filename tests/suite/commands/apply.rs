//! `skilltailor apply`.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use insta::assert_snapshot;
use serde_json::json;
use skilltailor::{
    draft::{Draft, Operation},
    fs::{DirectoryEntries, DiskFs, FileMetadata, FileSystem},
    patch::PatchOperation,
    project::{Project, ProjectOptions},
};

use crate::{
    PLANNER,
    patch_helpers::{
        NO_PATCHES, PLANNER_DEFAULTS, SECOND_WORKFLOW, WORKFLOW, WORKFLOW_PATCH,
        assert_file_contains, create_conflicting_project, create_patched_project,
        read_project_files, remove_second_tool,
    },
    support::{Sandbox, copy_tree, read_directory_files, write_file},
};

/// Reads from the disk, and records the path of each file that is read.
#[derive(Debug, Default)]
struct RecordingFs {
    read_paths: Mutex<Vec<PathBuf>>,
}

impl FileSystem for RecordingFs {
    fn stat(&self, path: &Path) -> io::Result<Option<FileMetadata>> {
        DiskFs.stat(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_paths.lock().unwrap().push(path.to_owned());
        DiskFs.read(path)
    }

    fn list_directory(&self, directory: &Path) -> io::Result<DirectoryEntries> {
        DiskFs.list_directory(directory)
    }

    fn run_git(&self, repository: &Path, arguments: &[String], input: &str) -> io::Result<String> {
        DiskFs.run_git(repository, arguments, input)
    }
}

#[test]
fn apply_restores_patch_after_reinstall_and_is_idempotent() {
    let sandbox = create_patched_project();
    let expected = read_project_files(&sandbox);
    sandbox.install_release(|_| {});
    assert_snapshot!(sandbox.run("apply"), @"changed bmad-build/workflow.md in .claude and .cline");
    assert_eq!(read_project_files(&sandbox), expected);
    assert_eq!(sandbox.run_ok("apply --json").parse_json()["files"], json!([]));
}

#[test]
fn patch_is_merged_with_change_to_same_line() {
    let sandbox = create_patched_project();
    sandbox.install_release(|release| release.replace_in_file(WORKFLOW, "2. Keep", "2. Hold"));
    sandbox.run_ok("apply");
    let expected = "2. Hold {workflow.persistent_facts} in memory.";
    assert_file_contains(&sandbox, SECOND_WORKFLOW, &[expected]);
}

#[test]
fn patch_of_defaults_is_merged_by_value() {
    let sandbox = Sandbox::with_manifests(&[]);
    sandbox.run_ok("remove planner --patch principles 'A date without a scope is a wish.'");
    sandbox.install_release(|release| {
        release.replace_in_file(PLANNER_DEFAULTS, "wish.\",", "wish.\", \"Plan less.\",");
    });
    sandbox.run_ok("apply");
    let expected = json!(["Start from a problem that someone has.", "Plan less."]);
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/principles"), expected);
}

#[test]
fn conflict_prints_both_sides_and_changes_nothing() {
    let sandbox = create_conflicting_project();
    let before = read_project_files(&sandbox);
    assert_snapshot!(sandbox.run("apply"), @"
    ------- stderr -------
    note: nothing to change; no files were written
    skipped: .claude/skills/bmad-build/workflow.md:2: the patch conflicts with this release
      base    2. Keep {workflow.persistent_facts} in mind.
      yours   2. Keep {workflow.persistent_facts} in memory.
      theirs  2. Keep {workflow.persistent_facts} in view.
    hint: Edit the conflicting lines, and run `skilltailor patch save .claude/skills/bmad-build/workflow.md`. Or resolve it in the wizard.
    [exit code: 1]
    ");
    assert_eq!(read_project_files(&sandbox), before);
}

#[test]
fn patch_that_release_adopts_is_dropped() {
    let sandbox = create_patched_project();
    sandbox.install_release(|release| release.replace_in_file(WORKFLOW, "in mind.", "in memory."));
    assert_snapshot!(sandbox.run("apply"), @"
    deleted _bmad/custom/patches/bmad-build/workflow.md.patch  [team]
    ------- stderr -------
    note: dropped the patch of bmad-build/workflow.md: BMad now ships the same change
    ");
    assert_eq!(sandbox.list_patch_statuses(), NO_PATCHES);
}

#[test]
fn patch_follows_renamed_skill() {
    let sandbox = create_patched_project();
    let old_directory = sandbox.override_path("patches/bmad-quick-dev");
    fs::rename(sandbox.override_path("patches/bmad-build"), &old_directory).unwrap();
    sandbox.install_release(|_| {});
    let report = sandbox.run_ok("apply --json").parse_json();
    assert_eq!(report["patches"].as_array().unwrap().len(), 1);
    assert_file_contains(&sandbox, WORKFLOW_PATCH, &["in memory."]);
    assert!(!old_directory.join("workflow.md.patch").exists());
}

#[test]
fn patch_without_base_applies_only_to_same_release() {
    let sandbox = Sandbox::with_manifests(&[]);
    remove_second_tool(&sandbox);
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    sandbox.run_ok("patch save");
    sandbox.install_release(|release| release.replace_in_file(WORKFLOW, "1. Do", "1. Run"));
    assert_eq!(sandbox.list_patch_statuses(), ["conflict"]);
    sandbox.install_release(|_| {});
    sandbox.run_ok("apply");
    assert_file_contains(&sandbox, WORKFLOW, &["6. Rest."]);
}

#[test]
fn unsaved_edit_is_not_overwritten() {
    let sandbox = create_patched_project();
    sandbox.install_release(|_| {});
    sandbox.append_to_file(WORKFLOW, "6. Rest.\n");
    assert_snapshot!(sandbox.run("apply"), @"
    changed bmad-build/workflow.md in .cline
    ------- stderr -------
    skipped: .claude/skills/bmad-build/workflow.md:1: this copy has an unsaved edit, so it was not changed
    hint: Run `skilltailor patch save .claude/skills/bmad-build/workflow.md` to keep it.
    [exit code: 1]
    ");
    assert_file_contains(&sandbox, WORKFLOW, &["in mind.", "6. Rest."]);
}

#[test]
fn patch_with_only_reformatted_copies_is_reported() {
    let sandbox = create_patched_project();
    remove_second_tool(&sandbox);
    sandbox.install_release(|_| {});
    for path in read_directory_files(&sandbox.skill_directory("")).keys() {
        sandbox.append_to_file(&format!(".claude/skills/{path}"), "\n");
    }
    assert_snapshot!(sandbox.run_rejected("apply"), @"
    ------- stderr -------
    note: nothing to change; no files were written
    skipped: _bmad/custom/patches/bmad-build/workflow.md.patch:1: cannot patch bmad-build/workflow.md: each copy was reformatted, or is from another release
    hint: Run BMad's installer to restore the shipped files, and try again.
    [exit code: 1]
    ");
}

#[test]
fn copy_that_bmad_7_replaced_is_not_an_edit() {
    let sandbox = create_patched_project();
    let patched = sandbox.read_file(WORKFLOW);
    let v7 = Sandbox::v7_with_overrides(&[]);
    copy_tree(&v7.root.join("_bmad/scripts"), &sandbox.root.join("_bmad/scripts"));
    write_file(&sandbox.skill_directory("bmad-build/bmod.toml"), "");
    sandbox.replace_in_file(WORKFLOW, "1. Do", "1. Run");
    let before = read_project_files(&sandbox);
    sandbox.run_ok("apply").assert_stderr_contains("is from BMad 7 and already has the change");
    assert_eq!(read_project_files(&sandbox), before);

    sandbox.replace_in_file(WORKFLOW, "in memory.", "in mind.");
    sandbox.run_ok("apply").assert_stderr_contains("is from another release");
    assert_file_contains(&sandbox, WORKFLOW, &["1. Run", "in memory."]);
    assert_eq!(sandbox.read_file(SECOND_WORKFLOW), patched);
}

#[test]
fn apply_reads_no_unpatched_file() {
    let sandbox = create_patched_project();
    let file_system = Arc::new(RecordingFs::default());
    let options =
        ProjectOptions { file_system: file_system.clone(), ..sandbox.build_project_options() };
    let mut draft = Draft::new(Project::open(&options).unwrap());
    draft.apply(vec![Operation::Patch(PatchOperation::Apply)]).unwrap();
    let read_paths = file_system.read_paths.lock().unwrap();
    assert!(read_paths.iter().any(|path| path.ends_with(WORKFLOW)));
    assert!(!read_paths.iter().any(|path| path.ends_with("bmad-build/make.md")));
}

#[test]
fn malformed_patch_changes_nothing() {
    let sandbox = create_patched_project();
    sandbox.run_ok("remove planner --patch menu RM");
    sandbox.install_release(|_| {});
    sandbox.replace_in_file(WORKFLOW_PATCH, "-2. Keep", "-2. Kept");
    let before = read_project_files(&sandbox);
    assert_snapshot!(sandbox.run("apply"), @"
    ------- stderr -------
    error: cannot load _bmad/custom/patches/bmad-build/workflow.md.patch:7: the line does not match the base
    hint: Restore the file from git, or delete it.
    [exit code: 1]
    ");
    assert_eq!(read_project_files(&sandbox), before);
}

#[test]
fn patch_that_halts_skill_does_not_block_other_patches() {
    let sandbox = create_patched_project();
    sandbox.run_ok("remove planner --patch menu RM");
    sandbox.install_release(|_| {});
    sandbox.replace_in_file(WORKFLOW_PATCH, "in memory.", "in {{.missing}}.");
    let report = sandbox.run("apply --json").assert_exit_code(1).parse_json();
    assert_eq!(report["left"][0]["file"], WORKFLOW_PATCH);
    assert_eq!(sandbox.list_patch_statuses(), ["applied", "not-applied"]);
}

#[cfg(unix)]
#[test]
fn copy_in_home_directory_is_reported_and_not_patched() {
    let sandbox = Sandbox::with_manifests(&[]);
    let home_copy = sandbox.home.join(".claude/skills/bmad-build");
    crate::support::copy_tree(&sandbox.skill_directory("bmad-build"), &home_copy);
    let before = read_directory_files(&home_copy);
    sandbox.run_ok("replace build --patch Speak Say").assert_stderr_contains("home/.claude/skills");
    sandbox.run_ok("apply");
    assert_eq!(read_directory_files(&home_copy), before);
}
