//! Recovery of a save that a crash interrupted.

use std::fs;

use insta::assert_snapshot;

use crate::{
    TEAM,
    save::helpers::{
        MODULE_CONFIG, add_module_config_entry, count_saves, get_history_path,
        has_diagnostic_for_rule, redact_project_id,
    },
    support::{Sandbox, read_directory_files, write_file},
};

const BUILDER: &str = "bmad-agent-builder.toml";

/// Returns a project whose save was interrupted after writing `TEAM` and before writing `BUILDER`.
fn create_interrupted_save() -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("add all-agents --team persistent_facts A");
    let record = get_history_path(&sandbox, "00000001.json");
    fs::rename(&record, record.with_file_name("journal.json")).unwrap();
    fs::remove_dir_all(record.with_file_name("personal")).unwrap();
    fs::remove_file(sandbox.override_path(BUILDER)).unwrap();
    sandbox
}

#[test]
fn interrupted_save_is_reported_until_next_write_completes_it() {
    let sandbox = create_interrupted_save();
    sandbox.run_ok("set planner --team icon K --dry-run");
    assert!(has_diagnostic_for_rule(&sandbox, "", "interrupted-save"));
    assert!(has_diagnostic_for_rule(&sandbox, "--team", "interrupted-save"));
    sandbox.run_ok("set planner --team icon K");
    assert!(
        sandbox.override_path(BUILDER).exists()
            && !has_diagnostic_for_rule(&sandbox, "", "interrupted-save")
    );
    assert_eq!(count_saves(&sandbox), 2);
}

#[test]
fn journal_without_written_file_is_discarded() {
    let sandbox = create_interrupted_save();
    fs::remove_file(sandbox.override_path(TEAM)).unwrap();
    sandbox.run_ok("restore");
    assert!(!get_history_path(&sandbox, "journal.json").exists());
    assert_eq!((sandbox.read_override_files().len(), count_saves(&sandbox)), (1, 0));
}

#[test]
fn recovery_keeps_file_modified_after_crash() {
    let sandbox = create_interrupted_save();
    sandbox.write_override(BUILDER, "# Edited.\n");
    assert_snapshot!(redact_project_id(&sandbox, &sandbox.run_ok("restore").to_string()), @"
    ------- stderr -------
    note: cannot complete an interrupted save, because _bmad/custom/bmad-agent-builder.toml changed afterwards. Written: _bmad/custom/bmad-agent-planner.toml. The old and new contents are in $TMP/home/.local/state/skilltailor/history/$PROJECT_ID/00000001.json
    note: nothing to change; no files were written
    ");
    assert_eq!((&*sandbox.read_override(BUILDER), count_saves(&sandbox)), ("# Edited.\n", 1));
}

#[test]
fn damaged_journal_is_reported_and_renamed() {
    let sandbox = create_interrupted_save();
    write_file(&get_history_path(&sandbox, "journal.json"), "{");
    assert!(has_diagnostic_for_rule(&sandbox, "", "interrupted-save"));
    sandbox.run_ok("set planner --team icon K").assert_stderr_contains("journal.damaged-1");
    assert!(get_history_path(&sandbox, "journal.damaged-1").exists());
}

#[test]
fn recovery_writes_module_config_without_backing_it_up() {
    let sandbox = create_interrupted_save();
    let config = sandbox.root.join(MODULE_CONFIG);
    write_file(&config, "a: 1\n");
    add_module_config_entry(&get_history_path(&sandbox, "journal.json"), Some("a: 1\n"), "a: 2\n");
    sandbox.run_ok("restore");
    assert_eq!(fs::read_to_string(&config).unwrap(), "a: 2\n");
    assert_eq!(read_directory_files(&get_history_path(&sandbox, "personal")).len(), 2);
}
