//! Storage formats: records from earlier releases are read, and invalid records are rejected.

use std::{fs, path::Path};

use insta::assert_snapshot;
use serde_json::json;
use skilltailor::fs::compute_sha256_hex;

use crate::{
    TEAM, USER,
    save::helpers::{
        count_saves, format_multiline_facts, format_streams, get_history_path, get_state_directory,
        import_attachment, list_save_summaries, read_json, redact_project_id,
        resolve_planner_facts,
    },
    support::{Sandbox, copy_tree, read_directory_files, write_file},
};

/// Returns a project with the state that release 0.2.0 wrote: an import with a binary attachment, a
/// team save and a draft.
fn create_format_1_state() -> Sandbox {
    let sandbox =
        Sandbox::with_overrides(&[(TEAM, "[agent]\npersistent_facts = [\n  \"First.\",\n]\n")]);
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/fixtures/state-1");
    for kind in ["history", "drafts"] {
        copy_tree(&fixture.join(kind), &get_state_directory(&sandbox, kind));
    }
    sandbox
}

/// Returns a project whose only history record has the fields of format 1 and the given `version`.
fn create_record_with_version(version: u32) -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("set planner --user role Scout");
    let hash = compute_sha256_hex(sandbox.read_override(USER).as_bytes());
    let file = json!({"name": USER, "before": "# Then.\n", "after_sha256": hash, "mode": 420});
    let record = json!({"version": version, "project": "any", "files": [file]});
    write_file(&get_history_path(&sandbox, "00000001.json"), record.to_string());
    sandbox
}

#[test]
fn history_keeps_newest_50_records() {
    let sandbox = Sandbox::with_overrides(&[]);
    for number in 0..52 {
        sandbox.run_ok(&format!("set planner --user role {number}"));
    }
    let mut records = read_directory_files(&sandbox.home);
    records.retain(|name, _| name.contains("/history/") && !name.contains("/personal/"));
    assert_eq!(records.len(), 50);
    assert!(get_history_path(&sandbox, "00000052.json").exists());
}

#[test]
fn history_record_of_format_1_is_read() {
    let sandbox = create_record_with_version(1);
    sandbox.run_ok("undo");
    assert_eq!(sandbox.read_override(USER), "# Then.\n");
}

#[test]
fn history_record_of_newer_format_is_rejected() {
    let sandbox = create_record_with_version(3);
    assert_snapshot!(redact_project_id(&sandbox, &sandbox.run_rejected("undo").to_string()), @"
    ------- stderr -------
    error: cannot read the save record $TMP/home/.local/state/skilltailor/history/$PROJECT_ID/00000001.json: unsupported format version 3
    hint: Upgrade skilltailor.
    [exit code: 1]
    ");
}

#[test]
fn history_records_without_written_content_are_listed_and_reverted() {
    let sandbox = Sandbox::with_overrides(&[]);
    for fact in ["First.", "Second.", "Third."] {
        sandbox.run_ok(&format!("add planner --team persistent_facts {fact}"));
    }
    let records =
        read_directory_files(&sandbox.home).into_keys().filter(|name| name.ends_with(".json"));
    for (name, released) in
        records.zip(include_str!("../fixtures/history-of-0.1.0.json").split_inclusive("\n}"))
    {
        write_file(&sandbox.home.join(name), released);
    }
    assert_snapshot!(list_save_summaries(&sandbox), @"
    Add “Third.” to persistent_facts, for bmad-agent-planner (team)
    Add “Second.” to persistent_facts, for bmad-agent-planner (team)
    Add “First.” to persistent_facts, for bmad-agent-planner (team)
    ");
    sandbox.run_ok("undo 2");
    assert_eq!(resolve_planner_facts(&sandbox), json!(["First.", "Third."]));
    for _ in 0..4 {
        sandbox.run_ok("undo");
    }
    assert!(!sandbox.override_path(TEAM).exists());
}

#[test]
fn record_with_path_outside_bmad_directory_is_rejected() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("set planner --team icon K");
    let path = get_history_path(&sandbox, "00000001.json");
    let mut record = read_json(&path);
    let mut transcript = String::new();
    for invalid_path in ["README.md", "_bmad/../README.md", "_bmad/custom//README.md"] {
        record["files"][0]["path"] = json!(invalid_path);
        write_file(&path, record.to_string());
        transcript += &format_streams(&sandbox.run_rejected("undo"));
    }
    assert_snapshot!(redact_project_id(&sandbox, &transcript), @"
    error: cannot read the save record $TMP/home/.local/state/skilltailor/history/$PROJECT_ID/00000001.json: it refers to a file outside _bmad
    hint: Delete the file to continue without it.
    error: cannot read the save record $TMP/home/.local/state/skilltailor/history/$PROJECT_ID/00000001.json: it refers to a file outside _bmad
    hint: Delete the file to continue without it.
    error: cannot read the save record $TMP/home/.local/state/skilltailor/history/$PROJECT_ID/00000001.json: it refers to a file outside _bmad
    hint: Delete the file to continue without it.
    ");
}

#[test]
fn record_stores_relative_paths_and_binary_content_as_base64() {
    let sandbox = Sandbox::with_overrides(&[]);
    let image: Vec<u8> = (0..=255).cycle().take(300_000).collect();
    import_attachment(&sandbox, &image);
    let path = get_history_path(&sandbox, "00000001.json");
    assert!(fs::metadata(&path).unwrap().len() < 410_000);
    assert_eq!(read_json(&path)["files"][0]["path"], "_bmad/custom/.gitignore");
    fs::remove_file(sandbox.override_path("notes.md")).unwrap();
    sandbox.run_ok("restore");
    assert_eq!(sandbox.read_override_files()["notes.md"], image);
}

#[test]
fn state_of_format_1_is_read() {
    let sandbox = create_format_1_state();
    assert_eq!(count_saves(&sandbox), 2);
    sandbox.run_ok("undo");
    sandbox.run_ok("restore");
    assert_eq!(sandbox.read_override_files()["logo.bin"], b"\xff\xfe\x00\x01");
    // The files now match save 1. Deleting the record of save 2 makes save 1 the latest save.
    fs::remove_file(get_history_path(&sandbox, "00000002.json")).unwrap();
    sandbox.run_ok("undo");
    assert_eq!(Vec::from_iter(sandbox.read_override_files().into_keys()), [".gitignore"]);
}

#[test]
fn pack_record_of_format_1_is_read() {
    let sandbox = Sandbox::with_overrides(&[
        (".packs/policy.toml", include_str!("../fixtures/pack-1.toml")),
        (TEAM, &format_multiline_facts(&["Ours.", "Theirs."])),
        ("terms.md", "Hello"),
    ]);
    sandbox.run_ok("pack remove policy");
    assert!(
        resolve_planner_facts(&sandbox) == json!(["Ours."])
            && !sandbox.override_path("terms.md").exists()
    );
}

#[test]
fn pack_record_of_newer_format_is_rejected() {
    let sandbox = Sandbox::with_overrides(&[(".packs/p.toml", "version = 3")]);
    assert_snapshot!(sandbox.run_rejected("pack remove p"), @"
    ------- stderr -------
    error: cannot load $TMP/harbor/_bmad/custom/.packs/p.toml: unsupported format version `3`
    hint: Upgrade skilltailor.
    [exit code: 1]
    ");
}
