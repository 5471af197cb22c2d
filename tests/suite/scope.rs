//! The scope of a value: the skills, agents and subagents that receive it.

use crate::support::{Sandbox, write_file};

#[cfg(unix)]
#[test]
fn suggested_command_closes_scope_gap() {
    let find_command = |output: &crate::support::CommandOutput| {
        let text = format!("{}{}", output.stdout, output.stderr);
        text.lines().find_map(|line| Some(line.split_once("skilltailor ")?.1.to_owned()))
    };
    let mut transcript = String::new();
    for (target, arguments) in [
        ("planner", "--team persistent_facts \"It's $HOME `x`.\""),
        ("build", "--user persistent_facts 'Run the linter.'"),
    ] {
        let sandbox = Sandbox::with_overrides(&[]);
        let preview = format!("preview {target}");
        let output = sandbox.run_ok(&format!("add {target} {arguments}"));
        transcript += &output.to_string();
        assert!(find_command(&sandbox.run_ok(&preview)).is_some(), "{target}");
        sandbox.run_ok(&find_command(&output).unwrap());
        assert_eq!(find_command(&sandbox.run_ok(&preview)), None, "{target}");
    }
    insta::assert_snapshot!(transcript, @r#"
    bmad-agent-planner · Team
    persistent_facts
    + It's $HOME `x`.  [team]

    created _bmad/custom/bmad-agent-planner.toml  [team, no git repository]
    Applies to bmad-agent-planner and the workflows that it starts, on activation.
    Not applied to bmad-brief and bmad-roadmap when started directly.
    To apply there: skilltailor add bmad-brief,bmad-roadmap --team persistent_facts "It's "'$HOME `x`.'
    Cost: about +4 tokens per run of bmad-agent-planner.
    bmad-build · User
    persistent_facts
    + Run the linter.  [user]

    created _bmad/custom/bmad-build.user.toml  [not shared]
    Applies to bmad-build, on activation.
    Not applied to the coding subagent, whose only prompt is `implementation_handoff`.
    To apply there: skilltailor add bmad-build --user rules 'Run the linter.'
    Cost: about +4 tokens per run of bmad-build.
    "#);
}

#[test]
fn setting_scope_includes_all_skills_without_override() {
    insta::assert_snapshot!(Sandbox::with_overrides(&[]).run_ok("show config planning_artifacts"), @"
    modules.bmm.planning_artifacts
      # The directory for new planning documents. Existing documents are not moved.
      {project-root}/out/plans  [installer _bmad/config.toml:7]
    Applies to 5 skills: agent-builder, agent-planner, brief, build, roadmap
    ");
}

#[test]
fn yaml_key_in_example_is_not_setting_reference() {
    let sandbox = Sandbox::with_overrides(&[]);
    let get_report = |line: &str| {
        let text = format!("Load _bmad/bmm/config.yaml.\n{line}\n");
        write_file(&sandbox.skill_directory("local/SKILL.md"), text);
        sandbox.run_ok("show config user_name").stdout
    };
    let expected = get_report("");
    assert_eq!(get_report("  user_name: Kit"), expected);
    assert_ne!(get_report("user_name: '{user_name}'"), expected);
}

#[test]
fn v7_disabling_inactive_lens_prints_note() {
    let sandbox = Sandbox::v7_with_overrides(&[]);
    insta::assert_snapshot!(sandbox.run_ok("disable build --team thorough_lenses.style"), @r#"
    bmad-build · Team
    thorough_lenses.style
    - name: Style  [default]
    - instruction: Hold {diff_file} against the house style.  [default]
    + instruction: ""  [team]

    created _bmad/custom/bmad-build.toml  [team, no git repository]
    Applies to nothing: `thorough_lenses` does not run while `review` is quick.
    Cost: about -12 tokens per run of bmad-build.
    "#);
}

#[cfg(unix)]
#[test]
fn edit_through_symlink_reports_every_changed_skill() {
    let sandbox = Sandbox::with_overrides(&[(crate::TEAM, "agent.persistent_facts = ['Old.']")]);
    crate::support::create_symlink(crate::TEAM, &sandbox.override_path("bmad-agent-builder.toml"));
    for target in ["planner", "builder"] {
        let output = sandbox
            .run_ok(&format!("add {target} --team persistent_facts {target} --json"))
            .parse_json();
        let changes = output["changes"].as_array().unwrap().iter();
        let targets: Vec<_> = changes.map(|change| &change["target"]).collect();
        assert_eq!(
            serde_json::json!(targets),
            serde_json::json!(["bmad-agent-builder", "bmad-agent-planner"])
        );
    }
    sandbox.run_ok("undo");
    assert_eq!(
        sandbox.resolve_value("bmad-agent-builder", "/agent/persistent_facts"),
        serde_json::json!(["Old.", "planner"])
    );
}
