//! Discovery of the project and its skills, and resolution of target names and keys.

use std::path::Path;

use serde_json::json;

use crate::support::{BINARY, CommandOutput, Sandbox, write_file};

fn write_defaults(skill_directory: &Path, text: &str) {
    write_file(&skill_directory.join("customize.toml"), text);
}

/// Returns a project with three copies of the skill `twice`, and two skills with one copy.
fn create_project_with_several_roots() -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]);
    for (base_directory, path) in [
        (&sandbox.root, ".agents/skills/twice"),
        (&sandbox.root, ".cursor/skills/twice"),
        (&sandbox.home, ".claude/skills/twice"),
        (&sandbox.home, ".gemini/antigravity/skills/deep"),
        (&sandbox.root, "plugin/extra"),
    ] {
        write_defaults(&base_directory.join(path), &format!("[workflow]\nfrom = '{path}'"));
    }
    sandbox
}

#[test]
fn project_root_is_found_from_subdirectory() {
    let sandbox = Sandbox::demo();
    let directory = sandbox.root.join("docs/decisions");
    CommandOutput::capture(sandbox.create_command(BINARY).arg("list").current_dir(directory))
        .assert_exit_code(0)
        .assert_stdout_contains("bmad-brief");
}

#[test]
fn project_root_option_selects_project() {
    let sandbox = Sandbox::demo();
    let args = ["list", "-p", "../harbor"];
    CommandOutput::capture(sandbox.create_command(BINARY).args(args).current_dir(&sandbox.home))
        .assert_exit_code(0)
        .assert_stdout_contains("bmad-brief");
}

#[test]
fn missing_project_suggests_installer_and_demo() {
    Sandbox::empty("empty")
        .run_rejected("list")
        .assert_stderr_contains("npx bmad-method install")
        .assert_stderr_contains("skilltailor demo");
}

#[test]
fn copies_of_skill_are_one_target_with_defaults_of_first() {
    let sandbox = create_project_with_several_roots();
    let output = sandbox.run_ok("list").assert_stdout_contains("deep").assert_no_leak("extra");
    assert_eq!(output.stdout.matches("twice").count(), 1);
    let report = sandbox.run_ok("show twice --json").parse_json();
    assert_eq!(report["fields"][0]["value"], ".agents/skills/twice");
}

#[test]
fn extra_root_extends_default_roots() {
    create_project_with_several_roots()
        .run_ok("list --extra-root plugin")
        .assert_stdout_contains("extra")
        .assert_stdout_contains("twice");
}

#[test]
fn extra_root_accumulates_before_and_after_subcommand() {
    let sandbox = Sandbox::demo();
    write_defaults(&sandbox.root.join("a/first"), "workflow.x = 1");
    write_defaults(&sandbox.root.join("b/second"), "workflow.x = 1");
    sandbox
        .run_ok("--extra-root a list --extra-root b")
        .assert_stdout_contains("first")
        .assert_stdout_contains("second");
}

#[test]
fn skills_root_replaces_default_roots() {
    create_project_with_several_roots()
        .run_ok("list --skills-root plugin")
        .assert_stdout_contains("extra")
        .assert_no_leak("twice");
}

#[test]
fn claude_config_dir_replaces_home_directory() {
    let sandbox = Sandbox::with_overrides(&[]);
    let directory = sandbox.home.join("profiles/work");
    let defaults = "workflow.on_complete = ''";
    write_file(&sandbox.home.join(".claude/skills/default-skill/customize.toml"), defaults);
    write_file(&directory.join("skills/work-skill/customize.toml"), defaults);
    write_file(&directory.join("cache/skills/plugin-skill/customize.toml"), defaults);
    let plugins = json!({"plugins": {"a@b": {"installPath": directory.join("cache")}}});
    write_file(&directory.join("plugins/installed_plugins.json"), plugins.to_string());
    let run = |arguments: &[&str]| {
        CommandOutput::capture(
            sandbox.create_command(BINARY).env("CLAUDE_CONFIG_DIR", &directory).args(arguments),
        )
    };
    run(&["show", "work-skill"]).assert_exit_code(0);
    run(&["show", "default-skill"]).assert_exit_code(1);
    run(&["show", "plugin-skill"]).assert_exit_code(0);
    write_file(&directory.join("settings.json"), r#"{"enabledPlugins": {"a@b": false}}"#);
    run(&["show", "plugin-skill"]).assert_exit_code(1);
}

#[test]
fn plugin_skills_are_found_only_if_enabled_for_project() {
    let sandbox = Sandbox::with_overrides(&[]);
    let plugin = sandbox.home.join("cache/bmad/6.12.0");
    write_file(
        &plugin.join("src/crew/1-plan/bmad-tides/customize.toml"),
        "workflow.on_complete = ''",
    );
    write_file(&plugin.join("src/crew/1-plan/bmad-tides/SKILL.md"), "Tides.");
    let write_plugin_index = |installs| {
        write_file(
            &sandbox.home.join(".claude/plugins/installed_plugins.json"),
            json!({"plugins": {"bmad@market": installs}}).to_string(),
        )
    };
    write_plugin_index(
        json!([{"scope": "project", "projectPath": "/elsewhere", "installPath": plugin}]),
    );
    sandbox.run_ok("list").assert_no_leak("tides");
    for installs in
        [json!({"installPath": plugin}), json!([{"scope": "user", "installPath": plugin}])]
    {
        write_plugin_index(installs);
        sandbox.run_ok("list").assert_stdout_contains("tides");
    }
    write_file(
        &sandbox.root.join(".claude/settings.json"),
        r#"{"enabledPlugins": {"bmad@market": false}}"#,
    );
    sandbox.run_ok("list").assert_no_leak("tides");
}

#[test]
fn ancestor_skills_are_found_only_within_repository() {
    let sandbox = Sandbox::with_overrides(&[]);
    let parent = sandbox.root.parent().unwrap();
    write_file(&parent.join(".agents/skills/tides/customize.toml"), "workflow.on_complete = ''");
    sandbox.run_ok("list").assert_no_leak("tides");
    write_file(&parent.join(".git/HEAD"), "ref: refs/heads/main\n");
    sandbox.run_ok("list").assert_stdout_contains("tides");
}

#[test]
fn invalid_defaults_block_only_their_skill() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_defaults(&sandbox.skill_directory("bmad-broken"), "[workflow");
    for line in
        ["add all --team persistent_facts Rule.", "add all-workflows --team persistent_facts More."]
    {
        sandbox.run_ok(line).assert_stderr_contains("bmad-broken");
    }
    sandbox
        .run_rejected("set broken --team on_complete x")
        .assert_stderr_contains("customize.toml:1");
}

