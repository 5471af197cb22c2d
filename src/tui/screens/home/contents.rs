//! Lists the rows of the Customizations, Skills and Problems panels.

use std::{cmp::Reverse, path::PathBuf, rc::Rc};

use super::{
    HomeRow,
    panels::Panel,
    patches::StoredChange,
    rows::{CustomizationRow, RowRenderer, render_typed_row},
};
use crate::{
    error::SuggestedAction,
    lint::Diagnostic,
    project::{list_overriding_layers, list_valid_packs},
    render::{StyledLine, TextStyle},
    tui::{
        keymap::Action,
        screens::{
            add::AddOption,
            problems::{get_patch_action, is_merge_conflict, needs_migration, render_problem_row},
        },
        session::Session,
        widgets::list::List,
        worker::Job,
    },
};

/// The settings of the lists that the user can toggle.
#[derive(Clone, Copy, Default)]
pub struct ListOptions {
    pub sorts_by_tokens: bool,
    pub shows_only_overridden: bool,
}

impl ListOptions {
    fn format_title(self, name: &str, row_count: usize) -> String {
        format!("{name} ({row_count}){}", if self.sorts_by_tokens { " by tokens" } else { "" })
    }
}

/// Lists the files that BMad does not load, and then the values, patches, forks and packs. If
/// there are none, lists the first steps instead.
pub fn build_customizations_panel(
    renderer: &Rc<RowRenderer>,
    options: ListOptions,
    session: &Session,
) -> Panel {
    let project = session.project();
    let mut list = List::default();
    push_unloaded_files(&mut list, "conflict", is_merge_conflict, session);
    push_unloaded_files(&mut list, "migrate", needs_migration, session);

    let stored_changes = StoredChange::list_all(project);
    let mut rows = CustomizationRow::list_all(&renderer.customizations);
    // The row of a fork or of a patch stands for the roster entry that it wrote.
    rows.retain(|row| {
        !stored_changes.iter().any(|change| change.owns_roster_key(&row.locations[0].0))
    });
    if options.sorts_by_tokens {
        rows.sort_by_cached_key(|row| {
            Reverse(session.token_table.get_customization_tokens(project, row))
        });
    }
    let packs = list_valid_packs(project);
    let row_count = rows.len() + stored_changes.len() + packs.len();
    for row in rows {
        let (renderer, value) = (renderer.clone(), HomeRow::Customization(row.clone()));
        list.push_lazily(move || renderer.render_customization(&row, None), value, Vec::new());
    }
    for change in stored_changes {
        list.push(
            renderer.render_stored_change(&change),
            HomeRow::StoredChange(change.into()),
            Vec::new(),
        );
    }
    for pack in packs {
        list.push(renderer.render_pack(&pack), HomeRow::Pack(pack.into()), Vec::new());
    }
    if row_count == 0 {
        push_first_steps(&mut list, session);
    }
    Panel {
        title: options.format_title("Customizations", row_count),
        has_token_column: row_count > 0,
        list,
    }
}

/// Appends a row of type `label` for each file with a diagnostic that satisfies `predicate`.
fn push_unloaded_files(
    list: &mut List<HomeRow>,
    label: &str,
    predicate: fn(&Diagnostic) -> bool,
    session: &Session,
) {
    let diagnostics = session.diagnostics.iter().filter(|diagnostic| predicate(diagnostic));
    let mut paths: Vec<&PathBuf> = diagnostics.map(|diagnostic| &diagnostic.file.path).collect();
    paths.dedup();
    for path in paths {
        let file_name = StyledLine::new(
            TextStyle::Plain,
            &path.file_name().unwrap_or_default().to_string_lossy(),
        );
        let line = render_typed_row(TextStyle::Warning, label, file_name)
            .push_tag(TextStyle::Warning, "not loaded");
        list.push(line, HomeRow::UnloadedFile(path.clone()), Vec::new());
    }
}

fn push_first_steps(list: &mut List<HomeRow>, session: &Session) {
    let render_step =
        |title: &str| StyledLine::new(TextStyle::Accent, "+ ").push(TextStyle::Plain, title);
    for option in AddOption::list_common(session.project()) {
        list.push(render_step(&option.format_title()), HomeRow::FirstStep(option), Vec::new());
    }
    let is_unsaved_edit = |diagnostic: &Diagnostic| {
        matches!(get_patch_action(diagnostic), Some(SuggestedAction::SavePatch(_)))
    };
    if let Some(index) = session.diagnostics.iter().position(is_unsaved_edit) {
        list.push(
            render_step("Keep your edits of BMad's files through updates"),
            HomeRow::KeepEdits(index),
            Vec::new(),
        );
    }
    list.push(render_step("Start from another goal"), HomeRow::Action(Action::Guide), Vec::new());
}

pub fn build_skills_panel(
    renderer: &Rc<RowRenderer>,
    options: ListOptions,
    session: &Session,
) -> Panel {
    let project = session.project();
    let mut targets = project.install.list_targets();
    if options.shows_only_overridden {
        targets.retain(|target| !list_overriding_layers(project, target).is_empty());
    }
    if options.sorts_by_tokens {
        targets.sort_by_key(|target| Reverse(session.token_table.get_skill_tokens(target)));
    }
    let name = if options.shows_only_overridden { "Overridden skills" } else { "Skills" };
    let title =
        options.format_title(name, targets.iter().filter(|target| !target.is_config()).count());
    let mut list = List::default();
    for target in targets {
        let (renderer, row) = (renderer.clone(), HomeRow::Target(target.clone()));
        let target = target.clone();
        list.push_lazily(move || renderer.render_target(&target), row, Vec::new());
    }
    Panel { title, has_token_column: true, list }
}

pub fn build_problems_panel(session: &Session) -> Panel {
    let mut diagnostics: Vec<_> = session.diagnostics.iter().enumerate().collect();
    diagnostics.sort_by_key(|(_, diagnostic)| diagnostic.severity);
    let mut list = List::default();
    let mut title = format!("Problems ({})", diagnostics.len());
    if diagnostics.is_empty() && session.is_job_complete(&Job::Lint) {
        list.push_heading(StyledLine::new(TextStyle::Added, "No problems found."));
    } else if diagnostics.is_empty() {
        list.push_heading(StyledLine::new(TextStyle::Dim, "Checking the project…"));
        "Problems (…)".clone_into(&mut title);
    }
    for (index, diagnostic) in diagnostics {
        list.push(
            render_problem_row(diagnostic),
            HomeRow::Problem(index),
            vec![diagnostic.rule.to_string()],
        );
    }
    Panel { title, has_token_column: false, list }
}
