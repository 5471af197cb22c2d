//! The History panel: lists the saves with their diffs, and reverts a save or one of its changes.

use std::{cell::OnceCell, rc::Rc, sync::Arc};

use indexmap::IndexMap;

use super::{HomeRow, panels::Panel};
use crate::{
    draft::Operation,
    error::{Error, Result},
    history::{Save, open_history, read_saves},
    preview::GroupedChange,
    project::Project,
    render::{self, Frontend, StyledLine, TextStyle},
    text::{format_count, format_short_list},
    tui::{
        keymap::Action,
        screen::{Pane, Transition},
        screens::choice::ChoiceScreen,
        session::Session,
        widgets::list::List,
    },
};

/// The maximum number of diff lines kept for one save, since up to fifty saves are in memory.
const MAX_DIFF_LINES: usize = 500;

/// The number of saves that are read when the panel gets the focus. They fill it at 80x24.
const RECENT_SAVE_COUNT: usize = 12;

/// The rendered form of one save, without the contents of its files.
struct SaveSummary {
    /// In seconds since 1970, or 0 if the save cannot be read.
    time: u64,
    row: StyledLine,
    details: Vec<StyledLine>,
}

impl SaveSummary {
    fn new(project: &Project, save: &Save) -> Self {
        let description = render::describe_save(project, save, Frontend::Tui);
        let description = StyledLine::new(TextStyle::Plain, &description);
        let mut details = vec![description.clone()];
        details.extend(render_grouped_diffs(save));
        if details.len() > MAX_DIFF_LINES {
            details.truncate(MAX_DIFF_LINES);
            details.shrink_to_fit();
            details.push(StyledLine::new(TextStyle::Dim, "… Press Enter to review all changes."));
        }
        let row = description.push_tag(TextStyle::Dim, &render::format_age(save.time));
        Self { time: save.time, row, details }
    }

    fn from_error(error: &Error) -> Self {
        Self {
            time: 0,
            row: StyledLine::warning("Cannot read this save."),
            details: vec![StyledLine::warning(&Frontend::Tui.format_error(error))],
        }
    }
}

/// Renders each distinct diff of `save` once, under the names of the files that have it.
fn render_grouped_diffs(save: &Save) -> Vec<StyledLine> {
    let mut groups: IndexMap<Vec<String>, (Vec<&str>, Vec<StyledLine>)> = IndexMap::new();
    for file in &save.files {
        let diff = match &file.after {
            Some(after) => render::render_file_diff(&file.before, after),
            None => vec![StyledLine::new(
                TextStyle::Dim,
                "No diff: the history does not store the text that this save wrote.",
            )],
        };
        let texts = diff.iter().map(|line| line.text().to_owned()).collect();
        groups.entry(texts).or_insert((Vec::new(), diff)).0.push(&file.name);
    }
    let mut lines = Vec::new();
    for (names, diff) in groups.into_values() {
        lines.push(StyledLine::new(TextStyle::Bold, &format_short_list(names)));
        lines.extend(diff);
    }
    lines
}

/// The saves of a project. Reading all of them is too slow for one keystroke, so the older saves
/// are read lazily, when one of them is first displayed.
pub struct SaveList {
    /// The project on disk at the time that `numbers` was listed.
    project: Project,
    /// The numbers of all saves, newest first.
    numbers: Vec<u64>,
    /// The summaries of the first `RECENT_SAVE_COUNT` numbers.
    recent_summaries: Vec<SaveSummary>,
    all_summaries: OnceCell<Vec<SaveSummary>>,
}

impl SaveList {
    pub fn load(project: &Project) -> Result<Self> {
        let numbers = open_history(project).list_save_numbers()?;
        Ok(Self {
            project: project.clone(),
            recent_summaries: read_summaries(
                project,
                &numbers[..numbers.len().min(RECENT_SAVE_COUNT)],
            ),
            numbers,
            all_summaries: OnceCell::new(),
        })
    }

    /// Returns whether `project` was reloaded from disk after this list was loaded.
    pub fn is_stale(&self, project: &Project) -> bool {
        !Arc::ptr_eq(&self.project.install, &project.install)
    }

