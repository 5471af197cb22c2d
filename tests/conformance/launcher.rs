//! The npm launcher script, which starts the binary under test.

use std::{os::unix::process::ExitStatusExt, path::Path};

use nix::sys::signal::{Signal, kill};

use crate::support::{
    BINARY, CommandOutput, Sandbox, create_symlink, driver::labels, pty::Pty, write_file,
};

/// Creates the `node_modules` layout that npm would install, and returns the launcher's path.
fn install_launcher(sandbox: &Sandbox) -> String {
    let launcher = sandbox.home.join("node_modules/skilltailor/skilltailor.js");
    write_file(&launcher, include_str!("../../assets/npm/skilltailor.js"));
    let cpu = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    create_symlink(
        BINARY,
        &sandbox.home.join(format!("node_modules/skilltailor-linux-{cpu}/skilltailor")),
    );
    launcher.display().to_string()
}

#[test]
fn launcher_forwards_arguments_and_exit_code() {
    let sandbox = Sandbox::demo().with_git();
    let launcher = install_launcher(&sandbox);
    let run_launcher = |args: &[&str]| {
        CommandOutput::capture(sandbox.create_command("node").arg(&launcher).args(args))
    };
    run_launcher(&["add", "planner", "--team", "principles", "It's $HOME"])
        .assert_exit_code(0)
        .assert_stdout_contains("+ It's $HOME");
    run_launcher(&["find", "nowhere"]).assert_exit_code(1);
    run_launcher(&["--wrong"]).assert_exit_code(2);
    let packages = Path::new(&launcher).ancestors().nth(2).unwrap();
    std::fs::rename(packages.join("skilltailor"), sandbox.root.join("standalone")).unwrap();
    CommandOutput::capture(sandbox.create_command("node").arg("standalone/skilltailor.js"))
        .assert_exit_code(1)
        .assert_stderr_contains("skilltailor-linux-");
}

#[test]
fn launcher_forwards_signal_and_exits_with_it() {
    let sandbox = Sandbox::demo().with_git();
    let launcher = install_launcher(&sandbox);
    let mut pty = Pty::spawn(&sandbox, &["/usr/bin/env", "node", &launcher], &[]);
    pty.assert_shows(labels::READY).send_signal(Signal::SIGTERM).wait_until_restored();

    let mut command = sandbox.create_command("node");
    command.args([&launcher, "set", "planner", "--team", "role", "--from-file", "-"]);
    let mut child = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
    let (_stdin, pid) = (child.stdin.take(), child.id());
    while std::fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap().is_empty() {
        std::thread::yield_now();
    }
    kill(nix::unistd::Pid::from_raw(pid.cast_signed()), Signal::SIGHUP).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::SIGHUP as i32));
}
