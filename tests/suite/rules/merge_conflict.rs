//! `merge-conflict`: unresolved git conflicts, and their three-way merge.

use std::fs;

use skilltailor::bmad::Target;

use super::{
    BUILD, TEMPLATE, assert_fixable, assert_no_problems, assert_unfixable, format_facts_override,
};
use crate::{
    TEAM,
    support::{CommandOutput, Sandbox},
};

fn commit_all(sandbox: &Sandbox) {
    sandbox.run_git("add -A");
    sandbox.run_git("commit -q --allow-empty -m change");
}

/// Returns a project with a merge conflict in the file `name`. An empty `base`, `ours` or `theirs`
/// means that the file does not exist in that version.
fn create_conflict(name: &str, base: &str, ours: &str, theirs: &str) -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    for (text, next_command) in
        [(base, "checkout -qb side"), (theirs, "checkout -q -"), (ours, "status")]
    {
        if !text.is_empty() {
            sandbox.write_override(name, text);
        } else if sandbox.override_path(name).exists() {
            fs::remove_file(sandbox.override_path(name)).unwrap();
        }
        commit_all(&sandbox);
        sandbox.run_git(next_command);
    }
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    CommandOutput::capture(sandbox.create_command("git").args(identity).args(["merge", "side"]))
        .assert_exit_code(1);
    sandbox
}

fn format_handoff(text: &str) -> String {
    format!("[workflow]\nimplementation_handoff = '''\n{text}'''\n")
}

fn resolve_handoff(sandbox: &Sandbox) -> String {
    let project = sandbox.open_project();
    let stack = project.get_stack(&Target::from_name("bmad-build"));
    stack.merged().get("workflow").unwrap().get_str("implementation_handoff").unwrap().to_owned()
}

#[test]
fn string_conflict_keeps_both_quoted_paragraphs() {
    for line_ending in ["\n", "\r\n"] {
        let format_file = |rest: &str| {
            format_handoff(&format!("Say:\n\n> Base.\n{rest}")).replace('\n', line_ending)
        };
        let sandbox = create_conflict(
            BUILD,
            &format_file(""),
            &format_file(">\n> Ours.\n"),
            &format_file(">\n> Theirs.\n"),
        );
        assert_fixable(&sandbox, "merge-conflict");
        assert_eq!(sandbox.read_override(BUILD), format_file(">\n> Ours.\n>\n> Theirs.\n"));
    }
}

#[test]
fn string_conflict_merges_unterminated_last_line() {
    let [base, ours, theirs] =
        ["A.\n\nB.", "A.\n\nB.\n\nOurs.", "A.\n\nB.\n\nTheirs."].map(format_handoff);
    let sandbox = create_conflict(BUILD, &base, &ours, &theirs);
    assert_fixable(&sandbox, "syntax");
    assert_eq!(resolve_handoff(&sandbox), "A.\n\nB.\n\nOurs.\n\nTheirs.");
}

#[test]
fn string_conflict_uses_inherited_value_as_base() {
    let default = resolve_handoff(&Sandbox::with_overrides(&[]));
    let extend = |text: &str| format!("{default}>\n> Common.\n>\n> {text}\n");
    let sandbox = create_conflict(
        BUILD,
        "",
        &format_handoff(&extend("Ours.")),
        &format_handoff(&extend("Theirs.")),
    );
    assert_fixable(&sandbox, "merge-conflict");
    assert_eq!(resolve_handoff(&sandbox), extend("Ours.\n>\n> Theirs."));
}

#[test]
fn string_conflict_with_blank_base_has_no_fix() {
    let format_file = |text: &str| format!("workflow.on_complete = '''\n{text}\n'''\n");
    assert_unfixable(
        &create_conflict(BUILD, "", &format_file("Ours."), &format_file("Theirs.")),
        "merge-conflict",
    );
}

#[test]
fn string_conflict_on_one_line_has_no_fix() {
    let [base, ours, theirs] = ["Use npm.\n", "Use pnpm.\n", "Use yarn.\n"].map(format_handoff);
    assert_unfixable(&create_conflict(BUILD, &base, &ours, &theirs), "merge-conflict");
}

#[test]
fn item_conflict_merges_its_only_differing_string() {
    let format_file = |rest: &str| {
        format!("[[workflow.review_layers]]\nid = 'x'\ninstruction = '''\nBase.\n{rest}'''\n")
    };
    let sandbox = create_conflict(
        BUILD,
        &format_file(""),
        &format_file("Ours.\n"),
        &format_file("Theirs.\n"),
    );
    assert_fixable(&sandbox, "merge-conflict");
    assert_eq!(sandbox.read_override(BUILD), format_file("Ours.\nTheirs.\n"));
}

