//! Saves through symbolic links.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

use insta::assert_snapshot;

use crate::{
    PLANNER, TEAM, USER,
    save::helpers::redact_os_errors,
    support::{Sandbox, create_symlink, write_file},
};

#[test]
fn exclude_file_is_not_written_through_link() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    let (exclude, target) = (sandbox.root.join(".git/info/exclude"), sandbox.home.join("target"));
    write_file(&target, "");
    fs::remove_file(&exclude).ok();
    create_symlink(&target, &exclude);
    assert_snapshot!(sandbox.run_ok("set planner --user icon K"), @"
    bmad-agent-planner · User
    icon
    - 🧭  [default]
    + K  [user]

    created _bmad/custom/bmad-agent-planner.user.toml  [not shared]
    Applies to bmad-agent-planner and the workflows that it starts, on activation.
    Cost: about -1 token per run of bmad-agent-planner.
    ------- stderr -------
    note: cannot update $TMP/harbor/.git/info/exclude: the path contains a symbolic link, so only .gitignore keeps user files out of git
    ");
    assert!(exclude.is_symlink() && fs::read(&target).unwrap().is_empty());
}

#[test]
fn save_and_undo_preserve_modes_and_symlinks() {
    let sandbox = Sandbox::with_overrides(&[]);
    let get_mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let link_target = sandbox.root.join("shared/real.toml");
    write_file(&link_target, "# Shared.\n");
    fs::set_permissions(&link_target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.toml", sandbox.root.join("shared/hop.toml")).unwrap();
    symlink("../../shared/hop.toml", sandbox.override_path(TEAM)).unwrap();
    symlink("../../shared/later/mine.toml", sandbox.override_path(USER)).unwrap();
    assert_snapshot!(sandbox.run_ok("set planner --team icon 🦉"), @"
    bmad-agent-planner · Team
    icon
    - 🧭  [default]
    + 🦉  [team]

    changed _bmad/custom/bmad-agent-planner.toml → shared/real.toml  [team, no git repository]
    Applies to bmad-agent-planner and the workflows that it starts, on activation.
    ");
    sandbox.run_ok("set planner --user icon 🐙");
    assert!(
        fs::read_to_string(&link_target).unwrap().contains('🦉')
            && sandbox.root.join("shared/later/mine.toml").is_file()
    );
    sandbox.run_ok("unset planner --user icon");
    sandbox.run_ok("reset planner --team");
    assert!(link_target.is_file() && !sandbox.override_path(TEAM).is_symlink());
    sandbox.run_ok("undo");
    assert!([TEAM, USER].iter().all(|name| sandbox.override_path(name).is_symlink()));
    assert_eq!(get_mode(&link_target), 0o640);
    assert_eq!(get_mode(&sandbox.home.join(".local/state/skilltailor/history")), 0o700);
}

#[test]
fn save_rejects_symlink_to_installed_file() {
    let sandbox = Sandbox::with_overrides(&[]);
    symlink(sandbox.skill_directory(PLANNER).join("customize.toml"), sandbox.override_path(TEAM))
        .unwrap();
    assert_snapshot!(sandbox.run_rejected("set planner --team icon 🦉"), @"
    ------- stderr -------
    error: cannot write bmad-agent-planner.toml: it is a symlink to $TMP/harbor/.claude/skills/bmad-agent-planner/customize.toml, which belongs to BMad's installer
    [exit code: 1]
    ");
}

#[test]
fn save_writes_aliased_file_once_and_rejects_alias_across_layers() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, "# Shared.\n")]);
    symlink(TEAM, sandbox.override_path("bmad-agent-builder.toml")).unwrap();
    sandbox.run_ok("add all-agents --team persistent_facts Both.");
    symlink(TEAM, sandbox.override_path(USER)).unwrap();
    assert_snapshot!(sandbox.run_rejected("set planner --user role Private"), @"
    ------- stderr -------
    error: bmad-agent-builder.toml and bmad-agent-planner.user.toml are the same file, through a symlink
    hint: Replace the symlink with a separate file. Nothing was changed.
    [exit code: 1]
    ");
}

#[test]
fn user_save_rejects_symlinked_gitignore() {
    let sandbox = Sandbox::with_overrides(&[]);
    fs::rename(sandbox.override_path(".gitignore"), sandbox.override_path("rules")).unwrap();
    symlink("rules", sandbox.override_path(".gitignore")).unwrap();
    assert_snapshot!(sandbox.run_rejected("set planner --user role Private"), @"
    ------- stderr -------
    error: cannot keep user files out of git: _bmad/custom/.gitignore is a symlink, which git does not follow
    hint: Replace the symlink with a regular file.
    [exit code: 1]
    ");
}

#[test]
fn commands_fail_on_unlistable_override_directory() {
    let sandbox = Sandbox::demo();
    fs::remove_dir_all(sandbox.override_path("")).unwrap();
    symlink("custom", sandbox.root.join("_bmad/custom")).unwrap();
    let mut transcript = String::new();
    for line in ["check", "diff", "list", "migrate", "show planner", "import . --team"] {
        transcript +=
            &format!("$ {line}\n{}", redact_os_errors(&sandbox.run(line).assert_exit_code(1)));
    }
    assert_snapshot!(transcript, @"
    $ check
    error[unreadable]: the path contains too many symbolic links; its content was not checked
    --> _bmad/custom
     = help: Replace it with a readable regular file (at most 2 MiB) or directory.

    ------- stderr -------
    Found 1 error.
    [exit code: 1]
    $ diff
    ------- stderr -------
    error: cannot list $TMP/harbor/_bmad/custom: the path contains too many symbolic links
    hint: Replace it with a readable regular file (at most 2 MiB) or directory.
    [exit code: 1]
    $ list
    ------- stderr -------
    error: cannot list $TMP/harbor/_bmad/custom: the path contains too many symbolic links
    hint: Replace it with a readable regular file (at most 2 MiB) or directory.
    [exit code: 1]
    $ migrate
    ------- stderr -------
    error: cannot list $TMP/harbor/_bmad/custom: the path contains too many symbolic links
    hint: Replace it with a readable regular file (at most 2 MiB) or directory.
    [exit code: 1]
    $ show planner
    ------- stderr -------
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the path contains too many symbolic links
    hint: Replace it with a readable regular file (at most 2 MiB) or directory.
    [exit code: 1]
    $ import . --team
    ------- stderr -------
    error: cannot list $TMP/harbor/_bmad/custom: the path contains too many symbolic links
    hint: Replace it with a readable regular file (at most 2 MiB) or directory.
    [exit code: 1]
    ");
}
