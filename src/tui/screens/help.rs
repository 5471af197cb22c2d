//! The Help screen: the key bindings of the current screen.

use super::text::TextScreen;
use crate::{
    render::{StyledLine, TextStyle},
    tui::{
        keymap::{Binding, KEY_GROUPS, Mode},
        screen::Page,
        views::pad_to_width,
    },
};

/// Builds the Help screen for the key bindings of `mode`. It starts with the full note of `page`,
/// which the page itself may have truncated.
pub fn build_help_screen(mode: Mode, page: Page) -> TextScreen {
    let mut lines = Vec::new();
    if let Some(note) = page.note
        && !note.lines.is_empty()
    {
        lines.push(note.title);
        lines.extend(note.lines.into_owned());
        lines.push(StyledLine::default());
    }
    // A form cannot open Help, because `?` is text there, so the Editor lists its keys.
    let is_listed = |binding: &&Binding| {
        binding.modes.contains(&mode) || (mode == Mode::Editor && binding.modes == [Mode::Form])
    };
    let listed_bindings = KEY_GROUPS.iter().flat_map(|group| group.bindings).filter(is_listed);
    let key_width = listed_bindings.map(|binding| format_keys(binding).len()).max().unwrap_or(0);
    let render_binding = |binding: &Binding| {
        StyledLine::with_prefix(TextStyle::Accent, &pad_to_width(&format_keys(binding), key_width))
            .push(TextStyle::Plain, binding.help)
    };
    for group in KEY_GROUPS {
        let bindings: Vec<StyledLine> =
            group.bindings.iter().filter(is_listed).map(render_binding).collect();
        if !bindings.is_empty() {
            lines.push(StyledLine::new(TextStyle::Bold, group.title));
            lines.extend(bindings);
            lines.push(StyledLine::default());
        }
    }
    lines.pop();
    TextScreen::new("Help", lines)
}

fn format_keys(binding: &Binding) -> String {
    format!("  {}  ", binding.keys.join(", "))
}
