//! The precedence of several packs, conflicts, renamed skills, rules and patches.

use std::fs;

use serde_json::{Value, json};

use crate::{
    PLANNER, TEAM,
    save::helpers::{format_facts_override, format_file_entry, resolve_planner_facts},
    support::{Sandbox, write_file},
};

pub fn write_source(sandbox: &Sandbox, path: &str, text: impl AsRef<[u8]>) {
    write_file(&sandbox.root.join("..").join(path), text);
}

pub fn get_pack_status(sandbox: &Sandbox, index: usize) -> Value {
    sandbox.run("status --json").parse_json()["projects"][0]["packs"][index].clone()
}

/// Renames the installed skill `old_name`, as an upgrade of BMad does.
pub fn rename_skill(sandbox: &Sandbox, old_name: &str, new_name: &str) {
    fs::rename(sandbox.skill_directory(old_name), sandbox.skill_directory(new_name)).unwrap();
}

fn resolve_prompt(sandbox: &Sandbox) -> String {
    sandbox
        .resolve_value("bmad-build", "/workflow/implementation_handoff")
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn later_pack_overrides_value_and_file_until_it_is_removed() {
    let sandbox = Sandbox::with_overrides(&[]);
    let write_pack = |name: &str, text: &str| {
        let facts = format_facts_override(&[&format_file_entry("terms.md")]);
        write_source(&sandbox, &format!("{name}/{TEAM}"), format!("{facts}role = '{text}'\n"));
        write_source(&sandbox, &format!("{name}/terms.md"), text);
    };
    let assert_loaded = |expected: &str| {
        assert_eq!(sandbox.resolve_value(PLANNER, "/agent/role"), json!(expected));
        assert_eq!(sandbox.read_override("terms.md"), expected);
        sandbox.run_ok("status");
    };
    // The names sort in the opposite order.
    write_pack("org", "Org");
    write_pack("dept", "Dept");
    sandbox.run_ok("pack add ../org --team");
    sandbox.run_ok("pack add ../dept --team");
    assert_loaded("Dept");
    write_pack("org", "Org 2");
    sandbox.run_ok("pack update");
    assert_loaded("Dept");

    fs::remove_dir_all(sandbox.root.join("../dept")).unwrap();
    sandbox.run_ok("pack remove dept");
    assert_loaded("Org 2");
    sandbox.run_ok("pack remove org");
    assert!(sandbox.read_override_files().keys().all(|name| name.starts_with('.')));
}

#[test]
fn same_change_in_two_packs_is_no_conflict() {
    let sandbox = Sandbox::with_overrides(&[]);
    for role in ["Old", "New"] {
        for name in ["a", "b"] {
            write_source(
                &sandbox,
                &format!("{name}/{TEAM}"),
                format!("[agent]\nrole = '{role}'\n"),
            );
            sandbox.run_ok(&if role == "Old" {
                format!("pack add ../{name} --team")
            } else {
                format!("pack update {name}")
            });
        }
        assert_eq!(sandbox.resolve_value(PLANNER, "/agent/role"), json!(role));
    }
}

/// Creates a project that has reworded a fact that the pack then withdrew, and has changed the role.
fn create_conflict() -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]);
    let write_pack = |facts: &[&str]| {
        write_source(
            &sandbox,
            &format!("policy/{TEAM}"),
            format!("{}role = 'Theirs'\n", format_facts_override(facts)),
        )
    };
    write_pack(&["We host only in the EU.", "Keep."]);
    sandbox.run_ok("pack add ../policy --team");
    sandbox.run_ok("replace planner --team 'the EU' 'the EU and UK'");
    sandbox.run_ok("set planner --team role Ours");
    write_pack(&["Keep."]);
    sandbox.run("pack update").assert_exit_code(1);
    sandbox
}

#[test]
fn conflict_stays_in_status_until_its_key_is_forced() {
    let sandbox = create_conflict();
    sandbox.run_ok("pack update");
    let expected = json!([{"file": TEAM, "key": "persistent_facts", "value": "We host only in the EU and UK."}]);
    assert_eq!(get_pack_status(&sandbox, 0)["conflicts"], expected);
    sandbox.run_ok("pack update --force --target brief");
    assert_eq!(get_pack_status(&sandbox, 0)["conflicts"], expected);

    sandbox.run_ok("pack update --force --target planner --key persistent_facts");
    assert_eq!(resolve_planner_facts(&sandbox), json!(["Keep."]));
    let status = get_pack_status(&sandbox, 0);
    assert_eq!(status["conflicts"], json!([]));
    assert_eq!(status["drifted_values"], json!([{"file": TEAM, "key": "role", "value": "Theirs"}]));
    sandbox.run("pack update --key role").assert_exit_code(2);
}

