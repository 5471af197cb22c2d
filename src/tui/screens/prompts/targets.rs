//! The screen that asks which targets a change applies to.

use indexmap::IndexSet;

use crate::{
    analysis::{FieldValues, compute_scope, is_field_unused},
    bmad::{KeyPathExt, Target},
    document::KeyPath,
    error::Result,
    guide::{list_agents_with_menu_skill, list_target_groups},
    project::{Project, TargetGroup},
    render,
    render::{StyledLine, TextStyle},
    text::{format_count, format_list, format_short_list},
    tui::{
        screen::Transition,
        screens::{
            choice::{ChoiceScreen, SelectionMode},
            scope::{is_scope_ready, list_scope_jobs},
        },
        session::Session,
        views::{get_short_name, pad_to_name_column, render_target_with_description},
    },
};

/// The maximum number of member names in the row of a target group.
const MAX_GROUP_MEMBER_NAMES: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TargetSelection {
    Single,
    Multiple,
    /// Like `Multiple`, and also offers groups, such as all agents.
    MultipleWithGroups,
}

pub struct TargetPrompt<'a> {
    pub question: &'a str,
    pub candidates: Vec<Target>,
    pub selection: TargetSelection,
    /// The text that follows "Recommended:" in the details pane.
    pub recommendation: Option<&'static str>,
}

/// Builds the screen for `prompt`. `find_field` returns the key that the change would set in a
/// target, and `on_submit` receives the selected targets without duplicates.
pub fn build_target_prompt(
    project: &Project,
    prompt: TargetPrompt,
    find_field: impl Fn(&Project, &Target) -> Option<KeyPath> + 'static,
    on_submit: impl Fn(Vec<Target>, &mut Session) -> Result<Transition> + 'static,
) -> ChoiceScreen<Vec<Target>> {
    let TargetPrompt { question, candidates, selection, recommendation } = prompt;
    let render_details = move |targets: &Vec<Target>, session: &Session| {
        let project = session.project();
        let mut lines = match &targets[..] {
            [target] => render_target_scope(session, target, find_field(project, target)),
            _ => render_group_scope(session, targets, |target| find_field(project, target)),
        };
        if let Some(recommendation) = recommendation {
            let text = format!("Recommended: {recommendation}.");
            lines.push(StyledLine::new(TextStyle::Accent, &text));
        }
        if let [target] = &targets[..] {
            lines.push(StyledLine::new(TextStyle::Dim, &project.install.get_description(target)));
        }
        lines
    };
    let submit_unique_targets = move |options: Vec<Vec<Target>>, session: &mut Session| {
        let targets: IndexSet<Target> = options.into_iter().flatten().collect();
        on_submit(targets.into_iter().collect(), session)
    };
    let (mode, groups) = match selection {
        TargetSelection::Single => (SelectionMode::Single, Vec::new()),
        TargetSelection::Multiple => (SelectionMode::Multiple, Vec::new()),
        TargetSelection::MultipleWithGroups => {
            (SelectionMode::Multiple, list_target_groups(project, &candidates))
        }
    };
    let screen =
        ChoiceScreen::with_selection_mode(question, mode, render_details, submit_unique_targets)
            .with_option_jobs(|targets| list_scope_jobs(targets));
    add_target_options(screen, project, groups, candidates)
}

/// Adds one option to `screen` for each of the titled `groups`, and then one for each of `targets`.
pub fn add_target_options(
    mut screen: ChoiceScreen<Vec<Target>>,
    project: &Project,
    groups: Vec<(TargetGroup, Vec<Target>)>,
    targets: Vec<Target>,
) -> ChoiceScreen<Vec<Target>> {
    for (group, members) in groups {
        let title = group.title();
        let listed_members = members.iter().take(MAX_GROUP_MEMBER_NAMES);
        let names: Vec<String> =
            listed_members.map(|member| get_short_name(project, member)).collect();
        let line = pad_to_name_column(StyledLine::new(TextStyle::Bold, title))
            .push(TextStyle::Dim, &names.join(", "));
        screen = screen.with_option(line, members, vec![title.to_owned(), group.name().to_owned()]);
    }
    for target in targets {
        let line = render_target_with_description(project, &target);
        let aliases = project.install.list_aliases(&target);
        screen = screen.with_option(line, vec![target], aliases);
    }
    screen.with_group_expansion(|group| group.iter().map(|target| vec![target.clone()]).collect())
}

