//! Drives the wizard on an in-memory terminal.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::{
    Terminal,
    backend::TestBackend,
    buffer::{Buffer, Cell},
};
use skilltailor::tui::App;
use unicode_width::UnicodeWidthStr;

use super::Sandbox;

/// The text by which tests recognize a screen. No other wording belongs in `assert_shows`.
pub mod labels {
    /// Appears in the key hints of the wizard's initial screen.
    pub const READY: &str = "? help";
    pub const HOME: &str = "Customizations";
    pub const REVIEW: &str = "Review: Enter";
    pub const SAVED: &str = "Saved";
    /// Appears in the header while the draft has one step.
    pub const UNSAVED: &str = "1 unsaved";
    pub const NOTHING_TO_SAVE: &str = "nothing to save";
    pub const DRAFT_RESTORED: &str = "Restored the unsaved draft";
}

pub struct TuiDriver {
    pub app: App,
    pub terminal: Terminal<TestBackend>,
    /// The number of keystrokes sent so far, excluding typed text.
    pub key_count: usize,
}

/// Parses a key name such as `enter`, `ctrl-s` or `q`.
pub fn parse_key(name: &str) -> KeyEvent {
    let (modifiers, name) = match name.split_once('-') {
        Some(("ctrl", rest)) => (KeyModifiers::CONTROL, rest),
        Some(("alt", rest)) => (KeyModifiers::ALT, rest),
        _ => (KeyModifiers::NONE, name),
    };
    let code = match name {
        "enter" => KeyCode::Enter,
        "esc" => KeyCode::Esc,
        "tab" => KeyCode::Tab,
        "shift-tab" => KeyCode::BackTab,
        "space" => KeyCode::Char(' '),
        "backspace" => KeyCode::Backspace,
        "delete" => KeyCode::Delete,
        "up" => KeyCode::Up,
        "down" => KeyCode::Down,
        "left" => KeyCode::Left,
        "right" => KeyCode::Right,
        "home" => KeyCode::Home,
        "end" => KeyCode::End,
        "pgup" => KeyCode::PageUp,
        "pgdn" => KeyCode::PageDown,
        _ => KeyCode::Char(name.parse().unwrap_or_else(|_| panic!("unknown key name `{name}`"))),
    };
    KeyEvent::new(code, modifiers)
}

pub enum ScriptStep<'a> {
    Key(&'a str),
    Text(&'a str),
}

/// Parses `script`: key names separated by spaces, and text to type between `<` and `>`.
pub fn parse_script(script: &str) -> Vec<ScriptStep<'_>> {
    let parts = script.split(['<', '>']).enumerate();
    parts
        .flat_map(|(index, part)| {
            if index % 2 == 1 {
                vec![ScriptStep::Text(part)]
            } else {
                part.split_whitespace().map(ScriptStep::Key).collect()
            }
        })
        .collect()
}

impl TuiDriver {
    pub fn new(sandbox: &Sandbox) -> Self {
        Self::with_size(sandbox, 80, 24)
    }

    /// Starts the wizard on a terminal of `width` columns and `height` rows.
    pub fn with_size(sandbox: &Sandbox, width: u16, height: u16) -> Self {
        let terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        let mut driver = Self {
            app: App::new(sandbox.open_project(), None, None, true),
            terminal,
            key_count: 0,
        };
        driver.send_event(Event::FocusGained);
        driver
    }

    /// Runs one iteration of the event loop with `event`, and waits for the jobs that it starts.
    pub fn send_event(&mut self, event: Event) -> &mut Self {
        self.app.handle_event(event);
        self.draw_frame();
        self.app.start_background_work();
        if self.app.wait_for_jobs() {
            self.draw_frame();
        }
        self
    }

    /// Simulates the idle timeout, and waits for the jobs that it starts.
    pub fn trigger_idle_timeout(&mut self) -> &mut Self {
        self.app.handle_idle_timeout();
        self.app.wait_for_jobs();
        self
    }

