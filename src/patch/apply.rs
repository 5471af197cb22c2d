//! Makes the install match the stored patches, forks and settings.

use crate::{
    bmad::{NodeExt, ShippedFile, Target},
    error::{Hint, Result, SuggestedAction},
    fs::compute_sha256_hex,
    patch::{
        content::Base,
        copies::{CopyState, InstalledCopy},
        error::PatchError,
        file_state::{Expected, FileState},
        store::{format_fork_name, format_patch_name},
        writer::PatchWriter,
    },
    project::{ConfigYaml, Project, list_settings},
};

const REINSTALL_HINT: &str = "Run BMad's installer to restore the shipped files, and try again.";

pub(super) fn apply_all(writer: &mut PatchWriter) -> Result<()> {
    let inspector = writer.inspector;
    inspector.project.install.ensure_skills_installed()?;
    let states = inspector.inspect_managed_files();
    exclude_unbuildable_forks(writer, &states);
    for state in states {
        if !writer.is_excluded(&state.file.skill) {
            apply_file(writer, state);
        }
    }
    for skill in inspector.store.forks.keys() {
        if !writer.is_excluded(skill) {
            update_fork_record(writer, skill);
        }
    }
    apply_settings(&mut writer.project);
    Ok(())
}

/// Skips each fork whose update needs a shipped text that is not available, so that no fork gets
/// the files of two releases.
fn exclude_unbuildable_forks(writer: &mut PatchWriter, states: &[FileState]) {
    for state in states {
        let skill = &state.file.skill;
        let needs_shipped_text =
            state.get_expected_content().is_none() && state.has_copy(&CopyState::Outdated);
        if needs_shipped_text
            && !writer.is_excluded(skill)
            && let Some(record) = writer.inspector.get_fork(skill)
        {
            let error =
                PatchError::NoBase { file: ShippedFile::new(&record.source, &state.file.path) };
            let reason = format!("cannot build the fork {skill}: {error}");
            writer.report_skipped(&format_fork_name(skill), reason, REINSTALL_HINT);
            writer.exclude_skill(skill.clone());
        }
    }
}

/// Writes the expected content to each outdated copy in `state`, and rebases its patch.
fn apply_file(writer: &mut PatchWriter, state: FileState) {
    let patch_name = format_patch_name(&state.stored_as);
    let is_fork = writer.inspector.get_fork(&state.file.skill).is_some();
    if is_fork && state.has_copy(&CopyState::Edited) {
        // The other copies and the patch may have the only base for merging the edit.
        state.copies.iter().for_each(|copy| writer.report_unwritten_copy(copy));
        return;
    }
    let is_divergent = |copy: &InstalledCopy| copy.state == CopyState::Divergent;
    match &state.expected {
        Expected::Patched(_) if state.copies.iter().all(is_divergent) => {
            let (file, path) = (state.file.clone(), state.format_copy_path());
            let reason = PatchError::OnlyDivergentCopies { file, path }.to_string();
            writer.report_skipped(&patch_name, reason, REINSTALL_HINT);
        }
        Expected::Patched(content)
            if !state.has_manifest && state.shipped.matches(content.as_deref()) =>
        {
            // Only a manifest can confirm that BMad ships the change, so the patch is not dropped.
            writer.add_note(format!(
                "{} is from BMad 7 and already has the change of its patch",
                state.format_copy_path()
            ));
            state.copies.iter().for_each(|copy| writer.report_unwritten_copy(copy));
        }
        Expected::Patched(content) => {
            if state.shipped.matches(content.as_deref()) {
                let note =
                    format!("dropped the patch of {}: BMad now ships the same change", state.file);
                writer.result.notes.push(note.into());
            }
            if let Err(error) = writer.write_file(&state, content.clone()) {
                writer.report_skipped(&patch_name, error.to_string(), Hint::default());
            }
        }
        Expected::Conflict(conflict) => {
            let name = state.copies.first().map_or(&patch_name, |copy| &copy.name);
            let hint = SuggestedAction::ResolvePatch(state.format_copy_path()).into();
            let reason =
                format!("the patch conflicts with this release{}", conflict.format_cause());
            writer.report_conflicts(name, reason, conflict.list_text_conflicts(), hint);
            // The installer does not update a fork, whose files must all be from one release.
            if is_fork {
                restore_outdated_copies(writer, &state);
            }
        }
        Expected::Orphaned => {
            let action = SuggestedAction::RemovePatch(state.stored_as.to_string());
            writer.report_skipped(&patch_name, state.describe_orphan(), action);
        }
        Expected::Shipped => {
            restore_outdated_copies(writer, &state);
            if is_fork {
                state.copies.iter().for_each(|copy| writer.report_unwritten_copy(copy));
            }
        }
    }
}

/// Writes the shipped text to each copy in `state` that has a removed patch or an earlier version
/// of a fork.
fn restore_outdated_copies(writer: &mut PatchWriter, state: &FileState) {
    let Some(outdated) = state.find_copy(&CopyState::Outdated) else { return };
    let mut unpatched =
        FileState { patch: None, ..writer.inspector.inspect_with_base(&state.file) };
    unpatched.copies.retain(InstalledCopy::is_replaceable);
    let written = match unpatched.shipped.to_content() {
        Some(content) => writer.write_file(&unpatched, content),
        None => Err(PatchError::NoBase { file: state.file.clone() }.into()),
    };
    if let Err(error) = written {
        writer.report_skipped(&outdated.name, error.to_string(), REINSTALL_HINT);
    }
}

/// Stores the current source of the fork `skill`, and the hashes of its unpatched files.
pub(super) fn update_fork_record(writer: &mut PatchWriter, skill: &Target) {
    let (inspector, name) = (writer.inspector, format_fork_name(skill));
    let Some(mut record) = inspector.get_fork(skill) else {
        let action = SuggestedAction::RemovePatch(skill.to_string());
        writer.report_skipped(&name, inspector.describe_orphaned_fork(skill), action);
        return;
    };

    for file in inspector.list_files(skill) {
        let state = inspector.inspect(&file);
        match &state.shipped {
            // The earlier hash still identifies the copies that were not updated.
            _ if state.has_copy(&CopyState::Edited) => {}
            Base::Known(bytes) => _ = record.files.insert(file.path, compute_sha256_hex(bytes)),
            Base::Missing => _ = record.files.remove(&file.path),
            Base::HashOnly(_) => {}
        }
    }
    writer.store_fork(skill, &record);
}

/// Writes each overridden setting to the `config.yaml` files that the installer has regenerated.
fn apply_settings(project: &mut Project) {
    if project.get_stack(&Target::Config).files().any(|file| file.parsed().is_err()) {
        log::debug!("not updating config.yaml: a layer of `config` does not parse");
        return;
    }
    for (key, value) in list_settings(project) {
        if value.layer().is_override() {
            for file in ConfigYaml::list_files_for_setting(project, &key) {
                file.update_setting(project, key.name());
            }
        }
    }
}
