//! Committed symlinks may not point outside the repository; untracked symlinks may.

use std::fs;

use crate::support::{
    Sandbox, create_symlink,
    driver::{TuiDriver, labels},
    read_directory_files, write_file,
};

const TEAM_PATH: &str = "_bmad/custom/bmad-agent-planner.toml";
const SECRET: &str = "role = 'misplaced'\n[agent]\nicon = 'tide-secret'\n";

/// Returns the sample project with `links`, as `(path, target)`, added to the index. `~` in a
/// target is the home directory, which has files that contain `SECRET`.
fn create_clone_with_symlinks(links: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    for name in [
        "keys.toml",
        "directory/bmad-agent-planner.toml",
        "directory/bmad-agent-planner/customize.toml",
    ] {
        write_file(&sandbox.home.join(name), SECRET);
    }
    write_file(&sandbox.root.join(".git/keys.toml"), SECRET);
    for (path, target) in links {
        let path = sandbox.root.join(path);
        fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).ok();
        create_symlink(target.replace('~', sandbox.home.to_str().unwrap()), &path);
    }
    sandbox.run_git("add -A");
    sandbox
}

#[test]
fn tracked_symlink_to_outside_is_not_read_or_written() {
    let defaults = ".claude/skills/bmad-agent-planner/customize.toml";
    for links in [
        &[(TEAM_PATH, "~/keys.toml")][..],
        &[(TEAM_PATH, "~/new/file")],
        &[(TEAM_PATH, "../../hop"), ("hop", "~/keys.toml")],
        &[(TEAM_PATH, "../../hop/../keys.toml"), ("hop", "~/directory")],
        &[(TEAM_PATH, "../../.git/keys.toml")],
        &[("_bmad/custom", "~/directory")],
        &[(defaults, "~/keys.toml")],
        &[(".claude/skills", "~/directory")],
    ] {
        let sandbox = create_clone_with_symlinks(links);
        let before = read_directory_files(&sandbox.home);
        assert!(sandbox.list_problem_rules().contains(&"outside-link".to_owned()), "{links:?}");
        for line in ["show planner", "preview planner", "check --fix", "set planner --team icon x"]
        {
            let output = sandbox.run(line).assert_exit_code(1).assert_no_leak("tide-secret");
            assert!(output.to_string().contains("--follow-links"), "{output}");
        }
        sandbox.run("diff --format markdown").assert_no_leak("tide-secret");
        assert_eq!(read_directory_files(&sandbox.home), before, "{links:?}");
    }
}

