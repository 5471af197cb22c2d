//! The actions on the selected row of the Editor, and their labels in the footer.

use super::{edit_referenced_file, field_row::FieldRow, reviewers::build_reviewer_prompt};
use crate::{
    bmad::{
        FieldSchema, ItemSchema, Layer, LayerStack, NodeExt, OverrideLayer, PathReference, Target,
        parse_path_reference,
    },
    customization::{Customization, find_shared_customization},
    document::{KeyPath, Node, Value, ValueType},
    draft::{MoveValue, Operation},
    edit::{Direction, FieldAction, FieldChange, apply_change, build_inherited_entry_error},
    error::{Error, Result},
    project::Project,
    render,
    render::{StyledLine, TextStyle},
    text::format_list,
    tui::{
        keymap::Action,
        screen::Transition,
        screens::{
            choice::ChoiceScreen,
            error::ScreenError,
            form::{FormPurpose, FormScreen},
            home::handle_customization_action,
            patching::{
                build_default_entry_input, build_default_removal_prompt, build_rename_input,
            },
            prompts::{
                TargetPrompt, TargetSelection, build_target_prompt, prompt_for_force,
                skip_targets_ignoring_field,
            },
        },
        session::Session,
        views::{get_layer_name, get_short_name},
    },
};

/// The selected row, with the target and layer that it belongs to.
pub struct Selection<'a> {
    pub stack: LayerStack,
    pub layer: OverrideLayer,
    pub row: &'a FieldRow,
    /// All targets of the Editor. The first is the target of `stack`.
    pub targets: &'a [Target],
}

/// The targets that an action on a shared value applies to.
#[derive(Clone, Copy, PartialEq)]
enum ActionScope {
    AllTargets,
    CurrentTarget,
}