    /// Draws a frame and returns it. `TestBackend`'s own buffer keeps stale cells after wide
    /// characters.
    fn draw_frame(&mut self) -> &Buffer {
        self.terminal.draw(|frame| self.app.draw(frame)).unwrap().buffer
    }

    /// Sends each key and each character of `script`, which has the format of `parse_script`.
    pub fn send_keys(&mut self, script: &str) -> &mut Self {
        for step in parse_script(script) {
            match step {
                ScriptStep::Key(name) => {
                    self.key_count += 1;
                    self.send_event(Event::Key(parse_key(name)));
                }
                ScriptStep::Text(text) => {
                    for character in text.chars() {
                        self.send_event(Event::Key(KeyCode::Char(character).into()));
                    }
                }
            }
        }
        self
    }

    /// Draws a new frame and returns its cells.
    pub fn draw_buffer(&mut self) -> Buffer {
        self.draw_frame().clone()
    }

    /// Draws a new frame and returns its text.
    pub fn draw_screen_text(&mut self) -> String {
        let buffer = self.draw_frame();
        let rows = buffer.content.chunks(buffer.area.width.into());
        rows.map(format_row).collect::<Vec<_>>().join("\n")
    }

    /// Returns the screen without borders, padding and empty rows, for inline snapshots.
    pub fn format_screen_text(&mut self) -> String {
        let screen = self.draw_screen_text().replace(|c| "╭╮╰╯├┤─│┃".contains(c), " ");
        let rows = screen.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" "));
        rows.filter(|row| !row.is_empty()).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    pub fn assert_shows(&mut self, text: &str) -> &mut Self {
        let screen = self.draw_screen_text();
        assert!(screen.contains(text), "{text:?} is missing from the screen:\n{screen}");
        self
    }

    /// Asserts that the screen does not contain `text`. Pass only test data, such as typed text: an
    /// assertion on a message would pass vacuously once the message is reworded.
    #[track_caller]
    pub fn assert_hides(&mut self, text: &str) -> &mut Self {
        let screen = self.draw_screen_text();
        assert!(!screen.contains(text), "unexpected {text:?} on the screen:\n{screen}");
        self
    }

    /// Asserts that the row with the cursor contains `text`.
    #[track_caller]
    pub fn assert_selects(&mut self, text: &str) -> &mut Self {
        let screen = self.draw_screen_text();
        let mut selected_rows = screen.lines().filter(|row| row.contains('▸'));
        assert!(selected_rows.any(|row| row.contains(text)), "{text:?} is not selected:\n{screen}");
        self
    }

    /// Clicks the first cell of the first occurrence of `text` on the screen.
    #[track_caller]
    pub fn click_text(&mut self, text: &str) -> &mut Self {
        let screen = self.draw_screen_text();
        let mut rows = screen.lines().enumerate();
        let (row, column) = rows
            .find_map(|(index, row)| Some((index, row[..row.find(text)?].width())))
            .unwrap_or_else(|| panic!("{text:?} is missing from the screen:\n{screen}"));
        self.send_event(Event::Mouse(MouseEvent {
            kind: MouseEventKind::Down(MouseButton::Left),
            column: column as u16,
            row: row as u16,
            modifiers: KeyModifiers::NONE,
        }))
    }

    /// Opens the review screen and confirms the save.
    #[track_caller]
    pub fn save(&mut self) -> &mut Self {
        self.send_keys("ctrl-s")
            .assert_shows(labels::REVIEW)
            .send_keys("enter")
            .assert_shows(labels::SAVED)
    }
}

/// Returns the text of a row of `cells`, without the cells that a wide character covers.
fn format_row(cells: &[Cell]) -> String {
    let mut text = String::new();
    let mut column = 0;
    while let Some(cell) = cells.get(column) {
        text += cell.symbol();
        column += cell.symbol().width().max(1);
    }
    text.trim_end().to_owned()
}
