//! Renders a change to many targets once, instead of once for each target.

use std::collections::BTreeMap;

use crate::{
    bmad::{KeyPathExt, OverrideId, Target, diff_values},
    document::{Node, Table, ValueType},
    draft::Draft,
    preview::{FileChange, GroupedChange, LayerChange, group_draft_changes},
    project::Project,
    render::{
        frontend::Frontend,
        plan::{SaveState, render_file_changes, render_layer_changes, render_layer_warnings},
        sentences::describe_targets,
        styled_line::{StyledLine, TextStyle, render_multiline},
        value_diff::{render_replacement, render_value_diffs},
    },
    text::{format_count, format_thousands},
};

/// The number of overrides, or of similar files, up to which each is listed separately.
const MAX_SEPARATE_COUNT: usize = 3;

/// Like [`render_layer_changes`], but if there are many `layer_changes`, renders each distinct
/// change once, with its targets.
pub fn render_condensed_changes(
    draft: &Draft,
    layer_changes: &[LayerChange],
    frontend: Frontend,
) -> Vec<StyledLine> {
    if layer_changes.len() <= MAX_SEPARATE_COUNT {
        return render_layer_changes(layer_changes, frontend);
    }
    let project = draft.project();
    let mut lines = Vec::new();
    let mut previous_heading = None;
    for change in group_draft_changes(draft) {
        let heading = format!(
            "{} · {} · {}{}",
            change.key.to_short_string(),
            describe_targets(project, &change.targets),
            if change.is_move { "moved to " } else { "" },
            Frontend::Tui.get_layer_name(change.layer.into())
        );
        if previous_heading.as_ref() != Some(&heading) {
            lines.push(StyledLine::new(TextStyle::Accent, &heading));
        }
        previous_heading = Some(heading);
        lines.extend(render_grouped_values(project, &change));
    }
    for change in layer_changes {
        let target = StyledLine::new(TextStyle::Bold, &format!("{}: ", change.target));
        lines.extend(
            render_layer_warnings(change, frontend)
                .into_iter()
                .map(|warning| target.clone().append(warning)),
        );
    }
    lines
}

/// Renders the old and the new values of `change`, without layer tags.
pub(super) fn render_grouped_values(project: &Project, change: &GroupedChange) -> Vec<StyledLine> {
    let is_table = change
        .removed
        .iter()
        .chain(&change.added)
        .all(|value| value.value_type() == ValueType::Table);
    let mut lines = if change.disables_item(project) && change.removed.is_empty() {
        vec![StyledLine::new(TextStyle::Removed, "- disabled")]
    } else if let ([], [item]) | ([item], []) = (&change.removed[..], &change.added[..])
        && is_table
    {
        let (prefix, style) = if change.added.is_empty() {
            ("- ", TextStyle::Removed)
        } else {
            ("+ ", TextStyle::Added)
        };
        item.members()
            .flat_map(|(name, value)| {
                render_multiline(prefix, style, &format!("{name}: {}", value.to_text()))
            })
            .collect()
    } else if is_table {
        let empty_table = Node::from(Table::new());
        let [old, new] =
            [&change.removed, &change.added].map(|values| values.first().unwrap_or(&empty_table));
        render_value_diffs(&diff_values(old, new))
    } else {
        render_replacement("", &change.removed, &change.added)
    };
    lines.iter_mut().for_each(|line| line.origin = None);
    lines
}

/// Like [`render_file_changes`], but many overrides with the same action and visibility share a line.
pub fn render_condensed_files(changes: Vec<FileChange>, state: SaveState) -> Vec<StyledLine> {
    let is_override = |change: &FileChange| {
        let name = change.after.path.file_name().unwrap_or_default().to_string_lossy();
        change.destination.is_none()
            && change.shipped_copy.is_none()
            && OverrideId::from_file_name(&name).is_some()
    };
    // The indices of similar files, by the first of them.
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (index, change) in changes.iter().enumerate().filter(|(_, change)| is_override(change)) {
        let is_similar = |first: &FileChange| {
            (first.action, first.after.layer, &first.visibility, first.after.path.parent())
                == (
                    change.action,
                    change.after.layer,
                    &change.visibility,
                    change.after.path.parent(),
                )
        };
        let first_index = groups.keys().copied().find(|&first| is_similar(&changes[first]));
        groups.entry(first_index.unwrap_or(index)).or_default().push(index);
    }
    groups.retain(|_, indices| indices.len() > MAX_SEPARATE_COUNT);

    let mut condensed = Vec::new();
    for (index, mut change) in changes.into_iter().enumerate() {
        if let Some(indices) = groups.get(&index) {
            let directory = change.path.rsplit_once(['/', '\\']).map_or("", |(parent, _)| parent);
            change.path = format!("{} in {directory}/", format_count(indices.len(), "file"));
        } else if groups.values().any(|indices| indices.binary_search(&index).is_ok()) {
            continue;
        }
        condensed.push(change);
    }
    render_file_changes(&condensed, state)
}

/// Renders the range of `deltas`, which are changes in tokens by target. Returns `None` if empty.
pub fn render_token_changes(deltas: &BTreeMap<Target, i64>) -> Option<StyledLine> {
    let format_delta = |delta: &i64| {
        format!("{}{}", if *delta < 0 { '-' } else { '+' }, format_thousands(delta.unsigned_abs()))
    };
    let (min, max) = (format_delta(deltas.values().min()?), format_delta(deltas.values().max()?));
    let range = if min == max { min } else { format!("{min} to {max}") };
    let unit = if matches!(&*range, "+1" | "-1") { "token" } else { "tokens" };
    let subject = match deltas.first_key_value() {
        Some((target, _)) if deltas.len() == 1 => target.to_string(),
        _ => format!("each of {}", format_count(deltas.len(), "skill")),
    };
    Some(
        StyledLine::with_prefix(TextStyle::Dim, "Cost: ")
            .push(TextStyle::Plain, &format!("about {range} {unit} per run of {subject}.")),
    )
}
