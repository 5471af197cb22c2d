//! Compares the team's pack records in two revisions.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::{
    bmad::OverrideLayer,
    error::Result,
    project::{PACK_DIRECTORY, PackRecord, Project, hash_file_content, load_pack_records},
};

/// A team pack whose record differs between two revisions.
#[derive(Serialize)]
pub struct PackChange {
    pub kind: PackChangeKind,
    pub name: String,
    pub before: Option<PackVersion>,
    pub after: Option<PackVersion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PackChangeKind {
    Removed,
    Changed,
    Added,
}

/// The origin of a pack in one revision. The other fields are `None` if `is_valid` is false.
#[derive(Default, PartialEq, Eq, Serialize)]
pub struct PackVersion {
    #[serde(rename = "valid")]
    pub is_valid: bool,
    pub source: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub commit: Option<String>,
}

#[derive(PartialEq)]
enum RecordState {
    Valid(Box<PackRecord>),
    /// `content_hash` is `None` if the file is unreadable.
    Invalid {
        content_hash: Option<String>,
    },
}

impl RecordState {
    fn to_version(&self) -> PackVersion {
        let Self::Valid(record) = self else { return PackVersion::default() };
        let origin = record.origin.without_credentials();
        PackVersion {
            is_valid: true,
            source: Some(origin.source),
            reference: origin.reference,
            commit: record.commit.clone(),
        }
    }
}

/// Returns the team packs that differ between `base` and `current`, sorted by name.
pub(super) fn diff_packs(base: &Project, current: &Project) -> Result<Vec<PackChange>> {
    let (old_records, new_records) = (load_team_records(base)?, load_team_records(current)?);
    let names: BTreeSet<&String> = old_records.keys().chain(new_records.keys()).collect();
    let mut changes = Vec::new();
    for name in names {
        let (before, after) = (old_records.get(name), new_records.get(name));
        let kind = match (before, after) {
            _ if before == after => continue,
            (None, _) => PackChangeKind::Added,
            (_, None) => PackChangeKind::Removed,
            _ => PackChangeKind::Changed,
        };
        changes.push(PackChange {
            kind,
            name: name.clone(),
            before: before.map(RecordState::to_version),
            after: after.map(RecordState::to_version),
        });
    }
    Ok(changes)
}

fn load_team_records(project: &Project) -> Result<BTreeMap<String, RecordState>> {
    let mut records = BTreeMap::new();
    for (name, layer, record) in load_pack_records(project)? {
        if layer != OverrideLayer::Team {
            continue;
        }
        let state = match record {
            Ok(record) => RecordState::Valid(Box::new(record)),
            Err(_) => {
                let file_name = format!("{PACK_DIRECTORY}/{}", layer.format_file_name(&name));
                let file = project.get_file(&file_name);
                RecordState::Invalid { content_hash: file.content.bytes().map(hash_file_content) }
            }
        };
        records.insert(name, state);
    }
    Ok(records)
}
