//! Renders the preview pane of the Editor and the Form, in each of its views.

use std::collections::HashSet;

use super::targets::get_layer_name;
use crate::{
    analysis::{build_activation, trace_fields},
    bmad::{LayerStack, OverrideLayer, SourceFile, diff_values, parse_path_reference},
    document::{KeyPath, LoadError, Node},
    fs::GlobMode,
    preview::LayerChange,
    project::Project,
    render::{self, Frontend, StyledLine, TextStyle},
    text::normalize_line_endings,
    tui::{
        session::{Session, View},
        worker::Job,
    },
};

/// Renders the titles of all views, with `current_view` highlighted.
pub fn render_view_tabs(current_view: View) -> StyledLine {
    let mut line = StyledLine::default();
    for (index, view) in View::ALL.into_iter().enumerate() {
        if index > 0 {
            line = line.push(TextStyle::Dim, " │ ");
        }
        line = if view == current_view {
            line.push(TextStyle::Accent, &format!("[{}]", view.title()))
        } else {
            line.push(TextStyle::Dim, view.title())
        };
    }
    line
}

/// Renders how `layer` differs from the values that it inherits. Returns no lines if there is no
/// difference.
pub fn render_layer_overrides(stack: &LayerStack, layer: OverrideLayer) -> Vec<StyledLine> {
    let diffs = diff_values(stack.get_inherited_root(layer), stack.merged_through(layer));
    if diffs.is_empty() {
        return Vec::new();
    }
    let heading = StyledLine::new(layer.into(), &format!("{} overrides", get_layer_name(layer)));
    [vec![heading], render::render_value_diffs(&diffs)].concat()
}

/// Renders the current view of `stack`. `project` is the draft, with any text that is being typed
/// applied. In the merged diff, the changes under `selected_key` come first.
pub fn render_preview_pane(
    session: &Session,
    project: &Project,
    stack: &LayerStack,
    selected_key: &KeyPath,
) -> Vec<StyledLine> {
    let saved_stack = session.draft.saved_project().get_stack(stack.target());
    let mut change = LayerChange::from_stacks(&saved_stack, stack, session.layer);
    let mut lines = render::render_layer_warnings(&change, Frontend::Tui);
    let file = stack.file(session.layer);
    if let Err(error) = file.parsed() {
        lines.extend(render_load_error(file, error));
        return lines;
    }
    lines.extend(match session.view {
        View::Merged if change.diffs.is_empty() => {
            render_empty_diff(&saved_stack, stack, session.layer)
        }
        View::Merged => {
            change.diffs.sort_by_key(|diff| !diff.key.starts_with(selected_key));
            render::render_value_diffs(&change.diffs)
        }
        View::File => render_file_view(&saved_stack, stack, session.layer),
        View::Layers => render::render_layers(&trace_fields(project, stack, &KeyPath::default())),
        View::Activation => render_activation_view(session, project, stack),
    });
    lines
}

fn render_notice(text: &str) -> Vec<StyledLine> {
    vec![StyledLine::new(TextStyle::Dim, text)]
}

/// Renders the line of `file` at which `error` occurs, and how to fix the file.
fn render_load_error(file: &SourceFile, error: &LoadError) -> Vec<StyledLine> {
    let line_number = file.line_number(error.span.start);
    vec![
        StyledLine::with_prefix(TextStyle::Dim, &format!("{line_number:4} │ "))
            .push(TextStyle::Plain, &file.get_excerpt(error.span.start).concat()),
        StyledLine::new(
            TextStyle::Accent,
            "Press e to fix the file in your editor. It will not be overwritten.",
        ),
    ]
}

/// Renders the merged view when `saved_stack` and `stack` have the same merged values in `layer`.
fn render_empty_diff(
    saved_stack: &LayerStack,
    stack: &LayerStack,
    layer: OverrideLayer,
) -> Vec<StyledLine> {
    if saved_stack.file(layer).content != stack.file(layer).content {
        return render_notice(
            "The file changes, but the merged values do not (as with a pinned value). Press v for \
             the file diff.",
        );
    }
    let notice = render_notice("No unsaved changes. The diff updates as you type.");
    [notice, render_layer_overrides(stack, layer)].concat()
}

/// Renders the diff of the override file of `layer`, or its whole text if it is unchanged.
fn render_file_view(
    saved_stack: &LayerStack,
    stack: &LayerStack,
    layer: OverrideLayer,
) -> Vec<StyledLine> {
    let file = stack.file(layer);
    let path = format!("_bmad/custom/{}", layer.format_file_name(stack.target()));
    let diff_lines = render::render_file_diff(saved_stack.file(layer), file);
    let body = if !diff_lines.is_empty() {
        diff_lines
    } else if file.exists() {
        render::render_multiline("", TextStyle::Dim, &normalize_line_endings(&file.text()))
    } else {
        render_notice("The file does not exist yet.")
    };
    [vec![StyledLine::new(TextStyle::Bold, &path)], body].concat()
}

/// Renders the context that the target of `stack` loads on activation. Omits the data that the
/// worker thread has not loaded yet.
fn render_activation_view(
    session: &Session,
    project: &Project,
    stack: &LayerStack,
) -> Vec<StyledLine> {
    let targets = vec![stack.target().clone()];
    if !session.is_job_complete(&Job::Scope(targets.clone())) {
        return render_notice("Loading…");
    }
    // `Job::Globs` runs on the draft, so it does not cover a path that is still being typed.
    let draft_stack = session.project().get_stack(stack.target());
    let are_globs_cached = session.is_job_complete(&Job::Globs(targets))
        && collect_paths(stack).is_subset(&collect_paths(&draft_stack));
    let glob_mode = if are_globs_cached { GlobMode::AllMatches } else { GlobMode::Skip };
    match build_activation(project, stack, session.layer, glob_mode) {
        Ok(activation) => render::render_activation(&activation),
        Err(error) => vec![StyledLine::warning(&Frontend::Tui.format_error(&error))],
    }
}

/// Collects the paths and globs that the team and user overrides of `stack` refer to.
fn collect_paths(stack: &LayerStack) -> HashSet<&str> {
    let mut paths = HashSet::new();
    for layer in OverrideLayer::ALL {
        let Ok(document) = stack.file(layer).parsed() else { continue };
        for (key, value) in document.root().list_leaves(&KeyPath::default()) {
            let field = stack.schema.look_up(&key).field();
            let texts = value.descendants().filter_map(Node::as_str);
            paths.extend(texts.filter_map(|text| Some(parse_path_reference(text, field)?.text)));
        }
    }
    paths
}
