//! `ambiguous-config`: a setting with two definitions.

use super::{CONFIG, NO_RULES, diagnose_override};
use crate::support::Sandbox;

#[test]
fn setting_in_agent_table_is_ambiguous() {
    let text = "agents.x.communication_language = 'Dutch'";
    insta::assert_snapshot!(diagnose_override(CONFIG, text, "ambiguous-config"), @r#"
    `communication_language` is defined in [core] and [agents.x], so BMad cannot run bmad-build
    help: Move it under [core]. That would replace "English", so it is not fixed automatically.
    "#);
}

#[test]
fn setting_defined_by_two_modules_fails_check_and_preview() {
    let sandbox = Sandbox::with_overrides(&[]);
    let config = sandbox.read_override("../config.toml")
        + "\n[modules.games]\nimplementation_artifacts = 'out'\n";
    sandbox.write_override("../config.toml", config);
    assert_eq!(sandbox.list_problem_rules(), ["ambiguous-config"]);
    insta::assert_snapshot!(sandbox.run_rejected("preview build"), @"
    ------- stderr -------
    error: bmad-build halts: `implementation_artifacts` is defined in [modules.bmm] and [modules.games]
    hint: Run `skilltailor check` to list the problems.
    [exit code: 1]
    ");
}

#[test]
fn v7_setting_is_ambiguous_only_if_values_differ() {
    let list_rules = |text| Sandbox::v7_with_overrides(&[(CONFIG, text)]).list_problem_rules();
    assert_eq!(list_rules("mine.output_folder = 'out'"), ["ambiguous-config"]);
    assert_eq!(list_rules("mine.output_folder = '{project-root}/_bmad-output'"), NO_RULES);
}
