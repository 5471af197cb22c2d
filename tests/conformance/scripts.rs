//! The replacement commands print the same output as BMad's scripts, and `verify` runs those scripts.

use std::{fs, path::Path, process::Command};

use fastrand::Rng;

use crate::support::{
    BINARY, CommandOutput, Sandbox, copy_tree, create_symlink, examples,
    lab::{LATEST, RELEASES, replace_installer_with_stub},
    random::Writer,
    write_file,
};

/// Runs `script` and skilltailor's `command` with `args` in `directory`, and asserts equal results.
#[track_caller]
fn assert_same_output(
    mut script: Command,
    sandbox: &Sandbox,
    command: &[&str],
    args: &[&str],
    directory: &Path,
) -> CommandOutput {
    let expected = CommandOutput::capture(script.args(args).current_dir(directory));
    let actual = CommandOutput::capture(
        sandbox.create_command(BINARY).args(command).args(args).current_dir(directory),
    );
    assert_eq!(
        (actual.exit_code, &actual.stdout),
        (expected.exit_code, &expected.stdout),
        "{args:?} in {directory:?}\n{}\n{}",
        actual.stderr,
        expected.stderr
    );
    assert_eq!(
        actual.stderr.contains("note:"),
        expected.stderr.contains("note:"),
        "{args:?} in {directory:?}"
    );
    actual
}

#[track_caller]
fn compare_resolve(sandbox: &Sandbox, args: &[&str], directory: &Path) -> CommandOutput {
    assert_same_output(
        sandbox.build_script_command("resolve_customization.py"),
        sandbox,
        &["resolve"],
        args,
        directory,
    )
}

#[track_caller]
fn compare_resolve_config(sandbox: &Sandbox, args: &[&str]) -> CommandOutput {
    assert_same_output(
        sandbox.build_script_command("resolve_config.py"),
        sandbox,
        &["resolve-config"],
        args,
        &sandbox.root,
    )
}

#[test]
fn resolve_matches_script_for_every_skill_of_each_release() {
    for release in RELEASES {
        let sandbox = Sandbox::install_bmad(release);
        let project = sandbox.open_project();
        assert!(project.install.customizable_skills().count() > 25);
        for skill in project.install.customizable_skills() {
            compare_resolve(
                &sandbox,
                &["--skill", skill.directory().to_str().unwrap()],
                &sandbox.root,
            )
            .assert_exit_code(0);
        }
        compare_resolve_config(&sandbox, &["--project-root", "."]).assert_exit_code(0);
    }
}

#[test]
fn resolve_matches_script_for_random_layer_stacks() {
    let sandbox = Sandbox::install_bmad(LATEST);
    let mut failure_count = 0;
    for seed in 0..1200 {
        let mut rng = Rng::with_seed(seed);
        let keys: &[&str] = rng
            .choice([
                &[][..],
                &[],
                &["-k", "agent"],
                &["-k", "agent.menu", "--key", "other.key", "-k", "agent.menu.A"],
            ])
            .unwrap();
        let mut writer = Writer::new(&mut rng, true);
        let is_config = seed % 6 == 0;
        let files = match is_config {
            true => {
                &["../config.toml", "../config.user.toml", "config.toml", "config.user.toml"][..]
            }
            false => {
                &["../../.claude/skills/random/customize.toml", "random.toml", "random.user.toml"]
            }
        };
        files.iter().for_each(|file| sandbox.write_override(file, writer.generate_document()));
        let output = match is_config {
            true => compare_resolve_config(&sandbox, &[&["-p", "."], keys].concat()),
            false => compare_resolve(
                &sandbox,
                &[&["-s", ".claude/skills/random"], keys].concat(),
                &sandbox.root,
            ),
        };
        failure_count += output.exit_code;
    }
    assert!(
        (50..600).contains(&failure_count),
        "the generator is unbalanced: {failure_count} of 1200 layer stacks fail"
    );
}

