//! Opens the file that a template field or a `file:` entry refers to in the user's editor.

use crate::{
    analysis::{is_external_file, is_in_skill_directory, resolve_single_file},
    bmad::{LayerStack, OverrideLayer, PathReference},
    document::{KeyPath, decode_utf8},
    error::Result,
    fs::{compute_sha256_hex, display_path, is_safe_relative_path},
    guide::build_template_copy_operations,
    privacy::is_user_file,
    tui::{
        screen::{Attachment, TerminalRequest, Transition},
        screens::error::ScreenError,
        session::Session,
    },
};

/// Opens the file named by `reference`, which is the value at `key` in `stack`.
///
/// An installed template is first copied to the override directory. Edits to a file in that
/// directory go into the draft; any other project file is edited in place.
pub fn edit_referenced_file(
    session: &mut Session,
    stack: &LayerStack,
    key: &KeyPath,
    reference: PathReference,
) -> Result<Transition> {
    let project = session.project();
    let Some(path) = resolve_single_file(project, stack, reference) else {
        return Err(ScreenError::UnresolvedPath { path: reference.text.to_owned() }.into());
    };
    if is_in_skill_directory(project, stack.target(), &path) {
        let is_template = stack.schema.look_up(key).field().is_some_and(|field| field.is_path);
        if !is_template {
            return Err(ScreenError::InstalledFile { path: project.display_path(&path) }.into());
        }
        let (operations, name) =
            build_template_copy_operations(project, stack.target(), key, session.layer)?;
        session.apply_operations(operations)?;
        return edit_attachment(session, name, session.layer);
    }
    if is_external_file(project, stack.target(), &path) {
        return Err(ScreenError::FileOutsideRepository { path }.into());
    }
    let name = display_path(project.override_path(), &path);
    if path.starts_with(project.override_path()) && is_safe_relative_path(&name) {
        let layer =
            if is_user_file(project, &name) { OverrideLayer::User } else { OverrideLayer::Team };
        return edit_attachment(session, name, layer);
    }
    Transition::edit_file(session, &path)
}

/// Opens the draft's text of the file `name` in the override directory. The edited text goes back
/// into the draft.
fn edit_attachment(session: &Session, name: String, layer: OverrideLayer) -> Result<Transition> {
    let file = session.project().get_file(&name);
    let text =
        decode_utf8(&file.content).map_err(|error| file.build_load_error(&error))?.to_owned();
    let base = compute_sha256_hex(file.content.bytes().unwrap_or_default());
    Ok(Transition::ReleaseTerminal(TerminalRequest::EditAttachment(Attachment {
        name,
        layer,
        base_hash: base,
        text,
    })))
}
