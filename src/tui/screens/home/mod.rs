//! The Home screen: four panels, a search over all of them, and the details of the selected row.

mod contents;
mod customization_actions;
mod customization_pane;
mod history;
mod pack;
mod panels;
mod panes;
mod patches;
mod prompt_excerpt;
mod row_actions;
mod rows;
mod scope_table;
mod search;

use std::{cell::OnceCell, path::PathBuf, rc::Rc};

pub use customization_actions::handle_customization_action;
use foldhash::HashSet;
use ratatui::layout::Position;

use self::{
    contents::{ListOptions, build_customizations_panel, build_problems_panel, build_skills_panel},
    customization_pane::list_customization_jobs,
    history::{SaveList, build_history_panel},
    panels::{PanelId, Panels},
    patches::StoredChange,
    row_actions::find_first_overridden_key,
    rows::{CustomizationRow, RowRenderer},
    search::SearchIndex,
};
use super::{
    add::AddOption, editor::open_target, problems::get_patch_action, scope::list_scope_jobs,
};
use crate::{
    bmad::{OverrideLayer, Target},
    customization::{Customization, list_customizations},
    document::KeyPath,
    error::{Result, SuggestedAction},
    lint::{Diagnostic, Rule},
    project::PackRecord,
    render::{StyledLine, TextStyle},
    tui::{
        keymap::{Action, Mode, acts_on_selection},
        screen::{Page, Screen, Transition},
        session::Session,
        widgets::list::{List, ListWidget},
        worker::Job,
    },
};

#[derive(Clone, Debug, PartialEq)]
enum HomeRow {
    Customization(CustomizationRow),
    StoredChange(Box<StoredChange>),
    Pack(Box<PackRecord>),
    /// A file that BMad does not load, because it needs a migration or has a merge conflict.
    UnloadedFile(PathBuf),
    /// Offered while the project has no customizations.
    FirstStep(AddOption),
    /// The first step that saves the edits which the problem at this index reports.
    KeepEdits(usize),
    Target(Target),
    /// An index into `Session::diagnostics`.
    Problem(usize),
    /// The number of a save.
    Save(u64),
    Action(Action),
    /// A goal that the search found.
    Goal(AddOption),
    /// A field that the search found.
    Field(Target, KeyPath),
    /// Adds the search query as a persistent fact.
    AddFact,
}

struct SearchResults {
    query: String,
    list: List<HomeRow>,
}

#[derive(Default)]
pub struct HomeScreen {
    panels: Panels,
    options: ListOptions,
    customizations: Rc<[Customization]>,
    /// The session's count of external changes when `customizations` was loaded.
    external_change_count: Option<u64>,
    /// Loaded when the History panel gets the focus.
    saves: Option<Rc<SaveList>>,
    /// Displayed instead of `panels` until the user presses Esc.
    search_results: Option<SearchResults>,
    /// Built by the first search, and dropped when the project changes.
    search_index: OnceCell<SearchIndex>,
}

impl HomeScreen {
    fn selected_row(&self) -> Option<&HomeRow> {
        match &self.search_results {
            Some(results) => results.list.selected(),
            None => self.panels.get_list(self.panels.focus).selected(),
        }
    }

    /// Reloads the customizations. Returns the first one that the user's own edit has added.
    fn reload_customizations(&mut self, session: &Session) -> Option<HomeRow> {
        // The Problems panel reports this error.
        let current = list_customizations(session.project()).unwrap_or_else(|error| {
            log::debug!("cannot list customizations: {:?}", error.to_string());
            Vec::new()
        });
        let previous = std::mem::replace(&mut self.customizations, current.into());
        let change_count = session.external_change_count;
        if self.external_change_count.replace(change_count) != Some(change_count) {
            return None;
        }
        let known: HashSet<_> = previous.iter().map(Customization::identity).collect();
        let mut rows = CustomizationRow::list_all(&self.customizations).into_iter();
        rows.find(|row| !known.contains(&row.identity())).map(HomeRow::Customization)
    }

    /// Loads the saves if their panel has the focus, and they are not loaded or are stale.
    fn reload_saves(&mut self, session: &Session) -> Result<()> {
        let project = session.draft.saved_project();
        self.saves.take_if(|saves| saves.is_stale(project));
        let mut result = Ok(());
        if self.saves.is_none() && self.panels.focus == PanelId::History {
            result = SaveList::load(project).map(|saves| self.saves = Some(saves.into()));
        }
        self.panels.replace_panel(PanelId::History, build_history_panel(self.saves.as_ref()));
        result
    }