    /// Returns the summary of the save at `index` in `numbers`, and reads it if necessary.
    fn load_summary(&self, index: usize) -> &SaveSummary {
        if let Some(summary) = self.recent_summaries.get(index) {
            return summary;
        }
        &self.all_summaries.get_or_init(|| read_summaries(&self.project, &self.numbers))[index]
    }

    fn find_index(&self, number: u64) -> usize {
        self.numbers.iter().position(|&other| other == number).expect("each row is a listed save")
    }

    pub fn render_pane(&self, number: u64) -> Pane<'_> {
        let title = StyledLine::new(TextStyle::Bold, &format!("Save {number}"));
        Pane::new(title, &self.load_summary(self.find_index(number)).details[..])
    }

    /// Reverts the save `number` in the draft. If it has several changes, asks which to revert.
    pub fn start_revert(&self, number: u64, session: &mut Session) -> Result<Transition> {
        // This makes the revert fail if another process saves after the list was read.
        let precondition = Operation::ExpectLatestSave {
            number: self.numbers[0],
            time: self.load_summary(0).time,
        };
        let revert_save = vec![precondition, Operation::RevertSave(number)];
        let save = read_saves(&self.project, &self.numbers[..=self.find_index(number)])
            .last()
            .transpose()?;
        let changes =
            save.map(|save| render::list_save_changes(&self.project, &save)).unwrap_or_default();
        if changes.len() <= 1 {
            return apply_and_review(session, revert_save);
        }
        Ok(Transition::push(build_revert_prompt(session.project(), changes, revert_save)))
    }
}

/// Reads and renders the saves with the given `numbers`, which start at the newest save.
fn read_summaries(project: &Project, numbers: &[u64]) -> Vec<SaveSummary> {
    let summarize_save = |save: Result<Save>| match save {
        Ok(save) => SaveSummary::new(project, &save),
        Err(error) => SaveSummary::from_error(&error),
    };
    read_saves(project, numbers).map(summarize_save).collect()
}

/// Lists `saves`, which is `None` until the panel gets the focus.
pub fn build_history_panel(saves: Option<&Rc<SaveList>>) -> Panel {
    let mut list = List::default();
    match saves {
        Some(saves) if !saves.numbers.is_empty() => {
            for (index, &number) in saves.numbers.iter().enumerate() {
                let saves = saves.clone();
                list.push_lazily(
                    move || saves.load_summary(index).row.clone(),
                    HomeRow::Save(number),
                    Vec::new(),
                );
            }
        }
        _ => list.push_heading(StyledLine::new(TextStyle::Dim, "This project has no saves yet.")),
    }
    Panel { title: "History".to_owned(), has_token_column: false, list }
}

fn apply_and_review(session: &mut Session, operations: Vec<Operation>) -> Result<Transition> {
    Ok(if session.apply_operations(operations)? {
        Transition::Dispatch(Action::Review)
    } else {
        Transition::Stay
    })
}

/// Builds the dialog whose options are `None`, which applies `revert_save`, and each index of
/// `changes`.
fn build_revert_prompt(
    project: &Project,
    changes: Vec<GroupedChange>,
    revert_save: Vec<Operation>,
) -> ChoiceScreen<Option<usize>> {
    let descriptions: Vec<String> = changes
        .iter()
        .map(|change| render::describe_change(project, change, Frontend::Tui))
        .collect();
    let on_select = move |index: Option<usize>, session: &mut Session| {
        let operations = match index {
            Some(index) => changes[index].build_revert_operations(session.project()),
            None => revert_save.clone(),
        };
        Ok(Transition::Back.then(apply_and_review(session, operations)?))
    };
    let render_details = |_: &Option<usize>, _: &Session| {
        vec![StyledLine::new(
            TextStyle::Dim,
            "Later changes are kept. You review the result before it is saved.",
        )]
    };
    let mut screen = ChoiceScreen::new("Select what to revert", render_details, on_select)
        .with_text_option(
            &format!("The whole save: {}", format_count(descriptions.len(), "change")),
            None,
        );
    for (index, description) in descriptions.iter().enumerate() {
        screen = screen.with_text_option(description, Some(index));
    }
    screen.into_dialog()
}
