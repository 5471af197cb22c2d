//! Lists and discards the saved file versions that are missing from the project.

use super::{
    file_writes::lock_for_save, generation_merge::merge_generation, loss_detection::detect_losses,
    saves::open_history,
};
use crate::{
    bmad::OverrideLayer,
    error::{Error, Result},
    project::Project,
    state::{Backup, BackupListing, Generation, LostFile},
};

#[derive(Debug)]
pub struct LostFiles {
    /// Sorted by name, and then newest first.
    pub files: Vec<LostFile>,
    /// One error for each backup that cannot be read.
    pub errors: Vec<Error>,
}

/// Returns the lost generations that the files of `project`, with its unsaved changes, do not
/// contain. Fails if the state directory cannot be used.
pub fn find_lost_files(project: &Project) -> Result<LostFiles> {
    let BackupListing { backups, errors } = open_history(project).backups().list_backups()?;
    let mut files = Vec::new();
    for (backup, generations) in backups.iter().zip(list_lost_generations(project, &backups)) {
        for generation in generations {
            if !contains_generation(project, &backup.name, &generation) {
                files.push(LostFile { name: backup.name.clone(), generation });
            }
        }
    }
    Ok(LostFiles { files, errors })
}

/// Returns the layer of the file `name` if its last saved content was deleted or overwritten
/// outside skilltailor and has not been restored.
pub(super) fn find_lost_layer(project: &Project, name: &str) -> Option<OverrideLayer> {
    let backup = open_history(project).backups().read_backup(name)?;
    let generation = detect_losses(project, &[backup]).pop()??;
    if contains_generation(project, name, &generation) { None } else { Some(generation.layer()) }
}

/// Deletes the lost generations of `layers` from the backups.
pub fn discard_lost_files(project: &Project, layers: &[OverrideLayer]) -> Result<()> {
    let _lock = lock_for_save(project)?;
    let (project, history) = (project.reload()?, open_history(project));
    let is_discarded = |generation: &Generation| layers.contains(&generation.layer());
    let backups = history.backups().list_backups()?.backups;
    let losses = detect_losses(&project, &backups);
    for (mut backup, loss) in backups.into_iter().zip(losses) {
        let discards_last_text = loss.as_ref().is_some_and(is_discarded);
        if !discards_last_text && !backup.lost_generations.iter().any(is_discarded) {
            continue;
        }
        if discards_last_text {
            backup.text = None;
        }
        backup.lost_generations.retain(|generation| !is_discarded(generation));
        history.backups().write_backup(&backup)?;
    }
    Ok(())
}

/// Returns whether the file `name`, with its unsaved changes, has all changes of `generation`.
pub(super) fn contains_generation(project: &Project, name: &str, generation: &Generation) -> bool {
    merge_generation(name, generation, &project.get_file(name)).is_empty()
}

/// Returns the lost generations of each of `backups`, newest first, including `Backup::text` if it
/// is lost.
pub(super) fn list_lost_generations(project: &Project, backups: &[Backup]) -> Vec<Vec<Generation>> {
    let losses = detect_losses(project, backups).into_iter().zip(backups);
    losses
        .map(|(loss, backup)| loss.into_iter().chain(backup.lost_generations.clone()).collect())
        .collect()
}
