//! Routes input and job results to the screens, and handles the actions that all screens share.

use std::panic;

use crossterm::event::{Event, KeyEvent, MouseButton, MouseEvent, MouseEventKind};
use ratatui::{Frame, layout::Position};

use super::{
    autosave::{DraftAutosaver, DraftWriter},
    draw::{self, KeyHint, PageLayout},
    event_loop::LoopEvent,
    external_programs::run_external_program,
    keymap::{self, Action, Binding, Mode},
    recovery::recover_saved_state,
    scheduler::JobScheduler,
    screen::{TerminalRequest, Transition},
    screen_stack::{CancelledForm, ScreenStack},
    screens::{
        actions::build_action_menu, add::build_add_prompt, editor::open_target, help,
        prompts::build_quit_prompt, review::ReviewScreen,
    },
    session::Session,
    widgets::text_box::TextBox,
    worker::{FinishedJob, Job},
};
use crate::{
    bmad::{OverrideLayer, Target},
    error::Result,
    project::Project,
    render::{Frontend, StyledLine},
};

/// The number of lines by which one scroll key or one step of the mouse wheel moves the pane.
const SCROLL_LINE_COUNT: isize = 3;

/// The state of the wizard. It does not depend on a real terminal.
pub struct App {
    session: Session,
    screens: ScreenStack,
    scheduler: JobScheduler,
    autosaver: DraftAutosaver,
    /// The index of the pane's first visible line, once the user has scrolled the pane.
    scroll_offset: Option<usize>,
    /// The layout of the last frame.
    layout: PageLayout,
    has_color: bool,
    /// A request that the event loop has not handled yet.
    request: Option<TerminalRequest>,
}

impl App {
    /// Opens Home, or the Editor for `target`.  The default `layer` is the team layer.
    pub fn new(
        project: Project,
        target: Option<&Target>,
        layer: Option<OverrideLayer>,
        has_color: bool,
    ) -> Self {
        let mut app = Self {
            session: Session::new(project, layer.unwrap_or(OverrideLayer::Team)),
            screens: ScreenStack::new(),
            scheduler: JobScheduler::spawn(),
            autosaver: DraftAutosaver::default(),
            scroll_offset: None,
            layout: PageLayout::default(),
            has_color,
            request: None,
        };
        if let Some(target) = target {
            let transition = open_target(&mut app.session, target, None);
            app.apply_transition(transition);
        }
        app
    }

    /// Labels the session as a demo, in the header and in the status line.
    pub fn into_demo(mut self) -> Self {
        self.session.is_demo = true;
        self.session.set_status("This is a demo: changes affect only the sample project.");
        self
    }

    /// Recovers an interrupted save, reports lost files, and restores the draft of an earlier
    /// session that ended without saving or discarding it.
    pub fn restore_previous_session(&mut self) {
        let mut warnings = recover_saved_state(&mut self.session);
        // Build Home first, so that it treats the customizations of the restored draft as new.
        self.screens.refresh_top_screen(&mut self.session);
        let transition = self.autosaver.restore_draft(&mut self.session, &mut warnings);
        self.apply_transition(transition);
        if !warnings.is_empty() {
            self.session.append_warning(&warnings.join(" "));
        }
    }

    /// Deletes the autosaved draft, which the user has saved or discarded by quitting. Returns the
    /// lines that list the written files.
    pub(super) fn finish_session(mut self) -> Vec<StyledLine> {
        self.autosaver.delete_draft();
        self.session.written_file_lines
    }

    pub fn has_quit(&self) -> bool {
        self.request == Some(TerminalRequest::Quit)
    }

    pub(super) fn has_request(&self) -> bool {
        self.request.is_some()
    }

    pub(super) fn take_request(&mut self) -> Option<TerminalRequest> {
        self.request.take()
    }

    /// Returns whether the focused text box accepts line breaks.
    pub fn accepts_line_breaks(&self) -> bool {
        self.screens.mode() == Mode::Form
    }

    /// Runs the program for `request`. The caller must have released the terminal.
    pub(super) fn run_external_program(&mut self, request: &TerminalRequest) {
        self.scroll_offset = None;
        let result = run_external_program(request, &mut self.screens, &mut self.session);
        self.apply_action_result(result);
    }

    // Background jobs

    pub(super) fn scheduler(&self) -> &JobScheduler {
        &self.scheduler
    }

