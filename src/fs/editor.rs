//! Runs the text editor that `$VISUAL` or `$EDITOR` names.

use std::{
    env,
    io::{self, Write},
    path::Path,
};

use tempfile::TempPath;

use super::{disk::read_user_input, error::FsError, programs::create_command};
use crate::{
    document::{FileContent, LoadError, decode_utf8},
    error::{Error, Result},
    text::strip_final_newline,
};

const DEFAULT_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };

/// Opens `text` in the editor, and returns the edited text. If the editor saved a change and then
/// failed, its error is returned together with the text.
pub fn edit_text(text: &str) -> Result<(String, Option<Error>)> {
    let path = write_temporary_file(text).map_err(FsError::from_temporary_directory)?;
    let editor_error = edit_file(&path).err();
    let content = match read_user_input(&path) {
        Ok(bytes) => FileContent::Bytes(bytes),
        Err(error) => FileContent::Unreadable(LoadError::unreadable(error)),
    };
    let edited_text = match decode_utf8(&content) {
        Ok(edited_text) => strip_final_newline(edited_text),
        Err(error) => {
            let path = path.keep().unwrap_or_default();
            return Err(FsError::UnreadableEditedText { path, reason: error.message }.into());
        }
    };
    match editor_error {
        Some(error) if edited_text == text => Err(error),
        editor_error => Ok((edited_text, editor_error)),
    }
}

/// Opens `file` in the editor, and waits for the editor to exit.
pub fn edit_file(file: &Path) -> Result<()> {
    let command = get_editor_command();
    let arguments = split_editor_command(&command);
    log::debug!("starting the editor {:?} for {file:?}", arguments[0]);
    match create_command(&arguments[0]).args(&arguments[1..]).arg(file).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(FsError::EditorFailed { status }.into()),
        Err(source) => Err(FsError::EditorNotStarted { command, source }.into()),
    }
}

fn write_temporary_file(text: &str) -> io::Result<TempPath> {
    let mut file = tempfile::Builder::new().prefix("skilltailor-").suffix(".md").tempfile()?;
    writeln!(file, "{text}")?;
    Ok(file.into_temp_path())
}

fn get_editor_command() -> String {
    ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|variable| env::var(variable).ok())
        .find(|command| !command.trim().is_empty())
        .unwrap_or_else(|| DEFAULT_EDITOR.to_owned())
}

/// Splits `command` into a program and its arguments. The result is never empty.
fn split_editor_command(command: &str) -> Vec<String> {
    // The whole command may be the path of a program, with unquoted spaces.
    if Path::new(command).is_file() {
        return vec![command.to_owned()];
    }
    // A backslash in a Windows path is not an escape character.
    let shell_text = if cfg!(windows) { command.replace('\\', "/") } else { command.to_owned() };
    match shlex::split(&shell_text) {
        Some(arguments) if !arguments.is_empty() => arguments,
        _ => vec![command.to_owned()],
    }
}
