//! The actions on a customization, which apply to all of its targets.

use std::sync::Arc;

use crate::{
    bmad::{FieldSchema, Target},
    customization::Customization,
    document::Node,
    draft::Operation,
    error::Result,
    guide::list_target_groups,
    project::Project,
    render,
    render::{StyledLine, TextStyle, format_customization_summary},
    text,
    text::format_list,
    tui::{
        keymap::Action,
        screen::Transition,
        screens::{
            choice::{ChoiceScreen, SelectionMode},
            editor::edit_referenced_file,
            form::FormScreen,
            prompts::{add_target_options, prompt_for_force},
        },
        session::Session,
        views,
        views::{get_layer_name, get_short_name},
    },
};

/// Performs `action` on `customization`. Its near duplicates are searched in `all_customizations`.
pub fn handle_customization_action(
    action: Action,
    customization: &Customization,
    all_customizations: &[Customization],
    session: &mut Session,
) -> Result<Transition> {
    let project = session.project();
    match action {
        Action::Open => {
            if let Some(duplicate) = customization.find_near_duplicates(all_customizations).first()
            {
                let target_names = render::describe_targets(project, &duplicate.targets);
                session.set_warning(&format!(
                    "This does not edit the similar value in {target_names}. To include it, press \
                     Esc and then =."
                ));
            }
            FormScreen::open_customization(session, customization).map(Transition::push)
        }
        Action::OpenExternalEditor => open_external_editor(session, customization),
        Action::Remove => {
            let target_names = render::describe_targets(project, &customization.targets);
            let operations = customization.build_retarget_operations(project, &[]);
            apply_operations_with_status(
                session,
                operations,
                &format!("Removed from {target_names}."),
            )
        }
        Action::SelectTargets => {
            Ok(Transition::push(build_retarget_prompt(project, customization)))
        }
        Action::MoveToOtherLayer => move_to_other_layer(session, customization),
        Action::UnifyDuplicates => {
            let operations = customization
                .find_near_duplicates(all_customizations)
                .into_iter()
                .flat_map(|duplicate| duplicate.build_replace_operations(&customization.value))
                .collect();
            apply_operations_with_status(session, operations, "Replaced the similar values.")
        }
        _ => Ok(Transition::Unhandled),
    }
}

/// Applies `operations` to the draft, and displays `message` if that changes it.
fn apply_operations_with_status(
    session: &mut Session,
    operations: Vec<Operation>,
    message: &str,
) -> Result<Transition> {
    if session.apply_operations(operations)? {
        session.set_status(&format!("{message} Press Ctrl-S to review, or u to undo."));
    }
    Ok(Transition::Stay)
}

/// Opens the user's editor on the file that `customization` refers to, or else on its value.
fn open_external_editor(
    session: &mut Session,
    customization: &Customization,
) -> Result<Transition> {
    if let Some(reference) = customization.parse_path_reference(session.project()) {
        let stack = session.project().get_stack(&customization.targets[0]);
        let (key, _) = &customization.locations[0];
        return edit_referenced_file(session, &stack, key, reference);
    }
    let form = FormScreen::open_customization(session, customization)?;
    Ok(Transition::push(form).then(Transition::Dispatch(Action::OpenExternalEditor)))
}

fn move_to_other_layer(session: &mut Session, customization: &Customization) -> Result<Transition> {
    let message = format!(
        "Moved to the {} layer in {}.",
        get_layer_name(customization.layer.other()),
        render::describe_targets(session.project(), &customization.targets)
    );
    let operations = customization.build_move_operations(false);
    apply_operations_with_status(session, operations, &message).or_else(|error| {
        let forced_operations = customization.build_move_operations(true);
        prompt_for_force(error, move |session| {
            apply_operations_with_status(session, forced_operations.clone(), &message)
        })
    })
}

/// Builds the checklist that sets which targets have `customization`.
fn build_retarget_prompt(
    project: &Project,
    customization: &Customization,
) -> ChoiceScreen<Vec<Target>> {
    let checked_options = customization.targets.iter().map(|target| vec![target.clone()]).collect();
    let is_candidate = |target: &&Target| {
        customization.targets.contains(target)
            || customization.find_key_in_target(project, target).is_some()
    };
    let candidates: Vec<Target> =
        project.install.list_targets().into_iter().filter(is_candidate).cloned().collect();

    let customization = Arc::new(customization.clone());
    let render_details = {
        let customization = customization.clone();
        move |targets: &Vec<Target>, session: &Session| {
            render_retarget_details(session.project(), &customization, targets)
        }
    };
    let on_submit = move |options: Vec<Vec<Target>>, session: &mut Session| {
        let targets = options.concat();
        let operations = customization.build_retarget_operations(session.project(), &targets);
        let target_names = render::describe_targets(session.project(), &targets);
        apply_operations_with_status(
            session,
            operations,
            &format!("Now applies to {target_names}."),
        )?;
        Ok(Transition::Back)
    };
    let mode = SelectionMode::Checklist;
    let screen = ChoiceScreen::with_selection_mode("Applies to", mode, render_details, on_submit)
        .with_checked_values(checked_options);
    add_target_options(screen, project, list_target_groups(project, &candidates), candidates)
}

/// Renders the summary of `customization`, the values that it would replace in `targets`, and the
/// names of `targets`.
fn render_retarget_details(
    project: &Project,
    customization: &Customization,
    targets: &[Target],
) -> Vec<StyledLine> {
    let summary = views::format_first_line(&format_customization_summary(project, customization));
    let mut lines = vec![StyledLine::new(TextStyle::Plain, &summary)];
    for target in targets {
        if let Some(value) = find_replaced_value(project, customization, target) {
            let text = text::truncate_text(&value.to_text());
            let name = get_short_name(project, target);
            lines.push(StyledLine::warning(&format!("This would replace “{text}” in {name}.")));
        }
    }
    let names = targets.iter().map(|target| get_short_name(project, target));
    lines.push(StyledLine::new(TextStyle::Dim, &format_list(names, "and")));
    lines
}

/// Returns the override in `target` that adding `customization` to it would replace.
fn find_replaced_value(
    project: &Project,
    customization: &Customization,
    target: &Target,
) -> Option<Node> {
    let key = customization.find_key_in_target(project, target)?;
    let stack = project.get_stack(target);
    let local_value = stack.get_local(customization.layer, &key)?;
    let is_appendable = stack.schema.look_up(&key).field().is_some_and(FieldSchema::is_appendable);
    if is_appendable || *local_value == customization.value {
        return None;
    }
    Some(local_value.clone())
}
