//! `find --blame`.

use serde_json::{Value, json};

use super::{clone_repository, commit_all, record_git_calls};
use crate::support::Sandbox;

/// Sets the facts of `bmad-brief` to the TOML array elements `facts`, and commits them as `author`.
fn commit_facts(sandbox: &Sandbox, author: &str, facts: &str) {
    sandbox.write_override("bmad-brief.toml", format!("workflow.persistent_facts = [{facts}]\n"));
    sandbox.run_git("add -A");
    sandbox.run_git(&format!("-c user.name={author} commit -qm change"));
}

fn list_authors(sandbox: &Sandbox) -> Value {
    let report = sandbox.run_ok("find --blame --json").parse_json();
    let entries = report["customizations"].as_array().unwrap();
    entries.iter().map(|entry| entry["author"].clone()).collect()
}

#[test]
fn blame_attributes_each_value_on_one_line() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    commit_facts(&sandbox, "Ada", "'One'");
    let commit = sandbox.run_git("rev-parse HEAD").stdout;
    commit_facts(&sandbox, "Ben", "\"One\", 'Two'");
    sandbox.run_ok("add brief --team persistent_facts Three");
    sandbox.run_ok("add brief --user persistent_facts Four");
    assert_eq!(list_authors(&sandbox), json!(["Ada", "Ben", null, null]));
    let entries = &sandbox.run_ok("find --blame --json").parse_json()["customizations"];
    assert_eq!(entries[0]["commit"], commit.trim());
    assert_eq!([2, 3].map(|index| entries[index].get("commit")), [Some(&Value::Null), None]);
    sandbox
        .run_ok("find --blame")
        .assert_stdout_contains(&format!("\n  added by Ada in {}\n", &commit[..7]))
        .assert_stdout_contains("not committed");
}

#[test]
fn blame_follows_rename_and_skips_invalid_version() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    commit_facts(&sandbox, "Ada", "'One'");
    commit_facts(&sandbox, "Ben", "'One");
    commit_facts(&sandbox, "Cy", "'One', 'Two'");
    sandbox.run_git("mv _bmad/custom/bmad-brief.toml _bmad/custom/bmad-roadmap.toml");
    commit_all(&sandbox);
    assert_eq!(list_authors(&sandbox), json!(["Ada", "Cy"]));
}

#[test]
fn blame_attributes_values_across_merge() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    commit_facts(&sandbox, "Ada", "'One'");
    sandbox.run_git("checkout -qb side");
    commit_facts(&sandbox, "Ben", "'One', 'Two'");
    sandbox.run_git("checkout -q -");
    commit_facts(&sandbox, "Cy", "'One', 'Three'");
    sandbox.run_git("merge --no-commit -s ours side");
    commit_facts(&sandbox, "Di", "'One', 'Two', 'Three', 'Four'");
    assert_eq!(list_authors(&sandbox), json!(["Ada", "Ben", "Cy", "Di"]));
}

#[test]
fn blame_attributes_rules_and_reviewers() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    sandbox.run_ok("add build,brief --team rules 'Use TLS.'");
    sandbox.run_ok("disable build --team reviewers.style");
    commit_all(&sandbox);
    assert_eq!(list_authors(&sandbox), json!(["test", "test"]));
}

#[test]
fn blame_omits_author_beyond_shallow_history() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    commit_facts(&sandbox, "Ada", "'One'");
    commit_facts(&sandbox, "Ben", "'One', 'Two'");
    commit_facts(&sandbox, "Cy", "'One', 'Two', 'Three'");
    assert_eq!(list_authors(&clone_repository(&sandbox, "--depth 2 ")), json!([null, null, "Cy"]));
}

#[test]
fn blame_process_count_does_not_depend_on_value_count() {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    commit_facts(&sandbox, "Ada", "'One'");
    let expected_count = record_git_calls(&sandbox, "find --blame").len();
    commit_facts(&sandbox, "Ben", "'One', 'Two', 'Three', 'Four'");
    assert_eq!(record_git_calls(&sandbox, "find --blame").len(), expected_count);
}

#[test]
fn blame_requires_repository() {
    Sandbox::demo().run_rejected("find --blame").assert_stderr_contains("not in a git repository");
}
