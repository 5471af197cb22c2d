//! Packs whose source is a git repository, and user packs in a repository.

use std::{fs, os::unix::fs::PermissionsExt};

use super::{clone_repository, commit_all, format_file_url};
use crate::{
    TEAM,
    support::{Sandbox, create_symlink, write_file},
};

/// Returns a pack repository whose template differs between the tags `v1` and `v2`.
fn create_pack_repository() -> Sandbox {
    let policy = Sandbox::empty("policy").with_git();
    write_file(
        &policy.root.join("bmad-brief.toml"),
        "workflow.brief_template = '{project-root}/_bmad/custom/t/brief.md'",
    );
    for (tag, text) in [("v1", "# One"), ("v2", "# Two")] {
        write_file(&policy.root.join("t/brief.md"), text);
        commit_all(&policy);
        policy.run_git(&format!("tag -am {tag} {tag}"));
    }
    policy
}

#[test]
fn pack_records_commit_and_updates_in_other_clone() {
    let (policy, sandbox) = (create_pack_repository(), Sandbox::with_overrides(&[]).with_git());
    sandbox.run_ok(&format!("pack add {} --team --ref v1", format_file_url(&policy)));
    assert_eq!(sandbox.read_override("t/brief.md"), "# One");
    assert!(
        sandbox
            .read_override(".packs/policy.toml")
            .contains(policy.run_git("rev-parse v1^{commit}").stdout.trim())
    );
    sandbox.run_ok("status");
    commit_all(&sandbox);
    let teammate = clone_repository(&sandbox, "");
    teammate.run_ok("pack update --ref v2");
    assert_eq!(teammate.read_override("t/brief.md"), "# Two");
    teammate.run_rejected("pack update --ref v3").assert_stderr_contains("v3");
}

#[test]
fn pack_from_path_with_ref_excludes_uncommitted_changes() {
    let (policy, sandbox) = (create_pack_repository(), Sandbox::with_overrides(&[]).with_git());

    write_file(&policy.root.join("t/brief.md"), "# Three");

    sandbox.run_ok(&format!("pack add {} --team --ref HEAD", policy.root.display()));
    assert_eq!(sandbox.read_override("t/brief.md"), "# Two");
}

#[test]
fn pack_source_and_ref_cannot_run_commands() {
    let (policy, sandbox) = (create_pack_repository(), Sandbox::with_overrides(&[]).with_git());
    let marker_file = sandbox.home.join("ran");
    sandbox.run_git("config --global protocol.ext.allow always");
    let touch = format!("touch {}", marker_file.display());
    for (source, reference) in [
        (format!("ext::{touch}"), "HEAD".to_owned()),
        (format!("--upload-pack={touch} a:b"), "HEAD".to_owned()),
        (format_file_url(&policy), format!("--upload-pack={touch}")),
    ] {
        sandbox.write_override(
            ".packs/p.toml",
            format!("version = 1\nsource = '{source}'\nref = '{reference}'"),
        );
        sandbox.run_rejected("pack update");
        assert!(!marker_file.exists(), "{source}");
    }
}

#[test]
fn pack_add_rejects_symlink_outside_source() {
    let (policy, sandbox) = (create_pack_repository(), Sandbox::with_overrides(&[]).with_git());

    write_file(&sandbox.home.join("private.toml"), "agent.role = 'Private'");
    create_symlink(sandbox.home.join("private.toml"), &policy.root.join(TEAM));
    commit_all(&policy);
    insta::assert_snapshot!(sandbox.run_rejected(&format!("pack add {} --team", format_file_url(&policy))).assert_no_leak("Private"), @"
    ------- stderr -------
    note: reading pack `policy` from file://$TMP/policy
    error: cannot use the pack in file://$TMP/policy: bmad-agent-planner.toml is a link to a file outside the pack
    [exit code: 1]
    ");
}

#[test]
fn pack_add_strips_credentials_from_url() {
    let (policy, sandbox) = (create_pack_repository(), Sandbox::with_overrides(&[]).with_git());
    // `insteadOf` rewrites this URL to the local repository, so git makes no network request.
    let address = "https://sam:hunter2@policy.invalid/policy.git";
    sandbox
        .run_git(&format!("config --global url.{}.insteadOf {address}", format_file_url(&policy)));
    sandbox.run_ok(&format!("pack add {address} --team")).assert_no_leak("hunter2");
    assert!(
        sandbox
            .read_override(".packs/policy.toml")
            .contains("source = \"https://policy.invalid/policy.git\"")
    );
}

#[test]
fn user_pack_file_stays_private_without_ignore_rule() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    sandbox.run_git("add .");
    sandbox.run_git("commit -qm first");
    let facts = "agent.persistent_facts = ['file:{project-root}/_bmad/custom/notes.md']";
    write_file(&sandbox.home.join("mine/all.toml"), facts);
    write_file(&sandbox.home.join("mine/notes.md"), "tide-secret");
    sandbox.run_ok("pack add ../home/mine --user");
    sandbox.run_git("checkout _bmad/custom/.gitignore");
    write_file(&sandbox.root.join(".git/info/exclude"), "");
    assert_eq!(sandbox.list_problem_rules(), ["personal-file-shared"]);
    sandbox.run_git("add .");
    sandbox.run("check --staged").assert_exit_code(1).assert_stdout_contains("notes.md");
    sandbox.run_ok("diff --base HEAD --format markdown").assert_no_leak("tide-secret");
    sandbox.run_git("reset -q");
    sandbox.run_ok("pack update");
    assert_eq!(sandbox.list_problem_rules(), [""; 0]);
    sandbox.run_ok("pack remove mine");
    assert_eq!(sandbox.read_override(".gitignore"), "*.user.toml\n");
}

#[test]
fn fetched_script_stays_executable() {
    let policy = Sandbox::empty("policy").with_git();
    let text = "agent.persistent_facts = ['file:{project-root}/_bmad/custom/bin/']";
    write_file(&policy.root.join(TEAM), text);
    for (name, mode) in [("bin/a.sh", 0o755), ("bin/b.sh", 0o644)] {
        write_file(&policy.root.join(name), "#!/bin/sh\n");
        fs::set_permissions(policy.root.join(name), fs::Permissions::from_mode(mode)).unwrap();
    }
    commit_all(&policy);
    for layer_flag in ["--team", "--user"] {
        let sandbox = Sandbox::with_overrides(&[]).with_git();
        sandbox.run_ok(&format!("pack add {} {layer_flag}", format_file_url(&policy)));
        let is_executable = |name: &str| {
            fs::metadata(sandbox.override_path(name)).unwrap().permissions().mode() & 0o100 != 0
        };
        assert_eq!(["bin/a.sh", "bin/b.sh"].map(is_executable), [true, false], "{layer_flag}");
    }
}
