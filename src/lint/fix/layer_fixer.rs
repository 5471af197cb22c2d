//! Fixes one override file: it applies a batch of fixes, checks the result, and repeats.

use std::collections::{HashMap, HashSet};

use super::{
    RejectedFix,
    batch::{BatchError, apply_batch, is_same_fix_kind},
    create_git_add_note,
};
use crate::{
    bmad::OverrideId,
    error::Hint,
    fs::GlobMode,
    lint::{
        Diagnostic, DiagnosticId, Fix, LintError, Rule, check_layer, find_introduced_diagnostics,
        rules::merge_conflict::check_modify_delete,
    },
    project::Project,
};

pub(super) struct LayerFixer<'a> {
    override_id: OverrideId,
    ignored_rules: &'a [Rule],
    /// The diagnostics whose fix was not requested, or was rejected.
    skipped_ids: HashSet<DiagnosticId>,
}

/// The state after a successful batch.
struct FixedProject {
    project: Project,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> LayerFixer<'a> {
    /// Creates a fixer that skips the current diagnostics that are not in `requested_ids`.
    pub fn new(
        project: &Project,
        override_id: OverrideId,
        requested_ids: &HashSet<&DiagnosticId>,
        ignored_rules: &'a [Rule],
    ) -> Self {
        let diagnostics = check_override(project, &override_id);
        let fixable = diagnostics.iter().filter(|diagnostic| diagnostic.fix.is_some());
        let skipped_ids =
            fixable.map(Diagnostic::id).filter(|id| !requested_ids.contains(id)).collect();
        Self { override_id, ignored_rules, skipped_ids }
    }

    /// Applies fixes to `project` until none is pending, and returns the rejected fixes. Fixes of
    /// one kind form a batch, so the number of passes does not grow with the number of diagnostics.
    pub fn apply_all_fixes(
        mut self,
        project: &mut Project,
        notes: &mut Vec<Hint>,
    ) -> Vec<RejectedFix> {
        let mut diagnostics = check_override(project, &self.override_id);
        let mut rejected_fixes = Vec::new();
        let mut max_batch_size = usize::MAX;
        loop {
            let mut batch = self.select_batch(&diagnostics);
            batch.truncate(max_batch_size);
            let Some(&first) = batch.first() else { break };
            let rejected = match self.try_batch(project, &diagnostics, &batch) {
                Ok(fixed) => {
                    if matches!(first.fix, Some(Fix::ResolveConflict(_))) {
                        notes.push(create_git_add_note(project, first));
                    }
                    *project = fixed.project;
                    diagnostics = fixed.diagnostics;
                    max_batch_size = usize::MAX;
                    continue;
                }
                Err(BatchError::Attributed(rejected)) => rejected,
                // Bisect the batch to find the fix that fails.
                Err(BatchError::Unattributed(_)) if batch.len() > 1 => {
                    max_batch_size = batch.len() / 2;
                    continue;
                }
                Err(BatchError::Unattributed(error)) => vec![RejectedFix { id: first.id(), error }],
            };
            self.skipped_ids.extend(rejected.iter().map(|fix| fix.id.clone()));
            rejected_fixes.extend(rejected);
        }
        // Only a merge conflict without a fix can leave other fixes pending.
        for diagnostic in diagnostics.iter().filter(|diagnostic| self.is_pending(diagnostic)) {
            let error = LintError::UnresolvedMergeConflict.into();
            rejected_fixes.push(RejectedFix { id: diagnostic.id(), error });
        }
        rejected_fixes
    }

    /// Returns whether `diagnostic` has a fix that edits the override and that is still to be
    /// tried.
    fn is_pending(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.fix.as_ref().is_some_and(|fix| *fix != Fix::UpdateConfigYaml)
            && !self.ignored_rules.contains(&diagnostic.rule)
            && !self.skipped_ids.contains(&diagnostic.id())
    }

    /// Returns the first pending diagnostic, and the later pending diagnostics that have the same
    /// kind of fix.
    fn select_batch<'d>(&self, diagnostics: &'d [Diagnostic]) -> Vec<&'d Diagnostic> {
        let mut batch: Vec<&Diagnostic> =
            diagnostics.iter().filter(|diagnostic| self.is_pending(diagnostic)).collect();
        // Any other edit of a file with a merge conflict would make the conflict undetectable or
        // unfixable.
        if !self.ignored_rules.contains(&Rule::MergeConflict)
            && diagnostics.iter().any(|diagnostic| diagnostic.rule == Rule::MergeConflict)
        {
            batch.retain(|diagnostic| diagnostic.rule == Rule::MergeConflict);
        }
        if let Some(&first) = batch.first() {
            batch.retain(|other| is_same_fix_kind(first, other));
        }
        batch
    }

    /// Applies `batch` to a copy of `project`, whose current diagnostics are `before`.
    fn try_batch(
        &self,
        project: &Project,
        before: &[Diagnostic],
        batch: &[&Diagnostic],
    ) -> Result<FixedProject, BatchError> {
        let OverrideId { target, layer } = &self.override_id;
        let document = apply_batch(&project.get_stack(target), *layer, batch)?;
        let mut fixed = project.clone();
        fixed.set_document(target, *layer, document);
        if fixed.list_files_changed_since(project).next().is_none() {
            return Err(BatchError::Unattributed(LintError::FixChangesNothing.into()));
        }
        let diagnostics = check_override(&fixed, &self.override_id);
        reject_moves_that_cause_errors(batch, &find_introduced_diagnostics(before, &diagnostics))?;
        Ok(FixedProject { project: fixed, diagnostics })
    }
}

fn check_override(project: &Project, override_id: &OverrideId) -> Vec<Diagnostic> {
    let stack = project.get_stack(&override_id.target);
    // The modify/delete conflict is listed first, because any other fix would count as a manual
    // edit of the unmerged file.
    let mut diagnostics = Vec::from_iter(check_modify_delete(project, &stack, override_id.layer));
    diagnostics.extend(check_layer(project, &stack, override_id.layer.into(), GlobMode::GlobsOnly));
    diagnostics
}

/// Fails if a fix in `batch` moves a value that BMad ignored to a key at which it causes an
/// unfixable error. `introduced` are the diagnostics that `batch` added.
fn reject_moves_that_cause_errors(
    batch: &[&Diagnostic],
    introduced: &[&Diagnostic],
) -> Result<(), BatchError> {
    let mut moves_by_destination: HashMap<&[String], &Diagnostic> = HashMap::new();
    for diagnostic in batch {
        if let Some(Fix::MoveValue(destination)) = &diagnostic.fix
            && !diagnostic.is_error()
        {
            moves_by_destination.insert(destination, diagnostic);
        }
    }
    if moves_by_destination.is_empty() {
        return Ok(());
    }
    let mut rejected = Vec::new();
    let mut unattributed_error = None;
    for new_diagnostic in introduced {
        if !new_diagnostic.is_error() || new_diagnostic.fix.is_some() {
            continue;
        }
        let Diagnostic { key, message, .. } = new_diagnostic;
        let error = LintError::FixIntroducesError { message: message.clone() }.into();
        match (1..=key.len()).find_map(|depth| moves_by_destination.get(&key[..depth])) {
            Some(cause) => rejected.push(RejectedFix { id: cause.id(), error }),
            None => unattributed_error = unattributed_error.or(Some(error)),
        }
    }
    if !rejected.is_empty() {
        return Err(BatchError::Attributed(rejected));
    }
    unattributed_error.map_or(Ok(()), |error| Err(BatchError::Unattributed(error)))
}
