//! The GitHub Actions workflow in `docs/teams.md`.

use std::{fs, path::Path};

use crate::support::{BINARY, CommandOutput, Sandbox, lab::LATEST, write_file};

const MANUAL: &str = include_str!("../../docs/teams.md");
const IGNORE_RULES: &str = "/.*/\n/_bmad/*\n!/_bmad/custom/\n";

fn commit_all(sandbox: &Sandbox) {
    sandbox.run_git("add -A");
    sandbox.run_git("commit -qm change");
}

/// Returns a repository that ignores the install, and has one patch of the pm agent.
fn create_patched_origin() -> Sandbox {
    let origin = Sandbox::install_bmad(LATEST);
    write_file(&origin.root.join(".gitignore"), IGNORE_RULES);
    origin.run_ok("replace pm --patch '## Conventions' '## House conventions'");
    commit_all(&origin);
    origin
}

fn clone_repository(origin: &Sandbox) -> Sandbox {
    let clone = Sandbox::empty("clone").with_git();
    fs::remove_dir_all(clone.root.join(".git")).unwrap();
    clone.run_git(&format!("clone -q file://{} .", origin.root.display()));
    clone
}

fn run_install_step(clone: &Sandbox) {
    let steps: Vec<&str> =
        MANUAL.lines().filter_map(|line| line.trim().strip_prefix("- run: ")).collect();
    let [install_bmad] = steps[..] else { panic!("{steps:?}") };
    clone.run_installer_commands(LATEST, install_bmad);
}

/// Runs the action against the revision `base`. Its job summary is `summary.md` in the home directory.
fn run_action(clone: &Sandbox, base: &str) -> CommandOutput {
    let (_, action) = MANUAL.split_once("uses: OWNER/skilltailor/").unwrap();
    let action = Path::new(env!("CARGO_MANIFEST_DIR")).join(action.split('@').next().unwrap());
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut step = clone.create_command("bash");
    step.arg(action.join("run.sh")).env("GITHUB_STEP_SUMMARY", clone.home.join("summary.md"));
    CommandOutput::capture(step.envs([("PATH", &*path), ("PROJECT", "."), ("BASE", base)]))
}

/// Runs the workflow's steps as GitHub would for a pull request.
#[test]
fn documented_workflow_runs_in_clone_without_skills() {
    let origin = Sandbox::install_bmad(LATEST);
    write_file(&origin.root.join(".gitignore"), IGNORE_RULES);
    origin.run_ok("add prd --team persistent_facts 'Name the port.'");
    commit_all(&origin);
    origin.run_git("branch -m trunk");
    origin.run_git("checkout -qb side");
    origin.run_ok("set prd --team on_complet Go. --force");
    origin.run_ok("remove prd --team persistent_facts 'Name the port.'");
    commit_all(&origin);
    let clone = clone_repository(&origin);
    // Without skills, the misspelled key cannot be detected.
    clone.run_ok("check");

    run_install_step(&clone);
    run_action(&clone, "origin/trunk")
        .assert_exit_code(1)
        .assert_stdout_contains("::warning file=_bmad/custom/bmad-prd.toml");
    assert!(
        fs::read_to_string(clone.home.join("summary.md")).unwrap().contains("- Name the port.")
    );
}

#[test]
fn action_applies_patch_to_ignored_skills() {
    let clone = clone_repository(&create_patched_origin());
    run_install_step(&clone);
    assert_eq!(clone.list_problem_rules(), ["patch-not-applied"]);
    run_action(&clone, "HEAD").assert_exit_code(0);
    let text = fs::read_to_string(clone.skill_directory("bmad-agent-pm/SKILL.md")).unwrap();
    assert!(text.contains("## House conventions"));
}

#[test]
fn action_fails_on_patch_conflict() {
    let origin = Sandbox::install_bmad("6.11.0");
    write_file(&origin.root.join(".gitignore"), IGNORE_RULES);
    origin.run_ok("replace build --patch 'at least ten issues' 'at least three issues'");
    commit_all(&origin);
    let clone = clone_repository(&origin);
    run_install_step(&clone);
    run_action(&clone, "HEAD").assert_exit_code(1).assert_stdout_contains("patch-conflict");
}

#[test]
fn action_passes_with_patch_and_no_skills() {
    run_action(&clone_repository(&create_patched_origin()), "HEAD").assert_exit_code(0);
}
