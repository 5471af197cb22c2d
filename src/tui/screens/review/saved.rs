//! Reports a completed save.

use super::sections;
use crate::{
    draft::SaveResult,
    preview::FileChange,
    render::{StyledLine, TextStyle},
    text::{format_count, format_sentence},
    tui::{screen::Transition, screens::text::TextScreen, session::Session},
};

/// Reports `result`, a save that wrote `file_changes`, in the status line. Opens a screen too if the
/// user has something left to do.
pub fn report_save(
    result: &SaveResult,
    file_changes: &[FileChange],
    session: &mut Session,
) -> Transition {
    let next_step = if file_changes.iter().any(sections::needs_commit) {
        " Commit to share the changes."
    } else {
        ""
    };
    let message =
        format!("Saved {}.{next_step} Press U to undo.", format_count(file_changes.len(), "file"));
    session.status =
        Some(StyledLine::with_prefix(TextStyle::Added, "✓ ").push(TextStyle::Plain, &message));

    let mut lines = sections::render_previous_directory_warnings(&result.draft);
    lines.extend(sections::render_operation_notes(&result.draft));
    lines.extend(
        result
            .backup_error
            .as_deref()
            .map(|message| StyledLine::warning(&format_sentence(message))),
    );
    if lines.is_empty() {
        Transition::Stay
    } else {
        Transition::push(TextScreen::new("Saved", lines))
    }
}
