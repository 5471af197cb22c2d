//! The Guide: prompts for the targets and the field of a goal, and then opens its form.

use indexmap::IndexSet;

use super::{
    choice::ChoiceScreen,
    editor::EditorScreen,
    form::{FormPurpose, FormScreen},
    prompts::{TargetPrompt, TargetSelection, build_target_prompt, skip_targets_ignoring_field},
    scope::{list_scope_jobs, render_help_with_cached_scope},
};
use crate::{
    analysis::FieldValues,
    bmad::{NodeExt, SchemaNode, Target, get_label, is_virtual_key},
    document::{KeyPath, Node},
    error::Result,
    guide::{
        Goal, PatchGoal, build_template_copy_operations, find_named_group, find_named_target,
        find_search_word,
    },
    render::{StyledLine, TextStyle},
    text::{format_list, format_short_list},
    tui::{
        keymap::Action,
        screen::Transition,
        session::{Session, View},
        views::get_layer_name,
    },
};

/// A field that achieves a goal.
#[derive(Clone, PartialEq)]
struct GoalField {
    /// The selected target, or `config` if the field is that target's roster entry.
    owner: Target,
    key: KeyPath,
}

#[derive(Clone, Copy, PartialEq)]
enum TemplateSource {
    CopyOfCurrent,
    ExistingFile,
}

/// Starts the prompts for `goal`. `query` is the search that found it, and `value` prefills the
/// final form.
pub fn start_goal(
    goal: &'static Goal,
    query: &str,
    value: Option<String>,
    session: &mut Session,
) -> Result<Transition> {
    let form_text = value.unwrap_or_else(|| goal.initial_text.clone());
    prompt_for_targets(goal, query, session, move |targets, session| {
        prompt_for_field(goal, form_text.clone(), targets, session)
    })
}

/// Prompts for the targets of `goal`, unless there is only one, and passes them to `on_submit`. The
/// cursor starts on the target or group that `query` names, or else on the goal's own group.
pub fn prompt_for_targets(
    goal: &'static Goal,
    query: &str,
    session: &mut Session,
    on_submit: impl Fn(Vec<Target>, &mut Session) -> Result<Transition> + 'static,
) -> Result<Transition> {
    let project = session.project();
    let candidates = goal.list_targets(project);
    if candidates.len() == 1 {
        return on_submit(candidates, session);
    }
    let is_in_default_group = |target: &&Target| {
        goal.default_group().is_some_and(|group| group.contains_target(&project.install, target))
    };
    let initial_option = match (
        find_named_target(project, goal, query, &candidates),
        find_named_group(project, query, &candidates),
    ) {
        (Some(target), _) => vec![target.clone()],
        (None, Some((_, members))) => members,
        (None, None) => candidates.iter().filter(is_in_default_group).cloned().collect(),
    };
    let selection = if goal.allows_multiple_targets {
        TargetSelection::MultipleWithGroups
    } else {
        TargetSelection::Single
    };
    let prompt = TargetPrompt {
        question: &format!("{}: select a target", goal.title),
        candidates,
        selection,
        recommendation: goal.target_advice.as_deref(),
    };
    let screen = build_target_prompt(
        project,
        prompt,
        |project, target| goal.find_fields(project, target).into_iter().next().map(|(_, key)| key),
        on_submit,
    );
    Ok(Transition::push(screen.with_cursor_on(&initial_option)))
}

