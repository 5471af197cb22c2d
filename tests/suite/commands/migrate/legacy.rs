//! Legacy YAML agents: schema validation and migration.

use insta::assert_snapshot;
use serde_json::json;

use crate::{
    PLANNER, TEAM, USER,
    save::helpers::{run_noop, strip_add_suggestions},
    support::{Sandbox, copy_tree, write_file},
};

const LEGACY_YAML: &str = "../_config/agents/bmm-planner.customize.yaml";
const LEGACY_AGENT: &str = "\
agent:
  metadata: { id: planner.md, name: Noor, title: Navigator, icon: 🧭, hasSidecar: true }
  persona:
    role: Charts the course
    identity: no
    communication_style: Calm
    principles: |
      - Start from a problem that someone has.
      - Mind the tide,
        twice a day.
  menu:
    - trigger: QD or fuzzy match on quick-dev
      description: '[QD] Build it'
      exec: '{project-root}/_bmad/bmm/workflows/flow/quick-dev/workflow.md'
    - multi: Tides or weather
      triggers:
        - { trigger: tide-table, input: Tides, action: Read the tide table. }
        - weather:
            - input: Weather
            - route: '{project-root}/docs/weather.md'
";
const CUSTOMIZATION: &str = "persona: { role: '', principles: [] }\nmemories: [Version 6.10 is ours., 6.10]\ncritical_actions:\n  - Read the log.\n  - Greet {user_name}.\nmenu:\n  - { trigger: budget-review, action: '#budget', description: Budget }\nprompts:\n  - { id: budget, content: Add it up. }\n";

#[test]
fn schema_check_reports_line_of_each_error() {
    let sandbox = Sandbox::empty("anywhere");
    write_file(&sandbox.root.join("good.agent.yaml"), LEGACY_AGENT);
    sandbox.run_ok("check good.agent.yaml");
    let invalid_agent = LEGACY_AGENT
        .replace("hasSidecar: true", "hasSidecar: yes, extra: 1")
        .replace("Calm", "' '")
        .replace("[QD]", "[XX]")
        .replace("tide-table", "quick-dev")
        .replace("- route:", "- data:");
    write_file(&sandbox.root.join("bad.agent.yaml"), invalid_agent);
    let diagnostics = sandbox
        .run("check bad.agent.yaml --format json")
        .assert_exit_code(1)
        .parse_json()["findings"]
        .clone();
    let lines: Vec<_> = diagnostics
        .as_array()
        .unwrap()
        .iter()
        .map(|diagnostic| diagnostic["line"].as_u64().unwrap())
        .collect();
    assert_eq!(lines, [2, 2, 6, 13, 17, 18], "{diagnostics:#}");
}

