//! Converts the key records of a Windows console to events. The module is compiled on every
//! platform, so that its tests run on every platform.

use std::{collections::VecDeque, iter};

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

// Virtual-key codes, with their names from `winuser.h`.
const VK_BACK: u16 = 0x08;
const VK_TAB: u16 = 0x09;
const VK_RETURN: u16 = 0x0d;
/// The Alt key.
const VK_MENU: u16 = 0x12;
const VK_ESCAPE: u16 = 0x1b;
const VK_PRIOR: u16 = 0x21;
const VK_NEXT: u16 = 0x22;
const VK_END: u16 = 0x23;
const VK_HOME: u16 = 0x24;
const VK_LEFT: u16 = 0x25;
const VK_UP: u16 = 0x26;
const VK_RIGHT: u16 = 0x27;
const VK_DOWN: u16 = 0x28;
const VK_DELETE: u16 = 0x2e;
const VK_NUMPAD0: u16 = 0x60;
const VK_NUMPAD9: u16 = 0x69;

// ASCII control characters, as UTF-16 code units.
const CTRL_A: u16 = 0x01;
const TAB: u16 = 0x09;
const LINE_FEED: u16 = 0x0a;
const CARRIAGE_RETURN: u16 = 0x0d;
const CTRL_Z: u16 = 0x1a;
const ESCAPE: u16 = 0x1b;

/// The fields of a Windows `KEY_EVENT_RECORD`.
#[derive(Clone, Copy, Debug)]
pub struct KeyRecord {
    pub is_down: bool,
    pub repeat_count: u16,
    pub virtual_key: u16,
    /// The UTF-16 code unit that the key types, or 0.
    pub code_unit: u16,
    pub modifiers: KeyModifiers,
}

#[derive(Debug, Default)]
pub struct EventQueue {
    events: VecDeque<Event>,
    /// The first code unit of a surrogate pair whose second code unit has not arrived yet.
    high_surrogate: Option<u16>,
}

impl EventQueue {
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn push(&mut self, event: Event) {
        self.events.push_back(event);
    }

    /// Converts `record` to a key event, and enqueues the event once for each repeat.
    pub fn push_key(&mut self, record: KeyRecord) {
        let key = if record.is_down {
            self.decode_key_press(record)
        } else if record.virtual_key == VK_MENU {
            // The character of an Alt code arrives with the release of Alt. So do some pasted
            // characters.
            self.decode_code_unit(record.code_unit).map(|character| KeyCode::Char(character).into())
        } else {
            None
        };
        if let Some(key) = key {
            self.events.extend(iter::repeat_n(Event::Key(key), record.repeat_count.max(1).into()));
        }
    }

    /// Dequeues the next event. The console delivers a paste as a burst of keys, so if
    /// `is_multiline_input` is true, an Enter or Tab that precedes another key is returned as text.
    pub fn pop(&mut self, is_multiline_input: bool) -> Option<Event> {
        let event = self.events.pop_front()?;
        let is_in_paste = is_multiline_input && self.events.front().is_some_and(Event::is_key);
        Some(match event.as_key_event().map(|key| key.code) {
            Some(KeyCode::Enter) if is_in_paste => Event::Paste("\n".to_owned()),
            Some(KeyCode::Tab) if is_in_paste => Event::Paste("\t".to_owned()),
            _ => event,
        })
    }

    fn decode_key_press(&mut self, record: KeyRecord) -> Option<KeyEvent> {
        let KeyRecord { virtual_key, code_unit, modifiers, .. } = record;
        let code = match (virtual_key, code_unit) {
            // These keys are the digits of an Alt code.
            (VK_NUMPAD0..=VK_NUMPAD9, _) if modifiers == KeyModifiers::ALT => return None,
            (_, LINE_FEED) => {
                return Some(KeyEvent::new(KeyCode::Char('j'), KeyModifiers::CONTROL));
            }
            (VK_BACK, _) => KeyCode::Backspace,
            (VK_TAB, _) if modifiers.contains(KeyModifiers::SHIFT) => KeyCode::BackTab,
            (VK_TAB, _) | (_, TAB) => KeyCode::Tab,
            (VK_RETURN, _) | (_, CARRIAGE_RETURN) => KeyCode::Enter,
            (VK_ESCAPE, _) | (_, ESCAPE) => KeyCode::Esc,
            (VK_PRIOR, _) => KeyCode::PageUp,
            (VK_NEXT, _) => KeyCode::PageDown,
            (VK_END, _) => KeyCode::End,
            (VK_HOME, _) => KeyCode::Home,
            (VK_LEFT, _) => KeyCode::Left,
            (VK_UP, _) => KeyCode::Up,
            (VK_RIGHT, _) => KeyCode::Right,
            (VK_DOWN, _) => KeyCode::Down,
            (VK_DELETE, _) => KeyCode::Delete,
            (_, CTRL_A..=CTRL_Z) => {
                let letter = char::from_u32(u32::from('a') + u32::from(code_unit - CTRL_A))?;
                return Some(KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL));
            }
            _ => KeyCode::Char(self.decode_code_unit(code_unit)?),
        };
        Some(KeyEvent::new(code, modifiers))
    }

    /// Returns the character that `code_unit` completes. Buffers a high surrogate.
    fn decode_code_unit(&mut self, code_unit: u16) -> Option<char> {
        match code_unit {
            // A modifier key or a dead key types no character.
            0..0x20 => None,
            0xd800..0xdc00 => {
                self.high_surrogate = Some(code_unit);
                None
            }
            _ => {
                let code_units = self.high_surrogate.take().into_iter().chain([code_unit]);
                char::decode_utf16(code_units).last()?.ok()
            }
        }
    }
}
