//! `skilltailor pack update`.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

#[cfg(unix)]
use crate::support::create_symlink;
use crate::{
    PLANNER, TEAM, USER,
    save::helpers::{
        BUILD, PACK_ADD, create_project_with_pack, format_facts_override, format_file_entry,
        format_multiline_facts, list_attachments, resolve_planner_facts, strip_add_suggestions,
        write_pack_file,
    },
    support::{Sandbox, write_file},
};

/// Returns `[behind, drifted]` for the first pack.
fn get_pack_state(sandbox: &Sandbox) -> Value {
    let pack = sandbox.run("status --json").parse_json()["projects"][0]["packs"][0].clone();
    json!([pack["behind"], pack["drifted"]])
}

#[test]
fn update_rewords_and_withdraws_pack_entries_around_local_entries() {
    let local_file = "# Ours.\n[agent]\npersistent_facts = [\n  \"We use pnpm.\", # agreed\n]\n";
    let sandbox = Sandbox::with_overrides(&[(TEAM, local_file)]);
    write_pack_file(
        &sandbox,
        TEAM,
        "[agent]\npersistent_facts = [\n  # Hosting.\n  'We host on AWS.',\n  'We use Node 18.', # LTS\n]\n",
    );
    assert_snapshot!(strip_add_suggestions(&sandbox.run_ok(PACK_ADD)), @"
    bmad-agent-planner · Team
    persistent_facts
      … 1 unchanged
    + We host on AWS.  [team]
    + We use Node 18.  [team]

    created _bmad/custom/.packs/policy.toml  [team, no git repository]
    changed _bmad/custom/bmad-agent-planner.toml  [team, no git repository]
    Applies to bmad-agent-planner and the workflows that it starts, on activation.
    Not applied to bmad-brief and bmad-roadmap when started directly.
    ------- stderr -------
    note: reading pack `policy` from ../policy
    ");
    assert_snapshot!(sandbox.read_override(".packs/policy.toml"), @r#"
    # What this pack brought, kept by skilltailor. BMad does not read it.
    version = 1
    source = "../policy"

    [values]
    bmad-agent-planner = """
    [agent]
    persistent_facts = [
      # Hosting.
      "We host on AWS.",
      "We use Node 18.", # LTS
    ]
    """
    "#);
    sandbox.run_ok("add planner --team persistent_facts Later.");
    assert_eq!(get_pack_state(&sandbox), json!([false, false]));
    assert_snapshot!(sandbox.run_ok("find node"), @"
    We use Node 18.
      persistent_facts · bmad-agent-planner · pack policy  [team]
    ");

    write_pack_file(&sandbox, TEAM, format_multiline_facts(&["We use Node 22."]));
    assert_eq!(get_pack_state(&sandbox), json!([true, false]));
    sandbox.run_ok("pack update");
    assert_eq!(
        sandbox.read_override(TEAM),
        local_file.replace("agreed\n", "agreed\n  \"We use Node 22.\",\n  \"Later.\",\n")
    );
    sandbox.run_ok("undo");
    assert_eq!(get_pack_state(&sandbox), json!([true, false]));
    sandbox.run_ok("remove planner --team persistent_facts Later.");
    sandbox.run_ok("pack remove policy");
    assert!(sandbox.read_override(TEAM) == local_file && !sandbox.override_path(".packs").exists());
}

#[test]
fn update_reports_conflict_for_entry_changed_on_both_sides() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_pack_file(&sandbox, TEAM, format_multiline_facts(&["We use Node 18."]));
    sandbox.run_ok(PACK_ADD);
    assert_snapshot!(strip_add_suggestions(&sandbox.run_ok("replace all --team 18 20")), @"
    bmad-agent-planner · Team
    persistent_facts
    - We use Node 18.  [team]
    + We use Node 20.  [team]

    changed _bmad/custom/bmad-agent-planner.toml  [team, no git repository]
    ! This change differs from pack `policy`. Only a forced update overwrites it.
    Applies to bmad-agent-planner and the workflows that it starts, on activation.
    Not applied to bmad-brief and bmad-roadmap when started directly.
    ");
    sandbox.run_ok("pack update");
    assert_eq!(
        (get_pack_state(&sandbox), resolve_planner_facts(&sandbox)),
        (json!([false, true]), json!(["We use Node 20."]))
    );
    write_pack_file(&sandbox, TEAM, format_multiline_facts(&["We use Node 22.", "Name the port."]));
    assert_snapshot!(strip_add_suggestions(&sandbox.run("pack update").assert_exit_code(1)), @r#"
    bmad-agent-planner · Team
    persistent_facts
      … 1 unchanged
    + Name the port.  [team]

    changed _bmad/custom/.packs/policy.toml  [team, no git repository]
    changed _bmad/custom/bmad-agent-planner.toml  [team, no git repository]
    Applies to bmad-agent-planner and the workflows that it starts, on activation.
    Not applied to bmad-brief and bmad-roadmap when started directly.
    ------- stderr -------
    note: reading pack `policy` from ../policy
    note: this project differs from pack `policy` in bmad-agent-planner.toml; use `--force` to restore the pack's values
    skipped: _bmad/custom/bmad-agent-planner.toml:3: `agent.persistent_facts` is "We use Node 20." in this project, but "We use Node 22." in pack `policy`; kept the project's version
    [exit code: 1]
    "#);
    assert_eq!(resolve_planner_facts(&sandbox), json!(["We use Node 20.", "Name the port."]));
    sandbox.run_ok("pack update --force");
    assert_eq!(
        (get_pack_state(&sandbox), resolve_planner_facts(&sandbox)),
        (json!([false, false]), json!(["We use Node 20.", "We use Node 22.", "Name the port."]))
    );
}

#[test]
fn forced_update_keeps_preexisting_similar_entry() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, &format_multiline_facts(&["We use Node 20."]))]);
    write_pack_file(&sandbox, TEAM, format_multiline_facts(&["We use Node 18."]));
    sandbox.run_ok(PACK_ADD);
    sandbox.run_ok("remove planner --team persistent_facts 'We use Node 18.'");
    sandbox.run_ok("pack update --force");
    assert_eq!(resolve_planner_facts(&sandbox), json!(["We use Node 20.", "We use Node 18."]));
}

