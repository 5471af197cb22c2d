//! The state that all screens share: the draft, the current layer, the status line and job results.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    completed_jobs::CompletedJobs,
    keymap::Action,
    token_table::TokenTable,
    worker::{Job, JobOutput, ProjectRevision},
};
use crate::{
    bmad::{KeyPathExt, LayerStack, OverrideLayer, Target},
    document::KeyPath,
    draft::{AppliedStep, Draft, ExternalChange, Operation, UnknownFieldPolicy},
    edit::FieldChange,
    error::Result,
    history::open_history,
    lint::Diagnostic,
    project::{Project, SelectedTarget},
    render::{Frontend, StyledLine, TextStyle},
    state::SaveRecord,
    text::{format_list, format_short_list},
};

/// The display mode of the preview pane in the Editor and the Form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Merged,
    File,
    Layers,
    Activation,
}

impl View {
    pub const ALL: [Self; 4] = [Self::Merged, Self::File, Self::Layers, Self::Activation];

    pub fn title(self) -> &'static str {
        match self {
            Self::Merged => "Merged diff",
            Self::File => "File diff",
            Self::Layers => "Layers",
            Self::Activation => "Activation",
        }
    }

    /// Returns the following view in `ALL`, wrapping around after the last.
    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }
}

#[derive(Debug)]
pub struct Session {
    pub draft: Draft,
    /// The layer being edited.
    pub layer: OverrideLayer,
    /// The layer in which targets open. A goal that recommends another layer does not change it.
    pub preferred_layer: OverrideLayer,
    pub view: View,
    pub is_demo: bool,
    /// The key of the item that a form has just created. The Editor moves its cursor to that item.
    pub created_item_key: Option<KeyPath>,
    /// The message in the status line. The next keystroke clears it.
    pub status: Option<StyledLine>,
    /// Incremented whenever the screens must be rebuilt.
    pub revision: u64,
    /// The diagnostics of the whole project, from the last [`Job::Lint`] that completed.
    pub diagnostics: Vec<Diagnostic>,
    /// From the last [`Job::TokenCounts`] that completed.
    pub(super) token_table: Arc<TokenTable>,
    /// For each field's short key, the message that lists the targets that a group edit skipped.
    pub skipped_target_messages: BTreeMap<String, String>,
    /// The number of times that the project was reloaded because another process changed it.
    pub external_change_count: u64,
    /// The lines that list the files written in this session. They are printed on exit.
    pub written_file_lines: Vec<StyledLine>,
    pub(super) completed_jobs: CompletedJobs,
    project_files: Vec<String>,
}

impl Session {
    /// Starts with an empty draft of `project`.
    pub fn new(project: Project, preferred_layer: OverrideLayer) -> Self {
        Self {
            completed_jobs: CompletedJobs::new(project.clone()),
            draft: Draft::new(project),
            layer: preferred_layer,
            preferred_layer,
            view: View::default(),
            is_demo: false,
            created_item_key: None,
            status: None,
            revision: 0,
            diagnostics: Vec::new(),
            token_table: Arc::default(),
            skipped_target_messages: BTreeMap::new(),
            external_change_count: 0,
            written_file_lines: Vec::new(),
            project_files: Vec::new(),
        }
    }

    /// Returns the project with the draft applied.
    pub fn project(&self) -> &Project {
        self.draft.project()
    }

    /// Returns whether the state of the draft permits `action`.
    pub(super) fn supports_action(&self, action: Action) -> bool {
        match action {
            Action::Review => !self.draft.is_empty(),
            Action::Undo => self.draft.step_count() > 0,
            Action::Redo => self.draft.can_redo(),
            Action::UndoSave => self.draft.is_empty(),
            _ => true,
        }
    }

    /// Makes `layer` the layer being edited.
    pub fn switch_layer(&mut self, layer: OverrideLayer) {
        if self.layer != layer {
            self.layer = layer;
            self.invalidate_screens();
        }
    }

    /// Switches to `recommended_layer`, unless the user has chosen the user layer. A recommendation
    /// must not share a change that was meant to be private.
    pub fn switch_to_recommended_layer(&mut self, recommended_layer: OverrideLayer) {
        self.switch_layer(match self.preferred_layer {
            OverrideLayer::Team => recommended_layer,
            OverrideLayer::User => OverrideLayer::User,
        });
    }

    /// Marks every screen as stale, and any job result that the draft has invalidated. Call it
    /// after changing `draft`, `layer` or `view` directly.
    pub fn invalidate_screens(&mut self) {
        self.revision += 1;
        self.completed_jobs.update_project(self.draft.project());
    }

    pub fn set_status(&mut self, text: &str) {
        self.status = Some(StyledLine::new(TextStyle::Accent, text));
    }

    pub fn set_warning(&mut self, text: &str) {
        self.status = Some(StyledLine::warning(text));
    }

    /// Appends `text` to the status line as a warning, and keeps any existing message.
    pub(super) fn append_warning(&mut self, text: &str) {
        self.status = Some(match self.status.take() {
            Some(status) => status.push(TextStyle::Warning, &format!(" {text}")),
            None => StyledLine::warning(text),
        });
    }

    /// Returns whether `job` has completed for the current project, so that its data is cached.
    pub fn is_job_complete(&self, job: &Job) -> bool {
        self.completed_jobs.contains(job)
    }

