//! The help for a problem that a run of BMad's installer fixes.

use std::path::PathBuf;

use crate::{
    bmad::NodeExt,
    error::{Hint, SuggestedAction},
    lint::unsaved_edits::UnsavedEdits,
    patch::Inspector,
    project::{ConfigYaml, ModificationKind, Project, list_settings},
};

/// Returns the sentences of `advice`, followed by the installer's command. If the installer would
/// revert a patch or an overridden setting, the hint also suggests applying those again.
pub(super) fn build_reinstall_hint(project: &Project, advice: &str) -> Hint {
    let inspector = Inspector::new(project);
    let has_patches = !inspector.store.patches.is_empty();
    let command_sentences = if has_patches && project.install.layout.has_manifests {
        format_command_with_unsaved_edits(&inspector)
    } else {
        project.install.format_reinstall_hint()
    };
    let text = format!("{advice} {command_sentences}");
    let text = text.trim_start();
    if !has_mirrored_override(project) && !has_patches {
        return text.into();
    }
    Hint::from(format!("{text} The installer also reverts patches, and settings in `config.yaml`."))
        .with_action(SuggestedAction::ApplyPatches)
}

/// Formats the installer's command, and the changes that it erases and that no patch stores.
fn format_command_with_unsaved_edits(inspector: &Inspector) -> String {
    let install = &inspector.project.install;
    let edits = UnsavedEdits::new(inspector, &inspector.inspect_changed_files());
    let files = edits
        .files
        .iter()
        .filter(|file| file.kind != ModificationKind::Deleted && !edits.is_in_fork(&file.path));
    let directories = inspector.modifications().divergent_directories.iter();
    let paths: Vec<&PathBuf> =
        directories.map(|directory| &directory.path).chain(files.map(|file| &file.path)).collect();

    let command = install.build_installer().format_restore_command();
    let mut text = format!("To restore BMad's files, run `{command}`.");
    if !paths.is_empty() {
        text += &format!(" That erases the local changes in {}.", install.format_paths(&paths));
    }
    text
}

/// Returns the help for an edit of an installed file, which the user can discard or keep.
pub(super) fn build_unsaved_edit_hint(project: &Project) -> Hint {
    build_reinstall_hint(project, "").with_action(SuggestedAction::SavePatch(None))
}

/// Returns whether an override sets a setting that a `config.yaml` mirrors.
fn has_mirrored_override(project: &Project) -> bool {
    list_settings(project).iter().any(|(key, value)| {
        value.layer().is_override() && !ConfigYaml::list_files_for_setting(project, key).is_empty()
    })
}
