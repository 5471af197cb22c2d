//! A save that fails changes no file.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use insta::assert_snapshot;
use skilltailor::{
    fs::{FileWrite, write_files_atomically},
    history::lock_for_save,
};

use crate::{
    TEAM, USER,
    save::helpers::{collect_rejections, create_project_without_git_or_state, redact_os_errors},
    support::{BINARY, CommandOutput, Sandbox, write_file},
};

#[test]
fn save_changes_nothing_when_file_size_limit_is_hit() {
    let sandbox = Sandbox::demo();
    sandbox.write_override("bmad-build.toml", format!("# {}\n", "x".repeat(20_000)));
    let before = sandbox.read_override_files();
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" add all --team persistent_facts New.";
    let output =
        CommandOutput::capture(sandbox.create_command("/bin/sh").args(["-c", script, BINARY]))
            .assert_exit_code(1);
    assert_snapshot!(redact_os_errors(&output), @"
    ------- stderr -------
    error: cannot write $TMP/harbor/_bmad/custom/bmad-build.toml: $OS_ERROR
    hint: Nothing was changed. Check the directory's permissions and the free disk space.
    [exit code: 1]
    ");
    assert_eq!(sandbox.read_override_files(), before);
}

#[test]
fn save_changes_nothing_when_third_of_five_files_fails() {
    let sandbox = Sandbox::demo();
    symlink("../../docs/decisions/fares.md/under-a-file", sandbox.override_path("bmad-build.toml"))
        .unwrap();
    let output = sandbox
        .run_rejected("add planner,brief,build,party-mode,roadmap --team persistent_facts New.");
    assert_snapshot!(redact_os_errors(&output), @"
    ------- stderr -------
    error: cannot write $TMP/harbor/docs/decisions/fares.md: $OS_ERROR
    hint: Nothing was changed. Check the directory's permissions and the free disk space.
    [exit code: 1]
    ");
    assert_snapshot!(sandbox.run_rejected("undo"), @"
    ------- stderr -------
    error: there is no save to undo in this project
    [exit code: 1]
    ");
}

#[test]
fn failed_write_rolls_back_replaced_files() {
    let sandbox = Sandbox::with_overrides(&[("a", "old"), ("c/blocker", "")]);
    let before = sandbox.read_override_files();
    let create_write = |name: &str| FileWrite {
        name: name.to_owned(),
        path: sandbox.override_path(name),
        before: before.get(name).cloned(),
        after: Some(b"newer".to_vec()),
        mode: None,
        mode_limit: None,
        link: None,
        is_user_file: false,
    };
    assert!(
        write_files_atomically(
            &["a", "b", "c", "d", "e"].map(create_write),
            &lock_for_save(&sandbox.open_project()).unwrap()
        )
        .is_err()
    );
    assert_eq!(sandbox.read_override_files(), before);
}

#[test]
fn save_warns_without_git_or_state_directory() {
    let sandbox = create_project_without_git_or_state();
    assert_snapshot!(redact_os_errors(&sandbox.run_ok("set planner --user icon 🦉")), @"
    bmad-agent-planner · User
    icon
    - ⛵  [team]
    + 🦉  [user]

    changed _bmad/custom/bmad-agent-planner.user.toml  [user]
    cannot determine whether these files are shared: git is not available
    Applies to bmad-agent-planner and the workflows that it starts, on activation.
    Cost: about +1 token per run of bmad-agent-planner.
    ------- stderr -------
    note: cannot record the save in the state directory, so it cannot be undone: $OS_ERROR
    ");
    assert!(sandbox.read_override(USER).contains('🦉'));
    assert_eq!(
        sandbox.run_ok("check --format json").parse_json()["findings"][0]["rule"],
        "lost-file"
    );
}

#[test]
fn save_reports_unwritable_override_directory() {
    let sandbox = Sandbox::demo();
    fs::remove_dir_all(sandbox.override_path("")).unwrap();
    write_file(&sandbox.root.join("_bmad/custom"), "not a directory");
    assert_snapshot!(redact_os_errors(&sandbox.run("set planner --team icon 🦉").assert_exit_code(1)), @"
    ------- stderr -------
    error: cannot write $TMP/harbor/_bmad/custom/bmad-agent-planner.toml: $OS_ERROR
    hint: Nothing was changed. Check the directory's permissions and the free disk space.
    [exit code: 1]
    ");
}

#[test]
fn save_rejects_read_only_override() {
    let sandbox = Sandbox::demo();
    fs::set_permissions(sandbox.override_path(TEAM), fs::Permissions::from_mode(0o444)).unwrap();
    assert_snapshot!(collect_rejections(&sandbox, &["set planner --team icon x", "add all --team persistent_facts x --dry-run", "reset planner --team"]), @"
    $ set planner --team icon x
    error: cannot write _bmad/custom/bmad-agent-planner.toml: the file is read-only
    hint: Make the file writable first. Nothing was changed.
    $ add all --team persistent_facts x --dry-run
    error: cannot write _bmad/custom/bmad-agent-planner.toml: the file is read-only
    hint: Make the file writable first. Nothing was changed.
    $ reset planner --team
    error: cannot write _bmad/custom/bmad-agent-planner.toml: the file is read-only
    hint: Make the file writable first. Nothing was changed.
    ");
}
