//! A question with a list of options, and a pane that describes the highlighted option.

use crate::{
    error::Result,
    render::{StyledLine, TextStyle},
    tui::{
        keymap::{Action, Mode},
        screen::{Page, Pane, Screen, Transition},
        session::Session,
        widgets::list::{List, ListWidget},
        worker::Job,
    },
};

/// The footer lists the search key only if there are at least this many options.
const MIN_OPTIONS_FOR_SEARCH: usize = 5;

type RenderDetails<T> = Box<dyn Fn(&T, &Session) -> Vec<StyledLine>>;
type OnSubmit<T> = Box<dyn Fn(Vec<T>, &mut Session) -> Result<Transition>>;

/// Determines which options Enter submits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SelectionMode {
    /// Enter submits the highlighted option.
    Single,
    /// Enter submits the checked options, or the highlighted option if none is checked.
    Multiple,
    /// Enter submits the checked options, even if there are none.
    Checklist,
}

struct ChoiceOption<T> {
    line: StyledLine,
    value: T,
    /// The names that a search matches before the text of `line`.
    search_names: Vec<String>,
}

pub struct ChoiceScreen<T> {
    question: String,
    selection_mode: SelectionMode,
    options: Vec<ChoiceOption<T>>,
    list: List<T>,
    checked_values: Vec<T>,
    /// Returns the values that an option checks: the members of a group, or the value itself.
    expand_group: fn(&T) -> Vec<T>,
    render_details: RenderDetails<T>,
    /// Returns the jobs that load the data that `render_details` shows for an option.
    list_option_jobs: fn(&T) -> Vec<Job>,
    /// Returns the keys that select an option at once.
    list_shortcuts: fn(&T) -> &'static [&'static str],
    on_submit: OnSubmit<T>,
    /// Whether this is the quit confirmation, where the quit key must not open a second dialog.
    is_quit_prompt: bool,
    is_dialog: bool,
}

impl<T: Clone + PartialEq> ChoiceScreen<T> {
    /// Creates a single-selection screen. Enter calls `on_select` with the highlighted value.
    pub fn new(
        question: &str,
        render_details: impl Fn(&T, &Session) -> Vec<StyledLine> + 'static,
        on_select: impl Fn(T, &mut Session) -> Result<Transition> + 'static,
    ) -> Self {
        let on_submit =
            move |mut values: Vec<T>, session: &mut Session| on_select(values.remove(0), session);
        Self::with_selection_mode(question, SelectionMode::Single, render_details, on_submit)
    }

    /// Creates a screen on which Enter calls `on_submit` with the values that `selection_mode`
    /// selects.
    pub fn with_selection_mode(
        question: &str,
        selection_mode: SelectionMode,
        render_details: impl Fn(&T, &Session) -> Vec<StyledLine> + 'static,
        on_submit: impl Fn(Vec<T>, &mut Session) -> Result<Transition> + 'static,
    ) -> Self {
        Self {
            question: question.to_owned(),
            selection_mode,
            options: Vec::new(),
            list: List::default(),
            checked_values: Vec::new(),
            expand_group: |value| vec![value.clone()],
            render_details: Box::new(render_details),
            list_option_jobs: |_| Vec::new(),
            list_shortcuts: |_| &[],
            on_submit: Box::new(on_submit),
            is_quit_prompt: false,
            is_dialog: false,
        }
    }

    /// Appends an option that is displayed as `line`, and that a search finds by `search_names`.
    pub fn with_option(mut self, line: StyledLine, value: T, search_names: Vec<String>) -> Self {
        self.list.push(line.clone(), value.clone(), search_names.clone());
        self.options.push(ChoiceOption { line, value, search_names });
        self
    }

    /// Appends an option that is displayed as unstyled `text`.
    pub fn with_text_option(self, text: &str, value: T) -> Self {
        self.with_option(StyledLine::new(TextStyle::Plain, text), value, Vec::new())
    }

    /// Appends an option that can lose data. Its `text` is displayed as a warning.
    pub fn with_destructive_option(self, text: &str, value: T) -> Self {
        self.with_option(StyledLine::new(TextStyle::Warning, text), value, Vec::new())
    }

    /// Highlights the option with `value`, if one has been added.
    pub fn with_cursor_on(mut self, value: &T) -> Self {
        self.list.select_first_match(|candidate| candidate == value);
        self
    }

    pub fn with_checked_values(self, checked_values: Vec<T>) -> Self {
        Self { checked_values, ..self }
    }

    pub fn with_group_expansion(self, expand_group: fn(&T) -> Vec<T>) -> Self {
        Self { expand_group, ..self }
    }

