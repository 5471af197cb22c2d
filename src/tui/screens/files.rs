//! The Files screen: a skill's own files, whose lines can be searched and edited as a patch.

use std::ops::Range;

use crate::{
    bmad::{ShippedFile, Target},
    error::Result,
    patch::{
        Base, ContentChange, Inspector, PatchOperation, PatchSelection, decode_text,
        list_copy_directories, read_editable_text,
    },
    project::Project,
    render,
    render::{StyledLine, TextStyle},
    text::is_blank,
    tui::{
        keymap::{Action, Mode},
        screen::{Page, Pane, Screen, Transition},
        screens::{
            error::ScreenError,
            input::InputScreen,
            patching::{apply_patch_operation, edit_shipped_file, remove_patch},
        },
        session::Session,
        views,
        widgets::list::{List, ListWidget},
    },
};
/// If a match starts after this byte offset in its line, the excerpt omits the start of the line.
const MAX_MATCH_OFFSET: usize = 16;
const MAX_PREVIEW_LINES: usize = 200;
const LINE_HELP: &str = "The change is saved as a patch, which is shared with your team and merged \
    into each update of BMad. Delete all of the text to remove the line.";

#[derive(Clone, Copy, PartialEq)]
enum FileRow {
    /// An index into `FilesScreen::files`.
    File(usize),
    Line {
        file_index: usize,
        line_index: usize,
    },
}

struct SkillFile {
    file: ShippedFile,
    /// The text of the first copy, with LF line endings.
    text: String,
    patch: Option<ContentChange>,
}

pub struct FilesScreen {
    skill: Target,
    files: Vec<SkillFile>,
    /// The file whose lines are listed.
    opened_file: Option<ShippedFile>,
    /// If not empty, only the lines that contain this text are listed.
    query: String,
    list: List<FileRow>,
}

impl FilesScreen {
    pub fn new(skill: &Target) -> Self {
        Self {
            skill: skill.clone(),
            files: Vec::new(),
            opened_file: None,
            query: String::new(),
            list: List::default(),
        }
    }

    /// Creates the screen with the lines of `file` listed.
    pub fn for_file(file: &ShippedFile) -> Self {
        Self { opened_file: Some(file.clone()), ..Self::new(&file.skill) }
    }

    fn build_list(&self) -> List<FileRow> {
        let mut list = List::default();
        for (file_index, SkillFile { file, text, patch }) in self.files.iter().enumerate() {
            if self.opened_file.is_none() && self.query.is_empty() {
                let mut line = StyledLine::new(TextStyle::Plain, &file.path);
                if let Some(change) = patch {
                    line = line.push_tag(
                        TextStyle::Team,
                        &format!("patch {}", render::format_change_size(change)),
                    );
                }
                list.push(line, FileRow::File(file_index), Vec::new());
            } else if self.opened_file.as_ref().is_none_or(|opened| opened == file) {
                self.push_lines(&mut list, file_index, text);
            }
        }
        list
    }

    /// Appends the non-blank lines of `text` that match the query, under the name of their file.
    fn push_lines(&self, list: &mut List<FileRow>, file_index: usize, text: &str) {
        let mut needs_heading = self.opened_file.is_none();
        for (line_index, line) in text.lines().enumerate().filter(|(_, line)| !is_blank(line)) {
            let excerpt = if self.query.is_empty() {
                StyledLine::new(TextStyle::Plain, &views::format_first_line(line))
            } else if let Some(excerpt) =
                views::render_match_excerpt(line, &self.query, MAX_MATCH_OFFSET)
            {
                excerpt
            } else {
                continue;
            };
            if std::mem::take(&mut needs_heading) {
                list.push_heading(StyledLine::new(
                    TextStyle::Accent,
                    &self.files[file_index].file.path,
                ));
            }
            let number = StyledLine::new(TextStyle::Dim, &format!("{:3} ", line_index + 1));
            list.push(number.append(excerpt), FileRow::Line { file_index, line_index }, Vec::new());
        }
    }

