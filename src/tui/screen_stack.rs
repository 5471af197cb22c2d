//! The open screens, from Home at the bottom to the focused screen at the top.

use super::{
    keymap::Mode,
    screen::Screen,
    screens::{form::FormState, home::HomeScreen},
    session::Session,
    widgets::text_box::TextBox,
    worker::Job,
};
use crate::bmad::OverrideLayer;

struct OpenScreen {
    screen: Box<dyn Screen>,
    /// The session revision that `screen` was last built for.
    built_revision: Option<u64>,
}

impl OpenScreen {
    fn new(screen: Box<dyn Screen>) -> Self {
        Self { screen, built_revision: None }
    }

    /// Rebuilds the screen if the revision of `session` has changed, and returns whether it was
    /// rebuilt.
    fn rebuild_if_stale(&mut self, session: &mut Session) -> bool {
        if self.built_revision == Some(session.revision) {
            return false;
        }
        self.built_revision = Some(session.revision);
        self.screen.rebuild_content(session);
        session.created_item_key = None;
        true
    }
}

/// A form that was closed before its typed text was applied to the draft.
pub(super) struct CancelledForm {
    pub form: Box<dyn Screen>,
    /// The layer that the text was typed for.
    pub layer: OverrideLayer,
}

pub(super) struct ScreenStack {
    /// Never empty: the first screen is Home.
    screens: Vec<OpenScreen>,
    /// The query that is being typed to filter the top screen.
    pub search_box: Option<TextBox>,
    /// The most recently cancelled form, which Ctrl-Y reopens.
    pub cancelled_form: Option<CancelledForm>,
}

impl ScreenStack {
    pub fn new() -> Self {
        let home = OpenScreen::new(Box::new(HomeScreen::default()));
        Self { screens: vec![home], search_box: None, cancelled_form: None }
    }

    pub fn push(&mut self, screen: Box<dyn Screen>) {
        self.screens.push(OpenScreen::new(screen));
    }

    /// Removes and returns the top screen, unless it is Home.
    pub fn pop(&mut self) -> Option<Box<dyn Screen>> {
        if self.screens.len() == 1 {
            return None;
        }
        self.screens.pop().map(|open_screen| open_screen.screen)
    }

    pub fn pop_to_home(&mut self) {
        self.screens.truncate(1);
    }

    fn top_index(&self) -> usize {
        self.screens.len() - 1
    }

    /// Returns the top screen without rebuilding it.
    pub fn top(&self) -> &dyn Screen {
        &*self.screens[self.top_index()].screen
    }

    /// Rebuilds the top screen if it is stale, and returns it.
    pub fn refresh_top_screen(&mut self, session: &mut Session) -> &mut dyn Screen {
        let index = self.top_index();
        let top = &mut self.screens[index];
        if top.rebuild_if_stale(session)
            && let Some(search_box) = &self.search_box
        {
            top.screen.filter_list(Some(search_box.text()), session);
        }
        &mut *top.screen
    }

    /// Rebuilds the top screen and the backdrop if they are stale.
    pub fn refresh_visible_screens(&mut self, session: &mut Session) {
        self.refresh_top_screen(session);
        if let Some(index) = self.find_backdrop_index() {
            self.screens[index].rebuild_if_stale(session);
        }
    }

    fn find_backdrop_index(&self) -> Option<usize> {
        if !self.top().is_dialog() {
            return None;
        }
        self.screens.iter().rposition(|open_screen| !open_screen.screen.is_dialog())
    }

    /// Returns the screen that is drawn behind the top screen, if the top screen is a dialog.
    pub fn find_backdrop(&self) -> Option<&dyn Screen> {
        Some(&*self.screens[self.find_backdrop_index()?].screen)
    }

    /// Returns the mode that selects the key bindings.
    pub fn mode(&self) -> Mode {
        if self.search_box.is_some() { Mode::Search } else { self.top().mode() }
    }

    /// Lists the jobs that the top screen and the backdrop need, most urgent first.
    pub fn list_jobs(&mut self, session: &mut Session) -> Vec<Job> {
        self.refresh_visible_screens(session);
        let mut jobs = self.top().list_jobs(session);

        if let Some(backdrop) = self.find_backdrop() {
            jobs.extend(backdrop.list_jobs(session));
        }
        jobs
    }

    /// Applies `edit` to the search box if it is open, and otherwise to the top screen's text box.
    pub fn edit_text(&mut self, session: &mut Session, edit: &mut dyn FnMut(&mut TextBox)) {
        let Some(search_box) = &mut self.search_box else {
            self.refresh_top_screen(session).edit_text_box(edit, session);
            return;
        };
        edit(search_box);
        let query = search_box.text().to_owned();
        self.refresh_top_screen(session).filter_list(Some(&query), session);
    }

    pub fn close_search(&mut self, session: &mut Session) {
        if self.search_box.take().is_some() {
            self.refresh_top_screen(session).filter_list(None, session);
        }
    }

    /// Returns whether any screen has typed text that is not in the draft yet.
    pub fn has_unaccepted_text(&self) -> bool {
        self.screens.iter().any(|open_screen| open_screen.screen.has_unaccepted_text())
    }

    /// Returns the state of the first form that has unaccepted text.
    pub fn find_form_state(&self, session: &Session) -> Option<FormState> {
        self.screens.iter().find_map(|open_screen| open_screen.screen.get_form_state(session))
    }

    /// Returns the text in the search box, if it is open on Home and not empty.
    pub fn get_home_query(&self) -> Option<&str> {
        let query = self.search_box.as_ref()?.text();
        if self.screens.len() == 1 && !query.is_empty() { Some(query) } else { None }
    }
}