#[test]
fn accepted_deviation_survives_force_until_pack_changes_value() {
    let sandbox = create_conflict();
    sandbox.run_ok("pack accept policy");
    sandbox.run_ok("status");
    sandbox.run_rejected("pack accept policy");
    sandbox.run_ok("pack update --force");
    assert_eq!(resolve_planner_facts(&sandbox), json!(["We host only in the EU and UK.", "Keep."]));
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/role"), json!("Ours"));

    write_source(&sandbox, &format!("policy/{TEAM}"), "[agent]\nrole = 'Newer'\n");
    sandbox.run("pack update").assert_exit_code(1);
    assert_eq!(get_pack_status(&sandbox, 0)["drifted"], json!(true));
}

#[test]
fn pack_follows_renamed_skill_in_both_directions() {
    for (pack_file, migrates) in
        [("bmad-build", true), ("bmad-quick-dev", true), ("bmad-build", false)]
    {
        let sandbox = Sandbox::with_overrides(&[]);
        let write_pack = |facts: &str| {
            write_source(
                &sandbox,
                &format!("policy/{pack_file}.toml"),
                format!("[workflow]\npersistent_facts = {facts}\n"),
            )
        };
        rename_skill(&sandbox, "bmad-build", "bmad-quick-dev");
        write_pack("['Withdrawn later.', 'Keep.']");
        sandbox.run_ok("pack add ../policy --team");
        assert!(sandbox.read_override("bmad-quick-dev.toml").contains("Withdrawn later."));

        rename_skill(&sandbox, "bmad-quick-dev", "bmad-build");
        if migrates {
            sandbox.run_ok("migrate");
            sandbox.run_ok("status");
        }
        write_pack("['Keep.']");
        sandbox.run_ok("pack update");
        assert_eq!(
            sandbox.resolve_value("bmad-build", "/workflow/persistent_facts"),
            json!(["Keep."])
        );
        sandbox.run_ok("status");
    }
}

#[test]
fn pack_rules_share_prompt_with_local_rules() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox.run_ok("add build --team rules Ours.");
    let before = sandbox.read_override_files();
    write_source(
        &sandbox,
        "policy/all-code.toml",
        "rules = ['Use Node 18 everywhere.', 'Lint.']\n",
    );
    sandbox.run_ok("pack add ../policy --team");
    write_source(&sandbox, "policy/all-code.toml", "rules = ['Use Node 22 everywhere.']\n");
    sandbox.run_ok("pack update");
    let prompt = resolve_prompt(&sandbox);
    assert_eq!(
        ["Ours.", "Node 22", "Node 18", "Lint."].map(|text| prompt.contains(text)),
        [true, true, false, false]
    );

    sandbox.run_ok("remove build --team implementation_handoff 'Use Node 22 everywhere.'");
    assert_eq!(get_pack_status(&sandbox, 0)["drifted_values"][0]["key"], json!("rules"));
    sandbox.run_ok("pack update --force");
    assert_eq!(resolve_prompt(&sandbox), prompt);
    sandbox.run_ok("pack remove policy");
    assert_eq!(sandbox.read_override_files(), before);
}

#[test]
fn record_stores_group_file_once() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_source(&sandbox, "policy/all.toml", format_facts_override(&["Stored once."]));
    write_source(&sandbox, "policy/bmad-brief.toml", "[workflow]\non_complete = 'File it.'\n");
    sandbox.run_ok("pack add ../policy --team");
    assert_eq!(sandbox.read_override(".packs/policy.toml").matches("Stored once.").count(), 1);
}

