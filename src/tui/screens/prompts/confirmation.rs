//! The dialogs that confirm a forced change, and quitting with unsaved changes.

use crate::{
    error::{Error, ForceableCheck, Result},
    render::{Frontend, StyledLine, TextStyle},
    tui::{
        keymap::Action,
        screen::{TerminalRequest, Transition},
        screens::{choice::ChoiceScreen, review::render_unsaved_files},
        session::Session,
        worker::Job,
    },
};

#[derive(Clone, Copy, PartialEq)]
enum ForceAnswer {
    Cancel,
    Force,
}

#[derive(Clone, Copy, PartialEq)]
pub enum QuitAnswer {
    KeepEditing,
    Review,
    Discard,
}

/// Opens a dialog that offers to override the check that caused `error`, and calls `on_force` if
/// the user confirms. Returns `error` if it cannot be overridden.
pub fn prompt_for_force(
    error: Error,
    on_force: impl Fn(&mut Session) -> Result<Transition> + 'static,
) -> Result<Transition> {
    let (question, force_label) = match error.forceable_check() {
        Some(ForceableCheck::ReplacesValue) => ("Replace the existing value?", "Replace it"),
        Some(ForceableCheck::SharesUserFile) => {
            ("Save a user file that git would share?", "Save anyway")
        }
        Some(ForceableCheck::ChangesMergedValue) => ("Move the value anyway?", "Move anyway"),
        Some(ForceableCheck::NoBackup) => {
            ("Delete the file without a backup?", "Delete permanently")
        }
        Some(ForceableCheck::RemovesPatch) => ("Remove the patch anyway?", "Remove anyway"),
        Some(ForceableCheck::UnknownField) | None => return Err(error),
    };
    let message = StyledLine::new(TextStyle::Plain, &Frontend::Tui.format_error(&error));
    let on_select = move |answer, session: &mut Session| match answer {
        ForceAnswer::Cancel => Ok(Transition::Back),
        ForceAnswer::Force => Ok(Transition::Back.then(on_force(session)?)),
    };
    // The safe option is first, so that it is the default.
    let screen = ChoiceScreen::new(question, move |_, _| vec![message.clone()], on_select)
        .with_text_option("Cancel", ForceAnswer::Cancel)
        .with_destructive_option(force_label, ForceAnswer::Force);
    Ok(Transition::push(screen.into_dialog()))
}

/// Builds the dialog that confirms quitting with unsaved changes. `has_form_input` is whether an
/// open form contains text that is not in the draft.
pub fn build_quit_prompt(has_form_input: bool) -> ChoiceScreen<QuitAnswer> {
    let render_details = move |_: &QuitAnswer, session: &Session| {
        let mut lines = Vec::new();
        if has_form_input {
            let text = "The text in the open form is not in the draft yet.";
            lines.push(StyledLine::new(TextStyle::Plain, text));
        }
        lines.extend(render_unsaved_files(session));
        lines
    };
    let on_select = |answer, _: &mut Session| {
        Ok(match answer {
            QuitAnswer::KeepEditing => Transition::Back,
            QuitAnswer::Review => Transition::Back.then(Transition::Dispatch(Action::Review)),
            QuitAnswer::Discard => Transition::ReleaseTerminal(TerminalRequest::Quit),
        })
    };
    ChoiceScreen::new("You have unsaved changes. Quit?", render_details, on_select)
        .with_text_option("Keep editing", QuitAnswer::KeepEditing)
        .with_text_option("Review and save", QuitAnswer::Review)
        .with_destructive_option("Discard changes and quit", QuitAnswer::Discard)
        .with_option_jobs(|_| vec![Job::GitStatus])
        .into_quit_prompt()
        .into_dialog()
}
