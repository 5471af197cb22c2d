//! Input from a Windows console. crossterm's own reader drops emoji and Alt codes.

use std::io;

use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use crossterm_winapi::{Console, EventFlags, Handle, InputRecord, ScreenBuffer};

use super::records::{EventQueue, KeyRecord};

pub struct Input {
    console: Console,
    queue: EventQueue,
}

impl Input {
    pub fn open() -> io::Result<Self> {
        Ok(Self { console: Handle::current_in_handle()?.into(), queue: EventQueue::default() })
    }

    /// Blocks until `try_read_event` has an event to return.
    pub fn wait_for_event(&mut self) -> io::Result<()> {
        while self.queue.is_empty() {
            let record = self.console.read_single_input_event()?;
            self.enqueue_record(record);
        }
        Ok(())
    }

    /// Returns the next event, or `None` if reading it would block. If `is_multiline_input` is
    /// true, a pasted line break or tab is returned as text.
    pub fn try_read_event(&mut self, is_multiline_input: bool) -> io::Result<Option<Event>> {
        for record in self.console.read_console_input()? {
            self.enqueue_record(record);
        }
        Ok(self.queue.pop(is_multiline_input))
    }

    fn enqueue_record(&mut self, record: InputRecord) {
        match record {
            InputRecord::KeyEvent(key) => self.queue.push_key(KeyRecord {
                is_down: key.key_down,
                repeat_count: key.repeat_count,
                virtual_key: key.virtual_key_code,
                code_unit: key.u_char,
                modifiers: (&key.control_key_state).into(),
            }),
            InputRecord::MouseEvent(record) => {
                if let Some(event) = convert_mouse_record(record) {
                    self.queue.push(event);
                }
            }
            InputRecord::WindowBufferSizeEvent(_) => self.queue.push(Event::Resize(0, 0)),
            InputRecord::FocusEvent(_) => self.queue.push(Event::FocusGained),
            InputRecord::MenuEvent(_) => {}
        }
    }
}

/// Converts a wheel step or a left click to an event. Returns `None` for any other `record`.
fn convert_mouse_record(record: crossterm_winapi::MouseEvent) -> Option<Event> {
    let kind = match record.event_flags {
        EventFlags::MouseWheeled if record.button_state.scroll_up() => MouseEventKind::ScrollUp,
        EventFlags::MouseWheeled => MouseEventKind::ScrollDown,
        EventFlags::PressOrRelease | EventFlags::DoubleClick
            if record.button_state.left_button() =>
        {
            MouseEventKind::Down(MouseButton::Left)
        }
        _ => return None,
    };
    // The record's position is relative to the screen buffer, which includes the scrollback.
    let window_top = ScreenBuffer::current().ok()?.info().ok()?.terminal_window().top;
    let column = record.mouse_position.x.try_into().ok()?;
    let row = (record.mouse_position.y - window_top).try_into().ok()?;
    Some(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }))
}