#[test]
fn format_1_record_is_migrated_by_update() {
    let record = "version = 1\nsource = '../policy'\n\n[values]\nbmad-agent-planner = \"[agent]\\npersistent_facts = ['Mine.', 'Withdrawn.']\\n\"\n\n[own]\n'bmad-agent-planner.toml' = ['agent.persistent_facts = \"Mine.\"']\n";
    let sandbox = Sandbox::with_overrides(&[
        (TEAM, &format_facts_override(&["Mine.", "Withdrawn."])),
        (".packs/policy.toml", record),
    ]);
    write_source(&sandbox, &format!("policy/{TEAM}"), format_facts_override(&["Another fact."]));
    sandbox.run_ok("pack update");
    assert_eq!(resolve_planner_facts(&sandbox), json!(["Mine.", "Another fact."]));
    assert!(sandbox.read_override(".packs/policy.toml").contains("version = 2\n"));
}

#[test]
fn pack_patch_is_written_only_by_apply_and_never_to_script() {
    let author = Sandbox::with_manifests(&[]);
    author.run_ok("set planner --patch name Greta");
    let sandbox = Sandbox::with_manifests(&[]);
    write_source(&sandbox, "policy/all.toml", "");
    for (name, bytes) in
        author.read_override_files().iter().filter(|(name, _)| name.starts_with("patches/"))
    {
        write_source(&sandbox, &format!("policy/{name}"), bytes);
    }
    let scripts = [
        "_scripts/resolve.py",
        "_scripts/notes.md",
        "bmad-brief/run.py",
        "bmad-brief/scripts/a.toml",
        "bmad-brief/pyproject.toml",
    ];
    for path in scripts {
        write_source(&sandbox, &format!("policy/patches/{path}.patch"), "");
    }
    sandbox.run_ok("pack add ../policy --team");
    assert!(
        scripts
            .iter()
            .all(|path| !sandbox.override_path(&format!("patches/{path}.patch")).exists())
    );
    assert_ne!(sandbox.resolve_value(PLANNER, "/agent/name"), json!("Greta"));
    sandbox.run_ok("apply");
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/name"), json!("Greta"));

    sandbox.run_ok("pack remove policy");
    sandbox.run_ok("apply");
    assert_ne!(sandbox.resolve_value(PLANNER, "/agent/name"), json!("Greta"));
}

#[test]
fn lfs_pointer_is_rejected() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_source(
        &sandbox,
        &format!("policy/{TEAM}"),
        format_facts_override(&[&format_file_entry("terms.md")]),
    );
    write_source(
        &sandbox,
        "policy/terms.md",
        "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    );
    sandbox
        .run_rejected("pack add ../policy --team")
        .assert_stderr_contains("terms.md is a Git LFS pointer");
}

#[test]
fn forced_update_keeps_file_of_other_layer() {
    for (layer, ignore_rules) in [("team", "*.user.toml\nterms.md\n"), ("user", "*.user.toml\n")] {
        let sandbox =
            Sandbox::with_overrides(&[(".gitignore", ignore_rules), ("terms.md", "Local")]);
        let facts = format_facts_override(&[&format_file_entry("terms.md")]);
        write_source(&sandbox, &format!("policy/{TEAM}"), facts);
        write_source(&sandbox, "policy/terms.md", "Pack");
        sandbox.run(&format!("pack add ../policy --{layer}")).assert_exit_code(1);
        if layer == "team" {
            assert!(!sandbox.read_override(".packs/policy.toml").contains("[conflicts]"));
        }
        sandbox.run("pack update --force").assert_exit_code(1);
        assert_eq!(sandbox.read_override("terms.md"), "Local", "{layer}");
        sandbox.run_ok("pack remove policy");
        assert_eq!(sandbox.read_override("terms.md"), "Local", "{layer}");
    }
}

#[test]
fn update_removes_pack_values_of_skill_that_bmad_removed() {
    let sandbox = Sandbox::with_overrides(&[]);
    rename_skill(&sandbox, "bmad-brief", "bmad-investigate");
    sandbox.run_ok("add bmad-investigate --team persistent_facts Local.");
    write_source(&sandbox, "policy/all.toml", format_facts_override(&["Use TLS."]));
    sandbox.run_ok("pack add ../policy --team");
    assert!(sandbox.read_override("bmad-investigate.toml").contains("Use TLS."));
    fs::remove_dir_all(sandbox.skill_directory("bmad-investigate")).unwrap();
    sandbox.run_ok("pack update");
    let text = sandbox.read_override("bmad-investigate.toml");
    assert!(text.contains("Local.") && !text.contains("Use TLS."), "{text}");
}
