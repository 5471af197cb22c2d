//! `upgrade`, with this test executable as the installer.

use std::{env, fs, path::Path};

use skilltailor::fs::compute_sha256_hex;

use crate::support::{BINARY, CommandOutput, Sandbox, copy_tree, read_directory_files, write_file};

const RELEASE_VARIABLE: &str = "SKILLTAILOR_STUB_RELEASE";
const STEPS: &str = "bmad-build/make.md";
const DEFAULTS: &str = "bmad-build/customize.toml";
const HANDOFF: &str = "/workflow/implementation_handoff";

/// Replaces the skills in the working directory with a copy of the release that `RELEASE_VARIABLE`
/// names. The release's `delete` file names a path to delete, and its `fail` file causes exit code 3.
#[test]
#[ignore = "the other tests run it as the installer"]
fn stub_installer() {
    let Some(release) = env::var_os(RELEASE_VARIABLE) else { return };
    let release = Path::new(&release);
    fs::remove_dir_all(".claude").ok();
    copy_tree(release, &env::current_dir().unwrap());
    if let Ok(path) = fs::read_to_string(release.join("delete")) {
        fs::remove_dir_all(path).unwrap();
    }
    std::process::exit(if release.join("fail").exists() { 3 } else { 0 });
}

fn run_upgrade(sandbox: &Sandbox, release: &Sandbox, options: &[&str]) -> CommandOutput {
    let mut command = sandbox.create_command(BINARY);
    command.arg("upgrade").args(options).arg("--").arg(env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "commands::upgrade::stub_installer"]);
    CommandOutput::capture(command.env(RELEASE_VARIABLE, &release.root))
}

fn read_skill_file(sandbox: &Sandbox, path: &str) -> String {
    fs::read_to_string(sandbox.skill_directory(path)).unwrap()
}

fn replace_text(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    let text = read_skill_file(sandbox, path);
    assert!(text.contains(old), "{path} lacks {old:?}");
    write_file(&sandbox.skill_directory(path), text.replace(old, new));
}

/// Writes the manifests that describe the skills of `sandbox` as BMad `version`.
fn write_manifests(sandbox: &Sandbox, version: &str) {
    let mut skills = "canonicalId,name,description,module,path\n".to_owned();
    let mut files = "type,name,module,path,hash\n".to_owned();
    for (path, bytes) in read_directory_files(&sandbox.skill_directory("")) {
        if let Some(name) = path.strip_suffix("/SKILL.md") {
            skills += &format!("{name},{name},,bmm,_bmad/bmm/{path}\n");
        }
        files += &format!("md,file,bmm,bmm/{path},{}\n", compute_sha256_hex(&bytes));
    }
    let directory = sandbox.root.join("_bmad/_config");
    write_file(&directory.join("skill-manifest.csv"), skills);
    write_file(&directory.join("files-manifest.csv"), files);
    write_file(&directory.join("manifest.yaml"), format!("installation:\n  version: {version}\n"));
}

fn create_project() -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]);
    write_manifests(&sandbox, "6.11.0");
    sandbox
}

/// Returns the sample install as BMad 6.12, with each `(path, old, new)` of `changes` applied.
fn create_release(changes: &[(&str, &str, &str)]) -> Sandbox {
    let release = Sandbox::with_overrides(&[]);
    changes.iter().for_each(|(path, old, new)| replace_text(&release, path, old, new));
    write_manifests(&release, "6.12.0");
    release
}

fn create_release_with_new_handoff() -> Sandbox {
    create_release(&[(DEFAULTS, "how you tested it", "which tests you ran")])
}

fn get_backup_path(output: &CommandOutput) -> &str {
    output.stdout.lines().find_map(|line| line.trim().strip_prefix("Backup  ")).unwrap()
}

#[track_caller]
fn assert_handoff_contains(sandbox: &Sandbox, texts: &[&str]) {
    let handoff = sandbox.resolve_value("bmad-build", HANDOFF).to_string();
    assert!(texts.iter().all(|text| handoff.matches(text).count() == 1), "{handoff}");
}