    fn selected_file(&self) -> Option<&SkillFile> {
        let (FileRow::File(file_index) | FileRow::Line { file_index, .. }) =
            self.list.selected()?;
        self.files.get(*file_index)
    }

    fn render_pane(&self) -> Pane<'static> {
        let Some(SkillFile { file, text, patch }) = self.selected_file() else {
            return Pane::default();
        };
        let mut title = StyledLine::new(TextStyle::Bold, &file.path);
        let render_lines = |lines: &mut dyn Iterator<Item = &str>| -> Vec<StyledLine> {
            lines
                .take(MAX_PREVIEW_LINES)
                .map(|line| StyledLine::new(TextStyle::Plain, line))
                .collect()
        };
        let lines = match (self.list.selected(), patch) {
            (Some(FileRow::Line { line_index, .. }), _) => {
                title = title.push(TextStyle::Dim, &format!(" · from line {}", line_index + 1));
                render_lines(&mut text.lines().skip(*line_index))
            }
            (_, Some(change)) => {
                title = title.push(TextStyle::Team, " · patch");
                render::render_content_change(change)
            }
            _ => render_lines(&mut text.lines()),
        };
        Pane::new(title, lines)
    }

    /// Handles `action` on the line at `line_index` of `file`.
    fn change_line(
        &self,
        action: Action,
        file: &SkillFile,
        line_index: usize,
        session: &mut Session,
    ) -> Result<Transition> {
        // This fails on an unsaved edit. The text differs from the listed one if the patch is not applied.
        let text = read_editable_text(&Inspector::try_new(session.project())?, &file.file)?;
        if text != file.text {
            return Err(ScreenError::PatchNotApplied { file: file.file.clone() }.into());
        }
        let start: usize = text.split_inclusive('\n').take(line_index).map(str::len).sum();
        let end = start + text[start..].find('\n').unwrap_or(text.len() - start);
        let (title, range) = match action {
            Action::Add => {
                (format!("Add after line {} of {}", line_index + 1, file.file.path), end..end)
            }
            _ => (format!("Line {} of {}", line_index + 1, file.file.path), start..end),
        };
        let edit = LineEdit { file: file.file.clone(), text, range };
        if action == Action::Remove {
            return apply_patch_operation(
                session,
                edit.build_operation(""),
                "Removed the line, as a patch.",
            );
        }

        let old_line = edit.text[edit.range.clone()].to_owned();
        let match_range = views::find_case_insensitive_match(&old_line, &self.query.to_lowercase());
        let cursor =
            match_range.filter(|range| !range.is_empty()).map_or(old_line.len(), |range| range.end);
        let previewed_edit = edit.clone();
        let screen = InputScreen::new(
            &title,
            LINE_HELP,
            &old_line,
            move |line, _| Ok(previewed_edit.render_diff(line)),
            move |line, session| {
                apply_patch_operation(session, edit.build_operation(line), "Draft updated.")
            },
        );
        Ok(Transition::push(screen.with_cursor(cursor)))
    }
}

/// The replacement of one line of `text`. An empty `range` inserts a line after its position.
#[derive(Clone)]
struct LineEdit {
    file: ShippedFile,
    text: String,
    range: Range<usize>,
}

impl LineEdit {
    fn replace_line(&self, line: &str) -> String {
        let (before, after) = (&self.text[..self.range.start], &self.text[self.range.end..]);
        match (self.range.is_empty(), line.is_empty()) {
            (true, _) => format!("{before}\n{line}{after}"),
            (false, true) => format!("{before}{}", after.strip_prefix('\n').unwrap_or(after)),
            (false, false) => format!("{before}{line}{after}"),
        }
    }

    fn build_operation(&self, line: &str) -> PatchOperation {
        PatchOperation::from_edited_text(&self.file, &self.text, self.replace_line(line))
    }

    fn render_diff(&self, line: &str) -> Vec<StyledLine> {
        let [before, after] =
            [self.text.clone(), self.replace_line(line)].map(|text| Base::Known(text.into_bytes()));
        render::render_content_change(&ContentChange { file: self.file.clone(), before, after })
    }
}

