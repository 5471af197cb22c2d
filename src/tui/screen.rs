//! The interface of a screen, which handles actions and describes the page to draw.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use ratatui::layout::Position;

use super::{
    keymap::{Action, Mode},
    screens::form::FormState,
    session::Session,
    widgets::{list::ListWidget, text_box::TextBox},
    worker::Job,
};
use crate::{
    bmad::{OverrideLayer, ShippedFile},
    draft::Operation,
    error::Result,
    history::resolve_destination,
    merge::ConflictPolicy,
    project::PackRecord,
    render::StyledLine,
};

pub trait Screen {
    /// Returns the mode that selects this screen's key bindings.
    fn mode(&self) -> Mode;

    /// Rebuilds the screen's content from `session`. It is called before the screen is used,
    /// whenever `session.revision` has changed.
    fn rebuild_content(&mut self, session: &Session);

    /// Describes the page to draw. It is called for every frame.
    fn build_page(&self, session: &Session) -> Page<'_>;

    /// Handles `action`, or returns [`Transition::Unhandled`] to let the app handle it.
    fn handle_action(&mut self, action: Action, session: &mut Session) -> Result<Transition>;

    /// Returns whether the screen is drawn in a box over the previous screen.
    fn is_dialog(&self) -> bool {
        false
    }

    /// Returns the action for a click at `position`, if a control other than a list row is there.
    fn find_click_action(&self, _position: Position) -> Option<Action> {
        None
    }

    /// Returns the list that the movement keys and the mouse control.
    fn list_mut(&mut self) -> Option<&mut dyn ListWidget> {
        None
    }

    /// Filters the list by `query`, which is `None` when the search box closes.
    fn filter_list(&mut self, query: Option<&str>, _session: &Session) {
        if let Some(list) = self.list_mut() {
            list.apply_filter(query);
        }
    }

    /// Lists the jobs whose data the screen displays, most urgent first. The screen omits that
    /// data until [`Session::is_job_complete`] is true, and is rebuilt when the job completes.
    fn list_jobs(&self, _session: &Session) -> Vec<Job> {
        Vec::new()
    }

    /// Returns whether `action` applies to the selected row. The footer and the action menu omit an
    /// action that does not.
    fn supports_action(&self, _action: Action, _session: &Session) -> bool {
        true
    }

    /// Handles a key that has no binding in this screen's mode.
    fn handle_unbound_key(&mut self, _key_name: &str) -> Transition {
        Transition::Stay
    }

    /// Returns the footer label for `action`. `Some("")` hides the key, and `None` selects the
    /// label in the keymap.
    fn get_key_label(&self, _action: Action, _session: &Session) -> Option<&'static str> {
        None
    }

    /// Applies `edit` to the focused text box, if the screen has one.
    fn edit_text_box(&mut self, _edit: &mut dyn FnMut(&mut TextBox), _session: &Session) {}

    /// Returns the typed text that is not in the draft yet, for the autosave.
    fn get_form_state(&self, _session: &Session) -> Option<FormState> {
        None
    }

    /// Returns whether the screen has typed text that is not in the draft yet.
    fn has_unaccepted_text(&self) -> bool {
        false
    }
}

/// A screen's response to an action, which the app applies.
pub enum Transition {
    /// Keeps the current screen.
    Stay,
    /// Lets the app handle the action, because the screen does not.
    Unhandled,
    /// Closes the top screen.
    Back,
    /// Opens this screen on top of the current one.
    Push(Box<dyn Screen>),
    /// Closes every screen except Home.
    Home,
    /// Applies the first transition and then the second.
    Sequence(Box<Transition>, Box<Transition>),
    /// Handles this action as if its key had been pressed.
    Dispatch(Action),
    /// Opens the search box with this query.
    Search(String),
    /// Releases the terminal for this request.
    ReleaseTerminal(TerminalRequest),
}

impl Transition {
    /// Closes every screen except Home, and then opens `screen`.
    pub fn push_on_home(screen: impl Screen + 'static) -> Self {
        Self::Home.then(Self::push(screen))
    }

    pub fn push(screen: impl Screen + 'static) -> Self {
        Self::Push(Box::new(screen))
    }

    /// Opens `path` in the user's editor. Fails if a save could not write to that path.
    pub fn edit_file(session: &Session, path: &Path) -> Result<Self> {
        let real_path = resolve_destination(session.project(), path)?;
        Ok(Self::ReleaseTerminal(TerminalRequest::EditFile(real_path)))
    }

    /// Applies `self` and then `next`.
    pub fn then(self, next: Self) -> Self {
        Self::Sequence(Box::new(self), Box::new(next))
    }
}

/// An operation for which the wizard must release the terminal.
#[derive(Debug, PartialEq, Eq)]
pub enum TerminalRequest {
    Quit,
    Suspend,
    /// Opens this text, which is the content of the focused text box, in the user's editor.
    EditText(String),
    /// Edits this file in place, in the user's editor.
    EditFile(PathBuf),
    /// Edits a copy of this attachment in the user's editor.
    EditAttachment(Attachment),
    /// Edits `text`, the content of `file`, in the user's editor. The result becomes a patch.
    EditShippedFile {
        file: ShippedFile,
        text: String,
    },
    /// Fetches this pack. Git may print progress or prompt for a password.
    UpdatePack(Box<PackRecord>, ConflictPolicy),
}

/// A file in `_bmad/custom/` whose edited text goes into the draft, and not directly to disk.
#[derive(Debug, PartialEq, Eq)]
pub struct Attachment {
    pub name: String,
    pub layer: OverrideLayer,
    /// The SHA-256 of the file before the edit.
    pub base_hash: String,
    pub text: String,
}

impl Attachment {
    /// Returns the operation that replaces the content with `new_text` and a final line break. The
    /// file keeps its line endings.
    pub fn build_rewrite_operation(&self, new_text: &str) -> Operation {
        let mut text = format!("{new_text}\n");
        if self.text.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        Operation::RewriteFile {
            name: self.name.clone(),
            layer: self.layer,
            base: self.base_hash.clone(),
            text,
        }
    }
}

/// A titled text area that wraps and scrolls.
#[derive(Default)]
pub struct Pane<'a> {
    pub title: StyledLine,
    pub lines: Cow<'a, [StyledLine]>,
    /// The position to keep visible: the index of a line, and a byte offset in that line.
    pub focus: Option<(usize, usize)>,
}

impl<'a> Pane<'a> {
    pub fn new(title: StyledLine, lines: impl Into<Cow<'a, [StyledLine]>>) -> Self {
        Self { title, lines: lines.into(), focus: None }
    }
}

/// The content of one frame. `list`, `input` and `note` form one column. `pane` is beside that
/// column on a wide terminal, and below it otherwise.
#[derive(Default)]
pub struct Page<'a> {
    /// The layer that the header names.
    pub layer: Option<OverrideLayer>,
    /// Replaces the project's name in the header.
    pub header: Option<StyledLine>,
    /// A title and a list.
    pub list: Option<(StyledLine, &'a dyn ListWidget)>,
    /// The open search box, which replaces the title of `list`.
    pub search: Option<&'a TextBox>,
    /// A title and the focused text box.
    pub input: Option<(StyledLine, &'a TextBox)>,
    /// The help or details for the selection.
    pub note: Option<Pane<'a>>,
    pub pane: Pane<'a>,
    /// Displayed in the status line when `Session::status` is `None`.
    pub status: Option<StyledLine>,
}
