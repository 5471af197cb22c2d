//! The table of key bindings. Key dispatch, the footer, Help and the manual all derive from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// The command that a key is bound to. The `help` text in [`KEY_GROUPS`] describes each action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
    ScrollUp,
    ScrollDown,
    Open,
    Back,
    Search,
    ToggleSelection,
    ToggleOverriddenFilter,
    Add,
    Remove,
    SwitchLayer,
    MoveToOtherLayer,
    SelectTargets,
    UnifyDuplicates,
    ApplyToAll,
    MoveEntryUp,
    MoveEntryDown,
    Pin,
    Copy,
    Reset,
    OpenExternalEditor,
    ListFiles,
    Fork,
    CycleView,
    Fix,
    FixAll,
    Undo,
    Redo,
    UndoSave,
    History,
    Review,
    Guide,
    Customizations,
    Skills,
    Problems,
    NextPanel,
    PreviousPanel,
    SortByTokens,
    ListActions,
    Help,
    Quit,
    Suspend,
    NextField,
    PreviousField,
    NewLine,
    Clear,
    RestoreCancelledForm,
}

/// The kind of screen or text box that has the focus. It selects the active bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Home,
    /// A list of options, such as the Guide or a prompt.
    Choice,
    Editor,
    Files,
    Review,
    /// Home, while the Problems panel has the focus.
    Problems,
    /// Read-only text, such as Help.
    Text,
    Search,
    Form,
}

impl Mode {
    /// Returns whether unbound keys go to a text box.
    pub fn is_typing(self) -> bool {
        matches!(self, Self::Search | Self::Form)
    }
}

#[derive(Debug, PartialEq)]
pub struct Binding {
    /// Key names in the format of `format_key_name`. The footer displays the first name.
    pub keys: &'static [&'static str],
    pub action: Action,
    pub modes: &'static [Mode],
    /// The default label in the footer, or empty to omit the key. A screen can override it.
    pub label: &'static str,
    /// The name in the action menu and in the search, or empty to omit the action there.
    pub title: &'static str,
    /// The description in Help and in the manual.
    pub help: &'static str,
}

use Mode::{Choice, Editor, Files, Form, Home, Problems, Review, Search, Text};

const ALL_MODES: &[Mode] = &[Home, Choice, Editor, Files, Review, Problems, Text, Search, Form];
const BROWSING_MODES: &[Mode] = &[Home, Choice, Editor, Files, Review, Problems, Text];
const TYPING_MODES: &[Mode] = &[Search, Form];

const fn bind_keys(
    keys: &'static [&'static str],
    action: Action,
    modes: &'static [Mode],
    label: &'static str,
    title: &'static str,
    help: &'static str,
) -> Binding {
    Binding { keys, action, modes, label, title, help }
}

/// The bindings under one heading of Help.
pub struct KeyGroup {
    pub title: &'static str,
    pub bindings: &'static [Binding],
}

