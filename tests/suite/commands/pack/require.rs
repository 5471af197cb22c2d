//! `skilltailor check --require`.

use std::fs;

use super::stack::write_source;
use crate::{
    TEAM, USER,
    save::helpers::{format_facts_override, format_file_entry},
    support::Sandbox,
};

fn create_compliant_project() -> Sandbox {
    let sandbox = Sandbox::with_manifests(&[]);
    write_source(
        &sandbox,
        "policy/all-agents.toml",
        format_facts_override(&["Use TLS.", &format_file_entry("terms.md")]),
    );
    write_source(&sandbox, "policy/all-code.toml", "rules = ['Log no card numbers.']\n");
    write_source(&sandbox, "policy/terms.md", "Terms.\n");
    sandbox.run_ok("pack add ../policy --team");
    sandbox.run_ok("check --require ../policy");
    sandbox
}

fn list_violations(sandbox: &Sandbox, options: &str) -> Vec<String> {
    let report = sandbox.run(&format!("check --json {options}")).parse_json();
    let violations = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["rule"] == "policy-violation");
    violations.map(|finding| finding["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn require_reports_each_way_to_evade_policy() {
    type Evasion = fn(&Sandbox);
    let evasions: [(&str, Evasion); 10] = [
        ("is not shared", |sandbox| sandbox.write_override(".gitignore", format!("{TEAM}\n"))),
        ("required values are unknown", |sandbox| {
            remove_facts_instruction(sandbox);
            let path = sandbox.skill_directory("bmad-agent-planner").join("customize.toml");
            let text = fs::read_to_string(&path).unwrap();
            fs::write(&path, text.replace("persistent_facts", "nothing")).unwrap();
            fs::remove_file(sandbox.override_path(TEAM)).unwrap();
        }),
        ("team layer does not load", |sandbox| {
            sandbox.write_override(USER, sandbox.read_override(TEAM));
            sandbox.write_override(TEAM, "# skilltailor: allow policy-violation\n[agent]\n");
            fs::remove_dir_all(sandbox.override_path(".packs")).unwrap();
        }),
        ("team layer does not load", |sandbox| {
            sandbox.run_ok("remove planner --team persistent_facts 'Use TLS.'");
            sandbox.run_ok("pack accept policy");
        }),
        ("team layer does not load", |sandbox| {
            sandbox.write_override(TEAM, sandbox.read_override(TEAM) + "[broken")
        }),
        ("prompt does not contain", |sandbox| {
            drop(
                sandbox.run_ok("remove build --team implementation_handoff 'Log no card numbers.'"),
            )
        }),
        ("terms.md is modified", |sandbox| sandbox.write_override("terms.md", "Other terms.\n")),
        ("terms.md is missing", |sandbox| {
            fs::remove_file(sandbox.override_path("terms.md")).unwrap()
        }),
        ("no longer uses", |sandbox| remove_facts_instruction(sandbox)),
        ("no longer uses", |sandbox| {
            remove_facts_instruction(sandbox);
            sandbox.run_ok("patch save");
        }),
    ];
    for (index, (expected, evade)) in evasions.into_iter().enumerate() {
        let sandbox = create_compliant_project();
        evade(&sandbox);
        let violations = list_violations(&sandbox, "--require ../policy");
        assert!(
            violations.iter().any(|message| message.contains(expected)),
            "{index}: {violations:?}"
        );
        sandbox.run("check --require ../policy").assert_exit_code(1);
    }
}

fn remove_facts_instruction(sandbox: &Sandbox) {
    let path = sandbox.skill_directory("bmad-agent-planner").join("SKILL.md");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("persistent_facts", "nothing"))
        .unwrap();
}

#[test]
fn require_needs_no_record_and_fails_on_unreachable_source() {
    let sandbox = create_compliant_project();
    fs::remove_dir_all(sandbox.override_path(".packs")).unwrap();
    sandbox.run_ok("check --require ../policy");
    sandbox.run_rejected("check --require ../policy --require ../missing");
    sandbox.run("check --ref v1 --require ../policy").assert_exit_code(2);
}

#[test]
fn later_required_pack_overrides_earlier_one() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, "[agent]\nrole = 'dept'\n")]);
    for name in ["org", "dept"] {
        write_source(&sandbox, &format!("{name}/{TEAM}"), format!("[agent]\nrole = '{name}'\n"));
    }
    assert_eq!(list_violations(&sandbox, "--require ../org --require ../dept").len(), 0);
    assert_eq!(list_violations(&sandbox, "--require ../dept --require ../org").len(), 1);
}

#[cfg(unix)]
#[test]
fn require_reports_symlink_to_user_override() {
    let sandbox = create_compliant_project();
    fs::rename(sandbox.override_path(TEAM), sandbox.override_path(USER)).unwrap();
    crate::support::create_symlink(USER, &sandbox.override_path(TEAM));
    let violations = list_violations(&sandbox, "--require ../policy");
    assert!(violations.iter().any(|message| message.contains("is not shared")), "{violations:?}");
}

#[test]
fn require_accepts_unrelated_patch_of_defaults() {
    let sandbox = create_compliant_project();
    let path = sandbox.skill_directory("bmad-agent-planner").join("customize.toml");
    fs::write(&path, fs::read_to_string(&path).unwrap() + "# A note.\n").unwrap();
    sandbox.run_ok("patch save");
    sandbox.run_ok("check --require ../policy");
}

#[test]
fn require_reports_edited_or_patched_resolver() {
    let sandbox = create_compliant_project();
    sandbox.append_to_file("_bmad/scripts/resolve_customization.py", "# Edited.\n");
    assert_eq!(list_violations(&sandbox, "--require ../policy").len(), 1);
    sandbox.run_ok("patch save");
    assert_eq!(list_violations(&sandbox, "--require ../policy").len(), 1);
}
