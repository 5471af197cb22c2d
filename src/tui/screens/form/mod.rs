//! The Form screen: text input for a value or an item, with a preview that updates on each key.

mod field;
mod model;
mod state;
mod suggestions;
mod view;

use std::cmp::Reverse;

use field::FormField;
use model::FormModel;
pub use model::FormPurpose;
pub use state::FormState;
use suggestions::{FILE_PREFIX, SuggestionKind, SuggestionSource, Suggestions};

use super::{
    error::ScreenError,
    scope::{is_scope_ready, list_preview_jobs, render_help_with_cached_scope},
};
use crate::{
    analysis::FieldValues,
    bmad::{
        LayerStack, OverrideLayer, PathReference, SchemaNode, Target, get_description,
        is_virtual_key,
    },
    customization::Customization,
    document::{KeyPath, ValueType},
    draft::{Operation, UnknownFieldPolicy},
    edit::{Direction, FieldChange, list_real_keys},
    error::Result,
    project::Project,
    render,
    render::{StyledLine, TextStyle},
    tui::{
        keymap::{Action, Mode},
        screen::{Page, Pane, Screen, TerminalRequest, Transition},
        session::Session,
        views,
        views::{render_field_title, render_file_preview},
        widgets::{list::List, text_box::TextBox},
        worker::Job,
    },
};

pub struct FormScreen {
    /// The first target is previewed. The change applies to all of them.
    targets: Vec<Target>,
    model: FormModel,
    /// The index of the field that has the cursor.
    focused_index: usize,
    field_list: List<usize>,
    suggestions: Suggestions,
    /// The name and text of the highlighted file suggestion, displayed instead of the preview.
    file_lines: Vec<StyledLine>,
    help_lines: Vec<StyledLine>,
    preview_lines: Vec<StyledLine>,
    validation_message: Option<StyledLine>,
}

impl FormScreen {
    /// Creates a form for `key` in the session's layer of `targets`, which must not be empty.
    pub fn new(
        session: &Session,
        mut targets: Vec<Target>,
        key: &KeyPath,
        purpose: FormPurpose,
    ) -> Result<Self> {
        // The preview shows the target in which the change has the most fields.
        if is_virtual_key(key) {
            targets.sort_by_cached_key(|target| {
                Reverse(list_real_keys(&session.project().install.get_schema(target), key).len())
            });
        }
        let stack = session.project().get_stack(&targets[0]);
        let model = FormModel::new(&stack, session.layer, key, purpose);
        if model.fields.is_empty() {
            return Err(ScreenError::NoEditableFields { key: key.clone() }.into());
        }
        Ok(Self {
            targets,
            focused_index: model.get_initial_focus(),
            model,
            field_list: List::default(),
            suggestions: Suggestions::default(),

            file_lines: Vec::new(),
            help_lines: Vec::new(),
            preview_lines: Vec::new(),
            validation_message: None,
        })
    }

    /// Switches `session` to the layer of `customization`, and creates a form that edits it in all
    /// of its targets.
    pub fn open_customization(
        session: &mut Session,
        customization: &Customization,
    ) -> Result<Self> {
        let Customization { value, layer, targets, locations, .. } = customization;
        let (key, is_entry) = &locations[0];
        let purpose = match session.project().install.get_schema(&targets[0]).look_up(key) {
            SchemaNode::Item { .. } => FormPurpose::EditItem,
            SchemaNode::Field(field) if field.is_string_or_list => {
                FormPurpose::Replace(value.clone())
            }
            _ if *is_entry => FormPurpose::Replace(value.clone()),
            _ => FormPurpose::Set,
        };
        session.switch_layer(*layer);
        Self::new(session, targets.clone(), key, purpose)
    }

