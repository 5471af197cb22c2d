//! `import` of one layer, and of the files that it references.

use serde_json::json;

use crate::{
    PLANNER, TEAM, USER,
    support::{Sandbox, write_file},
};

#[test]
fn import_merges_one_layer_without_duplicating_or_overwriting() {
    let sandbox = Sandbox::with_overrides(&[(
        TEAM,
        "[agent]\nicon = \"🦉\"\nprinciples = [\"Every plan names its owner.\"]\n",
    )]);
    sandbox.run_ok("demo ../source");
    // The output names both icons.
    insta::assert_snapshot!(sandbox.run("import ../source --team").assert_exit_code(1), @r#"
    bmad-agent-planner · Team
    menu.RK
    + code: RK  [team]
    + description: List the risks  [team]
    + prompt: List the five largest risks, each with an owner.  [team]

    bmad-brief · Team
    persistent_facts
    + Harbor sells ferry tickets to island commuters.  [team]
    + file:{project-root}/docs/decisions/*.md  [team]

    changed _bmad/custom/bmad-agent-planner.toml  [team, no git repository]
    created _bmad/custom/bmad-brief.toml  [team, no git repository]
    Applies to bmad-agent-planner, in the menu.
    Applies to bmad-brief, on activation.
    Cost: about +17 to +59 tokens per run of each of 2 skills.
    ------- stderr -------
    skipped: $TMP/source/_bmad/custom/bmad-agent-planner.toml:4: `agent.icon` is "🦉" in this project (_bmad/custom/bmad-agent-planner.toml), but "⛵" in the source
    [exit code: 1]
    "#);
    let agent = sandbox.resolve_value(PLANNER, "/agent");
    assert_eq!(
        [&agent["icon"], &agent["principles"][3], &agent["menu"][2]["code"]],
        [&json!("🦉"), &json!(null), &json!("RK")]
    );
    assert!(
        sandbox
            .read_override(TEAM)
            .contains("# The insurer asks for this each quarter.\n[[agent.menu]]")
    );
    assert!(!sandbox.override_path(USER).exists());
    assert_eq!(
        sandbox.read_override("bmad-brief.toml"),
        Sandbox::demo().read_override("bmad-brief.toml")
    );

    sandbox.run_ok("import ../source --team --force");
    assert_eq!(sandbox.resolve_value(PLANNER, "/agent/icon"), "⛵");
    let before = sandbox.read_override_files();
    insta::assert_snapshot!(sandbox.run_ok("import ../source --team"), @"
    ------- stderr -------
    note: nothing to change; no files were written
    ");
    assert_eq!(sandbox.read_override_files(), before);
}

#[test]
fn import_copies_referenced_files_into_same_layer() {
    let sandbox = Sandbox::with_overrides(&[("terms/b.md", "Ours")]);
    let facts = "workflow.persistent_facts = ['file:{project-root}/_bmad/custom/terms/*.md', 'Read {project-root}/_bmad/custom/my notes.md first.', 'file:{project-root}/_bmad/custom/*.toml', 'file:{project-root}/_bmad/custom/../docs/decisions/fares.md']";
    for (name, text) in [
        ("bmad-brief.user.toml", facts),
        (TEAM, "agent.icon = 'x'"),
        ("terms/a.md", "A"),
        ("terms/b.md", "B"),
        ("my notes.md", "N"),
        ("other.md", "O"),
    ] {
        write_file(&sandbox.root.join("pack").join(name), text);
    }
    // The output reports the conflict on terms/b.md.
    insta::assert_snapshot!(sandbox.run("import pack --user").assert_exit_code(1), @"
    bmad-brief · User
    persistent_facts
    + file:{project-root}/_bmad/custom/terms/*.md  [user]
    + Read {project-root}/_bmad/custom/my notes.md first.  [user]
    + file:{project-root}/_bmad/custom/*.toml  [user]
    + file:{project-root}/_bmad/custom/../docs/decisions/fares.md  [user]

    changed _bmad/custom/.gitignore  [excludes user files from git]
    created _bmad/custom/bmad-brief.user.toml  [not shared]
    created _bmad/custom/my notes.md  [not shared]
    created _bmad/custom/terms/a.md  [not shared]
    Applies to bmad-brief, on activation.
    Cost: about +102 tokens per run of bmad-brief.
    ------- stderr -------
    warning: the file {project-root}/_bmad/custom/../docs/decisions/fares.md does not exist. Create the file, or correct the path. A path in the project starts with {project-root}/
    skipped: pack/bmad-brief.user.toml:1: _bmad/custom/terms/b.md differs between the source and this project, and was not replaced
    [exit code: 1]
    ");
    assert_eq!(
        sandbox.read_override_files().into_keys().collect::<Vec<_>>(),
        [".gitignore", "bmad-brief.user.toml", "my notes.md", "terms/a.md", "terms/b.md"]
    );
    assert_eq!(sandbox.read_override(".gitignore"), "*.user.toml\n/my\\ notes.md\n/terms/a.md\n");
    assert_eq!(sandbox.read_override("terms/b.md"), "Ours");
}

fn format_file_fact(name: &str) -> String {
    format!("workflow.persistent_facts = ['file:{{project-root}}/_bmad/custom/{name}']\n")
}

fn write_import_source(sandbox: &Sandbox, files: &[(&str, &str)]) {
    for (name, text) in files {
        write_file(&sandbox.root.join("pack").join(name), text);
    }
}

#[test]
fn import_prefers_current_file_over_file_of_renamed_skill() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_import_source(
        &sandbox,
        &[
            ("bmad-build.toml", "workflow.on_complete = 'Current'"),
            ("bmad-create-story.toml", "workflow.on_complete = 'Stale'"),
        ],
    );
    insta::assert_snapshot!(sandbox.run("import pack --team --force").assert_exit_code(1), @r#"
    bmad-build · Team
    on_complete
    - ""  [default]
    + Current  [team]

    created _bmad/custom/bmad-build.toml  [team, no git repository]
    Applies to bmad-build, on completion.
    Cost: about +2 tokens per run of bmad-build.
    ------- stderr -------
    skipped: pack/bmad-create-story.toml:1: `workflow.on_complete` is "Current" in this project (_bmad/custom/bmad-build.toml), but "Stale" in the source
    [exit code: 1]
    "#);
    assert_eq!(sandbox.resolve_value("bmad-build", "/workflow/on_complete"), "Current");
}

#[test]
fn forced_team_import_skips_git_ignored_file() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_import_source(
        &sandbox,
        &[
            ("bmad-brief.toml", &format_file_fact("secret.md")),
            ("secret.md", "Mine"),
            (".gitignore", "/secret.md\n"),
        ],
    );
    insta::assert_snapshot!(sandbox.run("import pack --team --force").assert_exit_code(1), @"
    bmad-brief · Team
    persistent_facts
    + file:{project-root}/_bmad/custom/secret.md  [team]

    created _bmad/custom/bmad-brief.toml  [team, no git repository]
    Applies to bmad-brief, on activation.
    Cost: about +10 tokens per run of bmad-brief.
    ------- stderr -------
    warning: the file {project-root}/_bmad/custom/secret.md does not exist. Create the file, or correct the path. A path in the project starts with {project-root}/
    skipped: pack/bmad-brief.toml:1: _bmad/custom/secret.md is a user file in the source project, so it was not copied to the team layer
    [exit code: 1]
    ");
    assert!(!sandbox.override_path("secret.md").exists());
}

#[test]
fn forced_user_import_preserves_shared_file() {
    let sandbox = Sandbox::with_overrides(&[("ours.md", "Team")]);
    write_import_source(
        &sandbox,
        &[("bmad-brief.user.toml", &format_file_fact("ours.md")), ("ours.md", "Mine")],
    );
    insta::assert_snapshot!(sandbox.run("import pack --user --force").assert_exit_code(1), @"
    bmad-brief · User
    persistent_facts
    + file:{project-root}/_bmad/custom/ours.md  [user]

    created _bmad/custom/bmad-brief.user.toml  [not shared]
    Applies to bmad-brief, on activation.
    Cost: about +11 tokens per run of bmad-brief.
    ------- stderr -------
    skipped: pack/bmad-brief.user.toml:1: _bmad/custom/ours.md differs between the source and this project, and was not replaced
    [exit code: 1]
    ");
    assert_eq!(sandbox.read_override("ours.md"), "Team");
}
