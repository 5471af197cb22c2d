//! Background jobs: they do not block keyboard input, stale results are dropped, and requests are
//! coalesced.

use std::{
    io,
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
        mpsc::{self, Receiver, Sender},
    },
    time::Duration,
};

use crossterm::event::Event;
use skilltailor::{
    fs::{DiskFs, FileKind, FileMetadata, FileSystem},
    project::{Project, ProjectOptions},
    tui::App,
};

use crate::{
    TEAM,
    support::{
        Sandbox,
        driver::{TuiDriver, parse_key},
    },
};

const MISSING_FILE_FACT: &str = "agent.persistent_facts = ['file:{project-root}/missing.md']";
const TIMEOUT: Duration = Duration::from_secs(30);

/// A wrapper of the real file system that counts git calls, and can block the next git call.
#[derive(Debug, Default)]
struct InstrumentedFs {
    git_call_count: AtomicUsize,
    barrier: Mutex<Option<GitBarrier>>,
}

/// Blocks one git call. The call sends on `started`, and then waits for a message on `released`.
#[derive(Debug)]
struct GitBarrier {
    started: Sender<()>,
    released: Receiver<()>,
}

impl FileSystem for InstrumentedFs {
    fn stat(&self, path: &Path) -> io::Result<Option<FileMetadata>> {
        DiskFs.stat(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        DiskFs.read(path)
    }

    fn list_directory(&self, directory: &Path) -> io::Result<Vec<(String, FileKind)>> {
        DiskFs.list_directory(directory)
    }

    fn run_git(&self, repository: &Path, arguments: &[String], input: &str) -> io::Result<String> {
        self.git_call_count.fetch_add(1, Ordering::SeqCst);
        let barrier = self.barrier.lock().unwrap().take();
        if let Some(barrier) = barrier {
            barrier.started.send(()).unwrap();
            barrier.released.recv_timeout(TIMEOUT).expect("a key waited for the git call");
        }
        DiskFs.run_git(repository, arguments, input)
    }
}

/// Starts the wizard on an `InstrumentedFs`, and waits for its initial jobs.
fn start_instrumented_wizard(sandbox: &Sandbox) -> (TuiDriver, Arc<InstrumentedFs>) {
    let file_system = Arc::new(InstrumentedFs::default());
    let options =
        ProjectOptions { file_system: file_system.clone(), ..sandbox.build_project_options() };
    let mut driver = TuiDriver::new(sandbox);
    driver.app = App::new(Project::open(&options).unwrap(), None, None, true);
    driver.send_event(Event::FocusGained);
    (driver, file_system)
}

/// Handles each of the space-separated `key_names`, and leaves the jobs that they start pending.
fn send_keys_without_waiting(driver: &mut TuiDriver, key_names: &str) {
    for key_name in key_names.split_whitespace() {
        driver.app.handle_event(Event::Key(parse_key(key_name)));
        driver.draw_screen_text();
        driver.app.start_background_work();
    }
}

#[test]
fn keys_are_handled_while_git_is_blocked() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, "agent.principles = ['A.', 'B.']")]).with_git();
    let (mut driver, file_system) = start_instrumented_wizard(&sandbox);
    let (started, started_receiver) = mpsc::channel();
    let (release_sender, released) = mpsc::channel();
    *file_system.barrier.lock().unwrap() = Some(GitBarrier { started, released });
    driver.app.start_background_work();
    started_receiver.recv_timeout(TIMEOUT).unwrap();

    send_keys_without_waiting(&mut driver, "down");
    driver.assert_selects("B.");
    release_sender.send(()).unwrap();
    driver.app.wait_for_jobs();
}

#[test]
fn diagnostics_appear_when_lint_job_completes() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, MISSING_FILE_FACT)]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.send_keys("d");
    send_keys_without_waiting(&mut driver, "u");
    driver.assert_hides("⚠ 1");
    assert!(driver.app.wait_for_jobs());
    driver.assert_shows("⚠ 1");
}

#[test]
fn lint_result_for_earlier_draft_is_dropped() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, MISSING_FILE_FACT)]);
    let mut driver = TuiDriver::new(&sandbox);
    driver.assert_shows("⚠ 1").send_keys("d");
    send_keys_without_waiting(&mut driver, "u ctrl-r");
    driver.app.wait_for_jobs();
    driver.assert_hides("⚠ 1");
}

#[test]
fn staleness_checks_are_coalesced() {
    let sandbox = Sandbox::with_overrides(&[(TEAM, "agent.principles = ['A.', 'B.']")]).with_git();
    let (mut driver, file_system) = start_instrumented_wizard(&sandbox);
    let mut count_git_calls = |key_names: &str| {
        file_system.git_call_count.store(0, Ordering::SeqCst);
        send_keys_without_waiting(&mut driver, key_names);
        assert!(!driver.app.wait_for_jobs(), "an unchanged project needs no redraw");
        file_system.git_call_count.load(Ordering::SeqCst)
    };
    let calls_per_check = count_git_calls("down");
    assert!(calls_per_check > 0);
    // The first keystroke starts one check job, and all later keystrokes are coalesced into a
    // second job.
    assert_eq!(count_git_calls(&"up down ".repeat(10)), 2 * calls_per_check);
}
