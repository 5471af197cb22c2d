//! Renders the sections of Review and of the report after a save.

use indexmap::IndexSet;

use crate::{
    analysis::Scope,
    bmad::{KeyPathExt, OverrideLayer, SourceFile},
    draft::{Draft, find_newly_drifted_packs},
    fs::{GITIGNORE, display_path},
    patch::{is_in_patch_directory, parse_fork_name, parse_patch_name},
    preview::{
        FileChange, GroupedChange, LayerChange, collapse_list_changes, group_draft_changes,
        list_file_changes, list_patch_changes, list_problems,
    },
    privacy::GitVisibility,
    project::Project,
    render,
    render::{Frontend, SaveState, StyledLine, TextStyle},
    tui::{session::Session, worker::Job},
};

/// Renders `body` under the heading `title`. An empty `body` renders as nothing.
fn render_section(title: &str, body: Vec<StyledLine>) -> Vec<StyledLine> {
    if body.is_empty() {
        return body;
    }
    let heading = StyledLine::new(TextStyle::Bold, &format!("── {title} ──"));
    let mut lines = vec![StyledLine::default(), heading];
    lines.extend(body);
    lines
}

/// Lists the value changes in `draft`, grouped across targets, without migrated values.
pub fn list_grouped_changes(draft: &Draft) -> Vec<GroupedChange> {
    collapse_list_changes(group_draft_changes(draft))
}

/// Renders one bullet for each of `changes`, followed by a blank line if there are any.
pub fn render_change_summaries(project: &Project, changes: &[GroupedChange]) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    for change in changes {
        let summary = render::describe_change(project, change, Frontend::Tui);
        let bullet = StyledLine::with_prefix(TextStyle::Accent, "• ");
        lines.push(bullet.push(TextStyle::Plain, &summary));
    }
    if !lines.is_empty() {
        lines.push(StyledLine::default());
    }
    lines
}

/// Renders one bullet for each fork and each patch that `draft` changes.
pub fn render_patch_summaries(draft: &Draft) -> Vec<StyledLine> {
    let mut summaries = Vec::new();
    for (name, file) in draft.project().list_changed_files() {
        let verb = match (draft.saved_project().get_file(name).exists(), file.exists()) {
            (false, _) => "Add",
            (true, true) => "Update",
            (true, false) => "Remove",
        };
        summaries.extend(parse_fork_name(name).map(|fork| format!("{verb} the fork {fork}")));
        summaries.extend(parse_patch_name(name).map(|file| format!("{verb} the patch of {file}")));
    }
    let bullet = StyledLine::with_prefix(TextStyle::Accent, "• ");
    summaries.iter().map(|summary| bullet.clone().push(TextStyle::Plain, summary)).collect()
}

pub fn render_patch_diffs(draft: &Draft) -> Vec<StyledLine> {
    render_section("Patches", render::render_content_changes(&list_patch_changes(draft)))
}

/// Renders `scopes`. If all `changes` are removals, there is no value to apply, so only the gaps
/// are rendered.
pub fn render_change_scopes(changes: &[GroupedChange], scopes: &[Scope]) -> Vec<StyledLine> {
    let is_removal = |change: &GroupedChange| change.added.is_empty() && !change.removed.is_empty();
    if changes.iter().all(is_removal) {
        render::render_scope_gaps(scopes)
    } else {
        render::render_scopes(scopes)
    }
}

/// Renders the session's warnings about skipped targets, for the fields in `changes`.
pub fn render_skipped_targets(changes: &[GroupedChange], session: &Session) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    for (short_key, warning) in &session.skipped_target_messages {
        if changes.iter().any(|change| change.key.to_short_string() == *short_key) {
            lines.push(StyledLine::warning(warning));
        }
    }
    lines
}

/// Renders the notes from the operations in `draft`, without duplicates.
pub fn render_operation_notes(draft: &Draft) -> Vec<StyledLine> {
    let notes = draft.results().flat_map(|result| &result.notes);
    let texts: IndexSet<String> = notes.map(|note| Frontend::Tui.format_hint(note)).collect();
    let label = StyledLine::with_prefix(TextStyle::Accent, "note: ");
    texts.iter().map(|text| label.clone().push(TextStyle::Plain, text)).collect()
}

/// Renders a warning for each directory that a changed setting no longer points to.
pub fn render_previous_directory_warnings(draft: &Draft) -> Vec<StyledLine> {
    let warnings = render::format_previous_directory_warnings(draft);
    warnings.iter().map(|warning| StyledLine::warning(warning)).collect()
}

