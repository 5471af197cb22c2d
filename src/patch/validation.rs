//! Detects the patches on which BMad would fail.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::{
    analysis::find_halt_reason,
    bmad::{DEFAULTS_FILE, Layer, ShippedFile, Target},
    fs::is_outside_custom,
    patch::{
        copies::write_copy, file_state::FileState, inspector::Inspector, store::parse_patch_name,
    },
    project::Project,
};

/// Returns each skill that halts in `after` because of patches or copies that have changed since
/// `before`, with the reason.
pub(super) fn find_halting_skills(after: &Project, before: &Project) -> BTreeMap<Target, String> {
    let changed_skills: BTreeSet<Target> = after
        .list_files_changed_since(before)
        .filter_map(|(name, _)| identify_changed_file(name))
        .map(|file| file.skill)
        .collect();

    let mut reasons = BTreeMap::new();
    for skill in changed_skills {
        let Some(reason) = find_failure(after, &skill) else { continue };
        if find_failure(&revert_patches(after, |other| *other == skill), &skill).as_ref()
            != Some(&reason)
        {
            reasons.insert(skill, reason);
        }
    }
    reasons
}

/// Returns the shipped file of which the file `name` is the patch or an installed copy.
pub fn identify_changed_file(name: &str) -> Option<ShippedFile> {
    if is_outside_custom(name) {
        ShippedFile::from_project_path(name)
    } else {
        parse_patch_name(name)
    }
}

/// Returns why BMad cannot load the defaults of `skill`, or cannot render it.
fn find_failure(project: &Project, skill: &Target) -> Option<String> {
    let defaults = project.install.get_skill(skill)?.defaults();
    if let Some(error) = defaults.and_then(|file| project.install.layout.find_load_error(file)) {
        return Some(format!("its {DEFAULTS_FILE} is invalid: {}", error.message));
    }
    // A user file must not decide whether the team's patch is accepted.
    find_halt_reason(project, &project.get_stack(skill), Layer::Team)
}

/// Returns `project` with the shipped text in the copies of each patched file whose skill passes
/// `is_included`.
pub fn revert_patches(project: &Project, is_included: impl Fn(&Target) -> bool) -> Project {
    let mut reverted = project.clone();
    for state in Inspector::new(project).inspect_patches(is_included) {
        restore_copies(&mut reverted, &state);
    }
    reverted.refresh_install(project);
    reverted
}

/// Restores the shipped text in the copies that have a patch of `before` which `project` has replaced
/// or deleted. Those copies would otherwise count as unsaved edits.
pub fn revert_outdated_patches(project: &mut Project, before: &Project) {
    let changed_files: HashSet<ShippedFile> = project
        .list_files_changed_since(before)
        .filter_map(|(name, _)| parse_patch_name(name))
        .collect();
    if changed_files.is_empty() {
        return;
    }
    for state in Inspector::new(before).inspect_patches(|_| true) {
        if changed_files.contains(&state.stored_as) {
            restore_copies(project, &state);
        }
    }
}

fn restore_copies(project: &mut Project, state: &FileState) {
    let Some(shipped) = state.shipped.to_content() else { return };
    for copy in state.copies.iter().filter(|copy| copy.is_replaceable()) {
        write_copy(project, copy, shipped.as_deref());
    }
}
