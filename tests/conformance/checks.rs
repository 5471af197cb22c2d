//! `check` has no false positives on real installs, and reports every override that makes BMad fail.

use std::fs;

use fastrand::Rng;
use serde_json::json;

use crate::support::{
    Sandbox, copy_tree,
    lab::{LATEST, RELEASES},
    read_directory_files, write_file,
};

#[test]
fn fresh_install_has_no_findings_and_fix_removes_copied_defaults() {
    for release in RELEASES {
        let sandbox = Sandbox::install_bmad(release);
        assert_eq!(
            sandbox.run_ok("check --format json").parse_json(),
            json!({"findings": []}),
            "{release}"
        );
        let project = sandbox.open_project();
        for skill in project.install.customizable_skills() {
            fs::copy(
                skill.directory().join("customize.toml"),
                sandbox.override_path(&format!("{}.toml", skill.target)),
            )
            .unwrap();
        }
        sandbox.run("check").assert_exit_code(1);
        sandbox.run_ok("check --fix");
        for skill in project.install.customizable_skills() {
            assert_eq!(
                sandbox.resolve_value(&skill.target, ""),
                json!(project.install.get_schema(&skill.target).defaults),
                "{release} {}",
                skill.target
            );
        }
    }
}

/// The rules whose errors claim that a rendered skill fails.
const HALT_RULES: [&str; 3] = ["halts-skill", "ambiguous-config", "broken-install"];

/// The rules whose errors make that claim only in an override of a rendered skill.
const RENDERED_SKILL_HALT_RULES: [&str; 4] =
    ["wrong-type", "incomplete-item", "bad-item-key", "unsupported-value"];

const EDGE_CASE_VALUES: [&str; 13] = [
    "''",
    "' '",
    "\"\\u001C\"",
    "7",
    "true",
    "[]",
    "['']",
    "[1]",
    "['x']",
    "{}",
    "{ a = 1 }",
    "2026-01-01",
    "'x/{project-root}'",
];

/// Returns `valid_value`, or with probability 1/4 one of `EDGE_CASE_VALUES`.
fn choose_value<'a>(rng: &mut Rng, valid_value: &'a str) -> &'a str {
    if rng.usize(..4) == 0 { rng.choice(EDGE_CASE_VALUES).unwrap() } else { valid_value }
}

fn generate_build_override(rng: &mut Rng) -> String {
    let fields = [
        ("persistent_facts", "['x']"),
        ("activation_steps_append", "['x']"),
        ("on_complete", "'x'"),
        ("open_spec", "''"),
        ("implementation_handoff", "'x'"),
        ("oneshot_review_layers", "[]"),
    ];
    let mut text = "[workflow]\n".to_owned();
    for (name, valid_value) in rng.choose_multiple(fields, 2) {
        text += &format!("{name} = {}\n", choose_value(rng, valid_value));
    }
    for _ in 0..rng.usize(..2) {
        text += "[[workflow.review_layers]]\n";
        for (name, valid_value) in [
            ("id", rng.choice(["'blind-hunter'", "'ours'"]).unwrap()),
            ("instruction", "'x'"),
            (rng.choice(["name", "when", "code"]).unwrap(), "'x'"),
        ] {
            if rng.usize(..8) > 0 {
                text += &format!("{name} = {}\n", choose_value(rng, valid_value));
            }
        }
    }
    text
}

fn generate_config_override(rng: &mut Rng) -> String {
    let settings = [
        ("core", "communication_language"),
        ("modules.bmm", "planning_artifacts"),
        ("modules.bmm", "user_skill_level"),
        ("core", "project_name"),
        ("modules", "bmm"),
        ("agents.ours", "name"),
    ];
    let (table, name) = rng.choice(settings).unwrap();
    let table = if rng.usize(..3) == 0 {
        rng.choice(["core", "modules.bmm", "modules.other.deep", "agents.ours", "ours"]).unwrap()
    } else {
        table
    };
    format!("{table}.{name} = {}\n", choose_value(rng, "'x'"))
}

