//! The Editor screen: the fields of one target, beside a preview of the draft.

mod field_list;
mod field_row;
mod file_editing;
mod reviewers;
mod selection;

use field_list::build_field_list;
use field_row::FieldRow;
pub use file_editing::edit_referenced_file;
use selection::Selection;

use super::scope::{is_scope_ready, list_preview_jobs, render_help_with_cached_scope};
use crate::{
    analysis::FieldValues,
    bmad::{KeyPathExt, NodeExt, Target},
    document::KeyPath,
    draft::Operation,
    error::Result,
    fs::GlobMode,
    lint,
    lint::Diagnostic,
    render,
    render::{Frontend, StyledLine, TextStyle},
    tui::{
        keymap::{Action, Mode, acts_on_selection},
        screen::{Page, Pane, Screen, Transition},
        screens::patching::run_skill_action,
        session::{Session, View},
        views,
        views::{render_field_title, render_file_preview},
        widgets::list::{List, ListWidget},
        worker::Job,
    },
};

/// The field that the cursor starts on, because adding a fact is the most common edit.
const DEFAULT_FIELD: &str = "persistent_facts";

/// The maximum number of problems in the details of the selected row.
const MAX_ROW_PROBLEMS: usize = 3;

pub struct EditorScreen {
    /// The first target is displayed. New entries are added to all of them.
    targets: Vec<Target>,
    list: List<FieldRow>,
    preview_lines: Vec<StyledLine>,
    diagnostics: Vec<Diagnostic>,
    /// The key to select at the next `rebuild_content`. An empty key selects `DEFAULT_FIELD`.
    pending_selection: Option<KeyPath>,
}

/// Opens `target` in the Editor, in the preferred layer, with the cursor on `key` if given.
pub fn open_target(session: &mut Session, target: &Target, key: Option<KeyPath>) -> Transition {
    session.switch_layer(session.preferred_layer);
    Transition::push_on_home(EditorScreen::new(vec![target.clone()], key))
}

impl EditorScreen {
    pub fn new(targets: Vec<Target>, initial_key: Option<KeyPath>) -> Self {
        Self {
            targets,
            list: List::default(),
            preview_lines: Vec::new(),
            diagnostics: Vec::new(),
            pending_selection: Some(initial_key.unwrap_or_default()),
        }
    }

    fn displayed_target(&self) -> &Target {
        &self.targets[0]
    }

    /// Moves the cursor to the row for `key`, or else to the first row under its nearest ancestor.
    fn select_key(&mut self, key: &KeyPath) {
        if key.is_empty() {
            self.list.select_first_match(|row| row.key().name() == DEFAULT_FIELD);
            return;
        }
        for depth in (1..=key.len()).rev() {
            if self.list.select_first_match(|row| row.key().starts_with(&key[..depth])) {
                return;
            }
        }
    }

    fn get_selection(&self, session: &Session) -> Option<Selection<'_>> {
        if matches!(self.list.selected(), Some(FieldRow::Command(_))) {
            return None;
        }
        Some(Selection {
            stack: session.project().get_stack(self.displayed_target()),
            layer: session.layer,
            row: self.list.selected()?,
            targets: &self.targets,
        })
    }

    fn render_list_title(&self, session: &Session) -> StyledLine {
        let file_name = session.layer.format_file_name(self.displayed_target());
        let detail = match self.targets.len() {
            1 => views::get_sharing_label(session.layer).to_owned(),
            count => format!("adds to {count} targets"),
        };
        StyledLine::new(TextStyle::Bold, "Fields")
            .push(TextStyle::Dim, &format!(" · {file_name} · {detail}"))
    }

    /// Renders the problems of the selected row, its value or help, and the file that it names.
    fn render_row_details(&self, session: &Session, selection: &Selection) -> Pane<'_> {
        let Selection { stack, row, .. } = selection;
        let project = session.project();
        let key = row.field_key();
        let mut lines: Vec<StyledLine> = self
            .diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.is_problem() && row.is_affected_by(diagnostic))
            .take(MAX_ROW_PROBLEMS)
            .map(|diagnostic| Frontend::Tui.render_diagnostic(diagnostic))
            .collect();
        match (row, selection.merged_value()) {
            (FieldRow::Item(_), Some(item)) => {
                // The code is the first member, and the row already shows it.
                let skip_count = usize::from(item.code().is_some());
                for (name, value) in item.members().skip(skip_count) {
                    let prefix = format!("{name}: ");
                    let text = value.to_text();
                    lines.extend(render::render_multiline(&prefix, TextStyle::Plain, &text));
                }
            }
            (FieldRow::Entry(..), Some(entry)) => {
                lines.extend(render::render_multiline("", TextStyle::Plain, &entry.to_text()));
            }
            _ => {
                let field = FieldValues { stack, layer: session.layer, key: &key, values: &[] };
                lines.extend(render_help_with_cached_scope(session, project, field));
            }
        }
        if let Some(reference) = selection.parse_path_reference() {
            lines.extend(render_file_preview(project, stack, reference));
        }
        let mut title = render_field_title(&key);
        if selection.field_schema().is_none() {
            title = title.push(TextStyle::Dim, " · unknown field");
        }
        Pane::new(title, lines)
    }

    /// Returns the index of the selected field's heading in the Layers view, if that view is
    /// active.
    fn find_layers_heading(&self, session: &Session) -> Option<usize> {
        if session.view != View::Layers {
            return None;
        }
        let row = self.list.selected()?;
        let heading = if *self.displayed_target() == Target::Config {
            row.key().to_short_string()
        } else {
            row.field_key().to_short_string()
        };
        self.preview_lines.iter().position(|line| {
            let suffix = line.text().strip_prefix(&heading);
            suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'))
        })
    }
}

