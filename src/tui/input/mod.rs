//! Reads key, mouse and resize events from the terminal.

#[cfg(windows)]
mod console;
pub mod records;
#[cfg(not(windows))]
mod tty;

use std::{
    io,
    sync::mpsc::{self, Sender},
    thread,
};

#[cfg(windows)]
pub(super) use console::Input;
#[cfg(not(windows))]
pub(super) use tty::Input;

use super::event_loop::LoopEvent;

/// A handle to the thread that blocks on the terminal on behalf of the UI thread.
///
/// The thread reads only while it owns the [`Input`], which it returns with the first event. It
/// therefore never consumes the keys that the user types into an external program.
pub(super) struct InputWaiter {
    input_sender: Sender<Input>,
}

impl InputWaiter {
    /// Starts the thread, which sends [`LoopEvent::InputReady`] to `event_sender`.
    pub fn spawn(event_sender: Sender<LoopEvent>) -> io::Result<Self> {
        let (input_sender, input_receiver) = mpsc::channel::<Input>();
        thread::Builder::new().name("input".to_owned()).spawn(move || {
            for mut input in input_receiver {
                let result = input.wait_for_event().map(|()| input);
                // The receiver is dropped when the wizard exits.
                event_sender.send(LoopEvent::InputReady(result)).ok();
            }
        })?;
        Ok(Self { input_sender })
    }

    /// Transfers `input` to the input thread, which sends it back when an event is ready.
    pub fn start_waiting(&self, input: Input) {
        self.input_sender.send(input).expect("the input thread runs until its handle is dropped");
    }
}