impl Selection<'_> {
    /// Returns the row's value, merged through the current layer.
    pub fn merged_value(&self) -> Option<&Node> {
        match self.row {
            FieldRow::Entry(_, entry) => Some(entry),
            _ => self.stack.merged_through(self.layer).get_by_key(self.row.key()),
        }
    }

    /// Returns the row's value in the current layer's file, or `None` if it is only inherited.
    fn local_value(&self) -> Option<&Node> {
        match self.row {
            FieldRow::Entry(_, entry) if entry.layer() == self.layer => Some(entry),
            FieldRow::Entry(..) | FieldRow::Add(_) | FieldRow::Command(_) => None,
            FieldRow::Field(key) | FieldRow::Item(key) => self.stack.get_local(self.layer, key),
        }
    }

    fn inherited_value(&self) -> Option<&Node> {
        self.stack.get_inherited_root(self.layer).get_by_key(self.row.key())
    }

    /// Returns the row's entry or item, if it comes from the skill's `customize.toml`.
    fn default_entry(&self) -> Option<&Node> {
        match self.row {
            FieldRow::Entry(..) | FieldRow::Item(_) => {
                self.merged_value().filter(|entry| entry.layer() == Layer::Default)
            }
            _ => None,
        }
    }

    fn value_type(&self) -> Option<ValueType> {
        self.merged_value().map(Node::value_type)
    }

    pub fn field_schema(&self) -> Option<&FieldSchema> {
        self.stack.schema.look_up(&self.row.field_key()).field()
    }

    fn item_schema(&self) -> Option<&ItemSchema> {
        self.field_schema()?.item_schema.as_ref()
    }

    /// Returns the path in the row's value, if that is a template or a `file:` entry.
    pub fn parse_path_reference(&self) -> Option<PathReference<'_>> {
        parse_path_reference(self.merged_value()?.as_str()?, self.field_schema())
    }

    fn has_load_error(&self) -> bool {
        self.stack.file(self.layer).parsed().is_err()
    }

    /// Returns whether the row is an item that is displayed with a checkbox.
    fn has_checkbox(&self) -> bool {
        matches!(self.row, FieldRow::Item(_))
            && self.merged_value().is_some()
            && self.item_schema().is_some_and(ItemSchema::is_disabled_by_blank)
    }

    fn is_item_enabled(&self, item: &Node) -> bool {
        self.item_schema().is_some_and(|schema| !schema.is_disabled(item))
    }

    /// Returns whether the row's field is an array, a hook or the roster.
    fn accepts_entries(&self) -> bool {
        if self.field_schema().is_some_and(|field| field.is_string_or_list || field.is_roster()) {
            return true;
        }
        let field_value = self.stack.merged_through(self.layer).get_by_key(&self.row.field_key());
        field_value.is_some_and(|value| value.value_type() == ValueType::Array)
    }

    /// Performs `action` on the row. If other targets or lists have its value, first asks which to
    /// change.
    pub fn handle_action(&self, action: Action, session: &mut Session) -> Result<Transition> {
        if let Some(prompt) = build_reviewer_prompt(self, action, session.project()) {
            return Ok(Transition::push(prompt));
        }
        if let Some((verb, customization)) = self.find_shared_value(action, session.project()) {
            // A rule is shared between the fields of a single target too.
            if customization.targets.len() == 1 {
                return handle_customization_action(action, &customization, &[], session);
            }
            if let Some(prompt) =
                self.build_shared_value_prompt(action, verb, customization, session.project())
            {
                return Ok(Transition::push(prompt));
            }
        }
        self.apply_action(action, session)
    }

    /// Performs `action` on the row only.
    pub fn apply_action(&self, action: Action, session: &mut Session) -> Result<Transition> {
        match action {
            Action::Open | Action::Add | Action::Remove if self.has_load_error() => {
                let file_name = self.layer.format_file_name(self.stack.target());
                Err(ScreenError::InvalidOverride { file_name }.into())
            }
            Action::Open => self.edit_value(session),
            Action::OpenExternalEditor => self.open_external_editor(session),
            Action::Add => self.add_entry(session),
            Action::Remove => self.remove_value(session),
            Action::MoveToOtherLayer => self.move_to_other_layer(session),
            Action::ToggleSelection => self.toggle_item(session),
            Action::Copy => self.prompt_for_copy_destinations(session.project()),
            Action::MoveEntryUp => self.reorder_entry(session, Direction::Up),
            Action::MoveEntryDown => self.reorder_entry(session, Direction::Down),
            Action::Pin => self.pin_value(session),
            _ => Ok(Transition::Unhandled),
        }
    }

    /// Returns whether `action` applies to the row.
    pub fn supports_action(&self, action: Action) -> bool {
        let is_local = self.local_value().is_some();
        match action {
            Action::Add => self.accepts_entries(),
            Action::Remove => !self.get_remove_action_label().is_empty() || self.has_checkbox(),
            Action::ToggleSelection => self.has_checkbox(),
            Action::MoveToOtherLayer | Action::Copy => is_local,
            Action::MoveEntryUp | Action::MoveEntryDown => {
                is_local && matches!(self.row, FieldRow::Entry(..) | FieldRow::Item(_))
            }
            Action::Pin => {
                !is_local
                    && !matches!(self.row, FieldRow::Entry(..))
                    && self.value_type().is_some_and(|value_type| value_type != ValueType::Array)
            }
            _ => true,
        }
    }

    /// Returns the footer label for `action`. An empty label hides the key, and `None` keeps the
    /// label of the key binding.
    pub fn get_footer_label(&self, action: Action) -> Option<&'static str> {
        match action {
            Action::OpenExternalEditor => self.get_external_editor_label(),
            Action::Open | Action::Add | Action::Remove if self.has_load_error() => Some(""),
            Action::Open => Some(self.get_open_action_label()),
            Action::Add => match self.row {
                FieldRow::Entry(..) | FieldRow::Item(_) => Some("add"),
                FieldRow::Field(_) | FieldRow::Add(_) | FieldRow::Command(_) => Some(""),
            },
            Action::Remove => Some(self.get_remove_action_label()),
            Action::ToggleSelection if self.has_checkbox() => Some("toggle"),
            _ => None,
        }
    }

    fn get_external_editor_label(&self) -> Option<&'static str> {
        if self.has_load_error() {
            return Some("edit file");
        }
        self.parse_path_reference()?;
        let is_default_template = self.field_schema().is_some_and(|field| field.is_path)
            && self.merged_value().is_some_and(|value| !value.layer().is_override());
        Some(if is_default_template { "edit a copy" } else { "edit file" })
    }

    fn get_open_action_label(&self) -> &'static str {
        match (self.row, self.value_type()) {
            (FieldRow::Field(_), _) if self.parse_path_reference().is_some() => "edit path",
            (FieldRow::Entry(..), _)
                if self.local_value().is_none() && self.default_entry().is_none() =>
            {
                ""
            }
            (FieldRow::Field(_), Some(ValueType::Boolean)) => "toggle",
            (
                FieldRow::Field(_) | FieldRow::Add(_),
                Some(ValueType::Array | ValueType::Table) | None,
            ) => "add",
            _ => "edit",
        }
    }

    fn get_remove_action_label(&self) -> &'static str {
        if self.local_value().is_some() {
            let overrides_inherited_value =
                !matches!(self.row, FieldRow::Entry(..)) && self.inherited_value().is_some();
            return if overrides_inherited_value { "reset" } else { "remove" };
        }
        if self.default_entry().is_some() {
            return "remove";
        }
        let can_disable = matches!(self.row, FieldRow::Item(_))
            && self.item_schema().is_some_and(|schema| schema.disabled_marker.is_some());
        // The footer already lists Space for an item with a checkbox.
        if can_disable && !self.has_checkbox() { "disable" } else { "" }
    }

    /// Returns the verb for `action`, and the customization that has the row's value in other
    /// targets or fields too. Returns `None` if there is none, or if `action` does not edit, remove
    /// or move it.
    fn find_shared_value(
        &self,
        action: Action,
        project: &Project,
    ) -> Option<(&'static str, Customization)> {
        let verb = match action {
            Action::Open => "Edit",
            Action::OpenExternalEditor
                if self.parse_path_reference().is_none()
                    && self.value_type() != Some(ValueType::Boolean) =>
            {
                "Edit"
            }
            Action::Remove => "Remove",
            Action::MoveToOtherLayer => "Move",
            _ => return None,
        };
        Some((
            verb,
            find_shared_customization(project, self.layer, self.row.key(), self.local_value()?)?,
        ))
    }

    /// Builds the dialog that asks whether `action` applies to this target or to `in_all_targets`.
    fn build_shared_value_prompt(
        &self,
        action: Action,
        verb: &str,
        in_all_targets: Customization,
        project: &Project,
    ) -> Option<ChoiceScreen<ActionScope>> {
        let in_current_target = in_all_targets.restrict_to_target(self.stack.target())?;
        let target_count = in_all_targets.targets.len();
        let names = in_all_targets.targets.iter().map(|target| get_short_name(project, target));
        let details = format!("The same value is set in {}.", format_list(names, "and"));
        let on_select = move |scope, session: &mut Session| {
            let customization = match scope {
                ActionScope::AllTargets => &in_all_targets,
                ActionScope::CurrentTarget => &in_current_target,
            };
            let transition = handle_customization_action(action, customization, &[], session)?;
            Ok(Transition::Back.then(transition))
        };
        let screen = ChoiceScreen::new(
            &format!("{verb} this value: select the targets"),
            move |_, _| vec![StyledLine::new(TextStyle::Plain, &details)],
            on_select,
        )
        .with_text_option(&format!("All {target_count} targets"), ActionScope::AllTargets)
        .with_text_option("Only this target", ActionScope::CurrentTarget);
        Some(screen.into_dialog())
    }

    /// Toggles a boolean field, or opens the form for the row's type.
    fn edit_value(&self, session: &mut Session) -> Result<Transition> {
        let key = self.row.key();
        match (self.row, self.merged_value()) {
            (FieldRow::Entry(_, entry), _) if self.local_value().is_some() => {
                self.open_form(session, key, FormPurpose::Replace(entry.clone()))
            }
            (FieldRow::Entry(_, entry), _)
                if self.default_entry().and_then(Node::as_str).is_some() =>
            {
                Ok(Transition::push(build_default_entry_input(self.stack.target(), key, entry)))
            }
            (FieldRow::Entry(_, entry), _) => Err(build_inherited_entry_error(entry)),
            (FieldRow::Field(_), _)
                if self.field_schema().is_some_and(|field| field.is_read_only) =>
            {
                Ok(Transition::push(build_rename_input(
                    session.project(),
                    self.stack.target(),
                    key,
                )))
            }
            (FieldRow::Item(_), _) => self.open_form(session, key, FormPurpose::EditItem),
            (FieldRow::Field(_), Some(Node { value: Value::Boolean(is_true), .. })) => {
                let action = FieldAction::Set(Value::Boolean(!is_true).into());
                self.apply_change_to_draft(session, action.for_key(key))
            }
            (FieldRow::Field(_), Some(value))
                if !matches!(value.value_type(), ValueType::Array | ValueType::Table) =>
            {
                // Setting the current value fails if the field cannot be set. This reports the
                // error before the user types a new value.
                let change = FieldAction::Set(value.clone()).for_key(key);
                apply_change(&self.stack, self.layer, &change)?;
                self.open_form(session, key, FormPurpose::Set)
            }
            _ => self.open_form(session, key, FormPurpose::Add),
        }
    }

    /// Opens the user's editor on the invalid override, the referenced file, or the row's value.
    fn open_external_editor(&self, session: &mut Session) -> Result<Transition> {
        if self.has_load_error() {
            return Transition::edit_file(session, &self.stack.file(self.layer).path);
        }
        if let Some(reference) = self.parse_path_reference() {
            return edit_referenced_file(session, &self.stack, self.row.key(), reference);
        }
        if self.value_type() == Some(ValueType::Boolean) {
            return Ok(Transition::Stay);
        }
        Ok(self.edit_value(session)?.then(Transition::Dispatch(Action::OpenExternalEditor)))
    }

    fn add_entry(&self, session: &Session) -> Result<Transition> {
        if !self.accepts_entries() {
            return Err(ScreenError::NotAnArray { key: self.row.key().clone() }.into());
        }
        self.open_form(session, &self.row.field_key(), FormPurpose::Add)
    }

    /// Removes the row's value from the current layer, disables an inherited item, or offers to
    /// remove a default.
    fn remove_value(&self, session: &mut Session) -> Result<Transition> {
        if let Some(entry) = self.default_entry() {
            let target = self.stack.target();
            let can_disable = matches!(self.row, FieldRow::Item(_))
                && self.item_schema().is_some_and(|schema| schema.disabled_marker.is_some());
            let disable = Operation::change_field(
                target,
                self.layer,
                FieldAction::Disable.for_key(self.row.key()),
            );
            let disable_operation = if can_disable { Some(disable) } else { None };
            return Ok(Transition::push(build_default_removal_prompt(
                target,
                &self.row.field_key(),
                entry,
                disable_operation,
            )));
        }
        let action = match self.row {
            FieldRow::Entry(_, entry) => FieldAction::Remove(vec![entry.clone()]),
            _ if self.local_value().is_some() => FieldAction::Unset,
            FieldRow::Item(_) if self.field_schema().is_some_and(|field| !field.is_roster()) => {
                FieldAction::Disable
            }
            _ => return Err(self.build_not_set_error()),
        };
        self.apply_change_to_draft(session, action.for_key(self.row.key()))
    }

    fn reorder_entry(&self, session: &mut Session, direction: Direction) -> Result<Transition> {
        let (FieldRow::Entry(..) | FieldRow::Item(_), Some(entry)) =
            (self.row, self.merged_value())
        else {
            return Err(ScreenError::NotReorderable { key: self.row.key().clone() }.into());
        };
        let action = FieldAction::Shift { entry: entry.clone(), direction };
        self.apply_change_to_draft(session, action.for_key(&self.row.field_key()))
    }

    fn pin_value(&self, session: &mut Session) -> Result<Transition> {
        let key = self.row.key();
        match (self.row, self.merged_value()) {
            (FieldRow::Field(_) | FieldRow::Item(_), Some(value))
                if value.value_type() != ValueType::Array =>
            {
                self.apply_change_to_draft(session, FieldAction::Pin(value.clone()).for_key(key))
            }
            _ => Err(ScreenError::NotPinnable { key: key.clone() }.into()),
        }
    }

    /// Disables the item by clearing its text, or enables it by restoring the inherited or default
    /// text. Opens the form if there is no text to restore.
    fn toggle_item(&self, session: &mut Session) -> Result<Transition> {
        if !self.has_checkbox() {
            return Ok(Transition::Stay);
        }
        let key = self.row.key();
        if self.merged_value().is_some_and(|item| self.is_item_enabled(item)) {
            if self.local_value().is_some() {
                return Err(ScreenError::DisableErasesOverride { key: key.clone() }.into());
            }
            self.apply_change_to_draft(session, FieldAction::Disable.for_key(key))?;
            session.set_status("Disabled by clearing its text. Press Space to enable it again.");
            return Ok(Transition::Stay);
        }
        let candidates = [self.inherited_value(), self.stack.schema.defaults.get_by_key(key)];
        match candidates.into_iter().flatten().find(|item| self.is_item_enabled(item)) {
            Some(item) => {
                self.apply_change_to_draft(session, FieldAction::Set(item.clone()).for_key(key))
            }
            None => self.open_form(session, key, FormPurpose::EditItem),
        }
    }

    fn move_to_other_layer(&self, session: &mut Session) -> Result<Transition> {
        if self.local_value().is_none() {
            return Err(self.build_not_set_error());
        }
        let entry = match self.row {
            FieldRow::Entry(_, entry) => Some(entry.clone()),
            _ => None,
        };
        let request = MoveValue {
            target: self.stack.target().clone(),
            key: self.row.key().clone(),
            entry,
            to: self.layer.other(),
            force: false,
        };
        let forced_request = MoveValue { force: true, ..request.clone() };
        apply_move(session, request).or_else(|error| {
            prompt_for_force(error, move |session| apply_move(session, forced_request.clone()))
        })
    }

    /// Prompts for the targets to copy the row's value to. The candidates are the other targets
    /// that have the row's field.
    fn prompt_for_copy_destinations(&self, project: &Project) -> Result<Transition> {
        let value = self.local_value().ok_or_else(|| self.build_not_set_error())?;
        let key = self.row.field_key();
        let action = match self.row {
            FieldRow::Field(_) if value.value_type() != ValueType::Array => {
                FieldAction::Set(value.clone())
            }
            FieldRow::Field(_) => FieldAction::Add(value.elements().to_vec()),
            _ => FieldAction::Add(vec![value.clone()]),
        };
        let change = action.for_key(&key);
        let find_field = move |project: &Project, target: &Target| {
            project.install.get_schema(target).find_equivalent_key(&key)
        };
        let mut candidates = project.install.list_targets();
        candidates.retain(|target| {
            *target != self.stack.target() && find_field(project, target).is_some()
        });
        if candidates.is_empty() {
            return Err(ScreenError::NoCopyDestination { key: change.key }.into());
        }
        let prompt = TargetPrompt {
            question: "Copy to which targets?",
            candidates: candidates.into_iter().cloned().collect(),
            selection: TargetSelection::MultipleWithGroups,
            recommendation: None,
        };
        let screen = build_target_prompt(project, prompt, find_field, move |targets, session| {
            copy_to_targets(session, &change, &targets)
        });
        Ok(Transition::push(screen))
    }

    fn apply_change_to_draft(
        &self,
        session: &mut Session,
        change: FieldChange,
    ) -> Result<Transition> {
        session.apply_operations(vec![Operation::change_field(
            self.stack.target(),
            self.layer,
            change,
        )])?;
        Ok(Transition::Stay)
    }

    /// Opens a form for `key`. Only an addition applies to all targets of the Editor.
    fn open_form(
        &self,
        session: &Session,
        key: &KeyPath,
        purpose: FormPurpose,
    ) -> Result<Transition> {
        let targets = match purpose {
            FormPurpose::Add => self.targets,
            _ => &self.targets[..1],
        };
        FormScreen::new(session, targets.to_vec(), key, purpose).map(Transition::push)
    }

    /// Builds the error for an action that fails because the current layer does not set the row.
    fn build_not_set_error(&self) -> Error {
        if let FieldRow::Entry(_, entry) = self.row {
            return build_inherited_entry_error(entry);
        }
        let key = self.row.key().clone();
        let other_layer = self.layer.other();
        if self.stack.get_local(other_layer, &key).is_some() {
            ScreenError::SetInOtherLayer { key, other_layer }.into()
        } else {
            ScreenError::NotSet { key, layer: self.layer }.into()
        }
    }
}

fn apply_move(session: &mut Session, request: MoveValue) -> Result<Transition> {
    let message = format!("Moved to the {} layer.", get_layer_name(request.to));
    session.apply_operations(vec![Operation::Move(request)])?;
    session.set_status(&message);
    Ok(Transition::Stay)
}

/// Applies `change` to those `targets` that read its field, and closes the target prompt.
fn copy_to_targets(
    session: &mut Session,
    change: &FieldChange,
    targets: &[Target],
) -> Result<Transition> {
    let targets = skip_targets_ignoring_field(&change.key, targets, session);
    let has_changed = session.change_targets(&targets, std::slice::from_ref(change))?;
    // A warning about skipped targets takes precedence.
    if has_changed && session.status.is_none() {
        let names = render::describe_targets(session.project(), &targets);
        session.set_status(&format!("Copied to {names}."));
    }
    Ok(Transition::Back)
}
