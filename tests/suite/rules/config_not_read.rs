//! `config-not-read`: a setting that is missing from a `config.yaml`.

use serde_json::Value;

use super::{CONFIG, assert_no_problems};
use crate::support::{Sandbox, write_file};

const CONFIG_YAML: &str = "../bmm/config.yaml";

fn get_config_not_read_diagnostic(sandbox: &Sandbox, flags: &str) -> Value {
    let output = sandbox.run(&format!("check --format json {flags}")).parse_json();
    let mut diagnostics = output["findings"].as_array().unwrap().iter();
    diagnostics.find(|diagnostic| diagnostic["rule"] == "config-not-read").unwrap().clone()
}

#[test]
fn fix_writes_moved_setting_to_config_yaml_in_same_run() {
    let text = "[core]\nuser_name = 'Crew'\n[modules.bmm]\ndocument_output_language = 'French'\n";
    let sandbox = Sandbox::with_overrides(&[(CONFIG, text)]);
    sandbox.run_ok("check --fix");
    assert_no_problems(&sandbox);
    assert!(sandbox.read_override(CONFIG_YAML).contains("document_output_language: French"));
    assert!(sandbox.read_override(CONFIG_YAML).contains("user_name: Crew"));
}

#[test]
fn team_check_offers_no_fix_for_ignored_config_yaml() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    write_file(&sandbox.root.join(".gitignore"), "config.yaml\n");
    sandbox.run_ok("set config --team core.user_name Crew");
    sandbox.run_ok("set config --user core.user_name Kit");
    assert_eq!(get_config_not_read_diagnostic(&sandbox, "--team")["fixable"], false);
}

#[test]
fn invalid_config_yaml_is_named_as_cause() {
    let sandbox = Sandbox::with_overrides(&[(CONFIG, "core.user_name = 'Crew'")]);
    sandbox.write_override(CONFIG_YAML, "user_name: [\n");
    let diagnostic = get_config_not_read_diagnostic(&sandbox, "");
    let message = diagnostic["message"].as_str().unwrap();
    assert!(message.contains("_bmad/bmm/config.yaml cannot be read"), "{message}");
    assert_eq!(diagnostic["fixable"], false);
}