#[test]
fn migrate_writes_only_fields_that_differ_from_defaults() {
    let sandbox = Sandbox::with_overrides(&[]);
    write_file(&sandbox.root.join("planner.agent.yaml"), LEGACY_AGENT);
    sandbox.run_ok("migrate planner.agent.yaml --team");
    assert_snapshot!(sandbox.read_override(TEAM) + "\n" + &sandbox.read_override("config.toml"), @r#"
    [agent]
    persistent_facts = [
      "file:{project-root}/_bmad/_memory/planner-sidecar/**/*",
    ]
    role = "Charts the course"
    identity = "no"
    communication_style = "Calm"
    principles = [
      "Mind the tide, twice a day.",
    ]

    [[agent.menu]]
    code = "QD"
    description = "Build it"
    skill = "bmad-build"

    [[agent.menu]]
    code = "TT"
    description = "Tides"
    prompt = "Read the tide table."

    [[agent.menu]]
    code = "W"
    description = "Weather"
    prompt = "Read {project-root}/docs/weather.md and follow it."

    [agents.bmad-agent-planner]
    title = "Navigator"
    "#);
    run_noop(&sandbox, "migrate planner.agent.yaml --team");
}

#[test]
fn migrate_writes_customization_to_user_layer() {
    let sandbox = Sandbox::with_overrides(&[(LEGACY_YAML, CUSTOMIZATION)]);
    assert_eq!(sandbox.list_problem_rules(), ["legacy-file"]);
    sandbox.run_ok("migrate");
    run_noop(&sandbox, "migrate");
    sandbox.run_ok("check");
    let agent = sandbox.resolve_value(PLANNER, "/agent");
    assert_eq!(agent["persistent_facts"], json!(["Version 6.10 is ours.", "6.10"]));
    assert_eq!(
        [&agent["activation_steps_prepend"][0], &agent["activation_steps_append"][0]],
        ["Read the log.", "Greet {user_name}."]
    );
    assert_eq!(
        [&agent["menu"][0]["skill"], &agent["menu"][2]],
        [
            &json!("bmad-brief"),
            &json!({"code": "BR2", "description": "Budget", "prompt": "Add it up."})
        ]
    );
    assert_eq!(sandbox.read_override(LEGACY_YAML), CUSTOMIZATION);
}

#[test]
fn migrate_accepts_any_line_ending_bom_and_document_marker() {
    let baseline = Sandbox::with_overrides(&[(LEGACY_YAML, CUSTOMIZATION)]);
    baseline.run_ok("migrate");
    for variant in [
        CUSTOMIZATION.replace('\n', "\r\n"),
        CUSTOMIZATION.replace('\n', "\r"),
        format!("\u{feff}{CUSTOMIZATION}"),
        format!("---\n{}", CUSTOMIZATION.trim_end()),
    ] {
        let sandbox = Sandbox::with_overrides(&[(LEGACY_YAML, &variant)]);
        sandbox.run_ok("migrate");
        assert_eq!(sandbox.read_override(USER), baseline.read_override(USER), "{variant:?}");
    }
}

#[test]
fn migrate_ignores_blank_customization() {
    let sandbox = Sandbox::with_overrides(&[
        (LEGACY_YAML, "agent:\n  metadata:\n    name: ''\nmemories: []\n"),
        ("../_config/agents/core-bmad-master.customize.yaml", "# none\n"),
    ]);
    sandbox.run_ok("check");
    assert_snapshot!(run_noop(&sandbox, "migrate"), @"
    ------- stderr -------
    note: nothing to change; no files were written
    ");
}

#[test]
fn migrate_reports_unsupported_values_and_transfers_others() {
    let sandbox = Sandbox::with_overrides(&[
        (USER, "agent.role = 'Mine'\n"),
        (
            LEGACY_YAML,
            "persona: { role: Theirs }\nmemories:\n  - Kept.\n  - Note: not text\nmenu:\n  - { trigger: a, description: A, workflow: my/flow.yaml }\n  - { trigger: b, description: B, action: Go., web-only: true }\n",
        ),
        ("../_config/agents/core-bmad-master.customize.yaml", "memories: [Lost?]"),
        ("../_config/agents/bmm-builder.customize.yaml", "memories:\n\t- tab\n"),
    ]);
    assert_snapshot!(strip_add_suggestions(&sandbox.run("migrate").assert_exit_code(1)), @r#"
    bmad-agent-planner · User
    persistent_facts
    + Kept.  [user]
    menu.B
    + code: B  [user]
    + description: B  [user]
    + prompt: Go.  [user]

    changed _bmad/custom/bmad-agent-planner.user.toml  [not shared]
    Applies to bmad-agent-planner and the workflows that it starts.
    Not applied to bmad-brief and bmad-roadmap when started directly.
    Cost: about +5 tokens per run of bmad-agent-planner.
    ------- stderr -------
    skipped: _bmad/_config/agents/bmm-builder.customize.yaml:2: invalid YAML: tabs disallowed within this context (block indentation) at line 2, column 2. Fix the YAML syntax at this position.
    skipped: _bmad/_config/agents/bmm-planner.customize.yaml:4: `memories` must be a list of strings; quote an entry that contains a colon
    skipped: _bmad/_config/agents/bmm-planner.customize.yaml:6: cannot migrate the menu item `a`: BMad no longer runs YAML workflows such as my/flow.yaml
    skipped: _bmad/_config/agents/bmm-planner.customize.yaml:7: `web-only` of the menu item `b` has no equivalent field
    skipped: _bmad/_config/agents/bmm-planner.customize.yaml:1: conflict: bmad-agent-planner already sets `agent.role` to "Mine", not "Theirs"
    skipped: _bmad/_config/agents/core-bmad-master.customize.yaml:1: no installed agent replaces core-bmad-master, so this file cannot be migrated
    hint: Create an agent with `skilltailor fork AGENT NEW --name NAME`, and then run `skilltailor migrate _bmad/_config/agents/core-bmad-master.customize.yaml --to NEW`.
    [exit code: 1]
    "#);
    let agent = sandbox.resolve_value(PLANNER, "/agent");
    assert_eq!(
        [&agent["role"], &agent["persistent_facts"][0], &agent["menu"][2]["prompt"]],
        ["Mine", "Kept.", "Go."]
    );
}

#[test]
fn migrate_transfers_lists_but_not_persona_of_merged_agent() {
    let sandbox = Sandbox::with_overrides(&[(
        "../_config/agents/bmm-qa.customize.yaml",
        "persona: { role: Tester }\nmemories: [Test on deck.]",
    )]);
    copy_tree(
        &sandbox.skill_directory("bmad-agent-builder"),
        &sandbox.skill_directory("bmad-agent-dev"),
    );
    assert_snapshot!(strip_add_suggestions(&sandbox.run("migrate").assert_exit_code(1)), @r#"
    bmad-agent-dev · User
    persistent_facts
    + Test on deck.  [user]

    created _bmad/custom/bmad-agent-dev.user.toml  [not shared]
    Applies to bmad-agent-dev and the workflows that it starts, on activation.
    Not applied to bmad-build when started directly.
    Cost: about +3 tokens per run of bmad-agent-dev.
    ------- stderr -------
    skipped: _bmad/_config/agents/bmm-qa.customize.yaml:1: `role` ("Tester") would replace the persona of bmad-agent-dev
    [exit code: 1]
    "#);
    assert_eq!(
        sandbox.read_override("bmad-agent-dev.user.toml"),
        "[agent]\npersistent_facts = [\n  \"Test on deck.\",\n]\n"
    );
}

#[test]
fn migrate_converts_irregular_menu_items_and_reports_unknown_keys() {
    let yaml = "menu:\n  - { trigger: '?', action: Ask. }\n  - { trigger: mine, exec: '{project-root}/_bmad/my/workflows/brief/workflow.md', workflow: other.md, colour: red }\n";
    let sandbox = Sandbox::with_overrides(&[
        (LEGACY_YAML, yaml),
        ("../my/workflows/brief/workflow.md", "Mine"),
    ]);
    assert_snapshot!(sandbox.run("migrate").assert_exit_code(1), @"
    bmad-agent-planner · User
    menu.2
    + code: 2  [user]
    + description: ?  [user]
    + prompt: Ask.  [user]
    menu.M
    + code: M  [user]
    + description: mine  [user]
    + prompt: Read {project-root}/_bmad/my/workflows/brief/workflow.md and follow it.  [user]

    created _bmad/custom/bmad-agent-planner.user.toml  [not shared]
    Applies to bmad-agent-planner, in the menu.
    Cost: about +22 tokens per run of bmad-agent-planner.
    ------- stderr -------
    skipped: _bmad/_config/agents/bmm-planner.customize.yaml:3: `workflow` of the menu item `mine` has no equivalent field
    skipped: _bmad/_config/agents/bmm-planner.customize.yaml:3: `colour` of the menu item `mine` has no equivalent field
    [exit code: 1]
    ");
    let menu = sandbox.resolve_value(PLANNER, "/agent/menu");
    assert_eq!(
        [&menu[2]["prompt"], &menu[3]["prompt"]],
        ["Ask.", "Read {project-root}/_bmad/my/workflows/brief/workflow.md and follow it."]
    );
}

#[test]
fn check_reports_legacy_file_with_conflicting_value() {
    let sandbox = Sandbox::with_overrides(&[
        (LEGACY_YAML, "persona: { role: Old }"),
        (TEAM, "agent.role = 'New'"),
    ]);
    assert_eq!(sandbox.list_problem_rules(), ["legacy-file"]);
}

#[test]
fn migrate_rejects_destination_for_legacy_file() {
    let sandbox = Sandbox::with_overrides(&[(LEGACY_YAML, CUSTOMIZATION)]);
    let output = sandbox.run("migrate _bmad/_config/agents/bmm-planner.customize.yaml --to build");
    output.assert_stderr_contains(
        "hint: Migrate the YAML file separately, to one agent or without a destination.",
    );
}
