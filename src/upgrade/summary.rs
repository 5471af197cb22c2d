//! Completes an upgrade, and collects its outcome.

use crate::{
    bmad::Target,
    error::{Error, Hint, Result},
    lint::{Diagnostic, Rule, check_project, group_by_cause},
    patch::{Inspector, PatchListing, describe_undetected_edits},
    project::{Project, is_same_setting, list_settings},
    text::truncate_text,
    upgrade::{
        baseline::Baseline,
        carry_over::{CarryOverResult, carry_over},
        preparation::PreviousInstall,
    },
};

pub struct UpgradeSummary {
    pub previous: PreviousInstall,
    /// Whether the installer succeeded, and left a project that can be opened.
    pub is_installed: bool,
    /// The version of BMad that is installed now.
    pub release: Option<String>,
    pub steps: CarryOverResult,
    pub listing: PatchListing,
    /// The problems that `check` reports, and `steps` does not.
    pub problems: Vec<Diagnostic>,
}

/// Runs the steps that follow the installer. `project` is the snapshot from before the installer.
///
/// If the installer failed, only the patches are applied: the overrides of a skill that is missing
/// from a partial install are not orphaned.
pub fn finish_upgrade(
    project: &Project,
    previous: PreviousInstall,
    installer_error: Option<Error>,
) -> UpgradeSummary {
    let mut summary = UpgradeSummary {
        previous,
        is_installed: installer_error.is_none(),
        release: None,
        steps: CarryOverResult::default(),
        listing: PatchListing::default(),
        problems: Vec::new(),
    };
    if let Err(error) = summary.run_steps(project) {
        summary.is_installed = false;
        summary.steps.errors.push(error);
    }
    summary.steps.errors.splice(..0, installer_error);
    summary
}

impl UpgradeSummary {
    /// Returns the number of conflicts, errors and problems that the user must handle.
    pub fn count_remaining(&self) -> usize {
        self.steps.result.skipped.len() + self.steps.errors.len() + self.problems.len()
    }

    fn run_steps(&mut self, old_project: &Project) -> Result<()> {
        let installed = old_project.reload()?;
        let deletion_error = self.previous.ensure_custom_files_exist(&installed).err();
        self.is_installed &= installed.install.has_skills() || !old_project.install.has_skills();
        let baseline = &self.previous.baseline;
        self.steps = carry_over(&installed, self.is_installed.then_some(baseline))?;
        self.steps.errors.extend(deletion_error);

        let upgraded = installed.reload()?;
        let inspector = Inspector::new(&upgraded);
        self.release = upgraded.install.release().version.clone();
        self.listing = PatchListing::new(&inspector, |_| true);
        if !self.is_installed {
            // In a partial install, these would advise the removal of patches that are still valid.
            self.steps.result.skipped.clear();
            return Ok(());
        }
        self.steps.result.notes.extend(describe_changed_settings(baseline, &upgraded));
        if old_project.install.layout.has_manifests && !upgraded.install.layout.has_manifests {
            self.steps.result.notes.extend(describe_undetected_edits(&inspector));
        }
        self.problems = list_remaining_problems(&upgraded, &self.steps);
        Ok(())
    }
}

/// Returns a note for each setting of `baseline` that has another value in `project`.
fn describe_changed_settings(baseline: &Baseline, project: &Project) -> Vec<Hint> {
    let schema = project.install.get_schema(&Target::Config);
    let mut notes = Vec::new();
    for (key, value) in list_settings(project) {
        if let Some(old) = baseline.settings.iter().find(|setting| setting.key == key)
            && !is_same_setting(&old.text, &value.to_text())
            && !schema.is_obsolete(&key)
        {
            let new_text = value.to_text();
            let (old, new) = (truncate_text(&old.text), truncate_text(&new_text));
            notes.push(format!("the installer changed `{key}` from “{old}” to “{new}”").into());
        }
    }
    notes
}

/// Returns the problems of `project`, except those that `steps` has reported as skipped.
fn list_remaining_problems(project: &Project, steps: &CarryOverResult) -> Vec<Diagnostic> {
    let skipped = &steps.result.skipped;
    let is_reported = |diagnostic: &Diagnostic| match diagnostic.rule {
        Rule::PatchConflict | Rule::PatchNotApplied => {
            steps.has_applied_patches && !skipped.is_empty()
        }
        Rule::OrphanedFile => skipped.iter().any(|value| value.path == diagnostic.file.path),
        _ => false,
    };
    let mut diagnostics = check_project(project);
    diagnostics.retain(|diagnostic| diagnostic.is_problem() && !is_reported(diagnostic));
    group_by_cause(diagnostics).into_iter().map(|group| group.primary).collect()
}
