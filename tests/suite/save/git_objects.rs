//! `check --staged` and `diff --base` read the correct index, and fail on a missing git object.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use crate::{
    TEAM,
    save::helpers::{commit_all, format_facts_override},
    support::{BINARY, CommandOutput, Sandbox, copy_tree, write_file},
};

const OVERRIDE: &str = "api/_bmad/custom/bmad-agent-planner.toml";
const NEEDED_PATHS: [&str; 3] = [
    "_bmad/custom/bmad-agent-planner.toml",
    "rules.md",
    ".claude/skills/bmad-agent-planner/customize.toml",
];

fn run_git(sandbox: &Sandbox, directory: &Path, arguments: &str) -> CommandOutput {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    let mut git = sandbox.create_command("git");
    CommandOutput::capture(git.current_dir(directory).args(identity).args(arguments.split(' ')))
}

/// Creates a repository with a project in `api/`, and a pre-commit hook that runs `check
/// --staged` in `hook_directory`.
fn create_hook_repository(hook_directory: &Path) -> Sandbox {
    let sandbox = Sandbox::empty("repository").with_git();
    let project = Sandbox::with_overrides(&[(TEAM, &format_facts_override(&["A"]))]);
    copy_tree(&project.root, &sandbox.root.join("api"));
    commit_all(&sandbox);
    let hook = sandbox.root.join(".git/hooks/pre-commit");
    let directory = hook_directory.display();
    write_file(&hook, format!("#!/bin/sh\ncd '{directory}' && exec '{BINARY}' check --staged\n"));
    fs::set_permissions(hook, fs::Permissions::from_mode(0o755)).unwrap();
    sandbox
}

fn assert_hook_checks_commit(sandbox: &Sandbox, work_tree: &Path) {
    let commands = ["commit -qam update".to_owned(), format!("commit -qm update {OVERRIDE}")];
    for (index, command) in commands.iter().enumerate() {
        write_file(&work_tree.join(OVERRIDE), "invalid =");
        run_git(sandbox, work_tree, command).assert_exit_code(1).assert_stderr_contains(TEAM);
        run_git(sandbox, work_tree, "add -A").assert_exit_code(0);
        write_file(&work_tree.join(OVERRIDE), format_facts_override(&[&format!("Rule {index}")]));
        run_git(sandbox, work_tree, "commit -qm update")
            .assert_exit_code(1)
            .assert_stderr_contains(TEAM);
        run_git(sandbox, work_tree, command).assert_exit_code(0);
    }
}

/// Commits a change to `path`, and returns a blobless clone that is missing its old content.
fn create_blobless_clone(path: &str) -> Sandbox {
    let facts = format_facts_override(&["file:{project-root}/rules.md"]);
    let origin = Sandbox::with_overrides(&[(TEAM, &facts)]).with_git();
    write_file(&origin.root.join("rules.md"), "Rules\n");
    write_file(&origin.root.join("unrelated.txt"), "Text\n");
    commit_all(&origin);
    let old_text = fs::read_to_string(origin.root.join(path)).unwrap();
    write_file(&origin.root.join(path), old_text + "# Changed\n");
    if path.starts_with(".claude") {
        origin.write_override(TEAM, facts + "icon = 'X'\n");
    }
    commit_all(&origin);
    origin.run_git("config uploadpack.allowFilter true");
    let mut clone = Sandbox::empty("clone");
    clone.has_system_path = true;
    clone.run_git(&format!("clone -q --filter=blob:none file://{} .", origin.root.display()));
    // The origin must outlive its sandbox, for later fetches.
    fs::rename(&origin.root, clone.root.with_file_name("origin")).unwrap();
    clone.run_git("remote set-url origin ../origin");
    clone
}

fn assert_hint_fetches_missing_blob(sandbox: &Sandbox, command: &str, path: &str) {
    let output = sandbox.run(command).assert_exit_code(1).assert_stderr_contains(path);
    let hint = output.stderr.split('`').find_map(|part| part.strip_prefix("git ")).unwrap();
    sandbox.run_git(hint);
    sandbox.run_ok(command);
}

#[test]
fn staged_check_reads_commit_index_after_cd() {
    let sandbox = create_hook_repository(Path::new("api"));
    assert_hook_checks_commit(&sandbox, &sandbox.root);
}

#[test]
fn staged_check_reads_commit_index_in_linked_work_tree() {
    let sandbox = create_hook_repository(Path::new("api"));
    sandbox.run_git("worktree add -q ../linked");
    assert_hook_checks_commit(&sandbox, &sandbox.root.with_file_name("linked"));
}

#[test]
fn staged_check_fails_on_missing_blob() {
    for path in NEEDED_PATHS {
        let clone = create_blobless_clone(path);
        clone.run_git("read-tree HEAD~1");
        assert_hint_fetches_missing_blob(&clone, "check --staged", path);
    }
}

#[test]
fn diff_base_fails_on_missing_blob() {
    for path in NEEDED_PATHS {
        let clone = create_blobless_clone(path);
        assert_hint_fetches_missing_blob(&clone, "diff --base HEAD~1", path);
    }
}

#[test]
fn diff_base_ignores_missing_blob_of_unrelated_file() {
    create_blobless_clone("unrelated.txt").run_ok("diff --base HEAD~1 --exit-code");
}

#[test]
fn staged_check_ignores_index_of_another_repository() {
    let other = Sandbox::with_overrides(&[(TEAM, "invalid =")]).with_git();
    commit_all(&other);
    let sandbox = create_hook_repository(&other.root);
    write_file(&sandbox.root.join(OVERRIDE), format_facts_override(&["B"]));
    run_git(&sandbox, &sandbox.root, "commit -qam update")
        .assert_exit_code(1)
        .assert_stderr_contains(TEAM);
}
