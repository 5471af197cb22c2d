//! Previews, scope reports and suggested commands, compared with BMad's own scripts.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    Sandbox,
    lab::{LATEST, RELEASES},
    read_directory_files, write_file,
};

/// Asserts that `rule` is the only problem, and returns the installer command in its help.
fn get_installer_hint(sandbox: &Sandbox, rule: &str) -> String {
    let problems = sandbox.list_problems();
    assert_eq!(sandbox.list_problem_rules(), [rule], "{problems:#?}");
    let help = problems[0]["help"].as_str().unwrap();
    help[help.find("npx ").expect(help)..].split('`').next().unwrap().to_owned()
}

#[test]
fn installer_hints_fix_problem_and_preserve_settings() {
    for release in RELEASES {
        let sandbox = Sandbox::install_bmad(release);
        sandbox.run_ok("add pm --team principles 'Quote euros.'");
        fs::remove_file(sandbox.root.join("_bmad/scripts/resolve_customization.py")).unwrap();
        sandbox.run_installer_commands(release, &get_installer_hint(&sandbox, "broken-install"));
        write_file(
            &sandbox.skill_directory("bmad-agent-pm").join("customize.toml"),
            "agent.principles = []",
        );
        sandbox.run_installer_commands(release, &get_installer_hint(&sandbox, "edited-defaults"));

        assert_eq!(sandbox.list_problems(), [] as [Value; 0], "{release}");
        assert!(sandbox.read_override("../_config/manifest.yaml").contains(release));
        let settings = sandbox.read_override("../bmm/config.yaml");
        assert!(settings.contains("user_name: Sam"), "{release}: {settings}");
    }
}

#[test]
fn check_accepts_every_default_customize_toml() {
    for release in RELEASES {
        let sandbox = Sandbox::install_bmad(release);
        let project = sandbox.open_project();
        let directories = project
            .install
            .customizable_skills()
            .map(|skill| format!(".claude/skills/{}", skill.target));
        let output = sandbox
            .run(&format!("check --format json {}", directories.collect::<Vec<_>>().join(" ")));
        assert_eq!(output.parse_json(), json!({"findings": []}), "{release}");
    }
}

/// Returns the text of each enabled value in the `fields` of `preview --json`.
fn collect_value_texts(fields: &Value) -> Vec<&str> {
    let values =
        fields.as_array().unwrap().iter().flat_map(|field| field["values"].as_array().unwrap());
    values
        .flat_map(|value| match value.get("item") {
            Some(item) if item["is_off"] == true => Vec::new(),
            Some(item) => collect_value_texts(&item["fields"]),
            None => vec![value["text"].as_str().unwrap()],
        })
        .collect()
}

#[test]
fn renderer_output_contains_each_previewed_value() {
    for release in ["6.11.0", LATEST] {
        let sandbox = Sandbox::install_bmad(release);
        let project = sandbox.open_project();
        for skill in project.install.customizable_skills().filter(|skill| skill.is_rendered()) {
            let name = &skill.target;
            sandbox.run_ok(&format!(
                "add {name} --team persistent_facts 'Tell {{user_name}} of {{planning_artifacts}}.'"
            ));
            sandbox.run_ok(&format!(
                "set {name} --user on_complete 'Speak {{communication_language}}.'"
            ));
            let stdout = sandbox.run_renderer(name).assert_exit_code(0).stdout;
            let entry =
                std::path::Path::new(stdout.trim().strip_prefix("read and follow ").unwrap());
            let output: String = read_directory_files(entry.parent().unwrap())
                .into_values()
                .map(|bytes| String::from_utf8(bytes).unwrap())
                .collect();
            // The renderer leaves these two placeholders for the model to expand.
            let output = output
                .replace("{project-root}", &sandbox.root.to_string_lossy())
                .replace("{skill-name}", name);
            let output =
                output.replace(&*entry.parent().unwrap().to_string_lossy(), "{skill-root}");
            let preview = sandbox.run_ok(&format!("preview {name} --json")).parse_json();
            let values: Vec<&str> = preview["sections"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|section| collect_value_texts(&section["fields"]))
                .collect();
            assert!(values.contains(&"Tell {user_name} of {planning_artifacts}."));
            for value in values {
                let value = value
                    .replace(&*skill.directory().to_string_lossy(), "{skill-root}")
                    .replace("{project-root}", &sandbox.root.to_string_lossy());
                assert!(output.contains(value.trim()), "{release} {name}: {value}");
            }
        }
    }
}

#[test]
fn verify_passes_without_side_effects_on_each_release() {
    for release in RELEASES {
        let sandbox = Sandbox::install_bmad(release);
        sandbox.run_ok("verify");
        sandbox.run_ok("add all --team persistent_facts 'Quote 유로 in {project-root}/fares.'");
        sandbox.run_ok("set config --user core.user_name Kit");
        let before = read_directory_files(&sandbox.root.join("_bmad"));
        sandbox
            .run_ok("verify")
            .assert_stdout_contains("bmad-agent-pm")
            .assert_stdout_contains("config");
        assert!(before == read_directory_files(&sandbox.root.join("_bmad")), "{release}");
    }
}

