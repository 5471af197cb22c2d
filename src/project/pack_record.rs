//! The record of the values and files that a pack added to a project.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde::{Deserialize, Serialize};

use super::{Project, ProjectError, skill_roots::list_directory_or_log};
use crate::{
    bmad::{Layer, OverrideId, OverrideLayer, SourceFile, Target},
    document::{Document, FileContent},
    error::Result,
    fs::{compute_sha256_hex, is_safe_relative_path},
    text::normalize_line_endings,
};

const FORMAT_VERSION: u32 = 1;
const MAX_NAME_LEN: usize = 100;
/// The directory of the records, relative to `_bmad/custom/`.
pub const PACK_DIRECTORY: &str = ".packs";
const HEADER: &str = "# What this pack brought, kept by skilltailor. BMad does not read it.\n";

/// The location of a pack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PackOrigin {
    /// A URL, or a path relative to the project root.
    pub source: String,
    /// A git branch, tag or commit.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
}

impl PackOrigin {
    /// Returns a copy without the password, user name and query of the URL, any of which may be a
    /// token. An SSH URL keeps its user name, which SSH needs.
    pub fn without_credentials(&self) -> Self {
        let Some((scheme, mut location)) = self.source.split_once("://") else {
            return self.clone();
        };
        if scheme != "file" {
            location = location.split(['?', '#']).next().unwrap_or_default();
        }
        let (authority, path) = location.split_at(location.find('/').unwrap_or(location.len()));
        let authority = match authority.rsplit_once('@') {
            Some((user_info, host)) if scheme.contains("ssh") => {
                &format!("{}@{host}", user_info.split(':').next().unwrap_or_default())
            }
            Some((_, host)) => host,
            None => authority,
        };
        Self { source: format!("{scheme}://{authority}{path}"), ..self.clone() }
    }
}

impl fmt::Display for PackOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reference {
            Some(reference) => write!(f, "{} at {reference}", self.source),
            None => f.write_str(&self.source),
        }
    }
}

/// The content of a file in [`PACK_DIRECTORY`]. `name` and `layer` come from the file's name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackRecord {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub layer: OverrideLayer,
    version: u32,
    #[serde(flatten)]
    pub origin: PackOrigin,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The result of [`hash_file_content`] for each of the pack's files, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// The pack's values for each target, as the text of an override file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<Target, String>,
    /// The ids of the values that the project had before the pack was added, by file name. An empty
    /// set means the whole file.
    #[serde(rename = "own", default, skip_serializing_if = "BTreeMap::is_empty")]
    pub preexisting: BTreeMap<String, BTreeSet<String>>,
}

impl PackRecord {
    /// Creates an empty record. Fails if `name` cannot be used as the name of the record's file.
    pub fn new(name: &str, layer: OverrideLayer) -> Result<Self> {
        if !is_valid_pack_name(name) {
            return Err(ProjectError::InvalidPackName { name: name.to_owned() }.into());
        }
        Ok(Self { name: name.to_owned(), layer, version: FORMAT_VERSION, ..Self::default() })
    }

    /// Parses and validates the record in `file`.
    fn from_file(file: &SourceFile, name: &str, layer: OverrideLayer) -> Result<Self> {
        let path = file.path.clone();
        let document =
            file.document().map_err(|cause| ProjectError::UnparsablePackRecord { cause })?;
        let version = document.root().get("version").map(ToString::to_string).unwrap_or_default();
        if version != FORMAT_VERSION.to_string() {
            return Err(ProjectError::UnsupportedPackVersion { path, version }.into());
        }
        let record = match toml_edit::de::from_str(&normalize_line_endings(document.text())) {
            Ok(record) => Self { name: name.to_owned(), layer, ..record },
            Err(error) => {
                let reason = error.message().to_owned();
                return Err(ProjectError::InvalidPackRecord { path, reason }.into());
            }
        };
        if !record.has_only_safe_paths() {
            return Err(ProjectError::UnsafePathInPackRecord { path }.into());
        }
        if record.has_conflict_markers() {
            return Err(ProjectError::ConflictInPackRecord { path }.into());
        }
        Ok(record)
    }

    /// Whether every target and file in the record maps to a path inside `_bmad/custom/`.
    fn has_only_safe_paths(&self) -> bool {
        let is_safe_target = |target: &Target| {
            is_safe_relative_path(target)
                && !target.contains('\\')
                && is_valid_file_stem(target, self.layer)
        };
        self.values.keys().all(is_safe_target)
            && self.files.keys().all(|name| is_safe_relative_path(name))
    }

    /// Whether `values` contain git's conflict markers, which are valid TOML inside a string.
    fn has_conflict_markers(&self) -> bool {
        self.values.values().flat_map(|text| text.lines()).any(|line| line.starts_with("<<<<<<< "))
    }

    /// The name of the record's file, relative to `_bmad/custom/`.
    pub fn file_name(&self) -> String {
        format!("{PACK_DIRECTORY}/{}", self.layer.format_file_name(&self.name))
    }

    /// Parses the pack's values for `target`. The document is empty if the pack has no values for
    /// `target`.
    pub fn parse_values(&self, target: &Target) -> Result<Document> {
        let text = self.values.get(target).cloned().unwrap_or_default();
        Ok(Document::parse(text, self.layer).map_err(|error| ProjectError::InvalidPackValues {
            pack: self.name.clone(),
            target: target.clone(),
            reason: error.message,
        })?)
    }

