//! Loss detection queries git once for all lost team files.

use std::fs;

use skilltailor::history::find_lost_files;

use super::commit_all;
use crate::{
    TEAM,
    support::{BINARY, CommandOutput, Sandbox},
};

const BRIEF: &str = "bmad-brief.toml";
const BUILD: &str = "bmad-build.toml";

/// Returns a repository with an uncommitted save of each of `TEAM`, `BRIEF` and `BUILD`.
fn create_saved_project() -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    commit_all(&sandbox);
    for name in [TEAM, BRIEF, BUILD] {
        let target = name.trim_end_matches(".toml");
        sandbox.run_ok(&format!("add {target} --team persistent_facts 'Fact of {target}.'"));
    }
    sandbox
}

fn list_lost_names(sandbox: &Sandbox) -> Vec<String> {
    let lost_files = find_lost_files(&sandbox.open_project()).unwrap();
    lost_files.files.into_iter().map(|file| file.name).collect()
}

/// Runs `line`, and counts the git processes in its debug log.
fn count_git_processes(sandbox: &Sandbox, line: &str) -> usize {
    let mut command = sandbox.create_command(BINARY);
    command.args(line.split(' ')).env("SKILLTAILOR_LOG", "debug");
    let log = CommandOutput::capture(&mut command).stderr;
    log.matches("ran git ").count() + log.matches("starting git ").count()
}

#[test]
fn each_file_is_compared_with_its_own_versions() {
    let sandbox = create_saved_project();
    sandbox.run_git(&format!("add _bmad/custom/{TEAM}"));
    sandbox.run_git("commit -qm add");
    sandbox.run_git(&format!("rm -q _bmad/custom/{TEAM}"));
    sandbox.run_git("commit -qm remove");
    fs::remove_file(sandbox.override_path(BRIEF)).unwrap();
    sandbox.run_git("stash -qu");
    assert_eq!(list_lost_names(&sandbox), [BRIEF]);
}

#[test]
fn version_that_only_merge_commit_has_is_not_lost() {
    let sandbox = create_saved_project();
    sandbox.run_git("checkout -qb other");
    sandbox.run_git("commit -q --allow-empty -m other");
    sandbox.run_git("checkout -q -");
    sandbox.run_git("merge -q --no-ff --no-commit other");
    commit_all(&sandbox);
    sandbox.run_git("rm -rq _bmad/custom");
    commit_all(&sandbox);
    assert_eq!(list_lost_names(&sandbox), [""; 0]);
}

#[test]
fn process_count_is_independent_of_lost_file_count() {
    let sandbox = create_saved_project();
    fs::remove_file(sandbox.override_path(TEAM)).unwrap();
    let expected_count = count_git_processes(&sandbox, "check");
    assert_ne!(expected_count, 0);
    for name in [BRIEF, BUILD] {
        fs::remove_file(sandbox.override_path(name)).unwrap();
    }
    assert_eq!(list_lost_names(&sandbox), [TEAM, BRIEF, BUILD]);
    assert_eq!(count_git_processes(&sandbox, "check"), expected_count);
}

#[test]
fn save_process_count_is_independent_of_lost_file_count() {
    let count_save_processes = |lost_names: &[&str]| {
        let sandbox = create_saved_project();
        for name in lost_names {
            fs::remove_file(sandbox.override_path(name)).unwrap();
        }
        count_git_processes(&sandbox, "add bmad-brief,bmad-build --team persistent_facts New.")
    };
    assert_eq!(count_save_processes(&[BRIEF, BUILD]), count_save_processes(&[BRIEF]));
}
