//! Renders the names of targets and layers, for list rows and headers.

use unicode_width::UnicodeWidthStr;

use super::text::{format_first_line, pad_to_width};
use crate::{
    bmad::{OverrideLayer, Target},
    project::Project,
    render::{Frontend, StyledLine, TextStyle},
    text::list_short_names,
};

/// The width of the name column. A longer name shifts only its own description.
const NAME_COLUMN_WIDTH: usize = 34;
const MAX_ICON_WIDTH: usize = 2;
const PERSONA_NAME_WIDTH: usize = 8;

/// Returns the name that the wizard displays for `layer`.
pub fn get_layer_name(layer: OverrideLayer) -> &'static str {
    Frontend::Tui.get_layer_name(layer.into())
}

/// Returns the label that states whether the files of `layer` are shared through git.
pub fn get_sharing_label(layer: OverrideLayer) -> &'static str {
    match layer {
        OverrideLayer::Team => "shared",
        OverrideLayer::User => "not shared",
    }
}

struct Persona<'a> {
    /// The agent's icon. Empty if it has none, or if the icon is wider than `MAX_ICON_WIDTH`.
    icon: String,
    name: &'a str,
}

/// Returns the icon and the name of `target`, or `None` if it is not an agent.
fn find_persona<'a>(project: &'a Project, target: &Target) -> Option<Persona<'a>> {
    let name = project.install.get_skill(target)?.agent_name()?;
    let stack = project.get_stack(target);
    let icon = match stack.merged().get("agent").and_then(|agent| agent.get_str("icon")) {
        Some(icon) if icon.width() <= MAX_ICON_WIDTH => icon.to_owned(),
        _ => String::new(),
    };
    Some(Persona { icon, name })
}

/// Renders the name column for `target`. An agent's icon and persona name precede its skill name.
pub fn render_target_name(project: &Project, target: &Target) -> StyledLine {
    let line = match find_persona(project, target) {
        Some(Persona { icon, name }) => {
            StyledLine::new(TextStyle::Plain, &pad_to_width(&icon, MAX_ICON_WIDTH + 1))
                .push(TextStyle::Bold, &pad_to_width(name, PERSONA_NAME_WIDTH))
                .push(TextStyle::Plain, &format!(" {target}"))
        }
        None => StyledLine::new(TextStyle::Plain, target),
    };
    pad_to_name_column(line)
}

/// Pads `line` to the width of the name column, and appends one more space.
pub fn pad_to_name_column(line: StyledLine) -> StyledLine {
    let padding_width = NAME_COLUMN_WIDTH.saturating_sub(line.text().width());
    line.push(TextStyle::Plain, &" ".repeat(padding_width + 1))
}

/// Renders the name of `target` and the first sentence of its description.
pub fn render_target_with_description(project: &Project, target: &Target) -> StyledLine {
    let description = project.install.get_description(target);
    let first_sentence = description.split(". ").next().unwrap_or_default();
    render_target_name(project, target).push(TextStyle::Dim, &format_first_line(first_sentence))
}

/// Returns the persona name if `target` is an agent, and otherwise its name without `bmad-`.
pub fn get_short_name(project: &Project, target: &Target) -> String {
    let persona_name = project.install.get_skill(target).and_then(|skill| skill.agent_name());
    persona_name.or(list_short_names(target).next()).unwrap_or(target).to_owned()
}

/// Renders the icon and persona name if `target` is an agent, and otherwise its name.
pub fn render_target_title(project: &Project, target: &Target) -> StyledLine {
    match find_persona(project, target) {
        Some(Persona { icon, name }) => {
            StyledLine::new(TextStyle::Bold, format!("{icon} {name}").trim())
        }
        None => StyledLine::new(TextStyle::Bold, target),
    }
}

/// Returns the suffix " and N more" that follows the first of `targets`, or an empty string if
/// there is only one.
fn format_other_target_count(targets: &[Target]) -> String {
    if targets.len() > 1 { format!(" and {} more", targets.len() - 1) } else { String::new() }
}

/// Renders the title of the first of `targets`, and the number of the others.
pub fn render_target_header(project: &Project, targets: &[Target]) -> StyledLine {
    render_target_title(project, &targets[0])
        .push(TextStyle::Bold, &format_other_target_count(targets))
}
