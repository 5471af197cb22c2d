//! `unknown-step` is a warning only if the reference is likely to mean a step of the skill.

use super::{create_hook_project, list_diagnostics};
use crate::support::write_file;

#[test]
fn unrelated_bare_step_name_is_note() {
    for (text, expected) in [
        ("Follow step-09-deploy.md from our runbook", "note"),
        ("Follow step-1-install.md", "note"),
        ("Follow step-03-review.md", "warning"),
        ("Follow steps/step-09-deploy.md", "warning"),
    ] {
        let sandbox = create_hook_project(text);
        write_file(
            &sandbox.skill_directory("bmad-build").join("steps/step-04-review.md"),
            "Review.",
        );
        let diagnostics = list_diagnostics(&sandbox);
        let diagnostic = diagnostics.iter().find(|diagnostic| diagnostic["rule"] == "unknown-step");
        assert_eq!(diagnostic.unwrap()["severity"], expected, "{text}");
    }
}