#[test]
fn resolver_or_renderer_failure_is_reported_as_error() {
    let sandbox = Sandbox::install_bmad(LATEST);
    let mut failure_count = 0;
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let target = if seed % 2 == 0 { "bmad-build" } else { "config" };
        let mut generate = || {
            if target == "config" {
                generate_config_override(&mut rng)
            } else {
                generate_build_override(&mut rng)
            }
        };
        let texts = [generate(), if seed % 3 == 0 { generate() } else { String::new() }];
        sandbox.clear_overrides();
        sandbox.write_override(&format!("{target}.toml"), &texts[0]);
        sandbox.write_override(&format!("{target}.user.toml"), &texts[1]);
        let rendered: &[&str] =
            if target == "config" { &["bmad-build", "bmad-build-auto"] } else { &[target] };
        let bmad_fails = rendered.iter().any(|skill| sandbox.run_renderer(skill).exit_code != 0)
            || sandbox.run_resolver(target).exit_code != 0;
        let errors: Vec<_> = sandbox
            .list_problems()
            .into_iter()
            .filter(|finding| finding["severity"] == "error")
            .collect();
        assert!(
            !bmad_fails || !errors.is_empty(),
            "BMad fails, but check reports no error for {texts:#?}"
        );
        // A user override can mask a team value that still makes the skill fail for other users.
        let reports_halt = errors.iter().any(|error| {
            let rule = error["rule"].as_str().unwrap();
            HALT_RULES.contains(&rule)
                || (target != "config" && RENDERED_SKILL_HALT_RULES.contains(&rule))
        });
        assert!(bmad_fails || !reports_halt || !texts[1].is_empty(), "{errors:#?} in {texts:#?}");
        failure_count += usize::from(bmad_fails);
    }
    assert!(
        (80..320).contains(&failure_count),
        "the generator is unbalanced: {failure_count} of 400 cases fail"
    );
}

#[test]
fn setting_scope_is_computed_from_install() {
    for (release, setting, skill_count) in
        [("6.8.0", "user_name", " 34 skills"), (LATEST, "communication_language", " 26 skills")]
    {
        Sandbox::install_bmad(release)
            .run_ok(&format!("show config {setting}"))
            .assert_stdout_contains(skill_count);
    }
}

#[test]
fn copy_of_earlier_release_is_one_note() {
    for release in ["6.10.0", "6.11.0"] {
        let sandbox = Sandbox::install_bmad(LATEST);
        let directory = sandbox.root.join(".windsurf/skills");
        copy_tree(&Sandbox::install_bmad(release).skill_directory(""), &directory);
        let findings = sandbox.run_ok("check --format json").parse_json()["findings"].clone();
        assert_eq!(findings.as_array().unwrap().len(), 1, "{findings:#}");
        assert_eq!(findings[0]["rule"], "modified-file");
        sandbox.run_ok("add build --team persistent_facts Thrift.");
        assert!(
            sandbox.list_problem_rules().iter().all(|rule| rule == "copies-differ"),
            "{release}"
        );
    }
}

#[test]
fn reformatted_directory_is_a_note_and_one_edit_per_skill_is_a_warning() {
    let sandbox = Sandbox::install_bmad(LATEST);
    let append_newline = |suffix: &str| {
        for (path, bytes) in read_directory_files(&sandbox.skill_directory("")) {
            if path.ends_with(suffix) {
                write_file(&sandbox.skill_directory(&path), [&bytes[..], b"\n"].concat());
            }
        }
    };
    append_newline("SKILL.md");
    assert_eq!(sandbox.list_problem_rules(), ["modified-file"]);
    append_newline(".md");
    sandbox.run_ok("check").assert_stdout_contains("note[modified-file]");
}