    /// Switches `session` to the layer of the autosaved `state`, and recreates its form. Fails if
    /// none of its targets is installed, or if a field with typed text no longer exists.
    pub fn restore_from_state(session: &mut Session, mut state: FormState) -> Result<Self> {
        let mut targets = state.targets.clone();
        targets.retain(|target| session.project().install.is_target(target));
        if targets.is_empty() {
            return Err(ScreenError::TargetsNotInstalled { targets: state.targets }.into());
        }
        session.switch_layer(state.layer);
        let mut form = Self::new(session, targets, &state.key, state.purpose)?;
        for (index, field) in form.model.fields.iter_mut().enumerate() {
            if let Some(text) = state.changed_texts.remove(field.name()) {
                field.text_box.replace_text(&text);
            }
            if field.name() == state.focused_field_name {
                form.focused_index = index;
            }
        }
        if let Some(field_name) = state.changed_texts.into_keys().next() {
            return Err(ScreenError::FormFieldRemoved { key: state.key, field_name }.into());
        }
        Ok(form)
    }

    fn to_state(&self, layer: OverrideLayer) -> FormState {
        let changed_fields = self.model.fields.iter().filter(|field| field.is_changed());
        FormState {
            targets: self.targets.clone(),
            layer,
            key: self.model.key.clone(),
            purpose: self.model.purpose.clone(),
            changed_texts: changed_fields
                .map(|field| (field.name().to_owned(), field.text().to_owned()))
                .collect(),
            focused_field_name: self.focused_field().name().to_owned(),
        }
    }

    /// Inserts `text` at the cursor of the focused field.
    pub fn with_text(mut self, text: &str) -> Self {
        self.text_box_mut().paste_text(text);
        self
    }

    fn previewed_target(&self) -> &Target {
        &self.targets[0]
    }

    fn focused_field(&self) -> &FormField {
        &self.model.fields[self.focused_index]
    }

    fn text_box_mut(&mut self) -> &mut TextBox {
        &mut self.model.fields[self.focused_index].text_box
    }

    /// Returns whether the focused field takes exactly one of the suggested choices.
    fn is_single_choice(&self) -> bool {
        self.suggestions.kind == SuggestionKind::Choice && !self.focused_field().is_array()
    }

    /// Returns whether the typed text is a query for the highlighted suggestion, and not a value.
    fn is_filtering_suggestions(&self) -> bool {
        let input = self.focused_field().text().get(self.suggestions.replaced_range.clone());
        self.suggestions.highlighted_option().is_some_and(|option| input != Some(&option.value))
    }

    fn build_changes(&self, project: &Project) -> Result<Vec<FieldChange>> {
        self.model.build_changes(project, &project.get_stack(self.previewed_target()))
    }

    fn update_suggestions(&mut self, session: &Session) {
        let project = session.project();
        let source = SuggestionSource {
            project,
            stack: &project.get_stack(self.previewed_target()),
            project_files: session.project_files(),
            is_skill_text_cached: is_scope_ready(session, &self.targets[..1]),
        };
        self.suggestions = source.compute_suggestions(self.focused_field());
        self.update_file_lines(project);
    }

    /// Loads the text of the highlighted suggestion into `file_lines` if the suggestion is a file,
    /// and clears `file_lines` otherwise.
    fn update_file_lines(&mut self, project: &Project) {
        self.file_lines = match self.suggestions.highlighted_option() {
            Some(option) if self.suggestions.kind == SuggestionKind::Path => {
                let text = option.value.trim_start_matches(FILE_PREFIX);
                let stack = project.get_stack(self.previewed_target());
                render_file_preview(project, &stack, PathReference { text, is_bare: false })
            }
            _ => Vec::new(),
        };
    }

