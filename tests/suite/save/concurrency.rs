//! Concurrent saves lose no update.

use std::{fs, os::unix::fs::symlink, process::Stdio};

use crate::{
    PLANNER, TEAM,
    support::{BINARY, Sandbox, write_file},
};

#[test]
fn concurrent_saves_all_persist() {
    let sandbox = Sandbox::demo();
    fs::remove_dir_all(sandbox.override_path("")).unwrap();
    let spawn = |number: u32| {
        sandbox
            .create_command(BINARY)
            .args(["add", "all-agents", "--user", "persistent_facts", &number.to_string()])
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let writers: Vec<_> = (0..40).map(spawn).collect();
    assert!(writers.into_iter().all(|mut writer| writer.wait().unwrap().success()));
    assert_eq!(
        sandbox.resolve_value(PLANNER, "/agent/persistent_facts").as_array().unwrap().len(),
        40
    );
    assert_eq!(sandbox.read_override(".gitignore"), "*.user.toml\n");
    assert_eq!(sandbox.read_override_files().len(), 3);
}

#[test]
fn concurrent_saves_from_projects_linked_to_one_file_all_succeed() {
    let projects = [Sandbox::with_overrides(&[]), Sandbox::with_overrides(&[])];
    let shared = projects[0].home.join("shared").join(TEAM);
    write_file(&shared, "# Shared.\n");
    projects.iter().for_each(|project| symlink(&shared, project.override_path(TEAM)).unwrap());
    let spawn = |index: usize| {
        let mut command = projects[index % 2].create_command(BINARY);
        command.args(["add", "planner", "--team", "--follow-links", "persistent_facts"]);
        command.arg(format!("Fact {index}")).stdout(Stdio::null()).spawn().unwrap()
    };
    let writers: Vec<_> = (0..80).map(spawn).collect();
    assert!(writers.into_iter().all(|mut writer| writer.wait().unwrap().success()));
    assert_eq!(fs::read_to_string(&shared).unwrap().matches("Fact ").count(), 80);
}
