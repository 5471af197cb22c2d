//! The rows of the Problems panel, and the actions that open or fix a diagnostic.

use std::path::Path;

use super::{editor::EditorScreen, error::ScreenError, migration::start_migration};
use crate::{
    bmad::OverrideLayer,
    document::LoadErrorKind,
    draft::Operation,
    error::{Result, SuggestedAction},
    history,
    history::{find_lost_files, get_options_with_root},
    lint::{Diagnostic, DiagnosticId, Rule},
    project::Project,
    render,
    render::{Frontend, StyledLine, TextStyle, get_diagnostic_hint},
    text::{format_sentence, format_short_list},
    tui::{
        keymap::Action,
        screen::{Pane, Transition},
        screens::patching::{get_patch_action_label, run_patch_action},
        session::Session,
    },
};

/// Performs `action` on `diagnostic`.
pub fn handle_problem_action(
    action: Action,
    diagnostic: &Diagnostic,
    session: &mut Session,
) -> Result<Transition> {
    match action {
        Action::Open => open_problem(session, diagnostic),
        Action::Fix if needs_migration(diagnostic) => start_migration(session),
        Action::Fix => apply_fixes(session, list_fixable_ids(std::slice::from_ref(diagnostic))),
        Action::FixAll => apply_fixes(session, list_fixable_ids(&session.diagnostics)),
        Action::OpenExternalEditor if diagnostic.file.layer.is_override() => {
            Transition::edit_file(session, &diagnostic.file.path)
        }
        Action::OpenExternalEditor => Ok(warn_not_editable(session, diagnostic)),
        _ => Ok(Transition::Unhandled),
    }
}

/// Returns the verb for `action` on `diagnostic`, or `None` if the action does not apply to it.
pub fn get_problem_action_label(
    action: Action,
    diagnostic: &Diagnostic,
    session: &Session,
) -> Option<&'static str> {
    match action {
        Action::Open => Some(get_open_action_label(diagnostic)),
        Action::Fix if is_fixable(diagnostic) => Some("fix"),
        Action::FixAll if session.diagnostics.iter().any(is_fixable) => Some("fix all"),
        Action::OpenExternalEditor if diagnostic.file.layer.is_override() => Some("edit file"),
        _ => None,
    }
}

/// Returns whether a migration resolves `diagnostic`.
pub fn needs_migration(diagnostic: &Diagnostic) -> bool {
    match diagnostic.rule {
        Rule::OrphanedFile | Rule::LegacyFile | Rule::BypassedOverride => true,
        Rule::MissingSkill => false,
        _ => diagnostic.help.action == Some(SuggestedAction::Migrate),
    }
}

/// Returns whether `diagnostic` reports an unresolved git merge conflict.
pub fn is_merge_conflict(diagnostic: &Diagnostic) -> bool {
    let file = &diagnostic.file;
    match diagnostic.rule {
        Rule::MergeConflict => true,
        Rule::Syntax => {
            file.layer.is_override()
                && file.parsed().is_err_and(|error| error.kind == LoadErrorKind::MergeConflict)
        }
        _ => false,
    }
}

/// Returns the diagnostic for a merge conflict in the file at `path`, if there is one.
pub fn find_merge_conflict<'a>(session: &'a Session, path: &Path) -> Option<&'a Diagnostic> {
    let mut diagnostics = session.diagnostics.iter();
    diagnostics.find(|diagnostic| diagnostic.file.path == path && is_merge_conflict(diagnostic))
}

/// Applies the automatic merge for `conflict` and opens Review. If there is no automatic merge,
/// opens the file in the user's editor.
pub fn resolve_merge_conflict(session: &mut Session, conflict: &Diagnostic) -> Result<Transition> {
    if !is_fixable(conflict) {
        return Transition::edit_file(session, &conflict.file.path);
    }
    Ok(apply_fixes(session, vec![conflict.id()])?.then(Transition::Dispatch(Action::Review)))
}

/// Returns the action on patches that resolves `diagnostic`, if there is one.
pub fn get_patch_action(diagnostic: &Diagnostic) -> Option<&SuggestedAction> {
    match diagnostic.rule {
        Rule::PatchConflict | Rule::PatchNotApplied | Rule::ModifiedFile | Rule::EditedDefaults => {
            diagnostic.help.action.as_ref()
        }
        _ => None,
    }
}

fn is_fixable(diagnostic: &Diagnostic) -> bool {
    diagnostic.fix.is_some()
}

fn list_fixable_ids(diagnostics: &[Diagnostic]) -> Vec<DiagnosticId> {
    diagnostics.iter().filter(|diagnostic| is_fixable(diagnostic)).map(Diagnostic::id).collect()
}

fn apply_fixes(session: &mut Session, ids: Vec<DiagnosticId>) -> Result<Transition> {
    if ids.is_empty() {
        return Err(ScreenError::NoAutomaticFix.into());
    }
    if session.apply_operations(vec![Operation::Fix { diagnostics: ids, ignored: Vec::new() }])? {
        session.set_status("Fixed in the draft. Press Ctrl-S to review and save.");
    }
    Ok(Transition::Stay)
}

