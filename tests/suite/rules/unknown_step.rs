//! `unknown-step`: a reference to a step file that the skill does not have.

use super::{assert_no_problems, create_hook_project, format_diagnostic, get_only_problem};
use crate::support::write_file;

#[test]
fn unknown_step_suggests_renumbered_file() {
    let sandbox = create_hook_project("After `step-03-review.md`, stop.");
    write_file(&sandbox.skill_directory("bmad-build").join("steps/step-04-review.md"), "Review.");
    insta::assert_snapshot!(format_diagnostic(&get_only_problem(&sandbox, "unknown-step")), @"
    bmad-build has no step file step-03-review.md
    help: Did you mean step-04-review.md?
    ");
}

#[test]
fn existing_and_external_steps_are_accepted() {
    let sandbox = create_hook_project(
        "After step-04-review.md and each step-*.md, do step-02-ask.md of bmad-brief. \
         Copy docs/step-09-ours.md, and then run step-09-ours.md.",
    );
    write_file(&sandbox.skill_directory("bmad-build").join("steps/step-04-review.md"), "Review.");
    write_file(&sandbox.skill_directory("bmad-brief").join("step-02-ask.md"), "Ask.");
    assert_no_problems(&sandbox);
}
