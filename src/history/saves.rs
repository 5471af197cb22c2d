//! Reads the history's records as source files, before and after each save.

use std::{collections::HashMap, sync::Arc};

use crate::{
    bmad::{Layer, SourceFile},
    document::FileContent,
    error::Result,
    project::Project,
    state::{FileRecord, History},
};

pub struct Save {
    pub number: u64,
    /// In seconds since the Unix epoch.
    pub time: u64,
    pub files: Vec<SavedFile>,
    /// The numbers of the saves that this save reverted.
    pub reverted_saves: Vec<u64>,
}

pub struct SavedFile {
    pub name: String,
    pub before: Arc<SourceFile>,
    /// The file after the save.
    /// `None` if the record stores only a hash of the content, and the file was edited afterwards.
    pub after: Option<Arc<SourceFile>>,
    /// The Unix permissions that the file had before the save.
    pub mode: Option<u32>,
}

pub fn open_history(project: &Project) -> History {
    History::new(
        project.install.options.environment.state_directory.as_deref(),
        &project.install.root,
    )
}

/// Reads the saves with the given `numbers` lazily. `numbers` must be sorted newest first.
pub fn read_saves(project: &Project, numbers: &[u64]) -> impl Iterator<Item = Result<Save>> {
    let history = open_history(project);
    let mut oldest_versions = HashMap::new();
    numbers.iter().map(move |&number| {
        let record = history.read_save(number)?;
        let files = record
            .files
            .into_iter()
            .map(|file| load_saved_file(project, file, &mut oldest_versions));
        Ok(Save {
            number,
            time: record.time,
            files: files.collect(),
            reverted_saves: record.reverted_saves,
        })
    })
}

/// Converts `record` to a `SavedFile`, and updates `oldest_versions`, which maps each file name to
/// the oldest version that has been loaded so far.
fn load_saved_file(
    project: &Project,
    record: FileRecord,
    oldest_versions: &mut HashMap<String, Arc<SourceFile>>,
) -> SavedFile {
    let current = project.get_saved_file(&record.name);
    let layer = if record.is_user_file { Layer::User } else { current.layer };
    let next_version = oldest_versions.get(&record.name).unwrap_or(&current);
    let after = record
        .find_content_after(&[&next_version.content, &current.content])
        .map(|content| load_version(content, layer, next_version));
    let before =
        load_version(record.get_content_before(), layer, after.as_ref().unwrap_or(next_version));
    oldest_versions.insert(record.name.clone(), before.clone());
    SavedFile { name: record.name, before, after, mode: record.mode }
}

/// Returns a version of a file with `content`. Reuses `next_version` of that file if its content
/// and layer are equal, which avoids parsing it again.
fn load_version(
    content: FileContent,
    layer: Layer,
    next_version: &Arc<SourceFile>,
) -> Arc<SourceFile> {
    if content == next_version.content && layer == next_version.layer {
        return next_version.clone();
    }
    SourceFile::new(next_version.path.clone(), layer, content).into()
}
