//! Computes the effects of an upgrade on patches and forks.

use crate::{
    bmad::{ShippedFile, Target},
    compare::upgrade::{Effect, EffectKind},
    error::Result,
    patch::{Expected, ForkRecord, Inspector, compute_expected, find_renamed_file},
    project::Project,
};

/// Returns the effect of the install of `other` on each patch and fork of `current` that it affects.
pub(super) fn compare_patches(current: &Project, other: &Project) -> Result<Vec<Effect>> {
    let store = Inspector::try_new(current)?.store;
    let other_inspector = Inspector::new(other);
    let mut effects = Vec::new();
    let mut add_effect = |target: &Target, kind: EffectKind, message: String| {
        effects.push(Effect {
            target: target.clone(),
            kind,
            message: message.into(),
            diffs: Vec::new(),
        });
    };

    let install = &other.install;
    for (fork, record) in &store.forks {
        if install.get_skill(&record.source).is_none()
            && install.find_successor(&record.source).is_none()
        {
            add_effect(
                fork,
                EffectKind::PatchConflict,
                format!("Its source, {}, is removed.", record.source),
            );
        }
    }
    for (stored_as, patch) in &store.patches {
        let fork = store.forks.get(&stored_as.skill);
        let source = ShippedFile::new(
            fork.map_or(&stored_as.skill, |record| &record.source),
            &stored_as.path,
        );
        let file = find_renamed_file(other, &source, patch).unwrap_or(source);
        let shipped = match fork {
            Some(record) => {
                let record = ForkRecord::new(&file.skill, record.agent_name.clone());
                other_inspector.derive_shipped(stored_as, &record)
            }
            None => other_inspector.inspect_with_base(&file).shipped,
        };
        let (kind, outcome) = match compute_expected(&file, patch, &shipped) {
            Expected::Patched(content) if shipped.matches(content.as_deref()) => {
                (EffectKind::PatchMerged, "is dropped, because the new release has the same change")
            }
            _ if patch.base.is_same_version(&shipped) => continue,
            Expected::Conflict(_) => (EffectKind::PatchConflict, "conflicts with the new release"),
            Expected::Orphaned => {
                (EffectKind::PatchConflict, "is orphaned, because the file is removed")
            }
            _ => (EffectKind::PatchMerged, "merges with the changes to that file"),
        };
        add_effect(&stored_as.skill, kind, format!("The patch of {} {outcome}.", stored_as.path));
    }
    Ok(effects)
}
