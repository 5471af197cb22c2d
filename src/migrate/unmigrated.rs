//! Lists the values that a migration skipped, so that the user can resolve them one by one.

use serde::{Deserialize, Serialize};

use super::{
    Migration, hooks::is_hook, renamed_fields::find_removed_fields, source::MigrationSource,
};
use crate::{
    bmad::{NodeExt, OverrideId, OverrideLayer, Target},
    document::{KeyPath, Node, as_toml},
    lint::Diagnostic,
    merge::{LeafValue, collect_leaf_values},
    project::{Project, list_overridden_targets},
};

/// A value that BMad no longer reads, in the `layer` override of `skill`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnmigratedValue {
    pub skill: Target,
    pub layer: OverrideLayer,
    pub key: KeyPath,
    #[serde(with = "as_toml")]
    pub value: Node,
    pub is_entry: bool,
    /// A different value that has the same destination key.
    #[serde(skip)]
    pub conflicting_value: Option<Box<UnmigratedValue>>,
}

impl UnmigratedValue {
    fn new(id: &OverrideId, leaf: &LeafValue) -> Self {
        Self {
            skill: id.target.clone(),
            layer: id.layer,
            key: leaf.key.clone(),
            value: leaf.value.clone(),
            is_entry: leaf.is_entry,
            conflicting_value: None,
        }
    }

    fn with_conflicting_value(self, other: Option<Self>) -> Self {
        Self { conflicting_value: other.map(Box::new), ..self }
    }

    pub(super) fn matches_leaf(&self, leaf: &LeafValue) -> bool {
        self.key == leaf.key && self.value == leaf.value
    }

    pub fn file_name(&self) -> String {
        self.layer.format_file_name(&self.skill)
    }

    pub fn is_hook(&self) -> bool {
        is_hook(&self.key)
    }

    /// Returns the migration of the whole file that contains this value.
    pub fn to_file_migration(&self, project: &Project) -> Migration {
        Migration {
            files: vec![project.override_path().join(self.file_name())],
            ..Migration::default()
        }
    }

    /// Returns the migration of only this value.
    pub fn to_value_migration(&self, project: &Project) -> Migration {
        Migration { only_value: Some(self.clone()), ..self.to_file_migration(project) }
    }
}

/// Returns the values that BMad still does not read in `project`, to which `migration` has been
/// applied.
pub fn find_unmigrated_values(project: &Project, migration: &Migration) -> Vec<UnmigratedValue> {
    let sources: Vec<MigrationSource> = migration
        .list_default_overrides(project)
        .iter()
        .filter_map(|name| MigrationSource::load(project, project, name, migration).ok())
        .collect();
    let mut values = Vec::new();
    for source in &sources {
        for (index, leaf) in source.leaves.iter().enumerate() {
            let conflicting = find_conflicting_value(project, &sources, source, index);
            values.push(UnmigratedValue::new(&source.id, leaf).with_conflicting_value(conflicting));
        }
    }
    let targets = list_overridden_targets(project).unwrap_or_else(|error| {
        log::debug!("skipping the check for removed fields: {error}");
        Vec::new()
    });
    for target in targets {
        for diagnostic in find_removed_fields(project, &target) {
            values.extend(list_values_of_removed_field(project, &target, &diagnostic));
        }
    }
    values
}

/// Returns the values in the removed field of `target` that `diagnostic` reports. If the field was
/// renamed and the file also sets the new name, the value under the new name becomes
/// `conflicting_value`.
fn list_values_of_removed_field(
    project: &Project,
    target: &Target,
    diagnostic: &Diagnostic,
) -> Vec<UnmigratedValue> {
    let name = project.find_file_name(&diagnostic.file.path);
    let id = name.as_deref().and_then(OverrideId::from_file_name);
    let (Some(id), Ok(document)) = (id, diagnostic.file.parsed()) else { return Vec::new() };
    let schema = project.install.get_schema(target);
    let new_field_leaves = match schema.find_renamed_field(diagnostic.key.name()) {
        Some(new_key) => {
            collect_leaf_values(document, &document.root().resolve_path(new_key), new_key)
        }
        None => Vec::new(),
    };
    let mut values = Vec::new();
    for leaf in collect_leaf_values(document, &diagnostic.path, &diagnostic.key) {
        // The first two segments of a key are the table and the field.
        let subkey = &leaf.key[diagnostic.key.len()..];
        let conflicting = new_field_leaves
            .iter()
            .find(|other| !other.is_entry && other.key[2..] == *subkey)
            .map(|other| UnmigratedValue::new(&id, other));
        values.push(UnmigratedValue::new(&id, &leaf).with_conflicting_value(conflicting));
    }
    values
}

/// Returns a value that conflicts with the leaf at `index` of `source`: the value in its
/// destination override, or else a value in another of `sources`.
fn find_conflicting_value(
    project: &Project,
    sources: &[MigrationSource],
    source: &MigrationSource,
    index: usize,
) -> Option<UnmigratedValue> {
    let destination = source.destinations.first()?;
    let leaf = &destination.leaves[index];
    let is_conflicting = |other: &LeafValue| {
        other.key == leaf.key && other.value != leaf.value && !(leaf.is_entry && other.is_entry)
    };
    let destination_id = OverrideId::new(&destination.target, source.id.layer);
    let file = project.get_file(&destination_id.file_name());
    let document = file.parsed().ok()?;
    let local_leaves =
        collect_leaf_values(document, &document.root().resolve_path(&leaf.key), &leaf.key);
    if let Some(local) = local_leaves.iter().find(|local| is_conflicting(local)) {
        return Some(UnmigratedValue::new(&destination_id, local));
    }
    for other in sources {
        if other.id.layer == source.id.layer
            && other.id != source.id
            && let Some(other_destination) = other.destinations.first()
            && other_destination.target == destination.target
            && let Some(other_index) = other_destination.leaves.iter().position(is_conflicting)
        {
            return Some(UnmigratedValue::new(&other.id, &other.leaves[other_index]));
        }
    }
    None
}