    fn focus_panel(&mut self, id: PanelId, session: &Session) -> Result<()> {
        self.search_results = None;
        self.panels.focus = id;
        self.reload_saves(session)
    }

    fn run_search(&self, query: &str, session: &Session) -> List<HomeRow> {
        let index = self.search_index.get_or_init(|| SearchIndex::new(session.project()));
        let results =
            index.list_results(query, &RowRenderer::new(session, self.customizations.clone()));
        results.with_min_height(self.panels.height())
    }

    /// Closes the search results, and selects the highlighted result or its target in a panel.
    fn close_search(&mut self, results: &SearchResults) {
        let (id, row) = match results.list.selected() {
            Some(HomeRow::Target(target) | HomeRow::Field(target, _)) => {
                (PanelId::Skills, HomeRow::Target(target.clone()))
            }
            Some(row @ HomeRow::Customization(_)) => (PanelId::Customizations, row.clone()),
            _ => return,
        };
        if self.panels.get_list_mut(id).select_first_match(|other| *other == row) {
            self.panels.focus = id;
        }
    }

    fn handle_row_action(&self, action: Action, session: &mut Session) -> Result<Transition> {
        match (self.selected_row(), action, &self.saves) {
            (Some(HomeRow::Save(number)), Action::Open, Some(saves)) => {
                saves.start_revert(*number, session)
            }
            (Some(HomeRow::Target(target)), Action::Open, _)
                if self.options.shows_only_overridden =>
            {
                let key = find_first_overridden_key(session.project(), target);
                Ok(open_target(session, target, key))
            }
            (Some(row), ..) => row.handle_action(
                action,
                self.search_results.as_ref().map_or("", |results| &results.query),
                session,
            ),
            (None, ..) => Ok(Transition::Unhandled),
        }
    }

    /// Returns whether Esc moves the focus back to the first panel.
    fn is_secondary_panel_focused(&self) -> bool {
        matches!(self.panels.focus, PanelId::Problems | PanelId::History)
    }
}

impl Screen for HomeScreen {
    fn mode(&self) -> Mode {
        if self.panels.focus == PanelId::Problems { Mode::Problems } else { Mode::Home }
    }

    fn rebuild_content(&mut self, session: &Session) {
        if self.search_index.get().is_some_and(|index| index.is_stale(session.project())) {
            self.search_index.take();
        }
        let new_row = self.reload_customizations(session);
        let renderer = Rc::new(RowRenderer::new(session, self.customizations.clone()));
        self.panels.replace_panel(
            PanelId::Customizations,
            build_customizations_panel(&renderer, self.options, session),
        );
        self.panels
            .replace_panel(PanelId::Skills, build_skills_panel(&renderer, self.options, session));
        self.panels.replace_panel(PanelId::Problems, build_problems_panel(session));
        if let Err(error) = self.reload_saves(session) {
            log::debug!("cannot list the saves: {:?}", error.to_string());
        }
        if let Some(new_row) = new_row {
            self.panels
                .get_list_mut(PanelId::Customizations)
                .select_first_match(|row| *row == new_row);
        }
        if let Some(mut results) = self.search_results.take() {
            results.list.replace_entries(self.run_search(&results.query, session));
            self.search_results = Some(results);
        }
    }

    fn filter_list(&mut self, query: Option<&str>, session: &Session) {
        if self.is_secondary_panel_focused() {
            return self.panels.apply_filter(query);
        }
        // The results stay visible after the user stops typing.
        let Some(query) = query.map(str::trim) else { return };
        if query.is_empty() {
            self.search_results = None;
        } else if self.search_results.as_ref().is_none_or(|results| results.query != query) {
            let list = self.run_search(query, session);
            self.search_results = Some(SearchResults { query: query.to_owned(), list });
        }
    }

    fn list_jobs(&self, session: &Session) -> Vec<Job> {
        let mut jobs = vec![Job::SearchIndex];
        match self.selected_row() {
            Some(HomeRow::Customization(row)) => {
                jobs.extend(list_customization_jobs(session.project(), row))
            }
            Some(HomeRow::Field(target, _)) => {
                jobs.extend(list_scope_jobs(std::slice::from_ref(target)))
            }
            _ => {}
        }
        jobs.extend([Job::TokenCounts, Job::Lint]);
        jobs
    }

