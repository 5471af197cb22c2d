//! Merges a pack's attachments into the project. Each file is merged as a whole, by its hash.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::PathBuf,
};

use super::{
    PackError,
    contents::is_pack_file,
    expand::is_updatable,
    operation::StackUpdate,
    stack::{StackedPack, collect_value_ids},
    values::retain_ids,
};
use crate::{
    analysis::find_referenced_files,
    bmad::{OverrideId, OverrideLayer, SourceFile},
    document::{FileContent, KeyPath, Node},
    error::Result,
    merge::{ConflictPolicy, Resolution, Versions, format_value_id, resolve_three_way},
    privacy::{is_user_file, remove_ignore_rule},
    project::{IdsByFile, PackRecord, Project, StoredContent, add_attachment, hash_file_content},
};

/// For the real path of each referenced file, the name of an override that refers to it.
type Referrers = HashMap<PathBuf, String>;

/// Adds, replaces and deletes the attachments of the updated and removed packs in `project`.
pub(super) fn merge_files(update: &mut StackUpdate, project: &mut Project) -> Result<()> {
    let mut names = BTreeSet::new();
    for operation in update.operations {
        for pack in [&update.old_stack, &update.new_stack]
            .into_iter()
            .filter_map(|stack| stack.find_pack(&operation.name))
        {
            let conflicting_names = pack
                .record
                .conflicts
                .keys()
                .filter(|name| OverrideId::from_file_name(name).is_none());
            names.extend(pack.record.files.keys().chain(conflicting_names).cloned());
        }
    }
    names.retain(|name| is_pack_file(project, name, update.layer));
    // References are resolved before any file changes, so that the order of files does not matter.
    let deletes_files = names.iter().any(|name| update.new_stack.get_file_hash(name).is_none());
    let referrers = if deletes_files { find_referrers(update, project) } else { Referrers::new() };
    for name in names {
        let content = store_overridden_versions(update, project, &name);
        merge_file(update, project, &name, content, &referrers)?;
    }
    Ok(())
}

/// Stores each version of the file `name` that a later pack overrides in its own pack's record.
/// Returns the content of the last version, if it is known.
fn store_overridden_versions(
    update: &mut StackUpdate,
    project: &Project,
    name: &str,
) -> Option<Vec<u8>> {
    let file = project.get_file(name);
    let mut known_versions: Vec<Vec<u8>> = update
        .operations
        .iter()
        .filter_map(|operation| operation.contents.as_ref()?.files.get(name))
        .cloned()
        .collect();
    known_versions.extend(
        update
            .old_stack
            .packs
            .iter()
            .filter_map(|pack| Some(pack.record.overridden_files.get(name)?.as_bytes().to_vec())),
    );
    known_versions.extend(file.content.bytes().map(<[u8]>::to_vec));
    let find_content =
        |hash: &String| known_versions.iter().find(|bytes| hash_file_content(bytes) == *hash);
    let last_hash = update.new_stack.get_file_hash(name).cloned();
    for StackedPack { record, .. } in &mut update.new_stack.packs {
        record.overridden_files.remove(name);
        if let Some(hash) = record.files.get(name)
            && Some(hash) != last_hash.as_ref()
            && let Some(bytes) = find_content(hash)
        {
            record.overridden_files.insert(name.to_owned(), StoredContent::from_bytes(bytes));
        }
    }
    find_content(&last_hash?).cloned()
}

/// Returns the files that the overrides of `project` refer to. The pack's own values are ignored,
/// so that a glob in the pack does not prevent the deletion of a pack file.
fn find_referrers(update: &StackUpdate, project: &Project) -> Referrers {
    let mut referrers = Referrers::new();
    for name in project.list_file_names() {
        let Some(OverrideId { target, layer }) = OverrideId::from_file_name(name) else { continue };
        let mut pack_value_ids = HashSet::new();
        if layer == update.layer && is_updatable(project, &target) {
            for pack in update
                .operations
                .iter()
                .filter_map(|operation| update.new_stack.find_pack(&operation.name))
            {
                let ids = pack
                    .values
                    .get(&target)
                    .map(|values| collect_value_ids(&values.document))
                    .unwrap_or_default();
                let local_ids = pack.record.preexisting.get(name);
                pack_value_ids.extend(
                    ids.into_iter()
                        .filter(|id| local_ids.is_none_or(|local_ids| !local_ids.contains(id))),
                );
            }
        }
        let is_local =
            |key: &KeyPath, value: &Node| !pack_value_ids.contains(&format_value_id(key, value));
        for path in find_referenced_files(project, &target, layer.into(), is_local) {
            referrers.entry(path).or_insert_with(|| name.to_owned());
        }
    }
    referrers
}

