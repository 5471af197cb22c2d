//! Defers termination signals while a save is committed.

#[cfg(unix)]
use nix::sys::signal::{SigSet, SigmaskHow, Signal};

/// Runs `commit` with SIGINT, SIGTERM, SIGHUP and SIGQUIT blocked in this thread. A signal that
/// arrives meanwhile is delivered afterwards.
#[cfg(unix)]
pub fn defer_signals<T>(commit: impl FnOnce() -> T) -> T {
    let signals = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGQUIT];
    let previous_mask = SigSet::from_iter(signals).thread_swap_mask(SigmaskHow::SIG_BLOCK);
    let result = commit();
    if let Err(error) = previous_mask.and_then(|mask| mask.thread_set_mask()) {
        log::debug!("cannot change the signal mask: {error}");
    }
    result
}

/// Runs `commit`. Windows has no signal mask, so only the journal protects a save there.
#[cfg(not(unix))]
pub fn defer_signals<T>(commit: impl FnOnce() -> T) -> T {
    commit()
}