    fn build_page(&self, session: &Session) -> Page<'_> {
        let list: (StyledLine, &dyn ListWidget) = match &self.search_results {
            Some(results) => (
                StyledLine::new(TextStyle::Accent, "/ ").push(TextStyle::Bold, &results.query),
                &results.list,
            ),
            None => (self.panels.render_title(PanelId::Customizations), &self.panels),
        };
        let pane = self
            .selected_row()
            .map(|row| panes::render_row_pane(row, self.saves.as_deref(), session));
        Page {
            layer: Some(session.preferred_layer),
            list: Some(list),
            pane: pane.unwrap_or_default(),
            status: if self.mode() == Mode::Home { render_reminder(session) } else { None },
            ..Page::default()
        }
    }

    fn handle_action(&mut self, action: Action, session: &mut Session) -> Result<Transition> {
        match action {
            Action::Back => match self.search_results.take() {
                Some(results) => self.close_search(&results),
                None if self.is_secondary_panel_focused() => {
                    self.panels.focus = PanelId::Customizations
                }
                None => {}
            },
            Action::Clear => self.search_results = None,
            Action::Add => return Ok(Transition::Dispatch(Action::Guide)),
            Action::Customizations => self.focus_panel(PanelId::Customizations, session)?,
            Action::Skills => self.focus_panel(PanelId::Skills, session)?,
            Action::Problems => self.focus_panel(PanelId::Problems, session)?,
            Action::History => self.focus_panel(PanelId::History, session)?,
            Action::NextPanel => self.focus_panel(self.panels.focus.offset_by(1), session)?,
            Action::PreviousPanel => self.focus_panel(self.panels.focus.offset_by(-1), session)?,
            Action::SwitchLayer => {
                session.preferred_layer = session.preferred_layer.other();
                session.set_status(match session.preferred_layer {
                    OverrideLayer::Team => "Skills now open in the Team layer.",
                    OverrideLayer::User => "Skills and goals now open in the User layer.",
                });
            }
            Action::ToggleOverriddenFilter => {
                self.options.shows_only_overridden = !self.options.shows_only_overridden;
                self.focus_panel(PanelId::Skills, session)?;
                self.rebuild_content(session);
            }
            Action::SortByTokens => {
                self.options.sorts_by_tokens = !self.options.sorts_by_tokens;
                self.search_results = None;
                self.rebuild_content(session);
            }
            _ => return self.handle_row_action(action, session),
        }
        Ok(Transition::Stay)
    }

    fn find_click_action(&self, position: Position) -> Option<Action> {
        if self.search_results.is_some() {
            return None;
        }
        self.panels.find_title_at(position).map(PanelId::get_focus_action)
    }

    fn list_mut(&mut self) -> Option<&mut dyn ListWidget> {
        match &mut self.search_results {
            Some(results) => Some(&mut results.list),
            None => Some(&mut self.panels),
        }
    }

    fn supports_action(&self, action: Action, session: &Session) -> bool {
        action == Action::Add
            || !acts_on_selection(action)
            || self
                .selected_row()
                .is_some_and(|row| row.get_action_label(action, session).is_some())
    }

    fn get_key_label(&self, action: Action, session: &Session) -> Option<&'static str> {
        match action {
            Action::Open => self.selected_row()?.get_action_label(action, session),
            Action::Back if self.search_results.is_some() => Some("clear search"),
            Action::Back | Action::Problems | Action::SwitchLayer => Some(""),
            _ => None,
        }
    }
}

/// Renders the most urgent problem that the wizard can resolve, for the status line.
fn render_reminder(session: &Session) -> Option<StyledLine> {
    let is_unread_setting =
        |diagnostic: &Diagnostic| diagnostic.rule == Rule::ConfigNotRead && diagnostic.is_problem();
    let text = match session.diagnostics.iter().find_map(get_patch_action) {
        Some(SuggestedAction::SavePatch(_)) => {
            "Updating BMad would erase your edits of its files. Press ! to keep them."
        }
        Some(SuggestedAction::ApplyPatches) => {
            "The project's patches are not applied. Press ! to apply them."
        }
        Some(_) => "A patch conflicts with this release of BMad. Press ! to resolve it.",
        None if session.diagnostics.iter().any(is_unread_setting) => {
            "A setting is not applied to every skill. Press ! for details."
        }
        None => return None,
    };
    Some(StyledLine::warning(text))
}
