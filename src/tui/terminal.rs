//! Switches the terminal to full-screen mode, and restores it on exit, on a panic and on a signal.

use std::{
    io, panic,
    sync::{
        Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering},
    },
};

use crossterm::{
    cursor, event, execute,
    terminal::{self, ClearType},
};

use super::autosave::DraftWriter;
use crate::fs::lock_mutex;

/// Whether the terminal is in full-screen mode. The panic hook and the signal thread also read it.
static IS_FULL_SCREEN: AtomicBool = AtomicBool::new(false);

/// The signal thread acquires this lock before it handles a signal.
static SIGNAL_LOCK: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy)]
pub(super) struct TerminalOptions {
    pub captures_mouse: bool,
}

/// Enables raw mode, the alternate screen, and the reporting of focus, paste and mouse events.
pub(super) fn enter_full_screen(options: TerminalOptions) -> io::Result<()> {
    IS_FULL_SCREEN.store(true, Ordering::SeqCst);
    terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        terminal::EnterAlternateScreen,
        terminal::Clear(ClearType::All),
        event::EnableFocusChange
    )?;
    // The legacy Windows console does not support bracketed paste.
    if let Err(error) = execute!(io::stdout(), event::EnableBracketedPaste) {
        log::debug!("cannot enable bracketed paste: {error}");
    }
    if options.captures_mouse {
        execute!(io::stdout(), event::EnableMouseCapture)?;
    }
    Ok(())
}

/// Reverses [`enter_full_screen`], and returns whether the terminal was in full-screen mode.
pub(super) fn restore_terminal() -> bool {
    if !IS_FULL_SCREEN.swap(false, Ordering::SeqCst) {
        return false;
    }
    // Every step runs even if an earlier one fails, because the terminal may not support it.
    let results = [
        execute!(io::stdout(), event::DisableBracketedPaste),
        execute!(io::stdout(), event::DisableMouseCapture),
        execute!(
            io::stdout(),
            event::DisableFocusChange,
            terminal::LeaveAlternateScreen,
            cursor::Show
        ),
        terminal::disable_raw_mode(),
    ];
    for error in results.into_iter().filter_map(Result::err) {
        log::debug!("cannot restore a terminal mode: {error}");
    }
    true
}

/// Makes a panic on any thread restore the terminal before the panic message is printed.
pub(super) fn install_panic_hook() {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic_info| {
        let _stdout_lock = io::stdout().lock();
        restore_terminal();
        previous_hook(panic_info);
    }));
}

/// Blocks the signal thread until the guard is dropped, so that a signal neither interrupts a save
/// nor autosaves an outdated draft.
pub(super) fn defer_signal_handling() -> MutexGuard<'static, ()> {
    lock_mutex(&SIGNAL_LOCK)
}

/// Starts a thread that flushes `draft_writer` and restores the terminal before a signal stops or
/// terminates the process.
#[cfg(unix)]
pub(super) fn spawn_signal_thread(
    options: TerminalOptions,
    draft_writer: DraftWriter,
) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};

    let mut signals =
        signal_hook::iterator::Signals::new([SIGTERM, SIGHUP, SIGINT, SIGQUIT, SIGTSTP])?;
    std::thread::Builder::new().name("signals".to_owned()).spawn(move || {
        for signal in &mut signals {
            if let Err(error) = handle_signal(signal, options, &draft_writer) {
                log::debug!("cannot resume after signal {signal}: {error}");
            }
        }
    })?;
    Ok(())
}

#[cfg(not(unix))]
pub(super) fn spawn_signal_thread(
    _options: TerminalOptions,
    _draft_writer: DraftWriter,
) -> io::Result<()> {
    Ok(())
}

/// Autosaves the draft, restores the terminal and runs the default action of `signal`. If the
/// process continues afterwards, enters full-screen mode again.
#[cfg(unix)]
fn handle_signal(
    signal: std::ffi::c_int,
    options: TerminalOptions,
    draft_writer: &DraftWriter,
) -> io::Result<()> {
    use signal_hook::{
        consts::{SIGINT, SIGQUIT, SIGWINCH},
        low_level::{emulate_default_handler, raise},
    };

    let _signal_guard = defer_signal_handling();
    if let Err(error) = draft_writer.flush() {
        log::debug!("cannot autosave the draft on signal {signal}: {error}");
    }
    // The lock prevents the UI thread from drawing a frame on the restored screen.
    let _stdout_lock = io::stdout().lock();
    let was_full_screen = restore_terminal();
    // While an external program has the terminal, Ctrl-C and Ctrl-\ are meant for that program.
    if was_full_screen || ![SIGINT, SIGQUIT].contains(&signal) {
        emulate_default_handler(signal)?;
    }
    if was_full_screen {
        enter_full_screen(options)?;
        // The resize event makes the UI thread redraw every cell.
        raise(SIGWINCH)?;
    }
    Ok(())
}

/// Sends SIGTSTP to the whole process group, as the terminal does on Ctrl-Z. If only this process
/// stopped, the shell would keep waiting for a parent such as `npx` or `uvx`.
#[cfg(unix)]
pub(super) fn suspend_process_group() -> io::Result<()> {
    Ok(rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?)
}

#[cfg(not(unix))]
pub(super) fn suspend_process_group() -> io::Result<()> {
    Ok(())
}
