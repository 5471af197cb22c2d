//! The rows and panes of patches and forks on Home.

use crate::{
    bmad::{DEFAULTS_FILE, ROSTER, Target},
    document::KeyPath,
    error::Result,
    patch::{ContentChange, PatchSelection, PatchStore, diff_patch_stores},
    project::Project,
    render,
    render::{StyledLine, TextStyle},
    tui::{
        keymap::Action,
        screen::{Pane, Transition},
        screens::{
            editor::open_target,
            files::FilesScreen,
            patching::{edit_shipped_file, remove_patch},
        },
        session::Session,
    },
};
/// A patch or a fork, as it is stored.
#[derive(Clone, Debug)]
pub enum StoredChange {
    Patch(ContentChange),
    Fork { skill: Target, source: Target },
}

impl StoredChange {
    /// Lists the forks and then the patches of `project`, without reading an installed file.
    pub fn list_all(project: &Project) -> Vec<Self> {
        let store = PatchStore::load(project);
        let patches =
            diff_patch_stores(&PatchStore::default(), &store).into_iter().map(Self::Patch);
        let forks = store
            .forks
            .into_iter()
            .map(|(skill, record)| Self::Fork { skill, source: record.source });
        forks.chain(patches).collect()
    }

    pub fn skill(&self) -> &Target {
        match self {
            Self::Patch(change) => &change.file.skill,
            Self::Fork { skill, .. } => skill,
        }
    }

    /// Returns whether `key` of `config` is in the roster entry that this fork or rename wrote.
    pub fn owns_roster_key(&self, key: &KeyPath) -> bool {
        let [table, code, rest @ ..] = &key[..] else { return false };
        let is_written = match self {
            Self::Fork { .. } => true,
            Self::Patch(change) => {
                change.file.path == DEFAULTS_FILE
                    && matches!(rest, [name] if name == "name" || name == "title")
            }
        };
        table == ROSTER && code == self.skill().name() && is_written
    }

    /// The word in the type column.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Patch(_) => "patch",
            Self::Fork { .. } => "fork",
        }
    }

    pub fn format_summary(&self) -> String {
        match self {
            Self::Patch(change) => {
                format!("{} {}", change.file.path, render::format_change_size(change))
            }
            Self::Fork { skill, .. } => skill.to_string(),
        }
    }

    pub fn render_pane(&self) -> Pane<'static> {
        match self {
            Self::Patch(change) => {
                let title = StyledLine::new(TextStyle::Bold, &change.file.to_string())
                    .push(TextStyle::Team, " · patch");
                Pane::new(title, render::render_content_change(change))
            }
            Self::Fork { skill, source } => {
                let text = format!("A copy of {source}. It gets BMad's updates to that skill.");
                let title =
                    StyledLine::new(TextStyle::Bold, skill).push(TextStyle::Team, " · fork");
                Pane::new(title, vec![StyledLine::new(TextStyle::Plain, &text)])
            }
        }
    }

    pub fn handle_action(&self, action: Action, session: &mut Session) -> Result<Transition> {
        match (action, self) {
            (Action::Open, Self::Patch(change)) => {
                Ok(Transition::push(FilesScreen::for_file(&change.file)))
            }
            (Action::Open, Self::Fork { skill, .. }) => Ok(open_target(session, skill, None)),
            (Action::OpenExternalEditor, Self::Patch(change)) => {
                edit_shipped_file(session, &change.file)
            }
            (Action::Remove, Self::Patch(change)) => {
                remove_patch(session, PatchSelection::from_file(&change.file))
            }
            (Action::Remove, Self::Fork { skill, .. }) => {
                remove_patch(session, PatchSelection::from_skill(skill))
            }
            _ => Ok(Transition::Unhandled),
        }
    }
}

/// Two values are equal if they are the same row, even if the patch has changed.
impl PartialEq for StoredChange {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Patch(left), Self::Patch(right)) => left.file == right.file,
            _ => self.kind() == other.kind() && self.skill() == other.skill(),
        }
    }
}
