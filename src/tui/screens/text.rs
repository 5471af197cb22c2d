//! A read-only screen of scrollable text, used for Help and for the result of a save.

use crate::{
    error::Result,
    render::{StyledLine, TextStyle},
    tui::{
        keymap::{Action, Mode},
        screen::{Page, Pane, Screen, Transition},
        session::Session,
    },
};

pub struct TextScreen {
    title: &'static str,
    lines: Vec<StyledLine>,
}

impl TextScreen {
    pub fn new(title: &'static str, lines: Vec<StyledLine>) -> Self {
        Self { title, lines }
    }
}

impl Screen for TextScreen {
    fn mode(&self) -> Mode {
        Mode::Text
    }

    fn rebuild_content(&mut self, _: &Session) {}

    fn build_page(&self, _: &Session) -> Page<'_> {
        Page {
            pane: Pane::new(StyledLine::new(TextStyle::Accent, self.title), &self.lines[..]),
            ..Page::default()
        }
    }

    fn handle_action(&mut self, action: Action, _: &mut Session) -> Result<Transition> {
        match action {
            Action::Open | Action::Help => Ok(Transition::Back),
            _ => Ok(Transition::Unhandled),
        }
    }

    fn get_key_label(&self, action: Action, _: &Session) -> Option<&'static str> {
        match action {
            Action::Open => Some("close"),
            Action::Back | Action::Help => Some(""),
            _ => None,
        }
    }
}
