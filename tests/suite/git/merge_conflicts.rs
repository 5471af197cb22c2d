//! Resolving git merge conflicts in override files by value.

use super::commit_all;
use crate::{
    TEAM,
    support::{CommandOutput, Sandbox, driver::TuiDriver},
};

/// Returns a project in which merging `theirs` into `ours` left a conflict in the file `name`.
fn create_merge_conflict(name: &str, [base, ours, theirs]: [&str; 3]) -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    for (text, next) in [(base, "checkout -qb side"), (theirs, "checkout -q -"), (ours, "status")] {
        if !text.is_empty() {
            sandbox.write_override(name, text);
        }
        commit_all(&sandbox);
        sandbox.run_git(next);
    }
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    CommandOutput::capture(sandbox.create_command("git").args(identity).args(["merge", "side"]))
        .assert_exit_code(1);
    sandbox
}

fn format_facts_override(lines: &str) -> String {
    format!("[agent]\npersistent_facts = [\n  \"First.\",\n{lines}]\n")
}

fn format_override_with_fact(text: &str) -> String {
    format_facts_override(&format!("  \"{text}\",\n"))
}

#[test]
fn facts_added_on_both_branches_merge_with_comments() {
    let (ours, theirs) =
        ("  \"Ours.\", # agreed\n", "  # Asked by legal.\n  \"Theirs.\", # agreed\n");
    for base in [format_facts_override(""), String::new()] {
        let sandbox = create_merge_conflict(
            TEAM,
            [&base, &format_facts_override(ours), &format_facts_override(theirs)],
        );
        TuiDriver::new(&sandbox).send_keys("home enter enter").assert_shows("git add");
        let merged = sandbox.read_override(TEAM);
        assert_eq!(merged, format_facts_override(&format!("{ours}{theirs}")));
        sandbox.run_ok("undo");
        sandbox.run_ok("check --fix");
        assert_eq!(sandbox.read_override(TEAM), merged);
    }
}

#[test]
fn fix_rejects_scalar_changed_on_both_branches() {
    let sandbox = create_merge_conflict(
        TEAM,
        ["agent.icon = 'A'\n", "agent.icon = 'B'\n", "agent.icon = 'C'\n"],
    );
    insta::assert_snapshot!(sandbox.run_rejected("check --fix"), @r#"
    error[syntax]: the file contains a merge conflict marker; BMad's resolver fails, and bmad-agent-planner may run without any of its overrides. Both sides changed the same value: `agent.icon` is "B" in one side, but "C" in the other
     --> _bmad/custom/bmad-agent-planner.toml:1:1
      |
    1 | <<<<<<< HEAD
      | ^^^^^^^
      |
      = help: Choose the text to keep, and remove the markers.

    ------- stderr -------
    Found 1 error.
    [exit code: 1]
    "#);
}

#[test]
fn fix_rejects_entry_changed_on_both_branches() {
    let versions = ["Old.", "Mine.", "Yours."].map(format_override_with_fact);
    let sandbox = create_merge_conflict(TEAM, versions.each_ref().map(String::as_str));
    insta::assert_snapshot!(sandbox.run_rejected("check --fix"), @r#"
    error[syntax]: the file contains a merge conflict marker; BMad's resolver fails, and bmad-agent-planner may run without any of its overrides. Both sides changed the same value: `agent.persistent_facts` is "Mine." in one side, but "Yours." in the other
     --> _bmad/custom/bmad-agent-planner.toml:4:1
      |
    4 | <<<<<<< HEAD
      | ^^^^^^^
      |
      = help: Choose the text to keep, and remove the markers.

    ------- stderr -------
    Found 1 error.
    [exit code: 1]
    "#);
}

#[test]
fn fix_rejects_file_edited_after_merge() {
    let sandbox = create_merge_conflict(
        TEAM,
        [
            &format_facts_override(""),
            &format_override_with_fact("Ours."),
            &format_override_with_fact("Theirs."),
        ],
    );
    let unmerged = sandbox.read_override(TEAM);
    sandbox.write_override(TEAM, unmerged.replace("First", "Foremost"));
    insta::assert_snapshot!(sandbox.run_rejected("check --fix"), @"
    error[syntax]: the file contains a merge conflict marker; BMad's resolver fails, and bmad-agent-planner may run without any of its overrides
     --> _bmad/custom/bmad-agent-planner.toml:4:1
      |
    4 | <<<<<<< HEAD
      | ^^^^^^^
      |
      = help: Finish the merge manually: the file was edited after the merge, and a fix would discard those edits.

    ------- stderr -------
    Found 1 error.
    [exit code: 1]
    ");
    sandbox.write_override(TEAM, unmerged.replace("  \"Ours.\",\n", ""));
    insta::assert_snapshot!(sandbox.run_rejected("check --fix"), @"
    error[syntax]: the file contains a merge conflict marker; BMad's resolver fails, and bmad-agent-planner may run without any of its overrides
     --> _bmad/custom/bmad-agent-planner.toml:4:1
      |
    4 | <<<<<<< HEAD
      | ^^^^^^^
      |
      = help: Finish the merge manually: the file was edited after the merge, and a fix would discard those edits.

    ------- stderr -------
    Found 1 error.
    [exit code: 1]
    ");
}

#[test]
fn multiline_string_and_template_merge_by_line() {
    let [base, ours, theirs] = ["A.\n", "A.\nOurs.\n", "A.\nTheirs.\n"].map(format_handoff);
    for name in ["bmad-build.toml", "templates/brief.md"] {
        let sandbox = create_merge_conflict(name, [&base, &ours, &theirs]);
        TuiDriver::new(&sandbox).send_keys("home enter enter").assert_shows("git add");
        assert_eq!(sandbox.read_override(name), format_handoff("A.\nOurs.\nTheirs.\n"));
    }
}

fn format_handoff(text: &str) -> String {
    format!("[workflow]\nimplementation_handoff = '''\n{text}'''\n")
}
