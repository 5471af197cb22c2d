//! Reverts any recorded save as a new change, and keeps the changes of later saves.

use foldhash::HashSet;
use indexmap::IndexSet;

use super::{
    error::HistoryError,
    saves::{Save, SavedFile, open_history, read_saves},
    value_set::list_unique_values,
};
use crate::{
    analysis::find_referrer,
    bmad::{KeyPathExt, OverrideId, SourceFile, Target},
    document::{KeyPath, Node},
    error::Result,
    fs::{GITIGNORE, is_outside_custom, is_shipped_copy},
    merge::{MergeResult, MergeScope, ThreeWayMerge},
    project::{OperationResult, Project},
    state::format_error_with_hint,
};

/// Reverts the save `number` as an unsaved change to `project`, and adds notes and save
/// requirements to `result`. Fails if a later change modified one of the same values.
pub fn revert_save(project: &mut Project, number: u64, result: &mut OperationResult) -> Result<()> {
    let saves = read_saves_since(project, number, result)?;
    let save = saves
        .iter()
        .find(|save| save.number == number)
        .ok_or(HistoryError::UnknownSave { number })?;
    let later_saves = list_effective_later_saves(number, &saves, &result.reverted_saves);
    result.reverted_saves.push(number);
    for file in &save.files {
        // A user file from a later save may need the ignore rules.
        if file.name == GITIGNORE {
            continue;
        }
        if is_shipped_copy(&file.name) {
            revert_shipped_copy(project, number, file)?;
            continue;
        }
        if is_outside_custom(&file.name) {
            // The installer or a later save may have regenerated the file, in which case it is not
            // reverted.
            if is_unchanged_since_save(project, file) {
                project.set_content(&file.name, file.before.content.clone());
            }
            continue;
        }
        revert_file(project, number, file, &later_saves)?;
        result.permission_limits.extend(file.mode.map(|mode| (file.name.clone(), mode)));
        result.needs_backup |= !project.get_file(&file.name).exists();
    }
    keep_referenced_attachments(project, save, result);
    Ok(())
}

/// Reads the save `number` and all later ones, newest first. An unreadable later save is skipped
/// with a note in `result`: the three-way merge still reports a conflict for any value that the
/// skipped save left changed.
fn read_saves_since(
    project: &Project,
    number: u64,
    result: &mut OperationResult,
) -> Result<Vec<Save>> {
    let mut numbers = open_history(project).list_save_numbers()?;
    numbers.retain(|&candidate| candidate >= number);
    let mut saves = Vec::new();
    for (&candidate, save) in numbers.iter().zip(read_saves(project, &numbers)) {
        match save {
            Ok(save) => saves.push(save),
            Err(error) if candidate == number => return Err(error),
            Err(error) => result.notes.push(format_error_with_hint(&error).into()),
        }
    }
    Ok(saves)
}

fn is_unchanged_since_save(project: &Project, file: &SavedFile) -> bool {
    file.after.as_ref().is_some_and(|after| after.content == project.get_file(&file.name).content)
}

/// Reverts the change that the save `number` made to `file`, an installed copy. Fails if the copy
/// has changed since, because it would keep the text of a reverted patch.
fn revert_shipped_copy(project: &mut Project, number: u64, file: &SavedFile) -> Result<()> {
    let current = project.get_file(&file.name);
    if is_unchanged_since_save(project, file) {
        project.set_content(&file.name, file.before.content.clone());
    } else if current.content != file.before.content {
        let path = project.display_path(&current.path);
        return Err(HistoryError::RevertModifiedFile { number, path }.into());
    }
    Ok(())
}

/// Reverts the change that the save `number` made to `file`. An override that has changed since is
/// merged by value.
fn revert_file(
    project: &mut Project,
    number: u64,
    file: &SavedFile,
    later_saves: &[&Save],
) -> Result<()> {
    let current = project.get_file(&file.name);
    let override_id = OverrideId::from_file_name(&file.name);
    if let Some(id) = &override_id {
        reject_modified_keys(number, &id.target, &list_keys_changed_again(file, later_saves))?;
    }
    if is_unchanged_since_save(project, file) {
        let previous =
            SourceFile::new(current.path.clone(), file.before.layer, file.before.content.clone());
        project.set_file(&file.name, previous);
        return Ok(());
    }
    let (Some(after), Some(id)) = (&file.after, override_id) else {
        let path = project.display_path(&current.path);
        return Err(HistoryError::RevertModifiedFile { number, path }.into());
    };
    let (ours, base, theirs) = (current.document()?, after.document()?, file.before.document()?);
    let MergeResult { document, conflicts } =
        ThreeWayMerge { ours, base, theirs, scope: MergeScope::WholeFile }.run()?;
    let mut modified_keys: Vec<KeyPath> =
        conflicts.into_iter().map(|conflict| conflict.key).collect();
    // A value that the save added, and that a manual edit removed, may have been moved elsewhere.
    modified_keys
        .extend(list_unique_values(base, &[ours, theirs]).into_iter().map(|value| value.key));
    reject_modified_keys(number, &id.target, &modified_keys)?;
    project.set_document(&id.target, id.layer, document);
    Ok(())
}