/// Prompts for one of the fields of `goal` that all `targets` have, unless there is only one. If they
/// have none in common, opens the most common field, in the targets that have it.
fn prompt_for_field(
    goal: &'static Goal,
    form_text: String,
    targets: Vec<Target>,
    session: &mut Session,
) -> Result<Transition> {
    if let Some(patch) = goal.patch {
        return Ok(start_patch_goal(patch, &targets[0], &form_text, session));
    }
    let project = session.project();
    let first_target = targets[0].clone();
    let is_common_field = |field: &GoalField| {
        targets[1..].iter().all(|target| {
            project.install.get_schema(target).find_equivalent_key(&field.key).is_some()
        })
    };
    let fields: Vec<GoalField> = goal
        .find_fields(project, &first_target)
        .into_iter()
        .map(|(owner, key)| GoalField { owner, key })
        .filter(is_common_field)
        .collect();
    if fields.is_empty() {
        let list_owners = |key: &KeyPath| -> Vec<Target> {
            targets
                .iter()
                .filter(|target| {
                    project.install.get_schema(target).find_equivalent_key(key).is_some()
                })
                .cloned()
                .collect()
        };
        let keys: IndexSet<KeyPath> = targets
            .iter()
            .flat_map(|target| goal.find_fields(project, target))
            .map(|(_, key)| key)
            .collect();
        if let Some((owners, key)) = keys
            .into_iter()
            .map(|key| (list_owners(&key), key))
            .max_by_key(|(owners, _)| owners.len())
            && !owners.is_empty()
        {
            let names = format_short_list(targets.iter().filter(|target| !owners.contains(target)));
            session.set_warning(&format!("Skipped {names}: no field {}.", get_label(&key)));
            return open_goal_field(
                goal,
                &form_text,
                &owners,
                GoalField { owner: owners[0].clone(), key },
                session,
            );
        }
    }
    // A virtual field covers the real fields of the same goal.
    if let [field, others @ ..] = &fields[..]
        && (others.is_empty() || is_virtual_key(&field.key))
    {
        return open_goal_field(goal, &form_text, &targets, field.clone(), session);
    }
    let mut screen = ChoiceScreen::new(
        &format!("{}: select a field", goal.title),
        render_field_details,
        move |field, session| open_goal_field(goal, &form_text, &targets, field, session),
    );
    for field in fields {
        let line = render_field_option(&field, &first_target);
        let search_names = vec![field.key.name().to_owned(), get_label(&field.key)];
        screen = screen.with_option(line, field, search_names);
    }
    let list_jobs = |field: &GoalField| list_scope_jobs(std::slice::from_ref(&field.owner));
    Ok(Transition::push(screen.with_option_jobs(list_jobs).into_dialog()))
}

/// Opens the screen on which the user achieves `goal` for `skill`. `query` describes the goal.
fn start_patch_goal(
    goal: PatchGoal,
    skill: &Target,
    query: &str,
    session: &mut Session,
) -> Transition {
    let get_key = |name: &str| Some(KeyPath::from_iter(["agent", name]));
    let open_editor = |key| Transition::push_on_home(EditorScreen::new(vec![skill.clone()], key));
    match goal {
        PatchGoal::Rename => open_editor(get_key("name")).then(Transition::Dispatch(Action::Open)),
        PatchGoal::Fork => open_editor(None).then(Transition::Dispatch(Action::Fork)),
        PatchGoal::ChangeText => {
            let files = open_editor(None).then(Transition::Dispatch(Action::ListFiles));
            match find_search_word(session.project(), skill, query) {
                Some(word) => files.then(Transition::Search(word)),
                None => files,
            }
        }
        PatchGoal::RemoveDefault => {
            session.set_status("Select a principle or a menu item, and press d to remove it.");
            open_editor(get_key("principles")).then(Transition::Dispatch(Action::Down))
        }
    }
}

fn render_field_option(field: &GoalField, selected_target: &Target) -> StyledLine {
    if field.owner == *selected_target {
        StyledLine::new(TextStyle::Plain, &get_label(&field.key))
            .push_tag(TextStyle::Dim, field.key.name())
    } else {
        StyledLine::new(TextStyle::Plain, "Name and title in party mode")
            .push_tag(TextStyle::Dim, &Target::Config)
    }
}

fn render_field_details(field: &GoalField, session: &Session) -> Vec<StyledLine> {
    let stack = session.project().get_stack(&field.owner);
    let values = FieldValues { stack: &stack, layer: session.layer, key: &field.key, values: &[] };
    render_help_with_cached_scope(session, session.project(), values)
}

/// Switches to the layer that `goal` recommends, and opens `field` of `targets`.
fn open_goal_field(
    goal: &Goal,
    form_text: &str,
    targets: &[Target],
    field: GoalField,
    session: &mut Session,
) -> Result<Transition> {
    let GoalField { owner, key } = field;
    let targets = if owner == targets[0] {
        skip_targets_ignoring_field(&key, targets, session)
    } else {
        vec![owner]
    };
    let (layer, reason) = goal.recommend_layer(&key);
    session.switch_to_recommended_layer(layer);
    if session.status.is_none() && session.layer == layer {
        session.set_status(&format!("{} layer, because {reason}.", get_layer_name(layer)));
    }
    open_goal_editor(goal, form_text, &targets, &key, session)
}