    /// Applies the typed text to a copy of the draft, and updates the preview, the validation
    /// message and the help from the result.
    fn update_preview(&mut self, session: &Session) {
        let changes = if self.model.is_changed() {
            self.build_changes(session.project())
        } else {
            Ok(Vec::new())
        };
        let to_operation = |change: &FieldChange| Operation::Change {
            target: self.previewed_target().clone(),
            layer: session.layer,
            change: change.clone(),
            unknown_field_policy: UnknownFieldPolicy::Allow,
        };
        let operations: Vec<Operation> = changes.iter().flatten().map(to_operation).collect();
        let dry_run = session.draft.dry_run(&operations);
        let stack = dry_run.project.get_stack(self.previewed_target());
        let edited_key = self.model.get_item_key().unwrap_or_else(|| self.model.key.clone());
        self.preview_lines =
            views::render_preview_pane(session, &dry_run.project, &stack, &edited_key);
        let error = match &changes {
            Err(parse_error) => Some(parse_error),
            Ok(_) if dry_run.introduced.is_empty() => dry_run.rejection.as_ref(),
            // The rejection would repeat one of the new diagnostics.
            Ok(_) => None,
        };
        self.validation_message =
            view::render_validation_message(&self.model, &dry_run.introduced, error);
        self.help_lines = self.render_help(session, &dry_run.project, &stack);
        if let Some(tip) = view::render_input_tip(&self.model, self.focused_field()) {
            self.help_lines.insert(0, tip);
        }
    }

    /// Renders the help of the focused field. `project` and `stack` include the typed text.
    fn render_help(
        &self,
        session: &Session,
        project: &Project,
        stack: &LayerStack,
    ) -> Vec<StyledLine> {
        let key = &self.model.key;
        let member_help = &self.focused_field().schema.help;
        if self.model.is_table() && !member_help.is_empty() {
            return vec![StyledLine::new(TextStyle::Plain, member_help)];
        }
        // BMad's comment and the scope describe only the first target. Review shows the combined
        // scope.
        if self.targets.len() > 1 {
            return match get_description(key) {
                Some(description) => vec![StyledLine::new(TextStyle::Plain, description)],
                None => views::render_field_help(stack, key),
            };
        }
        // The scope of a setting depends on its new value.
        let values = match stack.get_local(session.layer, key) {
            Some(value) if stack.schema.is_config() && self.model.is_changed() => {
                std::slice::from_ref(value)
            }
            _ => &[],
        };
        let field = FieldValues { stack, layer: session.layer, key, values };
        render_help_with_cached_scope(session, project, field)
    }

    /// Focuses the field at `index`, or the last field if `index` is out of range.
    fn focus_field(&mut self, index: usize, session: &Session) {
        self.focused_index = index.min(self.model.fields.len() - 1);
        self.rebuild_content(session);
    }

    /// Applies the form's changes to the draft, and closes the form.
    fn submit_form(&mut self, session: &mut Session) -> Result<Transition> {
        let changes = self.build_changes(session.project())?;
        let has_changed = !changes.is_empty() && session.change_targets(&self.targets, &changes)?;
        // A warning about skipped targets takes precedence.
        if has_changed && session.status.is_none() {
            let mut summary = "Draft updated".to_owned();
            if self.targets.len() > 1 {
                let names = render::describe_targets(session.project(), &self.targets);
                summary = format!("{summary} for {names}");
            }
            session.set_status(&format!("{summary}. Press Ctrl-S to review and save."));
        }
        session.created_item_key =
            if self.model.is_addition() { self.model.get_item_key() } else { None };
        Ok(Transition::Back)
    }

    /// Inserts the suggestion at `index` into the focused field. In an array of choices, it also
    /// starts the line for the next entry.
    fn insert_suggestion(&mut self, index: usize, session: &Session) {
        let mut text = self.suggestions.options[index].value.clone();
        if self.suggestions.kind == SuggestionKind::Choice && self.focused_field().is_array() {
            text.push('\n');
        }
        let range = self.suggestions.replaced_range.clone();
        self.text_box_mut().replace_range(range, &text);
        self.rebuild_content(session);
    }

