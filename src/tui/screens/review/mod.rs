//! The Review screen, which summarizes the draft and saves it.

mod saved;
mod sections;

use std::collections::BTreeMap;

pub use sections::render_unsaved_files;

use super::{error::ScreenError, prompts::prompt_for_force};
use crate::{
    bmad::{OverrideLayer, Target},
    draft::{Draft, SaveOutcome, find_switchable_layer, replay_in_layer},
    error::{ForceableCheck, Result},
    patch::identify_changed_file,
    preview::{
        compute_draft_scopes, compute_token_changes, list_file_changes, list_layer_changes,
        take_gap_fixes,
    },
    render,
    render::{SaveState, StyledLine, TextStyle},
    text::format_count,
    tui::{
        keymap::{Action, Mode},
        screen::{Page, Pane, Screen, Transition},
        session::Session,
        worker::Job,
    },
};

#[derive(Default)]
pub struct ReviewScreen {
    lines: Vec<StyledLine>,
    /// Whether the diffs of the TOML files are displayed.
    shows_toml: bool,
    /// Whether the `r` key can extend the draft to skills that it does not apply to yet.
    has_gap_fixes: bool,
}

impl Screen for ReviewScreen {
    fn mode(&self) -> Mode {
        Mode::Review
    }

    fn rebuild_content(&mut self, session: &Session) {
        let draft = &session.draft;
        let project = draft.project();
        let changes = sections::list_grouped_changes(draft);
        let layer_changes = list_layer_changes(draft);
        let targets = list_changed_targets(draft);
        let mut file_changes = Vec::new();
        if session.is_job_complete(&Job::GitStatus) {
            file_changes = list_file_changes(draft);
        }
        let mut token_changes = BTreeMap::new();
        if session.is_job_complete(&Job::Globs(targets.clone())) {
            token_changes = compute_token_changes(draft, &layer_changes);
        }
        let mut scopes = Vec::new();
        if session.is_job_complete(&Job::Scope(targets)) {
            scopes = compute_draft_scopes(draft, &layer_changes);
        }
        self.has_gap_fixes = !take_gap_fixes(project, &mut scopes).is_empty();

        let mut lines = Vec::new();
        if draft.is_revert() {
            lines.push(StyledLine::new(TextStyle::Accent, "These changes undo the save:"));
        }
        lines.extend(sections::render_patch_summaries(draft));
        lines.extend(sections::render_change_summaries(project, &changes));
        lines.extend(sections::render_change_scopes(&changes, &scopes));
        lines.extend(sections::render_skipped_targets(&changes, session));
        if self.has_gap_fixes {
            lines.push(StyledLine::new(TextStyle::Accent, "Press r to apply it to those too."));
        }
        lines.extend(render::render_token_changes(&token_changes));
        lines.extend(sections::render_warnings(draft));
        lines.extend(sections::render_files_section(session, &file_changes));
        lines.extend(sections::render_patch_diffs(draft));
        lines.extend(sections::render_attachment_diffs(draft, &file_changes));
        lines.extend(sections::render_merged_diff(draft, &layer_changes));
        // If no value changes, only the file diff shows the effect of the save.
        let changes_shipped_files =
            project.list_changed_files().any(|(name, _)| identify_changed_file(name).is_some());
        if self.shows_toml || (changes.is_empty() && !changes_shipped_files) {
            lines.extend(sections::render_toml_diffs(&file_changes));
        }
        self.lines = lines;
    }