    /// Returns the paths that [`Job::ProjectFiles`] listed, relative to the project root. The
    /// slice is empty until that job completes.
    pub fn project_files(&self) -> &[String] {
        &self.project_files
    }

    pub(super) fn clear_project_files(&mut self) {
        self.completed_jobs.remove(&Job::ProjectFiles);
        self.project_files = Vec::new();
    }

    /// Stores the `output` of `job`, or drops it if the project has changed since `revision`.
    /// Returns whether to redraw.
    pub(super) fn apply_job_output(
        &mut self,
        job: &Job,
        revision: ProjectRevision,
        output: JobOutput,
    ) -> bool {
        if !self.completed_jobs.is_result_current(job, revision) {
            log::debug!("dropping the result of job {}: the project has changed", job.name());
            return false;
        }
        match output {
            JobOutput::Cached => {}
            JobOutput::ProjectFiles(paths) => self.project_files = paths,
            JobOutput::Diagnostics(diagnostics) => self.diagnostics = diagnostics,
            JobOutput::TokenCounts(table) => self.token_table = table.into(),
            JobOutput::Staleness { is_stale } => {
                if is_stale {
                    self.reload_if_stale();
                }
                return is_stale;
            }
        }
        self.completed_jobs.insert(job);
        self.revision += 1;
        true
    }

    /// Applies `operations` to the draft as one step. Returns whether any file changed.
    pub fn apply_operations(&mut self, operations: Vec<Operation>) -> Result<bool> {
        let step = self.draft.apply(operations)?;
        self.handle_applied_step(&step);
        Ok(step.has_changed)
    }

    /// Applies `changes` to the current layer of each of `targets`. Returns whether any file
    /// changed.
    pub fn change_targets(&mut self, targets: &[Target], changes: &[FieldChange]) -> Result<bool> {
        let is_explicit = targets.len() == 1;
        let selected_targets: Vec<SelectedTarget> = targets
            .iter()
            .map(|target| SelectedTarget { target: target.clone(), is_explicit })
            .collect();
        let adapt_changes = |stack: &LayerStack| {
            Ok(changes.iter().map(|change| change.adapt_to_schema(&stack.schema)).collect())
        };
        let schema = self.project().install.get_schema(&targets[0]);
        let policy = UnknownFieldPolicy::for_listed_fields(&schema, changes);
        let (step, skipped_targets) =
            self.draft.change_targets(&selected_targets, self.layer, policy, adapt_changes)?;
        self.handle_applied_step(&step);
        if !skipped_targets.is_empty() {
            let names = format_list(skipped_targets, "and");
            self.set_warning(&format!("Skipped {names}: no such field or value."));
        }
        Ok(step.has_changed)
    }

    /// Invalidates the screens if `step` changed a file, and otherwise reports the reason in the
    /// status line.
    fn handle_applied_step(&mut self, step: &AppliedStep) {
        if step.has_changed {
            self.invalidate_screens();
        } else if let Some(skipped_value) = step.result.skipped.first() {
            self.set_warning(&skipped_value.reason);
        } else if let Some(note) = step.result.notes.first() {
            self.set_warning(&Frontend::Tui.format_hint(note));
        } else {
            self.set_status("No changes: the value is already up to date.");
        }
    }

    pub(super) fn undo_step(&mut self) {
        if self.draft.undo() {
            self.set_status("Undone. Press Ctrl-R to redo.");
        } else {
            self.set_status("Nothing to undo in the draft. Press U to undo the last save.");
        }
        self.invalidate_screens();
    }

    pub(super) fn redo_step(&mut self) -> Result<()> {
        if self.draft.redo()? {
            self.set_status("Redone.");
        } else {
            self.set_status("Nothing to redo.");
        }
        self.invalidate_screens();
        Ok(())
    }

    /// Adds the undo of the last save to the draft, and returns whether any file changed. Saving
    /// the draft fails if another save is made first.
    pub fn undo_save(&mut self) -> Result<bool> {
        let SaveRecord { number, time, .. } = open_history(self.project()).read_last_save()?;
        self.apply_operations(vec![
            Operation::ExpectLatestSave { number, time },
            Operation::UndoSave,
        ])
    }

    /// Reloads the project and replays the draft if another process has changed the project.
    pub(super) fn reload_if_stale(&mut self) {
        match self.draft.refresh() {
            Ok(Some(change)) => self.report_external_change(&change),
            Ok(None) => {}
            Err(error) if self.status.is_none() => {
                self.set_warning(&Frontend::Tui.format_error(&error));
            }
            Err(_) => log::debug!("cannot reload the project; keeping the current status line"),
        }
    }

    /// Reports the external `change` in the status line, and invalidates the screens. The draft
    /// must already have been replayed on the changed files.
    pub fn report_external_change(&mut self, change: &ExternalChange) {
        if !change.files.is_empty() {
            let mut message = format!("{} changed on disk.", format_short_list(&change.files));
            if !change.conflicting_keys.is_empty() {
                let keys = change.conflicting_keys.iter().map(KeyPath::to_short_string);
                message += &format!(
                    " Conflict: the draft also changes {}. The diff shows both values. Press u to \
                     undo your change.",
                    format_list(keys, "and")
                );
            } else if !self.draft.is_empty() {
                message += " The draft was reapplied: review the diff again.";
            }
            self.set_warning(&message);
        }
        self.external_change_count += 1;
        self.invalidate_screens();
    }
}