#[test]
fn resolve_matches_script_for_invalid_files_and_arguments() {
    let sandbox = Sandbox::install_bmad(LATEST);
    for text in [
        &b"\xef\xbb\xbf"[..],
        b"a = { b = 1, }",
        b"a = \"\\e\"",
        b"a = 07:32",
        b"a = 'caf\xe9'",
        b"a = 1\rb = 2",
        b"a = 1\na = 2",
    ] {
        sandbox.write_override("bmad-prd.user.toml", text);
        compare_resolve(&sandbox, &["-s", ".claude/skills/bmad-prd"], &sandbox.root)
            .assert_exit_code(1);
    }
    compare_resolve(&sandbox, &["-s", ".claude/skills/bmad-help"], &sandbox.root)
        .assert_exit_code(1);
    compare_resolve(&sandbox, &[], &sandbox.root).assert_exit_code(2);
    compare_resolve_config(&sandbox, &[]).assert_exit_code(2);
    compare_resolve_config(&sandbox, &["--project-root", "_bmad-output"]).assert_exit_code(1);
}

#[test]
fn resolve_matches_script_in_project_root_discovery() {
    let sandbox = Sandbox::install_bmad(LATEST);
    sandbox.write_override("bmad-agent-pm.toml", "agent.icon = 'project'");
    sandbox.run_git("add _bmad/custom");
    sandbox.run_git("commit -qm overrides");
    sandbox.run_git("worktree add -q ../worktree");
    let get_sibling_path = |name: &str| sandbox.root.parent().unwrap().join(name);
    write_file(
        &get_sibling_path("worktree/_bmad/custom/bmad-agent-pm.toml"),
        "agent.icon = 'worktree'",
    );
    write_file(&sandbox.home.join("_bmad/custom/bmad-agent-pm.toml"), "agent.icon = 'home'");
    for directory in [
        sandbox.root.join("src/deep"),
        sandbox.root.join("vendor/nested/.git"),
        get_sibling_path("plain/.git"),
        get_sibling_path("nowhere"),
    ] {
        fs::create_dir_all(directory).unwrap();
    }
    let (in_project, in_home) = (
        sandbox.skill_directory("bmad-agent-pm"),
        sandbox.home.join(".claude/skills/bmad-agent-pm"),
    );
    copy_tree(&in_project, &in_home);
    for (skill, directory, icon) in [
        (&in_project, sandbox.root.join("src/deep"), "project"),
        (&in_project, sandbox.root.join("vendor/nested"), "project"),
        (&in_project, get_sibling_path("worktree"), "worktree"),
        (&in_project, get_sibling_path("plain"), "📋"),
        (&in_project, get_sibling_path("nowhere"), "project"),
        (&in_home, sandbox.root.join("src"), "project"),
        (&in_home, sandbox.home.clone(), "home"),
    ] {
        compare_resolve(
            &sandbox,
            &["--skill", skill.to_str().unwrap(), "--key", "agent.icon"],
            &directory,
        )
        .assert_stdout_contains(icon);
    }
    compare_resolve(
        &sandbox,
        &["--skill=.claude/skills/bmad-agent-pm/", "--project", "../worktree", "-k", "agent.icon"],
        &sandbox.root,
    )
    .assert_stdout_contains("worktree");
}

#[test]
fn list_json_matches_script() {
    let sandbox = Sandbox::install_bmad(LATEST);
    sandbox.write_override("bmad-prd.user.toml", "");
    for (name, defaults, entry_point) in [
        ("both", "[workflow]\n[agent]", "---\r\ndescription: \"Ünï 🦉\u{7f}\"\r\n---\r\n"),
        ("broken", "[agent", ""),
        ("neither", "x = 1", ""),
        ("Odd", "[agent]", "--- \n\nname: odd\n  description: Use when: x\n---\ntext"),
        ("open", "[agent]", "---\ndescription: never closed\n---"),
        ("folded", "[agent]", "---\ndescription: >\n  Two\n  lines\n---\n"),
    ] {
        write_file(&sandbox.skill_directory(name).join("customize.toml"), defaults);
        write_file(&sandbox.skill_directory(name).join("SKILL.md"), entry_point);
    }
    write_file(&sandbox.home.join("more/broken/customize.toml"), "[agent]");
    write_file(&sandbox.home.join("more/both/customize.toml"), "[agent");
    let compare_list = |args: &[&str]| {
        assert_same_output(
            sandbox.build_list_script_command(),
            &sandbox,
            &["list", "--json"],
            args,
            &sandbox.root,
        )
    };
    compare_list(&[
        "--project-root",
        ".",
        "--skills-root",
        ".claude/skills",
        "--extra-root",
        "~/more",
        "--extra-root",
        "gone",
        "--extra-root",
        ".cline/skills",
    ])
    .assert_exit_code(0);
    compare_list(&["--project-root", "gone"]).assert_exit_code(2);
    [".agents", ".cline"]
        .iter()
        .for_each(|directory| fs::remove_dir_all(sandbox.root.join(directory)).unwrap());
    compare_list(&["--project-root", "."]).assert_exit_code(0);
}