/// Handles Enter on `diagnostic`: restores, recovers, migrates, or opens its field in the Editor.
fn open_problem(session: &mut Session, diagnostic: &Diagnostic) -> Result<Transition> {
    if let Some(layer) = get_layer_to_restore(diagnostic) {
        return restore_lost_files(session, layer);
    }
    if let Some(action) = get_patch_action(diagnostic) {
        return run_patch_action(session, action);
    }
    if diagnostic.rule == Rule::InterruptedSave {
        return recover_interrupted_save(session);
    }
    if needs_migration(diagnostic) {
        return start_migration(session);
    }
    if let Some(target) = &diagnostic.target
        && diagnostic.file.layer.is_override()
        && session.project().install.is_target(target)
    {
        session.switch_layer(diagnostic.file.override_layer());
        let editor = EditorScreen::new(vec![target.clone()], Some(diagnostic.key.clone()));
        return Ok(Transition::push_on_home(editor));
    }
    Ok(warn_not_editable(session, diagnostic))
}

fn get_open_action_label(diagnostic: &Diagnostic) -> &'static str {
    if needs_migration(diagnostic) {
        "migrate"
    } else if let Some(label) = get_patch_action(diagnostic).and_then(get_patch_action_label) {
        label
    } else if get_layer_to_restore(diagnostic).is_some() {
        "restore"
    } else if diagnostic.rule == Rule::InterruptedSave {
        "recover"
    } else {
        "go to field"
    }
}

/// Reports that the wizard cannot edit the location of `diagnostic`, and repeats its hint.
fn warn_not_editable(session: &mut Session, diagnostic: &Diagnostic) -> Transition {
    let hint = Frontend::Tui.format_hint(&get_diagnostic_hint(diagnostic));
    session.set_warning(format!("This problem is not in an editable override. {hint}").trim_end());
    Transition::Stay
}

/// Returns the layer whose files can be restored, if `diagnostic` reports lost files.
fn get_layer_to_restore(diagnostic: &Diagnostic) -> Option<OverrideLayer> {
    match diagnostic.help.action {
        Some(SuggestedAction::RestoreUserFiles) => Some(OverrideLayer::User),
        Some(SuggestedAction::RestoreTeamFiles) => Some(OverrideLayer::Team),
        _ => None,
    }
}

/// Restores the lost files of `layer` from their backups into the draft, and opens Review.
fn restore_lost_files(session: &mut Session, layer: OverrideLayer) -> Result<Transition> {
    let lost_files = find_lost_files(session.project())?.files;
    let backups = lost_files
        .iter()
        .filter(|file| file.generation.layer() == layer)
        .map(|file| format!("{} (saved {})", file.name, render::format_age(file.generation.time)));
    let message = format!("Restoring {}.", format_short_list(backups));
    let operation = match layer {
        OverrideLayer::Team => Operation::RestoreTeam,
        OverrideLayer::User => Operation::RestoreUser,
    };
    if !session.apply_operations(vec![operation])? {
        return Ok(Transition::Stay);
    }
    session.set_status(&message);
    Ok(Transition::Dispatch(Action::Review))
}

fn recover_interrupted_save(session: &mut Session) -> Result<Transition> {
    let recovery = history::recover_interrupted_save(&get_options_with_root(session.project()))?;
    session.draft.refresh()?;
    session.invalidate_screens();
    if let Some(recovery) = recovery {
        session.set_warning(&format_sentence(&recovery.message));
    }
    Ok(Transition::Stay)
}

pub fn render_problem_row(diagnostic: &Diagnostic) -> StyledLine {
    let severity = format!("{:8}", diagnostic.severity.to_string());
    let line = StyledLine::new(diagnostic.severity.into(), &severity)
        .push(TextStyle::Plain, &diagnostic.message);
    if needs_migration(diagnostic) {
        line.push_tag(TextStyle::Added, "migrate")
    } else if is_fixable(diagnostic) {
        line.push_tag(TextStyle::Added, "fix")
    } else {
        line
    }
}

pub fn render_problem_pane(project: &Project, diagnostic: &Diagnostic) -> Pane<'static> {
    let line_number = diagnostic.line_number();
    let location = format!("{}:{line_number}", project.display_path(&diagnostic.file.path));
    let title = StyledLine::new(TextStyle::Bold, &location)
        .push(TextStyle::Dim, &format!(" · {}", diagnostic.rule));
    let mut lines = vec![
        StyledLine::new(TextStyle::Plain, &format_sentence(&diagnostic.message)),
        StyledLine::new(
            TextStyle::Accent,
            &Frontend::Tui.format_hint(&get_diagnostic_hint(diagnostic)),
        ),
    ];
    // The span `0..0` marks a diagnostic about the whole file.
    if diagnostic.span != (0..0) {
        let excerpt = diagnostic.file.get_excerpt(diagnostic.span.start).concat();
        lines.push(
            StyledLine::with_prefix(TextStyle::Dim, &format!("{line_number:4} │ "))
                .push(TextStyle::Plain, &excerpt),
        );
    }
    Pane::new(title, lines)
}