    /// Returns the content of the record's file.
    pub fn serialize(&self) -> Result<FileContent> {
        let text = toml_edit::ser::to_string_pretty(self).map_err(|error| {
            ProjectError::SerializePackRecord { pack: self.name.clone(), reason: error.to_string() }
        })?;
        Ok(FileContent::Bytes(format!("{HEADER}{text}").into_bytes()))
    }
}

fn is_valid_pack_name(name: &str) -> bool {
    (1..=MAX_NAME_LEN).contains(&name.len())
        && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        && is_valid_file_stem(name, OverrideLayer::Team)
}

/// Whether the file name for `stem` and `layer` parses back to the same stem and layer.
fn is_valid_file_stem(stem: &str, layer: OverrideLayer) -> bool {
    OverrideId::from_file_name(&layer.format_file_name(stem))
        .is_some_and(|id| id.target.name() == stem && id.layer == layer)
}

/// Returns the SHA-256 of `bytes`. Text is hashed with LF line endings, because a git checkout may
/// convert them.
pub fn hash_file_content(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => compute_sha256_hex(text.replace("\r\n", "\n").as_bytes()),
        Err(_) => compute_sha256_hex(bytes),
    }
}

/// Returns the name and layer of each pack, with its record or the record's load error.
pub fn load_pack_records(
    project: &Project,
) -> Result<Vec<(String, OverrideLayer, Result<PackRecord>)>> {
    let directory = project.override_path().join(PACK_DIRECTORY);
    let saved_entries = project
        .fs()
        .list_directory(&directory)
        .map_err(|error| error.to_directory_error(&directory))?;
    let unsaved_names = project
        .pending
        .keys()
        .filter_map(|name| name.strip_prefix(PACK_DIRECTORY)?.strip_prefix('/'));
    let file_names: BTreeSet<&str> =
        saved_entries.iter().map(|(name, _)| name.as_str()).chain(unsaved_names).collect();
    let mut records = Vec::new();
    for file_name in file_names {
        // A record is named like an override, with the pack's name as the target.
        let Some(OverrideId { target: name, layer }) = OverrideId::from_file_name(file_name) else {
            continue;
        };
        let file = project.get_file(&format!("{PACK_DIRECTORY}/{file_name}"));
        if file.exists() {
            records.push((name.to_string(), layer, PackRecord::from_file(&file, &name, layer)));
        }
    }
    Ok(records)
}

/// Returns the record of every pack. Fails if any record is invalid.
pub fn load_packs(project: &Project) -> Result<Vec<PackRecord>> {
    load_pack_records(project)?.into_iter().map(|(_, _, record)| record).collect()
}

/// Returns the valid records, for display. Code that changes a pack must use [`load_packs`].
pub fn list_valid_packs(project: &Project) -> Vec<PackRecord> {
    let mut valid_records = Vec::new();
    for (name, layer, record) in load_pack_records(project).into_iter().flatten() {
        match record {
            Ok(record) => valid_records.push(record),
            Err(_) => log::debug!("skipping the invalid record of the {layer} pack {name:?}"),
        }
    }
    valid_records
}

/// Returns the names of the files that packs added to the user layer.
///
/// It reads the user records even with `is_team_only`, because the only other indication that such
/// a file is not shared is an ignore rule, which anyone can change.
pub fn list_user_pack_files(project: &Project) -> BTreeSet<String> {
    let directory = project.override_path().join(PACK_DIRECTORY);
    let mut names = BTreeSet::new();
    for (file_name, _) in list_directory_or_log(project.fs(), &directory) {
        let Some(OverrideId { target: pack_name, layer: OverrideLayer::User }) =
            OverrideId::from_file_name(&file_name)
        else {
            continue;
        };
        let file = match project.pending.get(&format!("{PACK_DIRECTORY}/{file_name}")) {
            Some(unsaved_file) => unsaved_file.clone(),
            None => project.fs().load_file(directory.join(&file_name), Layer::User).into(),
        };
        let Ok(record) = PackRecord::from_file(&file, &pack_name, OverrideLayer::User) else {
            log::debug!("skipping the invalid pack record {:?}", file.path);
            continue;
        };
        names
            .extend(record.files.into_keys().filter(|name| !record.preexisting.contains_key(name)));
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_credentials_keeps_only_ssh_user_name() {
        for (source, expected) in [
            ("https://user:token@example.com/a.git", "https://example.com/a.git"),
            ("https://example.com/a.git?token=1", "https://example.com/a.git"),
            ("ssh://git:password@example.com/a.git", "ssh://git@example.com/a.git"),
            ("file:///packs/a#1", "file:///packs/a#1"),
            ("../policy", "../policy"),
        ] {
            let origin = PackOrigin { source: source.to_owned(), reference: None };
            assert_eq!(origin.without_credentials().source, expected);
        }
    }

    #[test]
    fn pack_name_must_be_valid_file_stem() {
        for (name, expected) in [
            ("policy-1.0", true),
            ("", false),
            ("a/b", false),
            (".hidden", false),
            ("policy.user", false),
            ("policy.example", false),
        ] {
            assert_eq!(is_valid_pack_name(name), expected, "{name}");
        }
    }
}
