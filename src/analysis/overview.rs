//! A summary of every target, and the differences between each target and its defaults.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde::Serialize;

use crate::{
    bmad::{OverrideLayer, Target, ValueDiff, diff_values},
    document::LoadError,
    error::{Error, Result},
    project::{
        Project, SkillPart, TargetGroup, TargetKind, ensure_overrides_listable,
        is_probable_override, list_overridden_targets, list_overriding_layers,
        list_targets_in_file_names, load_effective_stack, resolve_orphan,
    },
};

#[derive(Debug)]
pub struct TargetSummary {
    pub target: Target,
    pub kind: TargetKind,
    /// The layers that have a non-empty override.
    pub layers: Vec<OverrideLayer>,
    pub description: String,
    /// The error from loading the target's defaults, if any.
    pub load_error: Option<LoadError>,
}

/// Summarizes every installed target or, if no skills are installed, every overridden target.
pub fn summarize_targets(project: &Project) -> Result<Vec<TargetSummary>> {
    let install = &project.install;
    if !install.has_skills() {
        return summarize_inferred_targets(project);
    }
    install.preload_skill_part(SkillPart::Outline);
    let overridden: HashSet<Target> = list_overridden_targets(project)?.into_iter().collect();
    let summarize_target = |target: &Target| TargetSummary {
        target: target.clone(),
        kind: install.get_target_kind(target),
        layers: if overridden.contains(target) {
            list_overriding_layers(project, target)
        } else {
            Vec::new()
        },
        description: install.get_description(target),
        load_error: install
            .get_skill(target)
            .and_then(|skill| install.layout.find_load_error(skill.defaults()?)),
    };
    Ok(install.list_targets().into_iter().map(summarize_target).collect())
}

/// Summarizes the result of `infer_targets`, and fails if the result is empty.
fn summarize_inferred_targets(project: &Project) -> Result<Vec<TargetSummary>> {
    let targets = infer_targets(project)?;
    if targets.is_empty() {
        project.install.ensure_skills_installed()?;
    }
    let summarize_target = |target: Target| TargetSummary {
        kind: infer_target_kind(project, &target),
        layers: list_overriding_layers(project, &target),
        description: if target.is_config() {
            project.install.get_description(&target)
        } else {
            String::new()
        },
        load_error: None,
        target,
    };
    Ok(targets.into_iter().map(summarize_target).collect())
}

/// Returns the targets that have an override file. If no skills are installed, they are inferred
/// from the non-empty files that look like overrides.
pub fn list_or_infer_overridden_targets(project: &Project) -> Result<Vec<Target>> {
    if project.install.has_skills() {
        return list_overridden_targets(project);
    }
    infer_targets(project)
}

/// Resolves a comma-separated `list` of target names and group names. If no skills are installed,
/// it resolves them against the override files.
pub fn select_targets(project: &Project, list: &str) -> Result<Vec<Target>> {
    if project.install.has_skills() {
        let selection = project.install.select_targets(list)?;
        return Ok(selection.into_iter().map(|selected| selected.target).collect());
    }
    let mut targets = IndexSet::new();
    for name in list.split(',').map(str::trim) {
        if let Some(group) = TargetGroup::from_name(name) {
            let mut members = infer_targets(project)?;
            members.retain(|target| {
                group.contains_uninstalled(target, infer_target_kind(project, target))
            });
            targets.extend(members);
        } else if let Some(orphan) = resolve_orphan(project, name) {
            targets.insert(orphan);
        } else {
            targets.insert(project.install.resolve_target(name)?);
        }
    }
    Ok(targets.into_iter().collect())
}

/// Returns the targets that the override files name, sorted by kind and then by name.
fn infer_targets(project: &Project) -> Result<Vec<Target>> {
    ensure_overrides_listable(project)?;
    project.install.ensure_skills_listable()?;
    let mut targets = Vec::from_iter(list_targets_in_file_names(project));
    targets.retain(|target| {
        is_probable_override(project, target) && !list_overriding_layers(project, target).is_empty()
    });
    targets.sort_by_cached_key(|target| infer_target_kind(project, target));
    Ok(targets)
}

/// Infers the kind of `target` from its overrides, for a skill that is not installed.
fn infer_target_kind(project: &Project, target: &Target) -> TargetKind {
    if target.is_config() {
        TargetKind::Project
    } else if project.get_stack(target).merged().get("agent").is_some() {
        TargetKind::Agents
    } else {
        TargetKind::Workflows
    }
}

/// The differences between the defaults of a target and its merged values.
#[derive(Debug, Serialize)]
pub struct TargetDiff {
    pub target: Target,
    pub changes: Vec<ValueDiff>,
    /// An error for each override file that the installed release skips.
    #[serde(skip)]
    pub skipped: Vec<Error>,
}

/// Diffs each of `targets` that has an override in `top_layer` or below. The result for a target
/// that BMad cannot load is an error.
pub fn diff_targets(
    project: &Project,
    targets: &[Target],
    top_layer: OverrideLayer,
) -> Vec<Result<TargetDiff>> {
    let is_overridden = |target: &&Target| {
        list_overriding_layers(project, target).iter().any(|&layer| layer <= top_layer)
    };
    let diff_target = |target: &Target| {
        let (stack, skipped) = load_effective_stack(project, target, top_layer)?;
        let changes = diff_values(&stack.schema.defaults, stack.merged_through(top_layer));
        Ok(TargetDiff { target: target.clone(), changes, skipped })
    };
    targets.iter().filter(is_overridden).map(diff_target).collect()
}
