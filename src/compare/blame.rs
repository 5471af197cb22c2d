//! Finds the commit that added each team customization.
//!
//! Versions of a file are compared by value. `git blame` compares lines, so it would attribute a
//! value to whoever last reformatted it or appended to its array.

use std::{
    collections::{BTreeSet, HashMap, HashSet, hash_map::Entry},
    sync::Arc,
};

use super::{error::CompareError, revisions::find_repository};
use crate::{
    bmad::{FACTS_FIELD, OverrideLayer, Target},
    customization::{Customization, collect_customizations},
    document::{FileContent, Node},
    error::Result,
    fs::display_path,
    git::{FileCommit, FileLogReader},
    project::{Project, list_valid_packs},
};

/// The commit that added a customization.
#[derive(Clone)]
pub struct Attribution {
    pub author: String,
    pub commit: String,
    /// The author date, in seconds since the Unix epoch.
    time: u64,
}

/// The short key and the value of a customization.
type ValueId = (Arc<str>, Node);

/// The attributions of the committed team values of some targets.
pub struct TeamBlame(HashMap<Target, HashMap<ValueId, Attribution>>);

impl TeamBlame {
    /// Reads the history of the team override of each of `targets`. Fails if `project` is not in a
    /// repository.
    pub fn load(project: &Project, targets: BTreeSet<&Target>) -> Result<Self> {
        let fs = project.fs();
        // Otherwise, `collect_customizations` would parse the pack records for each version.
        let mut snapshot = project.clone();
        for pack in list_valid_packs(project) {
            snapshot.set_content(&pack.file_name(), FileContent::Missing);
        }
        let mut readers = HashMap::new();
        let mut attributions = HashMap::new();
        for target in targets {
            let path = project.resolve_path(&OverrideLayer::Team.format_file_name(target));
            let real_path = fs.resolve_symlinks(&path);
            let Some(repository) = fs.find_repository(&real_path) else {
                find_repository(project)?;
                log::debug!("skipping {real_path:?}, which is outside the project's repository");
                continue;
            };
            let relative_path = display_path(&repository, &real_path);
            let reader = match readers.entry(repository) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let reader = FileLogReader::new(entry.key()).map_err(CompareError::Git)?;
                    entry.insert(reader)
                }
            };
            let history = OverrideHistory { project: &snapshot, target, reader };
            attributions.insert(target.clone(), history.attribute_values(&relative_path)?);
        }
        Ok(Self(attributions))
    }

    /// Returns the earliest commit that added `customization` to one of its targets. Returns `None`
    /// if the value is not committed, or if a shallow clone does not have the commit.
    pub fn find_attribution(&self, customization: &Customization) -> Option<&Attribution> {
        let mut value_ids = vec![(customization.key.clone(), customization.value.clone())];
        // A rule includes the targets that have its text as a fact.
        if customization.is_rule() {
            value_ids.push((FACTS_FIELD.into(), customization.value.clone()));
        }
        let attributions = customization
            .targets
            .iter()
            .filter_map(|target| self.0.get(target))
            .flat_map(|values| value_ids.iter().filter_map(|value_id| values.get(value_id)));
        attributions.min_by_key(|attribution| attribution.time)
    }
}

/// The committed versions of the team override of `target`.
struct OverrideHistory<'a> {
    project: &'a Project,
    target: &'a Target,
    reader: &'a FileLogReader,
}

impl OverrideHistory<'_> {
    /// Returns the newest commit that added each value that `relative_path` has at `HEAD`.
    fn attribute_values(&self, relative_path: &str) -> Result<HashMap<ValueId, Attribution>> {
        let mut attributions = HashMap::new();
        let Some(mut pending_values) = self.read_values(&format!("HEAD:{relative_path}")) else {
            return Ok(attributions);
        };
        for commit in self.reader.list_commits(relative_path).map_err(CompareError::Git)? {
            if pending_values.is_empty() {
                break;
            }
            if commit.is_shallow_boundary {
                continue;
            }
            let Some(new_values) = self.read_values(&commit.new_blob_id) else { continue };
            let old_versions: Vec<_> =
                commit.old_blob_ids.iter().map(|id| self.read_values(id)).collect();
            // After an invalid version, an older commit may replace the attribution.
            let is_final = old_versions.iter().all(Option::is_some);
            let FileCommit { id, author, time, .. } = commit;
            let attribution = Attribution { author, commit: id, time };
            for value_id in new_values {
                let is_added = !old_versions.iter().flatten().any(|old| old.contains(&value_id));
                if is_added && pending_values.contains(&value_id) {
                    if is_final {
                        pending_values.remove(&value_id);
                    }
                    attributions.insert(value_id, attribution.clone());
                }
            }
        }
        Ok(attributions)
    }

    /// Returns the values in the blob `object_name`, or `None` if it is missing or does not parse.
    fn read_values(&self, object_name: &str) -> Option<HashSet<ValueId>> {
        let bytes = self.reader.read_content(object_name)?;
        let file_name = OverrideLayer::Team.format_file_name(self.target);
        let mut snapshot = self.project.clone();
        snapshot.set_content(&file_name, FileContent::Bytes(bytes.to_vec()));
        snapshot.get_file(&file_name).parsed().ok()?;
        let values = collect_customizations(&snapshot, vec![self.target.clone()])
            .into_iter()
            .filter(|customization| customization.layer == OverrideLayer::Team)
            .map(|customization| (customization.key, customization.value));
        Some(values.collect())
    }
}
