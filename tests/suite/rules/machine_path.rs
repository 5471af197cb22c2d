//! `machine-path`: an absolute path that exists on one machine only.

use super::{BRIEF, NO_RULES, assert_unfixable, format_workflow_fact, list_diagnostic_rules};
use crate::support::Sandbox;

#[test]
fn checkout_path_is_replaced_with_project_root() {
    let sandbox = Sandbox::with_overrides(&[]);
    for checkout in [
        &format!("{}/", sandbox.root.display()),
        "/Users/kit/code/harbor/",
        "C:\\Users\\kit\\harbor\\",
    ] {
        let fact = format!("Follow {checkout}docs/decisions/fares.md, always.");
        sandbox.write_override(BRIEF, format_workflow_fact(&fact));
        sandbox.run_ok("check --fix");
        assert_eq!(
            sandbox.resolve_value("bmad-brief", "/workflow/persistent_facts/0"),
            "Follow {project-root}/docs/decisions/fares.md, always."
        );
    }
}

#[test]
fn path_outside_checkout_has_no_fix() {
    let text = format_workflow_fact("file:/home/kit/notes.md");
    assert_unfixable(&Sandbox::with_overrides(&[(BRIEF, &text)]), "machine-path");
}

#[test]
fn routes_urls_and_portable_paths_are_accepted() {
    for text in [
        "The route /home/dashboard/settings needs a login.",
        "See https://example.org/Users/kit/profile and GET /Users/{id}/roles.",
        "Logs are in /var/log/harbor/, and notes in ~/notes.",
    ] {
        let sandbox = Sandbox::with_overrides(&[(BRIEF, &format_workflow_fact(text))]);
        assert_eq!(list_diagnostic_rules(&sandbox), NO_RULES, "{text}");
    }
}
