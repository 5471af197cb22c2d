//! Kinds and groups of targets, and the resolution of names that match no installed target.

use super::{Project, ProjectError, install::Install, overrides::list_targets_in_file_names};
use crate::{
    bmad::{METADATA, Target},
    error::Result,
    text::{find_nearest_skill, find_typo_correction, list_short_names, matches_wildcard},
};

const SKILL_PREFIX: &str = "bmad-";
/// The minimum length of a name that has enough characters after `SKILL_PREFIX` to identify a
/// skill.
const MIN_PREFIXED_NAME_LEN: usize = 8;

/// The section of the target list that contains a target. The variants are in display order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TargetKind {
    Agents,
    Workflows,
    Project,
}

impl TargetKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Agents => "Agents",
            Self::Workflows => "Workflows",
            Self::Project => "Project",
        }
    }
}

/// A set of targets that has a name in a target list, such as `all-agents`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetGroup {
    All,
    Agents,
    Workflows,
    Code,
    Documents,
    Reviews,
}

impl TargetGroup {
    pub const ALL: [Self; 6] =
        [Self::All, Self::Agents, Self::Workflows, Self::Code, Self::Documents, Self::Reviews];
    /// The groups whose members `assets/bmad.toml` defines by what they do.
    pub const BY_PURPOSE: [Self; 3] = [Self::Code, Self::Documents, Self::Reviews];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|group| group.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Agents => "all-agents",
            Self::Workflows => "all-workflows",
            Self::Code => "all-code",
            Self::Documents => "all-documents",
            Self::Reviews => "all-reviews",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::All => "Every target",
            Self::Agents => "Every agent",
            Self::Workflows => "Every workflow",
            Self::Code => "Skills that write code",
            Self::Documents => "Skills that write a document",
            Self::Reviews => "Skills that review",
        }
    }

    /// Whether the group contains `target`, which is of `kind` and is not installed.
    pub fn contains_uninstalled(self, target: &Target, kind: TargetKind) -> bool {
        match self {
            Self::All => true,
            Self::Agents => kind == TargetKind::Agents,
            Self::Workflows => kind == TargetKind::Workflows,
            _ => METADATA.skill_groups[self.name()]
                .skill_patterns
                .iter()
                .any(|pattern| matches_wildcard(pattern, target)),
        }
    }

    /// Whether the group contains the installed `target`. A skill whose defaults do not parse may
    /// be in both `Agents` and `Workflows`.
    pub fn contains_target(self, install: &Install, target: &Target) -> bool {
        let Some(skill) = install.get_skill(target) else { return self == Self::All };
        match self {
            Self::All => true,
            Self::Agents => skill.may_have_table("agent"),
            Self::Workflows => skill.may_have_table("workflow"),
            _ => {
                let patterns = &METADATA.skill_groups[self.name()].field_patterns;
                let mut names = skill.list_field_names();
                let has_field = names
                    .any(|name| patterns.iter().any(|pattern| matches_wildcard(pattern, name)));
                (has_field || self.contains_uninstalled(target, TargetKind::Workflows))
                    && !skill.is_deprecated()
            }
        }
    }

    /// Lists the members of the group in `install`.
    pub fn list_targets(self, install: &Install) -> Vec<Target> {
        let targets = install.list_targets().into_iter();
        targets.filter(|target| self.contains_target(install, target)).cloned().collect()
    }
}

/// One of the targets of an edit.
#[derive(Clone, Debug)]
pub struct SelectedTarget {
    pub target: Target,
    /// Whether the user named this target, and not only a group that contains it.
    pub is_explicit: bool,
}

/// Returns the error for a `name` that is not an alias of any installed target.
pub(super) fn build_unknown_target_error(install: &Install, name: &str) -> ProjectError {
    let full_names = [name.to_owned(), format!("{SKILL_PREFIX}{name}")];
    if let Some(skill) = full_names.iter().find_map(|full_name| install.get_skill(full_name)) {
        return ProjectError::NotCustomizable { skill: skill.target.clone() };
    }
    ProjectError::UnknownTarget {
        name: name.to_owned(),
        successor: full_names
            .iter()
            .find_map(|full_name| install.find_successor(full_name))
            .cloned(),
        suggestion: install.suggest_target(name).cloned(),
    }
}

/// Returns the element of `candidates` that `name` is probably a misspelling of.
pub(super) fn find_similar_name<'a>(name: &str, candidates: &[&'a str]) -> Option<&'a str> {
    if let Some(nearest) = find_nearest_skill(name, candidates.iter().copied()) {
        return Some(nearest);
    }
    // The typo may be in the prefix itself, as in `bmda-prd`.
    let suffix = name.get(SKILL_PREFIX.len()..);
    let with_same_suffix = candidates.iter().copied().filter(|candidate| {
        candidate.get(SKILL_PREFIX.len()..) == suffix && candidate.len() >= MIN_PREFIXED_NAME_LEN
    });
    find_typo_correction(name, with_same_suffix)
}

/// Resolves `name` to an orphan: a skill that has an override file but is not installed. Returns
/// `None` if `name` also resolves to an installed target.
pub fn resolve_orphan(project: &Project, name: &str) -> Option<Target> {
    let orphan = list_targets_in_file_names(project).into_iter().find(|target| {
        target.name() == name
            || list_short_names(target).any(|get_short_name| get_short_name == name)
    })?;
    if project.install.resolve_target(name).is_ok() {
        return None;
    }
    Some(orphan)
}

/// Like [`Install::select_targets`], but `list` may also name orphans, which come first in the
/// result. This is for operations that only read or remove overrides.
pub fn select_targets_with_orphans(project: &Project, list: &str) -> Result<Vec<SelectedTarget>> {
    let mut selected = Vec::new();
    let mut other_names = Vec::new();
    for name in list.split(',').map(str::trim) {
        match resolve_orphan(project, name) {
            Some(target) => selected.push(SelectedTarget { target, is_explicit: true }),
            None => other_names.push(name),
        }
    }
    if !other_names.is_empty() {
        selected.extend(project.install.select_targets(&other_names.join(","))?);
    }
    Ok(selected)
}
