//! `secret`: a credential in a shared file.

use serde_json::json;

use super::{
    BRIEF, NO_RULES, TEMPLATE, assert_no_problems, format_workflow_fact, get_only_problem,
    list_diagnostic_rules,
};
use crate::{
    USER,
    support::{Sandbox, examples::create_fake_token},
};

/// Returns one secret of each format, paired with its suffix that must not appear in any output.
fn create_secrets() -> [(String, String); 3] {
    let private_key = format!("-----BEGIN PRIVATE KEY-----\n{}\n", "MIIEvQ9z".repeat(8));
    [create_fake_token(), format!("AKIA{}", "Q7ZP".repeat(4)), private_key].map(|secret| {
        let trimmed = secret.trim_end();
        let suffix = trimmed[trimmed.len() - 14..].to_owned();
        (secret, suffix)
    })
}

#[test]
fn secret_is_rejected_in_team_layer_and_accepted_in_user_layer() {
    for (secret, suffix) in create_secrets() {
        let sandbox = Sandbox::with_overrides(&[]);
        let add_secret = |layer| {
            sandbox.run_with_args(&[
                "add",
                "planner",
                layer,
                "principles",
                &format!("Use {secret}"),
            ])
        };
        add_secret("--team").assert_exit_code(1).assert_no_leak(&suffix);
        add_secret("--user").assert_exit_code(0);
        sandbox.run_rejected("move planner principles --to team").assert_no_leak(&suffix);
        assert_no_problems(&sandbox);
        assert!(sandbox.override_path(USER).exists());
    }
}

#[test]
fn secret_in_team_file_is_reported_and_masked() {
    let sandbox = Sandbox::with_overrides(&[]);
    for (secret, suffix) in create_secrets() {
        for text in [
            format_workflow_fact(&format!("Use\n{secret}")),
            format_workflow_fact(&format!("file:x Bearer%20{secret}")),
            format!("workflow.persistent_facts = {}", json!(format!("_{secret}_"))),
            format!("workflow.typo = '{secret}' ?"),
        ] {
            sandbox.write_override(BRIEF, text);
            assert!(sandbox.list_problem_rules().contains(&"secret".to_owned()), "{secret}");
            for line in [
                "check",
                "check --format json",
                "check --format github",
                "check --fix --dry-run",
                "diff --format markdown",
            ] {
                sandbox.run(line).assert_no_leak(&suffix);
            }
        }
    }
}

#[test]
fn example_credentials_are_accepted() {
    for text in [
        "Keys look like AKIAIOSFODNN7EXAMPLE or ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx.",
        "Follow sk-learn-naming-conventions-for-all-of-the-estimators-here.",
        "Never paste a -----BEGIN PRIVATE KEY----- block in a ticket.",
    ] {
        let sandbox = Sandbox::with_overrides(&[(BRIEF, &format_workflow_fact(text))]);
        assert_eq!(list_diagnostic_rules(&sandbox), NO_RULES, "{text}");
    }
}

#[test]
fn secret_in_orphaned_file_is_reported() {
    let sandbox = Sandbox::with_overrides(&[(
        "bmad-quick-dev.toml",
        &format_workflow_fact(&create_fake_token()),
    )]);
    assert_eq!(sandbox.list_problem_rules(), ["orphaned-file", "secret"]);
}

#[test]
fn secret_in_shared_file_is_reported() {
    let token = create_fake_token();
    let sandbox = Sandbox::with_overrides(&[(TEMPLATE, &format!("# T\nUse {token}.\n"))]);
    let problem = get_only_problem(&sandbox, "secret");
    assert_eq!(problem["file"], "_bmad/custom/templates/brief.md");
    assert_eq!(problem["line"], 2);
    insta::assert_snapshot!(sandbox.run_rejected("check _bmad/custom/templates/brief.md").assert_no_leak(&token), @"
    error[secret]: this is a GitHub token, and everyone with access to this file can read it
     --> _bmad/custom/templates/brief.md:2:9
      |
    2 | Use ghp_************************************.
      |         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
      |
      = help: Remove it, and revoke it if it was ever pushed. Refer to an environment variable instead.

    ------- stderr -------
    Found 1 error.
    [exit code: 1]
    ");
}

#[test]
fn secret_in_ignored_or_binary_file_is_not_reported() {
    let token = create_fake_token();
    let sandbox = Sandbox::with_overrides(&[
        (".gitignore", "*.user.toml\nnotes.md\n"),
        ("notes.md", &token),
        ("logo.png", &format!("\0{token}")),
    ]);
    assert_no_problems(&sandbox);
    assert_no_problems(&sandbox.with_git());
}
