//! The script of the GitHub action, with a stub instead of skilltailor.

use std::fs;

use super::{commit_all, install_stub};
use crate::support::{CommandOutput, Sandbox, write_file};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.github/actions/check/run.sh");
/// Prints the arguments of each call in brackets, and the file `report.md` for `diff`.
const STUB: &str = r#"printf '[%s]' "$@" >&2; echo >&2
if [ "$2" = diff ] && [ -f report.md ]; then cat report.md; fi"#;

fn run_action(sandbox: &Sandbox, variables: &[(&str, &str)]) -> CommandOutput {
    let mut command = sandbox.create_command("bash");
    command.arg(SCRIPT).env("PATH", install_stub(sandbox, "skilltailor", STUB));
    command.env("GITHUB_STEP_SUMMARY", sandbox.root.join("summary.md"));
    CommandOutput::capture(command.envs([("PROJECT", "."), ("BASE", "")]).envs(variables.to_vec()))
}

#[test]
fn action_passes_required_packs_as_data() {
    let require = "../a v1\r\n\n  ../b\n$(false);*\t--fix\n";
    run_action(&Sandbox::empty("work"), &[("REQUIRE", require)])
        .assert_exit_code(0)
        .assert_stderr_contains("[check][--format][github][--require=../a][--ref=v1][--require=../b][--require=$(false);*][--ref=--fix]\n");
}

#[test]
fn action_rejects_require_line_with_three_fields() {
    run_action(&Sandbox::empty("work"), &[("REQUIRE", "../a\n../b --ref v1")])
        .assert_exit_code(2)
        .assert_stdout_contains("Line 2 of the input `require`");
}

#[test]
fn action_ignores_outdated_pull_request_base() {
    let sandbox = Sandbox::empty("work").with_git();
    let commit_file = |name: &str| {
        write_file(&sandbox.root.join(name), name);
        commit_all(&sandbox);
        sandbox.run_git("rev-parse HEAD").stdout.trim().to_owned()
    };
    let old_base = commit_file("first");
    let head = commit_file("pull-request");
    sandbox.run_git(&format!("checkout -q {old_base}"));
    let new_base = commit_file("other-author");
    sandbox.run_git(&format!("merge -q --no-edit {head}"));
    let assert_base = |input: &str, expected: &str| {
        let variables = [
            ("BASE", input),
            ("PULL_REQUEST_BASE", &old_base),
            ("PULL_REQUEST_HEAD", &head),
            ("GITHUB_BASE_REF", "trunk"),
        ];
        run_action(&sandbox, &variables).assert_stderr_contains(&format!("[--base={expected}]"));
    };
    assert_base(&old_base, &new_base);
    assert_base("v1", "v1");
    sandbox.run_git(&format!("checkout -q {head}"));
    assert_base(&old_base, &old_base);
    sandbox.run_git(&format!("update-ref refs/remotes/origin/trunk {new_base}"));
    assert_base(&old_base, &new_base);
}

#[test]
fn action_truncates_large_summary() {
    let sandbox = Sandbox::empty("work");
    write_file(&sandbox.root.join("report.md"), "+ “Fare”\n".repeat(200_000));
    run_action(&sandbox, &[("BASE", "main")]).assert_exit_code(0);
    let summary = fs::read_to_string(sandbox.root.join("summary.md")).unwrap();
    assert!((900_000..1 << 20).contains(&summary.len()));
    assert!(summary.starts_with("**This summary is truncated.") && summary.ends_with("“Fare”\n"));
}