#[test]
fn all_agents_reports_skill_with_invalid_defaults() {
    for defaults in ["[agent]\nprinciples = [", "x = ["] {
        let sandbox = Sandbox::with_overrides(&[]);
        write_file(&sandbox.skill_directory("navigator/customize.toml"), defaults);
        sandbox.run("add all-agents --team principles Thrift.").assert_stderr_contains("navigator");
    }
}

#[test]
fn ambiguous_short_name_is_rejected_unless_exact_match_exists() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_defaults(&sandbox.skill_directory("bmad-planner"), "[workflow]\nx = 1");
    insta::assert_snapshot!(sandbox.run_rejected("show planner"), @"
    ------- stderr -------
    error: `planner` is ambiguous: it matches bmad-agent-planner and bmad-planner
    hint: Use the full name.
    [exit code: 1]
    ");
    write_defaults(&sandbox.skill_directory("planner"), "[workflow]\nexact = 1");
    sandbox.run_ok("show planner").assert_stdout_contains("workflow.exact");
    sandbox.run_ok("show NOOR name");
}

#[test]
fn key_in_both_root_tables_requires_full_path() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_defaults(
        &sandbox.skill_directory("both"),
        "agent = { note = 'a' }\nworkflow.note = 'w'\n",
    );
    insta::assert_snapshot!(sandbox.run_rejected("set both --team note x"), @"
    ------- stderr -------
    error: `note` is ambiguous: it could be `agent.note` or `workflow.note`
    [exit code: 1]
    ");
    sandbox.run_ok("set both --team workflow.note x");
}

#[test]
fn short_key_prefers_direct_field_of_root_table() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_file(
        &sandbox.skill_directory("mine").join("customize.toml"),
        "[workflow]\nf = 1\nd.f = 2\nmixed = [1, 'a']\n",
    );
    sandbox.run_ok("set mine --team f 3");
    sandbox.run_ok("add mine --team mixed b");
    assert_eq!(
        sandbox.resolve_value("mine", "/workflow").to_string(),
        r#"{"f":3,"d":{"f":2},"mixed":[1,"a","b"]}"#
    );
}

#[cfg(unix)]
#[test]
fn symlinked_skill_uses_real_name_and_broken_symlinks_are_skipped() {
    use std::os::unix::fs::symlink;
    let sandbox = Sandbox::with_overrides(&[]);
    write_file(&sandbox.root.join("vendor/real-name/customize.toml"), "[workflow]\nnote = ''");
    symlink("../../vendor/real-name", sandbox.skill_directory("alias")).unwrap();
    symlink("nowhere", sandbox.skill_directory("dangling")).unwrap();
    symlink("loop", sandbox.skill_directory("loop")).unwrap();
    sandbox.run_ok("set real-name --team note x");
    assert_eq!(sandbox.resolve_value("alias", "/workflow/note"), "x");
}

#[test]
fn project_path_supports_special_characters() {
    let sandbox = Sandbox::empty("Mes projets [été] #1");
    sandbox.run_ok("demo .");
    sandbox.run_ok("set planner --user icon 🦉");
    sandbox
        .run_ok("preview brief")
        .assert_stdout_contains("docs/decisions/fares.md")
        .assert_stdout_contains("docs/decisions/offline.md");
    assert_eq!(sandbox.run_ok("check --format json").parse_json()["findings"], json!([]));
    sandbox.run_ok("undo");
}

#[test]
fn agent_table_is_detected_in_every_toml_syntax() {
    let sandbox = Sandbox::with_overrides(&[]);
    for (text, is_agent) in [
        ("\u{feff}[agent]\nrole = ''", true),
        ("\t[ 'agent' ]\r\nrole = ''", true),
        ("x = 1\n \"agent\".role = ''", true),
        ("[\"\\u0061gent\"]\nrole = ''", true),
        ("agent = { role = '' }", true),
        ("[[agent.menu]]\ncode = 'A'", true),
        ("# [agent]\n[workflow]\nagent = ''", false),
    ] {
        write_defaults(&sandbox.skill_directory("other"), text);
        let project = sandbox.open_project();
        assert_eq!(
            project.install.get_skill("other").unwrap().has_table("agent"),
            is_agent,
            "{text}"
        );
    }
}