/// Merges the attachment `name`, whose version in the new stack has `new_content`. A file that is in
/// `referrers` is not deleted.
fn merge_file(
    update: &mut StackUpdate,
    project: &mut Project,
    name: &str,
    new_content: Option<Vec<u8>>,
    referrers: &Referrers,
) -> Result<()> {
    let path = resolve_destination(project, name)?;
    let file = project.get_file(name);
    if let FileContent::Unreadable(load_error) = &file.content {
        return Err(file.build_load_error(load_error));
    }
    let hash = file.content.bytes().map(hash_file_content);
    let new_hash = update.new_stack.get_file_hash(name).cloned();
    match (resolve_file_ownership(update, project, name, hash.as_ref()), new_content) {
        (Resolution::Ours, _) => {}
        (Resolution::Conflict, _) => {
            let pack_index = update.find_updated_pack(|pack| pack.record.files.contains_key(name));
            let description = format!(
                "this file differs between this project and {}",
                update.format_pack_label(pack_index)
            );
            update.report_conflict(pack_index, &file, 0, &description);
            // A team record must not contain the hash of a user file.
            let is_private = update.layer == OverrideLayer::Team && is_user_file(project, name);
            if let Some(index) = pack_index.filter(|_| !is_private) {
                update.new_stack.packs[index]
                    .record
                    .conflicts
                    .entry(name.to_owned())
                    .or_default()
                    .extend(hash);
            }
        }
        (Resolution::Theirs, Some(bytes)) => add_attachment(project, name, update.layer, bytes),
        (Resolution::Theirs, None) if new_hash.is_some() => {
            update.add_note(format!("kept {name}: the earlier pack's version is not stored, and only a forced update restores it"));
        }
        (Resolution::Theirs, None) => match referrers.get(&project.fs().resolve_symlinks(&path)) {
            Some(referrer) => update.add_note(format!("kept {name}: {referrer} refers to it")),
            None => {
                project.set_file(name, SourceFile::new(path, update.layer, FileContent::Missing));
                if update.layer == OverrideLayer::User {
                    remove_ignore_rule(project, name);
                }
            }
        },
    }
    let hash = project.get_file(name).content.bytes().map(hash_file_content);
    for StackedPack { record, .. } in &mut update.new_stack.packs {
        retain_ids(&mut record.conflicts, name, |id| hash.as_ref() == Some(id) && hash != new_hash);
        retain_ids(&mut record.accepted, name, |id| {
            new_hash.as_ref() == Some(id) && hash != new_hash
        });
    }
    Ok(())
}

/// Decides whether the project's version of the attachment `name`, whose hash is `ours`, or the
/// stack's version is used. If the project owns the file, the new records mark it as preexisting.
fn resolve_file_ownership(
    update: &mut StackUpdate,
    project: &Project,
    name: &str,
    ours: Option<&String>,
) -> Resolution {
    let (base, theirs) =
        (update.old_stack.get_file_hash(name), update.new_stack.get_file_hash(name));
    let is_listed = |get_ids: fn(&PackRecord) -> &IdsByFile, hash: Option<&String>| {
        let mut hashes = update
            .old_stack
            .packs
            .iter()
            .filter_map(|pack| get_ids(&pack.record).get(name))
            .flatten();
        hashes.any(|other| Some(other) == hash)
    };
    let was_preexisting =
        update.old_stack.packs.iter().any(|pack| pack.record.preexisting.contains_key(name));
    let is_conflicting = is_listed(|record| &record.conflicts, ours);
    let is_preexisting = ours.is_some() && (was_preexisting || (ours == theirs && base != theirs));
    let is_in_other_layer = ours.is_some()
        && (was_preexisting || (base.is_none() && !is_conflicting))
        && is_user_file(project, name) != (update.layer == OverrideLayer::User);
    let is_accepted = is_listed(|record| &record.accepted, theirs);
    let is_forced = !is_in_other_layer
        && update.operations.iter().any(|operation| {
            operation.conflict_policy == ConflictPolicy::Replace
                && operation.filter.selects_file(name)
                && !(is_accepted && operation.filter.selects_all())
        });
    let resolution = if is_forced {
        let base = if is_preexisting {
            None
        } else if is_conflicting {
            ours
        } else {
            base
        };
        resolve_three_way(Versions { ours, base, theirs }, ConflictPolicy::Replace)
    } else {
        // Without a base, the merge neither deletes nor silently replaces the project's own file.
        resolve_three_way(
            Versions { ours, base: if is_preexisting { None } else { base }, theirs },
            ConflictPolicy::Keep,
        )
    };
    let stays_preexisting =
        resolution != Resolution::Theirs && (is_preexisting || is_in_other_layer);
    for StackedPack { record, .. } in &mut update.new_stack.packs {
        record.preexisting.remove(name);
        if stays_preexisting && record.files.contains_key(name) {
            record.preexisting.insert(name.to_owned(), BTreeSet::new());
        }
    }
    resolution
}

/// Returns the path of the file `name` in `_bmad/custom/`. Fails if a symlink would redirect a
/// write to another part of the project.
pub(super) fn resolve_destination(project: &Project, name: &str) -> Result<PathBuf> {
    let path = project.override_path().join(name);
    let real_directory = project.fs().resolve_symlinks(project.override_path());
    if !project.fs().resolve_symlinks(&path).starts_with(real_directory) {
        let path = project.display_path(&path);
        return Err(PackError::DestinationOutsideOverrideDirectory { path }.into());
    }
    Ok(path)
}