#[test]
fn update_applies_group_file_to_skill_installed_later() {
    let sandbox = Sandbox::with_overrides(&[]);
    let uninstalled = sandbox.home.join("uninstalled");
    fs::create_dir_all(&sandbox.home).unwrap();
    fs::rename(sandbox.skill_directory("bmad-brief"), &uninstalled).unwrap();
    write_pack_file(
        &sandbox,
        "all.toml",
        "[agent]\npersistent_facts = ['EU only.']\nicon = 'A'\ncolour = 'red'",
    );
    write_pack_file(&sandbox, TEAM, "agent.icon = 'B'");
    write_pack_file(&sandbox, "bmad-absent.toml", "workflow.on_complete = 'Go.'");
    assert_snapshot!(strip_add_suggestions(&sandbox.run_ok(PACK_ADD)), @"
    bmad-agent-builder · Team
    icon
    - 🏗️  [default]
    + A  [team]
    persistent_facts
    + EU only.  [team]

    bmad-agent-planner · Team
    icon
    - 🧭  [default]
    + B  [team]
    persistent_facts
    + EU only.  [team]

    bmad-build · Team
    persistent_facts
    + EU only.  [team]

    bmad-party-mode · Team
    persistent_facts
    + EU only.  [team]

    bmad-roadmap · Team
    persistent_facts
    + EU only.  [team]

    created _bmad/custom/.packs/policy.toml  [team, no git repository]
    created _bmad/custom/bmad-agent-builder.toml  [team, no git repository]
    created _bmad/custom/bmad-agent-planner.toml  [team, no git repository]
    created _bmad/custom/bmad-build.toml  [team, no git repository]
    created _bmad/custom/bmad-party-mode.toml  [team, no git repository]
    created _bmad/custom/bmad-roadmap.toml  [team, no git repository]
    Applies to 2 agents and the workflows that they start.
    Applies to bmad-build, bmad-party-mode and bmad-roadmap, on activation.
    Not applied to the coding subagent, whose only prompt is `implementation_handoff`.
    ------- stderr -------
    note: reading pack `policy` from ../policy
    note: skipped bmad-absent: not installed in this project
    note: skipped `agent.colour` in all.toml: no skill in that group has it
    ");
    assert_eq!(
        [
            sandbox.resolve_value(PLANNER, "/agent/icon"),
            sandbox.resolve_value("bmad-agent-builder", "/agent/icon")
        ],
        ["B", "A"]
    );
    assert_eq!(
        sandbox.read_override("bmad-roadmap.toml"),
        "[workflow]\npersistent_facts = [\n  \"EU only.\",\n]\n"
    );

    fs::rename(&uninstalled, sandbox.skill_directory("bmad-brief")).unwrap();
    assert_eq!(get_pack_state(&sandbox), json!([true, false]));
    sandbox.run_ok("pack update");
    assert!(sandbox.read_override("bmad-brief.toml").contains("EU only."));
    // An update in a checkout without the skill keeps the override for that skill.
    fs::rename(sandbox.skill_directory("bmad-brief"), &uninstalled).unwrap();
    let before = sandbox.read_override_files();
    sandbox.run_ok("pack update");
    assert_eq!(sandbox.read_override_files(), before);
}

#[test]
fn update_and_remove_keep_modified_and_preexisting_files() {
    let sandbox = Sandbox::with_overrides(&[("preexisting.md", "Same")]);
    let references =
        ["a.md", "deep", "preexisting.md"].map(|name| format!("Read _bmad/custom/{name}"));
    write_pack_file(&sandbox, TEAM, format_multiline_facts(&references));
    for name in [
        "a.md",
        "deep/b.md",
        "preexisting.md",
        "README.md",
        ".github/ci.yml",
        "bmad-brief.user.toml",
    ] {
        write_pack_file(&sandbox, name, "Same");
    }
    sandbox.run_ok(PACK_ADD);
    assert_eq!(
        Vec::from_iter(sandbox.read_override_files().keys()),
        [".gitignore", ".packs/policy.toml", "a.md", TEAM, "deep/b.md", "preexisting.md"]
    );
    sandbox.write_override("a.md", "Ours");
    write_pack_file(&sandbox, "a.md", "Theirs");
    write_pack_file(&sandbox, "deep/b.md", "Line\n");
    assert_snapshot!(sandbox.run("pack update").assert_exit_code(1), @"
    changed _bmad/custom/.packs/policy.toml  [team, no git repository]
    changed _bmad/custom/deep/b.md  [team, no git repository]
    ------- stderr -------
    note: reading pack `policy` from ../policy
    note: this project differs from pack `policy` in a.md; use `--force` to restore the pack's values
    skipped: _bmad/custom/a.md:1: this file differs between this project and pack `policy`; kept the project's version
    [exit code: 1]
    ");
    sandbox.write_override("deep/b.md", "Line\r\n");
    sandbox.run_ok("pack remove policy");
    assert_eq!(
        Vec::from_iter(sandbox.read_override_files().keys()),
        [".gitignore", "a.md", "preexisting.md"]
    );
    assert_eq!(sandbox.read_override("a.md"), "Ours");
}

#[test]
fn update_rejects_value_that_halts_skill() {
    let sandbox = create_project_with_pack();
    write_pack_file(&sandbox, BUILD, "[workflow]\npersistent_facts = ['']");
    assert_snapshot!(sandbox.run_rejected("pack update"), @"
    ------- stderr -------
    note: reading pack `policy` from ../policy
    error: cannot apply the pack: it would cause an error in bmad-build.toml: bmad-build halts on a blank value in `workflow.persistent_facts`
    hint: Remove the entry.
    [exit code: 1]
    ");
}

#[test]
fn update_rejects_pack_with_syntax_error() {
    let sandbox = create_project_with_pack();
    write_pack_file(&sandbox, BUILD, "[workflow");
    assert_snapshot!(sandbox.run_rejected("pack update"), @"
    ------- stderr -------
    note: reading pack `policy` from ../policy
    error: cannot use the pack in ../policy: cannot read bmad-build.toml:1: unclosed table, expected `]`
    hint: Fix the TOML syntax at this position.
    [exit code: 1]
    ");
}

#[cfg(unix)]
#[test]
fn update_rejects_symlink_out_of_pack() {
    let sandbox = create_project_with_pack();
    write_pack_file(
        &sandbox,
        BUILD,
        "workflow.on_complete = 'Read {project-root}/_bmad/custom/key'",
    );
    write_file(&sandbox.home.join("key"), "Secret");
    create_symlink(sandbox.home.join("key"), &sandbox.root.join("../policy/key"));
    assert_snapshot!(sandbox.run_rejected("pack update --follow-links"), @"
    ------- stderr -------
    note: reading pack `policy` from ../policy
    error: cannot use the pack in ../policy: key is a link to a file outside the pack
    [exit code: 1]
    ");
}

#[test]
fn update_rejects_missing_source() {
    let sandbox = create_project_with_pack();
    fs::remove_dir_all(sandbox.root.join("../policy")).unwrap();
    assert_snapshot!(sandbox.run_rejected("pack update"), @"
    ------- stderr -------
    note: reading pack `policy` from ../policy
    error: cannot read the pack source ../policy: $TMP/harbor/../policy is not a directory
    [exit code: 1]
    ");
}

#[test]
fn update_rejects_empty_source() {
    let sandbox = create_project_with_pack();
    fs::remove_file(sandbox.root.join("../policy").join(TEAM)).unwrap();
    assert_snapshot!(sandbox.run_rejected("pack update"), @"
    ------- stderr -------
    note: reading pack `policy` from ../policy
    error: cannot use the pack in ../policy: it has no team overrides
    hint: To remove all of a pack's values, keep an empty `all.toml` in it.
    [exit code: 1]
    ");
}

#[test]
fn pack_update_keeps_target_with_invalid_defaults() {
    let sandbox = Sandbox::with_overrides(&[]);
    let is_behind =
        || sandbox.run("status --json").parse_json()["projects"][0]["packs"][0]["behind"] == true;
    write_pack_file(&sandbox, "all.toml", format_facts_override(&["EU only."]));
    sandbox.run_ok(PACK_ADD);
    let (files, defaults_path) =
        (sandbox.read_override_files(), sandbox.skill_directory(PLANNER).join("customize.toml"));
    let defaults = fs::read(&defaults_path).unwrap();
    write_file(&defaults_path, "x = [");
    assert_snapshot!(sandbox.run_ok("pack update"), @"
    ------- stderr -------
    note: reading pack `policy` from ../policy
    note: nothing to change; no files were written
    note: skipped bmad-agent-planner: its defaults do not parse, so its override is unchanged
    ");
    assert_eq!(sandbox.read_override_files(), files);
    assert!(!is_behind());

    write_pack_file(&sandbox, "all.toml", format_facts_override(&["Encrypt backups."]));
    sandbox.run_ok("pack update");
    write_file(&defaults_path, defaults);
    assert!(is_behind());
    sandbox.run_ok("pack update");
    assert_eq!(resolve_planner_facts(&sandbox), json!(["Encrypt backups."]));
}

#[test]
fn forced_pack_update_keeps_similar_local_entry() {
    let (local, tls) = ("All services must use Postgres.", "All services must use TLS.");
    for pack_entries in [&[tls][..], &["All services must use TLS 1.3."], &[]] {
        let sandbox = Sandbox::with_overrides(&[]);
        write_pack_file(&sandbox, TEAM, format_facts_override(&[tls]));
        sandbox.run_ok(PACK_ADD);
        sandbox.write_override(TEAM, format_facts_override(&[local]));
        write_pack_file(&sandbox, TEAM, format_facts_override(pack_entries));
        sandbox.run_ok("pack update --force").assert_stderr_contains(local);
        assert_eq!(resolve_planner_facts(&sandbox), json!([&[local], pack_entries].concat()));
        sandbox.run_ok("pack remove policy");
        assert_eq!(resolve_planner_facts(&sandbox), json!([local]));
    }
}

#[test]
fn pack_update_deletes_withdrawn_file_that_only_its_own_glob_loads() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_pack_file(&sandbox, TEAM, format_facts_override(&[&format_file_entry("docs/*.md")]));
    for name in ["docs/a.md", "docs/b.md", "docs/c.md"] {
        write_pack_file(&sandbox, name, "Text");
    }
    sandbox.run_ok(PACK_ADD);
    sandbox.write_override(USER, format_facts_override(&[&format_file_entry("docs/c.*")]));
    for name in ["b.md", "c.md"] {
        fs::remove_file(sandbox.root.join("../policy/docs").join(name)).unwrap();
    }
    sandbox.run_ok("pack update");
    assert_eq!(list_attachments(&sandbox), ["docs/a.md", "docs/c.md"]);
}