    /// Starts the background jobs after an input event. Call it after drawing that event's frame.
    pub fn start_background_work(&mut self) {
        // A draft that was just saved must not be restored, even if the process is killed now.
        if self.session.draft.step_count() == 0
            && self.screens.get_home_query().is_none()
            && !self.screens.has_unaccepted_text()
        {
            self.autosaver.delete_draft();
        }
        // While the user types, the staleness check waits for the idle timeout.
        if !self.screens.mode().is_typing() {
            self.scheduler.request_staleness_check();
        }
        self.submit_next_job();
    }

    /// Handles the idle timeout: autosaves the draft and starts the deferred jobs. Returns whether
    /// to redraw.
    pub fn handle_idle_timeout(&mut self) -> bool {
        let had_status = self.session.status.is_some();
        self.write_autosave();
        self.scheduler.mark_user_idle();
        if self.screens.mode().is_typing() {
            self.scheduler.request_staleness_check();
        }
        self.submit_next_job();
        had_status != self.session.status.is_some()
    }

    /// Applies the result of `finished_job` and submits the next job. Returns whether to redraw.
    pub(super) fn handle_finished_job(&mut self, finished_job: FinishedJob) -> bool {
        let FinishedJob { job, revision, output } = finished_job;
        let output = output.unwrap_or_else(|payload| panic::resume_unwind(payload));
        self.scheduler.mark_job_finished();
        let has_changed = self.session.apply_job_output(&job, revision, output);
        self.submit_next_job();
        has_changed
    }

    /// Blocks until the worker thread has no job left, and returns whether to redraw. Tests call
    /// this in place of the event loop.
    pub fn wait_for_jobs(&mut self) -> bool {
        let mut has_changed = false;
        while self.scheduler.is_job_running() {
            if let Some(LoopEvent::JobFinished(finished_job)) = self.scheduler.receive_event(None) {
                has_changed |= self.handle_finished_job(finished_job);
            }
        }
        has_changed
    }

    fn submit_next_job(&mut self) {
        let needed_jobs = self.screens.list_jobs(&mut self.session);
        // The staleness check does not cover the list of files, so it is reloaded for each form.
        if self.screens.mode() != Mode::Form && !needed_jobs.contains(&Job::ProjectFiles) {
            self.session.clear_project_files();
        }
        self.scheduler.submit_next_job(needed_jobs, &self.session);
    }

    // Autosave

    pub(super) fn draft_writer(&self) -> &DraftWriter {
        self.autosaver.writer()
    }

    /// Updates the snapshot of the draft that the signal thread can write. Does no I/O.
    pub(super) fn stage_autosave(&mut self) {
        let form = self.screens.find_form_state(&self.session);
        let query = self.screens.get_home_query().map(str::to_owned);
        self.autosaver.stage_draft(&self.session, form, query);
    }

    /// Writes the draft to the state directory.
    pub(super) fn write_autosave(&mut self) {
        self.stage_autosave();
        if let Err(error) = self.autosaver.writer().flush()
            && self.session.status.is_none()
        {
            self.session.set_warning(&format!(
                "Cannot autosave the draft: {error}. A crash would lose the unsaved changes."
            ));
        }
    }

    // Input

    /// Handles one terminal `event`. Never waits for the worker thread.
    pub fn handle_event(&mut self, event: Event) {
        self.scheduler.mark_user_active();
        match event {
            Event::Key(key) => self.handle_key(key),
            Event::Paste(text) => self.edit_text(&mut |text_box| text_box.paste_text(&text)),
            Event::Mouse(mouse) => self.handle_mouse(mouse),
            _ => {}
        }
    }

    fn handle_key(&mut self, key: KeyEvent) {
        self.session.status = None;
        let mode = self.screens.mode();
        let key_name = keymap::format_key_name(key);
        if let Some(action) = keymap::find_action(mode, &key_name) {
            self.handle_action(action);
        } else if mode.is_typing() {
            self.edit_text(&mut |text_box| match keymap::get_typed_character(key) {
                Some(character) => text_box.insert_character(character),
                None => text_box.handle_key(&key_name),
            });
        } else {
            let transition =
                self.screens.refresh_top_screen(&mut self.session).handle_unbound_key(&key_name);
            self.apply_transition(transition);
        }
    }

    fn edit_text(&mut self, edit: &mut dyn FnMut(&mut TextBox)) {
        self.scroll_offset = None;
        self.screens.edit_text(&mut self.session, edit);
    }