    pub fn with_option_jobs(self, list_option_jobs: fn(&T) -> Vec<Job>) -> Self {
        Self { list_option_jobs, ..self }
    }

    pub fn with_shortcuts(self, list_shortcuts: fn(&T) -> &'static [&'static str]) -> Self {
        Self { list_shortcuts, ..self }
    }

    pub fn into_dialog(self) -> Self {
        Self { is_dialog: true, ..self }
    }

    pub fn into_quit_prompt(self) -> Self {
        Self { is_quit_prompt: true, ..self }
    }

    /// Returns whether `value` is checked. A group is checked if all of its members are.
    fn is_checked(&self, value: &T) -> bool {
        (self.expand_group)(value).iter().all(|member| self.checked_values.contains(member))
    }

    fn toggle_checkbox(&mut self, value: &T) {
        let was_checked = self.is_checked(value);
        let members = (self.expand_group)(value);
        self.checked_values.retain(|checked| !members.contains(checked));
        if !was_checked {
            self.checked_values.extend(members);
        }
    }

    fn render_option(&self, option: &ChoiceOption<T>) -> StyledLine {
        let line = option.line.clone();
        if self.selection_mode == SelectionMode::Single {
            line
        } else if self.is_checked(&option.value) {
            StyledLine::new(TextStyle::Added, "[x] ").append(line)
        } else {
            StyledLine::new(TextStyle::Dim, "[ ] ").append(line)
        }
    }
}

impl<T: Clone + PartialEq> Screen for ChoiceScreen<T> {
    fn mode(&self) -> Mode {
        Mode::Choice
    }

    fn rebuild_content(&mut self, _: &Session) {
        let mut list = List::default();
        for option in &self.options {
            let line = self.render_option(option);
            list.push(line, option.value.clone(), option.search_names.clone());
        }
        self.list.replace_entries(list);
    }

    fn build_page(&self, session: &Session) -> Page<'_> {
        let details = match self.list.selected() {
            Some(value) => (self.render_details)(value, session),
            None => Vec::new(),
        };
        Page {
            list: Some((StyledLine::new(TextStyle::Bold, &self.question), &self.list)),
            pane: Pane::new(StyledLine::default(), details),
            ..Page::default()
        }
    }

    fn handle_action(&mut self, action: Action, session: &mut Session) -> Result<Transition> {
        let submits_checked_values =
            self.selection_mode == SelectionMode::Checklist || !self.checked_values.is_empty();
        match (action, self.list.selected().cloned()) {
            (Action::Quit, _) if self.is_quit_prompt => Ok(Transition::Stay),
            (Action::Open, _) if submits_checked_values => {
                (self.on_submit)(self.checked_values.clone(), session)
            }
            (Action::Open, Some(value)) => (self.on_submit)(vec![value], session),
            (Action::ToggleSelection, Some(value))
                if self.selection_mode != SelectionMode::Single =>
            {
                self.toggle_checkbox(&value);
                self.rebuild_content(session);
                Ok(Transition::Dispatch(Action::Down))
            }
            _ => Ok(Transition::Unhandled),
        }
    }

    fn handle_unbound_key(&mut self, key_name: &str) -> Transition {
        let list_shortcuts = self.list_shortcuts;
        if self.list.select_first_match(|value| list_shortcuts(value).contains(&key_name)) {
            Transition::Dispatch(Action::Open)
        } else {
            Transition::Stay
        }
    }

    fn list_jobs(&self, _: &Session) -> Vec<Job> {
        self.list.selected().map(self.list_option_jobs).unwrap_or_default()
    }

    fn is_dialog(&self) -> bool {
        self.is_dialog
    }

    fn list_mut(&mut self) -> Option<&mut dyn ListWidget> {
        Some(&mut self.list)
    }

    fn get_key_label(&self, action: Action, _: &Session) -> Option<&'static str> {
        match (action, self.selection_mode) {
            (Action::Open, SelectionMode::Checklist) => Some("apply"),
            (Action::Open, _) if self.checked_values.is_empty() => Some("select"),
            (Action::Open, _) => Some("continue"),
            (Action::ToggleSelection, SelectionMode::Single) => Some(""),
            (Action::ToggleSelection, SelectionMode::Multiple) => Some("select multiple"),
            (Action::ToggleSelection, SelectionMode::Checklist) => Some("toggle"),
            (Action::Search, _) if self.options.len() < MIN_OPTIONS_FOR_SEARCH => Some(""),
            (Action::Quit, _) if self.is_dialog => Some(""),
            _ => None,
        }
    }
}
