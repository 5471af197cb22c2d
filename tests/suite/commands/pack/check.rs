//! `skilltailor pack check`.

use insta::assert_snapshot;

use super::stack::write_source;
use crate::{
    save::helpers::{format_facts_override, format_file_entry},
    support::Sandbox,
};

#[test]
fn pack_check_reports_misspellings_and_writes_nothing() {
    let sandbox = Sandbox::with_overrides(&[]);
    let before = sandbox.read_override_files();
    write_source(
        &sandbox,
        "policy/all.toml",
        format_facts_override(&[&format_file_entry("terms.md")]),
    );
    write_source(&sandbox, "policy/terms.md", "Terms.\n");
    write_source(&sandbox, "policy/bmad-of-another-module.toml", format_facts_override(&["A"]));
    sandbox.run_ok("pack check ../policy");

    write_source(&sandbox, "policy/bmad-agent-planer.toml", format_facts_override(&["B"]));
    write_source(&sandbox, "policy/bmad-brief.toml", "[workflow]\npersistant_facts = ['C']\n");
    write_source(&sandbox, "policy/all-code.toml", "rule = ['D']\n");
    write_source(&sandbox, "policy/patches/_scripts/resolve.py.patch", "");
    assert_snapshot!(sandbox.run("pack check ../policy").assert_exit_code(1), @"
    warning[missing-skill]: no installed skill is named bmad-agent-planer
    --> bmad-agent-planer.toml
     = help: Did you mean bmad-agent-planner?

    note[missing-skill]: no installed skill is named bmad-of-another-module
    --> bmad-of-another-module.toml
     = help: This file is skipped in this project.

    warning[unknown-field]: no skill that this file applies to has the field `rule`
     --> all-code.toml:1:8
      |
    1 | rule = ['D']
      |        ^^^^^
      |
      = help: Did you mean `rules`?

    error[unsupported-value]: a pack may patch only the Markdown and TOML of a skill
    --> patches/_scripts/resolve.py.patch
     = help: Remove this file from the pack.

    warning[unknown-field]: bmad-brief has no field `workflow.persistant_facts`, so the value has no effect
     --> bmad-brief.toml:2:1
      |
    2 | persistant_facts = ['C']
      | ^^^^^^^^^^^^^^^^
      |
      = help: Did you mean `persistent_facts`?

    ------- stderr -------
    Found 1 error, 3 warnings and 1 note.
    [exit code: 1]
    ");
    assert_eq!(sandbox.read_override_files(), before);
}