/// Opens the Editor on the field `key` of `targets`, followed by the form or prompt that `goal`
/// needs. Skips the targets whose override cannot be parsed.
fn open_goal_editor(
    goal: &Goal,
    form_text: &str,
    targets: &[Target],
    key: &KeyPath,
    session: &mut Session,
) -> Result<Transition> {
    let has_valid_override =
        |target: &Target| session.project().get_stack(target).file(session.layer).parsed().is_ok();
    let (targets, invalid_targets): (Vec<_>, Vec<_>) =
        targets.iter().cloned().partition(has_valid_override);
    if !invalid_targets.is_empty() {
        let names = format_list(&invalid_targets, "and");
        session.set_warning(&format!("Skipped {names}: cannot parse the override file."));
    }
    let open_editor =
        |targets| Transition::push_on_home(EditorScreen::new(targets, Some(key.clone())));
    let Some(first_target) = targets.first() else {
        // The Editor shows the load error.
        return Ok(open_editor(vec![invalid_targets[0].clone()]));
    };
    // The Editor has no row for a virtual field, but Home has one for each of its values.
    let editor = if is_virtual_key(key) {
        Transition::Home.then(Transition::Dispatch(Action::Customizations))
    } else {
        open_editor(targets.clone())
    };
    if goal.shows_cost {
        session.view = View::Activation;
        session.set_status("Token counts are at the end of the pane. Press d to remove an entry.");
        return Ok(editor);
    }
    if goal.copies_template {
        let prompt = build_template_prompt(first_target.clone(), key.clone());
        return Ok(editor.then(Transition::push(prompt)));
    }
    let stack = session.project().get_stack(first_target);
    let current_value = stack.merged_through(session.layer).get_by_key(key);

    let is_single_empty_string =
        targets.len() == 1 && current_value.and_then(Node::as_str) == Some("");
    let purpose = match stack.schema.look_up(key) {
        SchemaNode::Item { .. } => FormPurpose::EditItem,
        // An empty hook is set to a string, which is simpler than an array with one entry.
        SchemaNode::Field(field) if field.is_string_or_list && is_single_empty_string => {
            FormPurpose::Set
        }
        SchemaNode::Field(field) if field.is_appendable() => FormPurpose::Add,
        _ => FormPurpose::Set,
    };
    let form = FormScreen::new(session, targets, key, purpose)?.with_text(form_text);
    Ok(editor.then(Transition::push(form)))
}

/// Builds the dialog that asks for the source of the template in the field `key` of `target`.
fn build_template_prompt(target: Target, key: KeyPath) -> ChoiceScreen<TemplateSource> {
    let render_details = |source: &TemplateSource, _: &Session| {
        let text = match source {
            TemplateSource::CopyOfCurrent => "Saving writes an editable copy to _bmad/custom/.",
            TemplateSource::ExistingFile => "Type the file's path. Press Tab to complete it.",
        };
        vec![StyledLine::new(TextStyle::Plain, text)]
    };
    let on_select = move |source, session: &mut Session| match source {
        TemplateSource::CopyOfCurrent => {
            let (operations, file_name) =
                build_template_copy_operations(session.project(), &target, &key, session.layer)?;
            session.apply_operations(operations)?;
            session.set_status(&format!(
                "The draft copies the template to _bmad/custom/{file_name}. Press e to edit it."
            ));
            Ok(Transition::Back)
        }
        TemplateSource::ExistingFile => {
            let form = FormScreen::new(session, vec![target.clone()], &key, FormPurpose::Set)?;
            Ok(Transition::Back
                .then(Transition::push(form))
                .then(Transition::Dispatch(Action::Clear)))
        }
    };
    ChoiceScreen::new("Select the template source", render_details, on_select)
        .with_text_option("Copy the current template", TemplateSource::CopyOfCurrent)
        .with_text_option("Use an existing file", TemplateSource::ExistingFile)
        .into_dialog()
}
