//! Tests that need a real git or symbolic links.

mod action;
mod blame;
mod check;
mod diff_base;
mod find_blame;
mod lost_files;
mod merge_conflicts;
mod packs;
mod patches;
mod setup;
mod status;
mod symlinks;
mod visibility;

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use crate::support::{BINARY, CommandOutput, Sandbox, write_file};

fn commit_all(sandbox: &Sandbox) {
    sandbox.run_git("add -A");
    sandbox.run_git("commit -qm change");
}

fn write_script(path: &Path, body: &str) {
    write_file(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Creates the executable `name`, and returns a `PATH` on which it takes precedence.
fn install_stub(sandbox: &Sandbox, name: &str, body: &str) -> String {
    let directory = sandbox.home.join("bin");
    write_script(&directory.join(name), body);
    format!("{}:{}", directory.display(), std::env::var("PATH").unwrap())
}

/// Runs skilltailor with a git that first runs the shell command `prelude`.
fn run_with_git_prelude(sandbox: &Sandbox, line: &str, prelude: &str) -> CommandOutput {
    let path =
        install_stub(sandbox, "git", &format!("{prelude}\nPATH=${{PATH#*:}} exec git \"$@\""));
    CommandOutput::capture(sandbox.create_command(BINARY).args(line.split(' ')).env("PATH", path))
}

/// Runs skilltailor, and returns the arguments of each git process that it started.
fn record_git_calls(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let log_path = sandbox.home.join("git.log");
    write_file(&log_path, "");
    run_with_git_prelude(sandbox, line, r#"echo "$*" >> ~/git.log"#).assert_exit_code(0);
    fs::read_to_string(log_path).unwrap().lines().map(str::to_owned).collect()
}

/// Returns a pack repository that has a commit for each of `tags`.
fn create_tagged_pack(tags: &[&str]) -> Sandbox {
    let policy = Sandbox::empty("policy").with_git();
    for tag in tags {
        write_file(&policy.root.join("bmad-brief.toml"), format!("workflow.on_complete = '{tag}'"));
        commit_all(&policy);
        policy.run_git(&format!("tag -am {tag} {tag}"));
    }
    policy
}

fn format_file_url(sandbox: &Sandbox) -> String {
    format!("file://{}", sandbox.root.display())
}

fn clone_repository(origin: &Sandbox, options: &str) -> Sandbox {
    let clone = Sandbox::empty("clone").with_git();
    fs::remove_dir_all(clone.root.join(".git")).unwrap();
    clone.run_git(&format!("clone -q {options}{} .", format_file_url(origin)));
    clone
}

/// Returns a project with committed team overrides, whose `HEAD` has the tag `base`.
fn create_tagged_project() -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]).with_git();
    sandbox.run_ok("add all-agents --team persistent_facts 'We host on AWS.' 'We use pnpm.' file:{project-root}/docs/decisions/*.md");
    sandbox.run_ok("add brief --team activation_steps_prepend One Two");
    commit_all(&sandbox);
    sandbox.run_git("tag base");
    sandbox
}
