//! Input from a Unix terminal.

use std::{io, time::Duration};

use crossterm::event::{self, Event};

pub struct Input {
    /// The event that ended `wait_for_event`.
    buffered_event: Option<Event>,
}

impl Input {
    pub fn open() -> io::Result<Self> {
        // The first poll installs crossterm's SIGWINCH handler. It must precede the first frame,
        // or a resize directly after that frame would be lost.
        event::poll(Duration::ZERO)?;
        Ok(Self { buffered_event: None })
    }

    /// Blocks until `try_read_event` has an event to return.
    pub fn wait_for_event(&mut self) -> io::Result<()> {
        if self.buffered_event.is_none() {
            self.buffered_event = Some(event::read()?);
        }
        Ok(())
    }

    /// Returns the next event, or `None` if reading it would block. A paste arrives as one event,
    /// so `_is_multiline_input` matters only on Windows.
    pub fn try_read_event(&mut self, _is_multiline_input: bool) -> io::Result<Option<Event>> {
        if self.buffered_event.is_some() {
            return Ok(self.buffered_event.take());
        }
        if event::poll(Duration::ZERO)? { event::read().map(Some) } else { Ok(None) }
    }
}
