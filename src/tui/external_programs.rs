//! The programs that use the terminal while the wizard has released it: the user's editor and git.

use std::path::Path;

use super::{
    keymap::Action,
    screen::{Attachment, TerminalRequest, Transition},
    screen_stack::ScreenStack,
    session::Session,
};
use crate::{
    bmad::ShippedFile,
    draft::Operation,
    error::Result,
    fs::{edit_file, edit_text},
    merge::ConflictPolicy,
    pack::{PackOperation, PackSourceCache, ValueFilter},
    patch::PatchOperation,
    project::PackRecord,
    render::Frontend,
    text::strip_final_newline,
    tui::screens::{input::InputScreen, patching::apply_patch_operation},
};

/// Runs the program for `request`, and applies its result to `session` or to the open text box.
pub(super) fn run_external_program(
    request: &TerminalRequest,
    screens: &mut ScreenStack,
    session: &mut Session,
) -> Result<Transition> {
    match request {
        TerminalRequest::EditText(text) => edit_form_text(text, screens, session),
        TerminalRequest::EditFile(path) => edit_project_file(path, session),
        TerminalRequest::EditAttachment(attachment) => edit_attachment(attachment, session),
        TerminalRequest::EditShippedFile { file, text } => edit_shipped_text(file, text, session),
        TerminalRequest::UpdatePack(pack, conflict_policy) => {
            update_pack(pack, *conflict_policy, session)
        }
        TerminalRequest::Quit | TerminalRequest::Suspend => Ok(Transition::Stay),
    }
}

/// Opens `text` in the user's editor, and puts the result in the open text box.
fn edit_form_text(
    text: &str,
    screens: &mut ScreenStack,
    session: &mut Session,
) -> Result<Transition> {
    let (new_text, editor_error) = edit_text(text)?;
    screens.edit_text(session, &mut |text_box| text_box.replace_text(&new_text));
    match editor_error {
        Some(error) => session.set_warning(&format!(
            "{} The edited text was kept: press Enter to accept it, or Ctrl-Z to discard it.",
            Frontend::Tui.format_error(&error)
        )),
        None => session.set_status("Press Enter to accept the text."),
    }
    Ok(Transition::Stay)
}

/// Opens the file at `path` in the user's editor, and reloads the project if it changed.
fn edit_project_file(path: &Path, session: &mut Session) -> Result<Transition> {
    if let Err(error) = edit_file(path) {
        session.set_warning(&Frontend::Tui.format_error(&error));
    }
    session.reload_if_stale();
    Ok(Transition::Stay)
}

/// Opens a copy of `attachment` in the user's editor, and adds the new text to the draft.
fn edit_attachment(attachment: &Attachment, session: &mut Session) -> Result<Transition> {
    let old_text = strip_final_newline(&attachment.text);
    let (new_text, editor_error) = edit_text(&old_text)?;
    if new_text != old_text
        && session.apply_operations(vec![attachment.build_rewrite_operation(&new_text)])?
    {
        session.set_status(&format!(
            "Updated {} in the draft. Press Ctrl-S to review and save.",
            attachment.name
        ));
    }
    match editor_error {
        Some(error) => Err(error),
        None => Ok(Transition::Stay),
    }
}

/// Opens `opened_text`, the content of `file`, in the user's editor, and adds the result to the
/// draft as a patch. A rejected text opens in a text box, so that it is not lost.
fn edit_shipped_text(
    file: &ShippedFile,
    opened_text: &str,
    session: &mut Session,
) -> Result<Transition> {
    let old_text = strip_final_newline(opened_text);
    let (new_text, editor_error) = edit_text(&old_text)?;
    let (file, opened_text) = (file.clone(), opened_text.to_owned());
    let title = file.to_string();
    let save_text = move |text: &str, session: &mut Session| {
        let ending = if opened_text.ends_with('\n') || opened_text.is_empty() { "\n" } else { "" };
        let operation =
            PatchOperation::from_edited_text(&file, &opened_text, format!("{text}{ending}"));
        apply_patch_operation(session, operation, &format!("Patched {file} in the draft."))
    };

    if new_text != old_text
        && let Err(error) = save_text(&new_text, session)
    {
        let help = format!(
            "{} Press Ctrl-X to return to your editor.",
            Frontend::Tui.format_error(&error)
        );
        let screen = InputScreen::new(&title, &help, &old_text, |_, _| Ok(Vec::new()), save_text);
        return Ok(Transition::push(screen.with_typed_text(&new_text)));
    }
    editor_error.map_or(Ok(Transition::Stay), Err)
}

/// Reads `pack` from its origin and applies it to the draft. Opens Review if the draft changed.
fn update_pack(
    pack: &PackRecord,
    conflict_policy: ConflictPolicy,
    session: &mut Session,
) -> Result<Transition> {
    let contents =
        PackSourceCache::default().read_contents(session.project(), &pack.origin, pack.layer)?;
    let operation = PackOperation {
        filter: ValueFilter::default(),
        name: pack.name.clone(),
        layer: pack.layer,
        contents: Some(contents),
        conflict_policy,
    };
    if session.apply_operations(vec![Operation::Pack(operation)])? {
        Ok(Transition::Dispatch(Action::Review))
    } else {
        Ok(Transition::Stay)
    }
}