#[test]
fn list_entry_conflict_merges_by_lines() {
    let format_file = |rest: &str| {
        format!(
            "agent.persistent_facts = [\n  'First.',\n  '''\nFollow these rules:\n{rest}''',\n]\n"
        )
    };
    let sandbox =
        create_conflict(TEAM, &format_file(""), &format_file("- A\n"), &format_file("- B\n"));
    assert_fixable(&sandbox, "merge-conflict");
    assert_eq!(sandbox.read_override(TEAM), format_file("- A\n- B\n"));
}

#[test]
fn manually_edited_conflict_has_no_fix() {
    let [base, ours, theirs] = ["A.\n", "A.\nOurs.\n", "A.\nTheirs.\n"].map(format_handoff);
    for name in [BUILD, TEMPLATE] {
        let sandbox = create_conflict(name, &base, &ours, &theirs);
        sandbox.write_override(name, sandbox.read_override(name).replace("Ours.", "Edited."));
        assert_unfixable(&sandbox, "merge-conflict");
    }
}

#[test]
fn committed_markers_have_no_fix() {
    let text = format_handoff("<<<<<<< HEAD\nA\n=======\nB\n>>>>>>> side\n");
    for name in [BUILD, TEMPLATE] {
        let sandbox = Sandbox::with_overrides(&[(name, &text)]).with_git();
        commit_all(&sandbox);
        assert_unfixable(&sandbox, "merge-conflict");
    }
}

#[test]
fn incomplete_or_indented_markers_are_accepted() {
    let text = format_handoff("Title\n=======\n  <<<<<<< a\n  =======\n  >>>>>>> b\n<<<<<<< c\n");
    assert_no_problems(&Sandbox::with_overrides(&[(BUILD, &text), (TEMPLATE, &text)]));
}

#[test]
fn template_conflict_is_fixed_and_undone() {
    let sandbox = create_conflict(
        TEMPLATE,
        "\u{feff}# T\r\n\r\nEnd",
        "\u{feff}# T\r\n\r\nOurs\r\n\r\nEnd",
        "\u{feff}# T\r\n\r\nTheirs\r\n\r\nEnd",
    );
    let conflicted = sandbox.read_override(TEMPLATE);
    assert_fixable(&sandbox, "merge-conflict");
    assert_eq!(sandbox.read_override(TEMPLATE), "\u{feff}# T\r\n\r\nOurs\r\n\r\nTheirs\r\n\r\nEnd");
    sandbox.run_ok("undo");
    assert_eq!(sandbox.read_override(TEMPLATE), conflicted);
}

#[test]
fn quoted_insertion_stays_in_its_block_quote() {
    let sandbox = create_conflict(TEMPLATE, "> A\n", "> A\n\nAfter.\n", "> A\n>\n> B\n");
    assert_fixable(&sandbox, "merge-conflict");
    assert_eq!(sandbox.read_override(TEMPLATE), "> A\n>\n> B\n\nAfter.\n");
}

#[test]
fn modify_delete_conflict_merges_by_value() {
    let (base, modified) =
        (format_facts_override(&["Old."]), format_facts_override(&["Old.", "New."]));
    for (ours, theirs) in [(&*modified, ""), ("", &*modified)] {
        let sandbox = create_conflict(TEAM, &base, ours, theirs);
        assert_fixable(&sandbox, "merge-conflict");
        assert_eq!(sandbox.read_override(TEAM), format_facts_override(&["New."]));
    }
}

#[test]
fn modify_delete_conflict_on_one_value_is_reported_until_staged() {
    for name in [TEAM, TEMPLATE] {
        let sandbox = create_conflict(name, "agent.icon = 'A'\n", "agent.icon = 'B'\n", "");
        assert_unfixable(&sandbox, "merge-conflict");
        sandbox.run_git("add -A");
        assert_no_problems(&sandbox);
    }
}

#[test]
fn fix_does_not_edit_file_with_unresolved_conflict() {
    let modified = "agent.icon = 'B'\nagent.principles = ['See {project_root}.']\n";
    let sandbox = create_conflict(TEAM, "agent.icon = 'A'\n", modified, "");
    sandbox.run("check --fix").assert_exit_code(1);
    assert_eq!(sandbox.read_override(TEAM), modified);
}
