//! Renders the details of a customization on Home: its author, its scope and its position in a prompt.

use super::{
    prompt_excerpt::render_prompt_excerpt,
    rows::{CustomizationRow, format_short_summary},
    scope_table::render_scope_table,
};
use crate::{
    analysis::resolve_reference,
    bmad::{OverrideLayer, PathReference, Target},
    customization::Customization,
    fs::{Authorship, GlobMode},
    project::Project,
    render::{self, StyledLine, TextStyle},
    text::{self, format_count, format_thousands},
    tui::{
        screen::Pane,
        screens::scope::{is_scope_ready, list_scope_jobs},
        session::Session,
        views::{format_first_line, get_layer_name, render_file_preview},
        worker::Job,
    },
};

const MAX_LISTED_FILES: usize = 100;

/// Lists the jobs that load the scope and the author of `customization`.
pub fn list_customization_jobs(project: &Project, customization: &Customization) -> Vec<Job> {
    let mut jobs = list_scope_jobs(&customization.targets);
    // User files are not committed, so they have no author in git.
    if customization.layer == OverrideLayer::Team {
        let (file, text) = customization.find_source_line(project);
        jobs.push(Job::Authorship { file, text });
    }
    jobs
}

pub fn render_customization_pane(
    session: &Session,
    customization: &CustomizationRow,
) -> Pane<'static> {
    let project = session.project();
    let targets = &customization.targets;
    let mut lines = vec![render_properties(session, customization)];
    for duplicate in customization.find_near_duplicates(&customization.all) {
        let target_names = render::describe_targets(project, &duplicate.targets);
        let text = text::truncate_text(&duplicate.value.to_text());
        lines.push(StyledLine::warning(&format!(
            "Similar value in {target_names}: “{text}”. Press = to replace it with this one."
        )));
    }
    if let Some(pack_name) = &customization.pack {
        lines.push(StyledLine::new(
            TextStyle::Dim,
            &format!("From the pack {pack_name}. An edit causes drift."),
        ));
    }
    let table = if is_scope_ready(session, targets) {
        render_scope_table(project, customization)
    } else {
        Vec::new()
    };
    if table.is_empty() {
        lines.push(StyledLine::new(
            TextStyle::Dim,
            &format!("Set in {}", render::describe_targets(project, targets)),
        ));
    }
    lines.extend(table);
    lines.extend(match customization.parse_path_reference(project) {
        Some(reference) => render_referenced_files(session, &targets[0], reference),
        None => render_prompt_excerpt(project, customization),
    });
    Pane::new(
        StyledLine::new(
            TextStyle::Bold,
            &format_first_line(&format_short_summary(project, customization)),
        ),
        lines,
    )
}

/// Renders the text of the file that `reference` names in `target`, or lists the matches of a glob.
fn render_referenced_files(
    session: &Session,
    target: &Target,
    reference: PathReference,
) -> Vec<StyledLine> {
    let project = session.project();
    let stack = project.get_stack(target);
    let preview = render_file_preview(project, &stack, reference);
    if !preview.is_empty() || !session.is_job_complete(&Job::TokenCounts) {
        return preview;
    }
    let files = resolve_reference(project, &stack, reference, GlobMode::AllMatches)
        .map(|matches| matches.files)
        .unwrap_or_default();
    let mut lines = vec![StyledLine::new(
        TextStyle::Bold,
        &format!("Loads {}", format_count(files.len(), "file")),
    )];
    lines.extend(files.iter().take(MAX_LISTED_FILES).map(|(path, size)| {
        StyledLine::new(TextStyle::Plain, &format!("  {}", project.display_path(path)))
            .push_tag(TextStyle::Dim, &format!("{} bytes", format_thousands(*size)))
    }));
    lines
}

/// Renders the layer, type, size and author of `customization` in one line.
fn render_properties(session: &Session, customization: &Customization) -> StyledLine {
    let project = session.project();
    let token_count = session.token_table.get_customization_tokens(project, customization);
    let details = [
        token_count.map(|count| {
            let unit = if count == 1 { "token" } else { "tokens" };
            format!("{} {unit}", format_thousands(count))
        }),
        format_authorship(project, customization),
    ];
    let line = StyledLine::new(customization.layer.into(), get_layer_name(customization.layer))
        .push(TextStyle::Plain, &format!(" {}", customization.classify_value(project)));
    details
        .iter()
        .flatten()
        .fold(line, |line, detail| line.push(TextStyle::Dim, &format!(" · {detail}")))
}

/// Formats the author and age of the commit that added `customization`, if they are cached. Does
/// not run git.
fn format_authorship(project: &Project, customization: &Customization) -> Option<String> {
    let (path, line_text) = customization.find_source_line(project);
    match project.fs().get_cached_authorship(&path, &line_text)? {
        Authorship::Committed { author, time } => {
            Some(format!("added {} by {author}", render::format_age(time)))
        }
        Authorship::NotCommitted => Some("not committed".to_owned()),
        Authorship::Unknown => None,
    }
}