/// Renders the scope of a change to `key` in `target`, and the agents whose menu runs `target`.
fn render_target_scope(
    session: &Session,
    target: &Target,
    key: Option<KeyPath>,
) -> Vec<StyledLine> {
    let project = session.project();
    let mut lines = Vec::new();
    if let Some(key) = &key
        && is_scope_ready(session, std::slice::from_ref(target))
    {
        let stack = project.get_stack(target);
        let field = FieldValues { stack: &stack, layer: session.layer, key, values: &[] };
        lines.extend(render::render_scopes(compute_scope(project, field).as_slice()));
    }
    let agents = list_agents_with_menu_skill(project, target);
    if !agents.is_empty() {
        let text = format!("Listed in the menu of {}.", format_list(agents, "and"));
        lines.push(StyledLine::new(TextStyle::Plain, &text));
    }
    lines
}

/// Renders the subset of `targets` that a change applies to. Finding the skipped targets requires
/// their skill text, so all `targets` are listed until the worker has read it.
fn render_group_scope(
    session: &Session,
    targets: &[Target],
    find_field: impl Fn(&Target) -> Option<KeyPath>,
) -> Vec<StyledLine> {
    let project = session.project();
    let usage = if is_scope_ready(session, targets) {
        partition_by_field_usage(project, targets, find_field)
    } else {
        FieldUsage { included: targets.to_vec(), skipped: Vec::new() }
    };
    let mut lines = Vec::new();
    if !usage.skipped.is_empty() {
        lines.push(StyledLine::warning(&format_skipped_warning(&usage.skipped)));
    }
    let count = format_count(usage.included.len(), "target");
    let names = usage.included.iter().map(|target| get_short_name(project, target));
    let text = format!("Applies to {count}: {}.", format_list(names, "and"));
    lines.push(StyledLine::new(TextStyle::Plain, &text));
    lines
}

/// Returns the `targets` in which the field `key` has an effect. Reports the skipped targets in the
/// status line, and records that warning in `session` for Review.
pub fn skip_targets_ignoring_field(
    key: &KeyPath,
    targets: &[Target],
    session: &mut Session,
) -> Vec<Target> {
    let project = session.project();
    let find_field = |target: &Target| project.install.get_schema(target).find_equivalent_key(key);
    let usage = partition_by_field_usage(project, targets, find_field);
    if !usage.skipped.is_empty() {
        let warning = format_skipped_warning(&usage.skipped);
        session.set_warning(&warning);
        session.skipped_target_messages.insert(key.to_short_string(), warning);
    }
    usage.included
}

struct FieldUsage {
    /// The targets that receive the change.
    included: Vec<Target>,
    /// The targets that declare the field but never read it.
    skipped: Vec<Target>,
}

/// Splits `targets` by whether they read the field that `find_field` returns. If none reads it,
/// all are included, and Review warns that the change has no effect.
fn partition_by_field_usage(
    project: &Project,
    targets: &[Target],
    find_field: impl Fn(&Target) -> Option<KeyPath>,
) -> FieldUsage {
    let ignores_field = |target: &Target| {
        find_field(target)
            .is_some_and(|key| is_field_unused(project, &project.get_stack(target), &key))
    };
    let (skipped, included): (Vec<_>, Vec<_>) = targets.iter().cloned().partition(ignores_field);
    if included.is_empty() {
        return FieldUsage { included: skipped, skipped: Vec::new() };
    }
    FieldUsage { included, skipped }
}

fn format_skipped_warning(skipped: &[Target]) -> String {
    let names = format_short_list(skipped);
    format!("Skipped {names}: BMad ignores this field in each listed target.")
}
