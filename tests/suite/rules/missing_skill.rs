//! `missing-skill`: a reference to a skill that is not installed.

use super::{NO_RULES, assert_no_problems, diagnose_override, list_diagnostic_rules};
use crate::{
    PLANNER, TEAM,
    support::{Sandbox, copy_tree},
};

#[test]
fn renamed_skill_suggests_successor() {
    let text = "agent.persistent_facts = ['skill:bmad-quick-dev fast']";
    insta::assert_snapshot!(diagnose_override(TEAM, text, "missing-skill"), @"
    the skill bmad-quick-dev is not installed
    help: It was renamed to bmad-build. Run `skilltailor migrate` to migrate it and list any conflicts.
    ");
}

#[test]
fn menu_skill_missing_from_one_editor_is_note() {
    let text = "agent.menu = [{ code = 'B', description = 'x', skill = 'bmad-build' }]";
    let sandbox = Sandbox::with_overrides(&[(TEAM, text)]);
    copy_tree(
        &sandbox.skill_directory(PLANNER),
        &sandbox.root.join(".cursor/skills").join(PLANNER),
    );
    assert_eq!(list_diagnostic_rules(&sandbox), ["missing-skill"]);
    assert_no_problems(&sandbox);
    insta::assert_snapshot!(sandbox.run_ok("check").assert_stdout_contains(".cursor/skills"), @"
    note[missing-skill]: bmad-build is missing from .cursor/skills, so this value fails in some coding tools
     --> _bmad/custom/bmad-agent-planner.toml:1:48
      |
    1 | agent.menu = [{ code = 'B', description = 'x', skill = 'bmad-build' }]
      |                                                ^^^^^
      |
      = help: Copy the skill from .claude/skills into each of those directories.

    ------- stderr -------
    Found 1 note.
    ");
    copy_tree(
        &sandbox.skill_directory("bmad-build"),
        &sandbox.root.join(".cursor/skills/bmad-build"),
    );
    assert_eq!(list_diagnostic_rules(&sandbox), NO_RULES);
}