impl Screen for EditorScreen {
    fn mode(&self) -> Mode {
        Mode::Editor
    }

    fn rebuild_content(&mut self, session: &Session) {
        let project = session.project();
        let stack = project.get_stack(self.displayed_target());
        let saved_stack = session.draft.saved_project().get_stack(self.displayed_target());
        // Some lint rules read the skill text.
        self.diagnostics = if is_scope_ready(session, &self.targets[..1]) {
            lint::check_target(project, &stack, GlobMode::Skip)
        } else {
            Vec::new()
        };
        let list = build_field_list(&stack, &saved_stack, session.layer.into(), &self.diagnostics);
        self.list.replace_entries(list);
        let pending_selection = self.pending_selection.take();
        if let Some(key) = session.created_item_key.clone().or(pending_selection) {
            self.select_key(&key);
        }
        let selected_key = self.list.selected().map(FieldRow::key).cloned().unwrap_or_default();
        self.preview_lines = views::render_preview_pane(session, project, &stack, &selected_key);
    }

    fn build_page(&self, session: &Session) -> Page<'_> {
        let selection = self.get_selection(session);
        Page {
            layer: Some(session.layer),
            header: Some(views::render_target_header(session.project(), &self.targets)),
            list: Some((self.render_list_title(session), &self.list)),
            note: selection.map(|selection| self.render_row_details(session, &selection)),
            pane: Pane {
                focus: self.find_layers_heading(session).map(|line_index| (line_index, 0)),
                ..Pane::new(views::render_view_tabs(session.view), &self.preview_lines[..])
            },
            ..Page::default()
        }
    }

    fn handle_action(&mut self, action: Action, session: &mut Session) -> Result<Transition> {
        if let (Action::Open, Some(&FieldRow::Command(command))) = (action, self.list.selected()) {
            return Ok(Transition::Dispatch(command));
        }
        match action {
            Action::ListFiles | Action::Fork => {
                return run_skill_action(action, session.project(), self.displayed_target());
            }
            Action::SwitchLayer => {
                session.layer = session.layer.other();
                session.preferred_layer = session.layer;
            }
            Action::CycleView => session.view = session.view.next(),
            Action::Reset => {
                let target = self.displayed_target().clone();
                if session
                    .apply_operations(vec![Operation::Reset { target, layer: session.layer }])?
                {
                    session.set_status("The draft deletes this layer's file. Press u to undo.");
                }
            }
            _ => {
                return match self.get_selection(session) {
                    Some(selection) => selection.handle_action(action, session),
                    None => Ok(Transition::Unhandled),
                };
            }
        }
        session.invalidate_screens();
        Ok(Transition::Stay)
    }

    fn list_jobs(&self, session: &Session) -> Vec<Job> {
        list_preview_jobs(session, self.displayed_target())
    }

    fn list_mut(&mut self) -> Option<&mut dyn ListWidget> {
        Some(&mut self.list)
    }

    fn supports_action(&self, action: Action, session: &Session) -> bool {
        match action {
            Action::ListFiles | Action::Fork => !self.displayed_target().is_config(),
            Action::Reset => {
                session.project().get_stack(self.displayed_target()).file(session.layer).exists()
            }
            Action::Open => true,
            _ if acts_on_selection(action) => self
                .get_selection(session)
                .is_some_and(|selection| selection.supports_action(action)),
            _ => true,
        }
    }

    fn get_key_label(&self, action: Action, session: &Session) -> Option<&'static str> {
        match action {
            Action::Problems if self.diagnostics.iter().any(Diagnostic::is_problem) => None,
            Action::Problems | Action::Quit => Some(""),
            Action::Open
            | Action::Add
            | Action::Remove
            | Action::OpenExternalEditor
            | Action::ToggleSelection => self.get_selection(session)?.get_footer_label(action),
            _ => None,
        }
    }
}
