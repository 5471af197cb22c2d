//! The menu of the actions that are available on the current screen.

use super::choice::ChoiceScreen;
use crate::{
    render::{StyledLine, TextStyle},
    tui::{
        keymap::{Binding, list_bindings},
        screen::{Screen, Transition},
        session::Session,
        views::pad_to_width,
    },
};

const KEY_COLUMN_WIDTH: usize = "ctrl-s  ".len();

/// Builds the dialog that lists the actions of `screen`, starting with those on its selection.
pub fn build_action_menu(screen: &dyn Screen, session: &Session) -> ChoiceScreen<&'static Binding> {
    let mut menu = ChoiceScreen::new(
        "Actions",
        |binding: &&Binding, _| {
            vec![StyledLine::new(TextStyle::Dim, &format!("{}.", binding.help))]
        },
        |binding, _| Ok(Transition::Back.then(Transition::Dispatch(binding.action))),
    );
    for binding in list_bindings(screen.mode()) {
        if !binding.title.is_empty()
            && screen.supports_action(binding.action, session)
            && session.supports_action(binding.action)
        {
            let key = pad_to_width(binding.keys[0], KEY_COLUMN_WIDTH);
            let line =
                StyledLine::new(TextStyle::Accent, &key).push(TextStyle::Plain, binding.title);
            menu = menu.with_option(line, binding, vec![binding.title.to_owned()]);
        }
    }
    menu.with_shortcuts(|binding| binding.keys).into_dialog()
}
