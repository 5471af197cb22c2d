//! Queries about which targets have override files, and how BMad loads them.

use std::{collections::BTreeSet, sync::Arc};

use super::{Project, ProjectError};
use crate::{
    bmad::{LayerStack, OverrideId, OverrideLayer, Target},
    document::{Document, LoadErrorKind},
    error::{Error, Result},
};

/// Like [`Project::get_stack`], but does not cache a skill's schema. A pass over every target uses
/// this to limit memory use.
pub fn build_uncached_stack(project: &Project, target: &Target) -> LayerStack {
    let Some(skill) = project.install.get_skill(target) else { return project.get_stack(target) };
    let team_file = project.get_file(&OverrideLayer::Team.format_file_name(target));
    let user_file = project.get_file(&OverrideLayer::User.format_file_name(target));
    LayerStack::new(skill.build_schema(), team_file, user_file)
}

/// Returns the layers in which `target` has a non-empty override.
pub fn list_overriding_layers(project: &Project, target: &Target) -> Vec<OverrideLayer> {
    OverrideLayer::ALL.into_iter().filter(|&layer| project.has_override(target, layer)).collect()
}

/// Fails if `_bmad/custom/` cannot be listed. [`Project::list_file_names`] is then empty, which a
/// caller must not mistake for a project without overrides.
pub fn ensure_overrides_listable(project: &Project) -> Result<()> {
    match &project.override_directory.listing_error {
        Some(error) => Err(error.to_directory_error(project.override_path())),
        None => Ok(()),
    }
}

/// Returns the target of each file in `_bmad/custom/` that is named like an override, whether or
/// not that target is installed.
pub fn list_targets_in_file_names(project: &Project) -> BTreeSet<Target> {
    let ids = project.list_file_names().into_iter().filter_map(OverrideId::from_file_name);
    ids.map(|id| id.target).collect()
}

/// Returns the installed targets that have an override file, sorted by kind and then by name.
pub fn list_overridden_targets(project: &Project) -> Result<Vec<Target>> {
    ensure_overrides_listable(project)?;
    let mut targets = Vec::from_iter(list_targets_in_file_names(project));
    targets.retain(|target| project.install.is_target(target));
    targets.sort_by_cached_key(|target| project.install.get_target_kind(target));
    Ok(targets)
}

/// Whether the files named after `target` are probably overrides, and not unrelated TOML. This
/// heuristic is for a project in which no skills are installed.
pub fn is_probable_override(project: &Project, target: &Target) -> bool {
    let has_skill_table = |layer: OverrideLayer| {
        let file = project.get_file(&layer.format_file_name(target));
        ["[agent", "[workflow"].iter().any(|header| file.text().contains(header))
    };
    target.is_config()
        || target.starts_with("bmad-")
        || OverrideLayer::ALL.into_iter().any(has_skill_table)
}

/// Returns the stack of `target` as the installed release loads it, up to `top_layer`. A lenient
/// release skips an override that it cannot parse: the second tuple element has an error for each
/// skipped file.
pub fn load_effective_stack(
    project: &Project,
    target: &Target,
    top_layer: OverrideLayer,
) -> Result<(LayerStack, Vec<Error>)> {
    let mut stack = project.get_stack(target);
    let Err(error) = stack.ensure_loadable(top_layer) else { return Ok((stack, Vec::new())) };
    if !project.install.release().has_lenient_resolver() {
        return Err(error);
    }
    let mut skipped = Vec::new();
    for layer in OverrideLayer::ALL.into_iter().filter(|&layer| layer <= top_layer) {
        let file = stack.file(layer).clone();
        let Some(load_error) = project.install.layout.find_load_error(&file) else { continue };
        let is_parse_error =
            matches!(load_error.kind, LoadErrorKind::Syntax | LoadErrorKind::MergeConflict);
        if is_parse_error || file.has_bom() {
            log::debug!("skipping {:?}, which this release cannot parse", file.path);
            let cause = file.build_load_error(&load_error);
            skipped.push(ProjectError::SkippedOverride { cause }.into());
            stack = stack.with_file(Arc::new(file.with_document(Document::empty(layer))));
        }
    }
    stack.ensure_readable(top_layer)?;
    Ok((stack, skipped))
}
