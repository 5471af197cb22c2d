//! The help that tells the user to run BMad's installer.

use std::fs;

use super::list_diagnostics;
use crate::support::Sandbox;

/// Removes `_bmad/scripts`, and returns the help of the resulting `runtime-missing` note.
fn remove_runtime_and_get_help(sandbox: &Sandbox) -> String {
    fs::remove_dir_all(sandbox.root.join("_bmad/scripts")).unwrap();
    let diagnostics = list_diagnostics(sandbox);
    let note = diagnostics.iter().find(|diagnostic| diagnostic["rule"] == "runtime-missing");
    note.unwrap()["help"].as_str().unwrap().to_owned()
}

#[test]
fn hint_warns_about_reverted_settings_only_if_one_is_overridden() {
    for is_overridden in [false, true] {
        let sandbox = Sandbox::with_overrides(&[]);
        if is_overridden {
            sandbox.run_ok("set config --team core.document_output_language French");
        }
        let help = remove_runtime_and_get_help(&sandbox);
        assert_eq!(help.contains("`skilltailor apply"), is_overridden, "{help}");
    }
}

#[test]
fn installer_command_omits_overridden_values() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.write_override("../_config/manifest.yaml", "installation:\n  version: 6.12.0\n");
    sandbox.write_override(
        "../core/config.yaml",
        "document_output_language: English\nuser_name: Sam\n",
    );
    sandbox.run_ok("set config --team core.document_output_language French");
    sandbox.run_ok("set config --team core.user_name Crew");
    fs::remove_file(sandbox.root.join("_bmad/config.user.toml")).unwrap();
    let help = remove_runtime_and_get_help(&sandbox);
    assert!(help.contains("core.document_output_language=English"), "{help}");
    assert!(!help.contains("French") && !help.contains("Crew"), "{help}");
}
