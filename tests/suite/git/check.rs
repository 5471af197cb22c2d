//! `check` in a repository: the index, the pre-commit hook and monorepos.

use std::fs;

use super::create_tagged_project;
use crate::{
    TEAM, USER,
    support::{BINARY, CommandOutput, Sandbox, examples, write_file},
};

#[test]
fn documented_rule_examples_that_need_git_are_valid() {
    let examples: Vec<_> =
        examples::list_rule_examples().into_iter().filter(examples::Example::needs_git).collect();
    assert_eq!(examples.len(), 3);
    examples
        .iter()
        .for_each(|example| example.assert_reports_rule(&Sandbox::with_overrides(&[]).with_git()));
}

#[test]
fn documented_pre_commit_hook_rejects_invalid_override() {
    let sandbox = Sandbox::demo().with_git();
    let page = include_str!("../../../docs/teams.md");
    let hook = sandbox.root.join(".git/hooks/pre-commit");
    write_file(
        &hook,
        page[page.find("#!/bin/sh").unwrap()..]
            .split("```")
            .next()
            .unwrap()
            .replace("skilltailor", BINARY),
    );
    fs::set_permissions(&hook, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    sandbox.run_git("add .");
    sandbox.run_git("commit -qm valid");
    sandbox.write_override("bmad-roadmap.toml", "workflow.on_complet = 'x'");
    sandbox.run_git("add .");
    CommandOutput::capture(sandbox.create_command("git").args([
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@example.invalid",
        "commit",
        "--allow-empty",
        "-m",
        "bad",
    ]))
    .assert_exit_code(1)
    .assert_stderr_contains("on_complete");
}

#[test]
fn staged_reads_index_instead_of_working_tree() {
    let sandbox = create_tagged_project();
    let valid_text = sandbox.read_override(TEAM);
    sandbox.write_override(TEAM, "[agent");
    sandbox.run_git("add -A");
    sandbox.write_override(TEAM, valid_text);
    sandbox.run_rejected("check --staged").assert_stdout_contains("[syntax]");
    fs::remove_file(sandbox.override_path(TEAM)).unwrap();
    sandbox
        .run_rejected(&format!("check --staged _bmad/custom/{TEAM}"))
        .assert_stdout_contains("[syntax]");
}

#[test]
fn team_skips_user_files() {
    let sandbox = create_tagged_project();
    sandbox.write_override(USER, "[agent");
    sandbox.run_rejected("check").assert_stdout_contains("[syntax]");
    sandbox.run_ok("check --team");
}

#[test]
fn staged_skips_untracked_files_and_reports_tracked_user_file() {
    let sandbox = create_tagged_project();
    sandbox.write_override(USER, "[agent");
    sandbox.write_override("bmad-roadmap.toml", "[workflow");
    sandbox.run_ok("check --staged");
    sandbox.run_git(&format!("add -f _bmad/custom/{USER}"));
    insta::assert_snapshot!(sandbox.run_rejected("check --staged"), @"
    warning[personal-file-shared]: git tracks this user file, so it is shared
    --> _bmad/custom/bmad-agent-planner.user.toml
     = help: Add it to a `.gitignore`, and run: git rm --cached _bmad/custom/bmad-agent-planner.user.toml

    ------- stderr -------
    Found 1 warning.
    [exit code: 1]
    ");
}

#[test]
fn staged_reports_referenced_file_missing_from_index() {
    let fact = "workflow.persistent_facts = ['file:{project-root}/docs/new.md']";
    let sandbox = Sandbox::with_overrides(&[("bmad-brief.toml", fact)]).with_git();
    write_file(&sandbox.root.join("docs/new.md"), "New");
    sandbox.run_git("add _bmad/custom");
    sandbox.run("check --staged").assert_exit_code(1).assert_stdout_contains("missing-file");
    sandbox.run_git("add docs");
    sandbox.run_ok("check --staged");
}

#[test]
fn annotations_use_repository_relative_paths_in_monorepo() {
    let sandbox = Sandbox::empty("monorepo").with_git();
    for project in ["api", "web"] {
        sandbox.run_ok(&format!("demo {project}"));
        write_file(
            &sandbox.root.join(project).join("_bmad/custom/bmad-brief.toml"),
            "workflow.on_complet = 'Go.'",
        );
    }
    let output = sandbox.run("check api/_bmad/custom/bmad-brief.toml web/_bmad/custom/bmad-brief.toml --format github").assert_exit_code(1);
    insta::assert_snapshot!(output, @"
    ::warning file=api/_bmad/custom/bmad-brief.toml,line=1,col=10,title=unknown-field::bmad-brief has no field `workflow.on_complet`, so the value has no effect%0ADid you mean `on_complete`?
    ::warning file=web/_bmad/custom/bmad-brief.toml,line=1,col=10,title=unknown-field::bmad-brief has no field `workflow.on_complet`, so the value has no effect%0ADid you mean `on_complete`?
    ::notice title=skilltailor::Found 2 warnings. 2 are fixable with `skilltailor check --fix`.
    [exit code: 1]
    ");
    sandbox
        .run("-p api check --format github")
        .assert_stdout_contains("file=api/_bmad/custom/bmad-brief.toml");
}