/// Reads the text files of `skill` from its first copy in the project. `SKILL.md` and the other
/// top-level Markdown files, which are the instructions, come first.
fn load_skill_files(project: &Project, skill: &Target) -> Vec<SkillFile> {
    let inspector = Inspector::new(project);
    let Some(directory) = list_copy_directories(project, skill).into_iter().next() else {
        return Vec::new();
    };
    let mut files = Vec::new();
    for file in inspector.list_files(skill) {
        let copy = project.get_file(&format!("/{directory}/{}", file.path));
        if let Some(text) = copy.content.bytes().and_then(decode_text) {
            let patch =
                ContentChange::from_patches(&file, None, inspector.store.patches.get(&file));
            files.push(SkillFile { file, text: text.replace("\r\n", "\n"), patch });
        }
    }
    files.sort_by_key(|SkillFile { file, .. }| {
        (file.path.contains('/'), !file.path.ends_with(".md"))
    });
    files
}

impl Screen for FilesScreen {
    fn mode(&self) -> Mode {
        Mode::Files
    }

    fn rebuild_content(&mut self, session: &Session) {
        self.files = load_skill_files(session.project(), &self.skill);
        self.list.replace_entries(self.build_list());
    }

    fn filter_list(&mut self, query: Option<&str>, _: &Session) {
        // The matches stay listed after the user stops typing.
        if let Some(query) = query.filter(|query| *query != self.query) {
            self.query = query.to_owned();
            self.list = self.build_list();
        }
    }

    fn build_page(&self, _: &Session) -> Page<'_> {
        let subject = self
            .opened_file
            .as_ref()
            .map_or_else(|| format!("Files of {}", self.skill), ToString::to_string);
        let detail = if self.query.is_empty() {
            " · / searches the text".to_owned()
        } else {
            format!(" · “{}”", self.query)
        };
        let title = StyledLine::new(TextStyle::Bold, &subject).push(TextStyle::Dim, &detail);
        Page { list: Some((title, &self.list)), pane: self.render_pane(), ..Page::default() }
    }

    fn handle_action(&mut self, action: Action, session: &mut Session) -> Result<Transition> {
        if action == Action::Back && (!self.query.is_empty() || self.opened_file.is_some()) {
            let file_index = self.selected_file().and_then(|selected| {
                self.files.iter().position(|other| other.file == selected.file)
            });
            if std::mem::take(&mut self.query).is_empty() {
                self.opened_file = None;
            }
            self.list = self.build_list();
            self.list.select_first_match(|row| Some(*row) == file_index.map(FileRow::File));
            return Ok(Transition::Stay);
        }
        let (Some(&row), Some(selected)) = (self.list.selected(), self.selected_file()) else {
            return Ok(Transition::Unhandled);
        };
        match (action, row) {
            (Action::OpenExternalEditor, _) => edit_shipped_file(session, &selected.file),
            (Action::Remove, FileRow::File(_)) => {
                remove_patch(session, PatchSelection::from_file(&selected.file))
            }
            (Action::Open, FileRow::File(_)) => {
                self.opened_file = Some(selected.file.clone());
                self.list = self.build_list();
                Ok(Transition::Stay)
            }
            (Action::Open | Action::Add | Action::Remove, FileRow::Line { line_index, .. }) => {
                self.change_line(action, selected, line_index, session)
            }
            _ => Ok(Transition::Unhandled),
        }
    }

    fn list_mut(&mut self) -> Option<&mut dyn ListWidget> {
        Some(&mut self.list)
    }

    fn get_key_label(&self, action: Action, _: &Session) -> Option<&'static str> {
        let is_line = matches!(self.list.selected(), Some(FileRow::Line { .. }));
        let has_patch = self.selected_file().is_some_and(|file| file.patch.is_some());
        match action {
            Action::Open if is_line => Some("edit line"),
            Action::OpenExternalEditor => Some("edit file"),
            Action::Remove if !is_line => Some(if has_patch { "remove patch" } else { "" }),
            Action::Add if !is_line => Some(""),
            _ => None,
        }
    }
}
