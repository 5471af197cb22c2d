//! The error of a rejected command lists every check that `--force` skips.

use crate::{
    TEAM, USER,
    support::{Sandbox, write_file},
};

fn create_project_with_tracked_user_file() -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[(USER, "agent.icon = 'A'")]).with_git();
    sandbox.run_git("add -f _bmad");
    sandbox
}

#[test]
fn rejection_lists_every_check_that_force_skips() {
    let sandbox = create_project_with_tracked_user_file();
    insta::assert_snapshot!(sandbox.run_rejected("set planner --user first_unknown x second_unknown y"), @"
    ------- stderr -------
    error: 3 checks failed: bmad-agent-planner has no field `agent.first_unknown`; bmad-agent-planner has no field `agent.second_unknown`; git tracks _bmad/custom/bmad-agent-planner.user.toml, so this user change would be shared
    hint: Available names: name, title, icon, activation_steps_prepend, activation_steps_append, persistent_facts, role, identity, communication_style, principles and menu. Untrack it with `git rm --cached _bmad/custom/bmad-agent-planner.user.toml`, and add it to a .gitignore. Use `--force` to skip all of these checks.
    [exit code: 1]
    ");
}

#[test]
fn rejected_move_lists_conflict_and_sharing_check() {
    let sandbox = create_project_with_tracked_user_file();
    sandbox.write_override(TEAM, "agent.icon = 'B'");
    insta::assert_snapshot!(sandbox.run_rejected("move planner icon --to user"), @r#"
    ------- stderr -------
    error: 3 checks failed: `agent.icon` is "A" in the user layer, but "B" in the team layer; the move would change the merged value of `agent.icon` from "A" to "B"; git tracks _bmad/custom/bmad-agent-planner.user.toml, so this user change would be shared
    hint: Untrack it with `git rm --cached _bmad/custom/bmad-agent-planner.user.toml`, and add it to a .gitignore. Use `--force` to skip all of these checks.
    [exit code: 1]
    "#);
}

#[test]
fn import_conflict_mentions_sharing_check_that_force_skips() {
    let sandbox = create_project_with_tracked_user_file();
    write_file(&sandbox.home.join("mine").join(USER), "agent.icon = 'B'");
    insta::assert_snapshot!(sandbox.run_rejected("import ~/mine --user"), @r#"
    ------- stderr -------
    note: nothing to change; no files were written
    note: `--force` would also skip this check: git tracks _bmad/custom/bmad-agent-planner.user.toml, so this user change would be shared. Untrack it with `git rm --cached _bmad/custom/bmad-agent-planner.user.toml`, and add it to a .gitignore.
    skipped: $TMP/home/mine/bmad-agent-planner.user.toml:1: `agent.icon` is "A" in this project (_bmad/custom/bmad-agent-planner.user.toml), but "B" in the source
    [exit code: 1]
    "#);
}
