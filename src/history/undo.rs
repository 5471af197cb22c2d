//! Undoes the latest save, which removes it from the history.

use super::{error::HistoryError, lost_files::find_lost_layer, saves::open_history};
use crate::{
    bmad::{Layer, OverrideId, OverrideLayer, SourceFile},
    error::Result,
    fs::{GITIGNORE, is_shipped_copy},
    privacy::add_user_ignore_rules,
    project::Project,
    state::{FileRecord, SaveRecord, is_backed_up},
};

/// Sets each file of the latest save to its previous content, as an unsaved change to `project`.
/// Returns the record of that save. Fails if a file has changed since.
pub fn undo_last_save(project: &mut Project) -> Result<SaveRecord> {
    let record = open_history(project).read_last_save()?;
    for file in &record.files {
        let current = project.get_file(&file.name);
        if !file.matches_after(&current.content) {
            // A file without a backup is derived from other files, so a change to it is not an
            // error. An installed copy is an exception, because it must agree with its patch.
            if !is_backed_up(&file.name) && !is_shipped_copy(&file.name) {
                log::debug!("not undoing {:?}: it has changed since the save", file.name);
                continue;
            }
            return Err(build_changed_file_error(project, &record, file).into());
        }
        let content = match &file.link {
            Some(link_target) => project.fs().read(&project.override_path().join(link_target)),
            None => file.get_content_before(),
        };
        let layer = if file.is_user_file { Layer::User } else { current.layer };
        project.set_file(&file.name, SourceFile::new(current.path.clone(), layer, content));
    }
    // The undo may have removed an ignore rule that another user override still needs.
    if record.files.iter().any(|file| file.name == GITIGNORE) && has_user_override(project) {
        add_user_ignore_rules(project)?;
    }
    Ok(record)
}

/// Returns the error for `file`, which no longer has the content that the save in `record` wrote.
fn build_changed_file_error(
    project: &Project,
    record: &SaveRecord,
    file: &FileRecord,
) -> HistoryError {
    let current = project.get_file(&file.name);
    let (number, path) = (record.number, project.display_path(&current.path));
    let record_path = record.path.clone();
    match find_lost_layer(project, &file.name) {
        Some(layer) => HistoryError::UndoLostFile { number, path, layer },
        None if file.matches_before(&current.content) => {
            HistoryError::UndoDiscardedChange { number, path, record_path }
        }
        None => HistoryError::UndoModifiedFile { number, path, record_path },
    }
}

fn has_user_override(project: &Project) -> bool {
    project
        .list_file_names()
        .into_iter()
        .filter_map(OverrideId::from_file_name)
        .any(|id| id.layer == OverrideLayer::User && project.has_override(&id.target, id.layer))
}
