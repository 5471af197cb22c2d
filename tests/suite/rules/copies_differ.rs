//! `copies-differ`: installed copies of a skill have different defaults.

use super::{BRIEF, FACT, assert_no_problems, create_project_with_manifests};
use crate::support::{BINARY, CommandOutput, Sandbox, copy_tree, write_file};

#[test]
fn home_copy_is_reported_only_if_different() {
    let sandbox = Sandbox::with_overrides(&[(BRIEF, FACT)]);
    let copy = sandbox.home.join(".claude/skills/bmad-brief");
    copy_tree(&sandbox.skill_directory("bmad-brief"), &copy);
    assert_no_problems(&sandbox);
    write_file(&copy.join("customize.toml"), "workflow.persistent_facts = []");
    assert_eq!(sandbox.list_problem_rules(), ["copies-differ"]);
}

#[test]
fn cline_home_copy_takes_precedence() {
    let sandbox = create_project_with_manifests(&[(BRIEF, FACT)]);
    write_file(&sandbox.home.join(".cline/skills/bmad-brief/customize.toml"), "workflow.a = 1");
    assert_eq!(sandbox.list_problem_rules(), ["copies-differ"]);
    insta::assert_snapshot!(sandbox.run("check"), @"
    warning[copies-differ]: Cline runs the copy in $TMP/home/.cline/skills/bmad-brief instead of the project's, and its defaults differ
    --> _bmad/custom/bmad-brief.toml
     = help: Remove that copy, or install the same release there.

    ------- stderr -------
    Found 1 warning.
    [exit code: 1]
    ");
}

#[test]
fn copy_in_claude_config_dir_takes_precedence() {
    let sandbox = Sandbox::with_overrides(&[(BRIEF, FACT)]);
    let directory = sandbox.home.join("profiles/work");
    write_file(&directory.join("skills/bmad-brief/customize.toml"), "workflow.on_complete = ''");
    let output = CommandOutput::capture(
        sandbox.create_command(BINARY).env("CLAUDE_CONFIG_DIR", &directory).arg("check"),
    );
    insta::assert_snapshot!(output.assert_exit_code(1), @"
    warning[copies-differ]: Claude Code runs the copy in $TMP/home/profiles/work/skills/bmad-brief instead of the project's, and its defaults differ
    --> _bmad/custom/bmad-brief.toml
     = help: Remove that copy, or install the same release there.

    ------- stderr -------
    Found 1 warning.
    [exit code: 1]
    ");
}
