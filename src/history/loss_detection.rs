//! Detects that a file's last saved content was deleted or overwritten, as opposed to edited.

use std::{collections::BTreeMap, path::PathBuf};

use super::{generation_merge::merge_generation, value_set::is_unrelated_document};
use crate::{
    bmad::{Layer, OverrideId, SourceFile},
    document::FileContent,
    fs::display_path,
    git::{CommittedVersions, VersionQuery},
    project::Project,
    state::{Backup, Generation, StoredBytes},
    text::normalize_line_endings,
};

/// The reason why a file no longer has its last saved content.
#[derive(Debug)]
enum LossCause {
    Deleted,
    /// A user override has no values. The installer recreates `config.user.toml` with only
    /// comments.
    Emptied,
    /// An override has only unrelated values, as when it is deleted and another tool creates it
    /// again.
    Recreated,
    /// A team file has a version that a save replaced, as after `git checkout .`.
    ResetToReplacedVersion,
    /// A team file has another version from git, as after `git checkout --force BRANCH`.
    ResetToOtherVersion,
}

/// Returns one element for each of `backups`: its last saved content as a `Generation`, if that
/// content was deleted or overwritten on disk and cannot be recovered from git.
///
/// Queries each repository once for all of its team files that are missing their last saved content.
pub fn detect_losses(project: &Project, backups: &[Backup]) -> Vec<Option<Generation>> {
    let mut losses: Vec<Option<Generation>> =
        backups.iter().map(|backup| detect_loss_on_disk(project, backup)).collect();
    let mut queries_by_repository: BTreeMap<PathBuf, (Vec<usize>, Vec<VersionQuery>)> =
        BTreeMap::new();
    for (backup_index, backup) in backups.iter().enumerate() {
        if backup.is_user_file || losses[backup_index].is_none() {
            continue;
        }
        let path = project.fs().resolve_symlinks(&project.resolve_path(&backup.name));
        let Some(repository) = project.fs().find_repository(&path) else { continue };
        let relative_path = display_path(&repository, &path);
        let (backup_indices, queries) = queries_by_repository.entry(repository).or_default();
        backup_indices.push(backup_index);
        queries.push(VersionQuery { relative_path, since: backup.time });
    }
    for (repository, (backup_indices, queries)) in queries_by_repository {
        let versions = CommittedVersions::new(&repository, &queries);
        for (query_index, backup_index) in backup_indices.into_iter().enumerate() {
            let name = &backups[backup_index].name;
            // A commit or a stash can have the saved values, as after a branch switch.
            losses[backup_index].take_if(|generation| {
                let mut contents = versions.read_versions(query_index);
                contents.any(|content| has_saved_values(project, name, generation, &content))
            });
        }
    }
    losses
}

/// Returns the last saved content in `backup` as a `Generation`, if that content was deleted or
/// overwritten on disk.
fn detect_loss_on_disk(project: &Project, backup: &Backup) -> Option<Generation> {
    let saved_text = backup.text.as_ref()?;
    let file = project.get_saved_file(&backup.name);
    let cause = find_loss_cause(project, backup, saved_text.as_slice(), &file)?;
    log::debug!("{:?} does not have its last saved text: {cause:?}", backup.name);
    let base = match cause {
        // Restoring must not remove the values that the new file or the other branch has.
        LossCause::Deleted | LossCause::Recreated => None,
        LossCause::ResetToOtherVersion => backup.head_text.clone(),
        LossCause::Emptied | LossCause::ResetToReplacedVersion => {
            file.content.bytes().map(|bytes| StoredBytes(bytes.to_vec()))
        }
    };
    Some(Generation {
        base,
        text: saved_text.clone(),
        time: backup.time,
        mode: backup.mode,
        is_user_file: backup.is_user_file,
    })
}

/// Returns why `saved_text` was lost from `file`, or `None` if `file` contains `saved_text` or
/// appears to be an intentional edit of it.
fn find_loss_cause(
    project: &Project,
    backup: &Backup,
    saved_text: &[u8],
    file: &SourceFile,
) -> Option<LossCause> {
    let bytes = match &file.content {
        FileContent::Unreadable(_) => return None,
        // A dangling symlink is treated as intentional, not as a lost file.
        FileContent::Missing
            if saved_text.is_empty() || project.fs().read_link(&file.path).is_some() =>
        {
            return None;
        }
        FileContent::Missing => return Some(LossCause::Deleted),
        FileContent::Bytes(bytes) if bytes == saved_text => return None,
        FileContent::Bytes(bytes) => bytes,
    };
    if !backup.is_user_file && backup.is_replaced_version(bytes) {
        return Some(LossCause::ResetToReplacedVersion);
    }
    if backup.is_checkout_version(bytes) {
        return Some(LossCause::ResetToOtherVersion);
    }
    // Only overrides are compared by value.
    OverrideId::from_file_name(&backup.name)?;
    let document = file.parsed().ok()?;
    if backup.is_user_file && document.root().is_empty() {
        return Some(LossCause::Emptied);
    }
    let saved_file =
        SourceFile::new(file.path.clone(), file.layer, FileContent::Bytes(saved_text.to_vec()));
    if is_unrelated_document(saved_file.parsed().ok()?, document) {
        return Some(LossCause::Recreated);
    }
    None
}

/// Returns whether `content`, a version of the team file `name`, has the values of `generation`.
fn has_saved_values(
    project: &Project,
    name: &str,
    generation: &Generation,
    content: &[u8],
) -> bool {
    let text = String::from_utf8_lossy(content);
    let saved_text = String::from_utf8_lossy(generation.text.as_slice());
    if normalize_line_endings(&text) == normalize_line_endings(&saved_text) {
        return true;
    }
    let content = FileContent::Bytes(text.into_owned().into_bytes());
    let file = SourceFile::new(project.resolve_path(name), Layer::Team, content);
    merge_generation(name, generation, &file).is_empty()
}
