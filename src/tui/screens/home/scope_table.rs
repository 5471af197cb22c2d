//! Renders the scope of a customization as a table of skills and of the routes that it takes.

use indexmap::IndexMap;
use unicode_width::UnicodeWidthStr;

use crate::{
    analysis::{FieldValues, GapKind, Recipients, Scope, compute_scope},
    bmad::{REVIEWERS_KEY, Target, get_label},
    customization::Customization,
    project::Project,
    render::{self, StyledLine, TextStyle},
    tui::views::{get_short_name, pad_to_width},
};

/// The targets of a row are counted, and not named, if their names are wider than this.
const MAX_NAMES_WIDTH: usize = 24;

/// Whether the value applies to the targets of a row, and the text of that row.
type RowKey = (bool, String);

/// Renders one row for each distinct route or gap of `customization`, with its targets.
pub fn render_scope_table(project: &Project, customization: &Customization) -> Vec<StyledLine> {
    let mut rows: IndexMap<RowKey, Vec<Target>> = IndexMap::new();
    for (target, (key, _)) in customization.targets.iter().zip(&customization.locations) {
        let stack = project.get_stack(target);
        let values = std::slice::from_ref(&customization.value);
        let Some(scope) = compute_scope(
            project,
            FieldValues { stack: &stack, layer: customization.layer, key, values },
        ) else {
            continue;
        };
        let route =
            (!scope.recipients.is_empty(), format_route(project, customization, target, &scope));
        let gaps = scope.gaps.iter().map(|gap| (false, format_gap(&gap.kind)));
        for row_key in [route].into_iter().chain(gaps) {
            rows.entry(row_key).or_default().push(target.clone());
        }
    }
    rows.sort_by_key(|(is_applied, _), _| !is_applied);
    let names: Vec<String> = rows.values().map(|targets| format_names(project, targets)).collect();
    let name_width = names.iter().map(|name| name.width()).max().unwrap_or_default();
    let render_row = |((is_applied, text), name): (&RowKey, &String)| {
        let (style, mark) =
            if *is_applied { (TextStyle::Added, '✓') } else { (TextStyle::Warning, '✗') };
        StyledLine::with_prefix(style, &format!("{mark} {}  ", pad_to_width(name, name_width)))
            .push(TextStyle::Plain, text)
    };
    rows.keys().zip(&names).map(render_row).collect()
}

fn format_names(project: &Project, targets: &[Target]) -> String {
    let names: Vec<String> = targets.iter().map(|target| get_short_name(project, target)).collect();
    let text = names.join(", ");
    if targets.len() > 1 && text.width() > MAX_NAMES_WIDTH {
        return render::describe_targets(project, targets);
    }
    text
}

/// Describes when `target` receives `customization`, whose scope in that target is `scope`.
fn format_route(
    project: &Project,
    customization: &Customization,
    target: &Target,
    scope: &Scope,
) -> String {
    let schema = project.install.get_schema(target);
    let stage = render::format_stage(scope.stage).trim_start_matches(", ");
    match &scope.recipients {
        Recipients::Agents(_) => format!("{stage}, and in its workflows"),
        Recipients::Workflows(_)
            if customization.is_rule() && schema.find_handoff_key().is_some() =>
        {
            let is_missing =
                |is_kind: fn(&GapKind) -> bool| scope.gaps.iter().any(|gap| is_kind(&gap.kind));
            if is_missing(|kind| matches!(kind, GapKind::Subagent(_))) {
                "main agent"
            } else {
                "main agent, coding subagent"
            }
            .to_owned()
        }
        Recipients::Workflows(_) if customization.locations[0].0.starts_with(&REVIEWERS_KEY) => {
            let labels: Vec<String> = schema
                .list_reviewer_arrays()
                .map(|(key, _)| get_label(key).to_lowercase())
                .collect();
            labels.join(", ")
        }
        Recipients::Workflows(_) => stage.to_owned(),
        _ => render::format_recipients(scope).trim_end_matches('.').to_owned(),
    }
}

/// Describes a gap without the names that differ between targets, so that they share a row.
fn format_gap(kind: &GapKind) -> String {
    match kind {
        GapKind::DirectStarts(_) => "its workflows, when started directly".to_owned(),
        GapKind::Subagent(_) => "coding subagent".to_owned(),
        _ => render::format_gap(kind).trim_end_matches('.').to_owned(),
    }
}
