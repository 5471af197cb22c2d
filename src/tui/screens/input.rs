//! A screen with one text box, for a change that is not a field of an override.

use crate::{
    error::Result,
    render::{Frontend, StyledLine, TextStyle},
    tui::{
        keymap::{Action, Mode},
        screen::{Page, Pane, Screen, TerminalRequest, Transition},
        session::Session,
        widgets::text_box::TextBox,
    },
};
type RenderPreview = Box<dyn Fn(&str, &Session) -> Result<Vec<StyledLine>>>;
type OnSubmit = Box<dyn Fn(&str, &mut Session) -> Result<Transition>>;

pub struct InputScreen {
    title: String,
    help: Vec<StyledLine>,
    text_box: TextBox,
    initial_text: String,
    /// The result of `render_preview` for the current text.
    preview: Result<Vec<StyledLine>>,
    render_preview: RenderPreview,
    on_submit: OnSubmit,
}

impl InputScreen {
    /// Creates a screen whose text box contains `initial_text`. `render_preview` is called after
    /// each change of the text, and `on_submit` on Enter.
    pub fn new(
        title: &str,
        help: &str,
        initial_text: &str,
        render_preview: impl Fn(&str, &Session) -> Result<Vec<StyledLine>> + 'static,
        on_submit: impl Fn(&str, &mut Session) -> Result<Transition> + 'static,
    ) -> Self {
        Self {
            title: title.to_owned(),
            help: vec![StyledLine::new(TextStyle::Plain, help)],
            text_box: TextBox::new(initial_text),
            initial_text: initial_text.to_owned(),
            preview: Ok(Vec::new()),
            render_preview: Box::new(render_preview),
            on_submit: Box::new(on_submit),
        }
    }

    /// Replaces the initial text with `text`, as if the user had typed it.
    pub fn with_typed_text(mut self, text: &str) -> Self {
        self.text_box.replace_text(text);
        self
    }

    /// Moves the cursor to the byte `offset` of the text.
    pub fn with_cursor(self, offset: usize) -> Self {
        Self { text_box: self.text_box.with_cursor(offset), ..self }
    }
}

impl Screen for InputScreen {
    fn mode(&self) -> Mode {
        Mode::Form
    }

    fn rebuild_content(&mut self, session: &Session) {
        self.preview = if self.has_unaccepted_text() {
            (self.render_preview)(self.text_box.text(), session)
        } else {
            Ok(vec![StyledLine::new(TextStyle::Dim, "The diff updates as you type.")])
        };
    }

    fn build_page(&self, _: &Session) -> Page<'_> {
        let lines = self.preview.as_deref().unwrap_or_default();
        Page {
            input: Some((StyledLine::new(TextStyle::Bold, &self.title), &self.text_box)),
            note: Some(Pane::new(StyledLine::new(TextStyle::Dim, "Description"), &self.help[..])),
            pane: Pane::new(StyledLine::new(TextStyle::Bold, "Diff"), lines),
            status: self
                .preview
                .as_ref()
                .err()
                .map(|error| StyledLine::warning(&Frontend::Tui.format_error(error))),
            ..Page::default()
        }
    }

    fn handle_action(&mut self, action: Action, session: &mut Session) -> Result<Transition> {
        match action {
            Action::Open | Action::Review if !self.has_unaccepted_text() => {
                return Ok(Transition::Back);
            }
            Action::Open => {
                return Ok(Transition::Back.then((self.on_submit)(self.text_box.text(), session)?));
            }
            Action::Review => {
                let next = (self.on_submit)(self.text_box.text(), session)?;
                session.status = None;
                return Ok(Transition::Back.then(next).then(Transition::Dispatch(Action::Review)));
            }
            Action::OpenExternalEditor => {
                let text = self.text_box.text().to_owned();
                return Ok(Transition::ReleaseTerminal(TerminalRequest::EditText(text)));
            }
            Action::Up | Action::Down => {
                _ = self.text_box.move_cursor_vertically(action == Action::Down)
            }

            _ => return Ok(Transition::Unhandled),
        }
        Ok(Transition::Stay)
    }

    fn edit_text_box(&mut self, edit: &mut dyn FnMut(&mut TextBox), session: &Session) {
        edit(&mut self.text_box);
        self.rebuild_content(session);
    }

    fn has_unaccepted_text(&self) -> bool {
        self.text_box.text() != self.initial_text
    }

    fn get_key_label(&self, action: Action, _: &Session) -> Option<&'static str> {
        match action {
            Action::Open => Some("apply"),
            Action::NextField | Action::Review => Some(""),
            _ => None,
        }
    }
}
