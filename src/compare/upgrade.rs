//! Predicts how an upgrade to another install of BMad affects a project's overrides.

use indexmap::IndexSet;
use serde::Serialize;

use super::target_upgrade::compare_target;
use crate::{
    bmad::{OverrideLayer, Target, ValueDiff},
    compare::patch_upgrade::compare_patches,
    error::{Hint, Result},
    patch::{PatchStore, revert_patches},
    project::Project,
};

/// The kind of an upgrade's effect. The variants up to `CustomizedDefaultChanges` affect overrides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum EffectKind {
    /// An override makes the skill halt.
    Halts,
    /// The target of an override is no longer installed.
    Orphaned,
    /// A patch or a fork no longer applies.
    PatchConflict,
    /// The target of an override becomes deprecated.
    Bypassed,
    /// The target of an orphaned override becomes installed.
    StartsApplying,
    #[serde(rename = "field-vanishes")]
    FieldRemoved,
    /// An override gets a new warning or error that does not halt the skill.
    NewProblem,
    /// An override's item gets the same key as a new default item.
    StartsReplacing,
    /// The default item that an override's item replaces is removed.
    StopsReplacing,
    /// A patch is merged with the changes to its file, or is dropped because they include it.
    PatchMerged,
    /// A default changes, but the project overrides it.
    #[serde(rename = "default-beneath")]
    HiddenDefaultChanges,
    /// A default of a target with overrides changes, and the project does not override it.
    #[serde(rename = "default-beside")]
    CustomizedDefaultChanges,
    SkillRemoved,
    SkillAdded,
    /// A default of a target without overrides changes.
    DefaultChanges,
}

#[derive(Debug)]
pub struct Effect {
    pub target: Target,
    pub kind: EffectKind,
    pub message: Hint,
    /// The diffs between the old and the new default values.
    pub diffs: Vec<ValueDiff>,
}

impl Effect {
    pub fn affects_override(&self) -> bool {
        self.kind <= EffectKind::CustomizedDefaultChanges
    }

    /// Returns the position of this effect's group in the output. The most severe group has rank 0.
    fn get_sort_rank(&self) -> u8 {
        match self.kind {
            EffectKind::Halts => 0,
            EffectKind::Orphaned | EffectKind::PatchConflict => 1,
            _ if self.affects_override() => 2,
            EffectKind::DefaultChanges => 4,
            _ => 3,
        }
    }
}

#[derive(Debug)]
pub struct UpgradeDiff {
    /// The installed version of BMad.
    pub old_version: Option<String>,
    /// The version of the other install.
    pub new_version: Option<String>,
    /// All effects, sorted so that the effects on overrides come first.
    pub effects: Vec<Effect>,
}

/// Returns the effects of replacing the install of `current` with that of `other`. Overrides in
/// layers above `max_layer` are ignored. If there is a `target_filter`, other targets are omitted.
pub fn compare_installs(
    current: &Project,
    other: &Project,
    target_filter: Option<&[Target]>,
    max_layer: OverrideLayer,
) -> Result<UpgradeDiff> {
    other.install.ensure_skills_installed()?;
    // A patch of the defaults is compared separately, so it must not look like an upstream change.
    let unpatched = revert_patches(current, |_| true);
    let upgraded = current.with_install_of(&revert_patches(other, |_| true));
    let forks = PatchStore::load(current).forks;
    let targets: IndexSet<&Target> =
        current.install.list_targets().into_iter().chain(upgraded.install.list_targets()).collect();
    let mut effects = Vec::new();
    for target in targets {
        if !forks.contains_key(target)
            && target_filter.is_none_or(|selected| selected.contains(target))
        {
            effects.extend(compare_target(&unpatched, &upgraded, target, max_layer));
        }
    }
    let mut patch_effects = compare_patches(current, other)?;
    patch_effects
        .retain(|effect| target_filter.is_none_or(|selected| selected.contains(&effect.target)));
    effects.extend(patch_effects);
    effects.sort_by_key(Effect::get_sort_rank);
    Ok(UpgradeDiff {
        old_version: current.install.release().version.clone(),
        new_version: other.install.release().version.clone(),
        effects,
    })
}
