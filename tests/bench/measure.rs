//! Measures the wall time and the peak memory of the binary from outside its process.

use std::{
    fs,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use nix::sys::resource::{UsageWho, getrusage};

use crate::support::{BINARY, CommandOutput, Sandbox, driver::labels, pty::Pty};

const MEMORY_PROBE_FLAG: &str = "--peak-memory-of";
const MIN_SAMPLE_COUNT: usize = 9;
const MAX_SAMPLE_COUNT: usize = 300;
const SAMPLING_DURATION: Duration = Duration::from_millis(500);
const FRAME_TIMEOUT: Duration = Duration::from_secs(30);
/// The time without output after which a sleeping wizard is considered idle.
const IDLE_INTERVAL: Duration = Duration::from_millis(4);
/// The start of the escape sequences that show and hide the cursor. Every frame contains one.
const FRAME_MARKER: &[u8] = b"\x1b[?25";

pub fn to_milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

/// Calls `take_sample` repeatedly after one warm-up call, and returns the median in milliseconds.
pub fn measure_median(mut take_sample: impl FnMut() -> Duration) -> f64 {
    take_sample();
    let start_time = Instant::now();
    let mut samples = Vec::new();
    while samples.len() < MIN_SAMPLE_COUNT
        || (start_time.elapsed() < SAMPLING_DURATION && samples.len() < MAX_SAMPLE_COUNT)
    {
        samples.push(take_sample());
    }
    samples.sort();
    to_milliseconds(samples[samples.len() / 2])
}

/// Runs `command` once with its output discarded, and returns its wall time. Panics if it fails.
pub fn time_command(command: &mut Command) -> Duration {
    let start_time = Instant::now();
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    let elapsed = start_time.elapsed();
    assert!(status.success(), "{command:?} exited with {status}");
    elapsed
}

/// Reads from `pty` until the wizard has drawn a frame, and returns the time at which it arrived.
fn wait_for_frame(pty: &mut Pty) -> Instant {
    loop {
        let (arrival_time, bytes) = pty.output.recv_timeout(FRAME_TIMEOUT).unwrap();
        pty.process_output(&bytes);
        if memchr::memmem::find(&bytes, FRAME_MARKER).is_some() {
            return arrival_time;
        }
    }
}

/// Returns whether every thread of the wizard is sleeping, and none has a child process.
fn is_wizard_idle(pty: &Pty) -> bool {
    fs::read_dir(format!("/proc/{}/task", pty.pid())).unwrap().all(|task| {
        let directory = task.unwrap().path();
        // A thread may exit after it is listed.
        let read_file = |name| fs::read_to_string(directory.join(name)).unwrap_or_default();
        read_file("status").contains("sleeping") && read_file("children").is_empty()
    })
}

/// Waits until the wizard is idle, so that an earlier frame is not attributed to the next key.
fn wait_until_idle(pty: &mut Pty) {
    loop {
        let was_idle = is_wizard_idle(pty);
        match pty.output.recv_timeout(IDLE_INTERVAL) {
            Ok((_, bytes)) => pty.process_output(&bytes),
            Err(_) if was_idle && is_wizard_idle(pty) => return,
            Err(_) => {}
        }
    }
}

/// Spawns the wizard after deleting any draft that the wizard of an earlier row has autosaved.
fn spawn_wizard_without_draft(sandbox: &Sandbox) -> Pty {
    fs::remove_dir_all(sandbox.home.join(".local/state/skilltailor/drafts")).ok();
    Pty::spawn_wizard(sandbox, &[], &[])
}

/// Returns the time from starting the wizard in `sandbox` to its first frame.
pub fn time_first_frame(sandbox: &Sandbox) -> Duration {
    let mut pty = spawn_wizard_without_draft(sandbox);
    wait_for_frame(&mut pty) - pty.started
}

/// Starts the wizard, sends `script`, pastes `pasted_text` unless it is empty, and waits until the
/// wizard is idle.
pub fn start_wizard(sandbox: &Sandbox, script: &str, pasted_text: &str) -> Pty {
    let mut pty = spawn_wizard_without_draft(sandbox);
    pty.assert_shows(labels::READY).send_keys(script);
    if !pasted_text.is_empty() {
        pty.send_bytes(&format!("\x1b[200~{pasted_text}\x1b[201~"));
    }
    // The wizard would appear idle if it had not started to read the input yet.
    thread::sleep(Duration::from_millis(50));
    wait_until_idle(&mut pty);
    pty
}

/// Returns the time from writing `key` to its frame. Then sends `undo_key`, unless it is empty.
pub fn time_key(pty: &mut Pty, key: &str, undo_key: &str) -> Duration {
    let start_time = Instant::now();
    let elapsed = wait_for_frame(pty.send_keys(key)) - start_time;
    wait_until_idle(pty);
    if !undo_key.is_empty() {
        wait_for_frame(pty.send_keys(undo_key));
        wait_until_idle(pty);
    }
    elapsed
}

/// Returns the peak resident memory of the wizard in `pty`.
pub fn read_wizard_peak_megabytes(pty: &Pty) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", pty.pid())).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    value.trim().trim_end_matches(" kB").parse::<f64>().unwrap() / 1024.0
}

/// Returns the peak resident memory of the binary when it runs `command_line`. The kernel records
/// one peak for all children of a process, so each measurement needs a new parent process.
pub fn measure_command_peak_megabytes(sandbox: &Sandbox, command_line: &str) -> f64 {
    let mut probe = sandbox.create_command(std::env::current_exe().unwrap());
    let output = CommandOutput::capture(probe.arg(MEMORY_PROBE_FLAG).args(command_line.split(' ')));
    output.assert_exit_code(0).stdout.trim().parse::<f64>().unwrap() / 1024.0
}

/// If `args` starts with `MEMORY_PROBE_FLAG`, runs the binary with the remaining arguments and
/// returns its peak resident memory in kilobytes.
pub fn run_memory_probe(args: &[String]) -> Option<i64> {
    let binary_args = args.strip_prefix(&[MEMORY_PROBE_FLAG.to_owned()])?;
    time_command(Command::new(BINARY).args(binary_args));
    Some(getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss())
}
