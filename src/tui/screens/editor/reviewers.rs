//! Applies an action on a reviewer to every list that has that reviewer.

use indexmap::IndexSet;

use super::{field_row::FieldRow, selection::Selection};
use crate::{
    bmad::{LayerStack, NodeExt, OverrideLayer, Target, get_label},
    document::{KeyPath, Node},
    draft::Operation,
    edit::FieldAction,
    project::Project,
    render::{StyledLine, TextStyle},
    text::format_count,
    tui::{
        keymap::Action, screen::Transition, screens::choice::ChoiceScreen, session::Session,
        views::get_short_name,
    },
};

#[derive(Clone, Copy, PartialEq)]
enum ReviewerChange {
    Disable,
    Enable,
    /// Removes the item of the current layer.
    Remove,
}

impl ReviewerChange {
    fn get_verb(self) -> &'static str {
        match self {
            Self::Disable => "Disable",
            Self::Enable => "Enable",
            Self::Remove => "Remove",
        }
    }
}

/// The change of a reviewer in one list.
struct ListChange {
    target: Target,
    /// The key of the reviewer's item.
    key: KeyPath,
    action: FieldAction,
}

/// The lists that an action on a reviewer applies to.
#[derive(Clone, Copy, PartialEq)]
pub enum ListScope {
    AllLists,
    CurrentSkill,
    CurrentList,
}

/// Builds the dialog that asks which lists `action` applies to. Returns `None` unless `selection`
/// is a reviewer on which `action` has the same effect in another list.
pub fn build_reviewer_prompt(
    selection: &Selection,
    action: Action,
    project: &Project,
) -> Option<ChoiceScreen<ListScope>> {
    let (FieldRow::Item(key), layer) = (selection.row, selection.layer) else { return None };
    let (change, _) = plan_change(&selection.stack, layer, key, action)?;
    let mut list_changes = Vec::new();
    for target in project.install.list_targets() {
        for (array_key, _) in project.install.get_schema(target).list_reviewer_arrays() {
            let key = array_key.join(key.name());
            if let Some((other_change, action)) =
                plan_change(&project.get_stack(target), layer, &key, action)
                && other_change == change
            {
                list_changes.push(ListChange { target: target.clone(), key, action });
            }
        }
    }
    let (skipped_changes, list_changes): (Vec<_>, Vec<_>) =
        list_changes.into_iter().partition(|ListChange { target, key, .. }| {
            change == ReviewerChange::Disable
                && is_last_required_item(&project.get_stack(target), layer, key)
        });
    let current_target = selection.stack.target().clone();
    let is_current_list =
        |change: &ListChange| change.target == current_target && change.key == *key;
    if list_changes.len() < 2 || !list_changes.iter().any(is_current_list) {
        return None;
    }

    let list_count = list_changes.len();
    let skill_list_count =
        list_changes.iter().filter(|change| change.target == current_target).count();
    let skill_name = get_short_name(project, &current_target);
    let mut details = render_list_names(project, &list_changes);
    details.extend(skipped_changes.iter().map(|ListChange { target, key, .. }| {
        StyledLine::warning(&format!(
            "Kept in the {} of {}, which need one enabled reviewer.",
            get_label(&key.parent()).to_lowercase(),
            get_short_name(project, target)
        ))
    }));
    let (row, targets) = (selection.row.clone(), selection.targets.to_vec());
    let on_select = move |scope, session: &mut Session| {
        if scope == ListScope::CurrentList {
            let stack = session.project().get_stack(&current_target);
            let selection = Selection { stack, layer, row: &row, targets: &targets };
            return Ok(Transition::Back.then(selection.apply_action(action, session)?));
        }
        let operations: Vec<Operation> = list_changes
            .iter()
            .filter(|change| scope == ListScope::AllLists || change.target == current_target)
            .map(|ListChange { target, key, action }| {
                Operation::change_field(target, layer, action.clone().for_key(key))
            })
            .collect();
        let count = format_count(operations.len(), "list");
        session.apply_operations(operations)?;
        session.set_status(&format!("Changed {count}. Press Ctrl-S to review, or u to undo."));
        Ok(Transition::Back)
    };
    let question = format!("{} {}: select the lists", change.get_verb(), key.name());
    let mut screen = ChoiceScreen::new(&question, move |_, _| details.clone(), on_select)
        .with_text_option(&format!("All {list_count} lists"), ListScope::AllLists);
    if (2..list_count).contains(&skill_list_count) {
        let title = format!("The {skill_list_count} lists of {skill_name}");
        screen = screen.with_text_option(&title, ListScope::CurrentSkill);
    }
    Some(screen.with_text_option("Only this list", ListScope::CurrentList).into_dialog())
}

/// Returns the effect of `action` on the reviewer `key` in `layer`, or `None` if `key` is not a
/// reviewer or `action` cannot change it without further input.
fn plan_change(
    stack: &LayerStack,
    layer: OverrideLayer,
    key: &KeyPath,
    action: Action,
) -> Option<(ReviewerChange, FieldAction)> {
    let schema = stack.schema.look_up(&key.parent()).field()?.item_schema.as_ref()?;
    if !schema.is_reviewer || stack.file(layer).parsed().is_err() {
        return None;
    }
    let is_enabled = |item: &&Node| !schema.is_disabled(item);
    let item = stack.merged_through(layer).get_by_key(key)?;
    let is_local = stack.get_local(layer, key).is_some();
    match action {
        Action::Remove if is_local => {
            // Removing the item that disables a reviewer enables that reviewer.
            let change =
                if is_enabled(&item) { ReviewerChange::Remove } else { ReviewerChange::Enable };
            Some((change, FieldAction::Unset))
        }
        Action::Remove | Action::ToggleSelection if is_enabled(&item) && !is_local => {
            Some((ReviewerChange::Disable, FieldAction::Disable))
        }
        Action::ToggleSelection if !is_enabled(&item) => {
            let roots = [stack.get_inherited_root(layer), &stack.schema.defaults];
            let item =
                roots.into_iter().filter_map(|root| root.get_by_key(key)).find(is_enabled)?;
            Some((ReviewerChange::Enable, FieldAction::Set(item.clone())))
        }
        _ => None,
    }
}

/// Returns whether `key` is the only enabled item of a list without which its skill halts.
fn is_last_required_item(stack: &LayerStack, layer: OverrideLayer, key: &KeyPath) -> bool {
    let array_key = key.parent();
    let field = stack.schema.look_up(&array_key).field();
    let Some(schema) = field.and_then(|field| field.item_schema.as_ref()) else { return false };
    let items = stack.merged_through(layer).get_by_key(&array_key).map_or(&[][..], Node::elements);
    schema.requires_enabled_item
        && items.iter().filter(|item| !schema.is_disabled(item)).count() == 1
}

/// Renders one line for each skill in `changes`, with the labels of its lists.
fn render_list_names(project: &Project, changes: &[ListChange]) -> Vec<StyledLine> {
    let render_skill = |changes: &[ListChange]| {
        let labels: IndexSet<String> =
            changes.iter().map(|change| get_label(&change.key.parent()).to_lowercase()).collect();
        StyledLine::new(TextStyle::Plain, &get_short_name(project, &changes[0].target))
            .push(TextStyle::Dim, &format!(": {}", Vec::from_iter(labels).join(", ")))
    };
    changes.chunk_by(|a, b| a.target == b.target).map(render_skill).collect()
}