/// Every binding, in the order of the footer. The first group acts on the selected row.
#[rustfmt::skip]
pub const KEY_GROUPS: &[KeyGroup] = &[
    KeyGroup { title: "Selection", bindings: &[
        bind_keys(&["enter"], Action::Open, ALL_MODES, "open", "Open or edit", "Open, edit or accept. On an array, add an entry; on a boolean, toggle; on Review, save"),
        bind_keys(&["space"], Action::ToggleSelection, &[Choice, Editor], "", "Enable or disable", "Select several options, or enable or disable a reviewer"),
        bind_keys(&["f"], Action::Fix, &[Problems], "fix", "Fix", "Apply the fix to the draft"),
        bind_keys(&["F"], Action::FixAll, &[Problems], "fix all", "Fix all", "Apply all fixes to the draft"),
        bind_keys(&["a"], Action::Add, &[Home, Editor, Files], "add", "Add", "Add an entry or an item. On Home, add a rule, a reviewer or anything else"),
        bind_keys(&["d"], Action::Remove, &[Home, Editor, Files], "remove", "Remove", "Remove an entry, a default or a patch, or reset a value. On Home, remove from all targets"),
        bind_keys(&["e"], Action::OpenExternalEditor, &[Home, Editor, Files, Problems], "", "Edit in your editor", "Edit the value, the file that it refers to, or an invalid override file in $VISUAL or $EDITOR"),
        bind_keys(&["w"], Action::SelectTargets, &[Home], "", "Select its targets", "Select the targets that a customization applies to"),
        bind_keys(&["m"], Action::MoveToOtherLayer, &[Home, Editor], "", "Move to the other layer", "Move the value to the other layer"),
        bind_keys(&["="], Action::UnifyDuplicates, &[Home], "", "Replace similar values", "Replace near-duplicates in other targets with this text"),
        bind_keys(&["["], Action::MoveEntryUp, &[Editor], "", "Move up", "Move this layer's entry up"),
        bind_keys(&["]"], Action::MoveEntryDown, &[Editor], "", "Move down", "Move this layer's entry down"),
        bind_keys(&["p"], Action::Pin, &[Editor], "", "Pin the inherited value", "Copy the inherited value into this layer, to pin it"),
        bind_keys(&["c"], Action::Copy, &[Editor], "", "Copy to other targets", "Copy the value to other targets"),
        bind_keys(&["f"], Action::ListFiles, &[Home, Editor], "", "Edit the skill's files", "List the skill's own files, to edit them as patches"),
        bind_keys(&["F"], Action::Fork, &[Home, Editor], "", "Fork the skill", "Fork the skill: create a new agent or workflow from it"),
        bind_keys(&["X"], Action::Reset, &[Editor], "", "Delete the override file", "Delete this layer's override file, after review"),
    ] },
    KeyGroup { title: "Draft", bindings: &[
        bind_keys(&["ctrl-s"], Action::Review, &[Home, Editor, Files, Problems, Form, Search], "save", "Review and save", "Review and save the draft"),
        bind_keys(&["r"], Action::ApplyToAll, &[Review], "apply to all", "Apply to all", "Also apply the change to the targets under “Not applied to”"),
        bind_keys(&["tab", "ctrl-t"], Action::SwitchLayer, &[Editor, Review], "layer", "Switch the layer", "Switch between the team and user layers. On Review, move the draft to the other layer"),
        bind_keys(&["ctrl-t"], Action::SwitchLayer, &[Home, Form], "layer", "Switch the layer", "Switch between the team and user layers"),
        bind_keys(&["u"], Action::Undo, &[Home, Editor, Files, Problems, Review], "undo", "Undo", "Undo the last edit in the draft"),
        bind_keys(&["ctrl-r"], Action::Redo, &[Home, Editor, Files, Problems, Review], "", "Redo", "Redo the last undone edit"),
        bind_keys(&["U"], Action::UndoSave, &[Home, Editor, Problems], "", "Undo the last save", "Undo the last save, after review"),
        bind_keys(&["ctrl-y"], Action::RestoreCancelledForm, &[Home, Editor, Files], "", "", "Restore the text of the last cancelled form"),
    ] },
    KeyGroup { title: "Forms", bindings: &[
        bind_keys(&["tab"], Action::NextField, &[Form], "next", "", "Accept the completion, or go to the next field"),
        bind_keys(&["shift-tab"], Action::PreviousField, &[Form], "", "", "Go to the previous field"),
        bind_keys(&["ctrl-j", "alt-enter"], Action::NewLine, &[Form], "new line", "", "Insert a line break"),
        bind_keys(&["ctrl-u"], Action::Clear, &[Form], "clear", "", "Delete the text before the cursor. Other readline keys also work, and Ctrl-Z undoes"),
        bind_keys(&["ctrl-x"], Action::OpenExternalEditor, &[Form], "editor", "", "Edit the text in $VISUAL or $EDITOR"),
    ] },
    KeyGroup { title: "Screens and panels", bindings: &[
        bind_keys(&["/"], Action::Search, &[Home, Choice, Editor, Files, Problems], "search", "", "Search the list. On Home, search customizations, actions, goals, skills and fields"),
        bind_keys(&["v"], Action::CycleView, &[Editor, Review], "view", "Change the view", "Cycle merged diff, file diff, layers and activation. On Review, show the TOML"),
        bind_keys(&["s"], Action::SortByTokens, &[Home], "", "Sort by token cost", "Sort customizations and skills by token cost, or in the usual order"),
        bind_keys(&["o"], Action::ToggleOverriddenFilter, &[Home], "", "Show only overridden skills", "Toggle between overridden targets and all targets"),
        bind_keys(&["g"], Action::Guide, &[Home, Editor, Problems], "", "Start from a goal", "Open the Guide, which finds the field for a goal"),
        bind_keys(&["1"], Action::Customizations, &[Home, Problems], "", "", "Go to the Customizations panel"),
        bind_keys(&["2"], Action::Skills, &[Home, Problems], "", "", "Go to the Skills panel"),
        bind_keys(&["!", "3"], Action::Problems, &[Home, Editor, Files, Review, Problems], "problems", "List the problems", "Go to the Problems panel"),
        bind_keys(&["h", "4"], Action::History, &[Home, Editor, Problems], "", "Show the history of saves", "Go to the History panel, which reverts a save or one of its changes"),
        bind_keys(&["tab"], Action::NextPanel, &[Home, Problems], "", "", "Go to the next panel"),
        bind_keys(&["shift-tab"], Action::PreviousPanel, &[Home, Problems], "", "", "Go to the previous panel"),
        bind_keys(&["x"], Action::ListActions, &[Home, Editor, Files, Problems], "actions", "", "List the actions on the selection"),
        bind_keys(&["esc"], Action::Back, ALL_MODES, "back", "", "Cancel, or go to the previous screen. The draft is kept"),
    ] },
    KeyGroup { title: "Movement", bindings: &[
        bind_keys(&["up", "k"], Action::Up, BROWSING_MODES, "", "", "Move up"),
        bind_keys(&["down", "j"], Action::Down, BROWSING_MODES, "", "", "Move down"),
        bind_keys(&["up", "ctrl-p"], Action::Up, TYPING_MODES, "", "", "Move up"),
        bind_keys(&["down", "ctrl-n"], Action::Down, TYPING_MODES, "", "", "Move down"),
        bind_keys(&["pgup"], Action::PageUp, ALL_MODES, "", "", "Move up a page"),
        bind_keys(&["pgdn"], Action::PageDown, ALL_MODES, "", "", "Move down a page"),
        bind_keys(&["home"], Action::First, BROWSING_MODES, "", "", "Go to the first row"),
        bind_keys(&["end"], Action::Last, BROWSING_MODES, "", "", "Go to the last row"),
        bind_keys(&["K"], Action::ScrollUp, BROWSING_MODES, "", "", "Scroll the preview pane up"),
        bind_keys(&["J"], Action::ScrollDown, BROWSING_MODES, "", "", "Scroll the preview pane down"),
    ] },
    KeyGroup { title: "General", bindings: &[
        bind_keys(&["ctrl-z"], Action::Suspend, BROWSING_MODES, "", "", "Suspend the process"),
        bind_keys(&["q", "ctrl-c"], Action::Quit, BROWSING_MODES, "quit", "Quit", "Quit. Asks for confirmation if there are unsaved changes"),
        bind_keys(&["ctrl-c"], Action::Quit, TYPING_MODES, "", "", "Quit. Asks for confirmation if there are unsaved changes"),
        bind_keys(&["?"], Action::Help, BROWSING_MODES, "help", "Help", "Show the keys and the field's full help"),
    ] },
];

