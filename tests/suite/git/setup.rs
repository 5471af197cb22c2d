//! The user's git setup: settings, hash algorithms, submodules and sparse checkouts.

use std::fs;

use super::{
    clone_repository, commit_all, create_tagged_pack, format_file_url, run_with_git_prelude,
    write_script,
};
use crate::{
    USER,
    support::{BINARY, CommandOutput, Sandbox, pty::Pty, write_file},
};

#[test]
fn fetch_uses_conditional_include_of_project_repository() {
    let (policy, sandbox) =
        (create_tagged_pack(&["v1", "v2"]), Sandbox::with_overrides(&[]).with_git());
    let alias = format!("file://{}/policy", sandbox.home.display());
    let rewrite = format!("[url \"{}\"]\ninsteadOf = {alias}\n", format_file_url(&policy));
    write_file(&sandbox.home.join("work.gitconfig"), rewrite);
    let command_line = format!("pack add {alias} --team --ref v1");
    sandbox.run_rejected(&command_line);
    let include =
        format!("[includeIf \"gitdir:{}/\"]\npath = work.gitconfig\n", sandbox.root.display());
    write_file(&sandbox.home.join(".gitconfig"), include);
    sandbox.run_ok(&command_line);
    sandbox.run_ok("status").assert_stdout_contains("newer: v2");
}

#[test]
fn fetch_runs_each_credential_helper_once_in_configured_order() {
    let (policy, sandbox) = (create_tagged_pack(&["v1"]), Sandbox::with_overrides(&[]).with_git());
    let format_helper =
        |name: &str| format!("[credential]\nhelper = \"!echo {name} >> ~/helpers.log #\"\n");
    write_file(&sandbox.home.join("work.gitconfig"), format_helper("work"));
    let include =
        format!("[includeIf \"gitdir:{}/\"]\npath = work.gitconfig\n", sandbox.root.display());
    write_file(&sandbox.home.join(".gitconfig"), include + &format_helper("global"));
    let prelude =
        r#"case "$*" in *" fetch "*) echo url=https://policy.invalid | git credential fill; esac"#;
    run_with_git_prelude(
        &sandbox,
        &format!("pack add {} --team", format_file_url(&policy)),
        prelude,
    )
    .assert_exit_code(0);
    assert_eq!(fs::read_to_string(sandbox.home.join("helpers.log")).unwrap(), "work\nglobal\n");
}

#[test]
fn fetch_supports_sha256_source() {
    let policy = Sandbox::empty("policy").with_git();
    fs::remove_dir_all(policy.root.join(".git")).unwrap();
    policy.run_git("init -q --object-format=sha256");
    write_file(&policy.root.join("bmad-brief.toml"), "workflow.on_complete = 'Go.'");
    commit_all(&policy);
    policy.run_git("tag v1");
    policy.run_git("tag v2");
    let (sandbox, url) = (Sandbox::with_overrides(&[]).with_git(), format_file_url(&policy));
    sandbox.run_ok(&format!("pack add {url} --team --ref v1"));
    sandbox.run_ok("status").assert_stdout_contains("newer: v2");
    Pty::spawn_wizard(&sandbox, &["pack", "update", "--ref", "v2"], &[])
        .assert_shows("policy.toml");
}

#[test]
fn fetch_supports_sha1_source_with_sha256_default() {
    let (policy, sandbox) = (create_tagged_pack(&["v1"]), Sandbox::with_overrides(&[]).with_git());
    let arguments = ["pack", "add", &format_file_url(&policy), "--team"];
    CommandOutput::capture(
        sandbox.create_command(BINARY).args(arguments).env("GIT_DEFAULT_HASH", "sha256"),
    )
    .assert_exit_code(0);
}

#[test]
fn fetch_reports_reason_with_translated_git() {
    let (policy, sandbox) = (create_tagged_pack(&["v1"]), Sandbox::with_overrides(&[]).with_git());
    let prelude =
        r#"case "$LANGUAGE $*" in C\ *) ;; *fetch*) echo 'Schwerwiegend: x' >&2; exit 128; esac"#;
    let command_line = format!("pack add {} --team --ref v9", format_file_url(&policy));
    run_with_git_prelude(&sandbox, &command_line, prelude)
        .assert_stderr_contains("couldn't find remote ref v9");
}

