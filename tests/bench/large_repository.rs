//! Measures key latency in a large git repository, while background jobs are running.
//!
//! The key rows of the main table wait until the wizard is idle before each key. This row does not,
//! so a job that blocks the UI thread delays the next key.

use std::{
    thread,
    time::{Duration, Instant},
};

use crate::{
    fixtures::{GLOB_OVERRIDE, build_resolver_command},
    measure::{measure_median, time_command, to_milliseconds},
    support::{Sandbox, driver::labels, lab::LATEST, pty::Pty, write_file},
};

pub const ROW_NAME: &str = "Key: 30 ms apart, in a repository of 80,000 files";

const FILE_COUNT: usize = 80_000;
const FILES_PER_DIRECTORY: usize = 20;
const DIRECTORIES_PER_PACKAGE: usize = 40;
const KEY_COUNT: u32 = 200;
const KEY_INTERVAL: Duration = Duration::from_millis(30);
const KEY_TIMEOUT: Duration = Duration::from_secs(30);
/// The goals, as multiples of the speed of one resolver run.
const MEDIAN_SPEEDUP_GOAL: u32 = 50;
const SLOWEST_SPEEDUP_GOAL: u32 = 10;

/// Returns a Markdown table with the median and the maximum key latency.
pub fn measure_key_latency() -> String {
    let sandbox = create_large_repository();
    let mut latencies = collect_key_latencies(&sandbox);
    latencies.sort();
    let resolver_milliseconds =
        measure_median(|| time_command(&mut build_resolver_command(&sandbox)));
    let format_cell = |latency: Duration| {
        let milliseconds = to_milliseconds(latency);
        format!("{milliseconds:.2} ms, {:.1}x", resolver_milliseconds / milliseconds)
    };
    format!(
        "| | Median (goal {MEDIAN_SPEEDUP_GOAL}x) | Slowest (goal {SLOWEST_SPEEDUP_GOAL}x) | \
         BMad's resolver |\n|---|--:|--:|--:|\n| {ROW_NAME} | {} | {} | {resolver_milliseconds:.2} ms |",
        format_cell(latencies[latencies.len() / 2]),
        format_cell(latencies[latencies.len() - 1]),
    )
}

/// Installs BMad in a repository with `FILE_COUNT` committed files and one `**` glob in a fact.
fn create_large_repository() -> Sandbox {
    let sandbox = Sandbox::install_bmad(LATEST);
    sandbox.write_override("bmad-prd.toml", GLOB_OVERRIDE);
    write_file(&sandbox.root.join("docs/terms.md"), "Terms");
    for file_index in 0..FILE_COUNT {
        let directory_index = file_index / FILES_PER_DIRECTORY;
        let package_index = directory_index / DIRECTORIES_PER_PACKAGE;
        let path = format!("packages/{package_index}/{directory_index}/{file_index}.rs");
        write_file(&sandbox.root.join(path), "");
    }
    sandbox.run_git("add -A");
    sandbox.run_git("-c gc.auto=0 commit -q -m base");
    sandbox
}

/// Starts the wizard, and sends `KEY_COUNT` keys that alternately move the cursor on Home down and
/// up. The first key follows the first frame, while the glob is still being expanded.
fn collect_key_latencies(sandbox: &Sandbox) -> Vec<Duration> {
    let mut pty = Pty::spawn_wizard(sandbox, &[], &[]);
    pty.assert_shows(labels::READY);
    let mut latencies = Vec::new();
    for key_index in 0..KEY_COUNT {
        let send_time = Instant::now();
        let key = if key_index % 2 == 0 { "down" } else { "up" };
        latencies.push(time_cursor_move(&mut pty, key));
        thread::sleep(KEY_INTERVAL.saturating_sub(send_time.elapsed()));
    }
    latencies
}

/// Returns the time from writing `key` to the output that draws the cursor on another row. A frame
/// that a background job causes does not end the measurement.
fn time_cursor_move(pty: &mut Pty, key: &str) -> Duration {
    while let Ok((_, bytes)) = pty.output.try_recv() {
        pty.process_output(&bytes);
    }
    let old_row = find_cursor_row(pty);
    let send_time = Instant::now();
    pty.send_keys(key);
    loop {
        let (arrival_time, bytes) = pty.output.recv_timeout(KEY_TIMEOUT).unwrap();
        pty.process_output(&bytes);
        let row = find_cursor_row(pty);
        if row.is_some() && row != old_row {
            return arrival_time - send_time;
        }
    }
}

/// Returns the index of the terminal row that has the list's cursor marker.
fn find_cursor_row(pty: &Pty) -> Option<usize> {
    pty.emulator.screen().contents().lines().position(|row| row.contains('▸'))
}
