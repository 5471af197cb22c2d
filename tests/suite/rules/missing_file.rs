//! `missing-file`: a reference to a file that does not exist.

use super::{BRIEF, diagnose_override, list_diagnostics};
use crate::{TEAM, support::Sandbox};

#[test]
fn project_relative_template_suggests_project_root() {
    let text = "workflow.brief_template = 'docs/decisions/fares.md'";
    insta::assert_snapshot!(diagnose_override(BRIEF, text, "missing-file"), @"
    the file docs/decisions/fares.md does not exist
    help: A bare path is relative to the skill's directory. Write {project-root}/docs/decisions/fares.md
    ");
}

#[test]
fn step_is_reported_only_for_required_input_file() {
    for (step, expected_count) in [
        ("Load {project-root}/terms.md.", 1),
        ("Read {project-root}/docs/decisions/fares.md.", 0),
        ("Read {project-root}/terms.md if it exists.", 0),
        ("Review the plan and write it to {project-root}/plan.md.", 0),
    ] {
        let text = format!("agent.activation_steps_append = ['{step}']");
        let sandbox = Sandbox::with_overrides(&[(TEAM, &text)]);
        assert_eq!(list_diagnostics(&sandbox).len(), expected_count, "{step}");
    }
}
