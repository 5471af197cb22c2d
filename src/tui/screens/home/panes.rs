//! Renders the details pane for the selected row of Home.

use std::path::Path;

use super::{
    HomeRow, customization_pane::render_customization_pane, history::SaveList,
    pack::render_pack_pane, row_actions::FACT_GOAL,
};
use crate::{
    analysis::{FieldValues, list_menu_skills, trace_fields},
    bmad::{LayerStack, OverrideLayer, Target},
    document::KeyPath,
    guide::{Goal, list_agents_with_menu_skill},
    project::{Project, Skill},
    render,
    render::{Frontend, StyledLine, TextStyle},
    text::format_sentence,
    tui::{
        keymap::{Mode, list_bindings},
        screen::Pane,
        screens::{
            add::get_goal,
            problems::{find_merge_conflict, render_problem_pane},
            scope::render_help_with_cached_scope,
        },
        session::Session,
        views,
        views::{render_field_title, render_target_title},
    },
};

/// The maximum number of problems in the pane of a target.
const MAX_TARGET_PROBLEMS: usize = 5;

/// The introduction in the pane of each first step.
const INTRODUCTION: &str = "skilltailor changes what BMad's agents and workflows are told. It \
    shows the result before you save, and keeps your changes through BMad's updates.";

/// Renders the pane for `row`. `saves` is loaded if `row` is a save.
pub fn render_row_pane<'a>(
    row: &HomeRow,
    saves: Option<&'a SaveList>,
    session: &Session,
) -> Pane<'a> {
    match row {
        HomeRow::Customization(row) => render_customization_pane(session, row),
        HomeRow::Goal(option) => {
            render_text_pane(&option.format_title(), &option.format_description())
        }
        HomeRow::AddFact => render_goal_pane(get_goal(FACT_GOAL)),
        HomeRow::FirstStep(option) => render_welcome_pane(&option.format_description()),
        HomeRow::KeepEdits(index) => render_welcome_pane(&format!(
            "Save your edit of {} as a patch, which is merged into each update.",
            session.project().display_path(&session.diagnostics[*index].file.path)
        )),
        HomeRow::Action(action) => list_bindings(Mode::Home)
            .find(|binding| binding.action == *action)
            .map(|binding| render_text_pane(binding.title, &format!("{}.", binding.help)))
            .unwrap_or_default(),
        HomeRow::Problem(index) => {
            render_problem_pane(session.project(), &session.diagnostics[*index])
        }
        HomeRow::Save(number) => saves.map(|saves| saves.render_pane(*number)).unwrap_or_default(),
        HomeRow::Target(target) => render_target_pane(session, target),
        HomeRow::Field(target, key) => render_field_pane(session, target, key),
        HomeRow::StoredChange(change) => change.render_pane(),
        HomeRow::Pack(pack) => render_pack_pane(session.project(), pack),
        HomeRow::UnloadedFile(path) => render_unloaded_file_pane(session, path),
    }
}

fn render_welcome_pane(step_description: &str) -> Pane<'static> {
    let lines =
        [INTRODUCTION, "", step_description].map(|text| StyledLine::new(TextStyle::Plain, text));
    Pane::new(StyledLine::new(TextStyle::Bold, "Welcome"), lines.to_vec())
}

fn render_text_pane(title: &str, text: &str) -> Pane<'static> {
    let lines = vec![StyledLine::new(TextStyle::Plain, text)];
    Pane::new(StyledLine::new(TextStyle::Bold, title), lines)
}

fn render_goal_pane(goal: &Goal) -> Pane<'static> {
    render_text_pane(&goal.title, &goal.description)
}

/// Renders the problems, the overrides and the description of `target`.
fn render_target_pane(session: &Session, target: &Target) -> Pane<'static> {
    let project = session.project();
    let stack = project.get_stack(target);
    let mut lines: Vec<StyledLine> = session
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.is_problem() && diagnostic.target.as_ref() == Some(target))
        .take(MAX_TARGET_PROBLEMS)
        .map(|diagnostic| Frontend::Tui.render_diagnostic(diagnostic))
        .collect();
    for layer in OverrideLayer::ALL {
        lines.extend(views::render_layer_overrides(&stack, layer));
    }
    if !lines.is_empty() {
        lines.push(StyledLine::default());
    }
    lines.push(StyledLine::new(TextStyle::Plain, &project.install.get_description(target)));
    if let Some(skill) = project.install.get_skill(target) {
        lines.push(StyledLine::default());
        lines.extend(render_skill_details(project, skill, &stack));
    }
    let mut title = render_target_title(project, target);
    if let Some(agent_title) = stack.merged().get("agent").and_then(|agent| agent.get_str("title"))
    {
        title = title.push(TextStyle::Plain, &format!(" · {agent_title}"));
    }
    Pane::new(title, lines)
}

/// Renders the skills in the menu of `skill`, the agents that run it, and its install directories.
fn render_skill_details(project: &Project, skill: &Skill, stack: &LayerStack) -> Vec<StyledLine> {
    let menu_skills = list_menu_skills(stack, OverrideLayer::User);
    let menu_skill_names: Vec<&str> = menu_skills.iter().map(Target::name).collect();
    let directories: Vec<String> = skill
        .copies
        .iter()
        .filter_map(|copy| copy.parent())
        .map(|directory| project.display_path(directory))
        .collect();
    let details = [
        ("Runs", menu_skill_names.join(", ")),
        ("Run by", list_agents_with_menu_skill(project, &skill.target).join(", ")),
        ("Path", directories.join("  ")),
    ];
    let present_details = details.iter().filter(|(_, text)| !text.is_empty());
    present_details.map(|(label, text)| views::render_labeled_line(label, text)).collect()
}

/// Renders the help of the field `key` in `target`, and its value in each layer.
fn render_field_pane(session: &Session, target: &Target, key: &KeyPath) -> Pane<'static> {
    let project = session.project();
    let stack = project.get_stack(target);
    let field = FieldValues { stack: &stack, layer: session.layer, key, values: &[] };
    let mut lines = render_help_with_cached_scope(session, project, field);
    // The first line is the key, which the title already shows.
    lines.extend(render::render_layers(&trace_fields(project, &stack, key)).into_iter().skip(1));
    Pane::new(render_field_title(key).push(TextStyle::Dim, &format!(" · {target}")), lines)
}

/// Renders the diagnostics of the file at `path`, and a hint for the action that Enter runs.
fn render_unloaded_file_pane(session: &Session, path: &Path) -> Pane<'static> {
    let mut lines: Vec<StyledLine> = session
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.file.path == path)
        .map(|diagnostic| StyledLine::new(TextStyle::Plain, &format_sentence(&diagnostic.message)))
        .collect();
    let next_step = match find_merge_conflict(session, path) {
        Some(conflict) if conflict.fix.is_some() => {
            "Press Enter to merge both sides by value. You review the result before it is saved."
        }
        Some(_) => "Press Enter to open the file in your editor.",
        None => {
            "Press Enter to migrate all such files. The wizard asks about each value that has no \
             clear destination, and you review the result before it is saved."
        }
    };
    lines.push(StyledLine::new(TextStyle::Accent, next_step));
    Pane::new(StyledLine::new(TextStyle::Bold, &session.project().display_path(path)), lines)
}
