//! Command behavior that is specific to Windows.
#![cfg(windows)]

use std::process::Stdio;

use crate::{
    TEAM,
    support::{BINARY, Sandbox, write_file},
};

#[test]
fn paths_accept_backslashes_and_print_with_slashes() {
    let sandbox =
        Sandbox::with_overrides(&[("bmad-quick-dev.toml", "workflow.on_complete = 'Push.'")]);
    let root = sandbox.root.to_str().unwrap();
    sandbox
        .run_with_args(&["-p", root, "migrate", r"_bmad\custom\bmad-quick-dev.toml"])
        .assert_exit_code(0)
        .assert_stdout_contains("_bmad/custom/bmad-build.toml");
    sandbox.run_with_args(&["check", r".\_bmad\custom\bmad-build.toml"]).assert_exit_code(0);
}

#[test]
fn save_preserves_crlf_and_undo_restores_bytes() {
    let text = "# Ours.\r\n[agent]\r\nicon = \"A\"\r\n";
    let sandbox = Sandbox::with_overrides(&[(TEAM, text)]);
    sandbox.run_ok("add planner --team principles 'Be brief.'");
    assert!(!sandbox.read_override(TEAM).replace("\r\n", "").contains('\n'));
    sandbox.run_ok("undo");
    assert_eq!(sandbox.read_override(TEAM), text);
}

#[test]
fn save_retries_until_reader_closes_file() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, "agent.role = 'Old'\n")]);
    let reader = std::fs::File::open(sandbox.override_path(TEAM)).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            // The save keeps a temporary file next to the destination file until the reader closes
            // the destination.
            let is_staged = || {
                std::fs::read_dir(sandbox.override_path("")).unwrap().any(|entry| {
                    entry.unwrap().file_name().to_string_lossy().starts_with(".skilltailor-")
                })
            };
            (0..1000)
                .take_while(|_| !is_staged())
                .for_each(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
            std::thread::sleep(std::time::Duration::from_millis(100));
            drop(reader);
        });
        sandbox.run_ok("set planner --team role New");
    });
    assert_eq!(sandbox.read_override(TEAM), "agent.role = 'New'\n");
}

#[test]
fn concurrent_saves_are_serialized() {
    let sandbox = Sandbox::with_overrides(&[]);
    let spawn_add = |number: usize| {
        let mut command = sandbox.create_command(BINARY);
        command.args(["add", "planner", "--team", "persistent_facts", &format!("Fact {number}.")]);
        command.stdout(Stdio::null()).spawn().unwrap()
    };
    let children: Vec<_> = (0..8).map(spawn_add).collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(sandbox.read_override(TEAM).matches("Fact ").count(), 8);
}

#[test]
fn suggested_commands_use_windows_quoting() {
    let sandbox = Sandbox::with_overrides(&[]);
    sandbox
        .run_ok("add planner --team persistent_facts \"Kit's rule\"")
        .assert_stdout_contains("\"Kit's rule\"");
    sandbox
        .run_ok("add planner --team persistent_facts \"Kit's \\$5\"")
        .assert_stdout_contains("'Kit''s $5'");
}

#[test]
fn verify_finds_python_as_cmd_script() {
    let sandbox = Sandbox::demo();
    let log = sandbox.home.join("log.txt");
    write_file(&sandbox.home.join("python3.cmd"), format!("@echo %* > \"{}\"\r\n", log.display()));
    let mut verify = sandbox.create_command(BINARY);
    verify.arg("verify").env("PATH", &sandbox.home).env("PATHEXT", ".EXE;.CMD").output().unwrap();
    assert!(log.exists());
}
