//! Renders the scope of a value: the skills that receive the value (recipients), and the skills
//! that do not (gaps).

use super::{
    command::format_change_command,
    styled_line::{StyledLine, TextStyle},
};
use crate::{
    analysis::{GapFix, GapKind, Recipients, Scope, ScopeGap, get_coding_tool_name},
    bmad::{KeyPathExt, Stage, Target},
    text::{format_count, format_list, format_short_list},
};

/// The maximum number of gaps that are listed for a scope. The remaining gaps are only counted; the
/// preview of each target lists that target's gaps.
const MAX_LISTED_GAPS: usize = 4;

/// The maximum number of workflows that are listed by name. A longer list is displayed as a count.
const MAX_LISTED_WORKFLOWS: usize = 3;

/// Renders the recipients and the gaps of each of `scopes`.
pub fn render_scopes(scopes: &[Scope]) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    for scope in scopes {
        lines.push(render_recipients(scope));
        lines.extend(render_gaps(&scope.gaps));
    }
    lines
}

/// Renders only the warnings of `scopes`: each gap, and each scope that has no recipients.
pub fn render_scope_gaps(scopes: &[Scope]) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    for scope in scopes {
        if scope.recipients.is_empty() {
            lines.push(render_recipients(scope));
        }
        lines.extend(render_gaps(&scope.gaps));
    }
    lines
}

fn render_recipients(scope: &Scope) -> StyledLine {
    let style = match &scope.recipients {
        Recipients::Readers(skills) if skills.is_empty() => TextStyle::Warning,
        Recipients::NotLoaded(..) | Recipients::Unselected(..) | Recipients::Unused(..) => {
            TextStyle::Warning
        }
        _ => TextStyle::Added,
    };
    StyledLine::with_prefix(style, "Applies to ").push(TextStyle::Plain, &format_recipients(scope))
}

/// Renders the first `MAX_LISTED_GAPS` of `gaps`, each with the command that fixes it, if any.
fn render_gaps(gaps: &[ScopeGap]) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    for gap in gaps.iter().take(MAX_LISTED_GAPS) {
        lines.push(
            StyledLine::with_prefix(TextStyle::Warning, "Not applied to ")
                .push(TextStyle::Plain, &format_gap(&gap.kind)),
        );
        if let Some(command) = format_gap_fix(gap) {
            lines.push(
                StyledLine::with_prefix(TextStyle::Bold, "To apply there: ")
                    .push(TextStyle::Plain, &command),
            );
        }
    }
    if gaps.len() > MAX_LISTED_GAPS {
        let omitted = format_count(gaps.len() - MAX_LISTED_GAPS, "similar warning");
        lines.push(StyledLine::new(TextStyle::Dim, &format!("{omitted} omitted.")));
    }
    lines
}

/// Returns the text that follows "Applies to" for `scope`.
pub fn format_recipients(scope: &Scope) -> String {
    let stage = format_stage(scope.stage);
    match &scope.recipients {
        Recipients::Agents(agents) if scope.stage == Some(Stage::Menu) => {
            format!("{}{stage}.", format_short_list(agents))
        }
        Recipients::Agents(agents) if agents.len() == 1 => {
            format!("{} and the workflows that it starts{stage}.", agents[0])
        }
        Recipients::Agents(agents) => {
            let agent_count = format_count(agents.len(), "agent");
            format!("{agent_count} and the workflows that they start{stage}.")
        }
        Recipients::Workflows(workflows) if workflows.len() > MAX_LISTED_WORKFLOWS => {
            format!("{}{stage}.", format_count(workflows.len(), "workflow"))
        }
        Recipients::Workflows(workflows) => format!("{}{stage}.", format_list(workflows, "and")),
        Recipients::Readers(skills) if skills.is_empty() => "0 skills".to_owned(),
        Recipients::Readers(skills) => {
            format!("{}: {}", format_count(skills.len(), "skill"), format_short_names(skills))
        }
        Recipients::Party => "party mode's roster, but not to the agent itself.".to_owned(),
        Recipients::NotLoaded(skill, reason) => format!("nothing in {skill}: {reason}."),
        Recipients::Unselected(list_key, review_value) => format!(
            "nothing: `{}` does not run while `review` is {review_value}.",
            list_key.to_short_string()
        ),
        Recipients::Unused(skill, key) => {
            format!("nothing: {skill} never uses `{}`.", key.to_short_string())
        }
    }
}

/// Returns the clause that says when a value of `stage` is read, with a leading comma.
pub fn format_stage(stage: Option<Stage>) -> &'static str {
    match stage {
        None => "",
        Some(Stage::Work) => ", during execution",
        Some(Stage::Menu) => ", in the menu",
        Some(Stage::Completion) => ", on completion",
        Some(_) => ", on activation",
    }
}

/// Returns the text that follows "Not applied to" for a gap of `kind`.
pub fn format_gap(kind: &GapKind) -> String {
    match kind {
        GapKind::DirectStarts(workflows) => {
            format!("{} when started directly.", format_short_list(workflows))
        }
        GapKind::Subagent(handoff_key) => format!(
            "the coding subagent, whose only prompt is `{}`.",
            handoff_key.to_short_string()
        ),
        GapKind::OtherReviewers(list_key) => {
            let name = list_key.name();
            let is_for_small_changes = name.contains("oneshot") || name.contains("quick");
            let runs = if is_for_small_changes { "small changes" } else { "full runs" };
            format!("{runs}, which use `{}`.", list_key.to_short_string())
        }
        GapKind::Shims(aliases) => {
            format!("runs started as {}, which set their own value.", format_list(aliases, "or"))
        }
        GapKind::ConfigYaml(skills, _) => format!(
            "{} whose config.yaml has a different value: {}",
            format_count(skills.len(), "skill"),
            format_short_names(skills)
        ),
        GapKind::SharedConfigYaml(skills) => format!(
            "{} whose config.yaml is not ignored by git, so it cannot contain a user setting: {}",
            format_count(skills.len(), "skill"),
            format_short_names(skills)
        ),
        GapKind::OneShot(handoff_key) => format!(
            "small changes, which use the facts but not `{}`.",
            handoff_key.to_short_string()
        ),
        GapKind::DefaultParty(group) => {
            format!("the default party, which includes only the group {group}.")
        }
        GapKind::OtherCopy(directory) => format!(
            "{}, which runs a different copy of the skill in {}.",
            get_coding_tool_name(directory),
            directory.display()
        ),
    }
}

/// Returns the command that fixes `gap`, if there is one.
pub fn format_gap_fix(gap: &ScopeGap) -> Option<String> {
    match gap.fix.as_ref()? {
        GapFix::Edit { targets, layer, change } => format_change_command(targets, *layer, change),
        GapFix::UpdateConfigYaml => Some("skilltailor check --fix".to_owned()),
    }
}

/// Joins the names of `skills` with commas, without their `bmad-` prefix.
fn format_short_names(skills: &[Target]) -> String {
    let names: Vec<&str> = skills.iter().map(|skill| skill.trim_start_matches("bmad-")).collect();
    names.join(", ")
}