#[test]
fn upgrade_keeps_patch_renamed_override_and_copied_default_in_one_save() {
    let sandbox = create_project();
    sandbox.run_ok("replace build --patch 'End with' 'Finish with'");
    sandbox.run_ok("add build --team implementation_handoff 'Run the linter.'");
    sandbox.write_override("bmad-quick-dev.toml", "workflow.persistent_facts = ['Thrift.']\n");
    let before = sandbox.read_override_files();

    let output = run_upgrade(&sandbox, &create_release_with_new_handoff(), &[]).assert_exit_code(0);
    let stdout = output.stdout.replace(get_backup_path(&output), "$BACKUP");
    insta::assert_snapshot!(&stdout[stdout.find("BMad 6").unwrap()..], @"
    BMad 6.11.0 → 6.12.0
          Kept  1 patch
      Migrated  bmad-quick-dev → bmad-build
        Merged  `implementation_handoff` of bmad-build
        Backup  $BACKUP
          Left  nothing
    ");
    assert!(read_skill_file(&sandbox, STEPS).contains("Finish with"));
    assert_handoff_contains(&sandbox, &["Run the linter.", "which tests you ran"]);
    sandbox.run_ok("undo");
    assert_eq!(sandbox.read_override_files(), before);
}

#[test]
fn unsaved_edit_stops_upgrade() {
    let sandbox = create_project();
    replace_text(&sandbox, STEPS, "End with", "Finish with");
    run_upgrade(&sandbox, &create_release(&[]), &[])
        .assert_exit_code(1)
        .assert_stderr_contains(STEPS);
    assert!(read_skill_file(&sandbox, STEPS).contains("Finish with"));
}

#[test]
fn unsaved_edit_stops_upgrade_when_most_files_are_patched() {
    let sandbox = create_project();
    for path in read_directory_files(&sandbox.skill_directory("")).keys() {
        if path.ends_with(".md") && !path.contains("template") {
            let copy = format!(".claude/skills/{path}");
            sandbox.append_to_file(&copy, "\nBe brief.\n");
            sandbox.run_ok(&format!("patch save {copy}"));
        }
    }
    replace_text(&sandbox, STEPS, "End with", "Finish with");
    run_upgrade(&sandbox, &create_release(&[]), &[])
        .assert_exit_code(1)
        .assert_stderr_contains("would erase 1 unsaved edit");
}

#[test]
fn resume_with_invalid_backup_does_not_run_installer() {
    let (sandbox, release) = (create_project(), create_release_with_new_handoff());
    write_file(&sandbox.root.join("damaged/baseline.json"), "{");
    let before = read_directory_files(&sandbox.root);
    for (path, expected) in [
        ("missing", "missing is not a backup directory"),
        ("_bmad", "_bmad is not a backup directory"),
        ("damaged/baseline.json", "baseline.json is not a backup directory"),
        ("damaged", "baseline.json: EOF while parsing"),
    ] {
        run_upgrade(&sandbox, &release, &["--resume", path])
            .assert_exit_code(1)
            .assert_stderr_contains(expected);
    }
    assert_eq!(read_directory_files(&sandbox.root), before);
}

#[test]
fn force_keeps_unsaved_edit_in_backup() {
    let sandbox = create_project();
    replace_text(&sandbox, STEPS, "End with", "Finish with");
    let output = run_upgrade(&sandbox, &create_release(&[]), &["--force"]).assert_exit_code(0);
    let path = Path::new(get_backup_path(&output)).join(".claude/skills").join(STEPS);
    assert!(fs::read_to_string(path).unwrap().contains("Finish with"));
}

#[test]
fn patch_conflict_leaves_shipped_file() {
    let sandbox = create_project();
    sandbox.run_ok("replace build --patch 'End with' 'Finish with'");
    let release = create_release(&[(STEPS, "End with", "Close with")]);
    run_upgrade(&sandbox, &release, &[])
        .assert_exit_code(1)
        .assert_stderr_contains("Finish with")
        .assert_stdout_contains("1 problem");
    assert_eq!(read_skill_file(&sandbox, STEPS), read_skill_file(&release, STEPS));
}

#[test]
fn appended_paragraphs_of_both_layers_follow_default() {
    let sandbox = create_project();
    sandbox.run_ok("add build --team implementation_handoff 'Run the linter.'");
    sandbox.run_ok("add build --user implementation_handoff 'Be brief.'");
    run_upgrade(&sandbox, &create_release_with_new_handoff(), &[]).assert_exit_code(0);
    assert_handoff_contains(&sandbox, &["Run the linter.", "Be brief.", "which tests you ran"]);
    assert!(sandbox.read_override("bmad-build.toml").contains("which tests you ran"));
}

#[test]
fn user_copy_follows_default_that_team_replaces() {
    let sandbox = create_project();
    sandbox.run_ok("add build --user implementation_handoff 'Be brief.'");
    sandbox.run_ok("set build --team implementation_handoff 'Build {spec_file} yourself.'");
    run_upgrade(&sandbox, &create_release_with_new_handoff(), &[]).assert_exit_code(0);
    assert_handoff_contains(&sandbox, &["Be brief.", "which tests you ran"]);
}

#[test]
fn conflicting_copy_of_default_is_reported_and_unchanged() {
    let sandbox = create_project();
    sandbox.run_ok("set build --team review_layers.style.instruction 'Look in {diff_file} for names and comments that would puzzle a manager.'");
    let before = sandbox.read_override_files();
    run_upgrade(&sandbox, &create_release(&[(DEFAULTS, "a newcomer", "a reviewer")]), &[])
        .assert_exit_code(1)
        .assert_stderr_contains("a reviewer");
    assert_eq!(sandbox.read_override_files(), before);
}

#[test]
fn conflicting_patch_of_defaults_does_not_change_copied_value() {
    let sandbox = create_project();
    sandbox.run_ok("replace build --patch 'to the end' twice");
    sandbox.run_ok("replace build --patch 'a newcomer' 'a manager'");
    sandbox.run_ok("add build --team implementation_handoff 'Run the linter.'");
    let release = create_release(&[(DEFAULTS, "a newcomer", "a reviewer")]);
    run_upgrade(&sandbox, &release, &[]).assert_exit_code(1);
    assert_handoff_contains(&sandbox, &["twice", "Run the linter."]);
}

#[test]
fn missing_installer_changes_no_override() {
    let sandbox = create_project();
    sandbox.write_override("bmad-quick-dev.toml", "workflow.persistent_facts = ['Thrift.']\n");
    sandbox
        .run_rejected("upgrade -- no-such-installer")
        .assert_stdout_contains(" -- no-such-installer");
}

#[test]
fn resume_merges_defaults_that_failed_installer_deleted() {
    let sandbox = create_project();
    sandbox.run_ok("replace planner --patch 'Noor' 'Greta'");
    sandbox.run_ok("add build --team implementation_handoff 'Run the linter.'");
    let partial = create_release_with_new_handoff();
    fs::remove_dir_all(partial.skill_directory("bmad-build")).unwrap();
    write_file(&partial.root.join("fail"), "");
    let output = run_upgrade(&sandbox, &partial, &[]).assert_exit_code(1);
    assert!(read_skill_file(&sandbox, "bmad-agent-planner/SKILL.md").contains("Greta"));

    let options = ["--resume", get_backup_path(&output)];
    run_upgrade(&sandbox, &create_release_with_new_handoff(), &options)
        .assert_exit_code(0)
        .assert_stdout_contains("6.11.0 → 6.12.0");
    assert_handoff_contains(&sandbox, &["Run the linter.", "which tests you ran"]);
}

#[test]
fn deleted_overrides_are_reported_and_in_backup() {
    for path in ["_bmad/custom", "_bmad"] {
        let (sandbox, release) = (create_project(), create_release(&[]));
        sandbox.run_ok("add build --team persistent_facts Thrift.");
        write_file(&release.root.join("delete"), path);
        let output = run_upgrade(&sandbox, &release, &[]).assert_exit_code(1);
        assert!(Path::new(get_backup_path(&output)).join("_bmad/custom/bmad-build.toml").exists());
    }
}

#[test]
fn setting_that_installer_resets_is_reported() {
    let sandbox = create_project();
    let settings = "[core]\nuser_name = 'Kit'\ncommunication_language = 'English'\n";
    sandbox.write_override("../config.user.toml", settings);
    run_upgrade(&sandbox, &create_release(&[]), &[])
        .assert_stderr_contains("from “Kit” to “Captain”");
}

#[test]
fn language_becomes_fact_on_bmad_7() {
    // The second release keeps a skill of BMad 6, which still reads the setting.
    for keeps_old_skill in [false, true] {
        let (sandbox, release) = (create_project(), Sandbox::v7_with_overrides(&[]));
        sandbox.run_ok("set config --team core.document_output_language German");
        if keeps_old_skill {
            let destination = release.root.join(".claude/skills/bmad-brief");
            copy_tree(&sandbox.skill_directory("bmad-brief"), &destination);
        }
        for _ in 0..2 {
            run_upgrade(&sandbox, &release, &[]);
            let facts = sandbox.resolve_value("bmad-build", "/workflow/persistent_facts");
            assert_eq!(facts, serde_json::json!(["Write documents in German."]));
        }
    }
}

#[test]
fn copied_default_follows_renamed_field() {
    let sandbox = create_project();
    sandbox.run_ok("set build --team review_layers.style.name Ours");
    run_upgrade(&sandbox, &Sandbox::v7_with_overrides(&[]), &[]);
    assert_eq!(
        sandbox.resolve_value("bmad-build", "/workflow/thorough_lenses/1"),
        serde_json::json!({
            "id": "style",
            "name": "Ours",
            "instruction": "Hold {diff_file} against the house style.",
        })
    );
}

#[test]
fn legacy_yaml_is_not_migrated_again() {
    let sandbox = create_project();
    sandbox.write_override("../_config/agents/bmm-planner.customize.yaml", "memories: [Old.]\n");
    sandbox.write_override("bmad-quick-dev.toml", "workflow.persistent_facts = ['Thrift.']\n");
    run_upgrade(&sandbox, &create_release(&[]), &[]);
    let names = Vec::from_iter(sandbox.read_override_files().into_keys());
    assert_eq!(names, [".gitignore", "bmad-build.toml"]);
}

#[cfg(unix)]
#[test]
fn rejected_save_of_one_step_keeps_other_steps() {
    let sandbox = create_project().with_git();
    sandbox.run_ok("replace build --patch 'End with' 'Finish with'");
    sandbox.run_ok("add build --team implementation_handoff 'Run the linter.'");
    sandbox.run_ok("add build --user implementation_handoff 'Be brief.'");
    sandbox.run_git("add -f _bmad/custom/bmad-build.user.toml");
    run_upgrade(&sandbox, &create_release_with_new_handoff(), &[])
        .assert_exit_code(1)
        .assert_stderr_contains("bmad-build.user.toml")
        .assert_stdout_contains("Kept  1 patch");
    assert!(sandbox.read_override("bmad-build.toml").contains("which tests you ran"));
}

#[cfg(unix)]
#[test]
fn confirmation_saves_edit_and_interrupt_stops_only_installer() {
    let mut sandbox = create_project();
    sandbox.has_system_path = true;
    let shipped_path = sandbox.home.join("make.md");
    fs::copy(sandbox.skill_directory(STEPS), &shipped_path).unwrap();
    replace_text(&sandbox, STEPS, "End with", "Finish with");
    let script = format!("cp ~/make.md .claude/skills/{STEPS}; echo Installing; exec sleep 30");
    let argv = [BINARY, "upgrade", "--", "sh", "-c", &script];
    let mut pty = crate::support::pty::Pty::spawn(&sandbox, &argv, &[]);
    pty.assert_shows("[Y/n]").send_keys("enter").assert_shows("Installing").send_keys("ctrl-c");
    assert_eq!(pty.assert_shows("Retry").wait_for_exit().exit_code(), 1);
    assert!(read_skill_file(&sandbox, STEPS).contains("Finish with"));
}
