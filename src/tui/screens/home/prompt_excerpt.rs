//! Renders a customization inside the text that the model receives.

use crate::{
    bmad::{NodeExt, OverrideLayer, get_label},
    customization::Customization,
    document::{Node, ValueType},
    edit::{format_rule_paragraph, list_real_keys},
    project::Project,
    render::{StyledLine, TextStyle},
    tui::views::get_short_name,
};

/// The number of lines before and after the value.
const CONTEXT_LINE_COUNT: usize = 1;

/// Renders the merged field that contains `customization`, with the lines of its value marked. A
/// rule is shown in the coding subagent's prompt, if any of its targets has one.
pub fn render_prompt_excerpt(project: &Project, customization: &Customization) -> Vec<StyledLine> {
    let Customization { targets, locations, value, .. } = customization;
    let has_prompt = |target| {
        customization.is_rule() && project.install.get_schema(target).find_handoff_key().is_some()
    };
    let prompt_index = targets.iter().position(has_prompt);
    let index = prompt_index.unwrap_or_default();
    let stack = project.get_stack(&targets[index]);
    let merged = stack.merged_through(OverrideLayer::User);
    let value_lines = match prompt_index {
        Some(_) => list_lines(&format_rule_paragraph(&value.to_text()).as_str().into()),
        None => list_lines(value.get("focus").unwrap_or(value)),
    };
    for key in list_real_keys(&stack.schema, &locations[index].0).iter().rev() {
        let Some(field) = merged.get_by_key(key) else { continue };
        let instruction = value.get("focus").and(field.get("instruction"));
        let field_lines = list_lines(instruction.unwrap_or(field));
        let is_value = |lines: &[String]| {
            lines.iter().zip(&value_lines).all(|(line, value_line)| line.ends_with(value_line))
        };
        let Some(start) = field_lines.windows(value_lines.len().max(1)).rposition(is_value) else {
            continue;
        };
        let marked_range = start..start + value_lines.len();
        let label = get_label(&stack.schema.find_enclosing_field(key));
        let mut lines = vec![
            StyledLine::new(TextStyle::Bold, &label)
                .push(TextStyle::Dim, &format!(" · {}", get_short_name(project, &targets[index]))),
        ];
        let visible_lines =
            field_lines.iter().enumerate().take(marked_range.end + CONTEXT_LINE_COUNT);
        lines.extend(visible_lines.skip(start.saturating_sub(CONTEXT_LINE_COUNT)).map(
            |(index, text)| {
                if marked_range.contains(&index) {
                    render_marked_line(text)
                } else {
                    StyledLine::new(TextStyle::Dim, &format!("  {text}")).with_truncation()
                }
            },
        ));
        return lines;
    }
    // A higher layer replaces the value, so the model does not receive it.
    list_lines(value).iter().map(|text| StyledLine::new(TextStyle::Plain, text)).collect()
}

fn render_marked_line(text: &str) -> StyledLine {
    StyledLine::with_prefix(TextStyle::Accent, "▌ ").push(TextStyle::Plain, text)
}

/// Returns the lines of the text in `value`, without blank lines and empty lines of a quotation.
fn list_lines(value: &Node) -> Vec<String> {
    let texts: Vec<String> = match value.value_type() {
        ValueType::Array => {
            value.elements().iter().map(|entry| entry.to_text().into_owned()).collect()
        }
        ValueType::Table => {
            value.members().map(|(name, member)| format!("{name}: {}", member.to_text())).collect()
        }
        _ => vec![value.to_text().into_owned()],
    };
    let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim_end);
    lines.filter(|line| !matches!(line.trim_start(), "" | ">")).map(str::to_owned).collect()
}