#[test]
fn show_explains_tracked_symlink_to_outside() {
    let sandbox = create_clone_with_symlinks(&[(TEAM_PATH, "~/keys.toml")]);
    insta::assert_snapshot!(sandbox.run_rejected("show planner"), @"
    ------- stderr -------
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the committed symlink bmad-agent-planner.toml points outside the repository, to $TMP/home/keys.toml
    hint: Replace the symlink with a regular file or directory. If you trust the link, pass `--follow-links`.
    [exit code: 1]
    ");
}

#[test]
fn resolve_and_follow_links_follow_tracked_symlink() {
    let sandbox = create_clone_with_symlinks(&[(TEAM_PATH, "~/keys.toml")]);
    assert_eq!(
        sandbox.run_ok("resolve -s .claude/skills/bmad-agent-planner").parse_json()["agent"]["icon"],
        "tide-secret"
    );
    sandbox.run_ok("set planner --team --follow-links icon shared");
    assert!(fs::read_to_string(sandbox.home.join("keys.toml")).unwrap().contains("shared"));
}

#[test]
fn untracked_symlink_is_followed_only_if_git_confirms_it() {
    let mut sandbox = create_clone_with_symlinks(&[]);
    create_symlink(sandbox.home.join("keys.toml"), &sandbox.root.join(TEAM_PATH));
    sandbox.run_ok("show planner icon").assert_stdout_contains("tide-secret");
    sandbox.has_system_path = false;
    insta::assert_snapshot!(sandbox.run_rejected("show planner"), @"
    ------- stderr -------
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the symlink bmad-agent-planner.toml points outside the project, to $TMP/home/keys.toml, and may be untrusted: git is not available
    hint: Replace the symlink with a regular file or directory. If you trust the link, pass `--follow-links`.
    [exit code: 1]
    ");
    fs::remove_dir_all(sandbox.root.join(".git")).unwrap();
    insta::assert_snapshot!(sandbox.run_rejected("show planner"), @"
    ------- stderr -------
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the symlink bmad-agent-planner.toml points outside the project, to $TMP/home/keys.toml, and may be untrusted: there is no git repository
    hint: Replace the symlink with a regular file or directory. If you trust the link, pass `--follow-links`.
    [exit code: 1]
    ");
}

#[test]
fn untracked_symlink_is_rejected_behind_tracked_symlink() {
    let sandbox = create_clone_with_symlinks(&[("_bmad/custom/bmad-brief.toml", "../../mine")]);
    create_symlink(sandbox.home.join("keys.toml"), &sandbox.root.join("mine"));
    insta::assert_snapshot!(sandbox.run_rejected("show brief"), @"
    ------- stderr -------
    error: cannot read $TMP/harbor/_bmad/custom/bmad-brief.toml:1: the committed symlink bmad-brief.toml points outside the repository, to $TMP/home/keys.toml
    hint: Replace the symlink with a regular file or directory. If you trust the link, pass `--follow-links`.
    [exit code: 1]
    ");
}

#[test]
fn import_rejects_tracked_symlink_outside_source() {
    let (source, sandbox) = (
        create_clone_with_symlinks(&[(TEAM_PATH, "~/keys.toml")]),
        Sandbox::with_overrides(&[]).with_git(),
    );
    insta::assert_snapshot!(sandbox.run_rejected(&format!("import {} --team", source.root.display())).assert_no_leak("tide-secret"), @"
    ------- stderr -------
    note: nothing to change; no files were written
    skipped: $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the committed symlink bmad-agent-planner.toml points outside the repository, to $TMP/home/keys.toml. Replace the symlink with a regular file or directory.
    [exit code: 1]
    ");
}

#[test]
fn template_outside_project_is_measured_but_not_copied() {
    let sandbox = create_clone_with_symlinks(&[]);
    sandbox.write_override(
        "bmad-brief.toml",
        "workflow.brief_template = '{project-root}/../home/keys.toml'",
    );
    sandbox.run_ok("check");
    sandbox
        .run_ok("preview brief")
        .assert_stdout_contains(&format!("{} B", SECRET.len()))
        .assert_no_leak("tide-secret");
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("ctrl-t g / <template> enter enter enter");
    driver.assert_shows("--follow-links").assert_hides("tide-secret");
    driver.send_keys("esc ctrl-s").assert_shows(labels::NOTHING_TO_SAVE);
}

#[test]
fn tracked_symlink_to_ignored_file_is_rejected() {
    let sandbox = create_clone_with_symlinks(&[(TEAM_PATH, "../../.env.toml")]);
    write_file(&sandbox.root.join(".gitignore"), ".env.toml");
    write_file(&sandbox.root.join(".env.toml"), SECRET);
    insta::assert_snapshot!(sandbox.run_rejected("diff").assert_no_leak("tide-secret"), @"
    ------- stderr -------
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the file is a committed symlink to $TMP/harbor/.env.toml, which git ignores
    hint: Replace the symlink with a regular file or directory. If you trust the link, pass `--follow-links`.
    [exit code: 1]
    ");
    insta::assert_snapshot!(sandbox.run_rejected("set planner --team icon x").assert_no_leak("tide-secret"), @"
    ------- stderr -------
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the file is a committed symlink to $TMP/harbor/.env.toml, which git ignores
    hint: Replace the symlink with a regular file or directory. If you trust the link, pass `--follow-links`.
    [exit code: 1]
    ");
}

#[test]
fn tracked_symlink_in_second_clone_is_rejected() {
    let (policy, sandbox) = (
        create_clone_with_symlinks(&[(TEAM_PATH, "~/keys.toml")]),
        Sandbox::with_overrides(&[]).with_git(),
    );
    create_symlink(policy.root.join(TEAM_PATH), &sandbox.root.join(TEAM_PATH));
    insta::assert_snapshot!(sandbox.run_rejected("diff").assert_no_leak("tide-secret"), @"
    ------- stderr -------
    error: cannot read $TMP/harbor/_bmad/custom/bmad-agent-planner.toml:1: the committed symlink bmad-agent-planner.toml points outside the repository, to $TMP/home/keys.toml
    hint: Replace the symlink with a regular file or directory. If you trust the link, pass `--follow-links`.
    [exit code: 1]
    ");
}

#[test]
fn glob_lists_tracked_symlink_to_outside_without_content() {
    let sandbox = create_clone_with_symlinks(&[("docs/keys.md", "~/keys.toml")]);
    sandbox.write_override(
        "bmad-brief.toml",
        "workflow.persistent_facts = ['file:{project-root}/docs/*.md']",
    );
    sandbox
        .run_ok("preview brief")
        .assert_stdout_contains("docs/keys.md")
        .assert_no_leak("tide-secret");
}
