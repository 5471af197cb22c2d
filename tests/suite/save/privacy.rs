//! User-layer data is neither shared through git nor included in output for the team.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use insta::assert_snapshot;

#[cfg(unix)]
use crate::{
    TEAM, USER,
    save::helpers::{BUILD, SECRET},
    support::create_symlink,
};
use crate::{
    save::helpers::{create_repository, import_attachment},
    support::Sandbox,
};

#[test]
fn user_save_adds_ignore_rule_if_missing() {
    for (rules, expected) in [
        ("*.log", "*.log\n*.user.toml\n"),
        ("*.user.toml\r\n!*.toml\r\n", "*.user.toml\r\n!*.toml\r\n*.user.toml\r\n"),
        ("*.user.toml\n!notes.md\n", "*.user.toml\n!notes.md\n"),
    ] {
        let sandbox = Sandbox::with_overrides(&[(".gitignore", rules)]);
        sandbox.run_ok("set planner --user icon 🦉");
        assert_eq!(sandbox.read_override(".gitignore"), expected);
    }
}

#[test]
fn user_save_appends_ignore_rule_after_negation() {
    for rules in ["!bmad-*.toml", "!*planner*", "!**/*.[t]oml"] {
        let sandbox =
            Sandbox::with_overrides(&[(".gitignore", &format!("*.user.toml\n{rules}\n"))]);
        sandbox.run_ok("set planner --user icon 🦉");
        assert_eq!(
            sandbox.read_override(".gitignore"),
            format!("*.user.toml\n{rules}\n*.user.toml\n")
        );
    }
}

#[test]
fn user_save_reports_unknown_visibility_without_git() {
    let sandbox = Sandbox::with_overrides(&[]);
    assert_snapshot!(sandbox.run_ok("set planner --user icon 🦉"), @"
    bmad-agent-planner · User
    icon
    - 🧭  [default]
    + 🦉  [user]

    created _bmad/custom/bmad-agent-planner.user.toml  [not shared]
    Applies to bmad-agent-planner and the workflows that it starts, on activation.
    ");
    fs::create_dir(sandbox.root.join(".git")).unwrap();
    assert_snapshot!(sandbox.run_ok("set planner --user icon 🐙"), @"
    bmad-agent-planner · User
    icon
    - 🦉  [user]
    + 🐙  [user]

    changed _bmad/custom/bmad-agent-planner.user.toml  [user]
    cannot determine whether these files are shared: git is not available
    Applies to bmad-agent-planner and the workflows that it starts, on activation.
    ");
}

#[cfg(unix)]
#[test]
fn team_output_excludes_user_data() {
    let sandbox = Sandbox::with_overrides(&[
        (USER, &format!("agent.persistent_facts = ['file:{SECRET}.md']")),
        ("config.toml", "core.user_name = 'Crew'"),
        ("../config.user.toml", &format!("core.user_name = '{SECRET}'")),
        ("../bmm/config.user.yaml", &format!("user_name: {SECRET}")),
        ("../_config/agents/bmm-planner.customize.yaml", &format!("memories: [{SECRET}: x]")),
    ]);
    create_symlink(USER, &sandbox.override_path(TEAM));
    for line in ["check", "diff"] {
        sandbox.run(line).assert_stdout_contains(SECRET);
    }
    for line in ["check --format github", "diff --format markdown", "diff --team --format json"] {
        sandbox
            .run(line)
            .assert_stdout_contains("user_name")
            .assert_no_leak(SECRET)
            .assert_no_leak("customize.yaml");
    }
    assert!(sandbox.list_problem_rules().contains(&"points-at-personal".to_owned()));
}

#[cfg(unix)]
#[test]
fn destination_inherits_restrictive_mode_of_source() {
    let fact = "workflow.persistent_facts = ['file:{project-root}/_bmad/custom/notes.md']";
    for (from, command, to) in [
        ("bmad-quick-dev.user.toml", "migrate", "bmad-build.user.toml"),
        ("bmad-quick-dev.user.toml", "migrate", "bmad-brief.user.toml"),
        (BUILD, "move build persistent_facts --to user", "bmad-build.user.toml"),
        ("../../kit/bmad-brief.user.toml", "import kit --user", "bmad-brief.user.toml"),
        ("../../kit/notes.md", "import kit --user", "notes.md"),
    ] {
        let sandbox = Sandbox::with_overrides(&[
            ("../../kit/bmad-brief.user.toml", fact),
            ("../../kit/notes.md", "Notes"),
        ]);
        sandbox.write_override("bmad-brief.user.toml", "# Mine.\n");
        sandbox.write_override(from, fact);
        let set_mode = |name: &str, mode| {
            fs::set_permissions(sandbox.override_path(name), fs::Permissions::from_mode(mode))
        };
        set_mode("bmad-brief.user.toml", 0o644).and(set_mode(from, 0o600)).unwrap();
        sandbox.run_ok(command);
        let is_untouched = command == "migrate" && to == "bmad-brief.user.toml";
        let mode = fs::metadata(sandbox.override_path(to)).unwrap().permissions().mode() & 0o777;
        assert_eq!(mode, if is_untouched { 0o644 } else { 0o600 }, "{command}");
    }
}

#[test]
fn user_attachment_stays_ignored_after_stash() {
    let sandbox = create_repository();
    import_attachment(&sandbox, b"Private.");
    sandbox.run_git("stash -q");
    assert!(sandbox.override_path("notes.md").exists());
    assert_eq!(sandbox.run_git("status --porcelain").stdout, "");
}

#[test]
fn user_files_stay_ignored_in_linked_worktree() {
    let mut sandbox = create_repository();
    sandbox.run_git("worktree add -q ../linked");
    sandbox.root.set_file_name("linked");
    import_attachment(&sandbox, b"Private.");
    fs::remove_file(sandbox.override_path(".gitignore")).unwrap();
    assert_eq!(sandbox.run_git("ls-files --others --exclude-standard").stdout, "");
}

#[test]
fn deleting_attachment_removes_its_exclude_rule() {
    let sandbox = create_repository();
    import_attachment(&sandbox, b"Private.");
    sandbox.run_ok("undo");
    sandbox.write_override("notes.md", "Shared.");
    assert_eq!(sandbox.run_git("status --porcelain").stdout, "?? _bmad/custom/notes.md\n");
}