/// Runs the first installer command that `check` prints, and asserts that the install is complete.
fn run_installer_hint(sandbox: &Sandbox, release: &str) {
    let findings = sandbox.run("check --format json").parse_json()["findings"].clone();
    let mut hints =
        findings.as_array().unwrap().iter().filter_map(|finding| finding["help"].as_str());
    let hint = hints.find_map(|hint| Some(&hint[hint.find("npx ")?..])).unwrap();
    let command = hint.split('`').next().unwrap();
    sandbox.run_installer_commands(
        release,
        &command.replace("bmad-method ", &format!("bmad-method@{release} ")),
    );
    assert_eq!(
        sandbox.run_ok("check --format json").parse_json(),
        json!({"findings": []}),
        "{command}"
    );
}

fn remove_directories(sandbox: &Sandbox, paths: &[&str]) {
    paths.iter().for_each(|path| fs::remove_dir_all(sandbox.root.join(path)).unwrap());
}

/// Returns the sorted settings of each `config.yaml`.
fn read_yaml_settings(sandbox: &Sandbox) -> Vec<String> {
    let mut settings = Vec::new();
    for module in ["core", "bmm"] {
        let text = sandbox.read_override(&format!("../{module}/config.yaml"));
        let lines = text.lines().filter(|line| line.starts_with(char::is_alphabetic));
        settings.extend(lines.map(|line| format!("{module}.{line}")));
    }
    settings.sort();
    settings
}

#[test]
fn installer_hint_works_in_clone_with_only_overrides() {
    let sandbox = Sandbox::empty("clone").with_git();
    sandbox.write_override("bmad-prd.toml", "workflow.persistent_facts = ['Thrift.']");
    run_installer_hint(&sandbox, LATEST);
    assert_eq!(sandbox.resolve_value("bmad-prd", "/workflow/persistent_facts"), json!(["Thrift."]));
}

#[test]
fn installer_hint_works_in_clone_without_skills() {
    let sandbox = Sandbox::install_bmad(LATEST);
    let expected = read_yaml_settings(&sandbox);
    remove_directories(&sandbox, &[".claude", ".agents", ".cline"]);
    run_installer_hint(&sandbox, LATEST);
    assert_eq!(read_yaml_settings(&sandbox), expected);
}

#[test]
fn installer_hint_keeps_install_core_only() {
    let sandbox = Sandbox::empty("core").with_git();
    let options = "--directory . --yes --modules core --tools claude-code";
    sandbox.run_installer_commands(LATEST, &format!("npx bmad-method@{LATEST} install {options}"));
    for paths in [&["_bmad/scripts"][..], &["_bmad/_config", ".claude"]] {
        remove_directories(&sandbox, paths);
        run_installer_hint(&sandbox, LATEST);
        assert!(!sandbox.root.join("_bmad/bmm").exists(), "{paths:?}");
    }
}

#[test]
fn installer_hint_keeps_answers_without_user_config() {
    for release in ["6.10.0", LATEST] {
        let sandbox = Sandbox::install_bmad(release);
        let expected = read_yaml_settings(&sandbox);
        fs::remove_file(sandbox.root.join("_bmad/config.user.toml")).unwrap();
        remove_directories(&sandbox, &["_bmad/scripts"]);
        run_installer_hint(&sandbox, release);
        let actual = read_yaml_settings(&sandbox);
        assert!(expected.iter().all(|line| actual.contains(line)), "{release}: {actual:#?}");
        assert_eq!(sandbox.resolve_value("config", "/core/user_name"), "Sam", "{release}");
    }
}

#[test]
fn installer_hint_selects_editor_if_manifest_has_none() {
    let sandbox = Sandbox::install_bmad(LATEST);
    let manifest = sandbox.read_override("../_config/manifest.yaml");
    sandbox.write_override("../_config/manifest.yaml", manifest.split("ides:").next().unwrap());
    remove_directories(&sandbox, &[".claude", ".agents", ".cline"]);
    run_installer_hint(&sandbox, LATEST);
}