    /// Handles `Action::Open` (Enter) or `Action::NextField` (Tab). Both insert a suggestion or go
    /// to the next field. On the last field, Enter submits the form.
    fn confirm_field(&mut self, action: Action, session: &mut Session) -> Result<Transition> {
        let mut suggestion_index = self.suggestions.highlighted_index;
        if action == Action::NextField && self.suggestions.has_completions() {
            suggestion_index = suggestion_index.or(Some(0));
        }
        if let Some(index) = suggestion_index {
            let completes_field = self.is_single_choice();
            self.insert_suggestion(index, session);
            if !completes_field {
                return Ok(Transition::Stay);
            }
        }
        if action == Action::Open {
            self.model.validate_code(self.focused_field())?;
            if self.model.can_submit_from(self.focused_index) {
                return self.submit_form(session);
            }
        }
        self.focus_field(self.focused_index + 1, session);
        Ok(Transition::Stay)
    }

    /// Moves the suggestion highlight in `direction`. If it cannot move, moves the text cursor by
    /// one line, and if that cannot move either, focuses the adjacent field.
    fn move_cursor(&mut self, direction: Direction, session: &Session) {
        let is_down = matches!(direction, Direction::Down);
        if self.move_highlight(direction, session) {
            self.update_file_lines(session.project());
        } else if self.text_box_mut().move_cursor_vertically(is_down) {
            self.update_suggestions(session);
        } else if self.model.is_table() {
            let index =
                if is_down { self.focused_index + 1 } else { self.focused_index.saturating_sub(1) };
            self.focus_field(index, session);
        }
    }

    /// Moves the suggestion highlight in `direction`. Returns whether the key was consumed.
    fn move_highlight(&mut self, direction: Direction, session: &Session) -> bool {
        let current_index = self.suggestions.highlighted_index;
        let next_index = match direction {
            Direction::Down => Some(current_index.map_or(0, |index| index + 1)),
            Direction::Up => current_index.and_then(|index| index.checked_sub(1)),
        };
        if let Some(option) = next_index.and_then(|index| self.suggestions.options.get(index)) {
            let value = option.value.clone();
            self.suggestions.highlighted_index = next_index;
            if self.is_single_choice() {
                // The text and the preview follow the highlight, without filtering the options.
                self.text_box_mut().replace_text(&value);
                self.suggestions.replaced_range = 0..value.len();
                self.update_preview(session);
            }
            return true;
        }
        if current_index.is_none() || self.is_single_choice() {
            return false;
        }
        // The highlight stops at the last option, and is cleared above the first.
        if matches!(direction, Direction::Up) {
            self.suggestions.highlighted_index = None;
        }
        true
    }

    /// Renders the suggestions if there are any, and the help otherwise.
    fn render_note(&self) -> Pane<'_> {
        if self.suggestions.options.is_empty() {
            return Pane::new(StyledLine::new(TextStyle::Dim, "Description"), &self.help_lines[..]);
        }
        let shows_help = self.suggestions.kind == SuggestionKind::Choice && !self.model.is_table();
        let help_lines = if shows_help { &self.help_lines[..] } else { &[] };
        view::render_suggestions(&self.suggestions, self.focused_field(), help_lines)
    }

    /// Renders the highlighted file if there is one, and the preview of the change otherwise.
    fn render_pane(&self, session: &Session) -> Pane<'_> {
        if let Some((file_name, file_lines)) = self.file_lines.split_first() {
            return Pane::new(file_name.clone(), file_lines);
        }
        let mut pane = Pane::new(views::render_view_tabs(session.view), &self.preview_lines[..]);
        if self.model.is_changed() {
            let text_box = &self.focused_field().text_box;
            pane.focus = view::find_cursor_in_preview(&self.preview_lines, text_box);
        }
        pane
    }
}

impl Screen for FormScreen {
    fn mode(&self) -> Mode {
        Mode::Form
    }

