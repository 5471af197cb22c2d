//! The `guide` command, which suggests commands for a goal that is described in plain language.

use std::process::ExitCode;

use clap::Args;
use serde::Serialize;

use crate::{
    bmad::Target,
    cli::context::Context,
    error::Result,
    guide::{Goal, GoalExample, list_goal_examples, rank_goals},
    project::Project,
    render::{self, StyledLine, TextStyle, format_patch_command},
    text::quote_shell_argument,
};

pub const ABOUT: &str = "Suggest commands for a goal that you describe";
pub const EXAMPLES: &str = "Example:\n  skilltailor guide \"always run the linter\"";

/// The maximum number of goals in the text output for a query. The JSON output has no limit.
const MAX_LISTED_GOALS: usize = 3;

#[derive(Debug, Args)]
pub struct GuideArgs {
    /// A description of the goal [default: list all goals]
    query: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct GuideReport {
    goals: Vec<Suggestion>,
}

/// A goal, with example commands that accomplish it in the current project.
#[derive(Serialize)]
struct Suggestion {
    id: &'static str,
    title: &'static str,
    #[serde(skip)]
    description: &'static str,
    commands: Vec<String>,
}

pub fn run(context: &mut Context, args: &GuideArgs) -> Result<ExitCode> {
    let project = context.open_project()?;
    project.install.ensure_skills_installed()?;
    let query = args.query.join(" ");
    let suggestions = rank_goals(&query)
        .into_iter()
        .filter_map(|(goal, _score)| build_suggestion(&project, goal, &query));
    if args.json {
        context.output.print_json(&GuideReport { goals: suggestions.collect() })?;
        return Ok(ExitCode::SUCCESS);
    }

    let limit = if args.query.is_empty() { usize::MAX } else { MAX_LISTED_GOALS };
    let mut lines = Vec::new();
    for suggestion in suggestions.take(limit) {
        if !lines.is_empty() {
            lines.push(StyledLine::default());
        }
        lines.push(StyledLine::new(TextStyle::Accent, suggestion.title));
        lines.push(StyledLine::new(TextStyle::Dim, suggestion.description));
        for command in &suggestion.commands {
            lines.push(
                StyledLine::with_prefix(TextStyle::Plain, "  ").push(TextStyle::Plain, command),
            );
        }
    }
    context.output.print_lines(&lines);
    Ok(ExitCode::SUCCESS)
}

/// Builds the suggestion for `goal`. Returns `None` if `goal` has no search keywords, or no example
/// command in `project`.
fn build_suggestion(project: &Project, goal: &'static Goal, query: &str) -> Option<Suggestion> {
    if goal.keywords.is_empty() {
        return None;
    }
    let commands = format_example_commands(project, goal, query);
    if commands.is_empty() {
        return None;
    }
    Some(Suggestion { id: &goal.id, title: &goal.title, description: &goal.description, commands })
}

/// Returns the commands of the examples for `goal` and `query`.
fn format_example_commands(project: &Project, goal: &Goal, query: &str) -> Vec<String> {
    let mut commands = Vec::new();
    for example in list_goal_examples(project, goal, query) {
        match example {
            GoalExample::ShowCost(target) => {
                commands.push(format!("skilltailor preview {}", quote_shell_argument(&target)));
                commands.push("skilltailor find".to_owned());
            }
            GoalExample::Patch(operation) => commands.extend(format_patch_command(&operation)),
            GoalExample::SearchShipped(text) => {
                commands
                    .push(format!("skilltailor find {} --shipped", quote_shell_argument(&text)));
                commands.push("skilltailor patch save".to_owned());
            }
            GoalExample::Change { targets, layer, change } => {
                commands.extend(render::format_change_command(
                    &[Target::from_name(&targets)],
                    layer,
                    &change,
                ));
            }
        }
    }
    commands
}