/// Fails unless `keys`, which changed in `target` after the save `number`, is empty.
fn reject_modified_keys(number: u64, target: &Target, keys: &[KeyPath]) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let unique_keys: IndexSet<String> =
        keys.iter().map(|key| key.to_short_string().to_string()).collect();
    let keys = unique_keys.into_iter().collect();
    Err(HistoryError::RevertModifiedValues { number, target: target.clone(), keys }.into())
}

/// Returns the `saves` after `number` that are still in effect, which excludes reverted saves and
/// the saves that reverted them. `saves` is sorted newest first, and `reverted_in_draft` contains
/// the numbers of the saves that unsaved operations revert.
fn list_effective_later_saves<'a>(
    number: u64,
    saves: &'a [Save],
    reverted_in_draft: &[u64],
) -> Vec<&'a Save> {
    let mut reverted_numbers = reverted_in_draft.to_vec();
    let mut effective_saves = Vec::new();
    for save in saves.iter().take_while(|save| save.number > number) {
        if reverted_numbers.contains(&save.number) {
            continue;
        }
        if save.reverted_saves.iter().all(|&reverted_number| reverted_number < number) {
            effective_saves.push(save);
        }
        reverted_numbers.extend(&save.reverted_saves);
    }
    effective_saves
}

/// Identifies a value across saves: a scalar or an item by its key, and an array entry by its key
/// and its content.
#[derive(PartialEq, Eq, Hash)]
struct ValueIdentity {
    key: KeyPath,
    entry: Option<Node>,
}

/// Returns the keys of the values that changed in `file` and again in one of `later_saves`, even if
/// the later change restored the value.
fn list_keys_changed_again(file: &SavedFile, later_saves: &[&Save]) -> Vec<KeyPath> {
    let later_changes: HashSet<ValueIdentity> = later_saves
        .iter()
        .flat_map(|save| &save.files)
        .filter(|later_file| later_file.name == file.name)
        .flat_map(list_changed_values)
        .collect();
    let changes = list_changed_values(file).into_iter();
    changes.filter(|value| later_changes.contains(value)).map(|value| value.key).collect()
}

/// Returns the values that the save added to `file` or removed from it.
fn list_changed_values(file: &SavedFile) -> Vec<ValueIdentity> {
    let (Ok(before), Some(Ok(after))) =
        (file.before.parsed(), file.after.as_deref().map(SourceFile::parsed))
    else {
        return Vec::new();
    };
    let (added, removed) =
        (list_unique_values(after, &[before]), list_unique_values(before, &[after]));
    added
        .into_iter()
        .chain(removed)
        .map(|value| ValueIdentity {
            key: value.key,
            entry: if value.is_entry { Some(value.value) } else { None },
        })
        .collect()
}

/// Keeps each attachment that reverting `save` would delete, if an override still refers to it.
fn keep_referenced_attachments(project: &mut Project, save: &Save, result: &mut OperationResult) {
    for file in &save.files {
        let is_attachment =
            OverrideId::from_file_name(&file.name).is_none() && !is_outside_custom(&file.name);
        if is_attachment
            && !project.get_file(&file.name).exists()
            && let Some(after) = &file.after
            && let Some(referrer) = find_referrer(project, &file.name)
        {
            result
                .notes
                .push(format!("kept {}, because {referrer} refers to it", file.name).into());
            project.set_content(&file.name, after.content.clone());
        }
    }
}

/// Fails unless the latest save has the `number` and `time` that were displayed to the user.
pub fn ensure_latest_save(project: &Project, number: u64, time: u64) -> Result<()> {
    let history = open_history(project);
    let is_latest = history.list_save_numbers()?.first() == Some(&number);
    // An unreadable record has the time 0.
    if is_latest && history.read_save(number).map_or(0, |record| record.time) == time {
        return Ok(());
    }
    Err(HistoryError::HistoryChanged.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn save_and_its_revert_cancel_out() {
        // Each case has the numbers that saves 4, 3 and 2 revert, and the saves in effect after 1.
        for (reverted_numbers, expected) in [
            ([None, None, None], vec![4, 3, 2]),
            ([None, Some(2), None], vec![4]),
            ([Some(3), Some(2), None], vec![2]),
        ] {
            let create_save = |(number, reverted): (u64, Option<u64>)| Save {
                number,
                time: 0,
                files: Vec::new(),
                reverted_saves: Vec::from_iter(reverted),
            };
            let saves: Vec<Save> =
                [4, 3, 2].into_iter().zip(reverted_numbers).map(create_save).collect();
            let effective_saves = list_effective_later_saves(1, &saves, &[]);
            assert_eq!(Vec::from_iter(effective_saves.iter().map(|save| save.number)), expected);
        }
    }
}