/// Returns whether `action` needs a selected row.
pub fn acts_on_selection(action: Action) -> bool {
    KEY_GROUPS[0].bindings.iter().any(|binding| binding.action == action)
}

/// Lists the bindings that are active in `mode`.
pub fn list_bindings(mode: Mode) -> impl Iterator<Item = &'static Binding> {
    KEY_GROUPS
        .iter()
        .flat_map(|group| group.bindings)
        .filter(move |binding| binding.modes.contains(&mode))
}

/// Returns the action that `key_name` is bound to in `mode`.
pub(super) fn find_action(mode: Mode, key_name: &str) -> Option<Action> {
    list_bindings(mode)
        .find(|binding| binding.keys.contains(&key_name))
        .map(|binding| binding.action)
}

/// Returns the character that `key` inserts, or `None` for a shortcut or a special key.
pub(super) fn get_typed_character(key: KeyEvent) -> Option<char> {
    let KeyCode::Char(character) = key.code else { return None };
    let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
    let has_alt = key.modifiers.contains(KeyModifiers::ALT);
    // Windows reports AltGr as Ctrl and Alt together.
    if has_control == has_alt { Some(character) } else { None }
}

/// Formats `key` as it is written in [`KEY_GROUPS`], such as `enter` or `ctrl-s`.
pub(super) fn format_key_name(key: KeyEvent) -> String {
    let base_name = match key.code {
        KeyCode::Char(' ') => "space".to_owned(),
        KeyCode::Char(character) => character.to_string(),
        KeyCode::BackTab => "shift-tab".to_owned(),
        KeyCode::PageUp => "pgup".to_owned(),
        KeyCode::PageDown => "pgdn".to_owned(),
        code => format!("{code:?}").to_lowercase(),
    };
    let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
    let has_alt = key.modifiers.contains(KeyModifiers::ALT);
    match (has_control, has_alt) {
        (true, false) => format!("ctrl-{base_name}"),
        (false, true) => format!("alt-{base_name}"),
        _ => base_name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modifiers_determine_key_name_and_typed_character() {
        let alt_gr = KeyModifiers::CONTROL | KeyModifiers::ALT;
        for (code, modifiers, expected_name, expected_character) in [
            (KeyCode::Char(' '), KeyModifiers::NONE, "space", Some(' ')),
            (KeyCode::Char('F'), KeyModifiers::SHIFT, "F", Some('F')),
            (KeyCode::Char('s'), KeyModifiers::CONTROL, "ctrl-s", None),
            (KeyCode::Char('@'), alt_gr, "@", Some('@')),
            (KeyCode::Enter, KeyModifiers::ALT, "alt-enter", None),
        ] {
            let key = KeyEvent::new(code, modifiers);
            assert_eq!(format_key_name(key), expected_name);
            assert_eq!(get_typed_character(key), expected_character, "{expected_name}");
        }
    }
}
