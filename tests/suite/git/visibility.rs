//! The git visibility of files, and the checks that keep user overrides out of the repository.

use crate::{
    TEAM, USER,
    support::{
        BINARY, CommandOutput, Sandbox, create_symlink,
        driver::{TuiDriver, labels},
        write_file,
    },
};

fn create_project_with_tracked_user_file() -> Sandbox {
    let sandbox = Sandbox::demo().with_git();
    sandbox.run_git("add -f _bmad/custom");
    sandbox
}

/// Returns a repository in which the planner's user file is a symlink to `target`.
fn create_project_with_linked_user_file(target: &str) -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    create_symlink(sandbox.root.join(target), &sandbox.override_path(USER));
    sandbox
}

#[test]
fn check_fix_reports_tracked_user_file() {
    let sandbox = create_project_with_tracked_user_file();
    sandbox.run_rejected("check --fix").assert_stdout_contains("git rm --cached");
}

#[test]
fn save_rejects_tracked_user_file_without_force() {
    let sandbox = create_project_with_tracked_user_file();
    for line in [
        "set planner --user icon 🦉",
        "set planner --user icon 🦉 --dry-run",
        "move planner icon --to user",
    ] {
        sandbox
            .run_rejected(line)
            .assert_stderr_contains("git rm --cached _bmad/custom/bmad-agent-planner.user.toml");
    }
    insta::assert_snapshot!(sandbox.run_ok("set planner --user icon 🦉 --force"), @"
    bmad-agent-planner · User
    icon
    - ⛵  [team]
    + 🦉  [user]

    changed _bmad/custom/bmad-agent-planner.user.toml  [shared: git already tracks it]
    Applies to bmad-agent-planner and the workflows that it starts, on activation.
    Cost: about +1 token per run of bmad-agent-planner.
    ");
    sandbox.run_ok("unset planner --user icon");
}

#[test]
fn wizard_asks_before_writing_tracked_user_file() {
    let sandbox = create_project_with_tracked_user_file();
    let before = sandbox.read_override(USER);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("/ <noor> enter tab enter <Mine.> ctrl-s enter");
    insta::assert_snapshot!(driver.format_screen_text(), @"
    skilltailor · harbor · BMad 6.12.0 User 1 unsaved
    Review: Enter writes 1 file
    • Add “Mine.” to Persistent facts, for Noor (User)
    Applies to bmad-agent-planner and the workflows that it starts, on
    Save a user file that git would share?
    ▸ Cancel
    Save anyway
    Git tracks _bmad/custom/bmad-agent-planner.user.toml, so this user
    change would be shared. Untrack it with `git rm --cached
    _bmad/custom/bmad-agent-planner.user.toml`, and add it to a .gitignore.
    Merged diff
    bmad-agent-planner · User
    persistent_facts
    + Mine. User
    enter select esc cancel ? help
    ");
    assert_eq!(sandbox.read_override(USER), before);
    driver.send_keys("down enter").assert_shows(labels::SAVED);
    assert!(sandbox.read_override(USER).contains("Mine."));
}

#[test]
fn save_overrides_negated_ignore_rule_for_user_file() {
    let sandbox =
        Sandbox::with_overrides(&[(".gitignore", "*.user.toml\n!bmad-*.toml\n")]).with_git();
    insta::assert_snapshot!(sandbox.run_ok("set planner --user icon 🦉"), @"
    bmad-agent-planner · User
    icon
    - 🧭  [default]
    + 🦉  [user]

    changed _bmad/custom/.gitignore  [excludes user files from git]
    created _bmad/custom/bmad-agent-planner.user.toml  [not shared]
    Applies to bmad-agent-planner and the workflows that it starts, on activation.
    ");
    sandbox.run_git("add -A");
    assert!(!sandbox.run_git("ls-files").stdout.contains(USER));
}

#[test]
fn save_rejects_user_symlink_to_unignored_file() {
    let sandbox = create_project_with_linked_user_file("docs/mine.toml");
    insta::assert_snapshot!(sandbox.run_rejected("set planner --user icon 🦉"), @"
    ------- stderr -------
    error: git does not ignore docs/mine.toml, so this user change could be committed
    hint: Add it to a .gitignore first. Use `--force` to write it anyway.
    [exit code: 1]
    ");
}

#[test]
fn save_rejects_user_symlink_to_tracked_file() {
    let sandbox = create_project_with_linked_user_file("docs/mine.toml");
    write_file(&sandbox.root.join("docs/mine.toml"), "");
    sandbox.run_git("add docs");
    insta::assert_snapshot!(sandbox.run_rejected("set planner --user icon 🦉"), @"
    ------- stderr -------
    error: git tracks docs/mine.toml, so this user change would be shared
    hint: Untrack it with `git rm --cached docs/mine.toml`, and add it to a .gitignore. Use `--force` to write it anyway.
    [exit code: 1]
    ");
    sandbox.run_rejected("check").assert_stdout_contains("git rm --cached docs/mine.toml");
}

#[test]
fn save_names_other_repository_behind_user_symlink() {
    let sandbox = create_project_with_linked_user_file("../home/dotfiles/mine.toml");
    sandbox.run_git("init -q ../home/dotfiles");
    insta::assert_snapshot!(sandbox.run_ok("set planner --user icon 🦉"), @"
    bmad-agent-planner · User
    icon
    - 🧭  [default]
    + 🦉  [user]

    created _bmad/custom/bmad-agent-planner.user.toml → $TMP/home/dotfiles/mine.toml  [shared through $TMP/home/dotfiles]
    Applies to bmad-agent-planner and the workflows that it starts, on activation.
    ");
}

#[test]
fn save_reports_whether_git_ignores_team_file() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    insta::assert_snapshot!(sandbox.run_ok("set brief --team on_complete x --dry-run"), @r#"
    bmad-brief · Team
    on_complete
    - ""  [default]
    + x  [team]

    _bmad/custom/bmad-brief.toml
    @@ -0,0 +1,2 @@
    + [workflow]
    + on_complete = "x"

    Dry run: no files were written. Would:
    create _bmad/custom/bmad-brief.toml  [shared]
    Applies to bmad-brief, on completion.
    Cost: about +1 token per run of bmad-brief.
    "#);
    write_file(&sandbox.root.join(".git/info/exclude"), "_bmad/\n");
    insta::assert_snapshot!(sandbox.run_ok("set brief --team on_complete x --dry-run"), @r#"
    bmad-brief · Team
    on_complete
    - ""  [default]
    + x  [team]

    _bmad/custom/bmad-brief.toml
    @@ -0,0 +1,2 @@
    + [workflow]
    + on_complete = "x"

    Dry run: no files were written. Would:
    create _bmad/custom/bmad-brief.toml  [not shared: git ignores it]
    Applies to bmad-brief, on completion.
    Cost: about +1 token per run of bmad-brief.
    "#);
    insta::assert_snapshot!(sandbox.run_ok("set brief --team on_complete x"), @r#"
    bmad-brief · Team
    on_complete
    - ""  [default]
    + x  [team]

    created _bmad/custom/bmad-brief.toml  [not shared: git ignores it]
    Applies to bmad-brief, on completion.
    Cost: about +1 token per run of bmad-brief.
    "#);
}

#[test]
fn migrate_uses_team_layer_only_for_tracked_yaml() {
    let format_yaml_path = |agent: &str| format!("../_config/agents/bmm-{agent}.customize.yaml");
    let sandbox = Sandbox::with_overrides(&[
        (&format_yaml_path("planner"), "memories: [Shared.]"),
        (&format_yaml_path("builder"), "memories: [Private.]"),
    ])
    .with_git();
    sandbox.run_git("add _bmad/_config/agents/bmm-planner.customize.yaml");
    sandbox.run_ok("migrate");
    sandbox.run_ok("check");
    assert!(
        sandbox.read_override("bmad-agent-planner.toml").contains("Shared.")
            && sandbox.read_override("bmad-agent-builder.user.toml").contains("Private.")
    );
}

#[test]
fn team_import_skips_files_ignored_in_source() {
    let source = Sandbox::with_overrides(&[
        (
            "bmad-brief.toml",
            "workflow.persistent_facts = ['file:{project-root}/_bmad/custom/**/*.md']",
        ),
        ("ours.md", "Ours"),
        ("private/me.md", "Mine"),
    ])
    .with_git();
    write_file(&source.root.join(".gitignore"), "private/\n");
    let sandbox = Sandbox::with_overrides(&[]);
    let import = CommandOutput::capture(
        source
            .create_command(BINARY)
            .args(["import", "--team"])
            .arg(&source.root)
            .current_dir(&sandbox.root),
    );
    insta::assert_snapshot!(import.assert_exit_code(1), @"
    bmad-brief · Team
    persistent_facts
    + file:{project-root}/_bmad/custom/**/*.md  [team]

    created _bmad/custom/bmad-brief.toml  [team, no git repository]
    created _bmad/custom/ours.md  [team, no git repository]
    Applies to bmad-brief, on activation.
    Cost: about +11 tokens per run of bmad-brief.
    ------- stderr -------
    skipped: $TMP/harbor/_bmad/custom/bmad-brief.toml:1: _bmad/custom/private/me.md is a user file in the source project, so it was not copied to the team layer
    [exit code: 1]
    ");
    assert_eq!(
        sandbox.read_override_files().into_keys().collect::<Vec<_>>(),
        [".gitignore", "bmad-brief.toml", "ours.md"]
    );
}

#[test]
fn wizard_masks_secrets_except_in_edited_text() {
    const TOKEN_BODY: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
    let text = format!(
        "agent.persistent_facts = ['To publish the release notes, sign in with ghp_{TOKEN_BODY}.']"
    );
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    sandbox.run_git("add -A");
    sandbox.run_git("commit -qm initial");
    sandbox.write_override(TEAM, text);
    let mut driver = TuiDriver::with_size(&sandbox, 200, 40);
    driver.send_keys("/ <release notes>").assert_shows("ghp_****").assert_hides(&TOKEN_BODY[..8]);
    driver.send_keys("enter").assert_shows(TOKEN_BODY);
}