    fn handle_mouse(&mut self, mouse: MouseEvent) {
        let mode = self.screens.mode();
        let position = Position::new(mouse.column, mouse.row);
        if mouse.kind == MouseEventKind::Down(MouseButton::Left)
            && let Some(action) = self.screens.top().find_click_action(position)
        {
            self.screens.close_search(&mut self.session);
            return self.handle_action(action);
        }
        let is_over_list = self.layout.list_area.contains(position);
        let is_over_view_tabs = mode == Mode::Editor && mouse.row + 1 == self.layout.pane_area.y;
        match mouse.kind {
            MouseEventKind::ScrollUp if is_over_list => self.handle_action(Action::Up),
            MouseEventKind::ScrollUp => self.handle_action(Action::ScrollUp),
            MouseEventKind::ScrollDown if is_over_list => self.handle_action(Action::Down),
            MouseEventKind::ScrollDown => self.handle_action(Action::ScrollDown),
            MouseEventKind::Down(MouseButton::Left) if is_over_list && mode != Mode::Form => {
                self.handle_list_click(mouse.row);
            }
            MouseEventKind::Down(MouseButton::Left) if is_over_view_tabs => {
                self.handle_action(Action::CycleView);
            }
            _ => {}
        }
    }

    /// Selects the list row at terminal row `y`, or opens it if it is already selected.
    fn handle_list_click(&mut self, y: u16) {
        self.session.status = None;
        self.scroll_offset = None;
        let row_index = self.layout.list_offset + usize::from(y - self.layout.list_area.y);
        let Some(list) = self.screens.refresh_top_screen(&mut self.session).list_mut() else {
            return;
        };
        if list.select_row(row_index) {
            self.handle_action(Action::Open);
        }
    }

    // Actions

    /// Passes `action` to the top screen, and handles it here if the screen does not.
    fn handle_action(&mut self, action: Action) {
        // During a search, Esc closes only the search box.
        let mut result = if action == Action::Back && self.screens.search_box.is_some() {
            Ok(Transition::Stay)
        } else {
            self.screens
                .refresh_top_screen(&mut self.session)
                .handle_action(action, &mut self.session)
        };
        if matches!(action, Action::Open | Action::Back | Action::Quit | Action::Review) {
            self.screens.close_search(&mut self.session);
        }
        if matches!(result, Ok(Transition::Unhandled)) {
            result = self.handle_shared_action(action);
        } else {
            self.scroll_offset = None;
        }
        self.apply_action_result(result);
    }

    /// Handles an `action` that has the same meaning on every screen.
    fn handle_shared_action(&mut self, action: Action) -> Result<Transition> {
        let mode = self.screens.mode();
        let has_unaccepted_text = self.screens.has_unaccepted_text();
        let session = &mut self.session;
        let transition = match action {
            Action::Back if mode == Mode::Form && has_unaccepted_text => self.cancel_form(),
            Action::Back => Transition::Back,
            Action::RestoreCancelledForm => self.reopen_cancelled_form(),
            Action::Quit if session.draft.is_empty() && !has_unaccepted_text => {
                Transition::ReleaseTerminal(TerminalRequest::Quit)
            }
            Action::Quit => Transition::push(build_quit_prompt(has_unaccepted_text)),
            Action::Suspend => Transition::ReleaseTerminal(TerminalRequest::Suspend),
            Action::Guide => Transition::push(build_add_prompt(session.project())),
            Action::Problems | Action::History => {
                Transition::Home.then(Transition::Dispatch(action))
            }
            Action::ListActions => Transition::push(build_action_menu(self.screens.top(), session)),
            Action::Help => {
                let page = self.screens.refresh_top_screen(session).build_page(session);
                Transition::push(help::build_help_screen(mode, page))
            }
            Action::Review if session.draft.is_empty() => {
                session.set_status("There is nothing to save.");
                Transition::Stay
            }
            Action::Review => Transition::push(ReviewScreen::default()),
            Action::Undo => {
                session.undo_step();
                Transition::Stay
            }
            Action::Redo => {
                session.redo_step()?;
                Transition::Stay
            }
            Action::UndoSave if !session.draft.is_empty() => {
                session.set_warning(
                    "Cannot undo a save while there are unsaved changes. Save or undo them first.",
                );
                Transition::Stay
            }
            Action::UndoSave => {
                session.undo_save()?;
                Transition::push(ReviewScreen::default())
            }

            Action::Search => Transition::Search(String::new()),
            Action::NewLine => {
                self.edit_text(&mut |text_box| text_box.insert_character('\n'));
                Transition::Stay
            }
            Action::Clear => {
                self.edit_text(&mut |text_box| text_box.handle_key("ctrl-u"));
                Transition::Stay
            }
            _ => {
                self.handle_movement(action);
                Transition::Stay
            }
        };
        Ok(transition)
    }

