//! Rules about the install itself, and the detection of the layout that selects the rules.

use std::fs;

use super::{BRIEF, FACT, NO_RULES, create_project_with_manifests, list_diagnostic_rules};
use crate::support::{Sandbox, copy_tree, write_file};

const FACT_WITH_BOM: &str = "\u{feff}workflow.persistent_facts = ['Quote euros.']";
const SCRIPT_6: &str = "layers = [base / 'config.user.toml', base / 'custom' / 'config.user.toml']";
const SCRIPT_7: &str = "layers = [base / 'custom' / 'config.user.toml']\nencoding = 'utf-8-sig'";

fn add_module_record(sandbox: &Sandbox) {
    write_file(&sandbox.skill_directory("bmod-tea").join("bmod.toml"), "[bmod]\ncode = 'tea'");
}

#[test]
fn installer_hint_for_fresh_clone_infers_tools() {
    let sandbox = Sandbox::empty("clone");
    sandbox.write_override(BRIEF, FACT);
    sandbox.run("check").assert_stdout_contains("--yes --tools claude-code");
    write_file(&sandbox.root.join(".cursor/rules/a.md"), "");
    sandbox.run("check").assert_stdout_contains("--yes --tools cursor");
}

#[test]
fn module_record_does_not_override_version_6_scripts() {
    let sandbox = Sandbox::with_overrides(&[(BRIEF, FACT_WITH_BOM)]);
    sandbox.write_override("../scripts/resolve_config.py", SCRIPT_6);
    add_module_record(&sandbox);
    assert!(sandbox.resolve_value("config", "/core/user_name").is_string());
    assert_eq!(sandbox.list_problem_rules(), ["encoding"]);
}

#[test]
fn version_7_skill_keeps_its_rules_with_version_6_scripts() {
    let sandbox = Sandbox::with_overrides(&[("bmad-build.toml", "workflow.board = 'A'")]);
    sandbox.write_override("../scripts/resolve_config.py", SCRIPT_6);
    assert_eq!(sandbox.list_problem_rules(), ["unknown-field"]);
    write_file(&sandbox.skill_directory("bmad-build/bmod.toml"), "[skill]");
    assert_eq!(sandbox.list_problem_rules(), ["halts-skill"]);
    sandbox.write_override("bmad-build.toml", "\u{feff}");
    assert_eq!(sandbox.list_problem_rules(), ["encoding"]);
    sandbox.run_resolver("bmad-build").assert_exit_code(1);
}

#[test]
fn version_6_skills_keep_their_rules_with_version_7_scripts() {
    let sandbox = create_project_with_manifests(&[
        (BRIEF, FACT_WITH_BOM),
        ("bmad-build.toml", "workflow.board = 1"),
    ]);
    sandbox.write_override("../scripts/config_utils.py", SCRIPT_7);
    assert_eq!(sandbox.list_problem_rules(), ["unknown-field"]);
    assert!(sandbox.resolve_value("config", "/core/user_name").is_null());
    sandbox.run_ok("set config --team core.document_output_language Welsh");
}

#[test]
fn module_records_take_precedence_over_stale_manifest() {
    let sandbox = Sandbox::v7_with_overrides(&[]);
    write_file(
        &sandbox.root.join("_bmad/_config/manifest.yaml"),
        "installation:\n  version: 6.3.0\n",
    );
    sandbox.run_ok("add all --team persistent_facts EU");
    assert_eq!(list_diagnostic_rules(&sandbox), NO_RULES);
    assert_eq!(sandbox.run_ok("status --json").parse_json()["projects"][0]["bmad"], "6.13.0-next");
    fs::remove_dir_all(sandbox.root.join("_bmad/scripts")).unwrap();
    insta::assert_snapshot!(sandbox.run_ok("check").assert_stdout_contains("npx skills add"), @"
    note[runtime-missing]: `_bmad/scripts` is missing, so BMad cannot load any override here
    --> _bmad
     = help: To restore BMad's files, run `npx skills add bmad-code-org/BMAD-METHOD`. Then run the setup of its `bmad` skill.

    ------- stderr -------
    Found 1 note.
    ");
}

#[test]
fn v7_module_in_home_directory_does_not_affect_project_layout() {
    let sandbox =
        Sandbox::with_overrides(&[("bmad-brief.toml", "\u{feff}workflow.on_complete = 'x'")]);
    let module = Sandbox::v7_with_overrides(&[]);
    copy_tree(
        &module.skill_directory("bmod-method"),
        &sandbox.home.join(".agents/skills/bmod-method"),
    );
    assert_eq!(sandbox.list_problem_rules(), ["encoding"]);
}

#[test]
fn unknown_release_is_note() {
    let sandbox = Sandbox::v7_with_overrides(&[]);
    let record = sandbox.skill_directory("bmod-method").join("bmod.toml");
    write_file(&record, fs::read_to_string(&record).unwrap().replace("6.13.0-next", "7.1.0"));
    assert_eq!(list_diagnostic_rules(&sandbox), ["unknown-release"]);
    insta::assert_snapshot!(sandbox.run_ok("check").assert_stdout_contains("skilltailor verify"), @"
    note[unknown-release]: BMad 7.1.0 is newer than any release that skilltailor supports, so it is checked as 6.13
    --> _bmad
     = help: Run `skilltailor verify` to check what BMad's scripts load.

    ------- stderr -------
    Found 1 note.
    ");
}

#[test]
fn unparsable_module_file_is_error() {
    for name in ["bmod.toml", "retired.toml", "roster.toml"] {
        let sandbox = Sandbox::v7_with_overrides(&[]);
        write_file(&sandbox.skill_directory("bmod-method").join(name), "removed = [");
        sandbox
            .run_rejected("check")
            .assert_stdout_contains(name)
            .assert_stdout_contains("npx skills add");
    }
}