#[test]
fn fetch_without_terminal_uses_only_git_askpass() {
    let (policy, sandbox) = (create_tagged_pack(&["v1"]), Sandbox::with_overrides(&[]).with_git());
    let askpass = sandbox.home.join("askpass");
    write_script(&askpass, "echo answer");
    // `git credential fill` obtains a password as a fetch would, without a connection.
    let path = super::install_stub(
        &sandbox,
        "git",
        r#"PATH=${PATH#*:}
case "$*" in *" fetch "*) echo url=https://policy.invalid | git credential fill > ~/credential; esac
exec git "$@""#,
    );
    for (variable, expected) in [("GIT_ASKPASS", true), ("SSH_ASKPASS", false)] {
        let mut command = sandbox.create_command(BINARY);
        command.args(["pack", "add", &format_file_url(&policy), "--team", "--dry-run"]);
        CommandOutput::capture(command.env("PATH", &path).env(variable, &askpass))
            .assert_exit_code(0);
        let credential = fs::read_to_string(sandbox.home.join("credential")).unwrap();
        assert_eq!(credential.contains("password=answer"), expected, "{variable}");
    }
}

#[test]
fn diff_base_reads_override_submodule() {
    let (policy, sandbox) =
        (create_tagged_pack(&["v1", "v2"]), Sandbox::with_overrides(&[]).with_git());
    fs::remove_dir_all(sandbox.override_path("")).unwrap();
    commit_all(&sandbox);
    let url = format_file_url(&policy);
    sandbox.run_git(&format!("-c protocol.file.allow=always submodule -q add {url} _bmad/custom"));
    sandbox.run_git("-C _bmad/custom checkout -q v1");
    commit_all(&sandbox);
    sandbox.run_rejected("diff --base HEAD^ --exit-code").assert_stdout_contains("+ v1");
    sandbox.run_ok("diff --base HEAD --exit-code");
    sandbox.run_git("-C _bmad/custom checkout -q v2");
    commit_all(&sandbox);
    sandbox
        .run_rejected("diff --base HEAD^ --exit-code")
        .assert_stdout_contains("Change “v1” to “v2”");
    clone_repository(&sandbox, "")
        .run_rejected("diff --base HEAD^")
        .assert_stderr_contains("git submodule update --init");
}

#[test]
fn staged_check_reads_file_outside_sparse_checkout() {
    let fact = "workflow.persistent_facts = ['file:{project-root}/docs/new.md']";
    let sandbox = Sandbox::with_overrides(&[("bmad-brief.toml", fact)]).with_git();
    write_file(&sandbox.root.join("docs/new.md"), "New");
    commit_all(&sandbox);
    for index_option in ["--no-sparse-index", "--sparse-index"] {
        sandbox.run_git(&format!("sparse-checkout set --cone {index_option} _bmad .claude"));
        assert!(!sandbox.root.join("docs/new.md").exists());
        sandbox.run_ok("check --staged");
    }
}

/// The directory is renamed to simulate a file system on which both names are the same file.
#[cfg(target_os = "linux")]
#[test]
fn tracked_user_file_is_reported_under_other_spelling() {
    for (setting, index_name, disk_name) in
        [("core.ignoreCase", "api", "API"), ("core.precomposeUnicode", "caf\u{e9}", "cafe\u{301}")]
    {
        let sandbox = Sandbox::empty("monorepo").with_git();
        sandbox.run_ok(&format!("demo {index_name}"));
        sandbox.run_git(&format!("add -f {index_name}/_bmad/custom/{USER}"));
        fs::rename(sandbox.root.join(index_name), sandbox.root.join(disk_name)).unwrap();
        let command_line = format!("-p {disk_name} check");
        sandbox.run_ok(&command_line);
        sandbox.run_git(&format!("config {setting} true"));
        sandbox.run(&command_line).assert_stdout_contains("git tracks this user file");
    }
}