    fn cancel_form(&mut self) -> Transition {
        let layer = self.session.layer;
        self.screens.cancelled_form = self.screens.pop().map(|form| CancelledForm { form, layer });
        self.session.set_status("Cancelled. Press Ctrl-Y to restore the text.");
        Transition::Stay
    }

    fn reopen_cancelled_form(&mut self) -> Transition {
        let Some(CancelledForm { form, layer }) = self.screens.cancelled_form.take() else {
            return Transition::Stay;
        };
        self.session.switch_layer(layer);
        Transition::Push(form)
    }

    /// Moves the list cursor for `action`, or scrolls the pane if the screen has no list.
    fn handle_movement(&mut self, action: Action) {
        let is_form = self.screens.mode() == Mode::Form;
        let list = if is_form {
            None
        } else {
            self.screens.refresh_top_screen(&mut self.session).list_mut()
        };
        let area = if list.is_some() { self.layout.list_area } else { self.layout.pane_area };
        let page_size = area.height.max(2) as isize - 1;
        let distance = match action {
            Action::Up => -1,
            Action::Down => 1,
            Action::PageUp => -page_size,
            Action::PageDown => page_size,
            Action::First => isize::MIN,
            Action::Last => isize::MAX,
            Action::ScrollUp => return self.scroll_pane(-SCROLL_LINE_COUNT),
            Action::ScrollDown => return self.scroll_pane(SCROLL_LINE_COUNT),
            _ => return,
        };
        match list {
            Some(list) => {
                list.move_cursor(distance);
                self.scroll_offset = None;
            }
            None => self.scroll_pane(distance),
        }
    }

    /// Scrolls the pane by `distance` lines. A negative `distance` scrolls up.
    fn scroll_pane(&mut self, distance: isize) {
        let offset = self.scroll_offset.unwrap_or(self.layout.pane_offset);
        self.scroll_offset =
            Some(offset.saturating_add_signed(distance).min(self.layout.max_pane_offset));
    }

    /// Applies the transition in `result`, or displays its error in the status line.
    fn apply_action_result(&mut self, result: Result<Transition>) {
        match result {
            Ok(transition) => self.apply_transition(transition),
            Err(error) => {
                self.session.set_warning(&Frontend::Tui.format_error(&error));
                self.scroll_offset = None;
            }
        }
    }

    fn apply_transition(&mut self, transition: Transition) {
        match transition {
            Transition::Stay | Transition::Unhandled => return,
            Transition::Back => drop(self.screens.pop()),
            Transition::Push(screen) => self.screens.push(screen),
            Transition::Home => self.screens.pop_to_home(),
            Transition::Sequence(first, second) => {
                self.apply_transition(*first);
                self.apply_transition(*second);
            }
            Transition::Dispatch(action) => self.handle_action(action),
            Transition::Search(query) => {
                self.screens.search_box = Some(TextBox::new(&query));
                // An empty edit applies the initial query to the list.
                self.edit_text(&mut |_| {});
            }
            Transition::ReleaseTerminal(request) => self.request = Some(request),
        }
        self.scroll_offset = None;
    }

    // Drawing

    pub fn draw(&mut self, frame: &mut Frame) {
        self.screens.refresh_visible_screens(&mut self.session);
        let mut page = self.screens.top().build_page(&self.session);
        page.search = self.screens.search_box.as_ref();
        let backdrop = self.screens.find_backdrop().map(|screen| screen.build_page(&self.session));
        self.layout = draw::draw_page(
            frame,
            &self.session,
            &page,
            backdrop.as_ref(),
            &self.list_key_hints(),
            self.scroll_offset,
        );
        draw::apply_terminal_workarounds(frame.buffer_mut(), self.has_color);
    }

    /// Lists the keys that the footer displays in the current mode.
    fn list_key_hints(&self) -> Vec<KeyHint> {
        keymap::list_bindings(self.screens.mode())
            .map(|binding| KeyHint { key: binding.keys[0], label: self.get_key_label(binding) })
            .filter(|hint| !hint.label.is_empty())
            .collect()
    }

    /// Returns the footer label of `binding`, which is empty if the footer omits the key.
    fn get_key_label(&self, binding: &Binding) -> &'static str {
        let mode = self.screens.mode();
        let screen = self.screens.top();
        match binding.action {
            action if mode != Mode::Form && !self.session.supports_action(action) => "",
            action if !screen.supports_action(action, &self.session) => "",

            Action::Back if mode == Mode::Search => "close search",
            Action::Back if mode == Mode::Form || screen.is_dialog() => "cancel",
            action => screen.get_key_label(action, &self.session).unwrap_or(binding.label),
        }
    }
}
