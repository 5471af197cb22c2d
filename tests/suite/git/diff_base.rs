//! `diff --base`: the effect of a branch on the team layer.

use serde_json::json;

use super::{
    clone_repository, commit_all, create_tagged_pack, create_tagged_project, format_file_url,
};
use crate::{
    PLANNER, TEAM,
    support::{Sandbox, examples, write_file},
};

#[test]
fn diff_base_ignores_formatting_and_user_files() {
    let sandbox = create_tagged_project();
    sandbox.write_override(
        "bmad-brief.toml",
        "# Reformatted.\r\nworkflow.activation_steps_prepend = ['One', 'Two']\r\n",
    );
    sandbox.write_override("bmad-brief.user.toml", "workflow.on_complete = 'Private'");
    sandbox.run_git("add -f _bmad/custom");
    insta::assert_snapshot!(sandbox.run_ok("diff --base base --exit-code"), @"No team customization changed.");
}

#[test]
fn diff_base_reports_removed_changed_and_added_customizations() {
    let sandbox = create_tagged_project();
    sandbox.write_override("bmad-brief.user.toml", "workflow.on_complete = 'Private'");
    sandbox.run_git("add -f _bmad/custom");
    sandbox.run_ok("remove all-agents --team persistent_facts 'We host on AWS.'");
    sandbox.run_ok("disable build --team review_layers.style");
    write_file(&sandbox.root.join("docs/decisions/fares.md"), "Nobody signs. ```\n");
    commit_all(&sandbox);
    sandbox.run_ok("replace planner --team pnpm 'pnpm 9'");
    sandbox.write_override("bmad-brief.toml", "workflow.activation_steps_prepend = ['Two', 'One']");
    sandbox.write_override(
        "bmad-roadmap.toml",
        format!("workflow.on_complete = 'Post it with {}'", examples::create_fake_token()),
    );
    let markdown =
        sandbox.run("diff --base base --format markdown --exit-code").assert_exit_code(1);
    let markdown = markdown
        .assert_no_leak("Private")
        .assert_no_leak(&examples::create_fake_token())
        .assert_stdout_contains("````diff")
        .assert_stdout_contains("+ Nobody signs.")
        .stdout;
    let (summary, body) = markdown.split_once('\n').unwrap();
    let headings: Vec<_> = body.lines().filter(|line| line.starts_with("##")).collect();
    insta::assert_snapshot!(format!("{summary}\n{}", headings.join("\n")), @"
    1 customization removed, 2 customizations changed, 2 customizations added and 1 file edited. Tokens on activation: about -16 to +13, in 3 skills.
    ## Removed
    ### `Remove “We host on AWS.” from persistent_facts, for 2 agents`
    ## Changed
    ### `Change “We use pnpm.” to “We use pnpm 9.” in persistent_facts, for bmad-agent-planner`
    ### `Reorder activation_steps_prepend, for bmad-brief`
    ## Added
    ### `Disable “House style” (reviewers.style), for bmad-build`
    ### `Set on_complete to “Post it with ghp_************************************”, for bmad-roadmap`
    ## Files
    ### `docs/decisions/fares.md`
    ");
    let json = sandbox.run_ok("diff planner --base base --format json").parse_json();
    assert_eq!(json["changes"].as_array().unwrap().len(), 2);
    assert_eq!(json["files"][0]["targets"], json!([PLANNER]));
    assert!(json["tokens"][PLANNER].as_i64().unwrap() < 0);
}

/// Returns a project on a branch that resets `bmad-brief`, and has diverged from `trunk`.
fn create_diverged_project() -> Sandbox {
    let sandbox = create_tagged_project();
    sandbox.run_git("checkout -qb trunk");
    sandbox.run_ok("set planner --team icon T");
    commit_all(&sandbox);
    sandbox.run_git("checkout -qb side base");
    sandbox.run_ok("reset brief --team");
    commit_all(&sandbox);
    sandbox
}

#[test]
fn diff_base_compares_with_merge_base() {
    create_diverged_project()
        .run_ok("diff --base trunk")
        .assert_stdout_contains("- Two")
        .assert_no_leak("icon");
}

#[test]
fn diff_base_rejects_unknown_revision() {
    let sandbox = create_tagged_project();
    insta::assert_snapshot!(sandbox.run_rejected("diff --base nowhere"), @"
    ------- stderr -------
    error: the repository has no branch, tag or commit `nowhere`
    [exit code: 1]
    ");
    insta::assert_snapshot!(sandbox.run_rejected("diff --base=--output=x"), @"
    ------- stderr -------
    error: the repository has no branch, tag or commit `--output=x`
    [exit code: 1]
    ");
}

#[test]
fn diff_base_rejects_shallow_clone_without_merge_base() {
    let clone = clone_repository(&create_diverged_project(), "--depth 1 --no-single-branch ");
    insta::assert_snapshot!(clone.run_rejected("diff --base origin/trunk"), @"
    ------- stderr -------
    error: this shallow clone does not contain the merge base with `origin/trunk`; run `git fetch --unshallow`, or set `fetch-depth: 0` in GitHub's checkout action
    [exit code: 1]
    ");
}

#[test]
fn diff_base_rejects_invalid_override() {
    let sandbox = create_tagged_project();
    sandbox.write_override(TEAM, "broken =");
    sandbox.run_rejected("diff --base base").assert_stderr_contains(TEAM);
}

#[test]
fn diff_base_includes_v7_document_template() {
    let sandbox =
        Sandbox::v7_with_overrides(&[("facilitate-templates/prd.md", "# Port\n")]).with_git();
    sandbox.run_git("add .");
    sandbox.run_git("commit -qm first");
    sandbox.write_override("facilitate-templates/prd.md", "# Port and tide\n");
    sandbox
        .run_ok("diff --base HEAD")
        .assert_stdout_contains("facilitate-templates/prd.md")
        .assert_stdout_contains("Port and tide");
}

#[test]
fn diff_base_reports_added_and_changed_pack() {
    let (policy, sandbox) = (create_tagged_pack(&["v1", "v2"]), create_tagged_project());
    let url = format_file_url(&policy);
    sandbox.run_ok(&format!("pack add {url} --team --ref v1"));
    sandbox
        .run_ok("diff --base HEAD")
        .assert_stdout_contains("1 pack added")
        .assert_stdout_contains(&format!("+ {url} at v1 (commit "));
    commit_all(&sandbox);
    sandbox.run_ok("diff --base HEAD --exit-code");

    sandbox.run_ok("pack update --ref v2");
    sandbox
        .run_ok("diff --base HEAD --format markdown")
        .assert_stdout_contains(&format!("### `Pack policy changed`\n\n```diff\n- {url} at v1"));
    let pack = &sandbox.run_ok("diff --base HEAD --format json").parse_json()["packs"][0];
    let commit = policy.run_git("rev-parse HEAD").stdout;
    assert_eq!((&pack["kind"], &pack["before"]["ref"]), (&json!("changed"), &json!("v1")));
    assert_eq!(
        pack["after"],
        json!({"valid": true, "source": url, "ref": "v2", "commit": commit.trim()})
    );
}

#[test]
fn diff_base_reports_invalid_and_deleted_pack_record() {
    let sandbox = create_tagged_project();
    write_file(&sandbox.root.join("../policy/bmad-brief.toml"), "workflow.on_complete = 'Go.'");
    sandbox.run_ok("pack add ../policy --team");
    commit_all(&sandbox);
    sandbox.write_override(".packs/policy.toml", "broken =");
    sandbox
        .run_rejected("diff --base HEAD --exit-code")
        .assert_stdout_contains("Pack policy changed\n- ../policy\n+ (invalid record)");
    std::fs::remove_dir_all(sandbox.override_path(".packs")).unwrap();
    sandbox
        .run_rejected("diff --base HEAD --exit-code")
        .assert_stdout_contains("Pack policy removed\n- ../policy");
}

#[test]
fn diff_base_omits_user_pack() {
    let sandbox = create_tagged_project();
    write_file(&sandbox.root.join("../mine/bmad-brief.toml"), "workflow.on_complete = 'Go.'");
    sandbox.run_ok("pack add ../mine --user");
    sandbox.run_git("add -f _bmad/custom");
    sandbox.run_ok("diff --base HEAD --exit-code");
}
