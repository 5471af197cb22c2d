//! The draft: a log of unsaved operations over a project, with validation, undo, redo and the save.
//!
//! Every change to a project goes through a [`Draft`].

mod copy_file;
mod error;
mod field_change;
mod force;
mod layer_switch;
mod move_value;
mod multi_target;
mod operation;
mod pack_status;
mod refresh;
mod replace;
mod requirements;
mod save;
mod settings;
mod validation;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

pub use error::DraftError;
pub use field_change::UnknownFieldPolicy;
pub use force::{combine_check_errors, list_overwritten_values, list_skipped_checks};
pub use layer_switch::{find_switchable_layer, replay_in_layer};
pub use move_value::MoveValue;
pub use operation::Operation;
pub use pack_status::find_newly_drifted_packs;
pub use refresh::ExternalChange;
use requirements::Requirements;
use save::LockedSave;
pub use save::{SaveOutcome, SaveResult};
pub use validation::DryRun;
use validation::{RunMode, run_operations};

use crate::{
    bmad::{LayerStack, OverrideId, OverrideLayer, SourceFile, Target},
    document::KeyPath,
    edit::FieldChange,
    error::{ForceableCheck, Result},
    fs::FileWrite,
    privacy::add_user_ignore_rules,
    project::{
        OperationResult, Project, ReverseDelta, SelectedTarget, apply_reverse_delta,
        compute_reverse_delta,
    },
    state::SaveRecord,
};

#[derive(Debug)]
pub struct Draft {
    saved: Project,
    project: Project,
    /// The applied steps, oldest first.
    steps: Vec<Step>,
    /// The operations of each undone step. The last one is redone first.
    redo_stack: Vec<Vec<Operation>>,
}

/// Operations that are applied and undone together. A step stores only the bytes that changed, so
/// a long draft uses little memory.
#[derive(Debug)]
struct Step {
    operations: Vec<Operation>,
    result: OperationResult,
    reverse_delta: ReverseDelta,
}

/// The result of operations that the draft accepted.
#[derive(Debug)]
pub struct AppliedStep {
    /// If false, the operations had no effect and were not added to the draft.
    pub has_changed: bool,
    pub result: OperationResult,
}

impl Draft {
    pub fn new(project: Project) -> Self {
        Self { saved: project.clone(), project, steps: Vec::new(), redo_stack: Vec::new() }
    }

    /// The project as it is on disk.
    pub fn saved_project(&self) -> &Project {
        &self.saved
    }

    /// The project with the unsaved changes applied.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Returns whether no file differs from its saved content.
    pub fn is_empty(&self) -> bool {
        self.project.list_changed_files().next().is_none()
    }