    fn build_page(&self, session: &Session) -> Page<'_> {
        let project = session.project();
        let only_deletes = !session.draft.is_empty()
            && project.list_changed_files().all(|(_, file)| !file.exists());
        let verb = if only_deletes { "deletes" } else { "writes" };
        let file_count = format_count(project.list_changed_files().count(), "file");
        let title = StyledLine::new(TextStyle::Bold, &format!("Review: Enter {verb} {file_count}"));
        Page {
            layer: find_switchable_layer(&session.draft),
            pane: Pane::new(title, &self.lines[..]),
            ..Page::default()
        }
    }

    fn handle_action(&mut self, action: Action, session: &mut Session) -> Result<Transition> {
        match action {
            Action::Open if session.draft.step_count() == 0 => Ok(Transition::Back),
            Action::Open => save_draft(session, &[]),
            Action::ApplyToAll => apply_gap_fixes(session),
            Action::SwitchLayer => switch_draft_layer(session),
            Action::CycleView => {
                self.shows_toml = !self.shows_toml;
                self.rebuild_content(session);
                Ok(Transition::Stay)
            }
            _ => Ok(Transition::Unhandled),
        }
    }

    fn list_jobs(&self, session: &Session) -> Vec<Job> {
        let targets = list_changed_targets(&session.draft);
        vec![Job::GitStatus, Job::Scope(targets.clone()), Job::Globs(targets)]
    }

    fn get_key_label(&self, action: Action, session: &Session) -> Option<&'static str> {
        match action {
            Action::Open => Some("save"),
            Action::CycleView => Some(if self.shows_toml { "hide TOML" } else { "show TOML" }),
            Action::ApplyToAll if !self.has_gap_fixes => Some(""),
            Action::SwitchLayer => Some(match find_switchable_layer(&session.draft) {
                Some(OverrideLayer::Team) => "only for me",
                Some(OverrideLayer::User) => "for the team",
                None => "",
            }),
            Action::Problems | Action::Quit => Some(""),
            _ => None,
        }
    }
}

/// Lists the installed targets that `draft` changes.
fn list_changed_targets(draft: &Draft) -> Vec<Target> {
    let targets = draft.list_changed_overrides().into_iter().map(|id| id.target);
    targets.filter(|target| draft.project().install.is_target(target)).collect()
}

/// Extends the draft to the skills that it does not apply to yet. The scopes are computed here, so
/// that the `r` key also works before the worker has loaded them.
fn apply_gap_fixes(session: &mut Session) -> Result<Transition> {
    let draft = &session.draft;
    let mut scopes = compute_draft_scopes(draft, &list_layer_changes(draft));
    let operations = take_gap_fixes(draft.project(), &mut scopes);
    if !operations.is_empty() {
        session.apply_operations(operations)?;
    }
    Ok(Transition::Stay)
}

/// Moves all changes of the draft to the other layer.
fn switch_draft_layer(session: &mut Session) -> Result<Transition> {
    let layer =
        find_switchable_layer(&session.draft).ok_or(ScreenError::LayerNotSwitchable)?.other();
    session.draft = replay_in_layer(&session.draft, layer)?;
    session.layer = layer;
    session.invalidate_screens();
    Ok(Transition::Stay)
}

/// Saves the draft, overriding `forced_checks`, and returns to Home. Stays on Review if a
/// file changed on disk, and asks for confirmation if another forceable check fails.
fn save_draft(session: &mut Session, forced_checks: &[ForceableCheck]) -> Result<Transition> {
    let outcome = session.draft.save_if_unchanged(forced_checks);
    session.invalidate_screens();
    match outcome {
        Ok(SaveOutcome::Written(result)) => {
            session.skipped_target_messages.clear();
            let file_changes = list_file_changes(&result.draft);
            session
                .written_file_lines
                .extend(render::render_file_changes(&file_changes, SaveState::Done));
            let clear_home_search = Transition::Dispatch(Action::Clear);
            Ok(Transition::Home.then(clear_home_search).then(saved::report_save(
                &result,
                &file_changes,
                session,
            )))
        }
        Ok(SaveOutcome::NeedsReview(external_change)) => {
            session.report_external_change(&external_change);
            Ok(Transition::Stay)
        }
        Err(error) => {
            let mut forced_checks = forced_checks.to_vec();
            forced_checks.extend(error.forceable_check());
            prompt_for_force(error, move |session| save_draft(session, &forced_checks))
        }
    }
}
