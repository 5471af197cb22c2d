//! Legacy YAML agents, and upgrades between real releases.

use crate::support::{
    Sandbox,
    driver::{TuiDriver, labels},
    lab::{LATEST, get_package_directory},
    read_directory_files,
};

const LAST_YAML_RELEASE: &str = "6.0.4";

fn list_legacy_agents(directory: &str) -> Vec<String> {
    let directory = get_package_directory(LAST_YAML_RELEASE).join(directory);
    read_directory_files(&directory)
        .into_keys()
        .filter(|name| name.ends_with(".agent.yaml"))
        .map(|name| directory.join(name).display().to_string())
        .collect()
}

#[test]
fn check_matches_schema_fixtures_of_last_yaml_release() {
    let sandbox = Sandbox::empty("anywhere");
    for (directory, file_count, exit_code) in [
        ("test/fixtures/agent-schema/valid", 21, 0),
        ("test/fixtures/agent-schema/invalid", 31, 1),
        ("src", 10, 0),
    ] {
        let files = list_legacy_agents(directory);
        assert_eq!(files.len(), file_count);
        for file in files {
            let output = sandbox.run_with_args(&["check", &file]).assert_exit_code(exit_code);
            assert_eq!(output.stdout.contains("error[agent-schema]"), exit_code == 1, "{file}");
        }
    }
}

#[test]
fn legacy_agents_migrate_to_valid_overrides() {
    let sandbox = Sandbox::install_bmad(LATEST);
    for file in list_legacy_agents("src") {
        let output = sandbox.run_with_args(&["migrate", "--team", "--json", &file]).parse_json();
        assert!(output.get("error").is_none(), "{output:#}");
        let migrated_files = sandbox.read_override_files();
        sandbox.run_with_args(&["migrate", "--team", &file]);
        assert_eq!(sandbox.read_override_files(), migrated_files, "{file}");
    }
    assert!(
        sandbox
            .resolve_value("bmad-agent-pm", "/agent/identity")
            .as_str()
            .unwrap()
            .contains("veteran")
    );
    assert_eq!(sandbox.list_problem_rules(), [""; 0]);
}

#[test]
fn overrides_of_6_5_resolve_or_are_reported_after_upgrade() {
    let sandbox = Sandbox::install_bmad("6.5.0");
    let project = sandbox.open_project();
    let mut values = Vec::new();
    for skill in project.install.customizable_skills() {
        let (name, scalar) =
            (&skill.target, if skill.has_table("agent") { "role" } else { "on_complete" });
        let [fact, text] = ["fact", scalar].map(|kind| format!("{kind} of {name}."));
        sandbox
            .run_with_args(&["add", name, "--team", "persistent_facts", &fact])
            .assert_exit_code(0);
        sandbox.run_with_args(&["set", name, "--user", scalar, &text]).assert_exit_code(0);
        values.extend([(name, fact), (name, text)]);
    }
    let preview = sandbox
        .run_with_args(&["diff", "--against", Sandbox::install_bmad(LATEST).root.to_str().unwrap()])
        .assert_exit_code(0);
    let preview = preview.assert_stdout_contains("- file:{project-root}/**/project-context.md");

    sandbox.upgrade_to(LATEST);
    let upgraded = sandbox.open_project();
    assert_eq!(upgraded.install.release().version.as_deref(), Some(LATEST));
    let report = sandbox.run("migrate --json").assert_exit_code(1).parse_json();
    let skipped_values = report["left"].as_array().unwrap();
    let mut migrated_count = 0;
    for (skill, value) in values {
        let is_installed = upgraded.install.is_target(skill);
        let destination =
            if is_installed { Some(skill) } else { upgraded.install.find_successor(skill) };
        let resolves = destination.is_some_and(|destination| {
            sandbox.resolve_value(destination, "").to_string().contains(&value)
        });
        let is_reported = skipped_values.iter().any(|skipped| {
            skipped["file"].as_str().unwrap().starts_with(&format!("_bmad/custom/{skill}."))
                && skipped["message"].as_str().unwrap().contains(&value)
        });
        assert_ne!(resolves, is_reported, "{value}\n{skipped_values:#?}");
        assert!(is_installed || preview.stdout.contains(&format!("{skill}.user.toml")), "{skill}");
        migrated_count += usize::from(resolves && !is_installed);
    }
    assert!(migrated_count > 10, "only {migrated_count} values were migrated");
    let migrated_files = sandbox.read_override_files();
    sandbox.run("migrate");
    assert_eq!(sandbox.read_override_files(), migrated_files);
}

#[test]
fn wizard_migrates_project_of_6_5_without_problems() {
    let sandbox = Sandbox::install_bmad("6.5.0");
    sandbox.run_ok("set create-story --team on_complete 'Open a ticket.'");
    sandbox.run_ok("set dev-story --team on_complete 'Run the tests.'");
    sandbox.run_ok("add tech-writer --team persistent_facts 'Write in the present tense.'");
    sandbox.run_ok("set tech-writer --team communication_style Terse");
    sandbox.upgrade_to(LATEST);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("home enter down").send_keys("enter enter");
    driver
        .assert_shows("Open a ticket.")
        .send_keys("enter")
        .assert_shows(labels::REVIEW)
        .send_keys("enter")
        .assert_shows(labels::SAVED);
    sandbox.run_ok("check");
    sandbox.run_renderer("bmad-build").assert_exit_code(0);
    assert_eq!(
        sandbox.resolve_value("bmad-build", "/workflow/on_complete"),
        "Open a ticket.\n\nRun the tests."
    );
    let analyst = sandbox.resolve_value("bmad-agent-analyst", "/agent").to_string();
    assert!(analyst.contains("Write in the present tense.") && analyst.contains("Terse"));
}