    fn rebuild_content(&mut self, session: &Session) {
        self.field_list.replace_entries(view::build_field_summary_list(&self.model.fields));
        self.field_list.select_first_match(|&index| index == self.focused_index);
        self.update_suggestions(session);
        self.update_preview(session);
    }

    fn build_page(&self, session: &Session) -> Page<'_> {
        let mut page = Page {
            layer: Some(session.layer),
            header: Some(views::render_target_header(session.project(), &self.targets)),
            note: Some(self.render_note()),
            pane: self.render_pane(session),
            ..Page::default()
        };
        let mut title = render_field_title(&self.model.key);
        if self.model.is_addition() {
            title = StyledLine::new(TextStyle::Plain, "Add to ").append(title);
        }
        let field = self.focused_field();
        if self.model.is_table() {
            page.list = Some((title, &self.field_list));
            page.input = Some((StyledLine::new(TextStyle::Accent, field.name()), &field.text_box));
        } else {
            page.input = Some((title, &field.text_box));
        }
        // A search query for a file or a choice is not the final value, so the validation message
        // is omitted.
        if self.file_lines.is_empty() && !self.is_filtering_suggestions() {
            page.status = self.validation_message.clone();
        }
        page
    }

    fn handle_action(&mut self, action: Action, session: &mut Session) -> Result<Transition> {
        match action {
            Action::Open | Action::NextField => return self.confirm_field(action, session),
            Action::Review => {
                if let Some(index) = self.suggestions.highlighted_index {
                    self.insert_suggestion(index, session);
                }
                let transition = self.submit_form(session)?;
                session.status = None;
                return Ok(transition.then(Transition::Dispatch(Action::Review)));
            }
            Action::OpenExternalEditor => {
                let text = self.focused_field().text().to_owned();
                return Ok(Transition::ReleaseTerminal(TerminalRequest::EditText(text)));
            }
            Action::SwitchLayer if self.model.can_switch_layer() => {
                session.switch_layer(session.layer.other())
            }
            Action::PreviousField => {
                self.focus_field(self.focused_index.saturating_sub(1), session)
            }
            Action::Up => self.move_cursor(Direction::Up, session),
            Action::Down => self.move_cursor(Direction::Down, session),

            _ => return Ok(Transition::Unhandled),
        }
        Ok(Transition::Stay)
    }

    fn edit_text_box(&mut self, edit_text: &mut dyn FnMut(&mut TextBox), session: &Session) {
        edit_text(self.text_box_mut());
        self.rebuild_content(session);
    }

    fn list_jobs(&self, session: &Session) -> Vec<Job> {
        let mut jobs = list_preview_jobs(session, self.previewed_target());
        if self.suggestions.kind == SuggestionKind::Path {
            jobs.push(Job::ProjectFiles);
        }
        jobs
    }

    fn get_form_state(&self, session: &Session) -> Option<FormState> {
        if self.model.is_changed() { Some(self.to_state(session.layer)) } else { None }
    }

    fn has_unaccepted_text(&self) -> bool {
        self.model.is_changed()
    }

    fn get_key_label(&self, action: Action, _: &Session) -> Option<&'static str> {
        let field = self.focused_field();
        let has_completions = self.suggestions.has_completions();
        let enter_inserts_suggestion =
            self.suggestions.highlighted_index.is_some() && (has_completions || field.is_array());
        let is_free_text =
            field.schema.choices.is_none() && field.schema.value_type == ValueType::String;
        Some(match action {
            Action::Open if enter_inserts_suggestion => "select",
            Action::Open if self.model.can_submit_from(self.focused_index) => "apply",
            Action::Open => "next field",
            Action::NextField if has_completions => "complete",
            Action::Review if self.model.is_table() => "apply and review",
            Action::NextField | Action::Review => "",
            Action::SwitchLayer if !self.model.can_switch_layer() => "",
            Action::NewLine | Action::OpenExternalEditor if !is_free_text => "",
            Action::Clear if field.is_blank() => "",
            _ => return None,
        })
    }
}
