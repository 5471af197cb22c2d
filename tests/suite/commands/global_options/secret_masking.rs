//! Every command except `resolve` masks secrets in its output.

use crate::{PLANNER, TEAM, support::Sandbox};

/// The part of the token that must be masked. Eight of its characters in the output count as a
/// leak.
const TOKEN_BODY: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";

fn create_project_with_token() -> Sandbox {
    let text = format!(
        "agent.persistent_facts = ['To publish the release notes, sign in with ghp_{TOKEN_BODY}.']"
    );
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    sandbox.run_git("add -A");
    sandbox.run_git("commit -qm initial");
    sandbox.write_override(TEAM, text);
    sandbox
}

#[test]
fn every_report_masks_secrets() {
    let sandbox = create_project_with_token();
    for command in [
        "find",
        "find --json",
        "show planner",
        "show planner --json",
        "preview planner",
        "preview planner --json",
        "diff",
        "diff --format json",
        "diff --format markdown",
        "diff --base HEAD",
        "diff --base HEAD --format json",
        "check",
        "reset planner --team --dry-run",
        "move planner persistent_facts --to user --json",
        "history",
        "history --json",
    ] {
        let output = sandbox.run(command).assert_no_leak(&TOKEN_BODY[..8]);
        output.assert_stdout_contains("ghp_****");
    }
}

#[test]
fn resolve_prints_secrets_like_bmad() {
    let sandbox = create_project_with_token();
    assert!(
        sandbox
            .resolve_value(PLANNER, "/agent/persistent_facts/0")
            .to_string()
            .contains(TOKEN_BODY)
    );
}
