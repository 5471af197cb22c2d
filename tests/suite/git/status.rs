//! `status` with fetched packs.

use serde_json::json;

use super::{create_tagged_pack, format_file_url, record_git_calls, run_with_git_prelude};
use crate::support::Sandbox;

#[test]
fn status_lists_newer_tags_with_one_query_per_source() {
    let policy = create_tagged_pack(&["v1.2", "v1.9", "v1.10", "other-v2"]);
    let sandbox = Sandbox::empty("work").with_git();
    for (project, reference) in [("a", "v1.2"), ("b", "v1.9"), ("c", "HEAD")] {
        sandbox.run_ok(&format!("demo {project}"));
        let url = format_file_url(&policy);
        sandbox.run_ok(&format!("-p {project} pack add {url} --team --ref {reference}"));
    }
    let commit = policy.run_git("rev-parse v1.2^{commit}").stdout;
    let projects = &sandbox.run_ok("status --json").parse_json()["projects"];
    let get_field = |index: usize, key: &str| projects[index]["packs"][0][key].clone();
    assert_eq!(
        ["name", "ref", "commit"].map(|key| get_field(0, key)),
        ["policy", "v1.2", commit.trim()]
    );
    assert_eq!(
        [0, 1, 2].map(|index| get_field(index, "newer_tags")),
        [json!(["v1.9", "v1.10"]), json!(["v1.10"]), json!([])]
    );
    sandbox.run_ok("status").assert_stdout_contains(&format!(
        "policy: up to date (v1.2, commit {}, newer: v1.10",
        &commit[..7]
    ));
    let calls = record_git_calls(&sandbox, "status");
    assert_eq!(calls.iter().filter(|call| call.contains("ls-remote")).count(), 1);
}

#[test]
fn status_passes_if_tags_cannot_be_listed() {
    let (policy, sandbox) = (create_tagged_pack(&["v1"]), Sandbox::with_overrides(&[]).with_git());
    sandbox.run_ok(&format!("pack add {} --team --ref v1", policy.root.display()));
    let prelude = r#"case "$*" in *ls-remote*) echo 'fatal: timeout' >&2; exit 128; esac"#;
    run_with_git_prelude(&sandbox, "status", prelude)
        .assert_exit_code(0)
        .assert_stderr_contains("cannot list the tags of pack `policy`: timeout");
}