#[test]
fn help_examples_succeed_on_real_install() {
    let (sandbox, other) = (Sandbox::install_bmad(LATEST), Sandbox::install_bmad(LATEST));
    other.run_ok("set prd --team on_complete Push.");
    copy_tree(&other.root, &sandbox.root.join("../other-project"));
    for line in examples::list_help_examples() {
        sandbox.clear_overrides();
        examples::assert_example_succeeds_with_overrides(
            &sandbox,
            &replace_installer_with_stub(&line),
        );
        // Otherwise the next example would find the backups of the cleared overrides.
        fs::remove_dir_all(sandbox.home.join(".local/state")).unwrap();
    }
}

/// Runs `verify` with a `PATH` that has Python and, if `uv_script` is given, that script as `uv`.
fn run_verify_with_uv(sandbox: &Sandbox, uv_script: Option<&str>) -> CommandOutput {
    use std::os::unix::fs::PermissionsExt;

    let directory = tempfile::tempdir().unwrap();
    let python = sandbox.build_script_command("").get_program().to_owned();
    create_symlink(python, &directory.path().join("python3"));
    if let Some(script) = uv_script {
        let path = directory.path().join("uv");
        write_file(&path, script);
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut command = sandbox.create_command(BINARY);
    CommandOutput::capture(command.env("PATH", directory.path()).arg("verify"))
}

#[test]
fn verify_prefers_uv_and_reports_its_absence() {
    let sandbox = Sandbox::install_bmad(LATEST);
    sandbox.run_ok("add build --team persistent_facts Thrift.");
    run_verify_with_uv(&sandbox, None).assert_exit_code(0).assert_stderr_contains("uv");
    let script = "#!/bin/sh\necho \"uv $1\"; [ \"$1\" = --version ]";
    run_verify_with_uv(&sandbox, Some(script)).assert_exit_code(1).assert_stdout_contains("uv run");
}

#[test]
fn verify_accepts_file_that_only_resolver_can_parse() {
    let sandbox = Sandbox::install_bmad(LATEST);
    sandbox.write_override("bmad-prd.toml", "workflow = {\n  on_complete = 'A',\n}");
    sandbox.write_override("../scripts/resolve_customization.py", "print('{}')");
    sandbox.run_ok("verify").assert_stdout_contains("warn bmad-prd");
}

#[test]
fn verify_accepts_other_merge_that_has_override_values() {
    let sandbox = Sandbox::install_bmad(LATEST);
    sandbox.write_override("bmad-prd.toml", "workflow.persistent_facts = ['A']");
    let script = r#"print('{"workflow": {"persistent_facts": ["B", "A"]}}')"#;
    sandbox.write_override("../scripts/resolve_customization.py", script);
    sandbox.run_ok("verify").assert_stdout_contains("warn bmad-prd");
}

#[test]
fn verify_fails_if_lenient_resolver_skips_file() {
    let sandbox = Sandbox::install_bmad("6.10.0");
    sandbox.write_override("bmad-prd.toml", "workflow = [");
    sandbox.run("verify").assert_exit_code(1).assert_stdout_contains("_bmad/custom/bmad-prd.toml");
}

#[test]
fn verify_fails_if_rendered_skill_halts() {
    let sandbox = Sandbox::install_bmad(LATEST);
    let layers = sandbox.resolve_value("bmad-build", "/workflow/review_layers");
    let mut text = String::new();
    for layer in layers.as_array().unwrap() {
        text += &format!("[[workflow.review_layers]]\nid = {}\ninstruction = ''\n", layer["id"]);
    }
    sandbox.write_override("bmad-build.toml", text);
    sandbox.run("verify").assert_exit_code(1).assert_stdout_contains("bmad-build");
}
