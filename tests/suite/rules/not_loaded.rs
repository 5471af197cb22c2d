//! `not-loaded`: an override that the installed skill never reads.

use std::fs;

use super::{BRIEF, FACT, NO_RULES, format_workflow_fact, list_diagnostic_rules};
use crate::support::{Sandbox, write_file};

#[test]
fn copy_that_loads_no_override_is_reported() {
    let sandbox = Sandbox::with_overrides(&[(BRIEF, FACT)]);
    let copy = sandbox.root.join(".windsurf/skills/bmad-brief");
    write_file(&copy.join("SKILL.md"), "Write a brief.");
    assert_eq!(sandbox.list_problem_rules(), ["not-loaded"]);
    insta::assert_snapshot!(sandbox.run("check"), @"
    warning[not-loaded]: the bmad-brief copy in .windsurf/skills does not load this override: it has no customize.toml
    --> _bmad/custom/bmad-brief.toml
     = help: Delete that copy, or install the current version of the skill there.

    ------- stderr -------
    Found 1 warning.
    [exit code: 1]
    ");
    fs::copy(sandbox.skill_directory("bmad-brief/customize.toml"), copy.join("customize.toml"))
        .unwrap();
    assert_eq!(sandbox.list_problem_rules(), ["not-loaded"]);
}

#[test]
fn home_skill_loads_override_depending_on_release() {
    for (version, rules) in
        [("6.12.0", &[][..]), ("6.11.0", &["not-loaded"]), ("6.3.0", &["not-loaded"])]
    {
        let sandbox = Sandbox::with_overrides(&[(BRIEF, &format_workflow_fact("Quote euros."))]);
        fs::create_dir_all(sandbox.home.join("_bmad")).unwrap();
        fs::rename(sandbox.root.join(".claude"), sandbox.home.join(".claude")).unwrap();
        sandbox.write_override(
            "../_config/manifest.yaml",
            format!("installation:\n  version: {version}\n"),
        );
        assert_eq!(list_diagnostic_rules(&sandbox), rules, "{version}");
    }
}

#[test]
fn field_is_not_reported_if_usage_is_indeterminate() {
    for entry_point in [
        "Follow {project-root}/docs/act.md.",
        "Run resolve_customization.py. Use {workflow.brief_template}, and honour every other field.",
        "Run resolve_customization.py. Use {workflow.brief_template}, and follow steps.xml.",
    ] {
        let sandbox = Sandbox::with_overrides(&[(BRIEF, "workflow.on_complete = 'Publish.'")]);
        write_file(&sandbox.skill_directory("bmad-brief/SKILL.md"), entry_point);
        if entry_point.contains(".xml") {
            write_file(
                &sandbox.skill_directory("bmad-brief/steps.xml"),
                "<do>{workflow.on_complete}</do>",
            );
        }
        assert_eq!(list_diagnostic_rules(&sandbox), NO_RULES, "{entry_point}");
    }
}