    /// The number of steps that can be undone.
    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo_stack.is_empty()
    }

    /// Returns the operations of each step, oldest first.
    pub fn list_operations(&self) -> Vec<Vec<Operation>> {
        self.steps.iter().map(|step| step.operations.clone()).collect()
    }

    /// The result of each step, oldest first.
    pub fn results(&self) -> impl Iterator<Item = &OperationResult> {
        self.steps.iter().map(|step| &step.result)
    }

    /// Returns whether the draft's only step undoes or reverts a save.
    pub fn is_revert(&self) -> bool {
        self.step_count() == 1
            && (self.find_undone_save().is_some() || !self.list_reverted_saves().is_empty())
    }

    /// Returns the original of the file at `path`, if the draft copies it into `_bmad/custom/`.
    pub fn find_copy_source(&self, path: &Path) -> Option<SourceFile> {
        let mut copies =
            self.iter_requirements().filter_map(|requirements| requirements.copied_file);
        let copy = copies.find(|copy| self.project.override_path().join(copy.name) == path)?;
        Some(self.project.fs().load_file(copy.source_path.to_owned(), copy.layer.into()))
    }

    /// Returns the overrides of installed targets that have unsaved changes.
    pub fn list_changed_overrides(&self) -> Vec<OverrideId> {
        self.project
            .list_changed_files()
            .filter_map(|(name, _)| OverrideId::from_file_name(name))
            .filter(|id| self.project.install.is_target(&id.target))
            .collect()
    }

    /// Applies and validates `operations` on a copy of the project. The draft does not change.
    pub fn dry_run(&self, operations: &[Operation]) -> DryRun {
        run_operations(self, operations, RunMode::Apply)
    }

    /// Applies `operations` as one step. If any operation is rejected, none is applied.
    pub fn apply(&mut self, operations: Vec<Operation>) -> Result<AppliedStep> {
        let (project, result) = self.dry_run(&operations).into_result()?;
        self.push_step_if_changed(operations, project, result)
    }

    /// Applies the changes that `build_changes` returns for each of `targets` to its `layer`, as one
    /// step. Also returns the targets that were skipped.
    ///
    /// A target that was selected only through a group is skipped if it does not have the field. It
    /// is an error if all targets are skipped.
    pub fn change_targets(
        &mut self,
        targets: &[SelectedTarget],
        layer: OverrideLayer,
        unknown_field_policy: UnknownFieldPolicy,
        build_changes: impl Fn(&LayerStack) -> Result<Vec<FieldChange>>,
    ) -> Result<(AppliedStep, Vec<Target>)> {
        let change = multi_target::prepare_change(
            self,
            targets,
            layer,
            unknown_field_policy,
            &build_changes,
        )?;
        let step = self.push_step_if_changed(change.operations, change.project, change.result)?;
        Ok((step, change.skipped.into_iter().map(|(target, _)| target).collect()))
    }

    /// Like [`Self::change_targets`], but patches the shipped defaults of `targets`.
    pub fn change_defaults(
        &mut self,
        targets: &[SelectedTarget],
        build_changes: impl Fn(&LayerStack) -> Result<Vec<FieldChange>>,
    ) -> Result<AppliedStep> {
        self.apply(multi_target::build_default_changes(self, targets, &build_changes)?)
    }

    /// Undoes the last step. Returns `false` if the draft has no steps.
    pub fn undo(&mut self) -> bool {
        let Some(step) = self.steps.pop() else { return false };
        apply_reverse_delta(&mut self.project, step.reverse_delta);
        self.redo_stack.push(step.operations);
        true
    }

    /// Redoes the last undone step. Returns `false` if the redo stack is empty.
    pub fn redo(&mut self) -> Result<bool> {
        let Some(operations) = self.redo_stack.last().cloned() else { return Ok(false) };
        self.replay(operations)?;
        self.redo_stack.pop();
        Ok(true)
    }

    /// Applies the `operations` of an earlier step again, to files that may have changed since.
    ///
    /// The step is kept even if it has no effect now, because the files may change back, as they
    /// do after `git stash pop`.
    pub fn replay(&mut self, operations: Vec<Operation>) -> Result<()> {
        let (project, result) = run_operations(self, &operations, RunMode::Replay).into_result()?;
        self.push_step(operations, project, result)
    }

    /// If the project changed on disk, reloads it and replays the steps. On an error, the draft is
    /// unchanged.
    pub fn refresh(&mut self) -> Result<Option<ExternalChange>> {
        refresh::refresh_draft(self)
    }

    /// Returns the saved text of each override that the draft changes, by file name.
    pub fn collect_base_texts(&self) -> BTreeMap<String, String> {
        let mut texts = BTreeMap::new();
        for id in self.list_changed_overrides() {
            let name = id.file_name();
            let text = self.saved.get_file(&name).text().into_owned();
            texts.insert(name, text);
        }
        texts
    }

    /// Returns the keys that `steps` change and that have also changed on disk since `base_texts`
    /// was collected. See [`Self::collect_base_texts`].
    pub fn find_conflicts_since(
        &self,
        base_texts: &BTreeMap<String, String>,
        steps: &[Vec<Operation>],
    ) -> Vec<KeyPath> {
        refresh::find_conflicts_since(&self.saved, base_texts, steps)
    }

    /// Returns the writes that a save would make, or the reason why it would be rejected.
    /// `forced_checks` are skipped.
    pub fn prepare_writes(&self, forced_checks: &[ForceableCheck]) -> Result<Vec<FileWrite>> {
        save::prepare_writes(self, forced_checks)
    }

    /// Replays the draft over any external changes, saves it, and leaves it empty. `forced_checks`
    /// are skipped.
    pub fn save(&mut self, forced_checks: &[ForceableCheck]) -> Result<SaveResult> {
        let LockedSave { lock, writes, .. } = save::lock_destinations(self, forced_checks)?;
        save::write_draft(self, &writes?, forced_checks, &lock)
    }

    /// Like [`Self::save`], but writes nothing if a file has changed since the last refresh.
    pub fn save_if_unchanged(&mut self, forced_checks: &[ForceableCheck]) -> Result<SaveOutcome> {
        let LockedSave { lock, writes, external_change } =
            save::lock_destinations(self, forced_checks)?;
        if let Some(change) = external_change {
            return Ok(SaveOutcome::NeedsReview(change));
        }
        let result = save::write_draft(self, &writes?, forced_checks, &lock)?;
        Ok(SaveOutcome::Written(Box::new(result)))
    }

    /// Iterates over the requirements of every operation in the draft.
    fn iter_requirements(&self) -> impl Iterator<Item = Requirements<'_>> {
        self.steps.iter().flat_map(|step| &step.operations).map(Operation::requirements)
    }

    /// Returns the record of the save that the draft undoes, if there is one.
    fn find_undone_save(&self) -> Option<&SaveRecord> {
        self.results().find_map(|result| result.undone_save.as_ref())
    }

    /// Returns the numbers of the saves that the draft reverts, in ascending order.
    fn list_reverted_saves(&self) -> Vec<u64> {
        let numbers: BTreeSet<u64> =
            self.results().flat_map(|result| result.reverted_saves.iter().copied()).collect();
        numbers.into_iter().collect()
    }

    /// Adds the step in which `operations` produce `project`, unless it has no effect. A new step
    /// clears the redo stack.
    fn push_step_if_changed(
        &mut self,
        operations: Vec<Operation>,
        project: Project,
        result: OperationResult,
    ) -> Result<AppliedStep> {
        let has_changed = project.list_files_changed_since(&self.project).next().is_some()
            || result.undone_save.is_some();
        if has_changed {
            self.push_step(operations, project, result.clone())?;
            self.redo_stack.clear();
        }
        Ok(AppliedStep { has_changed, result })
    }

    /// Adds the step in which `operations` produce `project`, with the ignore rules that its user
    /// files need.
    fn push_step(
        &mut self,
        operations: Vec<Operation>,
        mut project: Project,
        result: OperationResult,
    ) -> Result<()> {
        let writes_user_file = project
            .list_files_changed_since(&self.project)
            .any(|(_, file)| file.layer == OverrideLayer::User && file.exists());
        // Undoing a save restores the earlier ignore rules too.
        if writes_user_file && result.undone_save.is_none() {
            add_user_ignore_rules(&mut project)?;
        }
        let reverse_delta = compute_reverse_delta(&project, &self.project);
        self.steps.push(Step { operations, result, reverse_delta });
        self.project = project;
        Ok(())
    }
}
