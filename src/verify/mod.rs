//! Compares skilltailor's results with the output of the project's installed BMad scripts. No other
//! module runs a project's code.

mod comparison;
mod error;
mod runner;
mod sandbox;
mod values;

pub use error::VerifyError;
use indexmap::IndexSet;
use runner::ScriptRunner;

use crate::{
    bmad::Target,
    error::Result,
    project::{Project, SkillPart, list_overridden_targets, list_overriding_layers},
};

#[derive(Default)]
pub struct VerificationReport {
    pub results: Vec<TargetResult>,
    /// An installed skill starts its scripts with `uv`, which is not on the `PATH`.
    pub is_uv_missing: bool,
}

pub struct TargetResult {
    pub target: Target,
    pub outcome: VerificationOutcome,
}

pub enum VerificationOutcome {
    Passed,
    /// The scripts succeeded, but their output was not compared, or differs from the prediction.
    Warning(String),
    Failed(String),
}

/// Runs BMad's scripts on a copy of `project`, for each overridden target. If `config` is
/// overridden, also runs them for each rendered skill.
pub fn verify_project(project: &Project) -> Result<VerificationReport> {
    let install = &project.install;
    install.ensure_skills_installed()?;
    let targets = list_targets_to_verify(project)?;
    if targets.is_empty() {
        return Ok(VerificationReport::default());
    }
    if !install.has_runtime() {
        return Err(VerifyError::MissingScripts {
            reinstall_hint: install.format_reinstall_hint(),
        }
        .into());
    }
    let runner = ScriptRunner::new(project)?;
    let mut results = Vec::new();
    for target in targets {
        let skill = install.get_skill(&target);
        if let Some(skill) = skill {
            runner.copy_skill(skill)?;
        }
        let outcome = comparison::verify_target(&runner, &project.get_stack(&target), skill)
            .unwrap_or_else(VerificationOutcome::Failed);
        results.push(TargetResult { target, outcome });
    }
    let is_uv_missing = !runner.sandbox.has_uv()
        && install.customizable_skills().any(|skill| skill.text().uses_uv());
    Ok(VerificationReport { results, is_uv_missing })
}

fn list_targets_to_verify(project: &Project) -> Result<IndexSet<Target>> {
    let mut targets: IndexSet<Target> = list_overridden_targets(project)?.into_iter().collect();
    targets.retain(|target| !list_overriding_layers(project, target).is_empty());
    if targets.contains(&Target::Config) {
        let skills = project.install.preload_skills(SkillPart::Outline);
        targets
            .extend(skills.filter(|skill| skill.is_rendered()).map(|skill| skill.target.clone()));
    }
    Ok(targets)
}