/// Renders the "Warnings" section: problems, pack drift, previous directories, skipped values and
/// notes.
pub fn render_warnings(draft: &Draft) -> Vec<StyledLine> {
    let mut lines = Vec::new();
    for diagnostic in list_problems(draft) {
        lines.push(Frontend::Tui.render_diagnostic(&diagnostic));
    }
    for pack in find_newly_drifted_packs(draft) {
        lines.push(StyledLine::warning(&render::format_drift_warning(&pack)));
    }
    lines.extend(render_previous_directory_warnings(draft));
    for skipped in draft.results().flat_map(|result| &result.skipped) {
        lines.push(render::render_skipped_value(&draft.project().install.root, skipped));
        lines.extend(render::render_text_conflicts(&skipped.conflicts));
    }
    lines.extend(render_operation_notes(draft));
    render_section("Warnings", lines)
}

/// Renders the files that the draft changes. Only their paths are displayed until the worker has
/// read their git status.
pub fn render_unsaved_files(session: &Session) -> Vec<StyledLine> {
    if session.is_job_complete(&Job::GitStatus) {
        return render::render_condensed_files(
            list_file_changes(&session.draft),
            SaveState::Pending,
        );
    }
    let project = session.project();
    let paths = project.list_changed_files().map(|(_, file)| project.display_path(&file.path));
    paths
        .map(|path| {
            StyledLine::new(TextStyle::Plain, &path).push_tag(TextStyle::Dim, "checking git…")
        })
        .collect()
}

/// Renders the files under a heading that says who gets them. `file_changes` is empty until the
/// worker has read their git status.
pub fn render_files_section(session: &Session, file_changes: &[FileChange]) -> Vec<StyledLine> {
    let lines = if session.draft.is_empty() {
        vec![StyledLine::new(TextStyle::Dim, "There is nothing to save.")]
    } else {
        render_unsaved_files(session)
    };

    let title = if file_changes.iter().any(needs_commit) {
        "Files: your team gets the shared ones when you commit"
    } else if !file_changes.is_empty() && file_changes.iter().all(is_private) {
        "Files: only you get them"
    } else {
        "Files"
    };
    render_section(title, lines)
}

pub fn render_merged_diff(draft: &Draft, layer_changes: &[LayerChange]) -> Vec<StyledLine> {
    render_section(
        "Merged diff",
        render::render_condensed_changes(draft, layer_changes, Frontend::Tui),
    )
}

/// Renders the diffs of the TOML and `.gitignore` files in `file_changes`.
pub fn render_toml_diffs(file_changes: &[FileChange]) -> Vec<StyledLine> {
    let toml_changes = file_changes.iter().filter(|change| !is_attachment(&change.after));
    render_section("File diff", render::render_file_diffs(toml_changes))
}

/// Renders the diffs of templates and other attachments, which the summaries do not describe.
pub fn render_attachment_diffs(draft: &Draft, file_changes: &[FileChange]) -> Vec<StyledLine> {
    let attachments = file_changes.iter().filter(|change| {
        let name = display_path(draft.project().override_path(), &change.after.path);
        is_attachment(&change.after)
            && change.shipped_copy.is_none()
            && !is_in_patch_directory(&name)
    });
    let lines = attachments.flat_map(|change| render_attachment_diff(draft, change)).collect();
    render_section("Text files", lines)
}

fn is_attachment(file: &SourceFile) -> bool {
    !file.path.ends_with(GITIGNORE)
        && file.path.extension().is_none_or(|extension| extension != "toml")
}

/// Renders the diff of `change`. A copied file is compared with its source.
fn render_attachment_diff(draft: &Draft, change: &FileChange) -> Vec<StyledLine> {
    let copy_source = draft.find_copy_source(&change.after.path);
    let base = copy_source.as_ref().unwrap_or(&change.before);
    let mut diff = render::render_file_diff(base, &change.after);
    // Context lines are truncated, so that a long paragraph does not hide the change.
    for line in &mut diff {
        line.is_truncated = line.text().starts_with(' ');
    }
    let mut lines = vec![StyledLine::new(TextStyle::Accent, &change.path)];
    if let Some(source) = copy_source {
        let source_path = draft.project().display_path(&source.path);
        let suffix = if diff.is_empty() { "without changes." } else { "with these changes:" };
        let text = format!("Copied from {source_path}, {suffix}");
        lines.push(StyledLine::new(TextStyle::Plain, &text));
    }
    lines.extend(diff);
    lines
}

/// Returns whether the user must commit `change` to share it. A deleted file has no git visibility,
/// so the result depends on its layer.
pub fn needs_commit(change: &FileChange) -> bool {
    match &change.visibility {
        Some(visibility) => *visibility == GitVisibility::Shared,
        None => change.before.layer == OverrideLayer::Team,
    }
}

/// Returns whether `change` is known to reach no other user.
fn is_private(change: &FileChange) -> bool {
    match &change.visibility {
        Some(visibility) => matches!(visibility, GitVisibility::NotShared | GitVisibility::Ignored),
        None => change.before.layer == OverrideLayer::User,
    }
}
