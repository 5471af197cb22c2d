//! A save of several files, stopped by a signal at each system call that changes a file.

use std::{collections::BTreeMap, fs, os::unix::process::ExitStatusExt, process::Stdio};

use nix::sys::signal::Signal;

use crate::support::{BINARY, Sandbox, write_file};

/// `?` makes strace accept a name that the architecture does not have.
const SYSCALLS: [&str; 9] = [
    "?rename",
    "?renameat",
    "?renameat2",
    "?unlink",
    "?unlinkat",
    "?rmdir",
    "?mkdir",
    "fdatasync",
    "fsync",
];

type Files = BTreeMap<String, Vec<u8>>;

/// Returns a project whose `pack update` creates, grows, shrinks and deletes a file.
fn create_project_with_outdated_pack() -> Sandbox {
    let sandbox = Sandbox::with_overrides(&[]);
    let pack = sandbox.root.with_file_name("policy");
    let write_facts = |name: &str, table: &str, facts: &str| {
        write_file(&pack.join(name), format!("[{table}]\npersistent_facts = [{facts}]\n"))
    };
    write_facts("bmad-agent-planner.toml", "agent", "'Kept.', 'Removed.'");
    write_facts("bmad-agent-builder.toml", "agent", "'Kept.'");
    write_facts("bmad-brief.toml", "workflow", "'Removed.'");
    sandbox.run_ok("pack add ../policy --team");
    write_facts("bmad-agent-planner.toml", "agent", "'Kept.'");
    write_facts("bmad-agent-builder.toml", "agent", "'Kept.', 'Added.'");
    write_facts("bmad-roadmap.toml", "workflow", "'Added.'");
    fs::remove_file(pack.join("bmad-brief.toml")).unwrap();
    sandbox
}

/// Reads the override files, excluding the temporary files of a save.
fn read_non_temporary_files(sandbox: &Sandbox) -> Files {
    let mut files = sandbox.read_override_files();
    files.retain(|name, _| !name.contains(".skilltailor-"));
    files
}

fn count_saves(sandbox: &Sandbox) -> usize {
    sandbox.run_ok("history --json").parse_json()["saves"].as_array().unwrap().len()
}

/// Sends `signal` to `command` at each call of each of `SYSCALLS`, in a new project from
/// `create_project` each time, and passes that project to `verify`. Returns the number of signals.
fn signal_at_each_syscall(
    signal: Signal,
    create_project: impl Fn() -> Sandbox,
    command: &str,
    mut verify: impl FnMut(&Sandbox),
) -> usize {
    let path = std::env::var_os("PATH").unwrap();
    let mut signal_count = 0;
    for syscall in SYSCALLS {
        for index in 1.. {
            let sandbox = create_project();
            let mut strace = sandbox.create_command("strace");
            strace.env("PATH", &path).args(["-f", "-o", "/dev/null", "-e"]);
            strace.arg(format!("inject={syscall}:signal={signal}:when={index}"));
            strace.arg(BINARY).args(command.split(' ')).stdout(Stdio::null());
            let output = strace.output().unwrap();
            if output.status.success() {
                break;
            }
            assert_eq!(output.status.signal(), Some(signal as i32), "{output:?}");
            #[expect(clippy::print_stderr, reason = "this identifies the case if `verify` fails")]
            {
                eprintln!("{signal} at call {index} of {syscall}");
            }
            signal_count += 1;
            verify(&sandbox);
        }
    }
    signal_count
}

/// Returns the files before and after an uninterrupted `pack update`.
fn read_expected_files() -> (Files, Files) {
    let sandbox = create_project_with_outdated_pack();
    let before = sandbox.read_override_files();
    sandbox.run_ok("pack update");
    (before, sandbox.read_override_files())
}

fn is_interrupted_save_reported(sandbox: &Sandbox) -> bool {
    sandbox.list_problem_rules().iter().any(|rule| rule == "interrupted-save")
}

#[test]
fn killed_pack_update_is_reported_and_converges() {
    let (before, after) = read_expected_files();
    let mut partial_count = 0;
    let verify = |sandbox: &Sandbox| {
        let files = read_non_temporary_files(sandbox);
        if files != before && files != after {
            partial_count += 1;
            assert!(is_interrupted_save_reported(sandbox));
            sandbox.run("status").assert_exit_code(1);
        }
        sandbox.run_ok("pack update");
        assert_eq!(sandbox.read_override_files(), after);
        assert!(!is_interrupted_save_reported(sandbox));
        assert_eq!(count_saves(sandbox), 2);
        sandbox.run_ok("undo");
        assert_eq!(sandbox.read_override_files(), before);
    };
    signal_at_each_syscall(
        Signal::SIGKILL,
        create_project_with_outdated_pack,
        "pack update",
        verify,
    );
    assert_eq!(partial_count, 4);
}

#[test]
fn killed_undo_converges() {
    let (before, after) = read_expected_files();
    let create_project = || {
        let sandbox = create_project_with_outdated_pack();
        sandbox.run_ok("pack update");
        sandbox
    };
    let verify = |sandbox: &Sandbox| {
        let has_started = read_non_temporary_files(sandbox) != after;
        sandbox.run_ok("restore");
        let expected = if has_started { (before.clone(), 1) } else { (after.clone(), 2) };
        assert_eq!((sandbox.read_override_files(), count_saves(sandbox)), expected);
    };
    assert!(signal_at_each_syscall(Signal::SIGKILL, create_project, "undo", verify) > 10);
}

#[test]
fn sigint_is_deferred_until_save_is_complete() {
    let (before, after) = read_expected_files();
    let mut completed_count = 0;
    let verify = |sandbox: &Sandbox| {
        let state = (sandbox.read_override_files(), count_saves(sandbox));
        // A signal before the journal is written stops the save before it starts.
        if state != (before.clone(), 1) {
            assert_eq!(state, (after.clone(), 2));
            completed_count += 1;
        }
        assert!(!is_interrupted_save_reported(sandbox));
    };
    signal_at_each_syscall(
        Signal::SIGINT,
        create_project_with_outdated_pack,
        "pack update",
        verify,
    );
    assert!(completed_count > 10);
}
