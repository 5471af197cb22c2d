//! Selects the files of a migration, and runs its steps in order.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    MigrateError, UnmigratedValue,
    fork_persona::rename_fork_persona,
    notes::{describe_obsolete_settings, describe_similar_entries, list_files_deleted_by_cleanup},
    renamed_fields::{apply_renames, list_removed_field_values},
    source::MigrationSource,
};
use crate::{
    bmad::{LEGACY_AGENTS, Layer, OverrideLayer, SourceFile, Target, join_relative_path},
    error::{Hint, Result},
    import::{SourceConflicts, apply_atomically},
    legacy::{
        choose_migration_layer, is_agent_file, is_customization_file, load_legacy_files,
        migrate_legacy_file,
    },
    lint,
    project::{
        OperationResult, Project, TargetKind, ensure_overrides_listable, list_overridden_targets,
    },
};

/// The options of one migration. Stored drafts contain this type.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Migration {
    /// The files to migrate. If empty, every orphaned override and legacy file is migrated.
    pub files: Vec<PathBuf>,
    /// Whether the overrides of deprecated skills are migrated too, if `files` is empty.
    #[serde(rename = "takes_deprecated")]
    pub includes_deprecated: bool,
    /// The destination layer for legacy YAML. If `None`, it is chosen for each file.
    pub layer: Option<OverrideLayer>,
    /// The targets that receive the values. If empty, each skill's successor does.
    #[serde(rename = "to")]
    pub destinations: Vec<Target>,
    /// Whether conflicting hooks are concatenated.
    #[serde(rename = "joins")]
    pub joins_hooks: bool,
    /// If set, only this value is migrated.
    #[serde(rename = "only")]
    pub only_value: Option<UnmigratedValue>,
}

#[derive(Default)]
struct SelectedFiles {
    /// The names of overrides in `_bmad/custom/`.
    override_names: Vec<String>,
    legacy_files: Vec<SourceFile>,
}

impl Migration {
    pub(crate) fn apply(&self, project: &mut Project, result: &mut OperationResult) -> Result<()> {
        let SelectedFiles { override_names, legacy_files } = self.select_files(project)?;
        let before = project.clone();
        self.migrate_overrides(project, &override_names, result);
        for file in &legacy_files {
            let layer = self.layer.unwrap_or_else(|| choose_migration_layer(project, file));
            apply_atomically(project, file, &[], result, |project, result| {
                if let Some(destination) = self.destinations.first() {
                    rename_fork_persona(project, file, destination, result);
                }
                result.skipped.extend(migrate_legacy_file(
                    project,
                    file,
                    layer,
                    self.destinations.first(),
                )?);
                Ok(())
            });
        }

        let is_whole_project = self.files.is_empty();
        let mut targets = list_overridden_targets(project)?;
        if !is_whole_project {
            targets.retain(|target| {
                !before.get_stack(target).has_same_files(&project.get_stack(target))
            });
        }
        result.notes.extend(apply_renames(project, &targets));
        if is_whole_project {
            result.skipped.extend(list_removed_field_values(project, &targets));
            result.notes.extend(describe_obsolete_settings(project));
        }
        result.notes.extend(describe_similar_entries(&before, project, &targets));
        result.skipped.extend(list_files_deleted_by_cleanup(project, &override_names));
        if is_whole_project && !self.includes_deprecated {
            for diagnostic in lint::check_bypassed_overrides(project) {
                let text = format!("{}, so it was not migrated.", diagnostic.message);
                result.notes.push(Hint { text, ..diagnostic.help });
            }
        }
        Ok(())
    }

    /// Returns the files to migrate. Fails if they cannot be listed, or are incompatible with
    /// `self.destinations`.
    fn select_files(&self, project: &Project) -> Result<SelectedFiles> {
        project.install.ensure_skills_installed()?;
        ensure_overrides_listable(project)?;
        let legacy_directory = join_relative_path(&project.install.root, LEGACY_AGENTS);
        project
            .fs()
            .list_directory(&legacy_directory)
            .map_err(|load_error| load_error.to_directory_error(&legacy_directory))?;
        // If there are other destinations, `config` may come from the group `all`, and is ignored.
        if self.destinations == [Target::Config] {
            return Err(MigrateError::DestinationIsConfig.into());
        }
        let selected = if self.files.is_empty() {
            SelectedFiles {
                override_names: self.list_default_overrides(project),
                legacy_files: load_legacy_files(project),
            }
        } else {
            classify_files(project, &self.files)?
        };
        let is_one_agent = matches!(&self.destinations[..], [target] if project.install.get_target_kind(target) == TargetKind::Agents);
        if !self.destinations.is_empty() && !is_one_agent && !selected.legacy_files.is_empty() {
            return Err(MigrateError::DestinationForLegacyFile.into());
        }
        Ok(selected)
    }

    /// Returns the names of the overrides that are migrated if `self.files` is empty.
    pub(super) fn list_default_overrides(&self, project: &Project) -> Vec<String> {
        let mut names: Vec<String> =
            lint::find_orphaned_files(project).into_iter().map(str::to_owned).collect();
        if self.includes_deprecated {
            for diagnostic in lint::check_bypassed_overrides(project) {
                names.extend(project.find_file_name(&diagnostic.file.path));
            }
            names.sort();
        }
        names
    }

    /// Migrates the overrides `names`, and repeats until nothing changes: one migrated value can
    /// make another value valid, for example by defining a custom field that the second value
    /// refers to.
    fn migrate_overrides(
        &self,
        project: &mut Project,
        names: &[String],
        result: &mut OperationResult,
    ) {
        let original = project.clone();
        loop {
            let pass_start = project.clone();
            // Only the values that the last pass skips are reported.
            result.skipped.clear();
            let mut sources = Vec::new();
            for name in names.iter().filter(|name| pass_start.get_file(name).exists()) {
                match MigrationSource::load(&original, &pass_start, name, self) {
                    Ok(source) => sources.push(source),
                    Err(skipped) => result.skipped.push(*skipped),
                }
            }
            let mut source_conflicts = SourceConflicts::default();
            for source in &sources {
                source.register_values(&mut source_conflicts);
            }
            for source in &sources {
                apply_atomically(
                    project,
                    &source.file,
                    &source.list_targets(),
                    result,
                    |project, result| source.migrate_values(project, &source_conflicts, result),
                );
            }
            if project.list_files_changed_since(&pass_start).next().is_none() {
                return;
            }
        }
    }
}

/// Classifies each of `paths` as an override or legacy YAML. Fails for a path that is neither.
fn classify_files(project: &Project, paths: &[PathBuf]) -> Result<SelectedFiles> {
    let mut selected = SelectedFiles::default();
    for path in paths {
        let exists = project.fs().exists(path);
        if exists && (is_agent_file(path) || is_customization_file(path)) {
            selected.legacy_files.push(project.fs().load_file(path.clone(), Layer::Default));
        } else if let Some(name) = project.find_file_name(path)
            && project.get_file(&name).exists()
        {
            if !selected.override_names.contains(&name) {
                selected.override_names.push(name);
            }
        } else if exists {
            return Err(MigrateError::UnsupportedFile { path: path.clone() }.into());
        } else {
            return Err(MigrateError::FileNotFound { path: path.clone() }.into());
        }
    }
    Ok(selected)
}
