//! Writes a draft to disk under a lock, and verifies the result by reading it back.

use std::collections::HashMap;

use super::{Draft, DraftError, ExternalChange, combine_check_errors};
use crate::{
    bmad::{OverrideId, OverrideLayer},
    error::{ForceableCheck, Result},
    fs::{FileWrite, SaveLock},
    history::{
        build_file_writes, build_record, commit_save, get_options_with_root, lock_for_save,
        open_history, recover_interrupted_save,
    },
    privacy::list_sharing_errors,
    project::Project,
};

const OWNER_EXECUTE_BIT: u32 = 0o100;
const SCRIPT_MODE: u32 = 0o755;

#[derive(Debug)]
pub enum SaveOutcome {
    Written(Box<SaveResult>),
    /// Files changed on disk. The draft was replayed on them, and nothing was written.
    NeedsReview(ExternalChange),
}

#[derive(Debug)]
pub struct SaveResult {
    /// The draft that was saved. The project was reloaded, and has the same merged values.
    pub draft: Draft,
    /// The error message, if the history, a backup or an exclude rule could not be written.
    pub backup_error: Option<String>,
}

/// A save whose destinations are locked.
pub(super) struct LockedSave {
    pub lock: SaveLock,
    /// The pending writes, or the error that rejects the save.
    pub writes: Result<Vec<FileWrite>>,
    /// Set if files changed on disk since the draft was last refreshed.
    pub external_change: Option<ExternalChange>,
}

/// Recovers an interrupted save, locks every destination of `draft`, and refreshes it under that
/// lock. A refresh can add destinations, so this repeats until the lock covers all of them.
pub(super) fn lock_destinations(
    draft: &mut Draft,
    forced_checks: &[ForceableCheck],
) -> Result<LockedSave> {
    let mut lock = lock_for_save(&draft.saved)?;
    let mut external_change: Option<ExternalChange> = None;
    loop {
        if open_history(&draft.saved).has_journal() {
            log::debug!("recovering an interrupted save before the current save");
            drop(lock);
            recover_save(&draft.saved)?;
            lock = lock_for_save(&draft.saved)?;
            continue;
        }
        if let Some(latest) = draft.refresh()?
            && !latest.files.is_empty()
        {
            let combined = external_change.get_or_insert_default();
            combined.files.extend(latest.files);
            combined.conflicting_keys.extend(latest.conflicting_keys);
        }
        match prepare_writes(draft, forced_checks) {
            Ok(writes) if !lock.covers_writes(&writes) => lock = lock.extend_to_writes(&writes)?,
            writes => return Ok(LockedSave { lock, writes, external_change }),
        }
    }
}

/// Recovers the interrupted save of `project`. Fails if the user must review the recovered files.
fn recover_save(project: &Project) -> Result<()> {
    match recover_interrupted_save(&get_options_with_root(project))? {
        Some(recovery) if recovery.needs_review => {
            Err(DraftError::RecoveryNeedsReview { message: recovery.message }.into())
        }
        _ => Ok(()),
    }
}

/// Implements [`Draft::prepare_writes`].
pub(super) fn prepare_writes(
    draft: &Draft,
    forced_checks: &[ForceableCheck],
) -> Result<Vec<FileWrite>> {
    let mut writes = build_file_writes(&draft.project, draft.find_undone_save())?;
    apply_source_permissions(draft, &mut writes);
    let checks_sharing = !forced_checks.contains(&ForceableCheck::SharesUserFile)
        && draft.iter_requirements().any(|requirements| requirements.checks_user_file_sharing);
    if checks_sharing
        && let [first_error, other_errors @ ..] = &list_sharing_errors(&draft.project)[..]
    {
        return Err(combine_check_errors(first_error.clone(), other_errors));
    }
    Ok(writes)
}

/// Limits the permissions of each of `writes` to the permissions of its source files in `draft`. A
/// new script whose source is executable becomes executable.
fn apply_source_permissions(draft: &Draft, writes: &mut [FileWrite]) {
    let mut limits: HashMap<&str, u32> = HashMap::new();
    for (name, mode) in draft.results().flat_map(|result| &result.permission_limits) {
        *limits.entry(name).or_insert(*mode) &= mode;
    }
    for write in writes {
        let Some(&limit) = limits.get(write.name.as_str()) else { continue };
        let is_new = write.before.is_none();
        // An existing team file keeps its permissions, because other users need to read it.
        if is_new || draft.project.get_file(&write.name).layer == OverrideLayer::User {
            write.mode_limit = Some(limit);
        }
        // Some file systems mark every file as executable, so a shebang is required too.
        let is_script = write.after.as_ref().is_some_and(|bytes| bytes.starts_with(b"#!"));
        if is_new && is_script && limit & OWNER_EXECUTE_BIT != 0 {
            write.mode.get_or_insert(SCRIPT_MODE);
        }
    }
}

/// Performs `writes` under `lock`, records the save in the history, and replaces `draft` with an
/// empty draft of the reloaded project.
pub(super) fn write_draft(
    draft: &mut Draft,
    writes: &[FileWrite],
    forced_checks: &[ForceableCheck],
    lock: &SaveLock,
) -> Result<SaveResult> {
    let undone_save = draft.find_undone_save();
    let mut record = build_record(&draft.project, writes, undone_save);
    // A draft whose only step is an undo moves back in the history. With other steps, the undo is
    // recorded as a new save.
    if draft.step_count() == 1 {
        record.undone_save_number = undone_save.map(|undone| undone.number);
    }
    record.reverted_saves = draft.list_reverted_saves();

    let requires_backup = draft.results().any(|result| result.needs_backup)
        && !forced_checks.contains(&ForceableCheck::NoBackup);
    let handle_journal_error = |reason: &str| -> Result<()> {
        if requires_backup {
            return Err(DraftError::BackupUnavailable { reason: reason.to_owned() }.into());
        }
        Ok(())
    };
    let mut warnings = Vec::new();
    if !writes.is_empty() || record.undone_save_number.is_some() {
        warnings = commit_save(&draft.saved, &record, writes, lock, handle_journal_error)?;
    }
    let backup_error = if warnings.is_empty() { None } else { Some(warnings.join("; ")) };

    let reloaded = draft.saved.reload()?;
    verify_save(draft, &reloaded)?;
    Ok(SaveResult { draft: std::mem::replace(draft, Draft::new(reloaded)), backup_error })
}

/// Fails unless `reloaded` has the file contents and the merged values that `draft` previewed.
fn verify_save(draft: &Draft, reloaded: &Project) -> Result<()> {
    for (name, expected) in draft.project.list_changed_files() {
        if reloaded.get_file(name).content != expected.content {
            return Err(DraftError::SavedContentDiffers { name: name.to_owned() }.into());
        }
    }
    for OverrideId { target, .. } in draft.list_changed_overrides() {
        if reloaded.get_stack(&target).merged() != draft.project.get_stack(&target).merged() {
            return Err(DraftError::SavedValuesDiffer { target }.into());
        }
    }
    Ok(())
}