#[test]
fn verify_alone_runs_scripts_and_reports_their_failures() {
    let sandbox = Sandbox::install_bmad(LATEST);
    sandbox.write_override("bmad-build.toml", "workflow.persistent_facts = ['']");
    sandbox
        .run("verify")
        .assert_exit_code(1)
        .assert_stdout_contains("render_skill.py")
        .assert_stdout_contains("HALT");

    sandbox.write_override("bmad-build.toml", "workflow.persistent_facts = ['Run the linter.']");
    let marker_file = sandbox.root.join("ran");
    let script = format!("open({}, 'w').close()\nprint('{{}}')", json!(marker_file));
    sandbox.write_override("../scripts/resolve_customization.py", script);
    for line in
        ["check --ignore modified-file", "preview build", "add pm --team principles Thrift."]
    {
        sandbox.run_ok(line);
    }
    assert!(!marker_file.exists());
    sandbox.run("verify").assert_exit_code(1).assert_stdout_contains("`workflow`");
    assert!(marker_file.exists());
}

#[test]
fn setting_round_trips_through_config_yaml_on_each_release() {
    for release in RELEASES {
        let sandbox = Sandbox::install_bmad(release);
        sandbox.run_git("add -A");
        sandbox.run_ok("set config --team core.document_output_language 'Swiss German' modules.bmm.planning_artifacts {project-root}/plans");
        assert_eq!(sandbox.list_problem_rules(), [""; 0], "{release}");
        let settings = sandbox.read_override("../bmm/config.yaml");
        assert!(settings.contains("document_output_language: Swiss German"), "{settings}");
        assert!(settings.contains("planning_artifacts: \"{project-root}/plans\""), "{settings}");
        sandbox.run_ok(
            "unset config --team core.document_output_language modules.bmm.planning_artifacts",
        );
        assert_eq!(sandbox.run_git("diff").stdout, "", "{release}");
    }
}

#[test]
fn suggested_command_ends_halt_without_installer_user_config() {
    for release in ["6.11.0", LATEST] {
        let sandbox = Sandbox::install_bmad(release);
        fs::remove_file(sandbox.root.join("_bmad/config.user.toml")).unwrap();
        sandbox.run_renderer("bmad-build").assert_exit_code(1);
        sandbox.run_ok("check --team");
        assert_eq!(sandbox.list_problem_rules(), ["broken-install"]);
        let help = sandbox.list_problems()[0]["help"].as_str().unwrap().to_owned();
        sandbox.run_ok(help.split_once("skilltailor ").unwrap().1);
        sandbox.run_renderer("bmad-build").assert_exit_code(0);
        assert_eq!(sandbox.list_problem_rules(), [""; 0], "{release}");
    }
}

#[test]
fn suggested_command_gives_handoff_rule_to_one_shot_route() {
    let sandbox = Sandbox::install_bmad(LATEST);
    let output = sandbox
        .run_ok("add build --team implementation_handoff 'Run the linter.' --json")
        .parse_json();
    let command = output["reach"][0]["misses"][0]["to_reach"].as_str().unwrap();
    let output = sandbox
        .run_ok(&format!("{} --json", command.strip_prefix("skilltailor ").unwrap()))
        .parse_json();
    assert_eq!(output["reach"][0]["misses"], json!([]));
    assert_eq!(
        sandbox.resolve_value("bmad-build", "/workflow/persistent_facts"),
        json!(["Run the linter."])
    );
}

#[test]
fn suggested_command_omits_target_that_cannot_expand_placeholder() {
    let sandbox = Sandbox::install_bmad(LATEST);
    let run_and_list_gaps = |line: &str| {
        let output = sandbox.run_ok(&format!("{line} --json")).parse_json();
        output["reach"][0]["misses"].as_array().unwrap().clone()
    };
    let gaps =
        run_and_list_gaps("set build --team review_layers.ours.instruction 'Read {diff_file}.'");
    assert!(!gaps.is_empty() && gaps.iter().all(|gap| gap["to_reach"].is_null()), "{gaps:#?}");
    let gaps = run_and_list_gaps("add dev --team persistent_facts 'Address {user_name}.'");
    let commands: Vec<_> = gaps.iter().filter_map(|gap| gap["to_reach"].as_str()).collect();
    assert!(!commands.is_empty(), "{gaps:#?}");
    assert!(commands.iter().all(|command| !command.contains("add bmad-build")), "{commands:#?}");
}

#[test]
fn file_missing_from_one_editor_copy_is_broken_install() {
    let sandbox = Sandbox::install_bmad(LATEST);
    sandbox.run_ok("add build --team persistent_facts Thrift.");
    fs::remove_file(sandbox.root.join(".cline/skills/bmad-build/step-02-plan.md")).unwrap();
    assert_eq!(sandbox.list_problem_rules(), ["broken-install"]);
    sandbox.run("verify").assert_exit_code(1);
}

#[test]
fn renderer_output_has_rule_and_reviewer_on_every_route() {
    for release in ["6.11.0", LATEST] {
        let sandbox = Sandbox::install_bmad(release);
        sandbox.run_ok("add all-code --team rules 'Zq rule.'");
        sandbox
            .run_ok("add all-reviews --team reviewers '{ name = \"Zq\", focus = \"Zq focus.\" }'");
        let stdout = sandbox.run_renderer("bmad-build").assert_exit_code(0).stdout;
        let entry = std::path::Path::new(stdout.trim().strip_prefix("read and follow ").unwrap());
        for (file_name, expected) in [
            ("workflow.md", "Zq rule."),
            ("step-03-implement.md", "> Zq rule."),
            ("step-04-review.md", "Zq focus."),
            ("step-oneshot.md", "Zq focus."),
        ] {
            let text = fs::read_to_string(entry.with_file_name(file_name)).unwrap();
            assert!(text.contains(expected), "{release}: {file_name} is missing {expected:?}");
        }
        sandbox.run_ok("preview all-code --team");
    }
}
